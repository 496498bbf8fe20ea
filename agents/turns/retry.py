"""Taking the last turn again, from where it failed or afresh, and removing a turn."""

from contextlib import suppress
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from agents.turns.start import clean_message, require_possible, save_turn
from cocreate.accounts.models import User
from cocreate.conversations import runs
from cocreate.conversations.actions import announce_conversation, drop_summaries_of, find_own_message
from cocreate.conversations.models import Message, Proposal, Run
from cocreate.conversations.requests import Chat, Confirm, ContinueDraft, TurnRequest, Write, WriteAll
from cocreate.db.rows import find
from cocreate.db.transactions import restartable
from cocreate.documents.actions import documents_in
from cocreate.documents.editing.drafts import discard_draft
from cocreate.documents.editing.history import restore_version, undo_version
from cocreate.documents.editing.versions import Author
from cocreate.documents.models import Draft, Version
from cocreate.errors import Conflict, Refusal
from cocreate.projects.phases import advance, phases_in
from cocreate.projects.roles import may_edit
from memory.history import has_changed_since, reassign_source, redo_turn, undo_turn
from memory.jobs import queue_reflection
from memory.models import MemoryChange
from memory.project_settings import is_paused

# In the `extra` of a message that was replaced: the versions that were undone with it.
UNDONE = "undone_versions"


@transaction.atomic
def reopen_turn(*, user: User, run_id: UUID, queued: Run | None = None) -> Run:
    """Retry: answer the same message again, going on from what has already been done."""
    failed = runs.find_run(user, run_id)
    conversation = failed.conversation
    runs.claim_conversation(conversation, request_id="")
    if (
        conversation.runs.last() != failed
        or failed.status == Run.Status.SUCCESS
        or failed.message.replaced_by_id
    ):
        raise Conflict(_("Only the last turn can be retried, and only if it failed or was stopped."))
    failed.output.filter(partial=True).delete()
    request = failed.request if isinstance(failed.request, WriteAll) else _what_is_left(failed)
    runs.require_role_for(request, conversation)
    return runs.create_run(message=failed.message, request=_still_possible(request, failed), queued=queued)


def _what_is_left(failed: Run) -> TurnRequest:
    request = failed.request
    only_open = request.model_dump(include={"document_id", "time_zone"})
    draft = Draft.objects.filter(run_id=failed.pk, hold=Draft.Hold.UNFINISHED).first()
    was_continued = isinstance(request, ContinueDraft)
    if draft and (draft.finished or was_continued):
        return ContinueDraft(
            draft_id=draft.pk, restart_part=not was_continued or len(draft.sources) > 1, **only_open
        )
    cards = list(failed.output.filter(role=Message.Role.TOOL).values_list("card", flat=True))
    if draft:
        discard_draft(draft)
    elif Version.objects.filter(run_id=failed.pk).exists() or any(not card.get("ahead") for card in cards):
        return Chat(**only_open)
    has_searched = any(card["name"] == "run_research" for card in cards)
    return request.model_copy(update={"webSearchEnabled": False}) if has_searched else request


def _still_possible(request: TurnRequest, old: Run) -> TurnRequest:
    if isinstance(request, Write):
        require_possible(request, find(documents_in(old.conversation.project), pk=request.document_id))
    return request


def can_resend(message: Message) -> bool:
    """Not work that has used up what it started from."""
    first = message.runs.first()
    return first is not None and not isinstance(first.request, WriteAll | Confirm | ContinueDraft)


@restartable
def resend(*, user: User, message_id: UUID, text: str | None = None) -> Run:
    """Replace the last turn with one that has the same message, or `text`. The old one stays, for people only."""
    old = find_own_message(user, message_id)
    conversation, first = old.conversation, old.runs.first()
    runs.claim_conversation(conversation, request_id="")
    if (
        first is None
        or not can_resend(old)
        or conversation.messages.standing().filter(role=Message.Role.USER).last() != old
    ):
        raise Conflict(
            _("Only the last message can be sent again, and not one that confirmed or continued other work.")
        )
    typed = first.request.typed if text is None else clean_message(text)
    if text is not None and not typed:
        raise Refusal(_("The message is empty."))
    label = old.content.removesuffix(first.request.typed).strip()

    # The same words were said when they were first said, and must not outweigh what has been changed since.
    is_same = typed == first.request.typed
    repeated = is_same and (old.repeated or is_paused(conversation) or has_changed_since(old))
    undone = take_back(old, Author(user), keep_memories=repeated)
    request = _still_possible(first.request.model_copy(update={"typed": typed}), first)
    content = "\n".join(filter(None, [label, typed]))
    run = save_turn(
        conversation,
        request,
        request_id="",
        content=content,
        card=old.card,
        extra=old.extra,
        repeated=repeated,
        off_record=is_same and old.off_record,
    )
    Message.objects.filter(pk=old.pk).update(extra={**old.extra, UNDONE: [str(pk) for pk in undone]})
    conversation.messages.filter(Q(pk=old.pk) | Q(run__message=old) | Q(replaced_by=old)).update(
        replaced_by=run.message
    )
    return run


