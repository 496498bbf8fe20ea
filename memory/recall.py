"""What a prompt is told about the past."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import Exists, Max, OuterRef, Q, QuerySet, prefetch_related_objects

from cocreate.accounts.models import User
from cocreate.conversations.models import Conversation, Message
from cocreate.db.prepared import prepared
from cocreate.documents.models import Document
from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import estimate
from cocreate.projects.models import Project
from memory.actions import active_memories, document_names
from memory.models import MemoryChange, MemoryItem
from memory.project_settings import stored_settings
from memory.similarity import StemIndex

MOST = 300
VIEW = "a mode's view, not the writer's wish"


@dataclass(frozen=True)
class Recalled:
    """A memory as a prompt has it."""

    id: UUID
    sequence: int
    content: str
    # With what the model should know about it.
    line: str
    # The number of its newest change.
    last_change: int = 0
    pinned: bool = False
    is_view: bool = False
    is_shared: bool = True
    # The documents that it is confined to, if it is.
    only_for: frozenset[UUID] | None = None

    def binds(self, document: Document) -> bool:
        return self.only_for is None or document.pk in self.only_for


@dataclass(frozen=True)
class Memories:
    """A user's memories in a project, as of the change numbered `last_change`."""

    # Those that apply: the pinned, and then the others from the newest.
    ranked: Sequence[Recalled]
    count: int
    last_change: int

    @cached_property
    def foremost(self) -> Sequence[Recalled]:
        """One more than a prompt takes, so that a turn's work does not grow with the rest."""
        return self.ranked[: max(MOST, sum(each.pinned for each in self.ranked)) + 1]

    @cached_property
    def unpinned(self) -> Sequence[Recalled]:
        """Oldest first."""
        return [each for each in reversed(self.ranked) if not each.pinned]

    @cached_property
    def _index(self) -> StemIndex:
        return StemIndex([each.content for each in self.unpinned])

    def nearest(self, text: str, *, most: int) -> list[Recalled]:
        return [self.unpinned[place] for place in self._index.nearest(text)[:most]]


def load_memories(user: User, project: Project) -> Memories | None:
    """None if the project's memory is paused."""
    if stored_settings(project).paused:
        return None
    last_change = MemoryChange.objects.aggregate(last=Max("pk", default=0))["last"]
    if not (count := active_memories(user, project).count()):
        return Memories([], 0, last_change)
    return Memories(recalled(applying(user, project).order_by("-pinned", "-sequence")), count, last_change)


def recalled(memories: QuerySet[MemoryItem]) -> list[Recalled]:
    fields = ("pk", "sequence", "content", "project", "pinned", "private", "is_view", "binds_only")
    changes = MemoryChange.objects.filter(memory=OuterRef("pk")).order_by("-pk").values("pk")
    rows = list(
        memories.annotate(last_change=changes[:1]).values_list(
            *fields, "last_change", "source_mode__name", "source_phase__name", named=True
        )
    )
    links = MemoryItem.related_blocks.through.objects.filter(
        memoryitem__project__in={row.project for row in rows}
    )
    documents: dict[UUID, dict[UUID, str]] = defaultdict(dict)
    for pk, document_id, name in links.order_by("document__position").values_list(
        "memoryitem", "document", "document__name"
    ):
        documents[pk][document_id] = name
    return [
        Recalled(
            row.pk,
            row.sequence,
            row.content,
            _line(row, documents[row.pk].values()),
            last_change=row.last_change or 0,
            pinned=row.pinned,
            is_view=row.is_view,
            is_shared=bool(row.project) and not row.private,
            only_for=frozenset(documents[row.pk]) if row.binds_only else None,
        )
        for row in rows
    ]


def _line(row: Any, documents: Iterable[str]) -> str:
    notes = [] if row.project else ["all projects"]
    if row.is_view:
        notes.append(VIEW)
    elif row.source_mode__name:
        notes.append(f"told to {row.source_mode__name}")
    # A global memory's phase is another project's.
    if row.source_phase__name and row.project:
        notes.append(f"phase: {row.source_phase__name}")
    if names := ", ".join(documents):
        notes.append(f"only for: {names}" if row.binds_only else f"about: {names}")
    return f"- {row.content} ({'; '.join(notes)})" if notes else f"- {row.content}"


def applying(user: User, project: Project) -> QuerySet[MemoryItem]:
    """The memories in force, without those confined to no document, or a global one that one of the project's contradicts."""
    links = MemoryItem.related_blocks.through.objects.filter(memoryitem=OuterRef("pk"))
    standing = active_memories(user, project).filter(Q(binds_only=False) | Exists(links))
    beaten = standing.filter(project=project, contradicts__isnull=False).values("contradicts")
    overridden = Q(pinned=False, pk__in=beaten) | Q(pk__in=beaten.filter(overrides=True))
    return standing.exclude(overridden, project=None)


def with_scopes(memories: QuerySet[MemoryItem]) -> list[MemoryItem]:
    """Those that are confined come with their documents. Prefetching for all would double the cost."""
    found = list(memories)
    prefetch_related_objects([memory for memory in found if memory.binds_only], document_names())
    return found


def applicable(user: User, project: Project) -> list[MemoryItem]:
    """All that `applying` finds, oldest first, with what `binds` needs."""
    return with_scopes(applying(user, project))


def binds(memory: MemoryItem, document: Document) -> bool:
    return not memory.binds_only or document in memory.related_blocks.all()


def within_budget(
    memories: Sequence[Recalled], model: Model, *, first: Sequence[Recalled] = ()
) -> list[Recalled]:
    """The pinned, then `first`, then the newest, while they fit their share of the window. The oldest comes first."""
    budget, wanted = model.window // 4, {each.id: each for each in first}
    offered = [*(each for each in memories if each.id not in wanted), *wanted.values()]
    kept: list[Recalled] = []
    for memory in sorted(offered, key=lambda each: (not each.pinned, each.id not in wanted, -each.sequence)):
        budget -= estimate(memory.line) + 1
        if not memory.pinned and (budget < 0 or len(kept) >= MOST):
            break
        kept.append(memory)
    return sorted(kept, key=lambda each: each.sequence)


def as_lines(memories: Iterable[Recalled]) -> str:
    return "\n".join(each.line for each in memories)


@prepared
def _unread(user_id: UUID, project_id: UUID, mode_id: UUID) -> QuerySet[Message, tuple[str, str]]:
    own = Message.objects.filter(conversation__user=user_id, conversation__project=project_id)
    unread = own.filter(awaits_reflection=True, repeated=False).exclude(conversation__mode=mode_id)
    return unread.order_by("-created_at").values_list("conversation__mode__name", "content")[:10]


def unread_words(conversation: Conversation) -> list[tuple[str, str]]:
    """What its user last said in other modes that reflection has not read yet, as mode and words, oldest first."""
    return _unread(conversation.user_id, conversation.project_id, conversation.mode_id)[::-1]
