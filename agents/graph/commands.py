"""Turns that a button starts. The agent's tool calls are then dictated, so no model has to choose them."""

from collections.abc import Sequence
from contextlib import suppress

from django.utils.translation import gettext as _
from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from agents.graph.nodes.acting import as_call
from agents.tools.documents import GenerateFieldContent
from agents.tools.readers import RunEvaluation
from agents.tools.toolset import TOOLS
from agents.tools.web import ReadUrl
from agents.turn import Turn
from cocreate.conversations.models import Message, Proposal
from cocreate.db.rows import find
from cocreate.documents.actions import documents_in
from cocreate.documents.planning.briefs import unwritten
from cocreate.errors import Conflict, NotFound
from cocreate.projects.actions import announce_project
from cocreate.projects.phases import phases_in
from cocreate.text.prompts import prompt

COMMANDS = ("review", "proposal_id", "write_all")


def is_dictated(turn: Turn, steps: Sequence[AnyMessage]) -> bool:
    """Once a confirmed fetch is done, the agent goes on by itself."""
    read = any(
        isinstance(step, ToolMessage) and (step.artifact or {}).get("name") == ReadUrl.id for step in steps
    )
    return any(name in turn.run.input for name in COMMANDS) and not read


def next_call(turn: Turn) -> AIMessage | None:
    """None ends the turn. What a failed run has left in the turn does not count, so a retry calls again."""
    asked = turn.run.input
    last = turn.run.output.filter(role=Message.Role.TOOL).last()
    if "write_all" in asked:
        return _next_to_write(turn, last)
    if last:
        return None
    if "review" in asked:
        document = find(documents_in(turn.project), pk=asked["document_id"])
        return as_call(RunEvaluation, {"name": document.name, "panel": asked["review"]})
    return _confirmed(turn, find(Proposal.objects.all(), pk=asked["proposal_id"]))


def _confirmed(turn: Turn, proposal: Proposal) -> AIMessage:
    """A call goes by names, and by now one of them may be another thing's."""
    tool = TOOLS[proposal.tool]
    with suppress(NotFound):
        if tool.model_validate(proposal.arguments).subject_ids(turn) == proposal.subjects:
            return as_call(tool, proposal.arguments)
    raise Conflict(
        _("What this proposal was about has been renamed or removed, so nothing was done. Ask again.")
    )


def _next_to_write(turn: Turn, last: Message | None) -> AIMessage | None:
    phase = find(phases_in(turn.project), pk=turn.run.input["write_all"])
    if last and last.card["status"] != "success":
        return None
    left = unwritten(phase)
    if not left or (last and not phase.sampled):
        phase.sampled = bool(left)
        phase.save(update_fields=["sampled"])
        announce_project(turn.project.pk)
        return None
    return as_call(
        GenerateFieldContent, {"name": left[0].name, "instruction": prompt(__file__, "from_brief")}
    )
