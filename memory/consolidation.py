"""Keeping a project's memory small. The model plans steps, code checks them, and each can be undone."""

import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, TypedDict

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel

from cocreate.accounts.models import User
from cocreate.errors import Conflict, Refusal
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import INTEGER, TEXT, list_of, object_schema, one_of
from cocreate.llm.tokens import batches
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Project
from cocreate.text.prompts import prompt
from memory.actions import ACTIVE, FORGOTTEN, Action, clean_content, document_names, record
from memory.job_queue import UNDER_WAY, jobs_of, queue_job
from memory.model_calls import ask_json, by_number, numbered, tagged
from memory.models import Consolidation, MemoryItem
from memory.project_settings import require_unpaused, stored_settings
from memory.recall import MOST as MOST_SHOWN
from memory.similarity import shortlist

# New or changed memories that set a consolidation off, and the most that one examines.
GROWN, MOST = 20, 60
INTERVAL = timedelta(days=1)
# A day more than is needed, since the writer's time zone may be behind the server's.
GRACE = timedelta(days=2)
Status = Consolidation.Status
Kind = Literal["merge", "settle", "expire"]


class Step(TypedDict):
    kind: Kind
    # The memories by id, as they read when this was planned. PostgreSQL does not keep their order.
    memories: dict[str, str]
    result: str
    # The id of the one that stays, if any.
    keeps: str | None


@dataclass(frozen=True)
class Proposal:
    kind: Kind
    memories: list[MemoryItem]
    text: str = ""


@dataclass(frozen=True)
class Plan:
    proposals: list[Proposal]
    # Each memory that was examined, with the day after which it may no longer matter.
    last_days: dict[MemoryItem, date | None]


class NumberedStep(BaseModel):
    kind: Kind
    memories: list[int]
    text: str = ""


class LastDay(BaseModel):
    memory: int
    day: str


class Answer(BaseModel):
    steps: list[NumberedStep]
    last_days: list[LastDay] = []


def _changeable(project: Project) -> QuerySet[MemoryItem]:
    """Without those that the writer is being asked about."""
    memories = project.memories.filter(status=ACTIVE, pinned=False, is_view=False, private=False)
    asking = project.memories.filter(status=ACTIVE, contradicts__status=ACTIVE)
    return memories.exclude(pk__in=asking).exclude(pk__in=asking.values("contradicts"))


def _waiting(project: Project) -> QuerySet[MemoryItem]:
    return _changeable(project).filter(Q(consolidated=False) | Q(last_day__lte=timezone.localdate() - GRACE))


@transaction.atomic
def start(project: Project, *, preview: bool, asked_by: User | None = None) -> Consolidation:
    require_unpaused(project)
    consolidation = project.consolidations.create(preview=preview)
    queue_job(
        project.pk,
        "consolidation",
        consolidation_id=consolidation.pk,
        user_id=asked_by.pk if asked_by else "",
    )
    return consolidation


@transaction.atomic
def start_if_due(project: Project, *, scheduled: bool) -> None:
    """When it has grown or, on the schedule and once a day at most, when anything has changed or lapsed."""
    lock_project(project.pk)
    waiting = jobs_of(project.pk).filter(kind="consolidation", status__in=[*UNDER_WAY, "paused"])
    if stored_settings(project).paused or waiting.exists():
        return
    runs = project.consolidations.filter(preview=False)
    last = runs.first()
    if last and last.created_at > timezone.now() - INTERVAL and (scheduled or last.status == Status.PLANNING):
        return
    # A backlog, as after an import, is left to the schedule. Otherwise every turn would set off another.
    new = (
        _waiting(project).filter(stated_at__gt=last.created_at)
        if last and not scheduled
        else _waiting(project)
    )
    if new.count() >= (1 if scheduled else GROWN):
        start(project, preview=False)


def what_to_examine(project: Project) -> tuple[list[MemoryItem], list[MemoryItem]]:
    """All that may change, from the oldest statement on, and the latest of those that are new, changed or lapsed."""
    in_order = _changeable(project).order_by("stated_at", "sequence").prefetch_related(document_names())
    memories, waiting = list(in_order), set(_waiting(project).values_list("pk", flat=True))
    return memories, [each for each in memories if each.pk in waiting][-MOST:]


