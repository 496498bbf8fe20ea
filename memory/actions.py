"""Finding memories, and every change to one. Each change is recorded in its history and announced."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Prefetch, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from cocreate.accounts.models import User
from cocreate.conversations.models import Message
from cocreate.db.rows import find, next_number
from cocreate.documents.actions import documents_in
from cocreate.documents.feedback.suggestions import withdraw_for_memory
from cocreate.documents.models import Document
from cocreate.documents.search import named_in
from cocreate.errors import Conflict, Forbidden, Refusal
from cocreate.projects.actions import lock_project, projects_of
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, Role, require_role
from cocreate.server.events import announce, project_group, user_group
from cocreate.text.plain import clean_line
from cocreate.token_limits import only_project, require_whole_account
from memory.job_queue import queue_job
from memory.models import MAX_LENGTH, MemoryChange, MemoryItem
from memory.secret_formats import holds_secret

Action = MemoryChange.Action
ACTIVE = MemoryItem.Status.ACTIVE
PROPOSED = MemoryItem.Status.PROPOSED
FORGOTTEN = MemoryItem.Status.FORGOTTEN


@dataclass(frozen=True)
class Source:
    """The words that a change comes from, and the user's message of that turn."""

    message: Message
    quote: str


def visible_to(user: User | None) -> Q:
    """Among a project's memories, or their changes."""
    return Q(private=False) | Q(owner=user)


def or_global(memories: Q, user: User) -> Q:
    """The user's global ones belong to the whole account, so a token for one project gets none."""
    return memories if only_project() else memories | Q(project=None, owner=user)


def within_reach(user: User) -> Q:
    """Among all memories, or their changes."""
    return or_global(Q(project__in=projects_of(user)), user)


def memories_of(user: User) -> QuerySet[MemoryItem]:
    return MemoryItem.objects.filter(within_reach(user), visible_to(user))


def find_memory(user: User, memory_id: UUID, *, role: Role | None = None) -> MemoryItem:
    """A global memory is its owner's alone, and takes no role."""
    memory = find(memories_of(user), pk=memory_id)
    if role and memory.project_id:
        require_role(user, memory.project_id, role)
    return memory


def memories_for(user: User, project: Project) -> QuerySet[MemoryItem]:
    """The project's memories and the user's global ones, whatever their status, oldest first."""
    return MemoryItem.objects.filter(or_global(Q(project=project), user), visible_to(user))


def active_memories(user: User, project: Project) -> QuerySet[MemoryItem]:
    return memories_for(user, project).filter(status=ACTIVE)


def memories_in(user: User | None, project: Project | None) -> QuerySet[MemoryItem]:
    """A project's own memories or, without one, the user's global ones."""
    if project:
        return project.memories.filter(visible_to(user))
    require_whole_account()
    return MemoryItem.objects.filter(project=None, owner=user)


def document_names() -> "Prefetch[str]":
    return Prefetch("related_blocks", Document.objects.only("name"))


def with_sources(memories: QuerySet[MemoryItem]) -> QuerySet[MemoryItem]:
    sourced = memories.select_related("source_mode", "source_phase", "owner", "contradicts")
    return sourced.prefetch_related(document_names())


@transaction.atomic
def remember(
    *,
    user: User,
    project: Project | None,
    content: str,
    source: Source | None = None,
    only_for: Sequence[Document] = (),
    **fields: Any,
) -> MemoryItem:
    """Add a memory with any further `fields` of the model, unless the very same already holds there."""
    if project:
        require_role(user, project.pk, EDITOR)
    content = clean_content(content)
    if project:
        lock_project(project.pk)
    else:
        User.objects.select_for_update(no_key=True).get(pk=user.pk)
    # A proposal to replace a memory still has that to do.
    if not fields.get("contradicts") and (known := _saying(content, memories_in(user, project), only_for)):
        return known
    memory = MemoryItem(owner=user, project=project, binds_only=bool(only_for), **fields)
    revise(memory=memory, content=content, source=source).related_blocks.add(*only_for)
    return memory


def _saying(content: str, among: QuerySet[MemoryItem], only_for: Sequence[Document]) -> MemoryItem | None:
    for known in among.filter(status=ACTIVE, content=content):
        if not known.binds_only or (only_for and set(only_for) <= set(known.related_blocks.all())):
            return known
    return None


