"""What the views, routers and admins of all apps share."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from cocreate.db.transactions import deleting, in_batches, restartable, slow
from cocreate.errors import NotFound, Refusal, explained
from cocreate.web.deletion_summary import summarise

if TYPE_CHECKING:
    from cocreate.accounts.models import User

API_NAMESPACES = ("api", "protocol")
# Or nginx would hold a stream's events back.
STREAM_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


class SignedInRequest(HttpRequest):
    user: "User"


def caller(context: dict[str, Any]) -> "User":
    """For a schema's resolver, whose answer depends on who asks."""
    user: User = context["request"].user
    return user


def public_address(path: str, *, otherwise: str) -> str:
    """For a link that leaves the browser. `otherwise` is the site's address if none is configured."""
    return urljoin(str(settings.CONFIG.cocreate_public_url or otherwise), "/").rstrip("/") + path


class RefusalMiddleware(MiddlewareMixin):
    """Takes a refused form back to its page with the reason, and words the API errors that Ninja does not."""

    # As the innermost, this makes Django run all middleware in one trip to a thread, instead of two for each.
    async_capable = False

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        # PostgreSQL cannot even search for one.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return JsonResponse({"detail": _("The address holds a null character.")}, status=422)
        return None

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


class TimeZoneMiddleware:
    """Shows times in the zone that the browser has put in a cookie."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        zone = None
        with suppress(KeyError, ValueError, OSError):
            zone = ZoneInfo(request.COOKIES["cocreate_time_zone"])
        with timezone.override(zone):
            return self.get_response(request)


def server_error(request: HttpRequest) -> HttpResponse:
    """Not a middleware's work, since an outage usually strikes one that loads the login."""
    error = sys.exception()
    if error and (outage := explained(error)):
        return HttpResponse(render_to_string("500.html", {"reason": outage}), status=outage.status)
    return HttpResponse(render_to_string("500.html"), status=500)


class BatchDeletionAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Django would list all that is to go, and then delete it, inside one transaction."""

    @restartable
    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        return super().delete_view(request, object_id, extra_context)

    @slow
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return summarise(objs, request, self.admin_site)

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        self.delete_queryset(request, self.get_queryset(request).filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        transaction.on_commit(lambda: in_batches(self.deletion_steps(queryset)))

    def deletion_steps(self, rows: QuerySet[Any]) -> Iterable[object]:
        return deleting(rows)


class ReadOnlyAdmin(BatchDeletionAdmin):
    """For rows that only the product's own actions may change."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
