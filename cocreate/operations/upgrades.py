"""What goes with migrations: a lock, a check for data from a newer release, a copy to go back to, and a first start's shortcut."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from filelock import FileLock

from cocreate.errors import StartupError

# An app's label and the name of one of its migrations.
Step = tuple[str, str]

POSTGRESQL_LOCK = int.from_bytes(b"cocreate")


@contextmanager
def schema_lock() -> Iterator[None]:
    """Processes that start together take turns, on whichever machines they are."""
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [POSTGRESQL_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [POSTGRESQL_LOCK])


def refuse_newer(applied: Iterable[Step], *, loader: MigrationLoader, what: str = "The database") -> None:
    replaced = {step for squashed in loader.replacements.values() for step in squashed.replaces}
    if unknown := sorted(set(applied) - set(loader.disk_migrations) - replaced):
        raise StartupError(
            f"{what} is from a newer release of Cocreate (it has the migration {'.'.join(unknown[0])}),"
            " and was left as it is. Upgrade Cocreate, or go back to a backup."
        )


def is_behind(loader: MigrationLoader) -> bool:
    return not set(loader.graph.nodes) <= set(loader.applied_migrations)


def create_tables(loader: MigrationLoader) -> None:
    """In an empty database. Running every migration would give the same tables, and take many times as long."""
    recorder = MigrationRecorder(connection)
    with connection.schema_editor() as editor:
        editor.create_model(recorder.Migration)
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        recorder.migration_qs.bulk_create(
            recorder.Migration(app=app, name=name) for app, name in sorted(loader.disk_migrations)
        )


def backups_folder() -> Path:
    folder: Path = settings.DATA_DIR / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def copy_sqlite(loader: MigrationLoader) -> Path:
    """A plain copy, which the release before can open. A start that fails again and again keeps only one."""
    name = f"before-upgrade-{timezone.localdate()}-schema-{len(loader.applied_migrations)}"
    partial = backups_folder() / f"{name}.partial"
    partial.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(partial)) as copy:
            connection.connection.backup(copy)
    except sqlite3.Error as error:
        partial.unlink(missing_ok=True)
        raise StartupError(
            f"Cannot back the database up before its upgrade, so it was left as it is: {error}."
        ) from error
    return partial.replace(partial.with_suffix(".sqlite3"))
