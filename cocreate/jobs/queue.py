"""Queueing, claiming and finishing jobs. Each step is a conditional update, so the database settles races."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import DatabaseError, IntegrityError, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from cocreate.celery import app
from cocreate.jobs.models import Job

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=settings.JOB_LEASE_SECONDS)
Status = Job.Status

# Sent with `job` when an attempt has ended, however it went.
attempt_ended = Signal()


class Pause(Exception):
    """No attempt can work until a person acts. The job waits for `resume_paused`."""


class GiveUp(Exception):
    """Another attempt would fail in the same way."""


def enqueue(*, kind: str, lane: str, arguments: dict[str, Any], due_at: datetime | None = None) -> Job:
    job = Job.objects.create(kind=kind, lane=lane, arguments=arguments, due_at=due_at or timezone.now())
    if due_at is None:
        transaction.on_commit(partial(dispatch, pk=job.pk))
    return job


def postpone(job_id: int, *, until: datetime) -> bool:
    """Hold back a job that is not due yet. Tells whether it was such a one."""
    held = Job.objects.filter(pk=job_id, status=Status.QUEUED, attempts=0, due_at__gt=timezone.now())
    return bool(held.update(due_at=until))


def release(job_id: int) -> None:
    """Let a job that was held back fall due. One that is due already has been sent, or is left to the sweep."""
    if postpone(job_id, until=timezone.now()):
        transaction.on_commit(partial(dispatch, pk=job_id))


def resume_paused() -> None:
    if (paused := Job.objects.filter(status=Status.PAUSED)).exists():
        paused.update(status=Status.QUEUED, due_at=timezone.now())
        transaction.on_commit(dispatch)


def retry(jobs: QuerySet[Job]) -> int:
    stopped = jobs.filter(status__in=[Status.FAILED, Status.PAUSED])
    return stopped.update(status=Status.QUEUED, attempts=0, due_at=timezone.now())


def ready() -> QuerySet[Job]:
    """Due jobs whose turn it is. An earlier job that waits for a second attempt holds nobody up."""
    ahead = Job.objects.filter(lane=OuterRef("lane")).filter(
        Q(status=Status.RUNNING) | Q(status=Status.QUEUED, attempts=0, id__lt=OuterRef("id"))
    )
    return Job.objects.filter(~Exists(ahead), status=Status.QUEUED, due_at__lte=timezone.now())


def _send_to_celery(job_id: int) -> None:
    app.send_task("cocreate.jobs.tasks.run_job", args=[job_id])


# A runner process has no worker, and puts a function here that tells its server.
send_job: Callable[[int], None] = _send_to_celery


def dispatch(**only: Any) -> None:
    """What cannot be sent now is sent by a later sweep, so the change that queued it does not fail.

    `only` filters the jobs. Otherwise, in a burst, each one's arrival would send all that are waiting again.
    """
    try:
        for job_id in ready().filter(**only).values_list("id", flat=True):
            send_job(job_id)
    except (BrokerError, DatabaseError) as error:
        logger.warning("Jobs were not handed to the workers: %r", error)


def claim(job_id: int) -> Job | None:
    try:
        claimed = (
            ready()
            .filter(pk=job_id)
            .update(status=Status.RUNNING, attempts=F("attempts") + 1, due_at=timezone.now() + LEASE)
        )
    except IntegrityError:
        return None
    return Job.objects.get(pk=job_id) if claimed else None


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, status=Status.RUNNING, attempts=job.attempts)


def renew(job: Job) -> bool:
    return bool(_held(job).update(due_at=timezone.now() + LEASE))


def requeue(job: Job) -> None:
    """Does not count the attempt, since it was the worker that stopped."""
    _held(job).update(status=Status.QUEUED, attempts=job.attempts - 1, due_at=timezone.now())


def finish_attempt(job: Job, error: BaseException | None) -> None:
    delays = settings.JOB_RETRY_SECONDS
    changes: dict[str, Any]
    if error is None:
        changes = {"status": Status.DONE}
    elif isinstance(error, Pause):
        changes = {"status": Status.PAUSED, "attempts": job.attempts - 1}
    elif isinstance(error, GiveUp) or job.attempts > len(delays):
        changes = {"status": Status.FAILED}
    else:
        changes = {
            "status": Status.QUEUED,
            "due_at": timezone.now() + timedelta(seconds=delays[job.attempts - 1]),
        }
    if _held(job).update(error=_reason(error), **changes):
        attempt_ended.send(Job, job=job)
    dispatch(lane=job.lane)


def _reason(error: BaseException | None) -> str:
    """Some errors, such as a timeout, have no message."""
    return "" if error is None else str(error) or type(error).__name__


def reclaim(*, lapsed_by: datetime) -> None:
    for job in Job.objects.filter(status=Status.RUNNING, due_at__lte=lapsed_by):
        finish_attempt(job, TimeoutError("The worker stopped before the job ended."))
