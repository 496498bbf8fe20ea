"""Accepting a client's run, and starting it when its thread is free."""

import asyncio
import contextvars
import logging
from collections.abc import Coroutine
from contextlib import aclosing, suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import DatabaseError, OperationalError, transaction
from django.db.models import Q
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from agents import runner
from agents.protocol import graphs, runs
from agents.protocol.assistants import assistant_named, find_assistant
from agents.protocol.frames import Outlet, publish_end, waiting_for
from agents.protocol.graphs import memory_assistant, prepare_reflection
from agents.protocol.inputs import INPUTS, AgentInput
from agents.protocol.messages import as_served
from agents.protocol.models import Thread, ThreadRun
from agents.protocol.schemas import Json, RunIn, parsed
from agents.protocol.state import refuse_time_travel, values_of
from agents.protocol.stream_events import EventStream, Work
from agents.protocol.threads import create_thread, delete_thread, find_thread, visible_threads
from agents.protocol.turns import check_turn, prepare_turn
from cocreate.accounts.models import User
from cocreate.conversations.runs import draining
from cocreate.db.threads import in_db, in_db_patiently
from cocreate.db.transactions import restartable
from cocreate.errors import Forbidden, NotFound, Refusal
from cocreate.llm.errors import ModelError
from memory.jobs import UNDER_WAY

PREPARERS = {
    "thread_title": graphs.prepare_title,
    "summarizer": graphs.prepare_summary,
    "web_search": graphs.prepare_search,
}


@transaction.atomic
def accept(user: User, thread_id: str, body: RunIn) -> ThreadRun:
    """With no `thread_id`, the run gets a thread of its own."""
    assistant = assistant_named(user, body.assistant_id)
    thread = _thread(user, thread_id, body)
    input = parsed(INPUTS[assistant.graph_id], body.input)
    refuse_time_travel(thread, body.at)
    if isinstance(input, AgentInput):
        check_turn(thread, assistant, input, body.configurable)
    elif assistant.graph_id == "reflection":
        memory_assistant(thread, assistant, body.configurable)
    else:
        graphs.target_of(thread, input, body.configurable)
    run = runs.create_run(thread, assistant, body)
    # So that the client hears 429 now. It is counted apart, since it is counted again when it starts.
    runs.count_run(run, of="accepted runs")
    return run


def _thread(user: User, thread_id: str, body: RunIn) -> Thread:
    if thread_id and body.if_not_exists == "reject":
        return find_thread(user, thread_id)
    place = {name: value for name, value in body.metadata.items() if name in ("project_id", "mode")}
    temporary = not thread_id and body.on_completion == "delete"
    return create_thread(user=user, thread_id=thread_id, metadata=place, reuse=True, temporary=temporary)


@restartable
def begin(run: ThreadRun) -> Work | None:
    """None if it is not the run's turn. If its input cannot be taken, none of it is, and the work says why."""
    if not runs.claim(run):
        return None
    try:
        with transaction.atomic():
            return _prepare(run)
    except OperationalError:
        raise
    except Exception as error:
        failure = error

    async def fail(stream: EventStream) -> None:
        raise failure

    return fail


def _prepare(run: ThreadRun) -> Work:
    user = run.thread.user
    # While the run waited, its user may have lost their account or their place in the project.
    if not user.is_active:
        raise Forbidden(_("Send a Cocreate API token in x-api-key."))
    find_thread(user, str(run.thread_id))
    assistant = find_assistant(user, run.assistant_id)
    input = parsed(INPUTS[run.graph_id], run.kwargs["input"])
    if run.graph_id != "agent":
        runs.count_run(run)
    if isinstance(input, AgentInput):
        work = prepare_turn(run, assistant, input)
    elif run.graph_id == "reflection":
        work = prepare_reflection(run, assistant, input)
    else:
        work = PREPARERS[run.graph_id](run, input)
    # Open Canvas sends every version with every run. What was new in them is in the project now.
    bulky = ("artifact", "messages", "_messages", "highlightedText")
    rest = {name: value for name, value in run.kwargs["input"].items() if name not in bulky}
    run.kwargs["input"] = {**rest, "messages": [as_served(each, None) for each in input.messages[-1:]]}
    run.save(update_fields=["kwargs", "metadata", "turn"])
    return work


logger = logging.getLogger(__name__)

Status = ThreadRun.Status
QUEUE_SECONDS = 0.25
# Until a run is this old, the server that accepted it is left to start it.
HEAD_START = timedelta(seconds=5)
# How long it waits for its first reader, who may have hung up. Less than the head start.
READER_SECONDS = 4

_attended: dict[UUID, "Attendant"] = {}
_tasks: set[asyncio.Task[None]] = set()


def in_background(work: Coroutine[Any, Any, None]) -> None:
    """In a fresh context, or it would share the request's thread and end with it."""
    language = translation.get_language() or "en"

    async def speak() -> None:
        translation.activate(language)
        await work

    task = asyncio.create_task(speak(), context=contextvars.Context())
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)


