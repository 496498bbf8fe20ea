"""The memories for one run. When they are too many, the background model picks those that constrain its task."""

import asyncio
import logging
from dataclasses import dataclass
from typing import TypedDict

from django.db import transaction
from django.db.models import Max, QuerySet
from pydantic import BaseModel

from cocreate.accounts.models import User
from cocreate.conversations.models import Run
from cocreate.db.threads import in_db
from cocreate.documents.actions import documents_in
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError
from cocreate.llm.selection import require_model
from cocreate.llm.structured import list_of
from cocreate.llm.tokens import pages
from cocreate.projects.models import Project
from cocreate.text.prompts import prompt
from memory.actions import active_memories
from memory.model_calls import INTEGER, abridged, ask_json
from memory.models import MemoryChange, MemoryItem, Recall
from memory.project_settings import is_paused
from memory.recall import Lines, applicable, applying, foremost, lines_of, with_bounds, within_budget
from memory.similarity import nearest

logger = logging.getLogger(__name__)

# The writer waits for this.
SECONDS = 15.0
MOST_IN_A_CALL = 60
# Those that share rare words with the task go too, as do this many that have changed since the selection.
MOST_NEAREST, MOST_CHANGED = 20, 60


class Selection(TypedDict):
    task: str
    last_change: int
    # The memories' `sequence`.
    picked: list[int]
    # How often in a row the pick has failed. For one task, it is tried twice.
    failures: int


class Picked(BaseModel):
    needed: list[int]


class Verdict(BaseModel):
    new_task: bool


@dataclass(frozen=True)
class Loaded:
    memories: QuerySet[MemoryItem]
    # Of the foremost, so that a turn's work does not grow with their number.
    lines: Lines
    in_force: int
    last_change: int

    @property
    def candidates(self) -> QuerySet[MemoryItem]:
        """They are read later. One that has changed by then would not be what the run's record shows."""
        return self.memories.filter(pinned=False).exclude(changes__pk__gt=self.last_change)


async def recall_for(run: Run, *, model: Model) -> Lines | None:
    """None if memory is paused. Records what the run was given."""
    loaded = await in_db(_load, run)
    if loaded is None:
        return None
    given, selection = within_budget(loaded.lines, model), None
    if len(given) < len(loaded.lines):
        selection, needed = await _select(run, loaded)
        given = within_budget(loaded.lines | needed, model, first=needed)
    chosen = [str(memory.pk) for memory in given] if len(given) < loaded.in_force else None
    await in_db(
        Recall.objects.create, run=run, last_change=loaded.last_change, chosen=chosen, selection=selection
    )
    return given


@transaction.atomic
def _load(run: Run) -> Loaded | None:
    if is_paused(run.conversation):
        return None
    user, project = run.conversation.user, run.conversation.project
    in_force, memories = active_memories(user, project).count(), applying(user, project)
    last_change = MemoryChange.objects.aggregate(last=Max("pk", default=0))["last"]
    return Loaded(memories, lines_of(foremost(memories)) if in_force else {}, in_force, last_change)


def _task(run: Run) -> str:
    opened = documents_in(run.conversation.project).filter(pk=run.input.get("document_id"))
    name, words = opened.values_list("name", flat=True).first(), abridged(run.message.content, 500)
    return f'(with "{name}" open) {words}' if name else words


def _last_selection(run: Run, loaded: Loaded) -> tuple[Selection | None, list[int]]:
    """The conversation's, unless too much has changed since, and the memories that have."""
    recalls = Recall.objects.filter(run__conversation=run.conversation_id, selection__isnull=False)
    last: Selection | None = recalls.order_by("run__number").values_list("selection", flat=True).last()
    if not last:
        return None, []
    since = loaded.memories.filter(changes__pk__gt=last["last_change"]).values_list("sequence", flat=True)
    changed = list(since.distinct()[: MOST_CHANGED + 1])
    return (last, changed) if len(changed) <= MOST_CHANGED else (None, [])


async def _select(run: Run, loaded: Loaded) -> tuple[Selection, Lines]:
    task, rows, (last, changed) = await in_db(
        lambda: (
            _task(run),
            list(loaded.candidates.values_list("sequence", "content")),
            _last_selection(run, loaded),
        )
    )
    failures = last["failures"] if last else 0
    selection = last or Selection(task=task, last_change=loaded.last_change, picked=[], failures=0)
    try:
        async with asyncio.timeout(SECONDS):
            small = await in_db(require_model, small=True)
            # A small model cannot read so many while the writer waits.
            if not small.capabilities.needs_guidance and (
                not last or failures == 1 or await _is_new(small, last["task"], task)
            ):
                selection = {
                    **selection,
                    "task": task,
                    "last_change": loaded.last_change,
                    "failures": failures + 1,
                }
                selection = {**selection, "picked": await _pick(small, rows, task), "failures": 0}
    except (ModelError, TimeoutError) as error:
        logger.warning("Memories were not picked for this turn: %r", error)

    def lines() -> Lines:
        near = [sequence for sequence, _ in nearest(task, rows, key=lambda row: row[1])[:MOST_NEAREST]]
        return lines_of(
            with_bounds(loaded.candidates.filter(sequence__in=[*selection["picked"], *changed, *near]))
        )

    return selection, await in_db(lines)


async def _is_new(model: Model, earlier: str, task: str) -> bool:
    if task == earlier:
        return False
    instruction, question = prompt(__file__, "same_task"), f"Earlier: {earlier}\n\nNow: {task}"
    answer = await ask_json(
        model, instruction, question, Verdict, cap=50, background=False, new_task={"type": "boolean"}
    )
    return answer.new_task


async def _pick(model: Model, rows: list[tuple[int, str]], task: str) -> list[int]:
    listed = "\n".join(f"{number}. {content}" for number, (_, content) in enumerate(rows, 1))
    calls = [
        ask_json(
            model,
            prompt(__file__, "preselect"),
            f"{page}\n\nTask: {task}",
            Picked,
            cap=100 + 4 * MOST_IN_A_CALL,
            background=False,
            needed=list_of(INTEGER, most=MOST_IN_A_CALL),
        )
        for page in pages(listed, model.window // 2)
    ]
    numbers = set()
    for answer in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(answer, BaseException):
            raise answer
        numbers |= set(answer.needed)
    return [sequence for number, (sequence, _) in enumerate(rows, 1) if number in numbers]


def left_out(user: User, project: Project, *, model: Model) -> set[MemoryItem]:
    """The memories that the user's last turn had to go without, or that the next would."""
    memories = applicable(user, project)
    dropped = set(memories) - set(within_budget(lines_of(memories), model))
    if not dropped:
        return dropped
    own = Recall.objects.filter(run__conversation__project=project, run__conversation__user=user)
    last = own.select_related("run").order_by("run__created_at").last()
    if not (last and last.chosen):
        return dropped
    earlier = active_memories(user, project).filter(updated_at__lt=last.run.created_at)
    passed_over = set(earlier.exclude(pk__in=last.chosen).values_list("pk", flat=True))
    return {each for each in memories if each.pk in passed_over}