@restartable
def remove_turn(*, user: User, message_id: UUID) -> None:
    """Remove a user's message, its answers and what was remembered from it. What it did to documents stays.

    If it failed in place of an attempt that was answered, that attempt comes back.
    """
    message = find_own_message(user, message_id)
    if message.runs.filter(status=Run.Status.RUNNING).exists():
        raise Conflict(_("This message is still being answered. Stop the reply first."))
    drop_summaries_of(message)
    answered = message.replaced.filter(runs__status=Run.Status.SUCCESS).last()
    if answered and not message.runs.filter(status=Run.Status.SUCCESS).exists():
        _bring_back(answered, in_place_of=message)
    else:
        undo_turn(message)
    announce_conversation(message.conversation)
    message.delete()


def _bring_back(answered: Message, *, in_place_of: Message) -> None:
    """With the memories and the writing that went when it was replaced."""
    conversation = answered.conversation
    if may_edit(conversation.user, conversation.project_id):
        _remember_again(answered, in_place_of=in_place_of)
        _write_again(answered)
    others = conversation.messages.filter(replaced_by=in_place_of)
    others.filter(Q(pk=answered.pk) | Q(run__message=answered)).update(replaced_by=None)
    others.update(replaced_by=answered)


def _remember_again(answered: Message, *, in_place_of: Message) -> None:
    made = MemoryChange.objects.exclude(action=MemoryChange.Action.UNDONE)
    is_settled = in_place_of.repeated or in_place_of.off_record or made.filter(message=in_place_of).exists()
    if answered.content == in_place_of.content and is_settled:
        reassign_source(in_place_of, to=answered)
        return
    was_read = made.filter(message=answered).exists()
    undo_turn(in_place_of)
    redo_turn(answered, in_place_of=in_place_of)
    if not (was_read or answered.off_record) and answered.runs.exclude(job=None).exists():
        queue_reflection(answered, due_at=None)


def _write_again(answered: Message) -> None:
    """A document that has been edited since it was taken back is left alone."""
    author, ids = Author(answered.conversation.user), answered.extra.pop(UNDONE, [])
    answered.save(update_fields=["extra"])
    for version in Version.objects.filter(pk__in=ids, document__binned=False).order_by("number"):
        before = version.document.versions.filter(number__lt=version.number).first()
        if version.document.text == (before.text if before else ""):
            restore_version(version=version, author=author)
            Version.objects.filter(pk=version.pk).update(undone=False)


def take_back(message: Message, author: Author, *, keep_memories: bool = False) -> list[UUID]:
    """What the turn remembered, proposed and wrote. Gives the versions undone: a document edited since is left alone."""
    drop_summaries_of(message)
    Proposal.objects.filter(run__message=message, status=Proposal.Status.OPEN).update(
        status=Proposal.Status.DISMISSED
    )
    if not may_edit(author.user, message.conversation.project_id):
        return []
    undo_turn(message, views_only=keep_memories)
    _restore_phase(message)
    own = list(message.runs.values_list("pk", flat=True))
    for draft in Draft.objects.filter(run_id__in=own):
        discard_draft(draft)
    undone = []
    for version in Version.objects.filter(run_id__in=own, undone=False, document__binned=False).order_by(
        "-number"
    ):
        if version.text == version.document.text:
            with suppress(Conflict):
                undo_version(version=version, author=author)
                undone.append(version.pk)
    return undone


def _restore_phase(message: Message) -> None:
    """Unless the writer has chosen another since."""
    project = message.conversation.project
    moves = Message.objects.filter(run__message=message, card__has_key="left_phase_id")
    cards = list(moves.values_list("card", flat=True))
    if (
        cards
        and cards[-1]["phase_id"] == str(project.current_phase_id)
        and (left := phases_in(project).filter(pk=cards[0]["left_phase_id"]).first())
    ):
        advance(project=project, to=left)
