"""One judge reads one text."""

import re
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from agents.material import tagged
from agents.review.judges import Judge
from cocreate.llm.calls import Request
from cocreate.llm.choice import Model
from cocreate.llm.structured import ask_for_json, list_of, object_schema, one_of
from cocreate.llm.tokens import head, pages, sentences_of
from cocreate.prompts import prompt
from cocreate.text import is_chinese

SEVERITIES = ("minor", "moderate", "serious")
# OpenAI limits the size of a schema's lists of values.
LARGEST_PART = 3000
# A small model announces its fix, and the announcement would go into the document with it.
ANNOUNCED = re.compile(
    r"[^:：]{0,50}(revise|rewrit|rephrase|replace|change|should read|改为|改成)[^:：]{0,30}[:：]\s*"
    r"""['"‘“](?P<fix>.+)['"’”][.。]?""",
    re.IGNORECASE,
)


class Remark(BaseModel):
    quote: str
    problem: str
    severity: Literal["minor", "moderate", "serious"] = "moderate"
    fix: str | None = None

    @property
    def weight(self) -> int:
        return SEVERITIES.index(self.severity) + 1

    @property
    def replacement(self) -> str:
        fix = self.fix or ""
        found = ANNOUNCED.fullmatch(fix.strip())
        # A passage that itself leads into a quotation keeps its lead-in.
        return found["fix"] if found and not re.search(r"[:：]\s*['\"‘“]", self.quote) else fix


class Answer(BaseModel):
    findings: list[Remark]
    summary: str
    score: float = Field(ge=0, le=10)


@dataclass(frozen=True)
class Verdict:
    judge: Judge
    score: float | None = None
    summary: str = ""
    error: str = ""
    remarks: list[Remark] = field(default_factory=list)


@dataclass(frozen=True)
class Case:
    """What all judges are shown. It comes before who they are, so that they share a prefix cache."""

    model: Model
    name: str
    brief: str
    text: str
    # The creator profile and the memories.
    background: str


async def read(case: Case, judge: Judge) -> Verdict:
    model = case.model
    parts = [part for part in pages(case.text, min(model.window // 4, LARGEST_PART)) if part.strip()]
    # On a CPU each finding takes ten seconds.
    most = 2 if model.is_builtin else 5
    system = SystemMessage(f"{prompt(__file__, 'panel')}\n\n{case.background}".strip())
    answers = []
    for number, part in enumerate(parts, 1):
        shown = tagged(
            "document",
            part,
            name=case.name,
            brief=" ".join(head(case.brief, 200).split()),
            part=f"{number} of {len(parts)}" if parts[1:] else "",
        )
        task = prompt(
            __file__,
            "task.zh" if is_chinese(part) else "task",
            judge=head(judge.prompt, model.window // 8),
            most=most,
        )
        words = {"type": "string"}
        remark = object_schema(
            quote=one_of(sentences_of(part)), problem=words, severity=one_of(SEVERITIES), fix=words
        )
        schema = object_schema(
            findings=list_of(remark, most=most),
            summary=words,
            score={"type": "integer", "enum": list(range(1, 11))},
        )
        request = Request([system, HumanMessage(f"{shown}\n\n{task}")], cap=400 * (most + 1))
        answers.append(await ask_for_json(model, request, shape=Answer, schema=schema))
    return Verdict(
        judge,
        score=round(fmean([each.score for each in answers], [len(part) for part in parts]), 1),
        summary=min(answers, key=lambda each: each.score).summary,
        remarks=[remark for each in answers for remark in each.findings],
    )
