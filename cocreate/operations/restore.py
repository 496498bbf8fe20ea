"""Putting a backup in place of the database, whichever kind it came from."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from cocreate.db.migrate import migrate
from cocreate.documents.models import DocumentUpdate
from cocreate.errors import StartupError
from cocreate.operations import json_tables
from cocreate.operations.backup import FORMAT, MANIFEST, dated_name, write_backup
from cocreate.operations.service_checks import sole_server
from cocreate.operations.upgrades import Step, backups_folder, refuse_newer, schema_lock


def restore_backup(path: Path, *, replace: bool) -> list[str]:
    """All of it or none. Gives what the operator should know."""
    notes = []
    with _opened(path) as (archive, steps), _nobody_serving():
        loader = MigrationLoader(connection)
        refuse_newer(steps, loader=loader, what=str(path))
        refuse_newer(loader.applied_migrations, loader=loader)
        if _has_accounts():
            if not replace:
                raise StartupError(
                    "This studio has accounts already. Add --replace to put the backup in its place."
                )
            write_backup(kept := backups_folder() / dated_name("before-restore"))
            notes.append(f"What was here is kept as {kept}")
        key, given = archive.read("secret_key").decode(), settings.CONFIG.cocreate_secret_key
        # Saved model keys are read with the backup's key, and stored with the one that will be in force.
        settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = given or key, [key]
        try:
            with schema_lock(), connection.constraint_checks_disabled(), transaction.atomic():
                _drop_tables(loader)
                _load_tables(archive, steps)
                _store_files(archive)
        except (DatabaseError, OSError) as error:
            cause = str(error).splitlines()[0]
            raise StartupError(f"The restore failed, and the database is as it was: {cause}") from error
        if not given:
            (settings.DATA_DIR / "secret_key").write_text(key)
        elif given != key:
            notes.append("COCREATE_SECRET_KEY is not the backup's key, so everyone has to sign in again.")
        migrate()
        # A tab from before may have seen later updates. It now sends only what it had not saved, as text.
        DocumentUpdate.objects.update(epoch=uuid4())
    return notes


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, list[Step]]]:
    try:
        archive = ZipFile(path)
        about = json.loads(archive.read(MANIFEST))
        if archive.testzip():
            raise BadZipFile
    except OSError as error:
        raise StartupError(f"Cannot read {path}: {error.strerror}.") from error
    except (BadZipFile, KeyError, ValueError, EOFError, zlib.error) as error:
        raise StartupError(f"{path} is damaged, or was not made by “cocreate backup”.") from error
    with archive:
        if about["format"] > FORMAT:
            raise StartupError(f"{path} is from a newer release of Cocreate. Upgrade Cocreate.")
        yield archive, [(app, name) for app, name in about["migrations"]]


@contextmanager
def _nobody_serving() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with sole_server():
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
            " AND application_name LIKE 'cocreate %%' AND application_name <> current_setting('application_name')",
            [],
        )
        if cursor.fetchone():
            raise StartupError(
                "Other Cocreate processes are using this database. Stop the servers and workers."
            )
    yield


def _has_accounts() -> bool:
    users = get_user_model()
    return users._meta.db_table in connection.introspection.table_names() and users.objects.exists()


def _drop_tables(loader: MigrationLoader) -> None:
    ours = {*json_tables.tables_at(loader.applied_migrations, loader=loader), "django_migrations"}
    with connection.schema_editor() as editor:
        for name in ours.intersection(connection.introspection.table_names()):
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})


def _load_tables(archive: ZipFile, steps: list[Step]) -> None:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    everything = executor.migration_plan(graph.leaf_nodes(), clean_start=True)
    executor.migrate([], plan=[each for each in everything if (each[0].app_label, each[0].name) in steps])
    found = json_tables.tables_at(steps, loader=executor.loader)
    # On PostgreSQL this also defers the foreign keys again, which adding a column made immediate.
    connection.check_constraints()
    # A migration may have added rows, which the backup has too.
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(found)))
    for name, table in found.items():
        with archive.open(f"tables/{name}.jsonl") as lines:
            json_tables.load_table(table, lines)
    connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(found.values())):
            cursor.execute(statement)


def _store_files(archive: ZipFile) -> None:
    for member in archive.infolist():
        if not member.filename.startswith("files/"):
            continue
        name = member.filename.removeprefix("files/")
        if default_storage.exists(name):
            # A name is never reused for other content, but a restore that failed may have left half a file.
            if default_storage.size(name) == member.file_size:
                continue
            default_storage.delete(name)
        with archive.open(member) as content:
            default_storage.save(name, File(content, name))
