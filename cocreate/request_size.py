"""Refusing a huge request at the door. Daphne would take in all of it before Django could."""

import json
from io import BytesIO
from typing import Any

from daphne.http_protocol import WebRequest
from django.conf import settings

MEGABYTE = 1024 * 1024
# A little above Django's own limits, whose refusals can name the file.
SLACK = 4 * MEGABYTE
# Many clients read the answer only when they have sent everything, so up to here the rest is dropped unread.
PATIENCE = 1024 * MEGABYTE


class BoundedRequest(WebRequest):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse a form too, on the event loop and with many times its size in memory.
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self.received, self.refused = 0, False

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
        return self.transport.loseConnection() if self.refused else super().process()

    def _check(self, size: int) -> None:
        most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if self.refused or size <= most + SLACK:
            return
        self.refused = True
        self.content.close()
        self.content: Any = BytesIO()
        self.requestHeaders.removeHeader(b"Expect")
        body = json.dumps({"detail": f"The request is larger than {most // MEGABYTE} MB."})
        head = "HTTP/1.1 413 Content Too Large\r\nContent-Type: application/json\r\nConnection: close"
        self.transport.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())


def bound_requests(factory: Any) -> None:
    build = factory.buildProtocol

    def build_bounded(address: Any) -> Any:
        protocol = build(address)
        protocol.requestFactory = BoundedRequest
        return protocol

    factory.buildProtocol = build_bounded
