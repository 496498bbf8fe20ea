"""The channel layers. Groups are served in memory, and in a cluster Redis pub/sub joins the processes.

Nothing here waits for Redis or fails with it, so a stream on the server of its own run never notices an outage.
"""

import asyncio
import contextvars
import json
import logging
import uuid
from collections import deque
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from channels.layers import BaseChannelLayer
from redis import RedisError
from redis.asyncio import Redis
from redis.asyncio.client import PubSub

logger = logging.getLogger(__name__)

Message = dict[str, Any]

# What every subscriber gets after an outage, in which other processes' messages were lost.
MISSED = {"type": "missed"}
PING_SECONDS = 2
RETRY_SECONDS = 0.5
OUTBOX_SIZE = 10_000


class LocalChannelLayer(BaseChannelLayer):
    """For use on one event loop. A channel exists while it is in a group, and its messages must not be changed.

    Channels' own in-memory layer looks through every channel for expired messages each time that one is read.
    """

    def __init__(self) -> None:
        super().__init__()
        self.groups: dict[str, dict[str, asyncio.Queue[Message]]] = {}
        self.channels: WeakValueDictionary[str, asyncio.Queue[Message]] = WeakValueDictionary()

    async def new_channel(self) -> str:
        return uuid.uuid4().hex

    async def receive(self, channel: str) -> Message:
        return await self.channels[channel].get()

    async def group_add(self, group: str, channel: str) -> None:
        self.groups.setdefault(group, {})[channel] = self.channels.setdefault(channel, asyncio.Queue())

    async def group_discard(self, group: str, channel: str) -> None:
        self.groups[group].pop(channel)
        if not self.groups[group]:
            del self.groups[group]

    async def group_send(self, group: str, message: Message) -> None:
        for inbox in self.groups.get(group, {}).values():
            inbox.put_nowait(message)


class RedisChannelLayer(LocalChannelLayer):
    def __init__(self, url: str) -> None:
        super().__init__()
        self._redis = Redis.from_url(url, socket_timeout=3 * PING_SECONDS, socket_connect_timeout=2)
        # Pub/sub ignores the number of the database, which may be all that parts two studios.
        self._prefix = f"cocreate:{self._redis.connection_pool.connection_kwargs.get('db', 0)}:"
        self._origin = uuid.uuid4().hex
        self._outbox: deque[tuple[str, str]] = deque(maxlen=OUTBOX_SIZE)
        self._posted, self._regrouped = asyncio.Event(), asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self._is_cut_off = False

    async def group_add(self, group: str, channel: str) -> None:
        await super().group_add(group, channel)
        self._wake(self._regrouped)

    async def group_discard(self, group: str, channel: str) -> None:
        await super().group_discard(group, channel)
        self._wake(self._regrouped)

    async def group_send(self, group: str, message: Message) -> None:
        self._outbox.append((self._prefix + group, self._origin + json.dumps(message)))
        self._wake(self._posted)
        await super().group_send(group, message)

    def _wake(self, event: asyncio.Event) -> None:
        event.set()
        self._tasks = self._tasks or [
            asyncio.create_task(work, context=contextvars.Context())
            for work in (self._post(), self._listen())
        ]

    async def _post(self) -> None:
        batch: list[tuple[str, str]] = []
        while True:
            if not batch:
                await self._posted.wait()
                self._posted.clear()
                batch = list(self._outbox)
                self._outbox.clear()
            try:
                async with self._redis.pipeline(transaction=False) as pipeline:
                    for name, data in batch:
                        pipeline.publish(name, data)
                    await pipeline.execute()
                batch = []
            except RedisError:
                await asyncio.sleep(RETRY_SECONDS)

    async def _listen(self) -> None:
        while True:
            try:
                async with self._redis.pubsub() as pubsub, asyncio.TaskGroup() as tasks:
                    # Both tasks would otherwise open a connection each.
                    await pubsub.ping()
                    tasks.create_task(self._keep_subscribed(pubsub))
                    tasks.create_task(self._deliver(pubsub))
            except Exception:
                if not self._is_cut_off:
                    logger.warning(
                        "Redis is out of reach. Events of other processes are lost until it is back."
                    )
                self._is_cut_off = True
                await asyncio.sleep(RETRY_SECONDS)

    async def _keep_subscribed(self, pubsub: PubSub) -> None:
        subscribed: set[str] = set()
        while True:
            self._regrouped.clear()
            wanted = {self._prefix + group for group in self.groups}
            if wanted - subscribed:
                await pubsub.subscribe(*wanted - subscribed)
            if subscribed - wanted:
                await pubsub.unsubscribe(*subscribed - wanted)
            subscribed = wanted
            # Its answer shows that the connection lives and that the subscriptions hold.
            await pubsub.ping()
            with suppress(TimeoutError):
                async with asyncio.timeout(PING_SECONDS):
                    await self._regrouped.wait()

    async def _deliver(self, pubsub: PubSub) -> None:
        while True:
            async with asyncio.timeout(3 * PING_SECONDS):
                heard = await pubsub.get_message(ignore_subscribe_messages=True, timeout=None)
            if heard is None:
                continue
            if heard["type"] == "message":
                group, data = heard["channel"].decode().removeprefix(self._prefix), heard["data"].decode()
                if not data.startswith(self._origin):
                    await super().group_send(group, json.loads(data[len(self._origin) :]))
            elif self._is_cut_off:
                self._is_cut_off = False
                logger.warning("Redis is back.")
                for inbox in self.channels.values():
                    inbox.put_nowait(MISSED)
