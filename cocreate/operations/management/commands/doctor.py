from typing import Any

from django.core.management.base import BaseCommand
from django.db import DatabaseError

from cocreate.errors import StartupError
from cocreate.operations.doctor import CHECKS


class Command(BaseCommand):
    help = (
        "Check the database, Redis, the files, the worker and the model, and say how to mend what is wrong."
    )
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        failed: list[str] = []
        for name, (check, needs) in CHECKS.items():
            if lacking := needs.intersection(failed):
                verdict, finding = "skipped", f"It needs {' and '.join(sorted(lacking))}."
            else:
                try:
                    verdict, finding = "ok", check()
                except (StartupError, DatabaseError) as error:
                    verdict, finding = "FAILED", str(error)
                    failed.append(name)
            self.stdout.write(f"{verdict:8}{name}: {finding}")
            self.stdout.flush()
        if failed:
            raise StartupError(f"To mend: {', '.join(failed)}.")
