"""The seven nodes that write on the canvas. Each names a range and an instruction for `_write`.

All read the context keys and the highlights, and write `artifact` and the messages.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from langchain_core.messages import AnyMessage
from langgraph.runtime import Runtime

from agents.graph.nodes.tool_calls import dictated_call, refusal_result, tool_for, tool_message
from agents.graph.state import State, adding_messages, artifact_of, open_call
from agents.prompting.guidance_choice import guidance_for
from agents.prompting.untrusted_content import attached_files, unseen_images
from agents.research.source_list import cites_anew
from agents.tools.base import Result, WritingTool, with_new_version
from agents.tools.custom_actions import ManageSkill
from agents.tools.documents import GenerateFieldContent, ModifyField, left_suggestions
from agents.translation.links import link_translation
from agents.turns import labels
from agents.turns.context import Turn
from agents.turns.start import located
from agents.writing.drafts import ends_as_suggestions, start_draft, write_draft
from agents.writing.research_material import excerpts_for
from agents.writing.source_material import SourceChanges, source_changes
from agents.writing.write_request import WriteRequest
from cocreate.conversations.requests import (
    CODE_ACTIONS,
    TEXT_ACTIONS,
    Action,
    ContinueDraft,
    Update,
    WriteAll,
)
from cocreate.db.rows import find
from cocreate.db.threads import in_db
from cocreate.documents.actions import derive_document, documents_in
from cocreate.documents.editing.saving import announce_document
from cocreate.documents.models import LANGUAGES, Document, Draft
from cocreate.errors import Refusal
from cocreate.text.plain import join_sentences
from cocreate.text.prompts import prompt
from modes.models import QuickAction

GROWTH = {
    "long": 1.6,
    "longest": 2.4,
    "language": 1.6,
    "hindi": 3.5,
    "addComments": 1.6,
    "addLogs": 1.6,
    "portLanguage": 1.6,
}
LANGUAGE_NAMES_IN_PROMPTS = {"mandarin": "Simplified Chinese"}


async def generate_artifact(state: State, runtime: Runtime[Turn]) -> State:
    """Writes a new or empty document."""
    return await _write_as_instructed(state, runtime.context)


async def rewrite_artifact(state: State, runtime: Runtime[Turn]) -> State:
    """Rewrites a whole document, or goes on with a draft that is on offer."""
    turn = runtime.context
    if isinstance(request := turn.request, ContinueDraft) and not open_call(state):
        return await _write(
            state, turn, lambda: _resume(turn, request.draft_id, restart_part=request.restart_part)
        )
    return await _write_as_instructed(state, turn)


async def update_highlighted_text(state: State, runtime: Runtime[Turn]) -> State:
    """Rewrites the range in `highlightedText`, or writes at the cursor if it is empty."""
    return await _write_as_instructed(state, runtime.context)


async def update_artifact(state: State, runtime: Runtime[Turn]) -> State:
    """Rewrites the range in `highlightedCode`, or writes at the cursor if it is empty."""
    return await _write_as_instructed(state, runtime.context)


async def rewrite_artifact_theme(state: State, runtime: Runtime[Turn]) -> State:
    """Also reads `language`, `artifactLength`, `readingLevel` and `regenerateWithEmojis`."""
    return await _run_built_in_action(state, runtime.context, labels.chosen(TEXT_ACTIONS, state))


async def rewrite_code_artifact_theme(state: State, runtime: Runtime[Turn]) -> State:
    """Also reads `addComments`, `addLogs`, `fixBugs` and `portLanguage`."""
    return await _run_built_in_action(state, runtime.context, labels.chosen(CODE_ACTIONS, state))


async def custom_action(state: State, runtime: Runtime[Turn]) -> State:
    """Also reads `customQuickActionId`, unless the agent's call names the action."""
    turn = runtime.context

    def start() -> Draft:
        if call := open_call(state):
            tool = tool_for(turn, state, call)
            assert isinstance(tool, ManageSkill)
            action = tool.saved_action(turn)
            return start_draft(
                turn, state, _write_request_of(action, turn), document=tool.target(turn), reason=action.title
            )
        action = find(turn.user.quick_actions.all(), pk=state["customQuickActionId"])
        return _on_open_document(state, turn, _write_request_of(action, turn), label=action.title)

    return await _write(state, turn, start)


