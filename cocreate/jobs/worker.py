"""Celery's worker and beat as threads: of the server on one machine, and of `cocreate worker` in a cluster."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery.beat import EmbeddedService
from celery.worker import state

from cocreate.celery import app
from cocreate.jobs import queue
from cocreate.jobs.tasks import job_runner


@contextmanager
def worker_and_beat() -> Iterator[threading.Thread]:
    """Gives the worker's thread."""
    queue.resume_paused()
    worker = app.WorkController(
        pool_cls="threads", concurrency=6, without_heartbeat=True, without_mingle=True, without_gossip=True
    )
    thread = threading.Thread(target=worker.start, name="celery", daemon=True)
    # The stock scheduler would keep its state in files in the current folder.
    beat: Any = EmbeddedService(app, thread=True, scheduler_cls="celery.beat:Scheduler")
    thread.start()
    beat.start()
    try:
        yield thread
    finally:
        job_runner.close()
        state.should_stop = 0  # type: ignore[assignment]
        beat.stop()
        # The worker notices only between polls, and holds nothing that the job table lacks.
        thread.join(1)
