"""A run's numbered events: `Broadcast` sends them, and `follow` receives them on any server."""

import asyncio
import copy
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from typing import Any
from uuid import UUID

from cocreate.conversations.models import Message, Run
from cocreate.conversations.runs import interrupt_lapsed
from cocreate.db.threads import in_db_patiently
from cocreate.documents.models import Draft
from cocreate.server.events import Event, publish, run_group, subscribe

COALESCE_SECONDS = 0.03
LONGEST_EXTRA_PAUSE = 0.25
QUIET_SECONDS = 1.5


class Observer:
    """Follows a run from inside its process. Unlike a subscriber, it sees the steps, and the run waits for it."""

    def on_event(self, event: Event) -> None:
        """Each event, before any are joined."""

    async def step_began(self, node: str) -> None:
        """A subgraph's nodes begin and end inside the node that runs it."""

    def draft_began(self, draft: Draft) -> None:
        """Its `finished` grows as it is written."""

    async def step_ended(self, update: Mapping[str, Any]) -> None:
        """Its messages are saved by now."""

    async def run_ending(self) -> None:
        """The graph has finished, failed or been stopped."""


class Broadcast:
    """Numbers and publishes events, outside the token loop, and keeps the snapshot that they add up to."""

    def __init__(self, run_id: UUID) -> None:
        self.run_id, self.observer = run_id, Observer()
        self.node: str | None = None
        self.seq = 0
        # Gets each numbered event without the channel layer.
        self.tap: Callable[[Event], None] | None = None
        # Gives what has been added to the run's translation into another protocol, which goes out with its events.
        self.translation: Callable[[], Awaitable[Event | None]] | None = None
        self.woken = asyncio.Event()
        self._snapshot: dict[str, Any] = {"messages": [], "draft": None, "progress": None}
        self._waiting: list[Event] = []
        self._has_text = False
        self._publishing = asyncio.Lock()

    def emit(self, kind: str, **fields: Any) -> None:
        event = {"type": kind, "run_id": str(self.run_id), "node": self.node, **fields}
        self.observer.on_event(event)
        last, is_text = self._waiting[-1] if self._waiting else {}, kind in ("token", "reasoning", "draft")
        self._has_text |= is_text
        if is_text and {**last, "text": ""} == {**event, "text": ""}:
            last["text"] += event["text"]
        else:
            self._waiting.append(event)
        self.woken.set()

    async def keep_publishing(self) -> None:
        """Up to the first text, events go at once. Later ones go in batches, which grow while the server is behind."""
        while True:
            await self.woken.wait()
            await asyncio.shield(self.flush())
            if not self._has_text:
                continue
            due = time.monotonic() + COALESCE_SECONDS
            await asyncio.sleep(COALESCE_SECONDS)
            await asyncio.sleep(min(4 * (time.monotonic() - due), LONGEST_EXTRA_PAUSE))

    async def flush(self) -> None:
        async with self._publishing:
            self.woken.clear()
            if self.translation and (added := await self.translation()):
                await publish(run_group(self.run_id), {"type": "translation", **added})
            while self._waiting:
                self.seq += 1
                event = {**self._waiting.pop(0), "seq": self.seq}
                self._add_to_snapshot(event)
                if self.tap:
                    self.tap(event)
                await publish(run_group(self.run_id), event)

    def snapshot(self) -> dict[str, Any]:
        """As of the event numbered `seq`."""
        return copy.deepcopy(self._snapshot)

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


def identify(run: Run) -> Event:
    """What the first event of a run, and each snapshot, says about it."""
    return {
        "conversation_id": str(run.conversation_id),
        "mode": run.conversation.mode.name,
        "message_id": str(run.message_id),
        "request_id": run.request_id,
    }


def _catch_up(run_id: UUID) -> list[Event]:
    """A snapshot and, if the run is over, its closing events."""
    run = Run.objects.select_related("conversation__mode").filter(pk=run_id).first()
    common = {"run_id": str(run_id), "node": None}
    if run is None:
        return [{**common, "type": "done", "seq": 0, "status": Run.Status.INTERRUPTED}]
    if run.has_lapsed:
        interrupt_lapsed(Run.objects.filter(pk=run_id))
        run.refresh_from_db()
    output = {"messages": [], "draft": None, "progress": None, **run.snapshot}
    closing: list[Event] = []
    if not run.is_active:
        replies = run.output.filter(role=Message.Role.ASSISTANT).exclude(content="")
        output["messages"] = [{"id": str(reply.pk), "text": reply.content} for reply in replies]
        closing = [{"type": "error", "message": run.error}] if run.error else []
        closing.append({"type": "done", "status": run.status})
    snapshot = {"type": "snapshot", "status": run.status, **output}
    snapshot |= identify(run) if run.conversation_id else {}
    return [{**common, **event, "seq": seq} for seq, event in enumerate([snapshot, *closing], run.seq)]


async def follow(run_id: UUID, *, translated: bool = False) -> AsyncGenerator[Event, None]:
    """A run's snapshot and then its events in order, ending with `done`. A snapshot stands in for any that were missed.

    With `translated`, what comes between is the run's `translation` as it arrives, and `quiet` while none does.
    """
    async with subscribe(run_group(run_id)) as inbox:
        seen, events = 0, await in_db_patiently(_catch_up, run_id)
        while True:
            for event in events:
                yield event
                if event["type"] == "done":
                    return
                seen = event.get("seq", seen)
            if live := await _receive(inbox, translated=translated):
                events = [live] if translated else await _in_order(live, seen, run_id)
                continue
            # The last events may have been lost, or the run's process may have died.
            saved = await in_db_patiently(_catch_up, run_id)
            is_news = saved[-1]["type"] == "done" or (saved[0]["seq"] > seen and not translated)
            events = saved if is_news and inbox.empty() else [{"type": "quiet"}] if translated else []


async def _receive(inbox: asyncio.Queue[Event], *, translated: bool) -> Event | None:
    """None if nothing for this reader comes in time."""
    try:
        async with asyncio.timeout(QUIET_SECONDS):
            while True:
                event = await inbox.get()
                if event["type"] == "done" or (event["type"] == "translation") == translated:
                    return event
    except TimeoutError:
        return None


async def _in_order(event: Event, seen: int, run_id: UUID) -> list[Event]:
    """The event if it is the next, nothing if it is old, and after a gap a snapshot that covers it."""
    if event["seq"] <= seen + 1:
        return [event] if event["seq"] > seen else []
    while True:
        saved = await in_db_patiently(_catch_up, run_id)
        if saved[0]["seq"] >= event["seq"] or saved[-1]["type"] == "done":
            return saved
        await asyncio.sleep(0.1)
