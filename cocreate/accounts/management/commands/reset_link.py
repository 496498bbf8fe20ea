from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from cocreate.accounts.models import User
from cocreate.accounts.passwords import reset_link
from cocreate.db.migrate import migrate
from cocreate.server.address import last_address


class Command(BaseCommand):
    help = "Print a link with which a user sets a new password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        migrate()
        if not (user := User.objects.filter(username=username).first()):
            raise CommandError(f"There is no user {username!r}.")
        site = last_address(settings.DATA_DIR) or "http://127.0.0.1:8000/"
        self.stdout.write(reset_link(user, site=site))
