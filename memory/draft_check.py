"""Checking a document against the memories. Each breach becomes a suggestion that cites its memory."""

import re

from django.utils.translation import gettext as _
from pydantic import BaseModel
from rapidfuzz import fuzz

from cocreate.accounts.models import User
from cocreate.db import in_db
from cocreate.documents.models import Document, Suggestion
from cocreate.documents.suggestions import Edit, suggest_for_memory
from cocreate.llm.choice import Model
from cocreate.llm.structured import list_of, object_schema, one_of, picked
from cocreate.llm.tokens import batches, sentences_of
from cocreate.prompts import prompt
from memory.actions import ACTIVE
from memory.asking import consult
from memory.mending import mended
from memory.models import MemoryItem
from memory.outdated import outdated_passages
from memory.recall import applicable, binds

# In a longer part the built-in model misses breaches. OpenAI limits the size of a schema's lists of values.
SMALL_PART, LARGEST_PART = 150, 1500
MOST_IN_A_PART = 12
# A mark that starts a heading, a list item or a quotation, which a suggestion leaves alone.
MARK = re.compile(r"^[ \t]*(#+|[-*+>]|\d+\.) +", re.MULTILINE)


class Breach(BaseModel):
    note: str
    sentence: str


class Breaches(BaseModel):
    breaches: list[Breach]


def _binding(user: User, document: Document) -> dict[str, MemoryItem]:
    memories = applicable(user, document.project)
    return {each.content: each for each in memories if not each.is_view and binds(each, document)}


async def check_document(model: Model, user: User, document: Document) -> int:
    """Gives the number of new suggestions."""
    memories = await in_db(_binding, user, document)
    room = min(model.window // 5, LARGEST_PART)
    made = 0
    text = [
        each for each in dict.fromkeys(sentences_of(MARK.sub("", document.text))) if re.search(r"\w", each)
    ]
    for notes in batches(memories, room):
        for sentences in batches(text, SMALL_PART if model.is_builtin else room):
            for note, sentence in await _breaches(model, notes, sentences):
                made += await _mend(model, memories[note], document, sentence)
    return made


async def update_outdated(model: Model, memory: MemoryItem) -> int:
    made = 0
    for passages in await in_db(outdated_passages, memory):
        for sentence in passages.sentences:
            made += await _mend(model, memory, passages.document, sentence)
    return made


async def _breaches(model: Model, notes: list[str], sentences: list[str]) -> list[tuple[str, str]]:
    breach = {"note": one_of(notes), "sentence": one_of(sentences)}
    answer = await consult(
        model,
        prompt(__file__, "breaches"),
        "Notes:\n{}\nText:\n{}".format("\n".join(f"- {note}" for note in notes), "\n".join(sentences)),
        Breaches,
        cap=None,
        breaches=list_of(object_schema(**breach), most=min(MOST_IN_A_PART, len(sentences))),
    )
    pairs = [(picked(each.note, notes), picked(each.sentence, sentences)) for each in answer.breaches]
    return list(dict.fromkeys((note, sentence) for note, sentence in pairs if note and sentence))


def _already_raised(memory: MemoryItem, document: Document, sentence: str) -> bool:
    """A rejected sentence stays rejected when the writer touches it up."""
    raised = document.suggestions.filter(memory_id=memory.pk)
    rejected = raised.filter(status=Suggestion.Status.REJECTED).values_list("old", flat=True)
    return raised.filter(status=Suggestion.Status.OPEN, old=sentence).exists() or any(
        fuzz.ratio(MARK.sub("", old), MARK.sub("", sentence)) >= 90 for old in rejected
    )


async def _mend(model: Model, memory: MemoryItem, document: Document, sentence: str) -> int:
    """A second look at one sentence alone, which also weeds out what was wrongly called a breach."""
    if await in_db(_already_raised, memory, document, sentence):
        return 0
    if not (new := await mended(model, sentence, note=memory.content)):
        return 0
    mark = found[0] if (found := MARK.match(sentence)) and not MARK.match(new) else ""
    edit = Edit(sentence, mark + new, _("Memory: %(memory)s") % {"memory": memory.content})
    still_holds = MemoryItem.objects.filter(pk=memory.pk, status=ACTIVE, content=memory.content)
    if not await in_db(still_holds.exists):
        return 0
    private_to = None if memory.project_id else memory.owner_id
    return await in_db(
        suggest_for_memory, document=document, edit=edit, memory_id=memory.pk, private_to=private_to
    )
