"""The node that answers tool calls."""

import uuid
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langgraph.runtime import Runtime

from agents.graph.outside import is_exposed
from agents.graph.state import State, open_call, said
from agents.tools.tool import InstantTool, Result, SlowTool, Tool
from agents.tools.toolset import parse_call
from agents.tools.viewers import leaves_project_alone
from agents.turn import Turn
from cocreate.db.threads import in_db
from cocreate.errors import Refusal
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.prompts import prompt


class Unconfirmed(Refusal):
    """The call is sound, but the writer has to confirm it. The message says what it would do."""

    def __init__(self, description: str, tool: Tool, subjects: list[str]) -> None:
        super().__init__(description)
        self.tool, self.subjects = tool, subjects


async def tools(state: State, runtime: Runtime[Turn]) -> State:
    """Answers one call, so that calls run in order. Reads `_messages` and `artifact`. Writes the messages."""
    turn = runtime.context
    call = open_call(state)
    assert call
    try:
        tool = await in_db(tool_for, turn, state, call)
        assert isinstance(tool, InstantTool | SlowTool)
        if isinstance(tool, SlowTool):
            result = await tool.run(turn)
        else:
            result = await turn.write(partial(tool.run, turn))
    except Refusal as refusal:
        result = await refused(turn, refusal)
    return said(answer(call, result))


def tool_for(turn: Turn, state: State, call: ToolCall) -> Tool:
    """Every call passes here, whichever node answers it."""
    artifact, messages = state.get("artifact"), state["_messages"]
    tool = parse_call(call, open_name=artifact["name"] if artifact else None)
    if not leaves_project_alone(tool):
        require_role(turn.user, turn.project.pk, EDITOR)
    caller = next(message for message in reversed(messages) if isinstance(message, AIMessage))
    if (
        not caller.additional_kwargs.get("dictated")
        and (tool.is_irreversible or is_exposed(turn, messages))
        and (description := tool.to_confirm(turn))
    ):
        raise Unconfirmed(description, tool, tool.subject_ids(turn))
    return tool


def as_call(tool: type[Tool], arguments: dict[str, Any]) -> AIMessage:
    """A message in which the agent calls the tool, for work that the writer asked for directly."""
    call = ToolCall(name=tool.id, args=arguments, id=uuid.uuid4().hex[:9])
    return AIMessage("", id=str(uuid.uuid4()), tool_calls=[call], additional_kwargs={"dictated": True})


async def refused(turn: Turn, refusal: Refusal) -> Result:
    if not isinstance(refusal, Unconfirmed):
        return Result(f"Error: {refusal}", str(refusal), status="error")
    call = {"tool": refusal.tool.id, "arguments": refusal.tool.model_dump(mode="json", exclude_unset=True)}
    proposal = await turn.write(
        lambda: turn.run.proposals.create(description=str(refusal), subjects=refusal.subjects, **call)
    )
    more: dict[str, Any] = {"proposal_id": str(proposal.pk)}
    if refusal.tool.is_irreversible:
        more["irreversible"] = True
    why = "This cannot be undone" if refusal.tool.is_irreversible else "You have read text from outside"
    return Result(prompt(__file__, "proposed", why=why), str(refusal), status="proposed", more=more)


def answer(call: ToolCall, result: Result) -> ToolMessage:
    card = {
        "name": call["name"],
        "status": result.status,
        "text": result.card,
        "document_id": str(result.document.pk) if result.document else None,
        "version_id": str(result.version_id) if result.version_id else None,
        **result.more,
    }
    return ToolMessage(result.for_model, id=str(uuid.uuid4()), tool_call_id=call["id"], artifact=card)
