"""How large a request may be, and keeping a large one out of memory. Daphne does neither."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from io import BytesIO
from typing import IO, Any

from daphne.http_protocol import WebRequest
from django.conf import settings
from django.http.cookie import parse_cookie
from django.utils.module_loading import import_string

from cocreate.db.threads import in_db

Message = dict[str, Any]

MEGABYTE = 1024 * 1024
# A little above Django's own limits, whose refusals can name the file.
SLACK = 4 * MEGABYTE
# Many clients read the answer only when they have sent everything, so up to here the rest is dropped unread.
PATIENCE = 1024 * MEGABYTE
# In a request's scope, the file that holds a large body.
BODY = "cocreate.body"


class BoundedRequest(WebRequest):
    content: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse a form too, on the event loop and with many times its size in memory.
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self.received, self.refused = 0, False
        self.most: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        self.sign_in_check: asyncio.Future[Any] | None = None
        self.large_body: IO[bytes] | None = None

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        self._check(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        self._check(self.received)
        if not self.refused:
            super().handleContentChunk(data)
        elif self.received > PATIENCE:
            self.transport.abortConnection()

    def process(self) -> Any:
        if self.refused:
            return self.transport.loseConnection()
        if self.sign_in_check:
            # Daphne would put all of it on the application's queue at once.
            self.large_body, self.content = self.content, BytesIO()
        return super().process()

    def _check(self, size: int) -> None:
        if not self.refused and size > self.most + SLACK and not self.sign_in_check and self._is_an_import():
            self.most = settings.LARGE_UPLOAD_SIZE
            self._check_sign_in()
        if not self.refused and size > self.most + SLACK:
            self._refuse("413 Content Too Large", f"The request is larger than {self.most // MEGABYTE} MB.")

    def _is_an_import(self) -> bool:
        # Twisted gives the request its method and path only once the body has come.
        path = self.channel._path.partition(b"?")[0].decode("latin-1")
        return self.channel._command == b"POST" and bool(re.fullmatch(settings.LARGE_UPLOAD_PATHS, path))

    def _check_sign_in(self) -> None:
        """Nothing more is read meanwhile, so a stranger cannot fill the disk."""
        headers = {"authorization": self._header(b"authorization")}
        find_user = import_string(settings.USER_OF_HEADERS)
        self.transport.pauseProducing()
        self.sign_in_check = asyncio.ensure_future(
            in_db(find_user, headers, parse_cookie(self._header(b"cookie")))
        )
        self.sign_in_check.add_done_callback(self._go_on)

    def _header(self, name: bytes) -> str:
        return str((self.getHeader(name) or b"").decode("latin-1"))

    def _go_on(self, check: "asyncio.Future[Any]") -> None:
        has_failed = check.cancelled() or check.exception()
        if self._disconnected or self.finished:
            return
        # A body whose last bytes had come already is the application's to refuse.
        if not (self.refused or self.large_body):
            if has_failed:
                self._refuse(
                    "503 Service Unavailable", "The database is out of reach. Try again in a moment."
                )
            elif not check.result():
                self._refuse("401 Unauthorized", "Sign in, or send a valid API token.")
        self.transport.resumeProducing()

    def _refuse(self, status: str, detail: str) -> None:
        self.refused = True
        self.content.close()
        self.content = BytesIO()
        self.requestHeaders.removeHeader(b"Expect")
        body = json.dumps({"detail": detail})
        head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nConnection: close"
        self.transport.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())


def bound_requests(factory: Any) -> None:
    build = factory.buildProtocol

    def build_bounded(address: Any) -> Any:
        protocol = build(address)
        protocol.requestFactory = BoundedRequest
        return protocol

    factory.buildProtocol = build_bounded


def with_large_bodies(application: Any) -> Any:
    """The application gets a large body block by block, ahead of the empty one that Daphne sends."""

    def run(scope: Message, receive: Callable[[], Awaitable[Message]], send: Any) -> Any:
        body: IO[bytes] | None = scope.pop(BODY, None)
        if body is None:
            return application(scope, receive, send)
        body.seek(0)

        async def receive_from_disk() -> Message:
            if not body.closed and (block := await asyncio.to_thread(body.read, MEGABYTE)):
                return {"type": "http.request", "body": block, "more_body": True}
            body.close()
            return await receive()

        return application(scope, receive_from_disk, send)

    return run
