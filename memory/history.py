"""Reading a memory's past, undoing part of it, and erasing it."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.conversations.models import Message, Run
from cocreate.documents.models import Suggestion
from cocreate.errors import Conflict, Forbidden, Refusal
from cocreate.events import announce
from cocreate.projects.actions import projects_of
from cocreate.projects.roles import EDITOR, require_role
from memory.actions import ACTIVE, FORGOTTEN, Action, audience_of, find_memory, memories_of, record
from memory.models import Consolidation, MemoryChange, MemoryItem, Recall
from memory.outdated import Passages, outdated_passages
from memory.terms import share

# Looking for outdated documents reads them all, so only a conversation's latest changes do.
CHIPS_WITH_DOCUMENTS = 3


def changes_of(user: User) -> QuerySet[MemoryChange]:
    """Without what a memory said before it was moved here from somewhere that the user cannot see."""
    witnessed = Q(project__in=projects_of(user)) | Q(project=None, owner=user)
    return MemoryChange.objects.filter(witnessed, memory__in=memories_of(user))


@transaction.atomic
def undo(change: MemoryChange, *, by: User | None = None) -> None:
    """Take back the whole step that the change belongs to, unless one of its memories has changed since."""
    changes = list(MemoryChange.objects.filter(step=change.step).select_related("memory"))
    if not MemoryChange.objects.filter(step=change.step, undone=False).update(undone=True):
        raise Conflict(_("That change is already undone."))
    if change.action == Action.MERGED and len(changes) < 2:
        raise Conflict(_("Part of that merge has been erased, so it cannot be undone."))
    step = uuid.uuid4()
    for each in changes:
        memory, before = each.memory, each.before()
        if by:
            _check_may_undo(by, each, before)
        if not each.describes(memory) or (
            before and before.owner_id != memory.owner_id and each.project_id != memory.project_id
        ):
            raise Conflict(
                _("“%(memory)s” has changed since. Edit it in the memory panel.") % {"memory": memory}
            )
        if before:
            memory.content, memory.status, memory.quote = before.content, before.status, before.quote
            memory.binds_only, memory.owner_id = before.binds_only, before.owner_id
            _restore_source(memory, each, before)
        else:
            memory.status = FORGOTTEN
        memory.stated_at = timezone.now()
        record(memory, Action.UNDONE, step=step)


def _check_may_undo(user: User, change: MemoryChange, before: MemoryChange | None) -> None:
    find_memory(user, change.memory_id, role=EDITOR)
    if before and change.action == Action.MOVED:
        if not before.owner_id == change.memory.owner_id == user.pk:
            raise Forbidden(_("Only the member who said it can move a memory."))
        if before.project_id:
            require_role(user, before.project_id, EDITOR)


def undo_turn(message: Message) -> None:
    """Take back all that was remembered from a turn. What has changed again since is left as it is."""
    Message.objects.filter(pk=message.pk).update(awaits_reflection=False)
    for change in MemoryChange.objects.filter(message=message, undone=False).reverse():
        with suppress(Refusal):
            undo(change, by=message.conversation.user)


def _restore_source(memory: MemoryItem, change: MemoryChange, before: MemoryChange) -> None:
    if change.action == Action.MOVED:
        memory.project = before.project
    if change.action in (Action.PINNED, Action.UNPINNED):
        memory.pinned = change.action == Action.UNPINNED
    if change.message_id:
        spoken = memory.changes.filter(pk__lt=change.pk, quote=before.quote).exclude(message=None).last()
        memory.message = spoken.message if spoken else None
        memory.source_mode = memory.message.conversation.mode if memory.message else None


@transaction.atomic
def erase(memory: MemoryItem) -> None:
    """The memory, its history and the copies of its text. The conversation that it came from stays."""
    if memory.status != FORGOTTEN:
        raise Conflict(_("Only a forgotten memory can be erased. Forget it first."))
    # With the memory gone, reflection on an earlier message could not tell that it was forgotten.
    unread = Message.objects.filter(
        awaits_reflection=True, conversation__user=memory.owner_id, created_at__lte=memory.stated_at
    )
    retelling = [each.pk for each in unread if share(memory.content, found_in=each.content) >= 0.5]
    unread.filter(pk__in=retelling).update(awaits_reflection=False)
    Suggestion.objects.filter(memory_id=memory.pk).update(reason="", memory_id=None)
    for plan in Consolidation.objects.filter(steps__icontains=str(memory.pk)):
        plan.steps = [step for step in plan.steps if str(memory.pk) not in step["memories"]]
        plan.save(update_fields=["steps"])
    announce(audience_of(memory), {"type": "memory", "memory_id": memory.pk, "status": "erased"})
    memory.delete()


def given_to(run: Run) -> QuerySet[MemoryChange]:
    """The memories that a run was given, as they stood then."""
    recall, conversation = Recall.objects.filter(run=run).first(), run.conversation
    if recall is None:
        return MemoryChange.objects.none()
    past = MemoryChange.objects.filter(pk__lte=recall.last_change)
    then = past.filter(
        Q(project=conversation.project_id) | Q(project=None, owner=conversation.user_id),
        # Not a grouped subquery: on stale statistics, PostgreSQL runs that anew for each row.
        ~Exists(past.filter(memory=OuterRef("memory"), pk__gt=OuterRef("pk"))),
        status=ACTIVE,
    )
    chosen = then if recall.chosen is None else then.filter(memory__in=recall.chosen)
    return chosen.order_by("memory__sequence")


@dataclass(frozen=True)
class Chip:
    change: MemoryChange
    # The memory still stands as this change left it.
    is_current: bool
    outdated: list[Passages]


def chips_of(messages: Sequence[Message]) -> dict[UUID | None, list[Chip]]:
    """What the turns of these messages did to memory, by message."""
    changes = MemoryChange.objects.filter(message__in=messages).select_related("memory__contradicts")
    chips: dict[UUID | None, list[Chip]] = {}
    searches = CHIPS_WITH_DOCUMENTS
    for change in changes.reverse():
        memory = change.memory
        # Another member may have taken it up since, and moved it out of sight.
        current = not change.undone and change.describes(memory) and change.owner_id == memory.owner_id
        search = current and change.action == Action.REPLACED and searches > 0
        searches -= search
        chip = Chip(change, current, outdated_passages(memory) if search else [])
        chips.setdefault(change.message_id, []).insert(0, chip)
    return chips
