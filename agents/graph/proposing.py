"""Suggestions on request. The model only fills in a form, so it cannot misquote the text or rewrite it instead."""

from django.utils.translation import gettext as _
from langchain_core.messages import AIMessage
from pydantic import BaseModel

from agents.graph.context import assemble
from agents.graph.nodes.acting import as_call
from agents.graph.state import State
from agents.tools.documents import EditField, Replacement
from agents.turn import Turn
from cocreate.db import find, in_db
from cocreate.documents.actions import documents_in
from cocreate.llm.calls import Request
from cocreate.llm.errors import ModelError
from cocreate.llm.structured import ask_for_json, list_of, object_schema, one_of
from cocreate.llm.tokens import pages, sentences_of
from cocreate.prompts import prompt

MOST_IN_A_PART = 5
# OpenAI limits the size of a schema's lists of values.
LARGEST_PART = 3000


class Proposal(BaseModel):
    edits: list[Replacement]


async def propose_edits(turn: Turn, state: State) -> AIMessage:
    """The agent's call of `edit_field` for the open document, or for the selection in it."""
    document = await in_db(find, documents_in(turn.project), pk=turn.run.input["document_id"])
    scope = turn.run.input.get("selection", {}).get("passage") or document.text
    without_document: State = {**state, "artifact": None}
    edits: dict[str, Replacement] = {}
    for part in pages(scope, min(turn.model.window // 5, LARGEST_PART)):
        if not (sentences := [each for each in sentences_of(part) if document.text.count(each) == 1]):
            continue
        task = prompt(__file__, "propose", name=document.name, text=part, most=MOST_IN_A_PART)
        context = await in_db(assemble, turn, without_document, task=task, language_of=part)
        edit = object_schema(find=one_of(sentences), reason={"type": "string"}, replace={"type": "string"})
        proposal = await ask_for_json(
            turn.model,
            Request(context.messages, on_progress=turn.show_progress),
            shape=Proposal,
            schema=object_schema(edits=list_of(edit, most=MOST_IN_A_PART)),
        )
        for each in proposal.edits:
            apart = not any(each.find in taken or taken in each.find for taken in edits)
            if (
                apart
                and each.find != each.replace
                and each.find in part
                and document.text.count(each.find) == 1
            ):
                edits[each.find] = each
    if not edits:
        raise ModelError(_("The model proposed no change to “%(name)s”.") % {"name": document.name})
    arguments = {
        "name": document.name,
        "edits": [each.model_dump() for each in edits.values()],
        "apply": False,
    }
    return as_call(EditField, arguments)
