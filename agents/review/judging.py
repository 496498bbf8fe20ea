"""One judge reads one text: whole, if the model's window allows."""

from dataclasses import dataclass
from statistics import fmean

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel, Field

from agents.prompting.tags import tagged
from agents.review.critique import REMARKS_SCHEMA, Critique, RemarkIn, Span
from agents.review.judges import Judge
from cocreate.llm.calls import Request, too_long
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import ask_for_json, object_schema
from cocreate.llm.tokens import estimate, estimate_messages, head, pages
from cocreate.text.counts import describe_counts
from cocreate.text.plain import storable
from cocreate.text.prompts import prompt

SCORE_SCHEMA = {"type": "integer", "enum": list(range(1, 11))}
# For the tags around a text, and the note on its part.
MARGIN = 200
SMALLEST_PART = 200


class Answer(BaseModel):
    findings: list[RemarkIn]
    summary: str
    score: float = Field(ge=0, le=10)


@dataclass(frozen=True)
class Submission:
    """What all judges are shown. It comes before who they are, so that they share a prefix cache."""

    model: Model
    name: str
    brief: str
    text: str
    counts: str
    # The panel's instructions, the creator profile and the memories.
    background: str


def counts_note(model: Model, text: str) -> str:
    return prompt(__file__, "counts", counts=head(describe_counts(text), model.window // 16))


def findings_note(model: Model) -> str:
    """How to word findings. An answer that runs past the model's limit is lost whole, so it names that too."""
    return prompt(__file__, "findings", room=(model.window - model.prompt_room) // 3)


def parts_within(model: Model, text: str, scope: Span, *, room: int) -> list[tuple[Span, str]]:
    """The scope in as few parts as fit into `room` tokens, each with a note that says which it is."""
    if room - MARGIN < SMALLEST_PART:
        raise too_long(model)
    spans, start = [], scope.start
    for part in pages(text[slice(*scope)], room - MARGIN):
        if part.strip():
            spans.append(Span(start, start + len(part)))
        start += len(part)
    return [
        (span, prompt(__file__, "part", number=number, count=len(spans)) if spans[1:] else "")
        for number, span in enumerate(spans, 1)
    ]


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


async def read(submission: Submission, judge: Judge) -> Critique:
    model, system = submission.model, SystemMessage(submission.background)
    brief = submission.brief and tagged("brief", head(submission.brief, model.window // 12))
    task = prompt(
        __file__, "task", judge=head(judge.prompt, model.window // 8), findings=findings_note(model)
    )
    room = (
        model.prompt_room
        - estimate_messages([system])
        - estimate(submission.name + brief + submission.counts + task)
    )
    schema = object_schema(findings=REMARKS_SCHEMA, summary={"type": "string"}, score=SCORE_SCHEMA)
    answers: dict[Span, Answer] = {}
    for span, note in parts_within(model, submission.text, Span(0, len(submission.text)), room=room):
        shown = tagged("document", submission.text[slice(*span)], name=submission.name)
        request = Request([system, HumanMessage(paragraphs(brief, shown, submission.counts, note, task))])
        answers[span] = await ask_for_json(model, request, shape=Answer, schema=schema)
    scores, lengths = [each.score for each in answers.values()], [end - start for start, end in answers]
    return Critique(
        [
            each.placed_in(submission.text, span)
            for span, answer in answers.items()
            for each in answer.findings
        ],
        summary=paragraphs(*(storable(each.summary) for each in answers.values())),
        score=round(fmean(scores, lengths), 1),
    )
