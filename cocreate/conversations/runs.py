"""A run's row: claiming the conversation, holding the lease, and ending."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, TypeVar
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet, prefetch_related_objects
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.accounts.rate_limits import RateLimit
from cocreate.conversations.actions import add_message, conversations_of, lock_conversation, model_of
from cocreate.conversations.models import Conversation, Message, Run
from cocreate.conversations.requests import TurnRequest, parse_request
from cocreate.db.prepared import prepared
from cocreate.db.rows import find
from cocreate.db.transactions import restartable
from cocreate.documents.editing.drafts import offer_unfinished
from cocreate.errors import Conflict, TooMany, Unavailable
from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.llm.errors import ModelError
from cocreate.llm.usage import is_metered, out_of_tokens
from cocreate.projects.models import Membership
from cocreate.projects.roles import EDITOR, VIEWER, require_role
from cocreate.server.events import announce, user_group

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
    return [parse_request(input).typed for input in runs.values_list("input", flat=True)]


def refuse_if_draining() -> None:
    if draining.is_set():
        raise Unavailable(_("The server is restarting. Send this again in a moment."))


@prepared
def _under_way(conversation: Conversation) -> QuerySet[Run]:
    return active_runs().filter(conversation=conversation)


@prepared
def _last_number(conversation: Conversation) -> QuerySet[Run, tuple[int]]:
    return Run.objects.filter(conversation=conversation).reverse().values_list("number")[:1]


def claim_conversation(conversation: Conversation, *, request_id: str) -> Run | None:
    """Lock the conversation for this transaction. Gives the run that a repeated request started."""
    lock_conversation(conversation.pk)
    if request_id and (first := conversation.runs.filter(request_id=request_id).first()):
        return first
    refuse_if_draining()
    for run in _under_way(conversation):
        if not run.has_lapsed:
            raise Conflict(_("This conversation is still answering. Wait, or stop the reply."), run_id=run.pk)
        _interrupt(run)
    return None


def count_turn(user_id: UUID, *, of: str = "turns", other_runs: QuerySet[Any] | None = None) -> None:
    """Refuses one past the user's rate, or while too many are under way, `other_runs` included."""
    config = settings.CONFIG
    if not config.cocreate_rate_limits:
        return
    # First, because it makes the user's turns start one at a time, so that the count of their runs is right.
    RateLimit(f"{of} {user_id}", most := config.cocreate_turns_per_minute).hit(
        _("You have sent %(most)d messages in a minute, which is the limit.") % {"most": most}
    )
    own = active_runs().filter(conversation__user=user_id, lease_until__gt=timezone.now())
    if own.count() + (0 if other_runs is None else other_runs.count()) >= (
        most := config.cocreate_runs_at_once
    ):
        message = _("You have %(most)d replies under way, which is the limit. Wait for one, or stop it.")
        raise TooMany(message % {"most": most})


def _check_limits(conversation: Conversation) -> None:
    count_turn(conversation.user_id)
    # A model that is not set up is for the run to report.
    with suppress(ModelError):
        if (reason := out_of_tokens(conversation.user_id)) and is_metered(model_of(conversation)):
            raise TooMany(reason)


def require_role_for(request: TurnRequest, conversation: Conversation) -> str:
    """Gives the role of the conversation's user."""
    return require_role(
        conversation.user, conversation.project_id, EDITOR if request.changes_project else VIEWER
    )


def create_run(
    *,
    message: Message,
    request: TurnRequest,
    request_id: str = "",
    job: Job | None = None,
    queued: Run | None = None,
) -> Run:
    """A run that was `queued` for this turn is used in place of a new one."""
    conversation = message.conversation
    _check_limits(conversation)
    # So that the runner need not load anything before it starts.
    prefetch_related_objects([conversation], "user", "project", "mode")
    run = queued or Run()
    run.conversation, run.number = conversation, next((last + 1 for (last,) in _last_number(conversation)), 1)
    run.message, run.request_id, run.input, run.job = message, request_id, request.stored(), job
    start_run(run)
    notice = {"type": "started", "run_id": run.pk, "project_id": conversation.project_id}
    announce(user_group(conversation.user_id), notice)
    return run


def start_run(run: Run) -> None:
    """Save it as running, with its first lease."""
    run.status, run.created_at = Run.Status.RUNNING, timezone.now()
    run.lease_until = run.created_at + LEASE
    run.save()


@restartable
def under_lease(run: Run, write: Callable[[], T]) -> T:
    """Renew the lease and write, in one transaction, provided that the run still holds it."""
    until = timezone.now() + LEASE
    if not active_runs().filter(pk=run.pk).update(lease_until=until):
        raise LeaseLost
    if run.job_id:
        queue.postpone(run.job_id, until=until)
    return write()


def save_progress(run: Run, *, snapshot: dict[str, Any] | None, seq: int) -> bool:
    """Renew the lease, and store the snapshot if there is a new one. Tells whether the run has been asked to stop."""
    row = Run.objects.filter(pk=run.pk)
    # Every stream does this each second, and while its lease is nearly new one statement is enough.
    fresh = active_runs().filter(
        pk=run.pk, lease_until__gt=timezone.now() + LEASE * 0.8, stop_requested=False, seq__lte=seq
    )
    if fresh.update(snapshot=snapshot, seq=seq) if snapshot else fresh.exists():
        return False
    under_lease(run, lambda: snapshot and row.filter(seq__lt=seq).update(snapshot=snapshot, seq=seq))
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
            add_message(run.conversation.pk, run=run, partial=True, **fields)
    offer_unfinished(run.pk, streamed=(snapshot.get("draft") or {}).get("text", ""))
    if run.job_id:
        queue.release(run.job_id)
    if status == Run.Status.SUCCESS:
        # The model has just answered, so whatever paused the jobs may be mended.
        queue.resume_paused()


def end_members_runs(member: Membership, **signal: Any) -> None:
    """A run that has ended can write nothing more, whichever server it is on."""
    for run in active_runs().filter(
        conversation__project=member.project_id, conversation__user=member.user_id
    ):
        request_stop(run)
        _interrupt(run)


def interrupt_lapsed(runs: QuerySet[Run], *, by: datetime | None = None) -> None:
    for run in runs.filter(status=Run.Status.RUNNING, lease_until__lte=by or timezone.now()):
        _interrupt(run)


def _interrupt(run: Run) -> None:
    end_run(run, status=Run.Status.INTERRUPTED, snapshot=run.snapshot, seq=run.seq)
