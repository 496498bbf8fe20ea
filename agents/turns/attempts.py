"""The attempts at a message: sending it again, choosing another attempt, and removing it.

Only one attempt stands. The rows of the others have it as their `replaced_by`, and the turns that followed one of
those have that attempt's message, so that they come back with it.
"""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from agents.turns.document_changes import Record, bin_unused_documents, put_back, take_out
from agents.turns.retry import still_possible
from agents.turns.start import clean_message, save_turn
from cocreate.accounts.models import User
from cocreate.conversations import runs
from cocreate.conversations.actions import (
    announce_conversation,
    conversations_of,
    drop_summaries_of,
    find_own_message,
    lock_conversation,
)
from cocreate.conversations.models import Message, Proposal, Run
from cocreate.conversations.requests import Confirm, ContinueDraft, WriteAll
from cocreate.db.rows import find
from cocreate.db.transactions import restartable
from cocreate.documents.editing.drafts import discard_draft
from cocreate.documents.models import Document, Draft, Suggestion, Version
from cocreate.errors import Conflict, Refusal
from cocreate.projects.phases import advance, phases_in
from cocreate.projects.roles import may_edit
from memory.history import has_changed_since, reassign_source, redo_turn, undo_turn
from memory.job_queue import queue_reflection
from memory.models import MemoryChange
from memory.project_settings import is_paused

USER = Message.Role.USER
# In the `extra` of a message that is set aside: the documents in which some writing of its turn or
# of a later one stays, and whether reflection had yet to read it.
STAYING, UNREAD = "staying_in", "unread"


def can_resend(first: Run | None) -> bool:
    """By a message's first run. Not work that has used up what it started from."""
    return first is not None and not isinstance(first.request, WriteAll | Confirm | ContinueDraft)


def attempts_at(message: Message) -> QuerySet[Message]:
    """Of one that stands, with itself, in the order in which they were sent."""
    return Message.objects.filter(Q(pk=message.pk) | Q(replaced_by=message), role=USER)


@restartable
def resend(
    *, user: User, message_id: UUID, text: str | None = None, as_suggestions: bool | None = None
) -> Run:
    """Make a new attempt with the same message, or `text`. The old one is set aside with the turns after it."""
    conversation = find_own_message(user, message_id).conversation
    runs.claim_conversation(conversation, request_id="")
    # Again, since another tab may have replaced it until the conversation was claimed.
    old = find_own_message(user, message_id)
    first = old.runs.first()
    if first is None or not can_resend(first):
        raise Conflict(_("A message that confirmed or continued other work cannot be sent again."))
    typed = first.request.typed if text is None else clean_message(text)
    if text is not None and not typed:
        raise Refusal(_("The message is empty."))
    label = old.content.removesuffix(first.request.typed).strip()

    # The same words were said when they were first said, and must not outweigh what has been changed since.
    is_same = typed == first.request.typed
    repeated = is_same and (old.repeated or is_paused(conversation) or has_changed_since(old))
    extra = {key: value for key, value in old.extra.items() if key not in (STAYING, *Record.model_fields)}
    changed = {"typed": typed} | ({} if as_suggestions is None else {"as_suggestions": as_suggestions})
    for message in _with_effects(_from(old)):
        _drop_offers(message)
    _set_aside(old, keep_memories=repeated)
    run = save_turn(
        conversation,
        still_possible(first.request.model_copy(update=changed), first),
        request_id="",
        content="\n".join(filter(None, [label, typed])),
        card=old.card,
        extra=extra,
        repeated=repeated,
        off_record=is_same and old.off_record,
    )
    _replace(old, by=run.message)
    return run


@restartable
def choose_attempt(*, user: User, message_id: UUID) -> None:
    """Go back to another attempt, with the turns that followed it and what they wrote and remembered."""
    own = Message.objects.filter(conversation__in=conversations_of(user), role=USER)
    conversation = find(own, pk=message_id).conversation
    runs.claim_conversation(conversation, request_id="")
    chosen = find(own, pk=message_id)
    if not (standing := chosen.replaced_by):
        return
    if standing.replaced_by_id:
        raise Conflict(_("That message follows an attempt that is set aside. Choose that attempt first."))
    _set_aside(standing)
    _replace(standing, by=chosen)
    _put_back(_with_effects(_from(chosen)))
    announce_conversation(conversation)


@restartable
def remove_turn(*, user: User, message_id: UUID) -> None:
    """Remove a user's message, its answers and what was remembered from it. What it did to documents stays.

    If it failed in place of an attempt that was answered or followed by others, that attempt comes back.
    """
    lock_conversation(find_own_message(user, message_id).conversation_id)
    message = find_own_message(user, message_id)
    if message.runs.filter(status=Run.Status.RUNNING).exists():
        raise Conflict(_("This message is still being answered. Stop the reply first."))
    drop_summaries_of(message)
    others = message.replaced.filter(role=USER)
    earlier = others.filter(Q(runs__status=Run.Status.SUCCESS) | Q(replaced__isnull=False)).last()
    if earlier and not message.runs.filter(status=Run.Status.SUCCESS).exists():
        _bring_back(earlier, in_place_of=message)
    else:
        undo_turn(message)
    announce_conversation(message.conversation)
    message.delete()


def _bring_back(earlier: Message, *, in_place_of: Message) -> None:
    followers = earlier.replaced.filter(role=USER)
    later = _with_effects(followers)
    if followers.exists() and _from(in_place_of)[1:].exists():
        raise Conflict(_("Two attempts at this message have messages after them. Remove those of one first."))
    if _may_edit(earlier):
        _remember_again(earlier, in_place_of=in_place_of)
        # Or one would hold the name of a document that comes back.
        bin_unused_documents(in_place_of)
        _write_again(earlier)
    _replace(in_place_of, by=earlier, with_later=False)
    _put_back(later)


