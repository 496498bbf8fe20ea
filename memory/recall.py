"""What a prompt is told about the past."""

from collections.abc import Iterable

from cocreate.accounts.models import User
from cocreate.conversations.models import Message
from cocreate.documents.models import Document
from cocreate.llm.choice import Model
from cocreate.llm.tokens import estimate
from cocreate.projects.models import Project
from memory.actions import memories_in_force, with_sources
from memory.models import MemoryItem
from memory.switches import switches_of
from modes.models import AgentMode

MOST = 300
VIEW = "a mode's view, not the writer's wish"
Lines = dict[MemoryItem, str]


def _line(memory: MemoryItem) -> str:
    notes = []
    if memory.project_id is None:
        notes.append("all projects")
    if memory.is_view:
        notes.append(VIEW)
    elif memory.source_mode:
        notes.append(f"told to {memory.source_mode.name}")
    if memory.source_phase:
        notes.append(f"phase: {memory.source_phase.name}")
    if memory.project_id and (documents := memory.related_blocks.all()):
        names = ", ".join(document.name for document in documents)
        notes.append(f"only for: {names}" if memory.binds_only else f"about: {names}")
    return f"- {memory.content} ({'; '.join(notes)})" if notes else f"- {memory.content}"


def lines_of(memories: Iterable[MemoryItem]) -> Lines:
    return {memory: _line(memory) for memory in memories}


def applicable(user: User, project: Project) -> list[MemoryItem]:
    """The memories in force, oldest first, without a global one that one of the project's contradicts."""
    memories = list(
        with_sources(memories_in_force(user, project).exclude(binds_only=True, related_blocks=None))
    )
    beaten = {memory.contradicts_id for memory in memories if memory.project_id}
    return [memory for memory in memories if memory.project_id or memory.pinned or memory.pk not in beaten]


def binds(memory: MemoryItem, document: Document) -> bool:
    return not memory.binds_only or document in memory.related_blocks.all()


def within_budget(lines: Lines, model: Model, *, first: Iterable[MemoryItem] = ()) -> Lines:
    """The pinned, then `first`, then the newest, while they fit their share of the window."""
    budget, wanted = model.window // 4, set(first)
    kept: set[MemoryItem] = set()
    for memory in sorted(lines, key=lambda each: (not each.pinned, each not in wanted, -each.sequence)):
        budget -= estimate(lines[memory]) + 1
        if memory.pinned or (budget >= 0 and len(kept) < MOST):
            kept.add(memory)
    return {memory: line for memory, line in lines.items() if memory in kept}


def recall(user: User, project: Project, *, model: Model) -> Lines:
    """The memories with their lines, oldest first, as they go without preselection."""
    memories = [] if switches_of(project).paused else applicable(user, project)
    return within_budget(lines_of(memories), model)


def unread_words(user: User, project: Project, *, outside: AgentMode) -> list[Message]:
    """What the user last said in other modes that reflection has not read yet, oldest first."""
    conversations = project.conversations.filter(user=user).exclude(mode=outside)
    unread = Message.objects.filter(conversation__in=conversations, awaits_reflection=True)
    return list(unread.select_related("conversation__mode").order_by("-created_at")[:10])[::-1]
