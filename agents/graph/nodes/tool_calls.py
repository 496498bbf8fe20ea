"""The node that answers tool calls, and the calls that a button dictates, so that no model has to choose them."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from django.utils.translation import gettext as _
from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage
from langgraph.runtime import Runtime

from agents.graph.state import State, adding_messages, open_call
from agents.mcp.models import PREFIX
from agents.prompting.untrusted_content import sees_untrusted_content
from agents.tools.base import InstantTool, Result, SlowTool, Tool
from agents.tools.documents import GenerateFieldContent
from agents.tools.mcp import McpCall
from agents.tools.review import RunEvaluation
from agents.tools.toolset import TOOLS, leaves_project_alone, parse_call
from agents.tools.web import ReadUrl
from agents.turns.context import Turn
from cocreate.conversations.models import Message, Proposal
from cocreate.conversations.requests import Confirm, Review, WriteAll
from cocreate.db.rows import find
from cocreate.db.threads import in_db
from cocreate.documents.actions import documents_in
from cocreate.documents.planning.briefs import unwritten
from cocreate.errors import Conflict, NotFound, Refusal
from cocreate.projects.actions import announce_project
from cocreate.projects.models import Phase
from cocreate.projects.phases import phases_in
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
        result = await refusal_result(turn, refusal)
    return adding_messages(tool_message(call, result))


def tool_for(turn: Turn, state: State, call: ToolCall) -> Tool:
    """Every call passes here, whichever node answers it."""
    artifact, messages = state.get("artifact"), state["_messages"]
    tool: Tool
    if call["name"].startswith(PREFIX):
        tool = McpCall.named(turn, call["name"], call["args"])
    else:
        tool = parse_call(call, open_name=artifact["name"] if artifact else None)
    if not leaves_project_alone(tool):
        require_role(turn.user, turn.project.pk, EDITOR)
    caller = next(message for message in reversed(messages) if isinstance(message, AIMessage))
    if (
        not caller.additional_kwargs.get("dictated")
        and (tool.is_irreversible or sees_untrusted_content(turn, messages))
        and (description := tool.to_confirm(turn))
    ):
        raise Unconfirmed(description, tool, tool.subject_ids(turn))
    return tool


def dictated_call(tool: type[Tool], arguments: dict[str, Any]) -> AIMessage:
    """A message in which the agent calls the tool, for work that the writer asked for directly."""
    return _calling(tool.id, arguments, dictated=True)


def _calling(name: str, arguments: dict[str, Any], *, dictated: bool) -> AIMessage:
    call = ToolCall(name=name, args=arguments, id=uuid.uuid4().hex[:9])
    return AIMessage("", id=str(uuid.uuid4()), tool_calls=[call], additional_kwargs={"dictated": dictated})


async def refusal_result(turn: Turn, refusal: Refusal) -> Result:
    if not isinstance(refusal, Unconfirmed):
        link = {"settings_url": url} if (url := refusal.extra.get("settings_url")) else {}
        return Result(f"Error: {refusal}", str(refusal), status="error", more=link)
    name, arguments = refusal.tool.as_call()
    call = {"tool": name, "arguments": arguments}
    proposal = await turn.write(
        lambda: turn.run.proposals.create(description=str(refusal), subjects=refusal.subjects, **call)
    )
    more: dict[str, Any] = {"proposal_id": str(proposal.pk)}
    if refusal.tool.is_irreversible:
        more["irreversible"] = True
    if isinstance(refusal.tool, McpCall):
        more["sent"] = refusal.tool.sent
    why = "This cannot be undone" if refusal.tool.is_irreversible else "You have read text from outside"
    return Result(prompt(__file__, "proposed", why=why), str(refusal), status="proposed", more=more)


def tool_message(call: ToolCall, result: Result) -> ToolMessage:
    card = {
        "name": call["name"],
        "status": result.status,
        "text": result.card,
        "document_id": str(result.document.pk) if result.document else None,
        "version_id": str(result.version_id) if result.version_id else None,
        **result.more,
    }
    return ToolMessage(result.for_model, id=str(uuid.uuid4()), tool_call_id=call["id"], artifact=card)


def is_dictated(turn: Turn, steps: Sequence[AnyMessage]) -> bool:
    """Once a confirmed fetch or call to another server is done, the agent goes on by itself."""
    names = [(step.artifact or {}).get("name", "") for step in steps if isinstance(step, ToolMessage)]
    read = any(name == ReadUrl.id or name.startswith(PREFIX) for name in names)
    return isinstance(turn.request, Review | Confirm | WriteAll) and not read


def next_call(turn: Turn) -> AIMessage | None:
    """None ends the turn. What a failed run has left in the turn does not count, so a retry calls again."""
    last = turn.run.output.filter(role=Message.Role.TOOL).last()
    match turn.request:
        case WriteAll(write_all=phase_id):
            return _next_to_write(turn, find(phases_in(turn.project), pk=phase_id), last)
        case Review(document_id=document_id, review=panel) if not last:
            document = find(documents_in(turn.project), pk=document_id)
            return dictated_call(RunEvaluation, {"name": document.name, "panel": panel})
        case Confirm(proposal_id=proposal_id) if not last:
            return _confirmed(turn, find(Proposal.objects.all(), pk=proposal_id))
    return None


def _confirmed(turn: Turn, proposal: Proposal) -> AIMessage:
    """A call goes by names, and by now one of them may be another thing's."""
    name, arguments, is_remote = proposal.tool, proposal.arguments, proposal.tool.startswith(PREFIX)
    with suppress(NotFound):
        tool = McpCall.named(turn, name, arguments) if is_remote else TOOLS[name].model_validate(arguments)
        if tool.subject_ids(turn) == proposal.subjects:
            # The other server may have carried out the call of a run that was cut short, so a retry asks again.
            return _calling(name, arguments, dictated=not (is_remote and turn.run.message.runs.count() > 1))
    raise Conflict(
        _("What this proposal was about has been renamed or removed, so nothing was done. Ask again.")
    )


def _next_to_write(turn: Turn, phase: Phase, last: Message | None) -> AIMessage | None:
    if last and last.card["status"] != "success":
        return None
    left = unwritten(phase)
    if not left or (last and not phase.sampled):
        phase.sampled = bool(left)
        phase.save(update_fields=["sampled"])
        announce_project(turn.project.pk)
        return None
    return dictated_call(
        GenerateFieldContent, {"name": left[0].name, "instruction": prompt(__file__, "from_brief")}
    )