def _remember_again(answered: Message, *, in_place_of: Message) -> None:
    made = MemoryChange.objects.exclude(action=MemoryChange.Action.UNDONE)
    is_settled = in_place_of.repeated or in_place_of.off_record or made.filter(message=in_place_of).exists()
    if answered.content == in_place_of.content and is_settled:
        reassign_source(in_place_of, to=answered)
        return
    was_read = made.filter(message=answered).exists()
    undo_turn(in_place_of)
    redo_turn(answered)
    if not (was_read or answered.off_record) and answered.runs.exclude(job=None).exists():
        queue_reflection(answered, due_at=None)


def _from(message: Message) -> QuerySet[Message]:
    """It, and the user's messages that stand after it."""
    return message.conversation.messages.standing().filter(role=USER, sequence__gte=message.sequence)


def _with_effects(messages: QuerySet[Message]) -> list[Message]:
    """Those whose turns may have done more than talk. Each takes a dozen queries to undo, under the write lock."""
    ids = messages.values("pk")
    own_runs = Run.objects.filter(message__in=ids)
    acted = Q()
    for table in (Document, Version, Draft, Suggestion, Proposal):
        acted |= Q(pk__in=table.objects.filter(run_id__in=own_runs.values("pk")).values("run_id"))
    phase_moves = Message.objects.filter(run__in=own_runs, card__has_key="left_phase_id")
    return list(
        messages.filter(
            Q(pk__in=own_runs.filter(acted | Q(pk__in=phase_moves.values("run"))).values("message"))
            | Q(pk__in=MemoryChange.objects.filter(message__in=ids).values("message"))
            # It may stand on what an earlier attempt remembered.
            | Q(pk__in=Message.objects.filter(replaced_by__in=ids).values("replaced_by"))
            | Q(awaits_reflection=True)
            | Q(extra__has_any_keys=[STAYING, UNREAD])
        )
    )


def _turn_of(message: Message) -> Q:
    return Q(pk=message.pk) | Q(run__message=message)


def _replace(standing: Message, *, by: Message, with_later: bool = True) -> None:
    """The rows are all found first, and one that is in several steps ends with the mark of the last."""
    rows = standing.conversation.messages
    attempts = rows.filter(_turn_of(standing) | Q(replaced_by=standing))
    later = rows.standing().filter(sequence__gt=standing.sequence) if with_later else rows.none()
    chosen = rows.filter(_turn_of(by) | Q(replaced_by=by))
    steps = [(later, standing), (attempts, by), (chosen, None)]
    for pks, mark in [(list(found.values_list("pk", flat=True)), mark) for found, mark in steps]:
        rows.filter(pk__in=pks).update(replaced_by=mark)


def _may_edit(message: Message) -> bool:
    return may_edit(message.conversation.user, message.conversation.project_id)


def _set_aside(first: Message, *, keep_memories: bool = False) -> None:
    """Undo its turn and those after it, the newest first."""
    drop_summaries_of(first)
    staying: set[UUID] = set()
    later = _with_effects(_from(first).exclude(pk=first.pk))
    for message in reversed([first, *later] if _may_edit(first) else []):
        keeps = keep_memories and message == first
        staying |= _undo(message, keep_memories=keeps)
        notes = {STAYING: sorted(map(str, staying))} if staying and message == first else {}
        unread = {UNREAD: True} if message.awaits_reflection and not keeps else {}
        Message.objects.filter(pk=message.pk).update(extra={**message.extra, **notes, **unread})


def _put_back(messages: Sequence[Message]) -> None:
    """What went when they were set aside, except where anything else has changed it since."""
    for message in messages if messages and _may_edit(messages[0]) else []:
        redo_turn(message)
        if message.extra.get(UNREAD) and not (message.off_record or is_paused(message.conversation)):
            queue_reflection(message, due_at=None)
        _write_again(message)
        _move_phase(message, back=False)


def _write_again(message: Message) -> None:
    put_back(message)
    message.extra = {key: value for key, value in message.extra.items() if key not in (STAYING, UNREAD)}
    message.save(update_fields=["extra"])


def take_back(message: Message) -> None:
    """What one turn remembered, proposed and wrote."""
    drop_summaries_of(message)
    _drop_offers(message)
    if _may_edit(message):
        _undo(message)


def _drop_offers(message: Message) -> None:
    proposals = Proposal.objects.filter(run__message=message, status=Proposal.Status.OPEN)
    proposals.update(status=Proposal.Status.DISMISSED)
    if _may_edit(message):
        for draft in Draft.objects.filter(run_id__in=message.runs.values("pk")):
            discard_draft(draft)


def _undo(message: Message, *, keep_memories: bool = False) -> set[UUID]:
    """Gives the documents in which some of its writing stays."""
    undo_turn(message, views_only=keep_memories)
    _move_phase(message, back=True)
    return take_out(message)


def _move_phase(message: Message, *, back: bool) -> None:
    """As the turn did, or back from there, unless the writer has chosen another since."""
    moves = Message.objects.filter(run__message=message, card__has_key="left_phase_id")
    if not (cards := list(moves.values_list("card", flat=True))):
        return
    project, phases = message.conversation.project, [cards[0]["left_phase_id"], cards[-1]["phase_id"]]
    project.refresh_from_db()
    here, there = reversed(phases) if back else phases
    if here == str(project.current_phase_id) and (phase := phases_in(project).filter(pk=there).first()):
        advance(project=project, to=phase)
