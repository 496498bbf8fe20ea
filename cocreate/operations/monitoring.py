"""The probes for a load balancer, the metrics for Prometheus, and the log of requests and runs.

Counters are this process's, and gauges are the whole studio's.
"""

import logging
import time
from collections.abc import Callable, Iterator
from typing import Any

from django.conf import settings
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path, resolve
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.utils.deprecation import MiddlewareMixin
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from cocreate.conversations import runs
from cocreate.conversations.models import Run
from cocreate.conversations.runs import active_runs
from cocreate.errors import DATABASE_OUT, StartupError
from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.operations.service_checks import require_database, require_redis

logger = logging.getLogger(__name__)


class BacklogCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            # The pool would wait for as long as Prometheus does, and the outage would never be reported.
            require_database()
            gauges = list(self._gauges())
        except (StartupError, *DATABASE_OUT):
            gauges = []
        yield GaugeMetricFamily("cocreate_database_up", "Whether the database answers", bool(gauges))
        yield from gauges

    def _gauges(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily("cocreate_active_runs", "Runs under way", active_runs().count())
        statuses = [status for status in Job.Status.values if status != Job.Status.DONE]
        counts = dict(Job.objects.filter(status__in=statuses).values_list("status").annotate(Count("pk")))
        jobs = GaugeMetricFamily("cocreate_jobs", "Jobs that are not done", labels=["status"])
        for status in statuses:
            jobs.add_metric([status], counts.get(status, 0))
        yield jobs
        now = timezone.now()
        wait = now - (queue.ready().aggregate(since=Min("due_at"))["since"] or now)
        yield GaugeMetricFamily(
            "cocreate_job_wait_seconds", "How long the next job has been due", wait.total_seconds()
        )


registry = CollectorRegistry()
registry.register(BacklogCollector())
ProcessCollector(registry=registry)
_requests = Histogram(
    "cocreate_request_seconds",
    "Time to the start of a response",
    ["route", "status"],
    buckets=[0.025, 0.1, 0.25, 1, 2.5, 10],
    registry=registry,
)
_runs = Histogram(
    "cocreate_run_seconds",
    "Time from a message to the end of its run",
    ["status"],
    buckets=[1, 2.5, 10, 30, 60, 300],
    registry=registry,
)


def request_answered(*, method: str, route: str, status: int, seconds: float) -> None:
    """By the route's pattern, since an address can hold an invitation's secret or a search."""
    _requests.labels(route, status).observe(seconds)
    facts = {"method": method, "route": route, "status": status, "seconds": round(seconds, 3)}
    logger.info("Request", extra={"facts": facts})


def count_run(run: Run, *, status: str) -> float:
    """Gives the seconds that it took."""
    seconds = (timezone.now() - run.created_at).total_seconds()
    _runs.labels(status).observe(seconds)
    return seconds


def run_ended(run: Run, *, status: str, fault: str = "") -> None:
    seconds = count_run(run, status=status)
    logger.info(
        "Run ended", extra={"facts": {"status": status, "fault": fault, "seconds": round(seconds, 3)}}
    )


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


urlpatterns = [path("ready", ready), path("metrics", metrics)]
