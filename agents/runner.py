"""Runs as tasks of the server, which outlive the socket or request that started them."""

import asyncio
import contextvars
import gc
import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine
from contextlib import aclosing, suppress
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from django.db import DatabaseError
from django.utils import translation
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from cocreate.config import logs
from cocreate.conversations import runs
from cocreate.conversations.models import Run
from cocreate.conversations.run_events import Broadcast, follow, identify
from cocreate.db.threads import in_db, in_db_patiently
from cocreate.errors import Refusal, explained
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError
from cocreate.operations.monitoring import run_ended
from cocreate.server.events import Event
from cocreate.token_limits import Limits, limits

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 1.0
STOP_SECONDS = 5


@cache
def load_graph() -> Callable[[Run, Broadcast], Awaitable[None]]:
    """LangGraph takes seconds to import, so the server comes up without it."""
    run_graph: Callable[[Run, Broadcast], Awaitable[None]] = import_string("agents.graph.execution.run_graph")
    return run_graph


def warm_up(model: Model | None) -> None:
    """Import what the first turn would wait for. That turn reports a provider's missing package."""
    load_graph()
    if model:
        with suppress(ModelError):
            import_string("cocreate.llm.streaming.load_adapter")(model.provider)
    # What is imported stays, so no collection need walk it again.
    gc.freeze()


def load_turn(run_id: UUID) -> Run:
    """With the rows that `take_turn` needs, as `create_run` gives it."""
    related = ["conversation__mode", "conversation__user", "conversation__project", "message__conversation"]
    return Run.objects.select_related(*related).get(pk=run_id)


async def take_turn(run: Run, broadcast: Broadcast) -> None:
    limits.set(Limits(run.only_project_id))
    broadcast.emit("run", **identify(run))
    run_graph = load_graph() if load_graph.cache_info().currsize else await asyncio.to_thread(load_graph)
    await run_graph(run, broadcast)


class Outcome(NamedTuple):
    status: str
    error: str = ""
    error_type: str = ""
    fault: str = ""


def _outcome(work: asyncio.Future[None]) -> Outcome:
    if work.cancelled() or isinstance(error := work.exception(), runs.LeaseLost):
        return Outcome(Run.Status.INTERRUPTED)
    if error is None:
        return Outcome(Run.Status.SUCCESS)
    return failure(error)


def failure(error: BaseException) -> Outcome:
    """With words that the user may be shown."""
    error = explained(error) or error
    message = str(error)
    if not isinstance(error, ModelError | Refusal):
        logger.error("A run failed.", exc_info=error)
        message = _("Something went wrong in Cocreate. The server's log has the details.")
    return Outcome(Run.Status.ERROR, message, type(error).__name__, getattr(error, "fault", ""))


# This server's, by the ids of their runs.
runners: dict[UUID, "Runner"] = {}
_tasks: set[asyncio.Task[None]] = set()


