from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from cocreate.accounts.models import User
from cocreate.accounts.tokens import create_token, expiry_after, project_named
from cocreate.db.migrate import migrate
from cocreate.errors import Refusal


class Command(BaseCommand):
    help = "Print a new API token for a user."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--create", action="store_true", help="make an ordinary user if there is none")
        parser.add_argument("--name", default="Command line", help="what the studio calls the token")
        parser.add_argument("--project", help="limit it to the project with this name or id")
        parser.add_argument("--read-only", action="store_true", help="limit it to reading")
        parser.add_argument("--days", type=int, help="let it expire after so many days")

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
        project, days = options["project"], options["days"]
        try:
            _token, secret = create_token(
                user=user,
                name=options["name"],
                project_id=None if project is None else project_named(user, project).pk,
                read_only=options["read_only"],
                expires_at=None if days is None else expiry_after(days),
            )
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal
        self.stdout.write(secret)
