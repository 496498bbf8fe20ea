from typing import Any

from django.core.management.commands import migrate
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from cocreate.operations.services import require_database
from cocreate.operations.upgrades import copy_sqlite, is_behind, refuse_newer, schema_lock


class Command(migrate.Command):
    help = "Bring the database up to date. SQLite is copied first, and data from a newer release is refused."

    def handle(self, *args: Any, **options: Any) -> None:
        require_database()
        with schema_lock():
            loader = MigrationLoader(connection)
            refuse_newer(loader.applied_migrations, loader=loader)
            upgrades = loader.applied_migrations and is_behind(loader)
            if (
                upgrades
                and connection.vendor == "sqlite"
                and not (options["plan"] or options["check_unapplied"])
            ):
                self.stderr.write(
                    f"Upgrading the database. The old one is kept as {copy_sqlite(loader)}", str
                )
            super().handle(*args, **options)