def in_background(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """In a fresh context, or it would share the request's thread and end with it."""
    language = translation.get_language() or "en"

    async def translated() -> None:
        translation.activate(language)
        await work

    task = asyncio.create_task(translated(), context=contextvars.Context())
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    return task


class Runner(ABC):
    """The task of one run. It starts when it is made."""

    def __init__(self, run_id: UUID) -> None:
        self.run_id, self.broadcast = run_id, Broadcast(run_id)
        self.is_stopping = False
        # Setting this makes it look at its row at once.
        self.woken = asyncio.Event()
        self.ended = asyncio.Event()
        self._saved_seq = 0
        runners[run_id] = self
        self.task = in_background(self._main())

    async def _main(self) -> None:
        logs.about.set({"run_id": self.run_id})
        try:
            await self.run()
        finally:
            del runners[self.run_id]
            self.ended.set()

    @abstractmethod
    async def run(self) -> None: ...

    async def execute(self, run: Run, work: Awaitable[None]) -> None:
        """Do the work under the run's lease until it ends or is stopped, and then end the run."""
        working = asyncio.ensure_future(work)
        publishing = asyncio.create_task(self.broadcast.keep_publishing())
        heartbeat = asyncio.create_task(self._heartbeat(run))
        await asyncio.wait([working, heartbeat], return_when=asyncio.FIRST_COMPLETED)
        for task in (working, heartbeat, publishing):
            task.cancel()
        # A library on the way to the model may swallow one cancellation.
        while (await asyncio.wait([working, heartbeat, publishing], timeout=0.1))[1]:
            working.cancel()

        outcome = _outcome(working)
        await self.finish(run, outcome)
        run_ended(run, status=outcome.status, fault=outcome.fault)
        if outcome.status == Run.Status.ERROR:
            self.broadcast.emit("error", message=outcome.error)
        self.broadcast.emit("done", status=outcome.status)
        await self.broadcast.flush()
        self.ended.set()

    async def finish(self, run: Run, outcome: Outcome) -> None:
        await self.broadcast.flush()
        await in_db_patiently(self.save_end, run, outcome, self.broadcast.snapshot(), self.broadcast.seq)

    def save_end(self, run: Run, outcome: Outcome, snapshot: dict[str, Any], seq: int) -> None:
        runs.end_run(
            run, status=outcome.status, error=outcome.error, fault=outcome.fault, snapshot=snapshot, seq=seq
        )

    async def _heartbeat(self, run: Run) -> None:
        """Returns when the run is to stop."""
        while not self.is_stopping:
            await self.rest(CHECKPOINT_SECONDS)
            try:
                if self.is_stopping or await self.checkpoint(run):
                    return
            except runs.LeaseLost:
                return
            except DatabaseError as error:
                logger.warning("Run %s could not save its progress: %s", run.pk, error)

    async def checkpoint(self, run: Run) -> bool:
        """Renew the lease and save any new output. Tells whether the run is to stop."""
        seq = self.broadcast.seq
        snapshot = self.broadcast.snapshot() if seq > self._saved_seq else None
        is_to_stop = await in_db(runs.save_progress, run, snapshot=snapshot, seq=seq)
        self._saved_seq = seq
        return is_to_stop

    async def rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.woken.wait()
        self.woken.clear()

    async def stop(self) -> None:
        self.is_stopping = True
        self.woken.set()
        await self.ended.wait()


class TurnRunner(Runner):
    def __init__(self, turn: Run) -> None:
        super().__init__(turn.pk)
        self.turn = turn

    async def run(self) -> None:
        await self.execute(self.turn, take_turn(self.turn, self.broadcast))


# A server that has runner processes puts its own function here.
make_runner: Callable[[Run], Runner] = TurnRunner


def launch(run: Run) -> AsyncGenerator[Event, None]:
    """Start a new run, and give its events from the first. The run goes on if nobody reads them."""
    runner, inbox = make_runner(run), asyncio.Queue[Event | None]()
    runner.broadcast.tap = inbox.put_nowait
    runner.task.add_done_callback(lambda task: inbox.put_nowait(None))
    return _tapped(run.pk, inbox)


async def _tapped(run_id: UUID, inbox: asyncio.Queue[Event | None]) -> AsyncGenerator[Event, None]:
    while event := await inbox.get():
        yield event
        if event["type"] == "done":
            return
    # The runner itself has failed, so the run ends when its lease lapses.
    async with aclosing(follow(run_id)) as events:
        async for event in events:
            yield event


async def wait_for_end(run_id: UUID) -> None:
    async with aclosing(follow(run_id)) as events:
        async for _event in events:
            pass


async def stop(run: Run) -> None:
    """Any process learns of it from the database. The run has ended when this returns, if its server lives."""
    await in_db(runs.request_stop, run)
    with suppress(TimeoutError):
        async with asyncio.timeout(STOP_SECONDS):
            await (runners[run.pk].stop() if run.pk in runners else wait_for_end(run.pk))


async def stop_all() -> None:
    """A run that is still pending is left to the next server."""
    with suppress(TimeoutError):
        async with asyncio.timeout(STOP_SECONDS):
            await asyncio.gather(*(runner.stop() for runner in runners.values()))


async def drain() -> None:
    """Start no more runs, and wait for those under way."""
    runs.draining.set()
    for runner in runners.values():
        runner.woken.set()
    while _tasks:
        await asyncio.wait(_tasks)
