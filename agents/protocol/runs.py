"""A thread's runs in the database: queueing, starting and cancelling them, and rolling one back."""

from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.protocol.assistants import FoundAssistant
from agents.protocol.models import Thread, ThreadRun
from agents.protocol.schemas import Json, RunIn
from agents.protocol.threads import locked, touch
from agents.turns.attempts import take_back
from cocreate.conversations import runs as studio_runs
from cocreate.conversations.actions import announce_conversation, drop_summaries_of
from cocreate.conversations.models import Run
from cocreate.db.rows import next_number
from cocreate.errors import Conflict
from memory.history import undo_turn

Status = Run.Status
MOST_PENDING = 100


def runs_of(thread: Thread) -> QuerySet[ThreadRun]:
    return thread.runs.select_related("studio_run")


def _active(thread: Thread) -> QuerySet[Run]:
    """Pending or running, the studio's turns included. Any whose server has died is interrupted first."""
    own = Q(conversation=thread.pk) | Q(pk__in=thread.runs.values("studio_run"))
    active = Run.objects.filter(own, status__in=[Status.PENDING, Status.RUNNING])
    studio_runs.interrupt_lapsed(active)
    return active


def active_runs_of(thread: Thread) -> QuerySet[ThreadRun]:
    return runs_of(thread).filter(studio_run__in=_active(thread))


def is_running(thread: Thread) -> bool:
    return _active(thread).filter(status=Status.RUNNING).exists()


def is_busy(thread: Thread) -> bool:
    return _active(thread).exists()


def status_of(thread: Thread) -> tuple[str, Json]:
    """With the error, if there is one."""
    if is_busy(thread):
        return "busy", {}
    last = runs_of(thread).exclude(studio_run__lease_until=None).order_by("updated_at").last()
    if not last or last.studio_run.status == Status.SUCCESS:
        return "idle", {}
    since = Run.objects.filter(conversation=thread.pk, created_at__gt=last.updated_at)
    return ("idle", {}) if since.exists() else (last.studio_run.status, last.error)


def record_of(run: ThreadRun) -> Json:
    return {
        "run_id": str(run.pk),
        "thread_id": str(run.thread_id),
        "assistant_id": str(run.assistant_id),
        "status": run.studio_run.status,
        "metadata": run.metadata,
        "kwargs": run.kwargs,
        "multitask_strategy": run.multitask_strategy,
        "created_at": run.created_at.isoformat(),
        "updated_at": run.updated_at.isoformat(),
    }


def count_run(run: ThreadRun, *, of: str = "turns") -> None:
    """Against its user's limits. Runs in a conversation are counted already, as turns."""
    user_id = run.thread.user_id
    others = studio_runs.active_runs().filter(
        conversation=None, thread_run__thread__user=user_id, lease_until__gt=timezone.now()
    )
    studio_runs.count_turn(user_id, of=of, other_runs=others)


@transaction.atomic
def create_run(thread: Thread, assistant: FoundAssistant, body: RunIn, *, token_id: UUID | None) -> ThreadRun:
    studio_runs.refuse_if_draining()
    thread, strategy = locked(thread.pk), body.multitask_strategy
    if strategy == "reject" and is_busy(thread):
        raise Conflict(_("This thread is busy, and the run's multitask_strategy is reject."))
    if strategy in ("interrupt", "rollback"):
        for run in active_runs_of(thread):
            request_stop(run, action=strategy, keep_input=strategy == "interrupt")
        _mark_to_stop(_active(thread))
    pending = ThreadRun.objects.filter(thread__user=thread.user, studio_run__status=Status.PENDING)
    if pending.count() >= MOST_PENDING:
        raise Conflict(
            _("%(count)d of your runs are waiting already. Cancel some, or wait.") % {"count": MOST_PENDING}
        )
    about = {"graph_id": assistant.graph_id, "assistant_id": str(assistant.id)}
    if assistant.graph_id == "agent" or not thread.conversation_id:
        thread.metadata |= about
    touch(thread, "metadata")
    config = {**body.config, "configurable": body.configurable} if body.configurable else body.config
    studio_run = Run.objects.create(status=Status.PENDING)
    return thread.runs.create(
        id=studio_run.pk,
        studio_run=studio_run,
        token_id=token_id,
        number=next_number(thread.runs.all(), "number"),
        metadata={**body.metadata, **about},
        kwargs={"config": config, **body.model_dump(include={"input", "stream_mode", "stream_resumable"})},
        multitask_strategy=strategy,
        due_at=timezone.now() + timedelta(seconds=body.after_seconds),
        **about,
    )


@transaction.atomic
def request_stop(run: ThreadRun, *, action: str, keep_input: bool = False) -> None:
    """One that has not started just ends. With `keep_input`, one that is due starts first, to save its input."""
    thread = locked(run.thread_id)
    row = _active(thread).filter(pk=run.studio_run_id)
    _mark_to_stop(row)
    if action == "rollback":
        thread.runs.filter(pk=run.pk).update(rolls_back=True)
        row.filter(status=Status.PENDING).delete()
    elif not (keep_input and run.due_at <= timezone.now()):
        row.filter(status=Status.PENDING).update(status=Status.INTERRUPTED)
        thread.runs.filter(pk=run.pk).update(updated_at=timezone.now())


def _mark_to_stop(active: QuerySet[Run]) -> None:
    """For a locked thread. A running one may hold its row and wait for that lock, so it is marked afterwards."""
    active.filter(status=Status.PENDING).update(stop_requested=True)
    for run in active.filter(status=Status.RUNNING).only("pk"):
        transaction.on_commit(partial(studio_runs.request_stop, run))


def is_next(run: ThreadRun) -> bool:
    due = run.thread.runs.filter(studio_run__status=Status.PENDING, due_at__lte=timezone.now())
    return due.values_list("pk", flat=True).first() == run.pk and not is_running(run.thread)


def record_end(run: ThreadRun, *, error_type: str) -> None:
    """For the transaction that ends its `studio_run`."""
    run.thread = touch(locked(run.thread_id))
    row = run.thread.runs.filter(pk=run.pk)
    if row.filter(rolls_back=True).exists():
        _roll_back(run)
    else:
        row.update(error_type=error_type, updated_at=timezone.now())


def delete_run(run: ThreadRun) -> None:
    """A turn stays in its conversation."""
    if run.studio_run.is_active:
        raise Conflict(_("This run has not ended. Cancel it first."))
    (run if run.studio_run.conversation_id else run.studio_run).delete()


def _roll_back(run: ThreadRun) -> None:
    """An edit that came with its input stays, as a version."""
    conversation = run.thread.conversation
    if conversation and (turn := conversation.runs.filter(pk=run.studio_run_id).first()):
        take_back(turn.message)
    Run.objects.filter(pk=run.studio_run_id).delete()
    if conversation:
        for message in conversation.messages.filter(extra__client__run=str(run.pk)):
            drop_summaries_of(message)
            undo_turn(message)
            message.delete()
        announce_conversation(conversation)
