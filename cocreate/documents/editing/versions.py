"""When a save gets a version of its own."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.utils import timezone
from django.utils.text import Truncator
from rapidfuzz.distance import Postfix, Prefix

from cocreate.accounts.models import User
from cocreate.documents.models import Document, Version
from modes.models import AgentMode

PAUSE = timedelta(minutes=1)
LONGEST = timedelta(minutes=5)
MUCH_TEXT = 200


@dataclass(frozen=True)
class Author:
    """A person, or a mode at work for them in a run."""

    user: User
    mode: AgentMode | None = None
    run_id: UUID | None = None


def record_version(document: Document, *, text: str, author: Author, reason: str, autosave: bool) -> None:
    last = (document.versions.all() if autosave else document.versions.defer("text")).first()
    if last and autosave and _continues(last, text, author):
        last.text = text
        last.save(update_fields=["text", "updated_at"])
        return
    seal_newest(document)
    document.versions.create(
        number=last.number + 1 if last else 1,
        text=text,
        language=document.language,
        user=author.user,
        mode=author.mode,
        run_id=author.run_id,
        reason=Truncator(" ".join(reason.split())).chars(200)[:300],
        sealed=not autosave,
    )


def seal_newest(document: Document) -> None:
    # By its key, since SQLite would read through the text of every version to find those that are unsealed.
    Version.objects.filter(pk__in=document.versions.values("pk")[:1], sealed=False).update(sealed=True)


def _continues(last: Version, text: str, author: Author) -> bool:
    now = timezone.now()
    start = Prefix.similarity(last.text, text)
    removed = len(last.text) - start - Postfix.similarity(last.text[start:], text[start:])
    return (
        not last.sealed
        and last.user_id == author.user.pk
        and now - last.updated_at < PAUSE
        and now - last.created_at < LONGEST
        and removed < min(MUCH_TEXT, max(len(last.text) / 2, 10))
    )