class Attendant:
    def __init__(self, run: ThreadRun) -> None:
        self.run_id, self.thread_id = run.pk, run.thread_id
        self.watched, self.nudged = asyncio.Event(), asyncio.Event()

    async def attend(self) -> None:
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.watched.wait(), READER_SECONDS)
            # Its thread may be deleted at any moment.
            with suppress(NotFound):
                await self._wait_and_work()
                while await in_db(_drop_if_temporary, self.thread_id):
                    await self._rest(runner.CHECKPOINT_SECONDS)
        finally:
            del _attended[self.run_id]
            _nudge(self.thread_id)

    async def _rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.nudged.wait(), seconds)
        self.nudged.clear()

    async def _wait_and_work(self) -> None:
        # A server that is stopping leaves a waiting run to the next.
        while not draining.is_set():
            work, seconds = None, QUEUE_SECONDS
            try:
                if not (run := await in_db(runs.reread, self.run_id)) or run.status != Status.PENDING:
                    return None
                seconds = max(seconds, (run.due_at - timezone.now()).total_seconds())
                if await in_db(runs.is_next, run):
                    await in_db(runner.load_graph)
                    work = await in_db(begin, run)
            except DatabaseError as error:
                logger.warning("Run %s could not start yet: %s", self.run_id, error)
            if work and run:
                return await self._work(run, work)
            await self._rest(seconds)
        return None

    async def _work(self, run: ThreadRun, work: Work) -> None:
        outlet = Outlet(run)
        outlet.send("metadata", {"run_id": str(run.pk), "attempt": 1})
        working = asyncio.ensure_future(work(EventStream(run, outlet)))
        helpers = [asyncio.create_task(each) for each in (outlet.keep_publishing(), self._mind(run, working))]
        await asyncio.wait([working])
        for task in helpers:
            task.cancel()
        status, error = _outcome(working)
        if error:
            outlet.send("error", error)
        await outlet.flush()
        await in_db_patiently(runs.finish, run, status=status, error=error)
        output = await in_db(result_of, run) if run.thread.temporary else None
        await publish_end(run.pk, count=outlet.count, output=output)

    async def _mind(self, run: ThreadRun, working: asyncio.Future[None]) -> None:
        """Renew the lease, and cancel the work once the run is to stop."""
        is_stopping = False
        while True:
            with suppress(DatabaseError):
                if not await in_db(runs.renew, run) and not is_stopping:
                    is_stopping = working.cancel()
            await self._rest(runner.CHECKPOINT_SECONDS)


def _outcome(working: asyncio.Future[None]) -> tuple[str, Json]:
    if working.cancelled():
        return Status.INTERRUPTED, {}
    if not (error := working.exception()):
        return Status.SUCCESS, {}
    message = str(error)
    if not isinstance(error, Refusal | ModelError):
        logger.error("A run failed.", exc_info=error)
        message = _("Something went wrong in Cocreate. The server's log has the details.")
    return Status.ERROR, {"error": type(error).__name__, "message": message}


def result_of(run: ThreadRun) -> Json:
    now, thread = runs.reread(run.pk), Thread.objects.filter(pk=run.thread_id).first()
    if now and now.error:
        return {"__error__": now.error}
    # Its user may have been removed from the project while they waited.
    return values_of(thread) if thread and visible_threads(thread.user).filter(pk=thread.pk).exists() else {}


def _drop_if_temporary(thread_id: UUID) -> bool:
    """True if that has to wait, because memory has still to read the thread's message."""
    if not (thread := Thread.objects.filter(pk=thread_id, temporary=True).first()) or runs.is_busy(thread):
        return False
    if thread.runs.filter(turn__job__status__in=UNDER_WAY).exists():
        return True
    delete_thread(thread)
    return False


def _nudge(thread_id: UUID) -> None:
    for attendant in _attended.values():
        if attendant.thread_id == thread_id:
            attendant.nudged.set()


def attend(run: ThreadRun, *, watched: bool = False) -> Attendant:
    """A `watched` run holds back its first event until its reader sets the attendant's `watched`."""
    if not (attendant := _attended.get(run.pk)):
        _nudge(run.thread_id)
        attendant = _attended[run.pk] = Attendant(run)
        in_background(attendant.attend())
    if not watched:
        attendant.watched.set()
    return attendant


async def all_ended() -> None:
    for attendant in _attended.values():
        attendant.nudged.set()
    while _tasks:
        await asyncio.wait(_tasks)


async def _adopt(left: Q) -> None:
    """Of several servers that attend a run, one gets to start it."""
    for run in await in_db(lambda: list(ThreadRun.objects.filter(left).only("thread"))):
        attend(run)


async def adopt_all() -> None:
    """For a server that starts: the runs that wait, and the temporary threads that are still to be deleted."""
    await _adopt(Q(status=Status.PENDING) | Q(thread__temporary=True))


async def adopt_waiting(thread_id: UUID) -> None:
    """Their own server may have stopped."""
    await _adopt(Q(status=Status.PENDING, thread=thread_id, created_at__lt=timezone.now() - HEAD_START))


async def cancel(run: ThreadRun, *, action: str, wait: bool) -> None:
    await in_db(runs.request_stop, run, action=action)
    _nudge(run.thread_id)
    if not ((now := await in_db(runs.reread, run.pk)) and now.lease_until):
        await publish_end(run.pk)
    elif wait:
        async with aclosing(waiting_for(run, lambda: None)) as news:
            async for _event in news:
                pass