@transaction.atomic
def revise(
    *,
    memory: MemoryItem,
    content: str | None = None,
    pinned: bool | None = None,
    status: str | None = None,
    binds_only: bool | None = None,
    source: Source | None = None,
    by: User | None = None,
    base_content: str | None = None,
) -> MemoryItem:
    """The user's say on a memory: by hand or, with a `source`, in a message. Reworded `by` someone, it becomes theirs."""
    stored = MemoryItem.objects.select_for_update(no_key=True).filter(pk=memory.pk).first()
    if stored and base_content is not None and stored.content != base_content:
        message = _("This memory has changed meanwhile, and now says “%(memory)s”. Nothing was saved.")
        raise Conflict(message % {"memory": stored.content})
    if stored and base_content is not None and stored.status == FORGOTTEN and status != ACTIVE:
        raise Conflict(_("This memory has been forgotten meanwhile. Nothing was saved."))
    memory.content = memory.content if content is None else clean_content(content)
    memory.pinned = memory.pinned if pinned is None else pinned
    memory.status = status or memory.status
    memory.binds_only = memory.binds_only if binds_only is None else binds_only
    if binds_only and not (memory.project_id and memory.related_blocks.exists()):
        raise Refusal(_("This memory names no document of its project, so it cannot be confined to one."))
    if not (action := _action(stored, memory, spoken=source is not None)):
        memory.save()
        return memory
    if action == Action.RESTORED and memories_in(memory.owner, memory.project).filter(
        status=ACTIVE, content=memory.content, binds_only=False
    ):
        raise Conflict(_("An active memory already says the same."))
    if source and source.message.conversation.user_id != memory.owner_id:
        raise Conflict(_("Another member said that, so it is changed only by hand, in the memory panel."))
    if by and by != memory.owner and stored and stored.content != memory.content:
        memory.owner, memory.quote, memory.message = by, "", None
    # A pin says nothing about the content, so a correction that is still being read must count.
    if action not in (Action.PINNED, Action.UNPINNED):
        memory.stated_at = source.message.created_at if source else timezone.now()
    if source:
        conversation = source.message.conversation
        memory.message, memory.quote = source.message, source.quote
        memory.source_mode, memory.source_phase = conversation.mode, conversation.project.current_phase
    if holds_secret(memory.quote):
        memory.quote = ""
    twin: MemoryItem | None = None
    rival = _outdated_by(memory) if action == Action.APPROVED else None
    if action == Action.APPROVED:
        # One from another product is its owner's alone until now.
        memory.private = memory.private and memory.is_view
        # One statement makes a proposal for each memory that it goes against, and is kept once.
        only_for = list(memory.related_blocks.all()) if memory.binds_only else []
        twin = _saying(memory.content, memories_in(memory.owner, memory.project), only_for)
        if twin or (rival and memory.withdraws):
            memory.status = FORGOTTEN
    change = record(memory, action, message=source.message if source else None)
    if content is not None and memory.project and not memory.binds_only:
        memory.related_blocks.add(
            *named_in(memory.content, documents_in(memory.project).only("name", "project"))
        )
    if rival:
        rival.status = FORGOTTEN
        record(rival, Action.OUTDATED, step=change.step)
        queue_outdated_search(memory)
    return twin or memory


def _outdated_by(proposal: MemoryItem) -> MemoryItem | None:
    """What an approval retires. About a pinned or global memory, or one that has changed since, the writer is asked."""
    rivals = MemoryItem.objects.filter(pk__in=[proposal.contradicts_id], status=ACTIVE, pinned=False)
    shared = rivals.filter(project=proposal.project_id).exclude(project=None)
    return shared.filter(stated_at__lte=proposal.created_at).first()


def _action(old: MemoryItem | None, new: MemoryItem, *, spoken: bool) -> str:
    if old is None:
        return Action.PROPOSED if new.status == PROPOSED else Action.ADDED
    if old.status != new.status:
        activated = Action.APPROVED if old.status == PROPOSED else Action.RESTORED
        return activated if new.status == ACTIVE else new.status
    if old.project_id != new.project_id:
        return Action.MOVED
    if (old.content, old.binds_only) != (new.content, new.binds_only):
        return Action.REPLACED if spoken else Action.EDITED
    if old.pinned != new.pinned:
        return Action.PINNED if new.pinned else Action.UNPINNED
    return Action.SHARED if old.private and not new.private else ""


