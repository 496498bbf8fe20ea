"""Taking one run through the graph: the state comes from the tables, and the messages go back to them."""

from functools import partial
from typing import Any, cast

from django.utils import timezone
from django.utils.translation import gettext as _
from langchain_core.messages import AIMessage, ToolMessage

from agents.graph.graph import agent
from agents.graph.state import DEFAULT_INPUTS, State, initial_state
from agents.prompting.transcript import with_calls_answered
from agents.turns.context import Turn
from cocreate.conversations.actions import model_of
from cocreate.conversations.history import load_history, save_output
from cocreate.conversations.models import Run
from cocreate.conversations.run_events import Broadcast
from cocreate.db.threads import in_db
from cocreate.documents.actions import documents_in
from cocreate.documents.models import Document
from cocreate.errors import Conflict
from cocreate.llm.builtin import service
from cocreate.llm.chat_model import Model
from cocreate.llm.usage import charged_to
from memory.preselection import recall_for
from modes.actions import find_mode


def _prepare(turn: Turn) -> State:
    run, conversation = turn.run, turn.run.conversation
    document = documents_in(turn.project).filter(pk=run.input.get("document_id")).first()
    history = with_calls_answered(load_history(conversation))
    state = initial_state(turn, history, document, turn.memories, conversation.persona)
    state.update(cast(State, {key: value for key, value in run.input.items() if key in DEFAULT_INPUTS}))
    # A highlight would route to a rewrite, and suggestions must change nothing.
    if document and (selection := run.input.get("selection")) and not run.input.get("suggest"):
        highlight = _located(selection, document)
        state["highlightedCode" if document.is_code else "highlightedText"] = highlight
    return state


def _located(selection: dict[str, Any], document: Document) -> dict[str, int]:
    """By the time of a retry, the writer may have typed."""
    start = selection["start"]
    if selection["revision"] != document.revision:
        landmark = selection["before"] + selection["passage"] + selection["after"]
        if document.text.count(landmark) != 1:
            raise Conflict(_("The document has changed since this was selected. Select it again."))
        start = document.text.index(landmark) + len(selection["before"])
    return {"start": start, "end": start + len(selection["passage"])}


def _model_for(run: Run) -> Model:
    """A run's `settings` stand in for fields of its conversation, and are not saved there."""
    for name, value in run.input.get("settings", {}).items():
        setattr(run.conversation, name, find_mode(run.conversation.user, value) if name == "mode" else value)
    return model_of(run.conversation)


async def enter(run: Run, broadcast: Broadcast, model: Model) -> tuple[Turn, State]:
    """The graph's runtime context and first state."""
    conversation, memories = run.conversation, await recall_for(run, model=model)
    turn = Turn(conversation.user, conversation.project, conversation.mode, model, run, broadcast, memories)
    return turn, await in_db(_prepare, turn)


async def drive(run: Run, broadcast: Broadcast) -> None:
    conversation, model = run.conversation, await in_db(_model_for, run)
    timezone.activate(run.input.get("time_zone") or timezone.get_default_timezone())
    with (
        service.replying(model),
        charged_to(user_id=conversation.user_id, project_id=conversation.project_id, run_id=run.pk),
    ):
        turn, state = await enter(run, broadcast, model)
        async for step in agent.astream(state, context=turn, stream_mode="tasks", subgraphs=True):
            within, task = cast(tuple[tuple[str, ...], dict[str, Any]], step)
            if "result" not in task:
                broadcast.node = broadcast.node if within else task["name"]
                await broadcast.observer.step_began(task["name"])
            elif not task["error"]:
                if not within and (messages := task["result"].get("messages")):
                    await _save(turn, messages)
                await broadcast.observer.step_ended(task["result"])


async def _save(turn: Turn, messages: list[AIMessage | ToolMessage]) -> None:
    await turn.write(partial(save_output, turn.run, messages))
    for message in messages:
        if isinstance(message, ToolMessage):
            turn.broadcast.emit("tool", **message.artifact)
