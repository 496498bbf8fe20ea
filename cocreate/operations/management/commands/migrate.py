import gc
from typing import Any

from django.core.management.commands import migrate
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from cocreate.db import revisions
from cocreate.operations.erasure import vacuum_at_next_start
from cocreate.operations.service_checks import require_database
from cocreate.operations.upgrades import copy_sqlite, create_tables, is_behind, refuse_newer, schema_lock


class Command(migrate.Command):
    help = "Bring the database up to date. SQLite is copied first, and data from a newer release is refused."
    stealth_options = ("if_behind",)

    def handle(self, *args: Any, **options: Any) -> None:
        require_database()
        with schema_lock():
            loader = MigrationLoader(connection)
            refuse_newer(loader.applied_migrations, loader=loader)
            is_dry = options["plan"] or options["check_unapplied"]
            is_new = not (is_dry or options["app_label"] or connection.introspection.table_names())
            if is_new:
                create_tables(loader)
                if options["verbosity"]:
                    self.stdout.write("Created the tables.")
            if is_new or (options.get("if_behind") and not is_behind(loader)):
                # Django would rebuild every model from its migrations, only to send this.
                emit_post_migrate_signal(0, False, connection.alias)
                revisions.install_triggers()
                return
            # A starting server has it off, but migrations leave much to collect.
            gc.enable()
            if (
                loader.applied_migrations
                and is_behind(loader)
                and connection.vendor == "sqlite"
                and not is_dry
            ):
                self.stderr.write(
                    f"Upgrading the database. The old one is kept as {copy_sqlite(loader)}", str
                )
                # A migration may drop private data, and an earlier release may have left some in free pages.
                vacuum_at_next_start()
            if not is_dry and (is_behind(loader) or options["migration_name"]):
                revisions.drop_triggers()
            super().handle(*args, **options)
            if not (is_dry or is_behind(MigrationLoader(connection))):
                revisions.install_triggers()
