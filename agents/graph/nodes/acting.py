"""The node that answers tool calls."""

import uuid
from typing import Any

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langgraph.runtime import Runtime

from agents.graph.state import State, open_call, said
from agents.tools.tool import InstantTool, Result, Tool
from agents.tools.toolset import parse_call
from agents.turn import Turn
from cocreate.errors import Refusal


async def tools(state: State, runtime: Runtime[Turn]) -> State:
    """Answers one call, so that calls run in order. Reads `_messages` and `artifact`. Writes the messages."""
    turn = runtime.context
    call = open_call(state)
    assert call
    try:
        tool = tool_for(call, state)
        assert isinstance(tool, InstantTool)
        result = await turn.write(lambda: tool.run(turn))
    except Refusal as refusal:
        result = refused(refusal)
    return said(answer(call, result))


def tool_for(call: ToolCall, state: State) -> Tool:
    artifact = state.get("artifact")
    return parse_call(call, open_name=artifact["name"] if artifact else None)


def as_call(tool: type[Tool], arguments: dict[str, Any]) -> AIMessage:
    """A message in which the agent calls the tool, for work that it did not ask for itself."""
    call = ToolCall(name=tool.id, args=arguments, id=uuid.uuid4().hex[:9])
    return AIMessage("", id=str(uuid.uuid4()), tool_calls=[call])


def refused(refusal: Refusal) -> Result:
    return Result(f"Error: {refusal}", str(refusal), status="error")


def answer(call: ToolCall, result: Result) -> ToolMessage:
    card = {
        "name": call["name"],
        "status": result.status,
        "text": result.card,
        "document_id": str(result.document.pk) if result.document else None,
        "version_id": str(result.version_id) if result.version_id else None,
    }
    return ToolMessage(result.for_model, id=str(uuid.uuid4()), tool_call_id=call["id"], artifact=card)
