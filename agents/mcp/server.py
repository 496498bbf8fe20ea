"""The MCP server. It keeps no session, so any server of a cluster can answer any request."""

import logging
from functools import cache
from importlib.metadata import version
from typing import Any

import httpx
from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from langchain_core.utils.json_schema import dereference_refs
from mcp import types
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import ValidationError

from agents.mcp.server_tools import SERVED, Forget, ServedTool
from cocreate.accounts.models import User
from cocreate.accounts.rate_limits import count_change
from cocreate.errors import Refusal, explained
from cocreate.text.plain import describe_errors
from cocreate.text.prompts import prompt
from cocreate.token_limits import limits, require_writing

logger = logging.getLogger(__name__)

VERSION = version("cocreate")


@cache
def _described(tool: type[ServedTool]) -> types.Tool:
    # Some clients cannot follow a reference.
    schema = dereference_refs(tool.model_json_schema())
    description = " ".join(schema.pop("description").split())
    schema.pop("$defs", None)
    hints = types.ToolAnnotations(
        read_only_hint=not tool.changes, destructive_hint=tool is Forget, open_world_hint=False
    )
    return types.Tool(
        name=tool.id, title=tool.title, description=description, input_schema=schema, annotations=hints
    )


def _run(user: User, name: str, arguments: dict[str, Any]) -> str:
    if name not in SERVED:
        message = _("There is no tool %(name)s. The tools are: %(tools)s.")
        raise Refusal(message % {"name": name, "tools": ", ".join(SERVED)})
    if SERVED[name].changes:
        require_writing()
        count_change(user)
    try:
        tool = SERVED[name].model_validate(arguments)
    except ValidationError as error:
        problems = {"tool": name, "problems": describe_errors(error.errors())}
        raise Refusal(_("Wrong arguments for %(tool)s: %(problems)s") % problems) from error
    return tool.run(user)


def _server(user: User) -> Server[Any]:
    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        offered = [each for each in SERVED.values() if not (each.changes and limits.get().read_only)]
        return types.ListToolsResult(tools=list(map(_described, offered)))

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            # On the request's own thread. `remember` may wait for the model, which needs the database's few.
            text = await sync_to_async(_run)(user, params.name, params.arguments or {})
        except Exception as error:
            if not (refusal := error if isinstance(error, Refusal) else explained(error)):
                logger.exception("An MCP tool failed.")
            text = str(refusal or _("Something went wrong in Cocreate. The server's log has the details."))
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=text)])

    return Server(
        "cocreate",
        title="Cocreate",
        version=VERSION,
        instructions=prompt(__file__, "instructions"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def answer(request: HttpRequest, user: User) -> HttpResponse:
    """The library speaks ASGI. It is given the request only after Django has checked its host, size and token."""
    body = request.body
    headers = [(name.encode(), value.encode(errors="replace")) for name, value in request.headers.items()]
    sent = httpx.Request("POST", f"http://studio{request.path}", headers=headers, content=body)
    manager = StreamableHTTPSessionManager(
        _server(user), stateless=True, json_response=True, max_request_body_size=len(body) + 1
    )
    async with manager.run():
        answered = await httpx.ASGITransport(manager.handle_request).handle_async_request(sent)
    return HttpResponse(await answered.aread(), status=answered.status_code, headers=dict(answered.headers))