def _write_request_of(action: QuickAction, turn: Turn) -> WriteRequest:
    preamble = [prompt(__file__, "actions/preamble")] if action.include_preamble else []
    write_request = WriteRequest(
        "\n".join([*preamble, action.prompt, turn.request.typed]).strip(),
        growth=1.5,
        with_memories=action.include_memories,
        with_history=action.include_history,
    )
    return guidance_for(turn.model).allowing(write_request, action.prompt)


async def _write_as_instructed(state: State, turn: Turn) -> State:
    """By the agent's tool call if there is one, else by the writer's message."""
    wish = turn.run.message.content
    update = await in_db(_update, state, turn) if isinstance(turn.request, Update) else None

    def start() -> Draft:
        if not (call := open_call(state)):
            is_whole = not (state.get("highlightedText") or state.get("highlightedCode"))
            write_request = WriteRequest(
                wish, with_sources=is_whole, in_projects_language=not turn.request.typed
            )
            return _on_open_document(state, turn, write_request, update=update)
        tool = tool_for(turn, state, call)
        assert isinstance(tool, WritingTool)
        document, instruction = tool.target(turn), call["args"]["instruction"]
        if isinstance(turn.request, WriteAll):
            if stopped := document.drafts.filter(user=turn.user, hold=Draft.Hold.UNFINISHED).last():
                return _resume(turn, stopped.pk)
            write_request = WriteRequest(instruction, with_sources=True, in_projects_language=True)
            return start_draft(turn, state, write_request, document=document, reason=wish)
        guidance = guidance_for(turn.model)
        write_request = guidance.allowing(
            WriteRequest(guidance.instruction(instruction, wish), with_sources=True), wish
        )
        return start_draft(turn, state, write_request, document=document, reason=instruction)

    return await _write(state, turn, start)


async def _run_built_in_action(state: State, turn: Turn, chosen: dict[str, Any]) -> State:
    names = {
        key: value if key in ("artifactLength", "readingLevel") else key for key, value in chosen.items()
    }
    into: dict[str, str] = {key: chosen[key] for key in ("language", "portLanguage") if key in chosen}
    language = next(
        (LANGUAGE_NAMES_IN_PROMPTS.get(value) or str(LANGUAGES.get(value, value)) for value in into.values()),
        "",
    )
    sentences = [prompt(__file__, f"actions/{name}", language=language) for name in names.values()]
    write_request = WriteRequest(
        " ".join([*sentences, turn.request.typed]).strip(),
        growth=max(GROWTH.get(name, 1.2) for name in [*names.values(), *into.values()]),
        may_shrink=chosen.get("artifactLength") in ("short", "shortest"),
        may_change_language=bool(into),
    )
    label = labels.target_of(*next(iter(into.items()))) if into else labels.action_label(chosen)
    ported = into.get("portLanguage", "")
    return await _write(
        state, turn, lambda: _on_open_document(state, turn, write_request, label=label, ported=ported)
    )


def _open_document(state: State, turn: Turn) -> Document:
    artifact = state["artifact"]
    return find(documents_in(turn.project), pk=artifact["id"] if artifact else None)


def _update(state: State, turn: Turn) -> SourceChanges:
    return source_changes(_open_document(state, turn), turn.model)


def _on_open_document(
    state: State,
    turn: Turn,
    write_request: WriteRequest,
    *,
    label: str = "",
    ported: str = "",
    update: SourceChanges | None = None,
) -> Draft:
    """An action's `label` goes into the name of the new document, if the result is to be one."""
    document = _open_document(state, turn)
    highlight = state.get("highlightedText") or state.get("highlightedCode")
    span = (highlight["start"], highlight["end"]) if highlight else None
    if span and (selection := getattr(turn.request, "selection", None)):
        span = located(selection, document)
    write_request = guidance_for(turn.model).allowing(write_request, turn.request.typed)
    reason = turn.run.message.content
    if not (label and isinstance(turn.request, Action) and turn.request.as_new_document):
        return start_draft(
            turn,
            state,
            write_request,
            document=document,
            span=span,
            reason=reason,
            new_language="" if span else ported,
            update=update,
        )
    # A retry finds the document that the failed run left empty.
    copy = documents_in(turn.project).filter(builds_on=document, text="", name__contains=label[:40]).first()
    copy = copy or derive_document(source=document, author=turn.author, label=label, text="", language=ported)
    copy.builds_on.add(document)
    if state.get("language") and not (span or document.is_code):
        link_translation(user=turn.user, document=copy, original=document, language=label[:60])
    source = document.text[slice(*span)] if span else document.text
    return start_draft(turn, state, write_request, document=copy, source=source, reason=reason)


