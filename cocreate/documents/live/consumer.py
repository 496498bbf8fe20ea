"""The live socket of a project: the updates of its documents, and where its members' cursors are."""

import asyncio
import secrets
import time
from typing import Annotated, Any
from uuid import UUID
from weakref import WeakValueDictionary

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from cocreate.accounts.auth import user_of_socket
from cocreate.accounts.rate_limits import count_change
from cocreate.db.threads import in_db
from cocreate.documents.live.api import UpdateIn
from cocreate.documents.live.editing import Receipt, store_update
from cocreate.documents.live.tasks import save_soon
from cocreate.documents.live.updates import live_group
from cocreate.errors import Forbidden, Refusal
from cocreate.projects.sockets import MemberSocket
from cocreate.server.events import Event, project_group, publish, subscribe, to_json

# Keys are not counted against the limit of changes, since counting is a write. Anything larger is.
LARGEST_UNCOUNTED = 2048
# Past this, a socket's messages wait their turn.
MESSAGES_A_SECOND = 100

# Updates of one document wait here, and not in the few threads that reach the database.
_turns: WeakValueDictionary[UUID, asyncio.Lock] = WeakValueDictionary()

Position = Annotated[str, Field(max_length=64, pattern="^[A-Za-z0-9+/=]+$")]


class UpdateMessage(UpdateIn):
    document_id: UUID


class CursorMessage(BaseModel):
    document_id: UUID | None
    anchor: Position | None = None
    head: Position | None = None
    # Asks the others to say where they are.
    is_new: bool = False


class LiveConsumer(MemberSocket):
    async def opened(self) -> None:
        self.sender = secrets.token_hex(8)
        self.next_turn = 0.0
        groups = live_group(self.project_id), project_group(self.project_id)
        inbox = await self.cleanup.enter_async_context(subscribe(*groups, if_missed={"type": "resync"}))
        self.cleanup.push_async_callback(self._publish_cursor, CursorMessage(document_id=None))
        await self.accept()
        self.spawn(self._forward(inbox))

    async def obey(self, message: dict[str, Any]) -> None:
        now = time.monotonic()
        self.next_turn = max(self.next_turn, now - 1) + 1 / MESSAGES_A_SECOND
        if self.next_turn > now:
            await asyncio.sleep(self.next_turn - now)
        match message.pop("type", None):
            case "update":
                body = UpdateMessage.model_validate(message)
                async with _turns.setdefault(body.document_id, asyncio.Lock()):
                    receipt = await in_db(self._store, body)
                save_soon(body.document_id)
                answer = {"type": "stored", "request_id": message.get("request_id"), **receipt._asdict()}
                await self.send(to_json(answer))
            case "cursor":
                await self._publish_cursor(CursorMessage.model_validate(message))
            case _:
                raise Refusal(_("A message's type is update or cursor."))

    def _store(self, body: UpdateMessage) -> Receipt:
        if not user_of_socket(self.headers, self.scope["cookies"]):
            raise Forbidden(_("Sign in, or send a valid API token."))
        if len(body.update) > LARGEST_UNCOUNTED:
            count_change(self.user)
        return store_update(
            user=self.user,
            document_id=body.document_id,
            member_id=body.member_id,
            epoch=body.epoch,
            data=body.update,
        )

    async def _publish_cursor(self, cursor: CursorMessage) -> None:
        who = {"sender": self.sender, "user_id": self.user.pk, "name": str(self.user)}
        await publish(live_group(self.project_id), {"type": "cursor", **cursor.model_dump(), **who})

    async def _forward(self, inbox: asyncio.Queue[Event]) -> None:
        """Asking the database before each key would be too slow. Whatever ends a membership sends an event."""
        while event := await inbox.get():
            if event["type"] in ("members", "project", "resync") and not await self.still_member():
                return
            if event["type"] in ("update", "cursor", "resync") and event.get("sender") != self.sender:
                await self.send(to_json(event))
