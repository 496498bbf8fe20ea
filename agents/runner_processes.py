"""Further processes for the turns of a busy server, since one Python process uses only one core.

The server still takes every request and starts every turn. A runner process only takes a run through the graph,
and hands back its events and jobs as lines of JSON. It starts at need, and ends when it is idle or the server is gone.
"""

import asyncio
import contextvars
import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from typing import IO, Any
from uuid import UUID

from channels.layers import BaseChannelLayer, channel_layers, get_channel_layer
from django.conf import settings
from django.utils import timezone, translation
from kombu.exceptions import OperationalError as BrokerError

from agents import runner
from agents.runner import Runner, TurnRunner
from cocreate.cli import collect_garbage_seldom
from cocreate.conversations import runs
from cocreate.conversations.models import Run
from cocreate.db.threads import in_db_patiently
from cocreate.jobs import queue
from cocreate.llm.builtin.shared_engine import engine
from cocreate.llm.model_choice import configured_model
from cocreate.llm.providers import BUILTIN
from cocreate.operations.monitoring import count_run
from cocreate.server.events import Event, publish_on, run_group

logger = logging.getLogger(__name__)

# Another process starts when the server, or each process that there is, has this many runs under way.
BUSY = 10
IDLE_SECONDS = 600
# After a process has failed, as for lack of memory, no other is started for this long.
RETRY_SECONDS = 60
ENTRY = f"import django; django.setup(); from {__name__} import main; main()"


class RunnerProcess:
    """The server's handle on one."""

    no_start_before = 0.0

    def __init__(self) -> None:
        self.is_ready = self._was_ended = False
        # By the group of their events.
        self.runners: dict[str, RemoteRunner] = {}
        self._loop = asyncio.get_running_loop()
        self._messages = asyncio.Queue[list[Any]]()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", ENTRY],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._idle = self._loop.call_later(IDLE_SECONDS, self._end_if_idle)
        self._task = asyncio.create_task(self._handle(), context=contextvars.Context())
        threading.Thread(target=self._read, name="runner process", daemon=True).start()
        _processes.append(self)

    def send(self, *message: str) -> None:
        self._idle.cancel()
        self._idle = self._loop.call_later(IDLE_SECONDS, self._end_if_idle)
        assert self._process.stdin
        # If it has died, its reader says so.
        with suppress(OSError):
            _write(self._process.stdin, *message)

    def _end_if_idle(self) -> None:
        if self.runners:
            self._idle = self._loop.call_later(IDLE_SECONDS, self._end_if_idle)
        else:
            self.is_ready, self._was_ended = False, True
            self._process.kill()

    def _read(self) -> None:
        with suppress(OSError), self._process as process:
            # A line can be cut short by a kill, or come from a start-up hook that prints.
            for line in process.stdout or []:
                if line.startswith(b'["') and line.endswith(b"\n"):
                    self._loop.call_soon_threadsafe(self._messages.put_nowait, json.loads(line))
        self._loop.call_soon_threadsafe(self._messages.put_nowait, ["gone"])

    async def _handle(self) -> None:
        while True:
            match await self._messages.get():
                case ["ready"]:
                    self.is_ready = True
                case ["event", group, message]:
                    if remote := self.runners.get(group):
                        remote.receive(json.loads(message["json"]))
                    await get_channel_layer().group_send(group, message)
                case ["job", job_id]:
                    # A later sweep sends it.
                    with suppress(BrokerError):
                        await asyncio.to_thread(queue.send_job, job_id)
                case ["ended", run_id]:
                    self.runners.pop(run_group(run_id)).end()
                case ["gone"]:
                    _processes.remove(self)
                    self._idle.cancel()
                    if not self._was_ended:
                        _note_failure(f"exit code {self._process.returncode}")
                    for remote in self.runners.values():
                        remote.end()
                    return


