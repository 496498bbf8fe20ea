import time
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import resolve
from django.utils.deprecation import MiddlewareMixin

from cocreate.operations.metrics import request_answered

PROBES = ("/health", "/ready", "/metrics")


class MonitoringMiddleware(MiddlewareMixin):
    """Times requests. Probes come by IP address and plain HTTP, so they skip the checks of host and scheme."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if request.path in PROBES:
            view: Callable[..., HttpResponse] = resolve(request.path).func
            return view(request)
        request.META["cocreate.started"] = time.monotonic()
        return None

    def process_response(self, request: HttpRequest, response: Any) -> Any:
        if started := request.META.get("cocreate.started"):
            request_answered(
                method=request.method or "",
                route=request.resolver_match.route if request.resolver_match else "unknown",
                status=response.status_code,
                seconds=time.monotonic() - started,
            )
        return response
