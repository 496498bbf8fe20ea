from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError

from cocreate.errors import StartupError


def migrate() -> None:
    """Bring the database up to date, quietly."""
    try:
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True, if_behind=True)
    except DatabaseError as error:
        raise StartupError(f"Cannot open {settings.DATABASES['default']['NAME']}: {error}.") from error
