"""Reading and checking as jobs. A job makes one round of calls and queues the next, so that projects take turns."""

import asyncio
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.conversations.runs import active_runs
from cocreate.db.threads import POLL_SECONDS, in_db, run_while
from cocreate.db.transactions import restartable
from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.model_choice import model_for_job
from cocreate.llm.usage import is_paid
from cocreate.projects.actions import projects_of
from cocreate.projects.roles import may_edit
from cocreate.server.events import announce, project_group
from cocreate.story.continuity import plan_comparing, plan_confirming
from cocreate.story.costs import MOST_UNASKED, backlog_of, is_free_and_quick, tokens_to_read
from cocreate.story.edit_tracking import place_facts
from cocreate.story.model_calls import Call, answers_to
from cocreate.story.models import Story
from cocreate.story.reading import plan_reading, plan_synopses
from cocreate.story.recall import notes_of
from cocreate.story.subjects import plan_matching

KIND = "story"
# All projects share so many lanes, which leaves the worker's other threads to memory.
LANES = 2
# A round has this many calls for each that the model takes at once.
CALLS_PER_ROUND = 4
# These would come again, and say nothing about the other calls.
OF_ONE_CALL = (Fault.GARBLED, Fault.CUT_OFF, Fault.FILTERED, Fault.TOO_LONG)

Stage = Story.Stage
PLANS: dict[str, Callable[[Story, Model], list[Call]]] = {
    Stage.READING: plan_reading,
    Stage.NAMES: plan_matching,
    Stage.SYNOPSES: plan_synopses,
    Stage.COMPARING: plan_comparing,
    Stage.CONFIRMING: plan_confirming,
}
STAGES: dict[str, list[str]] = {Story.Task.READ: list(PLANS)[:3], Story.Task.CHECK: list(PLANS)}


def announce_story(story: Story) -> None:
    announce(project_group(story.project_id), {"type": "story"})


def queue_round(story: Story, *, to_read: int, failed: int = 0) -> None:
    """For a locked story, which this saves.

    `to_read` is the estimate of the tokens that are left. `failed` counts the stage's calls not to be made again.
    """
    story.ticket += 1
    story.save()
    arguments = {"story_id": str(story.pk), "ticket": story.ticket, "to_read": to_read, "failed": failed}
    queue.enqueue(kind=KIND, lane=f"{KIND}:{story.pk.int % LANES}", arguments=arguments)
    announce_story(story)


def end_task(story: Story, *, error: str = "") -> None:
    """For a locked story, which this saves."""
    story.error = error or story.error
    story.task, story.stage, story.done, story.total = "", "", 0, 0
    story.halted_at = timezone.now() if story.error else None
    story.ticket += 1
    story.save()
    announce_story(story)


def may_spend(user: User | None, story: Story) -> bool:
    return bool(
        user and may_edit(user, story.project_id) and projects_of(user).filter(pk=story.project_id).exists()
    )


def _current(story_id: object, ticket: int) -> QuerySet[Story]:
    """Nothing, once the work was stopped or begun anew."""
    return Story.objects.filter(pk=str(story_id), ticket=ticket)


async def work_on_story(story_id: str, ticket: int, to_read: int, failed: int) -> None:
    if not (story := await in_db(_begin_round, story_id, ticket)):
        return
    async with model_for_job(story.user_id, story.project_id) as model:
        to_read = await in_db(_still_agreed, story, model, to_read)
        calls, failed = await in_db(_next_calls, story, model, failed)
        size = CALLS_PER_ROUND * model.capabilities.calls_at_once
        failed += await _make_calls(story, model, calls[:size])
    # The writer may be typing, so a stage does not wait until nothing is left for it.
    await in_db(_end_round, story, to_read=to_read, failed=failed, is_last=len(calls) <= size)
    # So that the next turn need not wait for a whole book's notes to load.
    await in_db(notes_of, story.pk)


def _begin_round(story_id: str, ticket: int) -> Story | None:
    if not (story := _current(story_id, ticket).first()):
        return None
    if not may_spend(story.user, story):
        raise queue.GiveUp(_("The member who asked for this can no longer edit the project."))
    place_facts(story)
    return story


