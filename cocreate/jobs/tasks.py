"""Celery's tasks. The handlers of jobs run on one event loop, so that they share connections to the model."""

import asyncio
import logging
import threading
from concurrent.futures import CancelledError, Future
from contextlib import suppress

from django.conf import settings
from django.utils import timezone
from django.utils.module_loading import import_string

from cocreate.celery import app
from cocreate.config import logs
from cocreate.errors import DATABASE_OUT
from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.token_limits import Limits, limits


@app.task
def run_job(job_id: int) -> None:
    if job := queue.claim(job_id):
        job_runner.run(job)


@app.task
def sweep() -> None:
    queue.reclaim(lapsed_by=timezone.now())
    queue.dispatch()


logger = logging.getLogger(__name__)


class JobRunner:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._running: set[Future[None]] = set()
        self._closed = False

    def run(self, job: Job) -> None:
        """Block until the job's handler ends, renewing the lease, and record how it went."""
        logs.about.set({"job_id": job.pk, "kind": job.kind})
        try:
            attempt = self._start(job)
            ended = threading.Event()
            attempt.add_done_callback(lambda _: ended.set())
            while not ended.wait(queue.LEASE.total_seconds() / 3):
                # While the database is out, nobody else can claim the job either.
                with suppress(*DATABASE_OUT):
                    if not queue.renew(job):
                        attempt.cancel()
            attempt.result()
        except CancelledError:
            queue.requeue(job)
        except Exception as error:
            is_last = job.attempts > len(settings.JOB_RETRY_SECONDS)
            logger.warning("Job %s, attempt %d: %r", job, job.attempts, error, exc_info=is_last)
            queue.finish_attempt(job, error)
        else:
            queue.finish_attempt(job, None)
            logger.info("Job done")
        finally:
            logs.about.set(None)

    def close(self) -> None:
        """Abort what is running, for the next start to take up."""
        with self._lock:
            self._closed = True
            for attempt in list(self._running):
                attempt.cancel()

    def _start(self, job: Job) -> Future[None]:
        handler = import_string(settings.JOB_HANDLERS[job.kind])

        async def handle() -> None:
            limits.set(Limits(job.only_project_id))
            await handler(**job.arguments)

        with self._lock:
            if self._closed:
                raise CancelledError
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, name="jobs", daemon=True).start()
            attempt: Future[None] = asyncio.run_coroutine_threadsafe(handle(), self._loop)
            self._running.add(attempt)
        attempt.add_done_callback(self._running.discard)
        return attempt


job_runner = JobRunner()
