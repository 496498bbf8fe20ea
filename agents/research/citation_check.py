"""Check citations: the model reads a source for the sentences that cite it, and code checks what it quotes.

A long source is read in parts, the likeliest first, until a sentence is settled or no part is left.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from pydantic import BaseModel

from agents.batches.models import BatchItem
from agents.batches.steps import BatchContext, Save, Tokens
from agents.prompting.tags import tagged
from agents.research.citation_report import CitedSentence, cited_sentences
from agents.research.claims import Claim, Judgement
from agents.research.models import CitationCheck, Source
from agents.research.relevance import scores_of, spans_within
from agents.review.critique import Span, occurrences
from agents.small_model import citation_check as guided
from cocreate.db.threads import in_db
from cocreate.documents.models import Document
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import (
    INTEGER,
    TEXT,
    ask_in_background,
    garbled,
    list_of,
    object_schema,
    one_of,
)
from cocreate.llm.tokens import estimate, head
from cocreate.text.plain import storable
from cocreate.text.prompts import prompt

Verdict = CitationCheck.Verdict
# The later of these stands, when two parts of a source give different verdicts.
WEIGHT = [Verdict.UNSUPPORTED, Verdict.MISQUOTED, Verdict.PARTLY, Verdict.CONTRADICTED, Verdict.SUPPORTED]
# In tokens. The parts overlap, so that one of them has a passage at their edge whole.
LARGEST_PART, OVERLAP, WORDING, ANSWER = 20_000, 100, 500, 150
LONGEST_QUOTATION = 2000
SCHEMA = object_schema(
    checks=list_of(
        object_schema(
            sentence=INTEGER,
            quotations=list_of(TEXT),
            note=TEXT,
            verdict=one_of(["supported", "partly", "contradicted", "unsupported"]),
        )
    )
)


class Answer(BaseModel):
    checks: list[Judgement]


async def judge(model: Model, claims: Sequence[Claim], title: str, text: str) -> list[Judgement]:
    listed = [
        tagged("sentence", each.sentence, number=number, cites=each.target.label or each.target.url[:200])
        + (f"\n{tagged('comes_after', head(each.context, 80))}" if each.context else "")
        for number, each in enumerate(claims, 1)
    ]
    task = prompt(
        __file__, "check", source=tagged("source", text, title=title[:100]), sentences="\n".join(listed)
    )
    return (
        await ask_in_background(model, prompt(__file__, "checker"), task, shape=Answer, schema=SCHEMA)
    ).checks


class Strategy(NamedTuple):
    judge: Callable[[Model, Sequence[Claim], str, str], Awaitable[list[Judgement]]]
    # The tokens of a part, the parts that are read for one sentence, and the sentences in one call.
    part: int
    most_parts: int | None
    at_once: int


def _strategy_for(model: Model) -> Strategy:
    if model.capabilities.needs_guidance:
        return Strategy(guided.judge, guided.LARGEST_PART, guided.MOST_PARTS, 1)
    at_once = max(min(model.window // 2500, model.output_limit // (2 * ANSWER), 12), 1)
    return Strategy(judge, min(model.window // 3, LARGEST_PART), None, at_once)


def _pending(document: Document) -> tuple[list[CitedSentence], list[CitedSentence]]:
    """Those that are still to check, by source, and all that can be."""
    checkable = list(
        {each.digest: each for each in cited_sentences(document) if each.evidence.holder}.values()
    )
    pending = [each for each in checkable if each.verdict == Verdict.UNCHECKED]
    return sorted(pending, key=lambda each: each.evidence.digest), checkable


def estimate_tokens(context: BatchContext, document: Document) -> Tokens:
    """For the worst case, in which no source bears a sentence out."""
    strategy, read, written = _strategy_for(context.model), 0, 0
    for _digest, group in groupby(_pending(document)[0], lambda each: each.evidence.digest):
        sentences = list(group)
        length = min(estimate(sentences[0].evidence.text), strategy.part * (strategy.most_parts or 10**6))
        parts, rounds = math.ceil(length / strategy.part), math.ceil(len(sentences) / strategy.at_once)
        asked = sum(estimate(each.claim.sentence + each.claim.context) for each in sentences)
        read += rounds * (length + parts * WORDING) + parts * asked
        written += len(sentences) * (ANSWER + 20 * parts)
    return Tokens(read, written)


def _begun(document: Document, group: Sequence[CitedSentence], strategy: Strategy) -> list[CitationCheck]:
    """One that was begun on a model with a larger window is begun again."""
    text, holder = group[0].evidence.text, group[0].evidence.holder
    spans = spans_within(text, strategy.part - OVERLAP)
    parts = [text[start:end] for start, end in spans]
    checks = []
    for cited in group:
        if cited.check and set(map(tuple, cited.check.unread)) <= set(spans):
            checks.append(cited.check)
            continue
        scores = scores_of(cited.claim.sentence, parts)
        unread = [list(spans[at]) for at in sorted(range(len(spans)), key=lambda at: -scores[at])]
        check = CitationCheck(document=document, digest=cited.digest, unread=unread[: strategy.most_parts])
        check.is_partial = len(check.unread) < len(unread)
        setattr(check, "source" if isinstance(holder, Source) else "attachment", holder)
        checks.append(check)
    return checks


async def step(context: BatchContext, item: BatchItem, document: Document) -> Save:
    strategy, (pending, checkable) = _strategy_for(context.model), await in_db(_pending, document)
    group = [each for each in pending if each.evidence.digest == pending[0].evidence.digest][
        : strategy.at_once
    ]
    checks = await asyncio.to_thread(_begun, document, group, strategy) if group else []
    holder = group[0].evidence.holder if group else None
    if group:
        await _read_next_part(context.model, strategy, group, checks)

    def save(item: BatchItem, current: Document) -> None:
        standing = [each.digest for each in checkable if each not in group]
        current.citation_checks.exclude(digest__in=standing).delete()
        # A source that was removed meanwhile must leave no quotation behind.
        if holder and type(holder).objects.filter(pk=holder.pk).exclude(text="").exists():
            CitationCheck.objects.bulk_create(checks)
        left = len(pending) - sum(not each.unread for each in checks)
        item.state = {"count": (count := max(item.state.get("count", 0), len(pending), 1))}
        item.progress = 1 - left / count

    return save


async def _read_next_part(
    model: Model, strategy: Strategy, group: list[CitedSentence], checks: list[CitationCheck]
) -> None:
    """The one that the first sentence needs next, for all that still need it."""
    evidence, span = group[0].evidence, checks[0].unread[0]
    asked = [(cited.claim, check) for cited, check in zip(group, checks, strict=True) if span in check.unread]
    part = evidence.text[span[0] : span[1]] + head(evidence.text[span[1] :], OVERLAP)
    answers = await strategy.judge(model, [claim for claim, _check in asked], evidence.title, part)
    judged = {each.sentence: each for each in answers}
    if 1 not in judged:
        raise garbled()
    # Any other that the model passed over is asked about again.
    for number, (_claim, check) in enumerate(asked, 1):
        if number in judged:
            _record(check, judged[number], part, span)


def _record(check: CitationCheck, judgement: Judgement, part: str, span: list[int]) -> None:
    """A verdict other than "unsupported" stands only on quotations that are all in the source."""
    verdict, note, quotation = Verdict(judgement.verdict), storable(judgement.note or "")[:1000], ""
    if verdict != Verdict.UNSUPPORTED:
        quotes = filter(None, map(storable, judgement.quotations))
        places = [occurrences(quote, part, Span(0, len(part))) for quote in quotes]
        if places and all(places):
            found = (" ".join(part[slice(*each[0])].split()) for each in places)
            quotation = " […] ".join(found)[:LONGEST_QUOTATION]
        else:
            verdict, note = Verdict.MISQUOTED, ""
    if WEIGHT.index(verdict) > WEIGHT.index(Verdict(check.verdict)) or (
        verdict == check.verdict and not check.note
    ):
        check.verdict, check.quotation, check.note = verdict, quotation, note
    is_settled = verdict in (Verdict.SUPPORTED, Verdict.CONTRADICTED)
    check.unread = [] if is_settled else [each for each in check.unread if each != span]
