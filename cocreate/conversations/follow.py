"""The receiving end of a run's events, for the socket and the REST stream alike."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from uuid import UUID

from cocreate.conversations.models import Message, Run
from cocreate.db.threads import in_db_patiently
from cocreate.server.events import Event, run_group, subscribe

QUIET_SECONDS = 1.5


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
    output = {"messages": [], "draft": None, "progress": None, **run.snapshot}
    closing: list[Event] = []
    if not run.is_active:
        replies = run.output.filter(role=Message.Role.ASSISTANT).exclude(content="")
        output["messages"] = [{"id": str(reply.pk), "text": reply.content} for reply in replies]
        closing = [{"type": "error", "message": run.error}] if run.error else []
        closing.append({"type": "done", "status": run.status})
    snapshot = {"type": "snapshot", "status": run.status, **identify(run), **output}
    return [{**common, **event, "seq": seq} for seq, event in enumerate([snapshot, *closing], run.seq)]


async def follow(
    run_id: UUID, *, subscribed: Callable[[], None] | None = None
) -> AsyncGenerator[Event, None]:
    """A run's events in order, ending with `done`. A snapshot stands in for any that were missed.

    `subscribed` is for a caller that holds the run back until it is called, so that nothing can be missed.
    """
    async with subscribe(run_group(run_id)) as inbox:
        seen = 0
        if subscribed:
            subscribed()
        events = [] if subscribed else await in_db_patiently(_catch_up, run_id)
        while True:
            for event in events:
                yield event
                if event["type"] == "done":
                    return
                seen = event["seq"]
            events = await _after(seen, run_id, inbox)


async def _after(seen: int, run_id: UUID, inbox: asyncio.Queue[Event]) -> list[Event]:
    event = None
    with suppress(TimeoutError):
        async with asyncio.timeout(QUIET_SECONDS):
            event = await inbox.get()
    if event is None:
        # The last events may have been lost, or the run's process may have died.
        saved = await in_db_patiently(_catch_up, run_id)
        return saved if inbox.empty() and (saved[0]["seq"] > seen or saved[-1]["type"] == "done") else []
    if event["seq"] <= seen + 1:
        return [event] if event["seq"] > seen else []
    while True:
        saved = await in_db_patiently(_catch_up, run_id)
        if saved[0]["seq"] >= event["seq"] or saved[-1]["type"] == "done":
            return saved
        await asyncio.sleep(0.1)
