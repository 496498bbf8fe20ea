"""What Prometheus reads and the log records. Counters are this process's; gauges are the whole studio's."""

import logging
from collections.abc import Iterator

from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from cocreate.conversations.models import Run
from cocreate.conversations.runs import active_runs
from cocreate.errors import DATABASE_OUT, StartupError
from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.operations.services import require_database

logger = logging.getLogger(__name__)


class Backlog(Collector):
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
registry.register(Backlog())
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


def run_ended(run: Run, *, status: str, fault: str = "") -> None:
    seconds = (timezone.now() - run.created_at).total_seconds()
    _runs.labels(status).observe(seconds)
    logger.info(
        "Run ended", extra={"facts": {"status": status, "fault": fault, "seconds": round(seconds, 3)}}
    )
