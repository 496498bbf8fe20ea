"""The sending end of a run's stream. Its frames are numbered, so that a reader can tell if it missed any."""

import asyncio
from typing import Any
from uuid import UUID

from agents.protocol.models import Frame, ThreadRun
from agents.protocol.wire import Json
from cocreate.conversations.broadcast import keep_flushing
from cocreate.db.threads import in_db
from cocreate.server.events import publish, to_json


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
