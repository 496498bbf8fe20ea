"""Word goals, and the words that a writer adds each day."""

from collections import Counter
from datetime import date, datetime, time, timedelta, tzinfo
from enum import Enum, auto
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import F, Sum
from django.utils import timezone
from rapidfuzz.distance import Postfix, Prefix

from cocreate.accounts.models import User
from cocreate.db.transactions import slow
from cocreate.documents.models import Document, WordsWritten
from cocreate.projects.actions import announce_project
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.counts import count_passage
from cocreate.text.notation import without_front_matter

# No word or link is longer, so what lies further from a change counts the same before and after it.
CONTEXT = 2000
QUICK_TO_COUNT = 50_000


class Effort(Enum):
    """What a change to a text means for the day's count."""

    WRITING = auto()
    # An undo or a restore. It can cancel what the last day counted in that document, and no more.
    TAKING_BACK = auto()
    # A split, a join or a replacement.
    NONE = auto()


class Day(NamedTuple):
    date: date
    words: int


def words_added(old: str, new: str) -> int:
    """Negative if words went. Counts only the lines that differ, since it runs at each pause in typing."""
    old, new = without_front_matter(old), without_front_matter(new)
    same = Prefix.similarity(old, new)
    kept = min(Postfix.similarity(old, new), len(old) - same, len(new) - same)
    start = max(old.rfind("\n", 0, same) + 1, same - CONTEXT)
    line_end = old.find("\n", len(old) - kept)
    kept = max(len(old) - line_end if line_end >= 0 else 0, kept - CONTEXT)
    before, after = (Counter(text[start : len(text) - kept].split("\n")) for text in (old, new))
    gone, come = "\n".join((before - after).elements()), "\n".join((after - before).elements())
    return (_difference if len(gone) + len(come) < QUICK_TO_COUNT else _slow_difference)(gone, come)


def _difference(gone: str, come: str) -> int:
    return count_passage(come) - count_passage(gone)


_slow_difference = slow(_difference)


def record_words(document: Document, *, user_id: UUID, words: int, effort: Effort = Effort.WRITING) -> None:
    """For a locked document."""
    if not words or document.is_code:
        return
    now, own = timezone.now(), WordsWritten.objects.filter(document=document, user=user_id)
    if effort is Effort.TAKING_BACK:
        lately = own.filter(start__gt=now - timedelta(days=1)).aggregate(sum=Sum("words", default=0))["sum"]
        words = sorted([0, words, -lately])[1]
    start = now.replace(minute=now.minute // 15 * 15, second=0, microsecond=0)
    if words and not own.filter(start=start).update(words=F("words") + words):
        own.create(document=document, user_id=user_id, start=start, words=words)


def days_of(user: User, project: Project, *, zone: tzinfo, count: int) -> list[Day]:
    """The last `count`, which end with today."""
    first = timezone.localdate(timezone=zone) - timedelta(days=count - 1)
    rows = WordsWritten.objects.filter(
        user=user,
        start__gte=datetime.combine(first, time(), zone),
        document__in=project.documents.values("pk"),
    )
    words = Counter[date]()
    for start, added in rows.values_list("start", "words"):
        words[start.astimezone(zone).date()] += added
    return [Day(day, words[day]) for day in (first + timedelta(days=number) for number in range(count))]


@transaction.atomic
def set_goals(*, user: User, project: Project, word_goal: int | None, daily_goal: int | None) -> None:
    """The first is the project's, and the second the writer's own."""
    require_role(user, project.pk, EDITOR)
    if word_goal is not None:
        project.word_goal = word_goal
        project.save(update_fields=["word_goal"])
    if daily_goal is not None:
        project.memberships.filter(user=user).update(daily_goal=daily_goal)
    announce_project(project.pk)