def _still_agreed(story: Story, model: Model, expected: int) -> int:
    """Gives the tokens that are left to read. A round plans from the tables, which may since have got another book."""
    if is_paid(model) and story.agreed_model != str(model):
        raise queue.GiveUp(
            _("The model has changed, so the work was stopped. Look at the new cost, and start it again.")
        )
    if story.stage not in STAGES[Story.Task.READ]:
        return expected
    to_read = tokens_to_read(backlog_of(story.project_id), model)
    if to_read > expected + MOST_UNASKED and not is_free_and_quick(model):
        raise queue.GiveUp(
            _("Much text has been added, so the work was stopped. Look at the new cost, and start it again.")
        )
    return to_read


def _next_calls(story: Story, model: Model, failed: int) -> tuple[list[Call], int]:
    """Passes over the stages that have nothing to do. Also gives the failures of the stage that it comes to."""
    stages, done = STAGES[story.task], story.done
    while not (calls := PLANS[story.stage](story, model)[failed:]) and story.stage != stages[-1]:
        story.stage, done, failed = stages[stages.index(story.stage) + 1], 0, 0
    _current(story.pk, story.ticket).update(stage=story.stage, done=done, total=done + len(calls))
    return calls, failed


@transaction.atomic
def _end_round(begun: Story, *, to_read: int, failed: int, is_last: bool) -> None:
    if not (story := _current(begun.pk, begun.ticket).select_for_update(no_key=True).first()):
        return
    stages = STAGES[story.task]
    if not is_last:
        queue_round(story, to_read=to_read, failed=failed)
    elif later := stages[stages.index(story.stage) + 1 :]:
        story.stage, story.done, story.total = later[0], 0, 0
        queue_round(story, to_read=to_read)
    else:
        story.subjects.filter(facts=None, corrected=False).delete()
        if story.task == Story.Task.CHECK and not story.error:
            story.checked_at = timezone.now()
        end_task(story)


async def _make_calls(story: Story, model: Model, calls: list[Call]) -> int:
    """Gives how many failed. A model on this machine is left to replies and other jobs whenever there are any."""
    slots, gives_way = asyncio.Semaphore(model.capabilities.calls_at_once), not is_paid(model)
    current = _current(story.pk, story.ticket)
    # Tasks of their own, so that giving way loses no answer that has come.
    storing: list[asyncio.Task[bool]] = []

    def may_call() -> bool:
        return current.exists() and not (gives_way and _others_need_model())

    async def make(call: Call) -> None:
        answers: list[Any] | ModelError
        try:
            answers = await answers_to(call, model, slots)
        except ModelError as error:
            if error.fault not in OF_ONE_CALL:
                raise
            answers = error
        calls.remove(call)
        storing.append(asyncio.create_task(in_db(_store, story, call, answers)))

    try:
        while bool(calls) and await in_db(current.exists):
            if await in_db(may_call):
                await run_while(may_call, map(make, calls))
            else:
                await asyncio.sleep(POLL_SECONDS)
    finally:
        stored = await asyncio.gather(*storing)
    return stored.count(False)


def _others_need_model() -> bool:
    return active_runs().exists() or Job.objects.filter(status=Job.Status.RUNNING).exclude(kind=KIND).exists()


@restartable
def _store(story: Story, call: Call, answers: list[Any] | ModelError) -> bool:
    """Tells whether the call gave what it was for. A stage refuses its answers before it writes anything."""
    # The update takes the story's lock.
    if not (current := _current(story.pk, story.ticket)).update(done=F("done") + 1):
        return False
    announce_story(story)
    try:
        if isinstance(answers, ModelError):
            raise answers
        call.store(answers)
    except ModelError as error:
        current.update(error=_("Part of the work was left undone. %(reason)s") % {"reason": error})
        return False
    return True


def report_failure(job: Job, **signal: Any) -> None:
    """The writer is told, and decides whether to go on: a paused job would spend again unasked."""
    stopped = Job.objects.filter(pk=job.pk, status__in=[Job.Status.FAILED, Job.Status.PAUSED])
    if job.kind == KIND and (ended := stopped.first()):
        current = _current(job.arguments["story_id"], job.arguments["ticket"])
        with transaction.atomic():
            for story in current.select_for_update(no_key=True):
                end_task(story, error=ended.error)
            ended.delete()
