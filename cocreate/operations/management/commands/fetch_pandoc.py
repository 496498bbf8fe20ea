from typing import Any

from django.core.management.base import BaseCommand

from cocreate.documents.converters import pandoc
from cocreate.errors import Refusal, StartupError


class Command(BaseCommand):
    help = "Download pandoc into the data folder unless this machine has it, and print where it is."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self.stdout.write(pandoc.program())
        except Refusal as refusal:
            raise StartupError(str(refusal)) from refusal
