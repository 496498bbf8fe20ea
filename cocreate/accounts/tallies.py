"""Counting attempts in the database, so that a limit holds across servers."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import Tally
from cocreate.errors import TooMany
from cocreate.text import join_sentences


@dataclass(frozen=True)
class Allowance:
    """So many of something in a period, which starts with the first."""

    what: str
    most: int
    period: timedelta = timedelta(minutes=1)

    @property
    def key(self) -> str:
        # What was typed as a username may be a password.
        return hashlib.sha256(self.what.encode(errors="replace")).hexdigest()

    def spend(self, refusal: str) -> None:
        """Inside a transaction, this holds up others who spend the same allowance until it ends."""
        now, own = timezone.now(), Tally.objects.filter(key=self.key)
        with_room = own.filter(until__gt=now, count__lt=self.most)
        if with_room.update(count=F("count") + 1):
            return
        fresh = {"count": 1, "until": now + self.period}
        if own.filter(until__lte=now).update(**fresh):
            return
        tally, is_new = Tally.objects.get_or_create(key=self.key, defaults=fresh)
        if not is_new and not with_room.update(count=F("count") + 1):
            seconds = ceil((tally.until - now).total_seconds())
            wait = (
                _("Try again in %(count)d minutes.") % {"count": ceil(seconds / 60)}
                if seconds > 60
                else _("Try again in a minute.")
            )
            raise TooMany(join_sentences(refusal, wait), retry_after=seconds)

    def give_back(self) -> None:
        Tally.objects.filter(key=self.key, count__gt=0).update(count=F("count") - 1)


def drop_lapsed() -> None:
    Tally.objects.filter(until__lte=timezone.now()).delete()
