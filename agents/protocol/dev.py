"""The five graphs for `langgraph dev`. Importing this sets Django up, on a scratch folder and project.

They are the product's own compiled graphs, which here get their state and runtime context from a run's input.
No worker runs, so the jobs that the agent queues stay queued.
"""

# ruff: noqa: E402 (models can be imported only once Django is set up)

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from pathlib import Path
from typing import Any
from uuid import uuid4

import django
from django.conf import settings

from cocreate.config.environment import load_env_file
from cocreate.errors import StartupError

# Beside the development server's threads, so that they are kept and deleted together.
SCRATCH = Path(".langgraph_api", "cocreate")


def _set_up_django() -> None:
    if settings.configured:
        raise StartupError("agents.protocol.dev needs a process of its own: Django is set up already.")
    load_env_file()
    for name in list(os.environ):
        if name.upper() in ("COCREATE_DATA_DIR", "DATABASE_URL", "REDIS_URL", "COCREATE_S3_BUCKET"):
            del os.environ[name]
    os.environ.update(DJANGO_SETTINGS_MODULE="cocreate.settings", COCREATE_DATA_DIR=str(SCRATCH))
    # The development server has its own.
    settings.LOGGING_CONFIG = None
    django.setup()


_set_up_django()

from django.db import transaction
from django.utils.module_loading import import_string
from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from agents.graph.execution import turn_context
from agents.protocol.agent_runs import prepare_turn
from agents.protocol.assistants import BUILT_IN, GRAPHS
from agents.protocol.background_runs import as_langchain
from agents.protocol.inputs import INPUTS, AgentInput, Input, SearchInput, at_least_one
from agents.protocol.models import Thread, ThreadRun
from agents.protocol.schemas import Json, parsed
from agents.protocol.threads import conversation_for, create_thread
from agents.research.web_search import SearchContext
from agents.runner import load_turn
from cocreate.accounts.models import User
from cocreate.conversations.actions import add_message
from cocreate.conversations.models import Conversation, Message, Run
from cocreate.conversations.run_events import Broadcast
from cocreate.conversations.runs import active_runs, end_run
from cocreate.conversations.titles import Setting
from cocreate.db.migrate import migrate
from cocreate.db.threads import in_db
from cocreate.errors import Refusal
from cocreate.llm.errors import ModelError
from cocreate.llm.model_choice import require_model
from memory.reflection.graph import ReflectionContext

migrate()

# A graph's first state and its runtime context.
Start = tuple[Any, object]
RELATED = ("conversation__project__current_phase", "conversation__user", "conversation__mode")


def _thread(id: str) -> Thread:
    """All threads share the scratch user's home project, and so its documents and memories."""
    user = User.objects.get_or_create(username="scratch")[0]
    return create_thread(user=user, thread_id=id, metadata={}, reuse=True)


async def _start_agent(thread: Thread, input: AgentInput) -> Start:
    @transaction.atomic
    def open_turn() -> Run:
        # A turn stays open until the next, so that it can go on after a breakpoint.
        for last in active_runs().filter(conversation_id=thread.pk):
            end_run(last, status=Run.Status.SUCCESS, snapshot={}, seq=0)
        run = ThreadRun(thread=thread, studio_run=Run(), kwargs={"config": {}})
        prepare_turn(run, BUILT_IN["agent"], input)
        return load_turn(run.studio_run_id)

    async with turn_context(run := await in_db(open_turn), Broadcast(run.pk)) as (turn, state):
        return state, turn


async def _start_reflection(thread: Thread, input: Input) -> Start:
    """On the user's last message."""
    said = at_least_one([each.content for each in input.messages if each.is_human])

    @transaction.atomic
    def setting() -> ReflectionContext:
        conversation = conversation_for(thread, BUILT_IN["agent"])
        row = add_message(conversation.pk, role=Message.Role.USER, content=said[-1], awaits_reflection=True)
        return ReflectionContext(
            Message.objects.select_related(*RELATED).get(pk=row.pk), require_model(small=True)
        )

    return {}, await in_db(setting)


async def _start_on_messages(thread: Thread, input: Input) -> Start:
    state = {"messages": as_langchain(at_least_one(input.messages))}
    return state, Setting(Conversation(), await in_db(require_model, small=True))


async def _start_search(thread: Thread, input: SearchInput) -> Start:
    state = {
        "query": input.query,
        "messages": [] if input.query else as_langchain(at_least_one(input.messages)),
    }
    return state, SearchContext(await in_db(require_model, small=True), lambda progress: None)


STARTS: dict[str, Callable[[Thread, Any], Awaitable[Start]]] = {
    "agent": _start_agent,
    "reflection": _start_reflection,
    "thread_title": _start_on_messages,
    "summarizer": _start_on_messages,
    "web_search": _start_search,
}
# Of each graph's last run on each thread.
_contexts: dict[tuple[str, str], object] = {}


async def _start(name: str, thread_id: str, input: Any) -> Start:
    """No input, or a command, goes on after a breakpoint."""
    if input is not None and not isinstance(input, Command):
        given = parsed(INPUTS[name], input)
        input, _contexts[name, thread_id] = await STARTS[name](await in_db(_thread, thread_id), given)
    if (name, thread_id) not in _contexts:
        raise RuntimeError("This thread has had no run since the server started. Send a new input.")
    return input, _contexts[name, thread_id]


class ScratchGraph(CompiledStateGraph[Any, Any, Any, Any]):
    """Every async way to run a graph goes through `astream`."""

    def get_input_jsonschema(self, config: RunnableConfig | None = None) -> Json:
        return INPUTS[self.get_name()].model_json_schema()

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        thread_id = str((config or {}).get("configurable", {}).get("thread_id") or uuid4())
        try:
            state, context = await _start(self.get_name(), thread_id, input)
            steps: Any = super().astream(state, config, **{**options, "context": context})
            async with aclosing(steps):
                async for step in steps:
                    yield step
        except (Refusal, ModelError) as error:
            # The development server shows the message of built-in errors only.
            raise RuntimeError(str(error)) from error


def _on_scratch(name: str) -> ScratchGraph:
    graph = import_string(GRAPHS[name])
    fields: Json = {key: value for key, value in vars(graph).items() if not key.startswith("__")}
    # Or the development server would ask its user for a context.
    fields["context_schema"] = None
    return ScratchGraph(**fields)


agent = _on_scratch("agent")
reflection = _on_scratch("reflection")
thread_title = _on_scratch("thread_title")
summarizer = _on_scratch("summarizer")
web_search = _on_scratch("web_search")
