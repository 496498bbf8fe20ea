"""Suggest edits: a finding with a ready fix becomes a suggestion, and any other is told in the reply."""

import asyncio
import uuid
from collections.abc import Sequence
from typing import Any

from django.db.models import F
from django.utils.translation import gettext as _
from langchain_core.messages import AIMessage
from pydantic import BaseModel

from agents.graph.nodes.tool_calls import dictated_call
from agents.graph.state import State
from agents.prompting.assembly import prompt_for
from agents.prompting.system_message import system_message
from agents.prompting.tags import tagged
from agents.prompting.untrusted_content import sees_untrusted_content
from agents.review.critique import REMARKS_SCHEMA, Critique, Remark, RemarkIn, Span
from agents.review.judging import counts_note, findings_note, paragraphs, parts_within
from agents.review.models import abridged
from agents.small_model import suggest_edits as guided
from agents.tools.documents import EditField
from agents.turns.context import Turn
from cocreate.conversations.requests import Passage, SuggestEdits
from cocreate.db.rows import find
from cocreate.db.threads import in_db
from cocreate.documents.actions import documents_in
from cocreate.documents.feedback.suggestions import open_suggestions
from cocreate.documents.models import Document
from cocreate.errors import Conflict
from cocreate.llm.calls import Request
from cocreate.llm.structured import ask_for_json, object_schema
from cocreate.llm.tokens import estimate, estimate_messages, head
from cocreate.text.diff import changes, moved
from cocreate.text.markdown_escaping import escape
from cocreate.text.plain import storable
from cocreate.text.prompts import prompt


class Answer(BaseModel):
    findings: list[RemarkIn]
    summary: str = ""


async def propose_edits(turn: Turn, state: State, request: SuggestEdits) -> AIMessage:
    """The agent's reply on the open document, or on the selection in it, with its call of `edit_field` if any."""
    document = await in_db(find, documents_in(turn.project), pk=request.document_id)
    scope = _scope(document.text, request.selection)
    look = guided.find_edits if turn.model.capabilities.needs_guidance else find_edits
    critique = await look(turn, {**state, "artifact": None}, document, scope)
    reply = await in_db(_reply, turn, document, critique)
    if reply.text:
        turn.broadcast.emit("token", message_id=reply.id, text=reply.text)
        if await in_db(sees_untrusted_content, turn, state["_messages"]):
            reply.additional_kwargs["exposed"] = True
    return reply


def _scope(text: str, selection: Passage | None) -> Span:
    """By the time of a retry, the writer may have typed."""
    if not (selection and (passage := selection.passage)):
        return Span(0, len(text))
    start = selection.start if text.startswith(passage, selection.start) else text.find(passage)
    if start < 0:
        raise Conflict(_("The document has changed since this was selected. Select it again."))
    return Span(start, start + len(passage))


async def find_edits(turn: Turn, state: State, document: Document, scope: Span) -> Critique:
    model, text = turn.model, document.text
    brief = document.brief and tagged("brief", head(document.brief, model.window // 12))
    counts = paragraphs(
        await asyncio.to_thread(counts_note, model, text), await in_db(_waiting, document, model.window // 16)
    )

    def task_for(shown: str) -> str:
        return prompt(__file__, "propose", text=shown, findings=findings_note(model))

    # An eighth of the window stays free for the conversation, where the fixes may have been named.
    room = model.prompt_room - model.window // 8 - estimate_messages([system_message(state, tools=False)])
    room -= estimate(task_for(document.name + brief + counts))
    schema = object_schema(findings=REMARKS_SCHEMA, summary={"type": "string"})
    tag = "document" if scope == (0, len(text)) else "selection"
    remarks, summaries = [], []
    for span, note in parts_within(model, text, scope, room=room):
        part = text[slice(*span)]
        task = task_for(paragraphs(brief, tagged(tag, part, name=document.name), counts, note))
        context = await in_db(prompt_for, turn.run.conversation, turn.model, state, task=task)
        request = Request(context.messages, on_progress=turn.show_progress)
        answer = await ask_for_json(model, request, shape=Answer, schema=schema)
        remarks += [each.placed_in(text, span) for each in answer.findings]
        summaries.append(storable(answer.summary))
    return Critique(remarks, paragraphs(*summaries))


def _waiting(document: Document, tokens: int) -> str:
    edits = open_suggestions(document).filter(by_person=False).exclude(old=F("new")).values_list("old", "new")
    listed = "\n".join(f'- "{abridged(old)}" to "{abridged(new)}"' for old, new in edits)
    return listed and prompt(__file__, "waiting", edits=head(listed, tokens))


def _reply(turn: Turn, read: Document, critique: Critique) -> AIMessage:
    """The writer may have typed while the model read, so its places are carried over to today's text."""
    document = find(documents_in(turn.project), pk=read.pk)
    typed = changes(read.text, document.text)
    edits: dict[Span, dict[str, Any]] = {}
    told = []
    for remark in critique.remarks:
        free = [
            Span(start, start + place.end - place.start)
            for place in remark.places
            if remark.fix is not None and (start := moved(*place, typed)) is not None
        ]
        free = [new for new in free if not any(new.start < end and start < new.end for start, end in edits)]
        edits |= {place: _edit(remark, place, document.text) for place in free}
        told += [] if free else [remark]
    text = paragraphs(critique.summary, _listed(told))
    if not edits:
        nothing = _("The model proposed no change to “%(name)s”.") % {"name": document.name}
        return AIMessage(text or nothing, id=str(uuid.uuid4()))
    call = dictated_call(EditField, {"name": document.name, "edits": list(edits.values()), "apply": False})
    call.content = text
    return call


def _edit(remark: Remark, place: Span, text: str) -> dict[str, Any]:
    passage = text[slice(*place)]
    edit = {"find": passage, "replace": remark.fix, "reason": remark.problem}
    return edit if text.find(passage) == text.rfind(passage) else {**edit, "start": place.start}


def _listed(remarks: Sequence[Remark]) -> str:
    items = []
    for remark in remarks:
        place = f"“{escape(abridged(remark.quote))}”" if remark.quote else _("The whole text")
        lines = [f"*{place}*", remark.problem]
        if remark.is_misquoted:
            lines.append(_("These words were not found in the text."))
        if remark.fix is not None:
            lines.append(_("Proposed: %(fix)s") % {"fix": escape(remark.fix)} if remark.fix else _("Cut it."))
        items.append("- " + "\n".join(lines).replace("\n", "\n  "))
    return "\n".join(items) and paragraphs(_("Not marked on the page:"), "\n".join(items))
