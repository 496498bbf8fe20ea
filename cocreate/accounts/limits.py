"""How fast a user may work, and how often anyone may guess a password."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.accounts.tallies import Allowance, drop_lapsed

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
GUESSING_PERIOD = timedelta(minutes=15)


def count_change(user: User) -> None:
    """Reads are not counted, because counting is a write."""
    if settings.CONFIG.cocreate_rate_limits:
        most = settings.CONFIG.cocreate_changes_per_minute
        refusal = _("You have made %(most)d changes in a minute, which is the limit.") % {"most": most}
        Allowance(f"changes {user.pk}", most).spend(refusal)


def client_address(request: HttpRequest) -> str:
    """A proxy adds the address that it saw to the end of whatever the client sent."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.CONFIG.cocreate_public_url else ""
    return forwarded.rpartition(",")[2].strip() or str(request.META.get("REMOTE_ADDR"))


@contextmanager
def password_attempt(request: HttpRequest, username: str) -> Iterator[None]:
    """It counts unless the block ends normally. Counted beforehand, guesses sent at once cannot pass the limit."""
    address, name = client_address(request), username.casefold()
    allowances = [
        # The tightest names both, so that a stranger's guesses do not soon lock the user out.
        Allowance(f"password {address} {name}", 10, GUESSING_PERIOD),
        Allowance(f"password of {name}", 50, GUESSING_PERIOD),
        Allowance(f"password from {address}", 200, GUESSING_PERIOD),
    ]
    drop_lapsed()
    with transaction.atomic():
        for allowance in allowances:
            allowance.spend(_("Too many wrong passwords."))
    yield
    for allowance in allowances:
        allowance.give_back()
