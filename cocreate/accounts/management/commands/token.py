from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from cocreate.accounts.models import User
from cocreate.accounts.tokens import create_token
from cocreate.db.migrate import migrate


class Command(BaseCommand):
    help = "Print a new API token for a user."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--create", action="store_true", help="make an ordinary user if there is none")

    def handle(self, *args: Any, username: str, create: bool, **options: Any) -> None:
        migrate()
        user = User.objects.filter(username=username).first()
        if user is None:
            if not create:
                raise CommandError(f"There is no user {username!r}. Add --create to make one.")
            try:
                User._meta.get_field("username").clean(username, None)
            except ValidationError as error:
                raise CommandError(" ".join(error.messages)) from error
            user = User.objects.create_user(username)
        self.stdout.write(create_token(user=user, name="Command line")[1])
