"""A run's stream as numbered server-sent events."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.protocol import runs
from agents.protocol.models import Frame, ThreadRun
from agents.protocol.schemas import Json
from cocreate.conversations.run_events import keep_flushing
from cocreate.db.threads import in_db
from cocreate.server.events import Event, publish, subscribe, to_json


def stream_group(run_id: UUID) -> str:
    return f"stream.{run_id}"


def frame(event: str, data: Any, id: str = "") -> str:
    return f"event: {event}\r\ndata: {to_json(data)}\r\n" + (f"id: {id}\r\n\r\n" if id else "\r\n")


async def publish_end(run_id: UUID, *, count: int = 0, output: Json | None = None) -> None:
    await publish(stream_group(run_id), {"type": "end", "count": count, "output": output})


class Outlet:
    def __init__(self, run: ThreadRun) -> None:
        self.run = run
        self.count = 0
        self._waiting: list[tuple[int, str]] = []
        self._woken = asyncio.Event()
        self._publishing = asyncio.Lock()

    def send(self, event: str, data: Any) -> None:
        self.count += 1
        id = f"{int(self.run.created_at.timestamp() * 1000)}-{self.count}" if self.run.is_resumable else ""
        self._waiting.append((self.count, frame(event, data, id)))
        self._woken.set()

    async def keep_publishing(self) -> None:
        await keep_flushing(self._woken, self.flush)

    async def flush(self) -> None:
        async with self._publishing:
            self._woken.clear()
            if not (frames := list(self._waiting)):
                return
            if self.run.is_resumable:
                rows = [Frame(run_id=self.run.pk, number=number, text=text) for number, text in frames]
                await in_db(Frame.objects.bulk_create, rows)
            del self._waiting[: len(frames)]
            await publish(stream_group(self.run.pk), {"type": "frames", "frames": frames})


SILENCE_SECONDS = 2.0
HEARTBEAT = ": heartbeat\r\n\r\n"


async def _news(run: ThreadRun, subscribed: Callable[[], None]) -> AsyncGenerator[Event, None]:
    """First `joined`, then what the run publishes, with `silence` whenever there is none. The last is an `end`."""

    async def is_over() -> bool:
        return not ((now := await in_db(runs.reread, run.pk)) and now.is_open)

    async with subscribe(stream_group(run.pk)) as inbox:
        was_over = await is_over()
        subscribed()
        yield {"type": "joined"}
        # Its end was published before the subscription, or is lost, or its server has died.
        while not (was_over and inbox.empty()):
            try:
                event = await asyncio.wait_for(inbox.get(), SILENCE_SECONDS)
            except TimeoutError:
                event, was_over = {"type": "silence"}, await is_over()
            yield event
            if event["type"] == "end":
                return
        yield {"type": "end", "count": 0, "output": None}


async def frames_of(
    run: ThreadRun, *, after: int | None, subscribed: Callable[[], None]
) -> AsyncGenerator[str, None]:
    """From the one that follows the number `after` or, without that, from whichever comes next."""
    async with aclosing(_news(run, subscribed)) as news:
        async for event in news:
            frames = event.get("frames", [])
            reached = frames[0][0] - 1 if frames else event.get("count", 0)
            after = reached if after is None and event["type"] in ("frames", "end") else after
            if after is not None and run.is_resumable and (reached > after or not frames):
                frames = [*await in_db(_kept, run, after), *frames]
            elif after is not None and reached > after:
                message = _("Part of this stream was lost. The run goes on: read the thread's state.")
                yield frame("error", {"error": "StreamBroken", "message": message})
                return
            for number, text in frames:
                if number > (after or 0):
                    after = number
                    yield text
            if event["type"] == "silence":
                yield HEARTBEAT


def _kept(run: ThreadRun, after: int) -> list[tuple[int, str]]:
    return list(Frame.objects.filter(run=run.pk, number__gt=after).values_list("number", "text"))


async def waiting_for(run: ThreadRun, subscribed: Callable[[], None]) -> AsyncGenerator[Json | None, None]:
    """None now and then while the run goes on, and at last the event of its end."""
    async with aclosing(_news(run, subscribed)) as news:
        async for event in news:
            if event["type"] in ("silence", "end"):
                yield event if event["type"] == "end" else None
