"""The `agent` graph, which serves every mode. The node names are Open Canvas's."""

from langgraph.graph import END, START, StateGraph

from agents.graph.nodes import acting, closing, looking_up, routing, speaking, writing
from agents.graph.nodes.routing import INFORMED, REPLY
from agents.graph.state import State
from agents.turn import Turn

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

graph = StateGraph(State, context_schema=Turn)
graph.add_node("generatePath", routing.generate_path)
graph.add_node("readUrls", looking_up.read_urls)
graph.add_node("webSearch", looking_up.search_the_web)
graph.add_node("routePostWebSearch", looking_up.route_post_web_search)
graph.add_node(REPLY, speaking.reply_to_general_input)
graph.add_node("tools", acting.tools)
for name, writer in WRITERS.items():
    graph.add_node(name, writer)
graph.add_node("generateFollowup", speaking.generate_followup)
graph.add_node("reflect", closing.reflect)
graph.add_node("cleanState", closing.clean_state)
graph.add_node("generateTitle", closing.generate_title)
graph.add_node("summarizer", closing.summarizer)

graph.add_edge(START, "generatePath")
graph.add_conditional_edges("generatePath", routing.after_path, ["readUrls", "webSearch", REPLY, *WRITERS])
graph.add_conditional_edges("readUrls", routing.search_or_path, ["webSearch", *INFORMED])
graph.add_edge("webSearch", "routePostWebSearch")
graph.add_conditional_edges("routePostWebSearch", routing.chosen_path, INFORMED)
graph.add_conditional_edges(REPLY, routing.after_reply, [*WORKERS, "reflect"])
for worker in [*WRITERS, "tools"]:
    graph.add_conditional_edges(worker, routing.after_work, [*WORKERS, REPLY, "generateFollowup", "reflect"])
graph.add_edge("generateFollowup", "reflect")
graph.add_edge("reflect", "cleanState")
graph.add_conditional_edges("cleanState", closing.after_clean_state, ["generateTitle", "summarizer", END])

# The agent's own step limit ends a turn long before this does, and “Write all” takes two steps for each document.
agent = graph.compile(name="agent").with_config(recursion_limit=10_000)
