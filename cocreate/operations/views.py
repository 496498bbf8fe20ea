"""What a load balancer and Prometheus ask."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from cocreate.conversations import runs
from cocreate.errors import StartupError
from cocreate.operations.metrics import registry
from cocreate.operations.services import require_database, require_redis


def ready(request: HttpRequest) -> JsonResponse:
    """Without Redis a server still saves and answers, so it stays in service."""
    checks = {}
    for name, check in {"database": require_database, "redis": require_redis}.items():
        try:
            check()
        except StartupError:
            checks[name] = "down"
    status = "unavailable" if "database" in checks else "degraded" if checks else "ok"
    if runs.draining.is_set():
        status = "draining"
    return JsonResponse({"status": status, **checks}, status=200 if status in ("ok", "degraded") else 503)


def metrics(request: HttpRequest) -> HttpResponse:
    if not (token := settings.CONFIG.cocreate_metrics_token):
        return JsonResponse({"detail": "Metrics are off. COCREATE_METRICS_TOKEN turns them on."}, status=404)
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        detail = "Send COCREATE_METRICS_TOKEN as a bearer token."
        return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)
