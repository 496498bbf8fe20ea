from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo

from asgiref.sync import markcoroutinefunction
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone

from cocreate.accounts.rate_limits import SAFE_METHODS, count_change
from cocreate.errors import TooMany
from cocreate.web.http import API_NAMESPACES


class SignInMiddleware(LoginRequiredMiddleware):
    """Every page needs a login unless it says otherwise. The APIs do their own check, for tokens."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponseBase | None:
        if request.resolver_match and request.resolver_match.namespace in API_NAMESPACES:
            return None
        response = super().process_view(request, *view)
        if response and "HX-Request" in request.headers:
            # A redirect would put the sign-in page inside a panel.
            return HttpResponse(status=401)
        if request.method not in SAFE_METHODS and request.user.is_authenticated:
            try:
                count_change(request.user)
            except TooMany as refusal:
                return HttpResponse(str(refusal), content_type="text/plain; charset=utf-8", status=429)
        return response


class TimeZoneMiddleware:
    """Shows times in the zone that the browser has put in a cookie."""

    # A MiddlewareMixin would cost each request two trips to a thread.
    sync_capable, async_capable = False, True

    def __init__(self, get_response: Callable[[HttpRequest], Awaitable[HttpResponseBase]]) -> None:
        self.get_response = get_response
        markcoroutinefunction(self)

    async def __call__(self, request: HttpRequest) -> HttpResponseBase:
        zone = None
        with suppress(KeyError, ValueError, OSError):
            zone = ZoneInfo(request.COOKIES["cocreate_time_zone"])
        with timezone.override(zone):
            return await self.get_response(request)
