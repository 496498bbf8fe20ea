"""The second half of Check continuity: a suspected contradiction is judged on its two passages."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

from pydantic import BaseModel

from cocreate.documents.models import Document
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import INTEGER, TEXT, garbled, list_of, object_schema, one_of
from cocreate.llm.tokens import batches, head, tail
from cocreate.story.calls import Call, Question, line_from, material_size, tagged
from cocreate.story.models import Contradiction, Fact, Story
from cocreate.story.passages import find_quote, find_wording, one_line
from cocreate.story.placing import prose_in
from cocreate.text.prompts import prompt

# In tokens: what is shown on each side of a quotation.
AROUND = 220
MOST_PAIRS = 10
Status = Contradiction.Status
VERDICT = object_schema(
    pair=INTEGER,
    problem=TEXT,
    contradiction={"type": "boolean"},
    fix_in=one_of(["A", "B"]),
    old=TEXT,
    new=TEXT,
)


class Verdict(BaseModel):
    pair: int
    contradiction: bool
    problem: str = ""
    fix_in: str = "B"
    old: str = ""
    new: str = ""


class Verdicts(BaseModel):
    verdicts: list[Verdict]


def place_of_fix(old: str, fact: Fact, text: str) -> tuple[int, int] | None:
    """Only near the fact's quotation: elsewhere the same words may be right."""
    if not (quoted := find_quote(fact.quote, text, near=fact.start)):
        return None
    start = max(quoted[0] - 3 * AROUND, 0)
    span = find_wording(old, text[start : quoted[1] + 3 * AROUND], near=quoted[0] - start)
    return (start + span[0], start + span[1]) if span else None


def plan_confirming(story: Story, model: Model) -> list[Call]:
    places = {pk: number for number, pk in enumerate(prose_in(story.project_id).values_list("pk", flat=True))}
    unjudged = story.contradictions.filter(judged=False, first__removed=False, second__removed=False)
    pairs = sorted(
        (
            each
            for each in unjudged.exclude(status=Status.DISMISSED).select_related(
                "first__subject", "second__subject"
            )
            if each.first.document_id in places and each.second.document_id in places
        ),
        key=lambda pair: [
            (places[each.document_id], each.start, each.text) for each in (pair.first, pair.second)
        ],
    )
    documents = Document.objects.only("name", "text").in_bulk(
        {fact.document_id for each in pairs for fact in (each.first, each.second)}
    )
    shown = [
        "\n".join(
            _shown(tag, fact, documents[fact.document_id])
            for tag, fact in (("A", each.first), ("B", each.second))
        )
        for each in pairs
    ]
    calls, waiting = [], iter(pairs)
    for few in batches(shown, material_size(model)):
        for batch in (few[at : at + MOST_PAIRS] for at in range(0, len(few), MOST_PAIRS)):
            material = "\n".join(f"## Pair {number}\n{each}" for number, each in enumerate(batch, 1))
            schema = object_schema(verdicts=list_of(VERDICT, most=len(batch)))
            question = Question(prompt(__file__, "confirm"), material, Verdicts, schema)
            calls.append(
                Call([question], partial(_store, story, [next(waiting) for _each in batch], documents))
            )
    return calls


def _shown(tag: str, fact: Fact, document: Document) -> str:
    text = document.text
    start, end = find_quote(fact.quote, text, near=fact.start) or (fact.start, fact.start)
    before, after = (
        tail(text[max(start - 3 * AROUND, 0) : start], AROUND),
        head(text[end : end + 3 * AROUND], AROUND),
    )
    note = f'Note on "{one_line(fact.quote)}": {fact.subject.name}: {fact.text}'
    return f"{tagged(tag, before + text[start:end] + after, document.name)}\n{note}"


def _store(
    story: Story, pairs: Sequence[Contradiction], documents: dict[UUID, Document], answers: list[Verdicts]
) -> None:
    verdicts = {each.pair: each for each in answers[0].verdicts}
    if not verdicts.keys() >= set(range(1, len(pairs) + 1)):
        raise garbled()
    for number, pair in enumerate(pairs, 1):
        verdict, rows = (
            verdicts[number],
            story.contradictions.filter(pk=pair.pk).exclude(status=Status.DISMISSED),
        )
        if not verdict.contradiction:
            rows.update(judged=True, status=Status.CLEARED, problem="", old="", new="")
            continue
        fact = pair.first if verdict.fix_in == "A" else pair.second
        old, new = line_from(verdict.old, 1000), line_from(verdict.new, 1000)
        has_fix = old != new and place_of_fix(old, fact, documents[fact.document_id].text)
        rows.update(
            judged=True,
            status=Status.OPEN,
            problem=line_from(verdict.problem, 1000),
            fixes_second=fact is pair.second,
            old=old if has_fix else "",
            new=new if has_fix else "",
            suggestion=None,
        )
