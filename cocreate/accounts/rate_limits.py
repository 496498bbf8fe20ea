"""Counting attempts in the database, so that a limit holds across servers."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import RateLimitCounter, User
from cocreate.errors import TooMany
from cocreate.text.plain import join_sentences


@dataclass(frozen=True)
class RateLimit:
    """Allows `most` hits in a period, which starts with the first hit."""

    what: str
    most: int
    period: timedelta = timedelta(minutes=1)

    @property
    def key(self) -> str:
        # What was typed as a username may be a password.
        return hashlib.sha256(self.what.encode(errors="replace")).hexdigest()

    def hit(self, refusal: str) -> None:
        """Counts one hit, or raises TooMany. In a transaction, others who hit the same limit wait until it ends."""
        now, own = timezone.now(), RateLimitCounter.objects.filter(key=self.key)
        with_room = own.filter(until__gt=now, count__lt=self.most)
        if with_room.update(count=F("count") + 1):
            return
        fresh = {"count": 1, "until": now + self.period}
        if own.filter(until__lte=now).update(**fresh):
            return
        counter, is_new = RateLimitCounter.objects.get_or_create(key=self.key, defaults=fresh)
        if not is_new and not with_room.update(count=F("count") + 1):
            seconds = ceil((counter.until - now).total_seconds())
            wait = (
                _("Try again in %(count)d minutes.") % {"count": ceil(seconds / 60)}
                if seconds > 60
                else _("Try again in a minute.")
            )
            raise TooMany(join_sentences(refusal, wait), retry_after=seconds)

    def refund(self) -> None:
        RateLimitCounter.objects.filter(key=self.key, count__gt=0).update(count=F("count") - 1)


def delete_expired_counters() -> None:
    RateLimitCounter.objects.filter(until__lte=timezone.now()).delete()


SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
GUESSING_PERIOD = timedelta(minutes=15)


def count_change(user: User) -> None:
    """Reads are not counted, because counting is a write."""
    if settings.CONFIG.cocreate_rate_limits:
        most = settings.CONFIG.cocreate_changes_per_minute
        refusal = _("You have made %(most)d changes in a minute, which is the limit.") % {"most": most}
        RateLimit(f"changes {user.pk}", most).hit(refusal)


def client_address(request: HttpRequest) -> str:
    """A proxy adds the address that it saw to the end of whatever the client sent."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.CONFIG.cocreate_public_url else ""
    return forwarded.rpartition(",")[2].strip() or str(request.META.get("REMOTE_ADDR"))


@contextmanager
def password_attempt(request: HttpRequest, username: str) -> Iterator[None]:
    """Counts a wrong password if the block raises. It counts first, so guesses sent at once cannot pass the limit."""
    address, name = client_address(request), username.casefold()
    limits = [
        # The tightest names both, so that a stranger's guesses do not soon lock the user out.
        RateLimit(f"password {address} {name}", 10, GUESSING_PERIOD),
        RateLimit(f"password of {name}", 50, GUESSING_PERIOD),
        RateLimit(f"password from {address}", 200, GUESSING_PERIOD),
    ]
    delete_expired_counters()
    with transaction.atomic():
        for limit in limits:
            limit.hit(_("Too many wrong passwords."))
    yield
    for limit in limits:
        limit.refund()
