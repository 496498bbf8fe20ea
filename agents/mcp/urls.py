import asyncio
from importlib import import_module

from asgiref.sync import sync_to_async
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path, re_path
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt

from agents.mcp.views import servers_page
from cocreate.accounts.auth import user_of_bearer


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


urlpatterns = [
    re_path("^mcp/?$", endpoint, name="mcp"),
    path("settings/mcp", servers_page, name="mcp-servers"),
]
