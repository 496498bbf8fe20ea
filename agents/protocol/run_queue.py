"""Accepting a client's run, and handing it to the runner when its thread is free."""

import logging
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.db import DatabaseError, OperationalError, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from agents import runner
from agents.protocol import background_runs, runs
from agents.protocol.agent_runs import check_turn, prepare_turn
from agents.protocol.assistants import assistant_named, find_assistant
from agents.protocol.background_runs import memory_assistant, prepare_reflection
from agents.protocol.inputs import INPUTS, AgentInput
from agents.protocol.messages import as_served
from agents.protocol.models import Frame, Thread, ThreadRun
from agents.protocol.schemas import Json, RunIn, parsed
from agents.protocol.state import refuse_time_travel, values_of
from agents.protocol.stream_events import EventStream, Work
from agents.protocol.threads import create_thread, delete_thread, find_thread, locked, visible_threads
from agents.runner import Outcome, Runner
from cocreate.accounts.models import User
from cocreate.accounts.tokens import token_in_use
from cocreate.conversations.models import Run
from cocreate.conversations.runs import draining, start_run
from cocreate.db.threads import in_db
from cocreate.db.transactions import restartable
from cocreate.errors import Forbidden, NotFound
from cocreate.token_limits import Limits, limits, require_valid_at
from memory.job_queue import UNDER_WAY

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25
# Until a run is this old, the server that accepted it is left to start it.
HEAD_START = timedelta(seconds=5)

PREPARERS = {
    "thread_title": background_runs.prepare_title,
    "summarizer": background_runs.prepare_summary,
    "web_search": background_runs.prepare_search,
}


@transaction.atomic
def accept(user: User, thread_id: str, body: RunIn) -> ThreadRun:
    """With no `thread_id`, the run gets a thread of its own."""
    require_valid_at(timezone.now() + timedelta(seconds=body.after_seconds))
    assistant = assistant_named(user, body.assistant_id)
    thread = _thread(user, thread_id, body)
    input = parsed(INPUTS[assistant.graph_id], body.input)
    refuse_time_travel(thread, body.at)
    if isinstance(input, AgentInput):
        check_turn(thread, assistant, input, body.configurable)
    elif assistant.graph_id == "reflection":
        memory_assistant(thread, assistant, body.configurable)
    else:
        background_runs.target_of(thread, input, body.configurable)
    run = runs.create_run(thread, assistant, body, token_id=token_in_use(user))
    # So that the client hears 429 now. It is counted apart, since it is counted again when it starts.
    runs.count_run(run, of="accepted runs")
    return run


def _thread(user: User, thread_id: str, body: RunIn) -> Thread:
    if thread_id and body.if_not_exists == "reject":
        return find_thread(user, thread_id)
    place = {name: value for name, value in body.metadata.items() if name in ("project_id", "mode")}
    temporary = not thread_id and body.on_completion == "delete"
    return create_thread(user=user, thread_id=thread_id, metadata=place, reuse=True, temporary=temporary)


@restartable
def _start(thread_id: UUID, run_id: UUID) -> tuple[ThreadRun, Work] | None:
    """None if it is not the run's turn. If its input cannot be taken, none of it is, and the work says why."""
    thread = locked(thread_id)
    if not (run := runs.runs_of(thread).filter(studio_run=run_id).first()) or not runs.is_next(run):
        return None
    if run.token and run.token.has_expired:
        runs.request_stop(run, action="interrupt")
        return None
    Frame.objects.filter(run__thread=thread).delete()
    try:
        with transaction.atomic():
            return run, _prepare(run)
    except OperationalError:
        raise
    except Exception as error:
        failure = error

    async def fail(stream: EventStream) -> None:
        raise failure

    run = runs.runs_of(thread).get(pk=run.pk)
    start_run(run.studio_run)
    return run, fail


def _prepare(run: ThreadRun) -> Work:
    user = run.thread.user
    limits.set(Limits(run.studio_run.only_project_id))
    # While the run waited, its user may have lost their account or their place in the project.
    if not user.is_active:
        raise Forbidden(_("Send a Cocreate API token in x-api-key."))
    find_thread(user, str(run.thread_id))
    assistant = find_assistant(user, run.assistant_id)
    input = parsed(INPUTS[run.graph_id], run.kwargs["input"])
    if isinstance(input, AgentInput):
        work = prepare_turn(run, assistant, input)
    else:
        runs.count_run(run)
        start_run(run.studio_run)
        is_reflection = run.graph_id == "reflection"
        work = (
            prepare_reflection(run, assistant, input)
            if is_reflection
            else PREPARERS[run.graph_id](run, input)
        )
    # Open Canvas sends every version with every run. What was new in them is in the project now.
    bulky = ("artifact", "messages", "_messages", "highlightedText")
    rest = {name: value for name, value in run.kwargs["input"].items() if name not in bulky}
    run.kwargs["input"] = {**rest, "messages": [as_served(each, None) for each in input.messages[-1:]]}
    run.save(update_fields=["kwargs", "metadata", "updated_at"])
    return work


