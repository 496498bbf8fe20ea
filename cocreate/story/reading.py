"""Having the model read the passages that are new, for the facts that they state and for a synopsis of each document."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

from django.db.models import Count, Q
from pydantic import BaseModel

from cocreate.db.transactions import slow
from cocreate.documents.models import Document
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import TEXT, garbled, list_of, object_schema, one_of
from cocreate.llm.tokens import batches, estimate, head
from cocreate.story.chunks import Answer, Chunk, ReportedFact, split_evenly
from cocreate.story.edit_tracking import UNPLACED, prose_in, tokens_of, unread_among
from cocreate.story.model_calls import Call, Question, grouped, line_from, material_size, tagged
from cocreate.story.models import Contradiction, Fact, Reading, Story, Subject
from cocreate.story.passages import Passage, digest_of, find_quote, names_in, one_line, passages_of
from cocreate.story.small_model import reading as guided
from cocreate.story.subjects import SubjectIndex
from cocreate.text.prompts import prompt

# So many of the subjects with the most facts are always named, since a text may call them only "I" or "she".
LEADING = 5
# In tokens: a document up to this long is shown itself.
SHORT = 1200
MOST_DOCUMENTS = 8
SCHEMA = object_schema(
    subjects=list_of(
        object_schema(names=list_of(TEXT), kind=one_of(Subject.Kind.values), facts=list_of(TEXT))
    ),
    synopsis=TEXT,
)


class ReportedSubject(BaseModel):
    names: list[str]
    kind: str = ""
    facts: list[str] = []


class BySubject(Answer):
    subjects: list[ReportedSubject]

    def reported(self) -> Iterator[ReportedFact]:
        for subject in self.subjects:
            for fact in subject.facts:
                text, _bar, quote = fact.replace("｜", "|").partition("|")
                yield ReportedFact(subject.names, subject.kind, text, quote)


def question_on(chunk: Chunk) -> Question:
    blocks = [
        tagged(tag, "\n".join(lines))
        for tag, lines in (("known_subjects", chunk.known), ("earlier_notes", chunk.earlier))
        if lines
    ]
    about_synopsis = prompt(__file__, f"synopsis_{chunk.synopsis or 'none'}", synopsis=chunk.old_synopsis)
    material = "\n".join([*blocks, chunk.for_prompt(), about_synopsis])
    return Question(prompt(__file__, "read"), material, BySubject, SCHEMA)


def plan_reading(story: Story, model: Model) -> list[Call]:
    size = material_size(model)
    ask = guided.question_on if model.capabilities.needs_guidance else question_on
    subjects = list(story.subjects.annotate(count=Count("facts")).order_by("-count", "name"))
    calls = []
    for document in prose_in(story.project_id).filter(reading__unread__gt=0).select_related("reading"):
        reading, passages = document.reading, passages_of(document.text)
        groups = split_evenly(document.text, unread_among(passages, set(reading.passages)), size)
        facts = list(
            story.facts.filter(document=document, removed=False)
            .select_related("subject")
            .order_by("start", "text")
        )
        for group in groups:
            synopsis: Literal["write", "revise", ""] = ""
            if len(groups) == 1 and not reading.corrected:
                is_whole = len(group) == len(passages)
                synopsis = "write" if is_whole else "" if reading.synopsis_is_due else "revise"
            digests = {each.digest for each in group}
            # When all is read anew, the old notes are not to guide it.
            earlier = [
                f"{each.subject.name}: {each.text} | {one_line(each.quote)}"
                for each in facts
                if each.passage in digests and reading.passages
            ]
            folded = one_line(" ".join(each.text for each in group)).casefold()
            known = [
                " = ".join(each.names[:4])
                for rank, each in enumerate(subjects)
                if rank < LEADING or names_in(each.names, folded)
            ]
            chunk = Chunk(
                document, group, synopsis, reading.synopsis, _within(known, size // 5), _within(earlier, size)
            )
            calls.append(Call([ask(chunk)], partial(_store_facts, story, chunk)))
    return calls


def _within(lines: list[str], tokens: int) -> list[str]:
    return batches(lines, tokens)[0] if lines else []


def _store_facts(story: Story, chunk: Chunk, answers: list[Answer]) -> None:
    """The document may have changed meanwhile. The next placing puts that right."""
    located = _located(answers[0], chunk.passages)
    if not (reading := Reading.objects.filter(document=chunk.document).first()):
        return
    digests = {each.digest for each in chunk.passages}
    old = [each for each in story.facts.filter(document=chunk.document) if each.passage in digests]
    dismissed = Contradiction.Status.DISMISSED
    settled = story.facts.filter(Q(as_first__status=dismissed) | Q(as_second__status=dismissed))
    settled_ids = set(settled.values_list("pk", flat=True))
    # What the writer has touched stays as it is, and the model's new words on the same quotation are dropped.
    kept = [each for each in old if each.pinned or each.corrected or each.removed or each.pk in settled_ids]
    stale = {(each.passage, each.text.casefold()): each for each in old if each not in kept}
    subjects, new = SubjectIndex(story), []
    for reported, fact in located:
        is_known = stale.pop((fact.passage, fact.text.casefold()), None)
        if not (is_known or any(_overlap(fact, each) for each in kept)):
            fact.story, fact.document = story, chunk.document
            fact.subject = subjects.named(reported.names, reported.kind)
            new.append(fact)
    Fact.objects.bulk_create(new)
    story.facts.filter(pk__in=[each.pk for each in stale.values()]).delete()

    read = set(reading.passages)
    reading.unread = max(
        reading.unread - tokens_of([each for each in chunk.passages if each.digest not in read]), 0
    )
    reading.passages = sorted(read | digests)
    if reading.digest != chunk.document.digest:
        reading.digest = UNPLACED
    if synopsis := chunk.synopsis and not reading.corrected and line_from(answers[0].synopsis, 2000):
        reading.synopsis, reading.synopsis_is_due = synopsis, False
    elif chunk.synopsis != "revise":
        reading.synopsis_is_due = True
    reading.save()


@slow
def _located(answer: Answer, passages: Sequence[Passage]) -> list[tuple[ReportedFact, Fact]]:
    """Those whose quotation is there, each once."""
    found: dict[tuple[str, str, str], tuple[ReportedFact, Fact]] = {}
    for reported in answer.reported():
        if fact := _as_fact(reported, passages):
            found.setdefault((fact.passage, fact.text.casefold(), fact.noted_as), (reported, fact))
    return list(found.values())


def _as_fact(note: ReportedFact, passages: Sequence[Passage]) -> Fact | None:
    """None unless its quotation is in one of the passages."""
    text, name = line_from(note.text, 500), line_from(note.names[0], 100) if note.names else ""
    # A model may shorten a quotation in the middle.
    pieces = note.quote.replace("...", "…").split("…")
    for quote in dict.fromkeys([note.quote, max(pieces, key=len)]):
        for passage in passages if text and name else []:
            if span := find_quote(quote.strip(), passage.text):
                found = passage.text[span[0] : span[1]]
                # Cut between words, or it would not be found again.
                found = found if len(found) <= 500 else found[:500].rsplit(maxsplit=1)[0]
                return Fact(
                    noted_as=name,
                    passage=passage.digest,
                    start=passage.start + span[0],
                    anchor=digest_of(passage.digest + found)[:8],
                    text=text,
                    quote=found,
                )
    return None


def _overlap(one: Fact, other: Fact) -> bool:
    return one.start < other.start + len(other.quote) and other.start < one.start + len(one.quote)


class Synopses(BaseModel):
    synopses: list[str]


def plan_synopses(story: Story, model: Model) -> list[Call]:
    """For a document that was not read in one chunk. A long one is summed up from its facts, which cost less."""
    size, most = material_size(model), 1 if model.capabilities.needs_guidance else MOST_DOCUMENTS
    due = prose_in(story.project_id).filter(reading__synopsis_is_due=True, reading__corrected=False)
    materials = {each: _material(story, each, size * 2 // 3) for each in due.exclude(digest="")}
    calls = []
    for documents in grouped(materials, size, most=most):
        schema = object_schema(synopses=list_of(TEXT, most=len(documents)))
        material = "\n".join(materials[each] for each in documents)
        question = Question(prompt(__file__, "synopses"), material, Synopses, schema)
        calls.append(Call([question], partial(_store_synopses, story, documents)))
    return calls


def _material(story: Story, document: Document, size: int) -> str:
    facts = story.facts.filter(document=document, removed=False).order_by("start", "text")
    lines = [f"{name}: {text}" for name, text in facts.values_list("subject__name", "text")]
    if estimate(document.text) <= min(SHORT, size) or not lines:
        return tagged("document", head(document.text, min(SHORT, size)), document.name)
    step = math.ceil(estimate("\n".join(lines)) / size)
    return tagged("notes_on_document", head("\n".join(lines[::step]), size), document.name)


def _store_synopses(story: Story, documents: list[Document], answers: list[Synopses]) -> None:
    if len(answers[0].synopses) != len(documents):
        # There is no telling which belongs where.
        raise garbled()
    for document, text in zip(documents, answers[0].synopses, strict=True):
        readings = story.readings.filter(document=document, corrected=False)
        readings.update(synopsis=line_from(text, 2000), synopsis_is_due=False)
