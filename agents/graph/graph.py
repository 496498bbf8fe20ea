"""The `agent` graph, which serves every mode. The node names are Open Canvas's, and no routing calls a model."""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from agents.graph.nodes import jobs, lookups, reply, tool_calls, writing
from agents.graph.nodes.lookups import may_name_sources, urls_to_read
from agents.graph.state import State, open_call, unsaid_remarks, was_not_applied
from agents.tools.toolset import TOOLS
from agents.turns.context import Turn
from agents.turns.labels import chosen
from cocreate.conversations.requests import CODE_ACTIONS, TEXT_ACTIONS

P = ParamSpec("P")
T = TypeVar("T")

WRITERS = {
    "generateArtifact": writing.generate_artifact,
    "rewriteArtifact": writing.rewrite_artifact,
    "updateHighlightedText": writing.update_highlighted_text,
    "updateArtifact": writing.update_artifact,
    "rewriteArtifactTheme": writing.rewrite_artifact_theme,
    "rewriteCodeArtifactTheme": writing.rewrite_code_artifact_theme,
    "customAction": writing.custom_action,
}
# The nodes that answer the agent's tool calls.
WORKERS = ["generateArtifact", "rewriteArtifact", "customAction", "tools"]
REPLY = "replyToGeneralInput"
# The first match wins, so beside an action a highlight only sets the range.
ROUTES = [
    (TEXT_ACTIONS, "rewriteArtifactTheme"),
    (CODE_ACTIONS, "rewriteCodeArtifactTheme"),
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
    return "readUrls" if has_urls or may_name_sources(runtime.context, state) else search_or_path(state)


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


def _on_loop(function: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    """LangGraph would send a plain function to a thread, which takes longer than these do."""

    @wraps(function)
    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return function(*args, **kwargs)

    return call


graph = StateGraph(State, context_schema=Turn)
graph.add_node("generatePath", _on_loop(generate_path))
graph.add_node("readUrls", lookups.read_urls)
graph.add_node("webSearch", lookups.search_the_web)
graph.add_node("routePostWebSearch", lookups.route_post_web_search)
graph.add_node(REPLY, reply.reply_to_general_input)
graph.add_node("tools", tool_calls.tools)
for name, writer in WRITERS.items():
    graph.add_node(name, writer)
graph.add_node("generateFollowup", reply.generate_followup)
graph.add_node("reflect", jobs.reflect)
graph.add_node("cleanState", _on_loop(jobs.clean_state))
graph.add_node("generateTitle", jobs.generate_title)
graph.add_node("summarizer", jobs.summarizer)

graph.add_edge(START, "generatePath")
graph.add_conditional_edges("generatePath", _on_loop(after_path), ["readUrls", "webSearch", REPLY, *WRITERS])
graph.add_conditional_edges("readUrls", _on_loop(search_or_path), ["webSearch", *INFORMED])
graph.add_edge("webSearch", "routePostWebSearch")
graph.add_conditional_edges("routePostWebSearch", _on_loop(chosen_path), INFORMED)
graph.add_conditional_edges(REPLY, _on_loop(after_reply), [*WORKERS, "reflect"])
for worker in [*WRITERS, "tools"]:
    graph.add_conditional_edges(
        worker, _on_loop(after_work), [*WORKERS, REPLY, "generateFollowup", "reflect"]
    )
graph.add_edge("generateFollowup", "reflect")
graph.add_edge("reflect", "cleanState")
graph.add_conditional_edges("cleanState", jobs.after_clean_state, ["generateTitle", "summarizer", END])

# The agent's own step limit ends a turn long before this does, and “Write all” takes two steps for each document.
agent = graph.compile(name="agent").with_config(recursion_limit=10_000)
