from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import DatabaseError

from cocreate.errors import StartupError
from cocreate.operations.backup import dated_name, write_backup
from cocreate.operations.services import require_database


class Command(BaseCommand):
    help = "Write the database, the uploaded files and the secret key to one file. Safe while serving."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "path", nargs="?", default=".", type=Path, help="a new file, or a folder to put it in"
        )

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        require_database()
        path = path / dated_name("cocreate") if path.is_dir() else path
        try:
            contents = write_backup(path)
        except DatabaseError as error:
            raise StartupError(f"Cannot read the database, so no backup was made: {error}.") from error
        for name in contents.missing:
            self.stderr.write(f"{name} is missing from the storage, and so from the backup.")
        self.stderr.write(
            f"Rows: {contents.rows}. Files: {contents.files}. The backup holds the secret key, so keep it private.",
            str,
        )
        self.stdout.write(str(path))
