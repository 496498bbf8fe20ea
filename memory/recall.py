"""What a prompt is told about the past."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, prefetch_related_objects

from cocreate.accounts.models import User
from cocreate.conversations.models import Message
from cocreate.documents.models import Document
from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import estimate
from cocreate.projects.models import Phase, Project
from memory.actions import active_memories, document_names
from memory.models import MemoryItem
from memory.project_settings import stored_settings
from modes.models import AgentMode

MOST = 300
VIEW = "a mode's view, not the writer's wish"
# No prompt shows these, and converting them for each memory is slow.
UNUSED = ("created_at", "stated_at", "updated_at", "last_day", "quote", "message")
Lines = dict[MemoryItem, str]


def _line(memory: MemoryItem, sources: dict[UUID | None, str], documents: list[str]) -> str:
    notes = []
    if memory.project_id is None:
        notes.append("all projects")
    if memory.is_view:
        notes.append(VIEW)
    elif mode := sources.get(memory.source_mode_id):
        notes.append(f"told to {mode}")
    if phase := sources.get(memory.source_phase_id):
        notes.append(f"phase: {phase}")
    if names := ", ".join(documents):
        notes.append(f"only for: {names}" if memory.binds_only else f"about: {names}")
    return f"- {memory.content} ({'; '.join(notes)})" if notes else f"- {memory.content}"


def lines_of(memories: Iterable[MemoryItem]) -> Lines:
    """Every turn waits for this, so the names come in three queries rather than as rows on each memory."""
    memories = list(memories)
    modes = AgentMode.objects.filter(pk__in={each.source_mode_id for each in memories})
    phases = Phase.objects.filter(pk__in={each.source_phase_id for each in memories})
    sources: dict[UUID | None, str] = dict(
        [*modes.values_list("pk", "name"), *phases.values_list("pk", "name")]
    )
    links = MemoryItem.related_blocks.through.objects.filter(
        memoryitem__project__in={each.project_id for each in memories}
    )
    documents = defaultdict(list)
    for pk, name in links.order_by("document__position").values_list("memoryitem", "document__name"):
        documents[pk].append(name)
    return {memory: _line(memory, sources, documents.get(memory.pk, [])) for memory in memories}


def applying(user: User, project: Project) -> QuerySet[MemoryItem]:
    """The memories in force, without those confined to no document, or a global one that one of the project's contradicts."""
    links = MemoryItem.related_blocks.through.objects.filter(memoryitem=OuterRef("pk"))
    standing = active_memories(user, project).filter(Q(binds_only=False) | Exists(links))
    beaten = standing.filter(project=project, contradicts__isnull=False).values("contradicts")
    overridden = Q(pinned=False, pk__in=beaten) | Q(pk__in=beaten.filter(overrides=True))
    return standing.exclude(overridden, project=None).defer(*UNUSED)


def with_bounds(rows: Iterable[MemoryItem]) -> list[MemoryItem]:
    """With all that `binds` needs."""
    memories = list(rows)
    prefetch_related_objects([memory for memory in memories if memory.binds_only], document_names())
    return memories


def applicable(user: User, project: Project) -> list[MemoryItem]:
    """All that `applying` finds, oldest first."""
    return with_bounds(applying(user, project))


def foremost(memories: QuerySet[MemoryItem]) -> list[MemoryItem]:
    """All that could go into a prompt without preselection, and one more if there are more."""
    ranked = memories.order_by("-pinned", "-sequence")
    first = list(ranked[: MOST + 1])
    return with_bounds(ranked if len(first) > MOST and first[-1].pinned else first)


def binds(memory: MemoryItem, document: Document) -> bool:
    return not memory.binds_only or document in memory.related_blocks.all()


def within_budget(lines: Lines, model: Model, *, first: Iterable[MemoryItem] = ()) -> Lines:
    """The pinned, then `first`, then the newest, while they fit their share of the window."""
    budget, wanted = model.window // 4, set(first)
    kept: list[MemoryItem] = []
    for memory in sorted(lines, key=lambda each: (not each.pinned, each not in wanted, -each.sequence)):
        budget -= estimate(lines[memory]) + 1
        if not memory.pinned and (budget < 0 or len(kept) >= MOST):
            break
        kept.append(memory)
    return {memory: lines[memory] for memory in sorted(kept, key=lambda each: each.sequence)}


def recall(user: User, project: Project, *, model: Model) -> Lines:
    """The memories with their lines, oldest first, as they go without preselection."""
    memories = [] if stored_settings(project).paused else foremost(applying(user, project))
    return within_budget(lines_of(memories), model)


def unread_words(user: User, project: Project, *, outside: AgentMode) -> list[Message]:
    """What the user last said in other modes that reflection has not read yet, oldest first."""
    conversations = project.conversations.filter(user=user).exclude(mode=outside)
    unread = Message.objects.filter(conversation__in=conversations, awaits_reflection=True, repeated=False)
    return list(unread.select_related("conversation__mode").order_by("-created_at")[:10])[::-1]
