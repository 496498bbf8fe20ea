import asyncio
import gc
import logging
import signal
import threading
import time
import webbrowser
from contextlib import nullcontext, suppress
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string

from agents import runner
from agents.protocol import run_queue
from agents.runner_processes import runner_for
from cocreate.accounts.sign_up import is_first_run
from cocreate.conversations import runs
from cocreate.db.migrate import migrate
from cocreate.jobs import queue
from cocreate.jobs.worker import worker_and_beat
from cocreate.llm.builtin import shared_engine
from cocreate.llm.chat_model import Model
from cocreate.llm.model_choice import configured_model, with_unknown_windows
from cocreate.operations.erasure import erasing
from cocreate.operations.service_checks import keep_pool_fresh, require_redis, sole_server
from cocreate.server.address import remember_address
from cocreate.server.launcher import WebServer, check_address

logger = logging.getLogger(__name__)

EVERYWHERE = ("0.0.0.0", "::")
FIRST_PAGE_SECONDS = 0.5


class Command(BaseCommand):
    help = "Migrate the database and serve the studio. This is what `cocreate` alone does."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", default=8000, type=int, help="0 takes any free port")
        parser.add_argument("--no-browser", action="store_true")

    def handle(self, *args: Any, host: str, port: int, no_browser: bool, **options: Any) -> None:
        alone = not settings.CONFIG.is_cluster
        with sole_server() if alone else nullcontext():
            check_address(host, port)
            require_redis()
            migrate()
            name = f"[{host}]" if ":" in host else host
            if not settings.CONFIG.cocreate_public_url:
                settings.ALLOWED_HOSTS.append("*" if host in EVERYWHERE else name)
            if alone:
                # This is the only server, so whatever is marked as running died with the last one.
                runs.interrupt_lapsed(runs.active_runs(), by=timezone.now() + runs.LEASE)
                queue.reclaim(lapsed_by=timezone.now() + queue.LEASE)
            model = configured_model()
            notes = _notes(model)

            def ready(port: int) -> None:
                address = f"http://{'127.0.0.1' if host in EVERYWHERE else name}:{port}/"
                remember_address(settings.DATA_DIR, address)
                self.stdout.write("\n".join([*notes, f"Cocreate is running at {address} (Ctrl-C stops it)"]))
                self.stdout.flush()
                threading.Thread(target=_warm_up, args=[model], name="imports", daemon=True).start()
                runner.in_background(run_queue.adopt_all())
                if not no_browser:
                    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

            runner.make_runner = runner_for
            application = import_string("cocreate.asgi.application")
            import_string("cocreate.urls.urlpatterns")
            server = WebServer(application, host, port, on_ready=ready, before_stop=runner.stop_all)
            signal.signal(signal.SIGINT, lambda *_: server.stop())
            signal.signal(signal.SIGTERM, lambda *_: server.stop_after(_drain))
            try:
                with erasing(), worker_and_beat() if alone else nullcontext():
                    shared_engine.start_or_stop()
                    keep_pool_fresh()
                    server.run()
            finally:
                shared_engine.engine.stop()


def _warm_up(model: Model | None) -> None:
    """The imports would take half of the processor from the first page, so it gets a head start."""
    time.sleep(FIRST_PAGE_SECONDS)
    gc.enable()
    runner.warm_up(model)
    # Here, so that the start does not wait for the model's server.
    try:
        for each in with_unknown_windows():
            remedy = "Set COCREATE_CONTEXT_WINDOW." if each.chosen_by else "Enter it under Settings, Model."
            logger.warning(
                "The context window of %s is not known, so %d tokens are assumed. %s",
                each,
                each.window,
                remedy,
            )
    finally:
        connection.close()


async def _drain() -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(settings.CONFIG.cocreate_drain_seconds):
            await runner.drain()


def _notes(model: Model | None) -> list[str]:
    notes = [f"Data: {settings.DATA_DIR}"]
    if settings.CONFIG.is_cluster:
        files = settings.CONFIG.cocreate_s3_bucket or settings.MEDIA_ROOT
        notes = [f"Data: PostgreSQL, with files in {files}", "Background jobs need: cocreate worker"]
    if model:
        notes.append(f"Model: {model}" + (f" (from {model.chosen_by})" if model.chosen_by else ""))
    if is_first_run() and settings.CONFIG.cocreate_public_url:
        notes.append("Make the owner's account with: cocreate createsuperuser")
    return notes
