"""A review by a small model.

It fills in a form whose quotations come from a list of the text's sentences, so it can neither misquote the text nor
rewrite it instead.
"""

import re
from statistics import fmean
from typing import Literal

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from agents.prompting.tags import tagged
from agents.review.critique import SEVERITIES, Critique, Remark, Span, occurrences
from agents.review.judges import Judge
from agents.review.judging import SCORE_SCHEMA, Submission
from agents.review.models import Report
from agents.review.reports import headline
from cocreate.llm.calls import Request
from cocreate.llm.structured import ask_for_json, list_of, object_schema, one_of
from cocreate.llm.tokens import head, pages, sentences_of
from cocreate.text.cjk import is_chinese
from cocreate.text.plain import storable
from cocreate.text.prompts import prompt

# In each part. On a CPU a finding takes ten seconds.
MOST_FINDINGS = 2
# Servers limit the size of a schema's lists of values.
LARGEST_PART = 3000
WORDS = {"type": "string"}
# It announces its fix, and the announcement would go into the document with it.
ANNOUNCED = re.compile(
    r"[^:：]{0,50}(revise|rewrit|rephrase|replace|change|should read|改为|改成)[^:：]{0,30}[:：]\s*"
    r"""['"‘“](?P<fix>.+)['"’”][.。]?""",
    re.IGNORECASE,
)


class SentenceRemark(BaseModel):
    quote: str
    problem: str
    severity: Literal["minor", "moderate", "serious"] = "moderate"
    fix: str | None = None

    def placed_in(self, text: str) -> Remark:
        fix, quote = self.fix and storable(self.fix), storable(self.quote)
        # A passage that itself leads into a quotation keeps its lead-in.
        if (found := ANNOUNCED.fullmatch(fix or "")) and not re.search(r"[:：]\s*['\"‘“]", quote):
            fix = found["fix"]
        places = occurrences(quote, text, Span(0, len(text))) if quote else []
        return Remark(
            storable(self.problem),
            SEVERITIES.index(self.severity) + 1,
            text[slice(*places[0])] if places else quote,
            places,
            fix if quote and fix != quote else None,
        )


class Answer(BaseModel):
    findings: list[SentenceRemark]
    summary: str
    score: float = Field(ge=0, le=10)


async def read(submission: Submission, judge: Judge) -> Critique:
    model = submission.model
    parts = [part for part in pages(submission.text, min(model.window // 4, LARGEST_PART)) if part.strip()]
    answers = []
    for number, part in enumerate(parts, 1):
        shown = tagged(
            "document",
            part,
            name=submission.name,
            brief=" ".join(head(submission.brief, 200).split()),
            part=f"{number} of {len(parts)}" if parts[1:] else "",
        )
        task = prompt(
            __file__,
            "review.zh" if is_chinese(part) else "review",
            judge=head(judge.prompt, model.window // 8),
            most=MOST_FINDINGS,
        )
        remark = object_schema(
            quote=one_of(sentences_of(part)), problem=WORDS, severity=one_of(SEVERITIES), fix=WORDS
        )
        schema = object_schema(
            findings=list_of(remark, most=MOST_FINDINGS), summary=WORDS, score=SCORE_SCHEMA
        )
        messages = [SystemMessage(submission.background), HumanMessage(f"{shown}\n\n{task}")]
        request = Request(messages, cap=400 * (MOST_FINDINGS + 1))
        answers.append(await ask_for_json(model, request, shape=Answer, schema=schema))
    # It often says the same of one sentence twice.
    by_quote: dict[str, SentenceRemark] = {}
    for each in (each for answer in answers for each in answer.findings):
        by_quote.setdefault(each.quote.strip(), each)
    return Critique(
        [each.placed_in(submission.text) for each in by_quote.values()],
        summary=storable(min(answers, key=lambda each: each.score).summary),
        score=round(fmean([each.score for each in answers], [len(part) for part in parts]), 1),
    )


def as_text(report: Report, tokens: int) -> str:
    """One problem for each finding, which is all that its window has room for."""
    findings = [
        f'{each.rank}. "{each.quote}": {each.remarks[0]["problem"]}' for each in report.findings.all()
    ]
    return head("\n".join([headline(report), *findings]), tokens)