def _resume(turn: Turn, draft_id: UUID, *, restart_part: bool = False) -> Draft:
    unfinished = Draft.objects.filter(document__in=documents_in(turn.project), hold=Draft.Hold.UNFINISHED)
    draft = find(unfinished.select_related("document"), pk=draft_id, user=turn.user)
    draft.run_id, draft.hold = turn.run.pk, ""
    # Without its last word, which may be half of one.
    draft.tail = "" if restart_part else re.sub(r"[!-~]{1,40}\Z", "", draft.tail)
    draft.as_suggestions |= ends_as_suggestions(turn, draft.document)
    draft.save(update_fields=["run_id", "hold", "tail", "as_suggestions"])
    announce_document(draft.document, "suggestion")
    return draft


async def _write(state: State, turn: Turn, start: Callable[[], Draft]) -> State:
    call = open_call(state)
    try:
        draft = await turn.write(start)
    except Refusal as refusal:
        if not call:
            raise
        return adding_messages(tool_message(call, await refusal_result(turn, refusal)))

    is_new = not draft.base_text.strip()
    excerpts = await in_db(excerpts_for, turn, state, draft.document, WriteRequest(**draft.order))
    document, remarks = await write_draft(turn, state, draft, excerpts)
    names = {"name": document.name}
    if draft.hold:
        told = f'The draft of "{document.name}" was NOT applied ({draft.hold}). The writer will keep or discard it.'
        result = Result(
            told, _("A draft of “%(name)s” needs your review") % names, document, status="offered"
        )
    elif draft.suggested:
        result = replace(left_suggestions(document, draft.suggested), status="offered")
    elif draft.as_suggestions or document.text == draft.base_text:
        told = f'The new text was the same as the old, so "{document.name}" has NOT changed.'
        result = Result(told, _("The model left “%(name)s” as it was") % names, document, status="error")
    else:
        card = _("Wrote “%(name)s”") if is_new else _("Rewrote “%(name)s”")
        result = Result(prompt(__file__, "written", **names), card % names, document)
        result = await in_db(with_new_version, result, turn)
    result = await in_db(_with_omissions, result, turn, state, draft)

    cites = await in_db(
        cites_anew, turn.project, draft.text, before=draft.base_text or "".join(draft.sources)
    )
    if excerpts.sources or cites:
        # The draft and the remarks on it may repeat what a source says.
        result = replace(result, more={**result.more, "outside": True, "sources": excerpts.sources})

    record: list[AnyMessage] = []
    if not call:
        # A button's work is recorded as the agent's call would be, so that later turns know of it.
        arguments = {"name": document.name, "instruction": draft.reason}
        record = [made := dictated_call(GenerateFieldContent if is_new else ModifyField, arguments)]
        call = made.tool_calls[0]
    outcome = tool_message(call, result)
    if remarks:
        outcome.content = f"{outcome.text}\n\n{prompt(__file__, 'remarked', remarks=remarks)}"
        outcome.additional_kwargs["remarks"] = remarks
    return {**adding_messages(*record, outcome), "artifact": artifact_of(document)}


def _with_omissions(result: Result, turn: Turn, state: State, draft: Draft) -> Result:
    """What the model wrote without. A reply names the images that it has not seen, but not all drafts get one."""
    notes = []
    if unseen := WriteRequest(**draft.order).unseen:
        note = _(
            "The model could not be shown all that changed in %(names)s, so the text may still be out of date."
        )
        notes.append(note % {"names": ", ".join(f"“{name}”" for name in unseen)})
    if (result.status != "success" or isinstance(turn.request, WriteAll)) and (
        images := unseen_images(attached_files(turn, state["_messages"]))
    ):
        note = _("The model was not shown these images: %(names)s")
        notes.append(note % {"names": ", ".join(images)})
    if not notes:
        return result
    card = _("%(outcome)s. %(notes)s") % {"outcome": result.card, "notes": join_sentences(*notes)}
    return replace(result, for_model=join_sentences(result.for_model, *notes), card=card)
