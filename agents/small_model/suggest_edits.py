"""Suggest edits on a small model, which picks from a list of the sentences as it does in a review."""

from pydantic import BaseModel

from agents.graph.state import State
from agents.prompting.assembly import prompt_for
from agents.review.critique import Critique, Remark, Span
from agents.small_model.review import LARGEST_PART, WORDS
from agents.tools.documents import Replacement
from agents.turns.context import Turn
from cocreate.db.threads import in_db
from cocreate.documents.models import Document
from cocreate.llm.calls import Request
from cocreate.llm.structured import ask_for_json, list_of, object_schema, one_of
from cocreate.llm.tokens import pages, sentences_of
from cocreate.text.prompts import prompt

# In each part.
MOST_EDITS = 5


class Edits(BaseModel):
    edits: list[Replacement]


async def find_edits(turn: Turn, state: State, document: Document, scope: Span) -> Critique:
    """Only those that can stand on the page: the others are noise."""
    text = document.text
    edits: dict[str, Remark] = {}
    for part in pages(text[slice(*scope)], min(turn.model.window // 5, LARGEST_PART)):
        if not (sentences := [each for each in sentences_of(part) if text.count(each) == 1]):
            continue
        task = prompt(__file__, "propose", name=document.name, text=part, most=MOST_EDITS)
        context = await in_db(
            prompt_for, turn.run.conversation, turn.model, state, task=task, language_of=part
        )
        edit = object_schema(find=one_of(sentences), reason=WORDS, replace=WORDS)
        answer = await ask_for_json(
            turn.model,
            Request(context.messages, on_progress=turn.show_progress),
            shape=Edits,
            schema=object_schema(edits=list_of(edit, most=MOST_EDITS)),
        )
        for each in answer.edits:
            apart = not any(each.find in taken or taken in each.find for taken in edits)
            if apart and each.find != each.replace and each.find in part and text.count(each.find) == 1:
                start = text.index(each.find)
                place = Span(start, start + len(each.find))
                edits[each.find] = Remark(each.reason, quote=each.find, places=[place], fix=each.replace)
    return Critique(list(edits.values()))
