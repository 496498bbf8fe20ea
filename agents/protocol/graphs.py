"""Runs of the graphs that the agent otherwise starts by itself. What they give is kept as the thread's values."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.utils.module_loading import import_string

from agents.protocol.assistants import GRAPHS
from agents.protocol.inputs import Input, MessageIn, SearchInput, SummarizerInput, at_least_one
from agents.protocol.messages import as_served, id_of, message
from agents.protocol.models import Thread, ThreadRun
from agents.protocol.narrator import Narrator, Work
from agents.protocol.state import keep_values, values_of
from agents.protocol.threads import find_thread, update_metadata
from agents.protocol.wire import Json
from cocreate.conversations.models import SUMMARY_FLAG, Conversation, Message
from cocreate.db.threads import in_db
from cocreate.errors import Refusal
from cocreate.llm.selection import require_model
from cocreate.llm.usage import charged_to

# LangChain is imported inside the functions, so that the server comes up without it.


def target_of(thread: Thread, input: Input, configurable: Json) -> Thread:
    """The thread that a title or a summary is for."""
    named = (
        input.threadId if isinstance(input, SummarizerInput) else configurable.get("open_canvas_thread_id")
    )
    return find_thread(thread.user, str(named)) if named else thread


def as_langchain(given: Sequence[MessageIn]) -> list[Any]:
    from langchain_core.messages import AIMessage, HumanMessage

    return [
        (HumanMessage if each.is_human else AIMessage)(
            each.content, additional_kwargs={SUMMARY_FLAG: each.additional_kwargs.get(SUMMARY_FLAG)}
        )
        for each in given
    ]


def _given_or_stored(input: Input, thread: Thread) -> list[Any]:
    from cocreate.conversations.history import load_history

    stored = load_history(thread.conversation) if thread.conversation and not input.messages else []
    return as_langchain(input.messages) or stored


def prepare_title(run: ThreadRun, input: Input) -> Work:
    from cocreate.conversations.titles import Setting

    target = target_of(run.thread, input, run.configurable)

    def name(state: Json) -> None:
        update_metadata(target, {"thread_title": state["title"]})

    state = {"messages": at_least_one(_given_or_stored(input, target))}
    return _prepared(run, input, state, Setting(Conversation(), require_model(small=True)), name)


def prepare_summary(run: ThreadRun, input: Input) -> Work:
    """A conversation is folded from its own rows, up to the turn of the last message that is given, or all."""
    from cocreate.conversations.history import from_row, since_summary
    from cocreate.conversations.titles import Setting

    target = target_of(run.thread, input, run.configurable)
    if conversation := target.conversation:
        summary, rest = since_summary(conversation)
        rows = _up_to_turn_of(input.messages[-1].id if input.messages else None, list(rest))
        messages = [from_row(row) for row in [*summary, *at_least_one(rows)]]
    else:
        messages = at_least_one(as_langchain(input.messages) if target == run.thread else [])
    setting = Setting(conversation or Conversation(), require_model(small=True))
    return _prepared(run, input, {"messages": messages}, setting)


def _up_to_turn_of(id: str | None, rows: list[Message]) -> list[Message]:
    found = next((index for index, row in enumerate(rows) if id_of(row) == id), len(rows))
    later = (index for index in range(found + 1, len(rows)) if rows[index].role == Message.Role.USER)
    return rows[: next(later, len(rows))]


def prepare_search(run: ThreadRun, input: Input) -> Work:
    from agents.research.web_search import SearchContext

    def require_results(state: Json) -> None:
        if state.get("problem"):
            raise Refusal(state["problem"])

    query, messages = (
        input.query if isinstance(input, SearchInput) else "",
        _given_or_stored(input, run.thread),
    )
    state = {"messages": messages if query else at_least_one(messages), "query": query}
    return _prepared(
        run, input, state, SearchContext(require_model(small=True), lambda progress: None), require_results
    )


def _prepared(
    run: ThreadRun,
    input: Input,
    state: Json,
    setting: object,
    then: Callable[[Json], None] = lambda state: None,
) -> Work:
    given = {"messages": [as_served(each, str(uuid4())) for each in input.messages]}
    graph = import_string(GRAPHS[run.graph_id])
    return partial(
        _run, run, partial(graph.astream, state, context=setting, stream_mode="tasks"), given, then
    )


async def _run(
    run: ThreadRun, steps: Callable[[], Any], values: Json, then: Callable[[Json], None], narrator: Narrator
) -> None:
    narrator.begin(values)
    with charged_to(user_id=run.thread.user_id, project_id=None):
        async for step in steps():
            if "result" not in step:
                narrator.open(step["name"], {})
            elif not step["error"]:
                update = _served(step["result"])
                values = {**values, **update}
                narrator.close(update, values)

    @transaction.atomic
    def save() -> Json:
        then(values)
        return values_of(keep_values(run.thread, values))

    narrator.end(await in_db(save))


def _served(update: Json) -> Json:
    folded = [
        message("human", each.id, each.text, additional_kwargs={SUMMARY_FLAG: True})
        for each in update.get("_messages", [])
    ]
    return {**update, "_messages": folded} if folded else update
