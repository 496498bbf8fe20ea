"""Events on the channel layer: publishing from any thread, and subscribing on the server's loop."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from uuid import UUID

from channels.layers import get_channel_layer
from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction

Event = dict[str, Any]

# The layer is not thread-safe, so other threads publish on the subscribers' loop.
_subscribers_loop: asyncio.AbstractEventLoop | None = None


def publish_on(loop: asyncio.AbstractEventLoop) -> None:
    """Until a process has named its loop or has a subscriber, it announces nothing."""
    global _subscribers_loop
    _subscribers_loop = loop


def project_group(project_id: UUID) -> str:
    return f"project.{project_id}"


def user_group(user_id: UUID) -> str:
    return f"user.{user_id}"


def run_group(run_id: UUID) -> str:
    return f"run.{run_id}"


def to_json(event: Event) -> str:
    return json.dumps(event, cls=DjangoJSONEncoder)


async def publish(group: str, event: Event) -> None:
    await get_channel_layer().group_send(group, {"type": "event", "json": to_json(event)})


def announce(group: str, event: Event) -> None:
    """Publish once the current transaction has committed."""

    def send() -> None:
        if _subscribers_loop and _subscribers_loop.is_running():
            asyncio.run_coroutine_threadsafe(publish(group, event), _subscribers_loop)

    transaction.on_commit(send)


@asynccontextmanager
async def subscribe(*groups: str, if_missed: Event | None = None) -> AsyncIterator[asyncio.Queue[Event]]:
    """`if_missed` arrives in place of the events that an outage of Redis may have lost."""
    publish_on(asyncio.get_running_loop())
    layer = get_channel_layer()
    channel = await layer.new_channel()
    inbox: asyncio.Queue[Event] = asyncio.Queue()

    async def fill() -> None:
        while True:
            message = await layer.receive(channel)
            if event := json.loads(message["json"]) if message["type"] == "event" else if_missed:
                inbox.put_nowait(event)

    for group in groups:
        await layer.group_add(group, channel)
    filling = asyncio.create_task(fill())
    try:
        yield inbox
    finally:
        filling.cancel()
        for group in groups:
            await layer.group_discard(group, channel)
