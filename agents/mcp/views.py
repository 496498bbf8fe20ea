"""The address at which other programs reach the MCP server, and the page on which staff add other servers."""

import asyncio
from importlib import import_module

from asgiref.sync import sync_to_async
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import path, re_path, reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from agents.mcp.actions import refresh_tools
from agents.mcp.forms import ServerForm
from agents.mcp.models import McpServer, McpTool
from cocreate.accounts.auth import user_of_bearer
from cocreate.db.rows import find
from cocreate.errors import Forbidden, Refusal
from cocreate.web.http import SignedInRequest


def _refused(message: str, *, status: int, headers: dict[str, str] | None = None) -> JsonResponse:
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": message}}
    return JsonResponse(error, status=status, headers=headers)


@login_not_required
@csrf_exempt
async def endpoint(request: HttpRequest) -> HttpResponse:
    """It takes a token and never a login's cookie, so no other site's page can use it."""
    if not (user := await sync_to_async(user_of_bearer)(request.headers.get("Authorization", ""))):
        message = _(
            "Send a valid Cocreate API token as a bearer. One that has expired or was revoked is refused."
        )
        return _refused(message, status=401, headers={"WWW-Authenticate": "Bearer"})
    if request.method != "POST":
        message = _("This route takes %(methods)s.") % {"methods": "POST"}
        return _refused(message, status=405, headers={"Allow": "POST"})
    # Only now, because the library is slow to import.
    server = await asyncio.to_thread(import_module, "agents.mcp.server")
    try:
        response: HttpResponse = await server.answer(request, user)
    except RequestDataTooBig:
        return _refused(_("The request is larger than 16 MB."), status=413)
    return response


@never_cache
def servers_page(request: SignedInRequest) -> HttpResponse:
    if not request.user.is_staff:
        raise Forbidden(_("Only staff can set up MCP servers."))
    servers, chosen = McpServer.objects.all(), request.GET.get("server")
    if chosen == "new":
        server = McpServer()
    else:
        server = find(servers, pk=chosen) if chosen else servers.first() or McpServer()
    is_new, action = server._state.adding, request.POST.get("action")
    if action == "remove" and not is_new:
        server.delete()
        messages.success(request, _("The server is removed."))
        return redirect("mcp-servers")
    form = ServerForm(request.POST or None, server, request.user)
    if form.is_valid():
        form.store()
        if action == "test" or "url" in form.changed_data:
            _test(request, server)
        else:
            messages.success(request, _("The server is saved."))
        return redirect(f"{reverse('mcp-servers')}?server={server.pk}")
    context = {
        "servers": servers,
        "server": server,
        "is_new": is_new,
        "form": form,
        "fields": [form[name] for name in ("name", "url", "header", "new_secret")],
        "tools": [] if is_new else server.tools.all(),
        "modes": [] if is_new else server.modes.filter(archived=False),
        "uses": McpTool.Use.choices,
    }
    return render(request, "mcp/servers.html", context)


def _test(request: SignedInRequest, server: McpServer) -> None:
    try:
        changed = refresh_tools(server)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return
    count = server.tools.count()
    works = ngettext("It works, and has %(count)d tool.", "It works, and has %(count)d tools.", count)
    messages.success(request, works % {"count": count})
    if changed:
        warning = _("These tools have changed, and are no longer marked as safe: %(names)s.")
        messages.warning(request, warning % {"names": ", ".join(map(str, changed))})


urlpatterns = [
    re_path("^mcp/?$", endpoint, name="mcp"),
    path("settings/mcp", servers_page, name="mcp-servers"),
]
