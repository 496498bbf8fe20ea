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
from cocreate.projects.roles import EDITOR, require_role
from cocreate.server.events import announce
from memory.actions import (
    ACTIVE,
    FORGOTTEN,
    Action,
    audience_of,
    find_memory,
    memories_for,
    memories_of,
    or_global,
    record,
    visible_to,
    within_reach,
)
from memory.models import Consolidation, MemoryChange, MemoryItem, Recall
from memory.outdated_documents import Passages, outdated_passages
from memory.similarity import share


def changes_of(user: User) -> QuerySet[MemoryChange]:
    """Without what a memory said before it was moved here from somewhere that the user cannot see."""
    return MemoryChange.objects.filter(within_reach(user), visible_to(user), memory__in=memories_of(user))


@transaction.atomic
def undo(change: MemoryChange, *, by: User | None = None, with_turn: Message | None = None) -> None:
    """Take back the whole step that the change belongs to, unless one of its memories has changed since.

    Taken back `with_turn`, it is not the writer's say on the memory, and so does not outweigh the turn's attempts.
    """
    changes = list(MemoryChange.objects.filter(step=change.step).select_related("memory"))
    if not MemoryChange.objects.filter(step=change.step, undone=False).update(undone=True):
        raise Conflict(_("That change is already undone."))
    if change.action == Action.MERGED and len(changes) < 2:
        raise Conflict(_("Part of that merge has been erased, so it cannot be undone."))
    step = uuid.uuid4()
    stated_at = min(each.created_at for each in _attempts(with_turn)) if with_turn else timezone.now()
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
            memory.binds_only, memory.private, memory.owner_id = (
                before.binds_only,
                before.private,
                before.owner_id,
            )
            _restore_source(memory, each, before)
        else:
            memory.status = FORGOTTEN
        memory.stated_at = stated_at
        record(memory, Action.UNDONE, step=step, message=with_turn)


def _check_may_undo(user: User, change: MemoryChange, before: MemoryChange | None) -> None:
    find_memory(user, change.memory_id, role=EDITOR)
    if before and change.action == Action.MOVED:
        if not before.owner_id == change.memory.owner_id == user.pk:
            raise Forbidden(_("Only the member who said it can move a memory."))
        if before.project_id:
            require_role(user, before.project_id, EDITOR)


def _attempts(message: Message) -> list[Message]:
    return [*message.replaced.filter(role=Message.Role.USER), message]


def undo_turn(message: Message, *, views_only: bool = False) -> None:
    """Take back what was remembered from a turn. A memory that anything else has changed since is left as it is."""
    attempts = _attempts(message)
    if not views_only:
        Message.objects.filter(pk__in=[each.pk for each in attempts]).update(awaits_reflection=False)
    later = MemoryChange.objects.filter(memory=OuterRef("memory"), pk__gt=OuterRef("pk"), undone=False)
    others = later.exclude(action=Action.UNDONE).exclude(message__in=attempts)
    own = MemoryChange.objects.filter(~Exists(others), message__in=attempts)
    own = own.filter(undone=False).exclude(action=Action.UNDONE)
    for change in list((own.filter(memory__is_view=True) if views_only else own).reverse()):
        with suppress(Refusal):
            undo(change, by=message.conversation.user, with_turn=message)


def redo_turn(message: Message) -> None:
    """Bring back what went when the turn was set aside, except where anything else has changed the memory since."""
    made = Q(message=message)
    if message.repeated:
        # It stands on what was remembered when its words were first said.
        others = Message.objects.filter(replaced_by=message.replaced_by_id or message.pk)
        made |= Q(message__in=others.filter(content=message.content), memory__is_view=False)
    latest = {
        each.memory_id: each for each in MemoryChange.objects.filter(made).exclude(action=Action.UNDONE)
    }
    # What going between attempts has undone, or has just brought back for an earlier turn.
    moving = Q(undone=True) | Q(action=Action.UNDONE) | Q(message__sequence__lt=message.sequence)
    for change in latest.values():
        memory = change.memory
        later = memory.changes.filter(pk__gt=change.pk)
        if (
            change.undone
            and not later.exclude(moving & Q(message__conversation=message.conversation_id)).exists()
        ):
            memory.content, memory.status, memory.quote = change.content, change.status, change.quote
            memory.private, memory.binds_only = change.private, change.binds_only
            memory.message, memory.stated_at = message, message.created_at
            record(memory, change.action, message=message)


