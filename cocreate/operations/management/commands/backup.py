import os
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import DatabaseError

from cocreate.errors import StartupError
from cocreate.operations.backup import dated_name, write_backup
from cocreate.operations.service_checks import require_database


class Command(BaseCommand):
    help = "Write the database, the uploaded files and the secret key to one file. Safe while serving."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        # Not a Path, which would drop the slash that marks a folder.
        parser.add_argument("path", nargs="?", default=".", help="a new file, or a folder to put it in")

    def handle(self, *args: Any, path: str, **options: Any) -> None:
        require_database()
        file = _file_for(path)
        try:
            contents = write_backup(file)
        except DatabaseError as error:
            raise StartupError(f"Cannot read the database, so no backup was made: {error}.") from error
        for name in contents.missing:
            self.stderr.write(f"{name} is missing from the storage, and so from the backup.")
        self.stderr.write(
            f"Rows: {contents.rows}. Files: {contents.files}. The backup holds the secret key, so keep it private.",
            str,
        )
        self.stdout.write(str(file))


def _file_for(given: str) -> Path:
    path = Path(given)
    if given.endswith(("/", os.sep)):
        try:
            path.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise StartupError(f"Cannot make the folder {given}: {error.strerror}.") from error
    return path / dated_name("cocreate") if path.is_dir() else path
