"""What the sockets of a project share: who may connect and stay, and how a refusal is answered."""

import asyncio
import logging
from abc import abstractmethod
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.http import HttpRequest
from django.utils import translation
from django.utils.translation import gettext as _
from pydantic import ValidationError

from cocreate.accounts.auth import user_of_socket
from cocreate.accounts.models import User
from cocreate.db.threads import in_db
from cocreate.errors import DATABASE_OUT, Refusal, explained
from cocreate.projects.actions import projects_of
from cocreate.server.events import to_json
from cocreate.text.plain import describe_errors
from cocreate.token_limits import require_writing
from cocreate.web.api_input import parse_json

logger = logging.getLogger(__name__)

SIGNED_OUT = 4401
TRY_AGAIN = 4503
LOGIN_CHECK_SECONDS = 3


class MemberSocket(AsyncWebsocketConsumer):
    # Events come through `subscribe`, not through a channel of the consumer's own.
    channel_layer_alias = "unused"

    async def __call__(self, *connection: Any) -> None:
        async with AsyncExitStack() as self.cleanup:
            await super().__call__(*connection)

    async def dispatch(self, message: dict[str, Any]) -> None:
        # The stock method first waits for the one thread that all consumers share.
        await getattr(self, message["type"].replace(".", "_"))(message)

    async def connect(self) -> None:
        self.headers = {
            name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]
        }
        self.project_id: UUID = self.scope["url_route"]["kwargs"].get("project_id")
        user = await in_db(self._member) if self._same_origin() else None
        if user is None:
            await self.close()
            return
        self.user = user
        self.tasks: set[asyncio.Task[None]] = set()
        self._speak_the_users_language()
        self.cleanup.callback(lambda: [task.cancel() for task in self.tasks])
        await self.opened()
        self.spawn(self._watch_login())

    @abstractmethod
    async def opened(self) -> None:
        """Subscribes, and then accepts."""

    @abstractmethod
    async def obey(self, message: dict[str, Any]) -> None:
        """A `Refusal` goes back to the sender."""

    async def _watch_login(self) -> None:
        """A token can end without an event, as when a command in another process sets the password."""
        while True:
            await asyncio.sleep(LOGIN_CHECK_SECONDS)
            # A reply keeps streaming while the database is out.
            with suppress(*DATABASE_OUT):
                if not await self.still_member():
                    return

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        message: dict[str, Any] = {}
        try:
            message = _parse(text_data)
            require_writing()
            await self.obey(message)
        except ValidationError as error:
            await self._refuse(message, Refusal(describe_errors(error.errors())))
        except Refusal as refusal:
            await self._refuse(message, refusal)
        except Exception as error:
            if not (outage := explained(error)):
                raise
            await self._refuse(message, outage)

    async def _refuse(self, message: dict[str, Any], refusal: Refusal) -> None:
        event = {"message": str(refusal), "status": refusal.status, "request_id": message.get("request_id")}
        await self.send(to_json({"type": "error", **event}))

    def spawn(self, work: Coroutine[None, None, None], name: str | None = None) -> None:
        task = asyncio.create_task(work, name=name)
        self.tasks.add(task)
        task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            # Left open, the socket would hear nothing more. The client reconnects and catches up.
            logger.warning("A socket was closed: %r", error)
            self.closing = asyncio.create_task(self.close(TRY_AGAIN))

    def _same_origin(self) -> bool:
        """Browsers send cookies to a socket from any site's page. Other clients send no Origin."""
        origin = self.headers.get("origin")
        if origin is None or origin in settings.CSRF_TRUSTED_ORIGINS:
            return True
        return bool(urlsplit(origin).netloc == self.headers.get("host"))

    def _member(self) -> User | None:
        user = user_of_socket(self.headers, self.scope["cookies"])
        return user if user and projects_of(user).filter(pk=self.project_id).exists() else None

    async def still_member(self) -> bool:
        if await in_db(self._member):
            return True
        await self.close(SIGNED_OUT)
        return False

    def _speak_the_users_language(self) -> None:
        request = HttpRequest()
        request.COOKIES = self.scope["cookies"]
        request.META["HTTP_ACCEPT_LANGUAGE"] = self.headers.get("accept-language", "")
        translation.activate(translation.get_language_from_request(request))


def _parse(text: str | None) -> dict[str, Any]:
    try:
        message = parse_json(text or "")
    except ValueError:
        message = None
    if not isinstance(message, dict):
        raise Refusal(_("A message must be a JSON object."))
    return message