async def make_plan(model: Model, memories: Sequence[MemoryItem], examined: Sequence[MemoryItem]) -> Plan:
    """In one call, however many memories there are."""
    if not examined:
        return Plan([], {})
    room = model.prompt_room // 3
    examined = examined[-len(batches((each.content for each in reversed(examined)), room)[0]) :]
    about, others = (
        " ".join(each.content for each in examined),
        [each for each in memories if each not in examined],
    )
    near = {*examined, *shortlist(about, others, key=lambda each: each.content, tokens=room, most=MOST_SHOWN)}
    shown = [each for each in memories if each in near]
    stated = ", ".join(
        f"{number} (stated {timezone.localdate(each.stated_at)})"
        for number, each in enumerate(shown, 1)
        if each in examined
    )
    answer = await ask_json(
        model,
        prompt(__file__, "consolidate"),
        f"{tagged('memories', numbered(shown))}\n\nToday: {timezone.localdate()}\nExamine: {stated}",
        Answer,
        cap=None,
        steps=list_of(
            object_schema(kind=one_of(["merge", "settle", "expire"]), memories=list_of(INTEGER), text=TEXT)
        ),
        last_days=list_of(object_schema(memory=INTEGER, day=TEXT)),
    )
    last_days: dict[MemoryItem, date | None] = dict.fromkeys(examined)
    for each in answer.last_days:
        with suppress(ValueError):
            if (memory := by_number(shown, each.memory)) in last_days and memory:
                last_days[memory] = date.fromisoformat(each.day)
    proposals = [
        Proposal(step.kind, [shown[number - 1] for number in sorted(set(step.memories))], step.text)
        for step in answer.steps
        if all(by_number(shown, number) for number in step.memories)
    ]
    return Plan(proposals, last_days)


def may_meet(first: MemoryItem, second: MemoryItem) -> bool:
    """Nobody is asked here, so one member's memory never absorbs or outdates another's."""
    scopes = [set(each.related_blocks.all()) if each.binds_only else set() for each in (first, second)]
    return first.owner_id == second.owner_id and scopes[0] == scopes[1]


def _checked(proposal: Proposal) -> Step | None:
    """Its memories are oldest first."""
    memories = {str(each.pk): each.content for each in proposal.memories}
    if proposal.kind == "expire":
        return Step(kind="expire", memories=memories, result="", keeps=None) if len(memories) == 1 else None
    if len(memories) < 2:
        return None
    *older, newest = proposal.memories
    if not all(may_meet(each, newest) for each in older):
        return None
    if proposal.kind == "settle":
        return Step(kind="settle", memories=memories, result=newest.content, keeps=str(newest.pk))
    try:
        merged = clean_content(proposal.text)
    except Refusal:
        return None
    if set(re.findall(r"\d+", " ".join(memories.values()))) != set(re.findall(r"\d+", merged)):
        return None
    return Step(kind="merge", memories=memories, result=merged, keeps=str(newest.pk))


@transaction.atomic
def save_plan(consolidation: Consolidation, plan: Plan) -> int:
    """Takes its steps too, unless it is a preview. Gives their number."""
    steps: list[Step] = []
    for proposal in plan.proposals:
        step, taken = _checked(proposal), {id for each in steps for id in each["memories"]}
        if step and taken.isdisjoint(step["memories"]) and plan.last_days.keys() & set(proposal.memories):
            steps.append(step)
    planning = Consolidation.objects.filter(pk=consolidation.pk, status=Status.PLANNING)
    if planning.update(status=Status.PLANNED, steps=steps) and not consolidation.preview:
        for memory, day in plan.last_days.items():
            ahead = day if day and day > timezone.localdate() - GRACE else None
            MemoryItem.objects.filter(pk=memory.pk, content=memory.content).update(
                consolidated=True, last_day=ahead
            )
        apply(Consolidation.objects.get(pk=consolidation.pk))
    return len(steps)


@transaction.atomic
def apply(consolidation: Consolidation) -> None:
    """A step is skipped if one of its memories was edited, pinned or forgotten since it was planned."""
    require_unpaused(consolidation.project)
    if not Consolidation.objects.filter(pk=consolidation.pk, status=Status.PLANNED).update(
        status=Status.APPLIED
    ):
        raise Conflict(_("Only a finished preview can be applied, and only once."))
    consolidation.status = Status.APPLIED
    for step in consolidation.steps:
        memories = list(_changeable(consolidation.project).filter(pk__in=step["memories"]))
        untouched = all(each.stated_at <= consolidation.created_at for each in memories)
        if untouched and {str(each.pk): each.content for each in memories} == step["memories"]:
            _apply_step(step, memories, consolidation)


def _apply_step(step: Step, memories: list[MemoryItem], consolidation: Consolidation) -> None:
    action = {"merge": Action.MERGED, "settle": Action.OUTDATED, "expire": Action.EXPIRED}[step["kind"]]
    about = {"step": uuid.uuid4(), "consolidation": consolidation}
    for memory in memories:
        if str(memory.pk) != step["keeps"]:
            memory.status = FORGOTTEN
            record(memory, action, **about)
        elif step["kind"] == "merge":
            memory.content = step["result"]
            memory.related_blocks.add(*(each for other in memories for each in other.related_blocks.all()))
            record(memory, action, **about)
