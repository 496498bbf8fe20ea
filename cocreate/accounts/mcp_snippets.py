"""What to paste into another program, so that it connects to the studio over MCP."""

import json
import sys
from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest
from django.utils.translation import gettext as _

from cocreate.accounts.sign_up import is_at_this_machine
from cocreate.web.http import public_address


class Snippet(NamedTuple):
    program: str
    where: str
    text: str


def mcp_address(request: HttpRequest) -> str:
    return public_address("/mcp", otherwise=request.build_absolute_uri("/"))


def snippets(request: HttpRequest, token: str) -> list[Snippet]:
    url = mcp_address(request)
    over_http = {"url": url, "headers": {"Authorization": f"Bearer {token}"}}
    command = f'claude mcp add --transport http --scope user cocreate {url} --header "Authorization: Bearer {token}"'
    return [
        _claude_desktop(request, token),
        Snippet("Claude Code", _("Run this in a terminal."), command),
        Snippet("Cursor", _("Add this to ~/.cursor/mcp.json."), _config("mcpServers", over_http)),
        Snippet(
            "VS Code",
            _("Run the command “MCP: Open User Configuration”, and add this."),
            _config("servers", {"type": "http", **over_http}),
        ),
    ]


def _claude_desktop(request: HttpRequest, token: str) -> Snippet:
    """Its file takes only commands, and starts them without the user's PATH."""
    env = {"COCREATE_TOKEN": token}
    if is_at_this_machine(request) and not settings.CONFIG.is_cluster:
        where = _("Choose Settings → Developer → Edit Config, add this, and restart Claude Desktop.")
        env["COCREATE_DATA_DIR"] = str(settings.DATA_DIR)
        server = {"command": sys.executable, "args": ["-m", "cocreate", "mcp"], "env": env}
    else:
        where = _(
            "Install Cocreate on your own computer. In Claude Desktop, choose Settings → Developer → Edit Config, "
            "add this with the full path of the cocreate command, and restart it."
        )
        server = {"command": "cocreate", "args": ["mcp", "--url", mcp_address(request)], "env": env}
    return Snippet("Claude Desktop", where, _config("mcpServers", server))


def _config(key: str, server: dict[str, Any]) -> str:
    return json.dumps({key: {"cocreate": server}}, indent=2, ensure_ascii=False)