class RemoteRunner(Runner):
    """Stands in the server for the runner in another process."""

    def __init__(self, run: Run, process: RunnerProcess) -> None:
        super().__init__(run.pk)
        self._turn = run
        self._process, self._status, self._has_ended = process, "", False
        process.runners[run_group(run.pk)] = self
        process.send("start", str(run.pk), translation.get_language() or "en")

    def receive(self, event: Event) -> None:
        if self.broadcast.tap:
            self.broadcast.tap(event)
        if event["type"] == "done":
            self._status = event["status"]

    def end(self) -> None:
        self._has_ended = True
        self.woken.set()

    async def run(self) -> None:
        while not self._has_ended:
            await self.woken.wait()
            self.woken.clear()
            if self.is_stopping and not self._has_ended:
                self._process.send("stop", str(self.run_id))
        if not self._status:
            logger.warning("A runner process failed during a run.")
            own = Run.objects.filter(pk=self.run_id)
            await in_db_patiently(runs.interrupt_lapsed, own, by=timezone.now() + runs.LEASE)
        count_run(self._turn, status=self._status or Run.Status.INTERRUPTED)


_processes: list[RunnerProcess] = []


def runner_for(run: Run) -> Runner:
    """In the least busy runner process if one is ready, and otherwise in the server."""
    conversation = run.conversation
    # The built-in model is the server's own, and a second copy would take gigabytes.
    if engine.status().state != "absent" or (conversation.model or conversation.mode.model).startswith(
        BUILTIN.id
    ):
        return TurnRunner(run)
    ready = [each for each in _processes if each.is_ready]
    own = sum(isinstance(each, TurnRunner) for each in runner.runners.values())
    load = min((len(each.runners) for each in ready), default=own)
    if load >= BUSY and len(ready) == len(_processes) < settings.CONFIG.processes - 1:
        _start_process()
    return RemoteRunner(run, min(ready, key=lambda each: len(each.runners))) if ready else TurnRunner(run)


def _start_process() -> None:
    """The turn that asks for one is saved already, and must be run whatever happens here."""
    try:
        if time.monotonic() >= RunnerProcess.no_start_before:
            RunnerProcess()
    except OSError as error:
        _note_failure(str(error))


def _note_failure(cause: str) -> None:
    logger.warning("A runner process failed (%s). No other starts for %d seconds.", cause, RETRY_SECONDS)
    RunnerProcess.no_start_before = time.monotonic() + RETRY_SECONDS


def _write(pipe: IO[bytes], *message: Any) -> None:
    pipe.write(json.dumps(message).encode() + b"\n")
    pipe.flush()


class ServerLink(BaseChannelLayer):
    """A runner process's two pipes. They are its channel layer too, since it has no subscribers of its own."""

    def __init__(self) -> None:
        super().__init__()
        # Off the standard descriptors: libraries print to the one, and on Windows a pending read of the other
        # blocks the loading of libraries.
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._stops: dict[str, asyncio.Event] = {}

    def tell(self, *message: Any) -> None:
        try:
            _write(self._out, *message)
        except OSError:
            os._exit(0)

    async def group_send(self, group: str, message: dict[str, Any]) -> None:
        self.tell("event", group, message)

    async def serve(self) -> None:
        publish_on(asyncio.get_running_loop())
        self.tell("ready")
        await asyncio.to_thread(self._read, asyncio.get_running_loop())

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        """The system closes the pipe however the server dies."""
        for line in self._in:
            loop.call_soon_threadsafe(self._obey, json.loads(line))
        os._exit(0)

    def _obey(self, message: list[str]) -> None:
        match message:
            case ["start", run_id, language]:
                self._stops[run_id] = asyncio.Event()
                with translation.override(language):
                    runner.in_background(self._take(run_id))
            case ["stop", run_id] if run_id in self._stops:
                self._stops[run_id].set()

    async def _take(self, run_id: str) -> None:
        stopped = asyncio.create_task(self._stops[run_id].wait())
        try:
            own = TurnRunner(await in_db_patiently(runner.load_turn, UUID(run_id)))
            await asyncio.wait([own.task, stopped], return_when=asyncio.FIRST_COMPLETED)
            await own.stop()
        finally:
            stopped.cancel()
            del self._stops[run_id]
            self.tell("ended", run_id)


def main() -> None:
    # A terminal or a service manager signals every process. The server decides when the runs end.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    link = ServerLink()
    channel_layers.set("default", link)
    queue.send_job = partial(link.tell, "job")
    collect_garbage_seldom()
    runner.warm_up(configured_model())
    asyncio.run(link.serve())
