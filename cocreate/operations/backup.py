"""Writing a backup: a zip file of every table, the stored files and the secret key."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from cocreate.errors import StartupError
from cocreate.operations import json_tables
from cocreate.operations.upgrades import refuse_newer, schema_lock

FORMAT = 1
MANIFEST = "cocreate.json"


@dataclass
class Contents:
    rows: int = 0
    files: int = 0
    # Files that a row names and the storage lacks.
    missing: list[str] = field(default_factory=list)


def dated_name(prefix: str) -> str:
    return f"{prefix}-{timezone.localtime():%Y-%m-%d-%H%M%S}.zip"


def write_backup(path: Path) -> Contents:
    """The file appears only when it is whole, and only its owner can read it."""
    if path.exists():
        raise StartupError(f"{path} exists already. Choose another name.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
            partial = Path(folder, path.name)
            partial.touch(mode=0o600)
            with ZipFile(partial, "w", ZIP_DEFLATED) as archive:
                contents = _fill(archive)
            partial.rename(path)
    except OSError as error:
        raise StartupError(f"Cannot write {path}: {error.strerror or error}.") from error
    return contents


def _fill(archive: ZipFile) -> Contents:
    contents, names = Contents(), set()
    with _snapshot() as loader:
        applied = list(loader.applied_migrations)
        refuse_newer(applied, loader=loader)
        if not applied:
            raise StartupError("The database is empty. Check COCREATE_DATA_DIR or DATABASE_URL.")
        for name, table in json_tables.tables_at(applied, loader=loader).items():
            with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as member:
                for line in json_tables.dump_table(table):
                    member.write(line)
                    contents.rows += 1
            names |= json_tables.file_names(table)
    for name in sorted(names):
        try:
            stored = default_storage.open(name)
        except FileNotFoundError:
            contents.missing.append(name)
            continue
        with stored, archive.open(f"files/{name}", "w", force_zip64=True) as member:
            shutil.copyfileobj(stored, member)
        contents.files += 1
    archive.writestr("secret_key", settings.SECRET_KEY)
    about = {"format": FORMAT, "made_at": timezone.now().isoformat(), "migrations": applied}
    archive.writestr(MANIFEST, json.dumps(about, indent=1))
    return contents


@contextmanager
def _snapshot() -> Iterator[MigrationLoader]:
    """All tables as of one moment. Unlike `atomic`, it holds no writer up."""
    begin = "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ"
    with connection.cursor() as cursor:
        # The first query fixes the moment, which must not fall between two migrations of an upgrade.
        with schema_lock():
            cursor.execute(begin)
            loader = MigrationLoader(connection)
        try:
            yield loader
        finally:
            cursor.execute("ROLLBACK")