def record(memory: MemoryItem, action: str, **about: Any) -> MemoryChange:
    """Save the memory as it now stands. `about` has further fields of the change."""
    if not memory.project_id:
        require_whole_account()
    memory.sequence = memory.sequence or next_number(MemoryItem.objects.all(), "sequence")
    # What the user restores or undoes must not be tidied away again.
    memory.consolidated = action in (Action.MERGED, Action.RESTORED, Action.UNDONE)
    memory.save()
    announce_memory(memory)
    if (last := memory.changes.last()) and not last.describes(memory):
        withdraw_for_memory(memory.pk)
        if last.content != memory.content and action != Action.MERGED:
            queue_outdated_search(memory)
    if last and memory.private and not last.private and memory.project_id:
        announce(project_group(memory.project_id), {"type": "memory", "memory_id": None})
    change = memory.changes.create(action=action, **memory.as_it_stands(), **about)
    if memory.status == FORGOTTEN:
        for withdrawal in MemoryItem.objects.filter(contradicts=memory, withdraws=True, status=ACTIVE):
            withdrawal.status = FORGOTTEN
            record(withdrawal, Action.OUTDATED, step=change.step)
    return change


def queue_outdated_search(memory: MemoryItem) -> None:
    """For the passages that still say what it said before."""
    memory.outdated_passages.all().delete()
    project = memory.project
    if (
        project
        and memory.status == ACTIVE
        and not memory.is_view
        and documents_in(project).exclude(digest="").exists()
    ):
        memory.search = MemoryItem.Search.DUE
        memory.save(update_fields=["search"])
        queue_job(project.pk, "outdated_search", project_id=project.pk, user_id="")


def announce_memory(memory: MemoryItem) -> None:
    event = {"type": "memory", "memory_id": memory.pk, "status": memory.status, "content": memory.content}
    announce(audience_of(memory), event)


def audience_of(memory: MemoryItem) -> str:
    if memory.project_id and not memory.private:
        return project_group(memory.project_id)
    assert memory.owner_id
    return user_group(memory.owner_id)


def forget(memory: MemoryItem, *, source: Source | None = None) -> MemoryItem:
    return revise(memory=memory, status=FORGOTTEN, source=source)


def share(memory: MemoryItem) -> MemoryItem:
    memory.private = False
    return revise(memory=memory)


@transaction.atomic
def move(*, memory: MemoryItem, user: User | None, project: Project | None) -> MemoryItem:
    """Into a project or, without one, to the user's global memories."""
    if user is None or memory.owner != user:
        raise Forbidden(_("Only the member who said it can move a memory."))
    for project_id in filter(None, [memory.project_id, project.pk if project else None]):
        require_role(user, project_id, EDITOR)
    announce_memory(memory)
    memory.project = project
    memory.suggest_global = memory.binds_only = memory.overrides = False
    memory.outdated_passages.all().delete()
    if project:
        memory.related_blocks.set(memory.related_blocks.filter(project=project))
    return revise(memory=memory, content=memory.content)


def clean_content(content: str) -> str:
    content = clean_line(content, what=_("The memory"), limit=MAX_LENGTH)
    if holds_secret(content):
        raise secret_refusal()
    return content


def secret_refusal() -> Refusal:
    return Refusal(_("That looks like a password, a key or an account number, which memory never keeps."))


class MemorySearch(BaseModel):
    status: MemoryItem.Status = MemoryItem.Status.ACTIVE
    q: str = Field(
        "", max_length=200, pattern=r"^[^\x00]*$", description="Words that the text or the quote holds."
    )
    source_mode: str = Field("", pattern=r"^[^\x00]*$", description="A mode's name.")
    phase_id: UUID | None = None
    document_id: UUID | None = None

    def among(self, memories: QuerySet[MemoryItem], user: User) -> QuerySet[MemoryItem]:
        wanted = {
            "status": self.status,
            "source_mode__name": self.source_mode,
            "source_phase": self.phase_id,
            "related_blocks": self.document_id,
        }
        words = [Q(content__icontains=word) | Q(quote__icontains=word, owner=user) for word in self.q.split()]
        return memories.filter(*words, **{name: value for name, value in wanted.items() if value})
