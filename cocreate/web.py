"""What the views, routers and admins of all apps share."""

from typing import TYPE_CHECKING, Any

from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from cocreate.errors import NotFound, Refusal

if TYPE_CHECKING:
    from cocreate.accounts.models import User

API_NAMESPACES = ("api", "protocol")


class SignedInRequest(HttpRequest):
    user: "User"


class RefusalMiddleware(MiddlewareMixin):
    """Takes a refused form back to its page with the reason, and words the one API error that Ninja does not."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if (
            response.status_code != 405
            or getattr(request.resolver_match, "namespace", "") not in API_NAMESPACES
        ):
            return response
        detail = _("This route takes %(methods)s.") % {"methods": response["Allow"]}
        return JsonResponse({"detail": detail}, status=405, headers={"Allow": response["Allow"]})

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, NotFound):
            raise Http404 from error
        if not isinstance(error, Refusal):
            return None
        messages.error(request, str(error))
        page = request.headers.get("Referer", "")
        return redirect(page if url_has_allowed_host_and_scheme(page, request.get_host()) else "/")


class ReadOnlyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """For rows that only the product's own actions may change."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
