"""When a save gets a version of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import inf
from uuid import UUID

from django.db.models import Max, OuterRef, Subquery
from django.utils import timezone
from django.utils.text import Truncator
from rapidfuzz.distance import Postfix, Prefix

from cocreate.accounts.models import User
from cocreate.documents.models import Document, Version
from modes.models import AgentMode

PAUSE = timedelta(minutes=1)
LONGEST = timedelta(minutes=5)
MUCH_TEXT = 200
MOST_JOINING = 20


@dataclass(frozen=True)
class Author:
    """A person, or a mode at work for them in a run."""

    user: User
    mode: AgentMode | None = None
    run_id: UUID | None = None


def record_version(document: Document, *, text: str, author: Author, reason: str, autosave: bool) -> None:
    last = (document.versions.all() if autosave else document.versions.defer("text")).first()
    if last and autosave and last.user_id == author.user.pk and _continues(last, text):
        last.text = text
        last.save(update_fields=["text", "updated_at"])
        return
    seal_newest(document)
    _version(document, last.number + 1 if last else 1, text, author, reason, sealed=not autosave).save(
        force_insert=True
    )


def record_versions(documents: Sequence[Document], *, author: Author, reason: str) -> list[Version]:
    """One for each, with its present text."""
    versions = Version.objects.filter(document__in=documents).order_by()
    numbers = dict(versions.values_list("document").annotate(Max("number")))
    newest = Subquery(Version.objects.filter(document=OuterRef("pk")).values("pk")[:1])
    keys = Document.objects.filter(pk__in=numbers).order_by().values(newest=newest)
    Version.objects.filter(pk__in=keys, sealed=False).update(sealed=True)
    return Version.objects.bulk_create(
        _version(each, numbers.get(each.pk, 0) + 1, each.text, author, reason) for each in documents
    )


def _version(
    document: Document, number: int, text: str, author: Author, reason: str, *, sealed: bool = True
) -> Version:
    return Version(
        document=document,
        number=number,
        text=text,
        language=document.language,
        user=author.user,
        mode=author.mode,
        run_id=author.run_id,
        reason=Truncator(" ".join(reason.split())).chars(200)[:300],
        sealed=sealed,
    )


def record_typing(document: Document, *, typists: Sequence[UUID], removed: int) -> None:
    """For a text that people have just typed, and from which they removed at most so many characters."""
    version = document.versions.first()
    if version and _continues(version, document.text, removed) and _are_at_work(typists, version):
        version.text = document.text
        version.save(update_fields=["text", "updated_at"])
    else:
        seal_newest(document)
        version = document.versions.create(
            number=version.number + 1 if version else 1,
            text=document.text,
            language=document.language,
            user_id=typists[0] if typists else None,
            sealed=False,
        )
    if others := [each for each in typists if each != version.user_id]:
        version.co_authors.add(*User.objects.filter(pk__in=others).only("pk"))


def _are_at_work(typists: Sequence[UUID], last: Version) -> bool:
    """Someone who joins in starts a version, so that the text as they found it is kept."""
    if set(typists) <= {last.user_id}:
        return True
    versions = Version.objects.filter(document=last.document_id, number__gt=last.number - MOST_JOINING)
    recent = versions.filter(updated_at__gt=timezone.now() - PAUSE, reason="", mode=None, run_id=None)
    return set(typists) <= {each for pair in recent.values_list("user", "co_authors") for each in pair}


def seal_newest(document: Document) -> None:
    # By its key, since SQLite would read through the text of every version to find those that are unsealed.
    Version.objects.filter(pk__in=document.versions.values("pk")[:1], sealed=False).update(sealed=True)


def _continues(last: Version, text: str, most_removed: float = inf) -> bool:
    now = timezone.now()
    start = Prefix.similarity(last.text, text)
    removed = len(last.text) - start - Postfix.similarity(last.text[start:], text[start:])
    return (
        not last.sealed
        and now - last.updated_at < PAUSE
        and now - last.created_at < LONGEST
        and min(removed, most_removed) < min(MUCH_TEXT, max(len(last.text) / 2, 10))
    )
