"""What a writer did with the agent's words, as before-and-after pairs: their edits, and what they rejected."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from hashlib import sha256
from itertools import groupby, islice
from uuid import UUID

from django.db.models import Max, Q, QuerySet

from cocreate.accounts.models import User
from cocreate.conversations.models import Run
from cocreate.documents.actions import documents_in
from cocreate.documents.models import Document, Suggestion, Version
from cocreate.llm.tokens import sentences_of
from cocreate.projects.models import Project
from cocreate.text.diff import Change, Segment, changes, segments, splice
from memory.project_settings import stored_settings
from memory.secret_formats import holds_secret

MOST_EDITS = 40
MOST_REJECTIONS = 20
# These bound the reading, however long the project's history.
MOST_DOCUMENTS = 10
MOST_VERSIONS = 200
MOST_SPELLS = 20
MOST_CHANGES = 300
# In characters. More than this is a rewrite, in which no single habit shows.
LONGEST = 700

EDITED, REJECTED, NOTHING = " → ", " ↛ ", "∅"
# Accepting, restoring and undoing give a reason, and bring in words that the member did not type.
# By one person. Of a version that several typed, nobody knows whose habits it shows.
TYPED = Q(mode=None, run_id=None, reason="", user__isnull=False, co_authors=None)


@dataclass(frozen=True)
class Pair:
    before: str
    after: str
    rejected: bool = False
    # The id of the document that was edited, or of the suggestion.
    source: UUID | None = None
    reason: str = field(default="", compare=False)

    @property
    def key(self) -> str:
        return sha256(f"{self.source}{self.line}".encode()).hexdigest()[:16]

    @property
    def line(self) -> str:
        """As it is kept in a memory's quote."""
        return (REJECTED if self.rejected else EDITED).join(map(_on_one_line, (self.before, self.after)))

    @property
    def segments(self) -> list[Segment]:
        return segments(self.before, self.after)


def _on_one_line(text: str) -> str:
    line = " ".join(text.split())
    # An arrow of the writer's own must not be taken for ours.
    for arrow in (EDITED, REJECTED):
        line = line.replace(arrow.rstrip(), f"\u00a0{arrow.strip()}")
    return line or NOTHING


def pairs_in(quote: str) -> list[Pair]:
    """Empty unless every line of the quote is a pair."""
    pairs = []
    for line in quote.splitlines():
        sides = line.split(REJECTED if REJECTED in line else EDITED)
        if len(sides) != 2:
            return []
        before, after = ("" if side == NOTHING else side for side in sides)
        pairs.append(Pair(before, after, rejected=REJECTED in line))
    return pairs


def pairs_of(user: User, project: Project) -> list[Pair]:
    """The latest edits and the latest rejections, without any from before memory was last paused."""
    since = stored_settings(project).resumed_at or project.created_at
    documents = documents_in(project).filter(kind=Document.Kind.MARKDOWN)
    typed = Version.objects.filter(TYPED, document__in=documents, user=user, created_at__gte=since)
    drafted = Version.objects.filter(document__in=documents).exclude(mode=None, run_id=None)
    latest = (
        typed.filter(document__in=drafted.values("document"))
        .values("document")
        .annotate(at=Max("created_at"))
    )
    edits = (
        pair
        for document_id in latest.order_by("-at").values_list("document", flat=True)[:MOST_DOCUMENTS]
        for pair in _edits_in(document_id, typed)
    )
    rejected = Suggestion.objects.filter(
        document__in=documents, by_person=False, status=Suggestion.Status.REJECTED
    )
    found = [
        *islice(filter(_is_usable, edits), MOST_EDITS),
        *filter(_is_usable, _rejections(rejected, user, since)),
    ]
    return list(dict.fromkeys(found))


def _is_usable(pair: Pair) -> bool:
    sides = (pair.before, pair.after)
    differ = pair.before.split() != pair.after.split()
    return differ and max(map(len, sides)) <= LONGEST and not any(map(holds_secret, sides))


def _rejections(rejected: QuerySet[Suggestion], user: User, since: datetime) -> Iterator[Pair]:
    own = rejected.filter(settled_by=user, settled_at__gte=since).order_by("-settled_at", "number")
    for each in own[:MOST_REJECTIONS]:
        reason = each.reason[:200] if each.is_explained_to(user) else ""
        yield Pair(each.old, each.new, rejected=True, source=each.pk, reason=reason)


def _spells(document_id: UUID, typed: QuerySet[Version]) -> list[tuple[str, UUID | None]]:
    """Who worked on the document in turn, the last first, each with the version that they left."""
    versions = list(
        Version.objects.filter(document=document_id).only("mode", "run_id", "number")[:MOST_VERSIONS]
    )
    own = set(typed.filter(document=document_id).values_list("pk", flat=True)[:MOST_VERSIONS])
    runs = Run.objects.filter(pk__in=[each.run_id for each in versions if each.run_id])
    unread = runs.filter(Q(message__off_record=True) | Q(conversation__memory_paused=True))
    off_record = set(unread.values_list("pk", flat=True))

    def hand(version: Version) -> str:
        if version.mode_id or version.run_id:
            return "other" if version.run_id in off_record else "agent"
        return "writer" if version.pk in own else "other"

    spells: list[tuple[str, UUID | None]] = [(who, next(spell).pk) for who, spell in groupby(versions, hand)]
    if versions and versions[-1].number == 1:
        spells.append(("other", None))
    return spells[:MOST_SPELLS]


def _edits_in(document_id: UUID, typed: QuerySet[Version]) -> Iterator[Pair]:
    spells = _spells(document_id, typed)

    @cache
    def text_after(spell: int) -> str:
        return Version.objects.filter(pk__in=[spells[spell][1]]).values_list("text", flat=True).first() or ""

    def is_the_agents(passage: str, spell: int) -> bool:
        """Whether it was the agent who brought in a passage that stood there after that spell."""
        for at in range(spell, len(spells) - 1):
            if passage not in text_after(at + 1):
                return spells[at][0] == "agent"
        return False

    for at, (who, _version) in enumerate(spells):
        if who == "writer" and any(earlier == "agent" for earlier, _left in spells[at:]):
            for before, after in _changed_sentences(text_after(at + 1), text_after(at)):
                if all(is_the_agents(sentence, at + 1) for sentence in sentences_of(before)):
                    yield Pair(before, after, source=document_id)


def _changed_sentences(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Each change within its whole sentences. Text that was only added or moved is no edit of anything."""
    passages: list[tuple[int, int, list[Change]]] = []
    for change in changes(old, new)[:MOST_CHANGES]:
        if change.end - change.start > LONGEST:
            continue
        start, end = _sentences_around(old, change)
        if passages and start < passages[-1][1]:
            first, last, edits = passages.pop()
            passages.append((first, max(last, end), [*edits, change]))
        else:
            passages.append((start, end, [change]))
    for start, end, edits in passages:
        before = old[start:end]
        after = splice(before, [Change(each.start - start, each.end - start, each.text) for each in edits])
        if before.strip() not in new:
            yield before.strip(), after.strip()


def _sentences_around(text: str, change: Change) -> tuple[int, int]:
    start, end = change.start, change.end
    nearby = max(start - LONGEST, 0)
    position = text.rfind("\n", nearby, start) + 1 or nearby
    for sentence in sentences_of(text[position : end + LONGEST]):
        opens = text.find(sentence, position)
        position = opens + len(sentence)
        if opens < change.end and change.start < position:
            start, end = min(start, opens), max(end, position)
    return start, end
