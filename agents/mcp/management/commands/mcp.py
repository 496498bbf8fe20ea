"""`cocreate mcp`: MCP over standard input and output.

It hands each message to the studio's `/mcp`, since only the studio's own process can show a change on open pages.
So it needs neither Django's apps nor the `mcp` package, unless the studio on this machine is not running.
"""

import asyncio
import json
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import httpx
from django.core.management.base import BaseCommand, CommandParser

from cocreate.config.environment import read_config
from cocreate.errors import StartupError
from cocreate.server.address import running_address

# Where a message of the protocol's newer revisions names its own. The older ones agree on it in `initialize`.
VERSION = "io.modelcontextprotocol/protocolVersion"
PARSE_ERROR, SERVER_ERROR = -32700, -32000


class Command(BaseCommand):
    help = "Serve MCP over standard input, as the user whose API token is in COCREATE_TOKEN."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--url", help="the studio's address; by default, the one on this machine")

    def handle(self, *args: Any, url: str | None, **options: Any) -> None:
        token = os.environ.get("COCREATE_TOKEN", "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise StartupError("Set COCREATE_TOKEN to an API token. Make one under Settings, API tokens.")
        if url is not None and not url.startswith(("http://", "https://")):
            raise StartupError("--url must begin with http:// or https://.")
        folder = None if url else read_config().cocreate_data_dir.expanduser()
        if folder and not folder.is_dir():
            raise StartupError(f"There is no studio in {folder}. Set COCREATE_DATA_DIR, or give --url.")
        asyncio.run(Relay(token, url or "", folder).serve())


@cache
def _own_application() -> Any:
    from cocreate.asgi import application
    from cocreate.db.migrate import migrate

    migrate()
    return application


class Relay:
    def __init__(self, token: str, url: str, folder: Path | None) -> None:
        self.url, self.folder = url, folder
        self.headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }
        self.starting = asyncio.Lock()

    async def serve(self) -> None:
        # Reading the certificates takes longer than the rest of the start, and a proxy cannot reach this machine.
        is_secure = self.url.startswith("https://")
        async with (
            httpx.AsyncClient(timeout=60, verify=is_secure, trust_env=is_secure) as self.client,
            asyncio.TaskGroup() as tasks,
        ):
            while line := await asyncio.to_thread(sys.stdin.buffer.readline):
                if line.strip():
                    tasks.create_task(self.relay(line))

    async def relay(self, line: bytes) -> None:
        try:
            message = json.loads(line)
            headers = self.headers | _routing(message)
        except (ValueError, AttributeError, RecursionError):
            _write(_error(PARSE_ERROR, "That line is no JSON-RPC message."))
            return
        # Without a session, a notification has nothing to act on.
        if "id" not in message or "method" not in message:
            return
        try:
            answer = _answer_in(await self.post(line, headers))
        except (httpx.HTTPError, httpx.InvalidURL, StartupError) as error:
            answer = _error(SERVER_ERROR, f"Cocreate cannot be reached: {str(error) or type(error).__name__}")
        if agreed := message["method"] == "initialize" and answer.get("result", {}).get("protocolVersion"):
            self.headers["MCP-Protocol-Version"] = agreed
        _write({**answer, "id": message["id"]})

    async def post(self, line: bytes, headers: dict[str, str]) -> httpx.Response:
        if not self.folder:
            address = self.url.rstrip("/").removesuffix("/mcp")
            return await self.client.post(f"{address}/mcp", content=line, headers=headers)
        # Read each time, since the studio may have been started on another port meanwhile.
        if address := running_address(self.folder):
            with suppress(httpx.ConnectError):
                return await self.client.post(f"{address}mcp", content=line, headers=headers)
        async with self.starting:
            application = await asyncio.to_thread(_own_application)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(application)) as own:
            return await own.post("http://127.0.0.1/mcp", content=line, headers=headers)


def _routing(message: Any) -> dict[str, str]:
    """Over HTTP, the newer revisions repeat these parts of a message in headers."""
    params = message.get("params") or {}
    if not (version := (params.get("_meta") or {}).get(VERSION)):
        return {}
    named = {
        "MCP-Protocol-Version": version,
        "Mcp-Method": message.get("method"),
        "Mcp-Name": params.get("name"),
    }
    return {name: value for name, value in named.items() if isinstance(value, str) and value.isascii()}


def _answer_in(response: httpx.Response) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(answer := response.json(), dict) and "jsonrpc" in answer:
            return answer
    problem = (
        f"{response.url} answered with status {response.status_code}, and not as Cocreate's MCP server does."
    )
    return _error(SERVER_ERROR, problem)


def _error(code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}


def _write(message: dict[str, Any]) -> None:
    sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
    sys.stdout.buffer.flush()
