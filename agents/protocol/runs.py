"""A run's row: its place in its thread's queue, its lease, and its end."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.protocol.assistants import FoundAssistant
from agents.protocol.models import Frame, Thread, ThreadRun
from agents.protocol.schemas import Json, RunIn
from agents.protocol.threads import locked, touch, visible_threads
from agents.turns.retry import take_back
from cocreate.conversations import runs as turns
from cocreate.conversations.actions import announce_conversation, drop_summaries_of
from cocreate.conversations.models import Run
from cocreate.db.rows import next_number
from cocreate.documents.editing.versions import Author
from cocreate.errors import Conflict
from memory.history import undo_turn

Status = ThreadRun.Status
MOST_OPEN = 100


def _unlapsed(runs: QuerySet[ThreadRun]) -> QuerySet[ThreadRun]:
    """Those whose server has died are interrupted first."""
    lapsed = runs.filter(status=Status.RUNNING, lease_until__lte=timezone.now())
    if lapsed.exists():
        lapsed.update(status=Status.INTERRUPTED, updated_at=timezone.now())
    return runs


def interrupt_all() -> None:
    """For the only server, as it starts."""
    ThreadRun.objects.filter(status=Status.RUNNING).update(
        status=Status.INTERRUPTED, updated_at=timezone.now()
    )


def runs_of(thread: Thread) -> QuerySet[ThreadRun]:
    return _unlapsed(ThreadRun.objects.filter(thread=thread.pk))


def open_runs(thread: Thread) -> QuerySet[ThreadRun]:
    return runs_of(thread).filter(status__in=[Status.PENDING, Status.RUNNING])


def reread(run_id: UUID) -> ThreadRun | None:
    return _unlapsed(ThreadRun.objects.filter(pk=run_id)).first()


def _turns_under_way(thread: Thread) -> QuerySet[Run]:
    """Also those that were started in the studio."""
    return turns.active_runs().filter(conversation=thread.pk, lease_until__gt=timezone.now())


def is_running(thread: Thread) -> bool:
    return runs_of(thread).filter(status=Status.RUNNING).exists() or _turns_under_way(thread).exists()


def is_busy(thread: Thread) -> bool:
    return open_runs(thread).exists() or _turns_under_way(thread).exists()


def status_of(thread: Thread) -> tuple[str, Json]:
    """With the error, if there is one."""
    if is_busy(thread):
        return "busy", {}
    last = thread.runs.exclude(lease_until=None).order_by("updated_at").last()
    since = last and Run.objects.filter(conversation=thread.pk, created_at__gt=last.updated_at).exists()
    return ("idle", {}) if not last or since or last.status == Status.SUCCESS else (last.status, last.error)


def record_of(run: ThreadRun) -> Json:
    return {
        "run_id": str(run.pk),
        "thread_id": str(run.thread_id),
        "assistant_id": str(run.assistant_id),
        "status": run.status,
        "metadata": run.metadata,
        "kwargs": run.kwargs,
        "multitask_strategy": run.multitask_strategy,
        "created_at": run.created_at.isoformat(),
        "updated_at": run.updated_at.isoformat(),
    }


def count_run(run: ThreadRun, *, of: str = "turns") -> None:
    """Against its user's limits. The agent's runs that are under way are counted already, as turns."""
    under_way = ThreadRun.objects.filter(
        thread__user=run.thread.user_id, status=Status.RUNNING, lease_until__gt=timezone.now()
    )
    turns.count_turn(
        run.thread.user_id, of=of, other_runs=under_way.exclude(graph_id="agent").exclude(pk=run.pk)
    )


@transaction.atomic
def create_run(thread: Thread, assistant: FoundAssistant, body: RunIn) -> ThreadRun:
    turns.refuse_if_draining()
    thread, strategy = locked(thread.pk), body.multitask_strategy
    if strategy == "reject" and is_busy(thread):
        raise Conflict(_("This thread is busy, and the run's multitask_strategy is reject."))
    if strategy in ("interrupt", "rollback"):
        for run in open_runs(thread):
            request_stop(run, action=strategy, keep_input=strategy == "interrupt")
        for turn in _turns_under_way(thread):
            turns.request_stop(turn)
    if ThreadRun.objects.filter(thread__user=thread.user, status=Status.PENDING).count() >= MOST_OPEN:
        raise Conflict(
            _("%(count)d of your runs are waiting already. Cancel some, or wait.") % {"count": MOST_OPEN}
        )
    about = {"graph_id": assistant.graph_id, "assistant_id": str(assistant.id)}
    if assistant.graph_id == "agent" or not thread.conversation_id:
        thread.metadata |= about
    touch(thread, "metadata")
    config = {**body.config, "configurable": body.configurable} if body.configurable else body.config
    return thread.runs.create(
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
    locked(run.thread_id)
    row = ThreadRun.objects.filter(pk=run.pk)
    waiting = row.filter(status=Status.PENDING)
    if action == "rollback":
        waiting.delete()
    elif not (keep_input and run.due_at <= timezone.now()):
        waiting.update(status=Status.INTERRUPTED, updated_at=timezone.now())
    row.exclude(stop="rollback").update(stop=action)


def is_next(run: ThreadRun) -> bool:
    due = run.thread.runs.filter(status=Status.PENDING, due_at__lte=timezone.now())
    return due.values_list("pk", flat=True).first() == run.pk and not is_running(run.thread)


def claim(run: ThreadRun) -> bool:
    """For a transaction, in which the run's thread stays locked."""
    run.thread = locked(run.thread_id)
    if not is_next(run):
        return False
    Frame.objects.filter(run__thread=run.thread).delete()
    run.status, run.lease_until = Status.RUNNING, timezone.now() + turns.LEASE
    run.save(update_fields=["status", "lease_until", "updated_at"])
    return True


def renew(run: ThreadRun) -> bool:
    """Tells whether the run may go on."""
    row = ThreadRun.objects.filter(pk=run.pk, status=Status.RUNNING)
    wanted = row.filter(stop="", thread__in=visible_threads(run.thread.user))
    return bool(row.update(lease_until=timezone.now() + turns.LEASE)) and wanted.exists()


@transaction.atomic
def finish(run: ThreadRun, *, status: str, error: Json) -> None:
    thread = touch(locked(run.thread_id))
    row = thread.runs.filter(pk=run.pk)
    if row.filter(stop="rollback").exists():
        _roll_back(run, thread)
    else:
        row.filter(status=Status.RUNNING).update(status=status, error=error, updated_at=timezone.now())


def _roll_back(run: ThreadRun, thread: Thread) -> None:
    """An edit that came with its input stays, as a version."""
    if conversation := thread.conversation:
        if turn := conversation.runs.filter(pk=run.turn_id).first() if run.turn_id else None:
            take_back(turn.message, Author(thread.user))
            turn.delete()
        for message in conversation.messages.filter(extra__client__run=str(run.pk)):
            drop_summaries_of(message)
            undo_turn(message)
            message.delete()
        announce_conversation(conversation)
    thread.runs.filter(pk=run.pk).delete()
