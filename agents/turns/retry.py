"""Retry: taking the last turn again, from where it failed."""

from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from agents.turns.start import require_possible
from cocreate.accounts.models import User
from cocreate.conversations import runs
from cocreate.conversations.models import Message, Run
from cocreate.conversations.requests import Chat, ContinueDraft, TurnRequest, Write, WriteAll
from cocreate.db.rows import find
from cocreate.documents.actions import documents_in
from cocreate.documents.editing.drafts import discard_draft
from cocreate.documents.models import Draft, Version
from cocreate.errors import Conflict


@transaction.atomic
def reopen_turn(*, user: User, run_id: UUID, queued: Run | None = None) -> Run:
    """Retry: answer the same message again, going on from what has already been done."""
    failed = runs.find_run(user, run_id)
    conversation = failed.conversation
    runs.claim_conversation(conversation, request_id="")
    if (
        conversation.runs.filter(message__replaced_by=None).last() != failed
        or failed.status == Run.Status.SUCCESS
    ):
        raise Conflict(_("Only the last turn can be retried, and only if it failed or was stopped."))
    failed.output.filter(partial=True).delete()
    request = failed.request if isinstance(failed.request, WriteAll) else _what_is_left(failed)
    runs.require_role_for(request, conversation)
    return runs.create_run(message=failed.message, request=still_possible(request, failed), queued=queued)


def _what_is_left(failed: Run) -> TurnRequest:
    request = failed.request
    only_open = request.model_dump(include={"document_id", "time_zone", "as_suggestions"})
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


def still_possible(request: TurnRequest, old: Run) -> TurnRequest:
    if isinstance(request, Write):
        require_possible(request, find(documents_in(old.conversation.project), pk=request.document_id))
    return request
