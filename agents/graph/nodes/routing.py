"""The nodes at the start and the end of a turn, and the choices between the others. None calls a model."""

from langgraph.runtime import Runtime

from agents.actions import CODE_KEYS, TEXT_KEYS, chosen
from agents.graph.state import DEFAULT_INPUTS, State, open_call
from agents.tools.tool import WritingTool
from agents.tools.toolset import TOOLS
from agents.turn import Turn
from cocreate.db import in_db
from cocreate.documents.actions import documents_in
from cocreate.jobs import queue
from memory.queue import queue_check
from memory.switches import checks_drafts

REPLY = "replyToGeneralInput"
# The first match wins, so beside an action a highlight only sets the range.
ROUTES = [
    (TEXT_KEYS, "rewriteArtifactTheme"),
    (CODE_KEYS, "rewriteCodeArtifactTheme"),
    (("customQuickActionId",), "customAction"),
    (("highlightedCode",), "updateArtifact"),
    (("highlightedText",), "updateHighlightedText"),
]


def generate_path(state: State) -> State:
    """Picks the turn's first working node. Reads the action keys, the highlights and `next`. Writes `next`."""
    routed = (node for keys, node in ROUTES if chosen(keys, state))
    return {"next": next(routed, state.get("next") or REPLY)}


def chosen_path(state: State) -> str:
    return state["next"] or REPLY


def _node_for_open_call(state: State) -> str | None:
    if not (call := open_call(state)):
        return None
    tool = TOOLS.get(call["name"])
    return tool.node if tool and issubclass(tool, WritingTool) else "tools"


def after_reply(state: State) -> str:
    return _node_for_open_call(state) or "reflect"


def after_work(state: State) -> str:
    """Started by the agent, its own closing message is the follow-up. A draft that was not applied needs none."""
    if state["next"] == REPLY:
        return _node_for_open_call(state) or REPLY
    card = getattr(state["_messages"][-1], "artifact", {})
    return "reflect" if card.get("status") in ("offered", "error") else "generateFollowup"


async def reflect(state: State, runtime: Runtime[Turn]) -> State:
    """Lets the reflection job fall due, and queues the draft check. Nobody waits for them. Reads and writes no key."""
    turn = runtime.context
    if job_id := turn.run.job_id:
        await in_db(queue.release, job_id)
    if turn.memories:
        await in_db(_queue_checks, turn)
    return {}


def _queue_checks(turn: Turn) -> None:
    if checks_drafts(turn.project):
        for document in (
            documents_in(turn.project).filter(versions__run_id=turn.run.pk, kind="markdown").distinct()
        ):
            queue_check(document, user=turn.user, asked=False)


def clean_state(state: State) -> State:
    """Resets `next`, the highlights, and all action and search keys."""
    return DEFAULT_INPUTS.copy()
