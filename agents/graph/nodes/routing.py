"""The first node of a turn, and the choices between the working nodes. None calls a model."""

from langgraph.runtime import Runtime

from agents.actions import CODE_KEYS, TEXT_KEYS, chosen
from agents.graph.nodes.looking_up import urls_to_read
from agents.graph.state import State, open_call, unsaid_remarks, was_not_applied
from agents.tools.toolset import TOOLS
from agents.turn import Turn

REPLY = "replyToGeneralInput"
# The first match wins, so beside an action a highlight only sets the range.
ROUTES = [
    (TEXT_KEYS, "rewriteArtifactTheme"),
    (CODE_KEYS, "rewriteCodeArtifactTheme"),
    (("customQuickActionId",), "customAction"),
    (("highlightedCode",), "updateArtifact"),
    (("highlightedText",), "updateHighlightedText"),
]
# The paths that a search or a page can come before.
INFORMED = [REPLY, "generateArtifact", "rewriteArtifact"]


def generate_path(state: State) -> State:
    """Picks the turn's first working node. Reads the action keys, the highlights and `next`. Writes `next`."""
    routed = (node for keys, node in ROUTES if chosen(keys, state))
    return {"next": next(routed, state.get("next") or REPLY)}


def after_path(state: State, runtime: Runtime[Turn]) -> str:
    has_urls = state["next"] in INFORMED and urls_to_read(runtime.context, state)
    return "readUrls" if has_urls else search_or_path(state)


def search_or_path(state: State) -> str:
    return "webSearch" if state.get("webSearchEnabled") and state["next"] in INFORMED else chosen_path(state)


def chosen_path(state: State) -> str:
    return state["next"] or REPLY


def _node_for_open_call(state: State) -> str | None:
    if not (call := open_call(state)):
        return None
    return tool.node_for(call["args"]) if (tool := TOOLS.get(call["name"])) else "tools"


def after_reply(state: State) -> str:
    return _node_for_open_call(state) or "reflect"


def after_work(state: State) -> str:
    """Started by the agent, its own closing message is the follow-up. A draft that was not applied needs none."""
    if state["next"] == REPLY:
        return _node_for_open_call(state) or REPLY
    return "reflect" if was_not_applied(state) and not unsaid_remarks(state) else "generateFollowup"
