from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import DatabaseError

from cocreate.errors import StartupError
from cocreate.operations.restore import restore_backup
from cocreate.operations.service_checks import require_database


class Command(BaseCommand):
    help = "Restore a backup of this or an older release, from SQLite or PostgreSQL, into either."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--replace", action="store_true", help="even if this studio has accounts")

    def handle(self, *args: Any, path: Path, replace: bool, **options: Any) -> None:
        require_database()
        try:
            notes = restore_backup(path, replace=replace)
        except DatabaseError as error:
            name = settings.DATABASES["default"]["NAME"]
            raise StartupError(
                f"Cannot open {name}: {error}. Restore into an empty data folder or database."
            ) from error
        self.stdout.write("\n".join([*notes, f"Restored {path}."]))
