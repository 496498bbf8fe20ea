"""Taking one run through the graph: the state comes from the tables, and the messages go back to them."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import partial
from typing import Any, cast

from django.db import IntegrityError
from django.utils import timezone
from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from agents.graph.graph import agent
from agents.graph.state import DEFAULT_INPUTS, State, adding_messages
from agents.prompting.system_message import system_keys
from agents.prompting.transcript import with_calls_answered
from agents.runner import CHECKPOINT_SECONDS
from agents.turns.context import Turn
from agents.turns.snapshot import memories_for, snapshot_for
from agents.turns.start import located
from cocreate.conversations.actions import model_of
from cocreate.conversations.history import load_history, save_output
from cocreate.conversations.models import Conversation, Run
from cocreate.conversations.requests import Action, EditPassage, TurnRequest
from cocreate.conversations.run_events import Broadcast
from cocreate.db.rows import find
from cocreate.db.threads import in_db, in_db_patiently
from cocreate.documents.models import Document
from cocreate.llm.builtin import shared_engine
from cocreate.llm.chat_model import Model
from cocreate.llm.usage import charged_to
from memory.models import Recall
from memory.preselection import choose_memories
from memory.recall import Memories, Recalled, as_lines
from modes.actions import find_mode


def first_state(
    conversation: Conversation,
    request: TurnRequest,
    model: Model,
    *,
    history: list[AnyMessage],
    memories: Sequence[Recalled] | None,
) -> State:
    snapshot, mode = snapshot_for(conversation), conversation.mode
    opened = next((each for each in snapshot.documents if each.id == request.document_id), None)
    inputs = cast(State, request.model_dump(mode="json", include=set(DEFAULT_INPUTS)))
    if opened and isinstance(request, EditPassage | Action) and request.selection:
        start, end = located(request.selection, find(Document.objects.all(), pk=opened.id))
        highlight = {"start": start, "end": end}
        inputs["highlightedCode" if opened.is_code else "highlightedText"] = highlight
    lines = None if memories is None else as_lines(memories)
    return {
        **DEFAULT_INPUTS,
        **inputs,
        **adding_messages(*with_calls_answered(history)),
        **system_keys(
            snapshot, model, identity=mode.system_prompt, persona_id=conversation.persona_id, memories=lines
        ),
        "artifact": {"id": str(opened.id), "name": opened.name} if opened else None,
        "project_id": str(conversation.project_id),
        "current_phase": snapshot.current_phase.name if snapshot.current_phase else None,
        "mode": mode.name,
    }


def _model_and_memories(conversation: Conversation, request: TurnRequest) -> tuple[Model, Memories | None]:
    # These stand in for the conversation's fields, and are not saved there.
    for name, value in request.settings.items():
        setattr(conversation, name, find_mode(conversation.user, value) if name == "mode" else value)
    return model_of(conversation), memories_for(conversation)


@asynccontextmanager
async def turn_context(run: Run, broadcast: Broadcast) -> AsyncIterator[tuple[Turn, State]]:
    """Gives the graph's runtime context and first state. The model's calls inside are charged to the run."""
    conversation, request = run.conversation, run.request
    model, memories = await in_db(_model_and_memories, conversation, request)
    timezone.activate(request.time_zone or timezone.get_default_timezone())
    with (
        shared_engine.replying(model),
        charged_to(user_id=conversation.user_id, project_id=conversation.project_id, run_id=run.pk),
    ):
        choice = await choose_memories(run, memories, model=model) if memories else None
        turn = Turn(run, request, model, broadcast, choice.given if choice else None)

        def load() -> State:
            return first_state(
                conversation, request, model, history=load_history(conversation), memories=turn.memories
            )

        async with _recording(choice.record) if choice else nullcontext():
            yield turn, await in_db(load)


@asynccontextmanager
async def _recording(record: Recall) -> AsyncIterator[None]:
    """Saves which memories the run was given, with its first output. The reply need not wait for the write lock."""
    has_ended = asyncio.Event()

    async def save() -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(CHECKPOINT_SECONDS):
                await has_ended.wait()
        # Its project may have been deleted meanwhile.
        with suppress(IntegrityError):
            await in_db_patiently(record.save)

    saving = asyncio.create_task(save())
    try:
        yield
    finally:
        has_ended.set()
        await asyncio.shield(saving)


async def run_graph(run: Run, broadcast: Broadcast) -> None:
    async with turn_context(run, broadcast) as (turn, state):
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
