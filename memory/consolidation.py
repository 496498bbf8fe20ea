"""Keeping a project's memory small. The model plans steps, code checks them, and each can be undone."""

import re
import uuid
from datetime import timedelta
from typing import Literal, TypedDict

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel

from cocreate.accounts.models import User
from cocreate.db import in_db
from cocreate.errors import Conflict
from cocreate.llm.choice import Model
from cocreate.llm.structured import one_of
from cocreate.llm.tokens import estimate
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Project
from cocreate.prompts import prompt
from memory.actions import ACTIVE, FORGOTTEN, Action, record
from memory.asking import consult
from memory.dates import last_date
from memory.models import MAX_LENGTH, Consolidation, MemoryItem
from memory.queue import UNDER_WAY, jobs_of, queue_job
from memory.reflection.compare import Relation, closest, relate, spelled_alike
from memory.switches import require_unpaused, switches_of
from memory.terms import is_negative, numbers, whole_words

# New or changed memories that set a consolidation off, and the most that one looks at.
GROWN, MOST = 20, 60
INTERVAL = timedelta(days=1)
Status = Consolidation.Status


class Step(TypedDict):
    kind: Literal["merge", "settle", "expire"]
    # The memories by id, as they read when this was planned. PostgreSQL does not keep their order.
    memories: dict[str, str]
    result: str
    # The id of the one that stays, if any.
    keeps: str | None


class Overlap(BaseModel):
    relation: Literal["overlap", "conflict", "separate"]
    merged: str = ""


class Expiry(BaseModel):
    still_matters: bool


def _open_to_change(project: Project) -> QuerySet[MemoryItem]:
    return project.memories.filter(status=ACTIVE, pinned=False, is_view=False)


def _lapsed(project: Project) -> list[MemoryItem]:
    """Memories whose date has passed since the last consolidation, or that it has not seen."""
    last = project.consolidations.filter(status=Status.APPLIED).first()
    seen = timezone.localdate(last.created_at) if last else None
    return [
        memory
        for memory in _open_to_change(project).filter(content__regex=r"\d")
        if (day := last_date(memory.content, said_on=timezone.localdate(memory.stated_at)))
        # A day's grace, since the writer's time zone may be behind the server's.
        and (over := day + timedelta(days=2)) <= timezone.localdate()
        and (seen is None or seen < over or not memory.consolidated)
    ]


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
    if switches_of(project).paused or waiting.exists():
        return
    new = _open_to_change(project).filter(consolidated=False).count()
    recent = project.consolidations.filter(preview=False, created_at__gt=timezone.now() - INTERVAL)
    failed_today = recent.filter(status=Status.PLANNING).exists()
    routine = scheduled and not recent.exists() and (new or _lapsed(project))
    if routine or (new >= GROWN and not failed_today):
        start(project, preview=False)


async def plan(model: Model, consolidation: Consolidation) -> list[Step]:
    project = consolidation.project
    in_order = _open_to_change(project).order_by("stated_at", "sequence").prefetch_related("related_blocks")
    memories = await in_db(lambda: list(in_order))
    steps = [step for memory in await in_db(_lapsed, project) if (step := await _expiry(model, memory))]
    new = [memory for memory in memories if not memory.consolidated][:MOST]
    for memory in new:
        taken = {id for step in steps for id in step["memories"]}
        older = memories[: memories.index(memory)]
        peers = {
            each.content: each
            for each in older
            # Nobody is asked here, so one member's memory never absorbs or outdates another's.
            if str(each.pk) not in taken
            and _scope(each) == _scope(memory)
            and each.owner_id == memory.owner_id
        }
        if peers and str(memory.pk) not in taken:
            alike = spelled_alike(memory.content, list(peers))
            nearest = alike[0] if alike else await closest(model, memory.content, list(peers))
            step = await _pairing(model, peers[nearest], memory)
            steps += [step] if step else []
    await in_db(_save_plan, consolidation, steps, new)
    return steps


def _scope(memory: MemoryItem) -> set[uuid.UUID]:
    return {document.pk for document in memory.related_blocks.all()} if memory.binds_only else set()


async def _expiry(model: Model, memory: MemoryItem) -> Step | None:
    lesson = prompt(__file__, "expiry")
    answer = await consult(model, lesson, memory.content, Expiry, cap=50, still_matters={"type": "boolean"})
    step = Step(kind="expire", memories={str(memory.pk): memory.content}, result="", keeps=None)
    return None if answer.still_matters else step


async def _pairing(model: Model, older: MemoryItem, newer: MemoryItem) -> Step | None:
    answer = await consult(
        model,
        prompt(__file__, "overlap"),
        f"A: {older.content}\nB: {newer.content}",
        Overlap,
        cap=100 + 2 * estimate(older.content + newer.content),
        relation=one_of(["overlap", "conflict", "separate"]),
        merged={"type": "string"},
    )
    both = {str(each.pk): each.content for each in (older, newer)}
    merged = " ".join(answer.merged.split())
    if answer.relation == "overlap" and _loses_nothing(merged, older.content, newer.content):
        return Step(kind="merge", memories=both, result=merged, keeps=str(newer.pk))
    # Nobody watches this, so a memory goes only if a second question agrees.
    if answer.relation == "conflict":
        relation = await relate(model, older.content, newer.content)
        if relation in (Relation.CHANGED, Relation.DROPPED):
            return Step(kind="settle", memories=both, result=newer.content, keeps=str(newer.pk))
    return None


def _loses_nothing(merged: str, first: str, second: str) -> bool:
    """It has every telling word of both, each number with what it counts, and no other number or sense."""
    both = f"{first} {second}"
    rival_figures = numbers(first) - numbers(second) and numbers(second) - numbers(first)
    counted = all(each in merged for each in re.findall(r"\d+ ?[^\W\d]", f"{first}\n{second}"))
    whole = whole_words(both) <= whole_words(merged) and numbers(both) == numbers(merged) and counted
    one_sense = is_negative(first) == is_negative(second) == is_negative(merged)
    return whole and one_sense and not rival_figures and 0 < len(merged) <= MAX_LENGTH


@transaction.atomic
def _save_plan(consolidation: Consolidation, steps: list[Step], seen: list[MemoryItem]) -> None:
    planning = Consolidation.objects.filter(pk=consolidation.pk, status=Status.PLANNING)
    if planning.update(status=Status.PLANNED, steps=steps) and not consolidation.preview:
        for memory in seen:
            MemoryItem.objects.filter(pk=memory.pk, content=memory.content).update(consolidated=True)
        apply(Consolidation.objects.get(pk=consolidation.pk))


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
        memories = list(_open_to_change(consolidation.project).filter(pk__in=step["memories"]))
        untouched = all(each.stated_at <= consolidation.created_at for each in memories)
        if untouched and {str(each.pk): each.content for each in memories} == step["memories"]:
            _take(step, memories, consolidation)


def _take(step: Step, memories: list[MemoryItem], consolidation: Consolidation) -> None:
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
