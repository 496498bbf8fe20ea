"""The sending end of a run's events."""

import asyncio
import copy
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any
from uuid import UUID

from cocreate.documents.models import Draft
from cocreate.server.events import Event, publish, run_group

COALESCE_SECONDS = 0.03
LONGEST_EXTRA_PAUSE = 0.25


async def keep_flushing(woken: asyncio.Event, flush: Callable[[], Awaitable[None]]) -> None:
    """The first event goes at once, and later ones in batches, which grow while the server is behind."""
    while True:
        await woken.wait()
        await asyncio.shield(flush())
        due = time.monotonic() + COALESCE_SECONDS
        await asyncio.sleep(COALESCE_SECONDS)
        await asyncio.sleep(min(4 * (time.monotonic() - due), LONGEST_EXTRA_PAUSE))


class Observer:
    """Follows a run from inside its process. Unlike a subscriber, it sees the steps, and the run waits for it."""

    def hear(self, event: Event) -> None:
        """Each event, before any are joined."""

    async def step_began(self, node: str) -> None:
        """A subgraph's nodes begin and end inside the node that runs it."""

    def draft_began(self, draft: Draft) -> None:
        """Its `finished` grows as it is written."""

    async def step_ended(self, update: Mapping[str, Any]) -> None:
        """Its messages are saved by now."""


class Broadcast:
    """Numbers and publishes events, outside the token loop, and keeps the snapshot that they add up to."""

    def __init__(self, run_id: UUID, observer: Observer | None = None) -> None:
        self.run_id, self.observer = run_id, observer or Observer()
        self.node: str | None = None
        self.seq = 0
        # Gets each numbered event without the channel layer.
        self.tap: Callable[[Event], None] | None = None
        self._snapshot: dict[str, Any] = {"messages": [], "draft": None, "progress": None}
        self._waiting: list[Event] = []
        self._woken = asyncio.Event()
        self._publishing = asyncio.Lock()

    def emit(self, kind: str, **fields: Any) -> None:
        event = {"type": kind, "run_id": str(self.run_id), "node": self.node, **fields}
        self.observer.hear(event)
        last = self._waiting[-1] if self._waiting else {}
        if kind in ("token", "reasoning", "draft") and {**last, "text": ""} == {**event, "text": ""}:
            last["text"] += event["text"]
        else:
            self._waiting.append(event)
        self._woken.set()

    async def keep_publishing(self) -> None:
        await keep_flushing(self._woken, self.flush)

    async def flush(self) -> None:
        async with self._publishing:
            self._woken.clear()
            while self._waiting:
                self.seq += 1
                event = {**self._waiting.pop(0), "seq": self.seq}
                self._add_to_snapshot(event)
                if self.tap:
                    self.tap(event)
                await publish(run_group(self.run_id), event)

    def checkpoint(self) -> dict[str, Any]:
        return {"snapshot": copy.deepcopy(self._snapshot), "seq": self.seq}

    def _add_to_snapshot(self, event: Event) -> None:
        snapshot = self._snapshot
        snapshot["progress"] = None
        match event["type"]:
            case "token" | "reasoning":
                replies = snapshot["messages"]
                if not replies or replies[-1]["id"] != event["message_id"]:
                    replies.append({"id": event["message_id"], "text": ""})
                part = "text" if event["type"] == "token" else "reasoning"
                replies[-1][part] = replies[-1].get(part, "") + event["text"]
            case "draft":
                before = snapshot["draft"]["text"] if snapshot["draft"] and not event.get("replace") else ""
                place = {key: event[key] for key in ("document_id", "start", "end", "note")}
                snapshot["draft"] = {**place, "text": before + event["text"]}
            case "tool":
                snapshot["draft"] = None
            case "progress":
                snapshot["progress"] = {"text": event["text"], "fraction": event["fraction"]}
