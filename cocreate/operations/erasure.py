"""Removing the copies that a deletion leaves: in jobs, in the admin's log, and in SQLite's files."""

import logging
import sqlite3
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import ValidationError
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import F, Model

from cocreate.jobs.models import Job
from cocreate.operations import wipe_sqlite

logger = logging.getLogger(__name__)

# The tables whose rows people delete so that the words are gone, by the argument with which a job names one.
PRIVATE = {
    "attachment_id": "documents.Attachment",
    "conversation_id": "conversations.Conversation",
    "document_id": "documents.Document",
    "memory_id": "memory.MemoryItem",
    "message_id": "conversations.Message",
    "project_id": "projects.Project",
    "user_id": "accounts.User",
}
# The arguments of jobs that hold a user's text.
TEXT_ARGUMENTS = ["guide"]
PAUSE_SECONDS = 2
# Writers wait while emptying the log waits for readers.
LOCK_WAIT_SECONDS = 0.1

_deleted = threading.Event()


def note_deletion(**signal: Any) -> None:
    transaction.on_commit(_deleted.set)


@contextmanager
def erasing() -> Iterator[None]:
    """For as long as a server runs. It has a thread of its own, since slow jobs can fill the worker's."""
    stopping = threading.Event()

    def work() -> None:
        while not stopping.wait(PAUSE_SECONDS):
            _erase()
        _erase()

    _vacuum_if_asked()
    # The last server may have been killed just after a deletion.
    _deleted.set()
    thread = threading.Thread(target=work, name="erasure", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(5)


def _erase() -> None:
    """What fails is tried again the next time."""
    try:
        if _deleted.is_set():
            _deleted.clear()
            delete_quotations()
            if connection.vendor == "sqlite":
                command = [sys.executable, "-I", wipe_sqlite.__file__, str(_database_file())]
                subprocess.run(command, check=True, capture_output=True, text=True)
    except (DatabaseError, OSError, subprocess.CalledProcessError) as error:
        _deleted.set()
        logger.info("The copies of deleted rows are still there: %s", getattr(error, "stderr", repr(error)))
    finally:
        connection.close()
    empty_log()


def delete_quotations() -> None:
    """A failed job's error can quote its subject, and the admin logs a row by its name or its opening words."""
    for job in Job.objects.filter(status=Job.Status.DONE, arguments__has_any_keys=TEXT_ARGUMENTS):
        job.delete()
    for job in Job.objects.filter(status=Job.Status.FAILED):
        subjects = [(label, job.arguments.get(name)) for name, label in PRIVATE.items()]
        if any(pk and _is_gone(apps.get_model(label), pk) for label, pk in subjects):
            job.delete()
    named = LogEntry.objects.exclude(object_repr=F("object_id")).order_by()
    for kind, pk in (
        named.filter(content_type__isnull=False).values_list("content_type", "object_id").distinct()
    ):
        if (table := ContentType.objects.get_for_id(kind).model_class()) and _is_gone(table, pk):
            named.filter(content_type=kind, object_id=pk).update(object_repr=pk, change_message="")


def _is_gone(table: type[Model], pk: str | None) -> bool:
    try:
        return not table._base_manager.filter(pk=pk).exists()
    except (ValidationError, ValueError):
        return False


def _database_file() -> Path:
    return Path(connection.settings_dict["NAME"])


def _vacuum_mark() -> Path:
    return Path(settings.DATA_DIR, "needs_vacuum")


def vacuum_at_next_start() -> None:
    _vacuum_mark().touch()


def _vacuum_if_asked() -> None:
    """Before anyone is served, since writers would wait for all of it."""
    if connection.vendor != "sqlite" or not _vacuum_mark().exists():
        return
    try:
        connection.cursor().execute("VACUUM")
        _vacuum_mark().unlink()
    except (DatabaseError, OSError) as error:
        logger.info("The database was not vacuumed: %r", error)
    finally:
        connection.close()
    empty_log()


def _log_has_writes() -> bool:
    try:
        return connection.vendor == "sqlite" and Path(f"{_database_file()}-wal").stat().st_size > 0
    except FileNotFoundError:
        return False


def empty_log() -> None:
    """SQLite's write-ahead log keeps earlier states of pages until they happen to be overwritten."""
    if not _log_has_writes():
        return
    try:
        with closing(sqlite3.connect(_database_file(), timeout=LOCK_WAIT_SECONDS)) as database:
            # The first does the copying, and blocks nobody.
            database.execute("PRAGMA wal_checkpoint(PASSIVE)")
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except sqlite3.Error as error:
        logger.info("The write-ahead log was not emptied: %r", error)
