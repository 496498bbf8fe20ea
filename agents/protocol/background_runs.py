"""Runs of the graphs that the agent otherwise starts by itself. What they give is kept as the thread's values."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from agents.protocol.assistants import GRAPHS, FoundAssistant, assistant_named
from agents.protocol.inputs import Input, MessageIn, SearchInput, SummarizerInput, at_least_one
from agents.protocol.messages import as_served, id_of, message, take_messages
from agents.protocol.models import Thread, ThreadRun
from agents.protocol.schemas import Json
from agents.protocol.state import keep_values, values_of
from agents.protocol.store_namespaces import Memories
from agents.protocol.stream_events import EventStream, Work
from agents.protocol.threads import conversation_for, find_thread, project_for, update_metadata
from cocreate.conversations.models import SUMMARY_FLAG, Conversation, Message
from cocreate.db.threads import in_db
from cocreate.errors import Conflict, Refusal
from cocreate.jobs.models import Job
from cocreate.llm.model_choice import require_model
from cocreate.llm.usage import charged_to
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from memory.job_queue import KIND, UNDER_WAY, jobs_for, queue_reflection
from memory.project_settings import is_paused, require_unpaused

POLL_SECONDS = 0.2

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
    run: ThreadRun, steps: Callable[[], Any], values: Json, then: Callable[[Json], None], stream: EventStream
) -> None:
    stream.start_graph(values)
    with charged_to(user_id=run.thread.user_id, project_id=None):
        async for step in steps():
            if "result" not in step:
                stream.start_node(step["name"], {})
            elif not step["error"]:
                update = _served(step["result"])
                values = {**values, **update}
                stream.end_node(update, values)

    @transaction.atomic
    def save() -> Thread:
        then(values)
        return keep_values(run.thread, values)

    stream.end_graph(await in_db(lambda: values_of(save())))


def _served(update: Json) -> Json:
    folded = [
        message("human", each.id, each.text, additional_kwargs={SUMMARY_FLAG: True})
        for each in update.get("_messages", [])
    ]
    return {**update, "_messages": folded} if folded else update


def memory_assistant(thread: Thread, assistant: FoundAssistant, configurable: Json) -> FoundAssistant:
    named = configurable.get("open_canvas_assistant_id")
    return assistant_named(thread.user, str(named)) if named else assistant


def prepare_reflection(run: ThreadRun, assistant: FoundAssistant, input: Input) -> Work:
    """It goes through memory's queue, so that it never races the studio's reflection.

    Every turn of the agent is reflected on by itself, so only messages that the project lacks are read.
    """
    thread = run.thread
    assistant = memory_assistant(thread, assistant, run.configurable)
    project = project_for(thread, assistant)
    require_role(thread.user, project.pk, EDITOR)
    require_unpaused(project)
    if not thread.conversation:
        at_least_one(input.messages)
    own = Message.objects.filter(conversation__project=project, conversation__user=thread.user)
    known = {id_of(row) for row in own.only("extra")}
    new = [each for each in input.messages if each.id not in known]
    if any(each.is_human for each in new):
        conversation = conversation_for(thread, assistant, shown=False)
        if is_paused(conversation):
            raise Conflict(_("Memory is paused in this conversation."))
        take_messages(conversation, Input(messages=new), run_id=run.pk)
        for row in conversation.messages.filter(extra__client__run=str(run.pk), role=Message.Role.USER):
            queue_reflection(row, due_at=None)
    jobs = jobs_for(thread.user, project.pk).filter(kind=KIND, status__in=UNDER_WAY)
    return partial(_reflect, thread, project, [job.pk for job in jobs])


async def _reflect(thread: Thread, project: Project, jobs: list[int], stream: EventStream) -> None:
    stream.start_graph(await in_db(values_of, thread))
    stream.start_node("reflect", {})
    while await in_db(_are_under_way, jobs):  # noqa: ASYNC110 (another process may run them)
        await asyncio.sleep(POLL_SECONDS)
    update = {"reflections": await in_db(Memories(thread.user, project).value)}
    values = await in_db(lambda: values_of(keep_values(thread, update)))
    stream.end_node(update, values)
    stream.end_graph(values)


def _are_under_way(ids: list[int]) -> bool:
    jobs = Job.objects.filter(pk__in=ids)
    if ended := jobs.filter(status__in=[Job.Status.FAILED, Job.Status.PAUSED]).first():
        raise Refusal(ended.error)
    return jobs.filter(status__in=UNDER_WAY).exists()
