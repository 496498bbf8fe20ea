"""What is looked up before the agent speaks or writes. It is recorded as tool calls, so later turns know of it."""

import asyncio
from dataclasses import replace
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from langchain_core.messages import AnyMessage, HumanMessage
from langgraph.runtime import Runtime

from agents.graph.nodes.tool_calls import dictated_call, refusal_result, tool_message
from agents.graph.state import State, adding_messages
from agents.prompting.source_context import excerpts_of
from agents.research.addresses import urls_in
from agents.research.catalogue import catalogue_of, numbers_named
from agents.research.sources import sources_in
from agents.research.web_search import SearchContext, pages_of, web_search
from agents.tools.base import Result, Tool, page_size
from agents.tools.reading import ReadField
from agents.tools.web import ReadUrl, RunResearch, search_result
from agents.turns.context import Turn
from cocreate.conversations.requests import Chat, SuggestEdits
from cocreate.db.threads import in_db
from cocreate.errors import Refusal
from cocreate.llm.builtin.shared_engine import model_for_asides
from cocreate.projects.roles import may_edit

MOST_URLS, MOST_SOURCES = 3, 5


def _recorded(tool: type[Tool], arguments: dict[str, Any], result: Result) -> list[AnyMessage]:
    call = dictated_call(tool, arguments)
    return [call, tool_message(call.tool_calls[0], replace(result, more={**result.more, "ahead": True}))]


def urls_to_read(turn: Turn, state: State) -> list[str]:
    """Those that the writer typed, but not those in a passage that they quote. A retry has them already."""
    own = [line for line in turn.request.typed.splitlines() if not line.startswith(">")]
    return urls_in("\n".join(own)) if isinstance(state["_messages"][-1], HumanMessage) else []


def may_name_sources(turn: Turn, state: State) -> bool:
    """A draft is given its sources with its task."""
    is_new = isinstance(turn.request, Chat | SuggestEdits) and isinstance(
        state["_messages"][-1], HumanMessage
    )
    return is_new and any(sign in turn.request.typed for sign in "@＠")


async def read_urls(state: State, runtime: Runtime[Turn]) -> State:
    """Reads the pages and the sources that the writer's message names. Reads `_messages`. Writes the messages."""
    turn = runtime.context
    messages = await in_db(_named_sources, turn) if may_name_sources(turn, state) else []
    if urls := urls_to_read(turn, state):
        messages += await _fetched(turn, urls)
    return adding_messages(*messages) if messages else {}


def _named_sources(turn: Turn) -> list[AnyMessage]:
    numbers = numbers_named(turn.request.typed, catalogue_of(turn.project.pk))[:MOST_SOURCES]
    sources = list(sources_in(turn.project).filter(number__in=numbers)) if numbers else []
    messages = []
    for source in sources:
        excerpts = excerpts_of([source], turn.request.typed, page_size(turn) // len(sources))
        card = _("Read “%(name)s”") % {"name": source.title}
        result = Result(excerpts.text, card, more={"outside": True, "sources": excerpts.sources})
        messages += _recorded(ReadField, {"name": f"[{source.number}]"}, result)
    return messages


async def _fetched(turn: Turn, urls: list[str]) -> list[AnyMessage]:
    # A page that is read becomes one of the project's sources.
    if not await in_db(may_edit, turn.user, turn.project.pk):
        return []
    urls, others = urls[:MOST_URLS], urls[MOST_URLS:]

    async def read(url: str) -> list[AnyMessage]:
        try:
            result = await ReadUrl(url=url).read(turn, size=page_size(turn) // len(urls))
        except Refusal as refusal:
            result = await refusal_result(turn, refusal)
        return _recorded(ReadUrl, {"url": url}, result)

    pairs = await asyncio.gather(*map(read, urls))
    if others:
        note = _("Only the first %(most)d addresses of a message are read at once. Not read: %(others)s")
        note %= {"most": MOST_URLS, "others": Truncator(", ".join(others)).chars(300)}
        pairs.append(_recorded(ReadUrl, {"url": others[0]}, await refusal_result(turn, Refusal(note))))
    return [message for pair in pairs for message in pair]


async def search_the_web(state: State, runtime: Runtime[Turn]) -> State:
    """Runs the `web_search` graph. Reads `_messages`. Writes `webSearchResults` and `webSearchOutcome`."""
    turn = runtime.context
    model = await in_db(model_for_asides, turn.model)
    found = await web_search.ainvoke(
        {"messages": state["_messages"]}, context=SearchContext(model, turn.show_progress)
    )
    searched = found.get("shouldSearch", True)
    return {
        "webSearchResults": found["webSearchResults"],
        "webSearchOutcome": {"query": found.get("query", ""), "problem": found["problem"]}
        if searched
        else None,
    }


async def route_post_web_search(state: State, runtime: Runtime[Turn]) -> State:
    """Keeps the sources. Reads `webSearchResults` and `webSearchOutcome`. Writes the messages."""
    if not (outcome := state.get("webSearchOutcome")):
        return {}
    result = await search_result(
        runtime.context, outcome["query"], pages_of(state["webSearchResults"] or []), outcome["problem"]
    )
    return adding_messages(*_recorded(RunResearch, {"query": outcome["query"]}, result))
