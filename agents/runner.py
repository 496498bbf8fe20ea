"""Runs as tasks of the server, which outlive the socket or request that started them."""

import asyncio
import contextvars
import gc
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Any
from uuid import UUID

from django.db import DatabaseError
from django.utils import translation
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from cocreate.config import logs
from cocreate.conversations import runs
from cocreate.conversations.models import Run
from cocreate.conversations.run_events import Broadcast, Observer, follow, identify
from cocreate.db.threads import in_db, in_db_patiently
from cocreate.errors import Refusal, explained
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError
from cocreate.operations.monitoring import run_ended
from cocreate.server.events import Event

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 1.0


def load_graph() -> Callable[[Run, Broadcast], Awaitable[None]]:
    """LangGraph takes seconds to import, so the server comes up without it."""
    drive: Callable[[Run, Broadcast], Awaitable[None]] = import_string("agents.graph.execution.drive")
    return drive


def warm_up(model: Model | None) -> None:
    """Import what the first turn would wait for. That turn reports a provider's missing package."""
    load_graph()
    if model:
        with suppress(ModelError):
            import_string("cocreate.llm.streaming.load_adapter")(model.provider)
    # What is imported stays, so no collection need walk it again.
    gc.freeze()


class Runner:
    def __init__(self, run_id: UUID, observer: Observer | None = None) -> None:
        self.run_id = run_id
        self.broadcast = Broadcast(run_id, observer)
        self.stopping = asyncio.Event()
        # A fresh context, or the run would share the request's thread and end with it.
        self.task = asyncio.create_task(self._run(translation.get_language()), context=contextvars.Context())

    async def _run(self, language: str | None) -> None:
        translation.activate(language or "en")
        logs.about.set({"run_id": self.run_id})
        related = ["conversation__mode", "conversation__user", "conversation__project__current_phase"]
        run, drive = await in_db_patiently(
            lambda: (
                Run.objects.select_related(*related, "message__conversation").get(pk=self.run_id),
                load_graph(),
            )
        )
        self.broadcast.emit("run", **identify(run))
        work = asyncio.ensure_future(drive(run, self.broadcast))
        publishing = asyncio.create_task(self.broadcast.keep_publishing())
        minding = asyncio.create_task(self._mind(run))
        await asyncio.wait([work, minding], return_when=asyncio.FIRST_COMPLETED)
        for task in (work, minding, publishing):
            task.cancel()
        # A library on the way to the model may swallow one cancellation.
        while (await asyncio.wait([work, minding, publishing], timeout=0.1))[1]:
            work.cancel()

        outcome = _outcome(work)
        await self.broadcast.flush()
        await in_db_patiently(runs.end_run, run, **self.broadcast.checkpoint(), **outcome)
        run_ended(run, status=outcome["status"], fault=outcome.get("fault", ""))
        if "error" in outcome:
            self.broadcast.emit("error", message=outcome["error"])
        self.broadcast.emit("done", status=outcome["status"])
        await self.broadcast.flush()

    async def _mind(self, run: Run) -> None:
        """Save the output and renew the lease on a timer, until the run is to stop."""
        while True:
            try:
                async with asyncio.timeout(CHECKPOINT_SECONDS):
                    await self.stopping.wait()
                    return
            except TimeoutError:
                pass
            try:
                if await in_db(runs.save_progress, run, **self.broadcast.checkpoint()):
                    return
            except runs.LeaseLost:
                return
            except DatabaseError as error:
                logger.warning("Run %s could not save its progress: %s", run.pk, error)


def _outcome(work: asyncio.Future[None]) -> dict[str, Any]:
    if work.cancelled() or isinstance(error := work.exception(), runs.LeaseLost):
        return {"status": Run.Status.INTERRUPTED}
    if error is None:
        return {"status": Run.Status.SUCCESS}
    error = explained(error) or error
    if isinstance(error, ModelError | Refusal):
        return {"status": Run.Status.ERROR, "error": str(error), "fault": getattr(error, "fault", "")}
    logger.error("A run failed.", exc_info=error)
    return {
        "status": Run.Status.ERROR,
        "error": _("Something went wrong in Cocreate. The server's log has the details."),
    }


_runners: dict[UUID, Runner] = {}


def _start(run: Run, observer: Observer | None = None) -> Runner:
    runner = _runners[run.pk] = Runner(run.pk, observer)
    runner.task.add_done_callback(lambda task: _runners.pop(run.pk))
    return runner


def start(run: Run, observer: Observer) -> asyncio.Task[None]:
    """Start a new run at once."""
    return _start(run, observer).task


def launch(run: Run) -> AsyncGenerator[Event, None]:
    """Start a new run, and give its events from the first. The run goes on if nobody reads them."""
    runner, inbox = _start(run), asyncio.Queue[Event | None]()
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


async def stop(run: Run) -> None:
    """Any process learns of it from the database. The run has ended when this returns, if its server lives."""
    await in_db(runs.request_stop, run)
    if runner := _runners.get(run.pk):
        runner.stopping.set()
        await asyncio.wait([runner.task], timeout=5)
        return
    with suppress(TimeoutError):
        async with asyncio.timeout(5), aclosing(follow(run.pk)) as events:
            async for _event in events:
                pass


async def stop_all() -> None:
    for runner in _runners.values():
        runner.stopping.set()
    if _runners:
        await asyncio.wait([runner.task for runner in _runners.values()], timeout=5)


async def all_ended() -> None:
    while _runners:
        await asyncio.wait([runner.task for runner in _runners.values()])
