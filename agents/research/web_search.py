"""The `web_search` graph. Given a `query`, it goes straight to the search."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict

from django.utils import timezone
from django.utils.translation import gettext as _
from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from agents.research import engines
from agents.research.pages import Page, ResearchError
from cocreate.db.threads import in_db
from cocreate.llm.calls import Request, ask
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError
from cocreate.llm.request import Progress
from cocreate.llm.tokens import head
from cocreate.text.prompts import prompt


@dataclass(frozen=True)
class SearchContext:
    model: Model
    on_progress: Callable[[Progress], None]


class State(TypedDict, total=False):
    messages: list[AnyMessage]
    shouldSearch: bool
    query: str
    # In Open Canvas's shape.
    webSearchResults: list[dict[str, Any]]
    # Why there was no search, in words for the writer.
    problem: str


def _request(state: State) -> str:
    return next(
        (each.text for each in reversed(state.get("messages", [])) if isinstance(each, HumanMessage)), ""
    )


async def _ask(context: SearchContext, task: str, question: str, *, cap: int) -> str:
    """If the model fails, the search goes ahead with the writer's own words."""
    messages = [SystemMessage(prompt(__file__, task, today=timezone.localdate())), HumanMessage(question)]
    request = Request(messages, cap=cap, may_be_cut=True, aside=True, on_progress=context.on_progress)
    try:
        return (await ask(context.model, request)).text.strip().partition("\n")[0].strip(' "“”`*')
    except ModelError:
        return ""


async def classify_message(state: State, runtime: Runtime[SearchContext]) -> State:
    """Reads `messages`. Writes `shouldSearch`."""
    answer = await _ask(runtime.context, "classify", f"{head(_request(state), 300)} =>", cap=5)
    return {"shouldSearch": not answer.lower().startswith("skip"), "webSearchResults": [], "problem": ""}


async def query_generator(state: State, runtime: Runtime[SearchContext]) -> State:
    """Reads `messages`. Writes `query`."""
    spoken = [each for each in state["messages"] if each.type != "tool" and each.text][-4:]
    talk = "\n".join(
        f"{'Writer' if each.type == 'human' else 'Assistant'}: {head(each.text, 200)}" for each in spoken
    )
    query = await _ask(runtime.context, "query", f"{talk}\n\nQuery:", cap=40)
    return {"query": " ".join((query.removeprefix("Query:") or _request(state)).split())[:200]}


async def search(state: State, runtime: Runtime[SearchContext]) -> State:
    """Reads `query`. Writes `webSearchResults` and `problem`."""
    runtime.context.on_progress(Progress(_("Searching the web")))
    try:
        return {
            "webSearchResults": [page.as_result() for page in await engines.search(state.get("query", ""))],
            "problem": "",
        }
    except ResearchError as error:
        return {"webSearchResults": [], "problem": str(error)}


async def _first_node(state: State) -> str:
    """With no engine the search says so at once, and no model is asked in vain."""
    return "search" if state.get("query") or not await in_db(engines.chosen_engine) else "classifyMessage"


def pages_of(results: list[dict[str, Any]]) -> list[Page]:
    return [
        Page(about["url"], about["title"], each["pageContent"], about["author"], about["publishedDate"])
        for each in results
        for about in [each["metadata"]]
    ]


graph = StateGraph(State, context_schema=SearchContext)
graph.add_node("classifyMessage", classify_message)
graph.add_node("queryGenerator", query_generator)
graph.add_node("search", search)
graph.add_conditional_edges(START, _first_node, ["classifyMessage", "search"])
graph.add_conditional_edges(
    "classifyMessage", lambda state: state["shouldSearch"], {True: "queryGenerator", False: END}
)
graph.add_edge("queryGenerator", "search")
web_search = graph.compile(name="web_search")
