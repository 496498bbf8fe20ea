"""A run's row: claiming the conversation, holding the lease, and ending."""

import threading
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, TypeVar
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.conversations.actions import add_message, conversations_of, lock_conversation
from cocreate.conversations.models import Conversation, Message, Run
from cocreate.db import find, next_number
from cocreate.documents.drafts import offer_unfinished
from cocreate.errors import Conflict
from cocreate.events import announce, user_group
from cocreate.jobs import queue
from cocreate.outages import Unavailable

T = TypeVar("T")

LEASE = timedelta(seconds=settings.RUN_LEASE_SECONDS)

# Set while this server waits for its last runs before it stops.
draining = threading.Event()


class LeaseLost(Exception):
    """The run was ended by someone else, and must write nothing more."""


def active_runs() -> QuerySet[Run]:
    return Run.objects.filter(status=Run.Status.RUNNING)


def find_run(user: User, run_id: UUID) -> Run:
    own = Run.objects.filter(conversation__in=conversations_of(user))
    return find(own.select_related("conversation__mode"), pk=run_id)


def typed_in(runs: QuerySet[Run]) -> list[str]:
    """The writer's own words. A message can also hold a button's label, and a proposal's is the model's wording."""
    return [input.get("typed", "") for input in runs.values_list("input", flat=True)]


def refuse_if_draining() -> None:
    if draining.is_set():
        raise Unavailable(_("The server is restarting. Send this again in a moment."))


def claim_conversation(conversation: Conversation, *, request_id: str) -> Run | None:
    """Lock the conversation for this transaction. Gives the run that a repeated request started."""
    lock_conversation(conversation.pk)
    if request_id and (first := conversation.runs.filter(request_id=request_id).first()):
        return first
    refuse_if_draining()
    interrupt_lapsed(active_runs().filter(conversation=conversation))
    if busy := active_runs().filter(conversation=conversation).first():
        raise Conflict(_("This conversation is still answering. Wait, or stop the reply."), run_id=busy.pk)
    return None


def create_run(*, message: Message, request_id: str, input: dict[str, Any]) -> Run:
    conversation = message.conversation
    run = conversation.runs.create(
        number=next_number(conversation.runs.all(), "number"),
        message=message,
        request_id=request_id,
        input=input,
        lease_until=timezone.now() + LEASE,
    )
    notice = {"type": "started", "run_id": run.pk, "project_id": conversation.project_id}
    announce(user_group(conversation.user_id), notice)
    return run


@transaction.atomic
def fenced(run: Run, write: Callable[[], T]) -> T:
    """Renew the lease and write, in one transaction, provided that the run still holds it."""
    until = timezone.now() + LEASE
    if not active_runs().filter(pk=run.pk).update(lease_until=until):
        raise LeaseLost
    if run.job_id:
        queue.postpone(run.job_id, until=until)
    return write()


def save_progress(run: Run, *, snapshot: dict[str, Any], seq: int) -> bool:
    """Tells whether the run has been asked to stop."""
    row = Run.objects.filter(pk=run.pk)
    fenced(run, lambda: row.filter(seq__lt=seq).update(snapshot=snapshot, seq=seq))
    return row.filter(stop_requested=True).exists()


def request_stop(run: Run) -> None:
    active_runs().filter(pk=run.pk).update(stop_requested=True)


@transaction.atomic
def end_run(
    run: Run, *, status: str, snapshot: dict[str, Any], seq: int, error: str = "", fault: str = ""
) -> None:
    """Free the conversation. A reply that was under way is kept as partial, and a draft goes on offer."""
    if (
        not active_runs()
        .filter(pk=run.pk)
        .update(status=status, error=error, fault=fault, snapshot={}, seq=seq)
    ):
        return
    for reply in snapshot.get("messages", []):
        if reply["text"].strip() and not Message.objects.filter(pk=reply["id"]).exists():
            fields = {"id": reply["id"], "content": reply["text"], "role": Message.Role.ASSISTANT}
            if reply.get("reasoning"):
                fields["extra"] = {"thought": reply["reasoning"]}
            add_message(run.conversation_id, run=run, partial=True, **fields)
    offer_unfinished(run.pk, streamed=(snapshot.get("draft") or {}).get("text", ""))
    if run.job_id:
        queue.release(run.job_id)
    if status == Run.Status.SUCCESS:
        # The model has just answered, so whatever paused the jobs may be mended.
        queue.resume_paused()


def interrupt_lapsed(runs: QuerySet[Run], *, by: datetime | None = None) -> None:
    for run in runs.filter(lease_until__lte=by or timezone.now()):
        end_run(run, status=Run.Status.INTERRUPTED, snapshot=run.snapshot, seq=run.seq)
