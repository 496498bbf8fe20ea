"""The launcher of Daphne, which leaves signals and shutdown to its caller."""

import asyncio
import errno
import socket
from collections.abc import Awaitable, Callable
from typing import Any

# Importing this installs Twisted's asyncio reactor, so nothing may import a reactor before it.
from daphne import server as daphne
from daphne.endpoints import build_endpoint_description_strings

from cocreate.errors import StartupError
from cocreate.events import publish_on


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
        self._daphne = daphne.Server(
            application,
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

    def _ready(self) -> None:
        self._on_ready(self._daphne.listening_addresses[0][1])

    async def _stop(self) -> None:
        try:
            await self._before_stop()
        finally:
            self._daphne.stop()