class QueuedRunner(Runner):
    """Waits until its thread is free, and adds the protocol's stream to what any runner does."""

    def __init__(self, run: ThreadRun) -> None:
        self.thread_run = run
        super().__init__(run.studio_run_id)

    async def run(self) -> None:
        thread_id = self.thread_run.thread_id
        # Its thread may be deleted at any moment.
        with suppress(NotFound):
            if started := await self._wait_to_start():
                self.thread_run, work = started
                self.stream = EventStream(self.thread_run, self.broadcast)
                self.is_stopping |= self.thread_run.studio_run.stop_requested
                await self.execute(self.thread_run.studio_run, work(self.stream))
                _wake(thread_id)
            self.ended.set()
            while await in_db(_drop_if_temporary, thread_id):
                await self.rest(runner.CHECKPOINT_SECONDS)

    async def _wait_to_start(self) -> tuple[ThreadRun, Work] | None:
        """None if it was cancelled, another server has started it, or this one is stopping."""
        run, pending = self.thread_run, Run.objects.filter(pk=self.run_id, status=Run.Status.PENDING)
        while not (self.is_stopping or draining.is_set()):
            try:
                if not await in_db(pending.exists):
                    break
                if await in_db(runs.is_next, run):
                    await in_db(runner.load_graph)
                    if started := await in_db(_start, run.thread_id, self.run_id):
                        return started
            except DatabaseError as error:
                logger.warning("Run %s could not start yet: %s", run.pk, error)
            await self.rest(max(POLL_SECONDS, (run.due_at - timezone.now()).total_seconds()))
        return None

    async def checkpoint(self, run: Run) -> bool:
        """Losing a project ends a member's turns, but does not find the runs that are in no conversation."""
        return await super().checkpoint(run) or not await in_db(_is_visible, self.thread_run.thread)

    async def finish(self, run: Run, outcome: Outcome) -> None:
        try:
            await self.broadcast.observer.run_ending()
        except Exception:
            logger.exception("The end of a run could not be translated.")
        if outcome.status == Run.Status.ERROR:
            self.stream.send_error(outcome.error_type, outcome.error)
        await super().finish(run, outcome)
        # A temporary thread may be gone before its client can read it.
        is_temporary = self.thread_run.thread.temporary
        self.stream.close(output=await in_db(result_of, self.thread_run) if is_temporary else None)

    @transaction.atomic
    def save_end(self, run: Run, outcome: Outcome, snapshot: Json, seq: int) -> None:
        """In one transaction, or the next run could start before this one is rolled back."""
        super().save_end(run, outcome, snapshot, seq)
        runs.record_end(self.thread_run, error_type=outcome.error_type)


def _is_visible(thread: Thread) -> bool:
    return visible_threads(thread.user).filter(pk=thread.pk).exists()


def result_of(run: ThreadRun) -> Json:
    # Its user may have been removed from the project while they waited.
    if not (thread := visible_threads(run.thread.user).filter(pk=run.thread_id).first()):
        return {}
    now = runs.runs_of(thread).filter(pk=run.pk).first()
    return {"__error__": now.error} if now and now.error else values_of(thread)


def _drop_if_temporary(thread_id: UUID) -> bool:
    """True if that has to wait, because memory has still to read the thread's message."""
    if not (thread := Thread.objects.filter(pk=thread_id, temporary=True).first()) or runs.is_busy(thread):
        return False
    if thread.runs.filter(studio_run__job__status__in=UNDER_WAY).exists():
        return True
    delete_thread(thread)
    return False


def _wake(thread_id: UUID) -> None:
    for each in runner.runners.values():
        if isinstance(each, QueuedRunner) and each.thread_run.thread_id == thread_id:
            each.woken.set()


def launch(run: ThreadRun) -> None:
    """Of several servers that launch a run, one gets to start it."""
    if run.studio_run_id not in runner.runners:
        _wake(run.thread_id)
        QueuedRunner(run)


async def _launch_all(left: Q) -> None:
    for run in await in_db(lambda: list(ThreadRun.objects.filter(left).defer("kwargs"))):
        launch(run)


async def adopt_all() -> None:
    """For a server that starts: the runs that wait, and the temporary threads that are still to be deleted."""
    await _launch_all(Q(studio_run__status=Run.Status.PENDING) | Q(thread__temporary=True))


async def adopt_waiting(thread_id: UUID) -> None:
    """Their own server may have stopped."""
    old = Q(thread=thread_id, created_at__lt=timezone.now() - HEAD_START)
    await _launch_all(old & Q(studio_run__status=Run.Status.PENDING))


async def cancel(run: ThreadRun, *, action: str, wait: bool) -> None:
    await in_db(runs.request_stop, run, action=action)
    _wake(run.thread_id)
    if wait:
        await runner.wait_for_end(run.studio_run_id)
