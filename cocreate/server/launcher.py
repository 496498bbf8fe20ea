"""The launcher of Daphne, which leaves signals and shutdown to its caller."""

import asyncio
import errno
import gc
import socket
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

# Importing this installs Twisted's asyncio reactor, so nothing may import a reactor before it.
from daphne import server as daphne
from daphne.endpoints import build_endpoint_description_strings
from daphne.http_protocol import WebRequest

from cocreate.errors import StartupError
from cocreate.server.events import publish_on
from cocreate.server.request_bodies import BODY, bound_requests, with_large_bodies

# Past this many bytes a sender waits, and a client that then reads nothing for this long is cut off.
MOST_UNSENT = 1024 * 1024
STALL_SECONDS = 30.0
LAST_REQUESTS_SECONDS = 5
BYTES_BETWEEN_COLLECTIONS = 8 * 1024 * 1024


def check_address(host: str, port: int) -> None:
    if not 0 <= port <= 65535:
        raise StartupError(f"--port must be between 0 and 65535, not {port}.")
    try:
        family = (
            socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0] if ":" in host else socket.AF_INET
        )
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StartupError(f"Port {port} is in use. Choose another with --port.") from error
        raise StartupError(f"Cannot listen on {host}, port {port}: {error.strerror}") from error


class Daphne(daphne.Server):
    """The stock server keeps in memory whatever a client does not read."""

    ports: tuple[Any, ...] = ()
    uncollected = 0

    def listen_success(self, port: Any) -> None:
        self.ports += (port,)
        super().listen_success(port)

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        return super().create_application(protocol, {**scope, BODY: getattr(protocol, "large_body", None)})

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        await self._room_in(protocol.transport)
        await super().handle_reply(protocol, message)
        is_start = message["type"] == "http.response.start"
        self._collect_after(protocol.received if is_start else len(message.get("body", b"")))

    def _collect_after(self, size: int) -> None:
        """Django leaves each request and its response in reference cycles, bodies and all.

        Python collects by the number of objects, so it would let hundreds of them pile up, however large.
        """
        self.uncollected += size
        if self.uncollected > BYTES_BETWEEN_COLLECTIONS:
            self.uncollected = 0
            gc.collect()

    async def _room_in(self, transport: Any) -> None:
        least, deadline = sys.maxsize, 0.0
        while (unsent := _unsent(transport)) > MOST_UNSENT:
            if unsent < least:
                least, deadline = unsent, time.monotonic() + STALL_SECONDS
            elif time.monotonic() > deadline:
                transport.abortConnection()
            await asyncio.sleep(0.01)

    async def finish_requests(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(LAST_REQUESTS_SECONDS):
                while True:
                    # First, because the last events of a run are still on their way to its sockets.
                    await asyncio.sleep(0.2)
                    if not any(map(self._is_answering, self.connections)):
                        return

    def _is_answering(self, protocol: Any) -> bool:
        is_open = "disconnected" not in self.connections[protocol]
        return isinstance(protocol, WebRequest) and (is_open or bool(_unsent(protocol.transport)))


def _unsent(transport: Any) -> int:
    if transport is None or transport.disconnected:
        return 0
    return int(len(transport.dataBuffer) - transport.offset + transport._tempDataLen)


class WebServer:
    def __init__(
        self,
        application: Any,
        host: str,
        port: int,
        *,
        on_ready: Callable[[int], None],
        before_stop: Callable[[], Awaitable[None]],
    ) -> None:
        self._on_ready = on_ready
        self._before_stop = before_stop
        self._daphne = Daphne(
            with_large_bodies(application),
            endpoints=build_endpoint_description_strings(host=host, port=port),
            signal_handlers=False,
            ready_callable=lambda: daphne.twisted_loop.call_soon(self._ready),
        )

    def run(self) -> None:
        """Serve until `stop`."""
        publish_on(daphne.twisted_loop)
        self._daphne.run()
        if self._daphne.abort_start:
            raise StartupError("The port was taken while Cocreate started. Choose another with --port.")

    def stop(self) -> None:
        """Safe in a signal handler and from any thread."""
        asyncio.run_coroutine_threadsafe(self._stop(), daphne.twisted_loop)

    def stop_after(self, finish_work: Callable[[], Awaitable[None]]) -> None:
        """Like `stop`, but first it only stops listening, and lets the work and the requests under way end."""
        asyncio.run_coroutine_threadsafe(self._drain(finish_work), daphne.twisted_loop)

    async def _drain(self, finish_work: Callable[[], Awaitable[None]]) -> None:
        try:
            for port in self._daphne.ports:
                port.stopListening()
            await finish_work()
            await self._before_stop()
            await self._daphne.finish_requests()
        finally:
            self._daphne.stop()

    def _ready(self) -> None:
        bound_requests(self._daphne.http_factory)
        self._on_ready(self._daphne.listening_addresses[0][1])

    async def _stop(self) -> None:
        try:
            await self._before_stop()
        finally:
            self._daphne.stop()
