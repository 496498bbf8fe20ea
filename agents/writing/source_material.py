"""What a document is written from: its brief, what it builds on, recaps of those before it, and what has changed in them."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

from django.db.models.functions import Left

from agents.prompting.tags import excerpt, tagged
from agents.turns.context import Turn
from cocreate.conversations.runs import typed_in
from cocreate.documents.actions import documents_in
from cocreate.documents.models import Document, digest_of
from cocreate.documents.planning.briefs import follow_outline, staleness_of, written_before
from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import estimate, head, sentences_of
from cocreate.text.diff import Change, changes, splice
from cocreate.text.prompts import prompt

RECAP = 200
SHORTEST_RECAP = 40
# In characters.
SAMPLE = 1000


def plan_text(document: Document, model: Model, *, whole: bool) -> str:
    """For a passage or a quick action the brief is enough."""
    parts = []
    if whole:
        sources = [each for each in document.sources if not each.is_empty]
        recaps = (
            _recaps(written_before(document, besides=sources), _budget(model) // 3)
            if document.is_empty and document.brief
            else ""
        )
        shown = _excerpts(sources, _budget(model) - estimate(recaps))
        if sources:
            parts += [
                f'"{document.name}" builds on these, and must agree with them unless the Memory section differs:',
                *(shown[each] for each in sources),
            ]
        parts.append(recaps)
    if document.brief:
        parts.append(f'The brief of "{document.name}":\n{_brief(document, model)}')
        if document.is_empty:
            parts.append(prompt(__file__, "brief"))
    return "\n\n".join(filter(None, parts))


def shown_whole(document: Document, model: Model) -> list[Document]:
    """For a rewrite: the sources that its plan has in full, and the document itself if its brief is."""
    shown = _excerpts([each for each in document.sources if not each.is_empty], _budget(model))
    whole = [source for source, text in shown.items() if source.text in text]
    return [*whole, document] if _brief(document, model) == document.brief else whole


def language_sample(turn: Turn, document: Document) -> str:
    """Some text in the language of the project. A brief counts last, since a template may have given it."""
    written = documents_in(turn.project).filter(kind=Document.Kind.MARKDOWN).exclude(digest="")
    for documents in (written.filter(pk__in=document.builds_on.all()), written):
        if openings := documents.values_list(Left("text", SAMPLE), flat=True)[:3]:
            return "\n".join(openings)
    typed = "\n".join(typed_in(turn.run.conversation.runs.reverse()[:20]))
    return f"{document.brief[:SAMPLE]}\n{typed[:SAMPLE]}".strip()


def _budget(model: Model) -> int:
    return min(model.window // 5, 60_000)


def _brief(document: Document, model: Model) -> str:
    return head(document.brief, model.window // 12)


def _excerpts(sources: list[Document], budget: int) -> dict[Document, str]:
    """The short ones first, so that the long ones get what they leave."""
    shown = {}
    for number, source in enumerate(sorted(sources, key=lambda each: len(each.text))):
        share = budget // (len(sources) - number)
        shown[source] = excerpt("document", source.name, source.text, share, tools=False)
        budget -= estimate(shown[source])
    return shown


def _recaps(documents: list[Document], budget: int) -> str:
    """Of the nearest, if there is no room for all."""
    if not documents:
        return ""
    documents = documents[-(budget // SHORTEST_RECAP) :]
    share = min(budget // len(documents), RECAP)
    lines = [f'- "{each.name}": {recap(each.text, share - estimate(each.name))}' for each in documents]
    return "\n".join([prompt(__file__, "recaps"), *lines])


def recap(text: str, tokens: int) -> str:
    """The headings and each paragraph's first sentence, thinned evenly. It costs no call and is never stale."""
    openings = [
        sentences_of(block.strip().partition("\n")[0])[:1] for block in text.split("\n\n") if block.strip()
    ]
    points = [head(each[0].strip("#*-> "), 40) for each in openings if each]
    step = math.ceil(estimate(" / ".join(points)) / max(tokens, 1)) or 1
    return head(" / ".join(points[::step]), tokens)


# The characters of its paragraph that are shown on each side of a change.
MARGIN = 300
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)


@dataclass(frozen=True)
class SourceChanges:
    # For the prompt. What the plan shows whole needs no place in it.
    changes: str
    # The document's basis afterwards. It moves on only where the model is shown what is new.
    basis: dict[str, Any]
    # The names of what has changed in a way that cannot be shown.
    unseen: list[str]


def source_changes(document: Document, model: Model) -> SourceChanges:
    """Slow for a long source, so not for a write transaction."""
    follow_outline(document)
    old, basis, lag = document.basis, document.present_basis(), staleness_of(document)
    whole = shown_whole(document, model)
    for binned in map(str, document.builds_on.filter(binned=True).values_list("pk", flat=True)):
        basis["digests"][binned] = old.get("digests", {}).get(binned, basis["digests"][binned])
    room, shown, unseen = min(model.window // 6, 60_000), [], []

    def show(name: str, before: str | None, now: str) -> bool:
        nonlocal room
        if before is None or estimate(text := tagged("changes", _described(before, now), to=name)) > room:
            return False
        shown.append(text)
        room -= estimate(text)
        return True

    if lag.brief and document not in whole and not show("the brief", old["brief"], document.brief):
        basis["brief"] = old["brief"]
        unseen.append(document.name)
    for source in lag.sources:
        digest = old["digests"][str(source.pk)]
        if source not in whole and not show(source.name, text_with(digest, source), source.text):
            basis["digests"][str(source.pk)] = digest
            unseen.append(source.name)
    return SourceChanges("\n".join([prompt(__file__, "changes"), *shown]) if shown else "", basis, unseen)


def text_with(digest: str, source: Document) -> str | None:
    """The text of the version that has this digest."""
    texts = source.versions.values_list("text", flat=True).iterator(5)
    return next((text for text in texts if digest_of(text) == digest), None) if digest else ""


def _described(old: str, new: str) -> str:
    passages: list[tuple[int, int, list[Change]]] = []
    for change in changes(old, new):
        least = max(change.start - MARGIN, 0)
        start = old.rfind("\n", least, change.start) + 1 or least
        end = change.end + len(old[change.end : change.end + MARGIN].partition("\n")[0])
        edits: list[Change] = []
        if passages and start <= passages[-1][1]:
            start, _, edits = passages.pop()
        edits.append(Change(change.start - start, change.end - start, change.text))
        passages.append((start, end, edits))
    headings = {0: "", **{found.start(): found[1][:100] for found in HEADING.finditer(old)}}
    places = list(headings)
    return "\n".join(
        tagged("was", old[start:end], under=headings[places[bisect_right(places, start) - 1]])
        + f"\n{tagged('now', splice(old[start:end], edits))}"
        for start, end, edits in passages
    )
