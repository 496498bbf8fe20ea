import asyncio
import signal
import threading
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from cocreate.db.migrate import migrate
from cocreate.errors import StartupError
from cocreate.jobs.worker import worker_and_beat
from cocreate.llm.builtin import shared_engine
from cocreate.operations.service_checks import keep_pool_fresh, require_redis
from cocreate.server import events


class Command(BaseCommand):
    help = "Run a cluster's background jobs. Start as many as you like."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.CONFIG.is_cluster:
            raise StartupError(
                "A worker needs DATABASE_URL and REDIS_URL. Without them, the server runs the jobs itself."
            )
        require_redis()
        migrate()
        try:
            with worker_and_beat() as worker:
                keep_pool_fresh()
                asyncio.run(self._until_stopped(worker))
        finally:
            shared_engine.engine.stop()

    async def _until_stopped(self, worker: threading.Thread) -> None:
        """Its loop carries the jobs' events to the servers."""
        loop, stopped = asyncio.get_running_loop(), asyncio.Event()
        events.publish_on(loop)
        for stop_signal in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop_signal, lambda *_: loop.call_soon_threadsafe(stopped.set))
        self.stdout.write("The worker is running (Ctrl-C stops it)")
        self.stdout.flush()
        waiting = asyncio.create_task(stopped.wait())
        while (await asyncio.wait([waiting], timeout=1))[1]:
            if not worker.is_alive():
                raise StartupError("Celery's worker has stopped. The log above says why.")
