"""Puts replies ahead of background work, which on one CPU would otherwise halve their speed."""

import asyncio
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(eq=False)
class Caller:
    loop: asyncio.AbstractEventLoop
    wake: asyncio.Event = field(default_factory=asyncio.Event)
    call: asyncio.Task[Any] | None = None
    interrupted: bool = False

    def tell(self, callback: Callable[[], object]) -> None:
        # A loop that was closed with the caller still in it must not make a reply fail.
        with suppress(RuntimeError):
            self.loop.call_soon_threadsafe(callback)


class PriorityGate:
    """Shared between threads, each with its own event loop."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._replies = 0
        self._queue: deque[Caller] = deque()

    @property
    def is_busy(self) -> bool:
        return bool(self._replies or self._queue)

    @contextmanager
    def reply(self) -> Iterator[None]:
        """Never blocks. Awaiting background() inside it would wait for ever."""
        with self._lock:
            self._replies += 1
            # Only once: a second cancellation would cut short the closing of the call's connection.
            if self._queue and (first := self._queue[0]).call and not first.interrupted:
                first.interrupted = True
                first.tell(first.call.cancel)
        try:
            yield
        finally:
            with self._lock:
                self._replies -= 1
                self._wake_first()

    async def background(self, make_coroutine: Callable[[], Awaitable[T]]) -> T:
        """Runs calls singly, in order of arrival, between replies. A call must be safe to start again."""
        caller = Caller(asyncio.get_running_loop())
        task = asyncio.current_task()
        assert task

        async def call() -> T:
            return await make_coroutine()

        with self._lock:
            self._queue.append(caller)
        try:
            while True:
                running = None
                with self._lock:
                    caller.wake.clear()
                    if not self._replies and self._queue[0] is caller:
                        running = asyncio.create_task(call())
                    caller.call, caller.interrupted = running, False
                if running is None:
                    await caller.wake.wait()
                    continue
                try:
                    return await running
                except asyncio.CancelledError:
                    if task.cancelling() or not caller.interrupted:
                        raise
        finally:
            with self._lock:
                self._queue.remove(caller)
                self._wake_first()

    def _wake_first(self) -> None:
        if self._queue:
            self._queue[0].tell(self._queue[0].wake.set)
