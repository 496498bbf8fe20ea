"""The synopsis of a document that was not read in one part. A long one is summed up from its facts, which cost less."""

import math
from functools import partial

from pydantic import BaseModel

from cocreate.documents.models import Document
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import TEXT, garbled, list_of, object_schema
from cocreate.llm.tokens import batches, estimate, head
from cocreate.story.calls import Call, Question, line_from, material_size, tagged
from cocreate.story.models import Story
from cocreate.story.placing import prose_in
from cocreate.text.prompts import prompt

# In tokens: a document up to this long is shown itself.
SHORT = 1200
MOST_DOCUMENTS = 8


class Synopses(BaseModel):
    synopses: list[str]


def plan_synopses(story: Story, model: Model) -> list[Call]:
    size = material_size(model)
    due = prose_in(story.project_id).filter(reading__synopsis_is_due=True, reading__corrected=False)
    documents = list(due.exclude(digest=""))
    calls, waiting = [], iter(documents)
    materials = [_material(story, each, size * 2 // 3) for each in documents]
    most = 1 if model.capabilities.needs_guidance else MOST_DOCUMENTS
    for batch in (few[at : at + most] for few in batches(materials, size) for at in range(0, len(few), most)):
        schema = object_schema(synopses=list_of(TEXT, most=len(batch)))
        question = Question(prompt(__file__, "synopses"), "\n".join(batch), Synopses, schema)
        calls.append(Call([question], partial(_store, story, [next(waiting) for _each in batch])))
    return calls


def _material(story: Story, document: Document, size: int) -> str:
    facts = story.facts.filter(document=document, removed=False).order_by("start", "text")
    lines = [f"{name}: {text}" for name, text in facts.values_list("subject__name", "text")]
    if estimate(document.text) <= min(SHORT, size) or not lines:
        return tagged("document", head(document.text, min(SHORT, size)), document.name)
    step = math.ceil(estimate("\n".join(lines)) / size)
    return tagged("notes_on_document", head("\n".join(lines[::step]), size), document.name)


def _store(story: Story, documents: list[Document], answers: list[Synopses]) -> None:
    if len(answers[0].synopses) != len(documents):
        # There is no telling which belongs where.
        raise garbled()
    for document, text in zip(documents, answers[0].synopses, strict=True):
        readings = story.readings.filter(document=document, corrected=False)
        readings.update(synopsis=line_from(text, 2000), synopsis_is_due=False)
