"""The `reflection` graph: from one turn to changes in memory."""

from dataclasses import dataclass
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from cocreate.conversations.models import Message
from cocreate.db.threads import in_db
from cocreate.llm.choice import Model
from memory.reflection import changes
from memory.reflection.exchange import Exchange, Outcome, exchange_of
from memory.reflection.storing import store_all
from memory.small_model import reflection as guided


@dataclass(frozen=True)
class Setting:
    message: Message
    model: Model


class State(TypedDict, total=False):
    exchange: Exchange
    outcome: Outcome
    changed: bool


async def read(state: State, runtime: Runtime[Setting]) -> State:
    """Writes `exchange`: the message, the turns before it and the memories."""
    return {"exchange": await in_db(exchange_of, runtime.context.message)}


async def judge(state: State, runtime: Runtime[Setting]) -> State:
    """Reads `exchange`. Writes `outcome`: the changes, and a critic's or reader's findings."""
    model, exchange = runtime.context.model, state["exchange"]
    if exchange.message.repeated and not exchange.reviewed:
        return {"outcome": Outcome()}
    way = guided if model.capabilities.needs_guidance else changes
    return {"outcome": await way.find_changes(model, exchange)}


async def store(state: State, runtime: Runtime[Setting]) -> State:
    """Reads `exchange` and `outcome`, and makes all its changes or none. Writes `changed`."""
    return {"changed": await in_db(store_all, state["exchange"], state["outcome"])}


reflection = (
    StateGraph(State, context_schema=Setting)
    .add_sequence([read, judge, store])
    .add_edge(START, "read")
    .compile(name="reflection")
)