def reassign_source(message: Message, *, to: Message) -> None:
    """What was remembered from it counts as the other's, which has the same words."""
    MemoryChange.objects.filter(message=message).update(message=to)
    MemoryItem.objects.filter(message=message).update(message=to)


def has_changed_since(message: Message) -> bool:
    """Whether anything but this turn's attempts has changed a memory that the message could bear on."""
    attempts, conversation = _attempts(message), message.conversation
    around = memories_for(conversation.user, conversation.project).filter(is_view=False)
    made = MemoryChange.objects.filter(message__in=attempts).values("memory")
    later = MemoryChange.objects.filter(
        Q(memory__in=around) | Q(memory__in=made), created_at__gt=message.created_at
    )
    kept_both = around.filter(pk__in=made, stated_at__gt=message.created_at)
    return later.exclude(message__in=attempts).exists() or kept_both.exists()


def _restore_source(memory: MemoryItem, change: MemoryChange, before: MemoryChange) -> None:
    if change.action == Action.MOVED:
        memory.project = before.project
    if change.action in (Action.PINNED, Action.UNPINNED):
        memory.pinned = change.action == Action.UNPINNED
    if change.message_id:
        spoken = (
            memory.changes.filter(pk__lt=change.pk, quote=before.quote)
            .exclude(Q(message=None) | Q(action=Action.UNDONE))
            .last()
        )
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
    sources = [] if memory.is_view else memory.changes.values_list("message", flat=True)
    Message.objects.filter(pk__in=[*retelling, *sources]).update(awaits_reflection=False, off_record=True)
    Suggestion.objects.filter(memory_id=memory.pk).update(reason="", memory_id=None)
    for plan in Consolidation.objects.filter(steps__icontains=str(memory.pk)):
        plan.steps = [step for step in plan.steps if str(memory.pk) not in step["memories"]]
        plan.save(update_fields=["steps"])
    announce(audience_of(memory), {"type": "memory", "memory_id": memory.pk, "status": "erased"})
    memory.delete()


def memories_given_to(run: Run) -> QuerySet[MemoryChange]:
    """The memories that a run was given, as they stood then."""
    recall, conversation = Recall.objects.filter(run=run).first(), run.conversation
    if recall is None:
        return MemoryChange.objects.none()
    past = MemoryChange.objects.filter(pk__lte=recall.last_change)
    here = Q(project=conversation.project_id)
    then = past.filter(
        here if run.only_project_id else or_global(here, conversation.user),
        visible_to(conversation.user),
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
    # A message that was only repeated shows what its earlier attempt did.
    shown: dict[UUID | None, UUID | None] = {each.pk: each.pk for each in messages}
    earlier = Message.objects.filter(replaced_by__in=[each for each in messages if each.repeated])
    shown |= dict(earlier.values_list("pk", "replaced_by"))
    made = MemoryChange.objects.filter(message__in=shown).exclude(action=Action.UNDONE)
    changes = list(made.select_related("memory__contradicts").reverse())
    outdated = outdated_passages(
        [id for each in changes for id in (each.memory_id, each.memory.contradicts_id)]
    )
    chips: dict[UUID | None, list[Chip]] = {}
    for change in changes:
        memory, beside = change.memory, chips.get(shown.get(change.message_id), [])
        # It was undone with its turn, and made again when that came back.
        if change.undone and any(each.change.memory_id == memory.pk for each in beside):
            continue
        # Another member may have taken it up since, and moved it out of sight.
        is_own = change.owner_id == memory.owner_id
        passages = outdated.pop(memory.pk, None) or outdated.pop(memory.contradicts_id, [])
        chip = Chip(
            change, is_own and not change.undone and change.describes(memory), passages if is_own else []
        )
        chips.setdefault(shown.get(change.message_id), []).insert(0, chip)
    return chips
