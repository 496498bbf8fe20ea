"""The `reflection` graph: from one turn to changes in memory."""

from dataclasses import dataclass
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from cocreate.conversations.models import Message
from cocreate.db.threads import in_db
from cocreate.llm.chat_model import Model
from memory.reflection import changes
from memory.reflection.storing import store_all
from memory.reflection.turn import Outcome, Turn, load_turn
from memory.small_model import reflection as guided


@dataclass(frozen=True)
class ReflectionContext:
    message: Message
    model: Model


class State(TypedDict, total=False):
    turn: Turn
    outcome: Outcome
    changed: bool


async def read(state: State, runtime: Runtime[ReflectionContext]) -> State:
    """Writes `turn`: the message, the turns before it and the memories."""
    return {"turn": await in_db(load_turn, runtime.context.message)}


async def judge(state: State, runtime: Runtime[ReflectionContext]) -> State:
    """Reads `turn`. Writes `outcome`: the changes, and a critic's or reader's findings."""
    model, turn = runtime.context.model, state["turn"]
    if turn.message.repeated and not turn.reviewed:
        return {"outcome": Outcome()}
    way = guided if model.capabilities.needs_guidance else changes
    return {"outcome": await way.find_changes(model, turn)}


async def store(state: State, runtime: Runtime[ReflectionContext]) -> State:
    """Reads `turn` and `outcome`, and makes all its changes or none. Writes `changed`."""
    return {"changed": await in_db(store_all, state["turn"], state["outcome"])}


reflection = (
    StateGraph(State, context_schema=ReflectionContext)
    .add_sequence([read, judge, store])
    .add_edge(START, "read")
    .compile(name="reflection")
)
