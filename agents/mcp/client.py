"""Calling a server that staff have added. Each call has a connection of its own, a deadline and a size limit."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from importlib.metadata import version
from typing import Any, TypeVar

import httpx2
from django.utils.translation import gettext as _
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from agents.mcp.models import McpServer
from agents.research.http_client import MEGABYTE, tls_context
from cocreate.errors import Refusal
from cocreate.text.plain import storable

T = TypeVar("T")

CONNECT_SECONDS, SECONDS = 5.0, 60.0
MOST_MEGABYTES = 4
MOST_TOOLS = 200


class ServerError(Refusal):
    """Its message can quote the server, and so is text from outside."""


class _ResponseGuard:
    """Sees each response before the library, which reads without limit and hides a refusal's status."""

    def __init__(self, deadline: asyncio.Timeout) -> None:
        self.deadline, self.received, self.status, self.problem = deadline, 0, 200, ""

    async def __call__(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self.status = response.status_code
        # A few packed kilobytes can unpack to gigabytes.
        if response.headers.get("Content-Encoding", "identity").lower() != "identity":
            self.stop(_("Its answer is compressed, which was not asked for."))
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _CountedStream(response.stream, self)

    def stop(self, problem: str) -> None:
        """The library would take an exception alone for a dropped connection, and try again."""
        self.problem = problem
        if not self.deadline.expired():
            self.deadline.reschedule(0)
        raise httpx2.ReadError(problem)


class _CountedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, guard: _ResponseGuard) -> None:
        self.stream, self.guard = stream, guard

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self.stream:
            self.guard.received += len(chunk)
            if self.guard.received > MOST_MEGABYTES * MEGABYTE:
                self.guard.stop(_("Its answer is larger than %(limit)d MB.") % {"limit": MOST_MEGABYTES})
            yield chunk

    async def aclose(self) -> None:
        await self.stream.aclose()


async def _ask(server: McpServer, question: Callable[[Client], Awaitable[T]]) -> T:
    """The library follows a redirect only within the address's own origin."""
    failed = _("The MCP server “%(name)s” failed: %(cause)s")
    if server.secret_is_unreadable:
        cause = _(
            "The saved key cannot be read, because the studio's secret key has changed. Enter it again."
        )
        raise ServerError(failed % {"name": server.name, "cause": cause})
    guard = _ResponseGuard(asyncio.timeout(SECONDS))
    http = httpx2.AsyncClient(
        headers={"Accept-Encoding": "identity"} | ({server.header: server.secret} if server.secret else {}),
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        verify=await asyncio.to_thread(tls_context),
        trust_env=False,
        event_hooks={"response": [guard]},
    )
    transport = streamable_http_client(server.url, http_client=http, max_sse_event_size=None)
    about = types.Implementation(name="cocreate", version=version("cocreate"))
    answers: list[T] = []
    try:
        async with (
            guard.deadline,
            http,
            Client(transport, client_info=about, validate_tool_results=False) as client,
        ):
            answers.append(await question(client))
    except Exception as error:
        # A call that was carried out counts, even if its session does not close well.
        if not answers:
            cause = _without_secret(_cause(error, guard), server)[:500]
            raise ServerError(failed % {"name": server.name, "cause": cause}) from None
    return answers[0]


def _cause(error: BaseException, guard: _ResponseGuard) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if guard.problem:
        return guard.problem
    if isinstance(error, TimeoutError):
        return _("It did not answer within %(seconds)g seconds.") % {"seconds": SECONDS}
    if guard.status in (401, 403):
        return _("It wants a secret, or refuses the one that is saved.")
    if guard.status >= 300:
        return _("It answered with status %(status)d (%(cause)s).") % {"status": guard.status, "cause": error}
    if isinstance(error, httpx2.HTTPError) or isinstance(error.__cause__, httpx2.HTTPError):
        return _("It cannot be reached.")
    return str(error) if isinstance(error, MCPError) else _("Its answer is not MCP.")


def _without_secret(text: str, server: McpServer) -> str:
    """A server may quote the request, and writers must not learn staff's secret."""
    key = (server.secret or "").rpartition(" ")[2]
    return storable(text.replace(key, "…") if len(key) >= 8 else text)


async def list_tools(server: McpServer) -> list[types.Tool]:
    async def all_pages(client: Client) -> list[types.Tool]:
        page = await client.list_tools()
        tools = list(page.tools)
        while page.next_cursor and page.tools and len(tools) <= MOST_TOOLS:
            page = await client.list_tools(cursor=page.next_cursor)
            tools += page.tools
        return tools

    if len(tools := await _ask(server, all_pages)) > MOST_TOOLS:
        raise ServerError(
            _("“%(name)s” has more than %(most)d tools.") % {"name": server.name, "most": MOST_TOOLS}
        )
    return tools


async def call_tool(server: McpServer, name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    """The result as text, and whether it is the tool's report of an error."""
    result = await _ask(server, lambda client: client.call_tool(name, arguments))
    text = "\n".join(map(_text_of, result.content))
    if not text and result.structured_content is not None:
        text = json.dumps(result.structured_content, ensure_ascii=False)
    return _without_secret(text, server), bool(result.is_error)


def _text_of(part: types.ContentBlock) -> str:
    match part:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink():
            return f"{part.name}: {part.uri}"
    return f"({part.type}, not shown)"
