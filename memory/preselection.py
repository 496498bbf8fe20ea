"""The memories for one run. When they are too many, the small model picks those that constrain its task."""

import asyncio
import logging
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Max, QuerySet
from pydantic import BaseModel

from cocreate.accounts.models import User
from cocreate.conversations.models import Run
from cocreate.db import in_db
from cocreate.documents.actions import documents_in
from cocreate.llm.choice import Model, require_model
from cocreate.llm.errors import ModelError
from cocreate.llm.structured import list_of
from cocreate.llm.tokens import head, pages
from cocreate.projects.models import Project
from cocreate.prompts import prompt
from memory.actions import memories_in_force
from memory.asking import consult
from memory.models import MemoryChange, MemoryItem, Recall
from memory.recall import Lines, applicable, applying, foremost, lines_of, with_bounds, within_budget
from memory.switches import is_paused

logger = logging.getLogger(__name__)

# The writer waits for this.
SECONDS = 15.0
MOST_IN_A_CALL = 60


class Picked(BaseModel):
    needed: list[int]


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
    given = within_budget(loaded.lines, model)
    if len(given) < len(loaded.lines):
        try:
            async with asyncio.timeout(SECONDS):
                needed = await _preselect(loaded.candidates, await in_db(_task, run))
            given = within_budget(loaded.lines | needed, model, first=needed)
        except (ModelError, TimeoutError) as error:
            logger.warning("Memories were not preselected, so the pinned and the newest go: %r", error)
    chosen = [str(memory.pk) for memory in given] if len(given) < loaded.in_force else None
    await in_db(Recall.objects.create, run=run, last_change=loaded.last_change, chosen=chosen)
    return given


@transaction.atomic
def _load(run: Run) -> Loaded | None:
    if is_paused(run.conversation):
        return None
    user, project = run.conversation.user, run.conversation.project
    in_force, memories = memories_in_force(user, project).count(), applying(user, project)
    last_change = MemoryChange.objects.aggregate(last=Max("pk", default=0))["last"]
    return Loaded(memories, lines_of(foremost(memories)) if in_force else {}, in_force, last_change)


def _task(run: Run) -> str:
    opened = documents_in(run.conversation.project).filter(pk=run.input.get("document_id"))
    name = opened.values_list("name", flat=True).first()
    return f'(with "{name}" open) {run.message.content}' if name else run.message.content


async def _preselect(memories: QuerySet[MemoryItem], task: str) -> Lines:
    small = await in_db(require_model, small=True)
    rows = await in_db(lambda: list(memories.values_list("sequence", "content")))
    # By number, for speed: a neighbour picked by mistake costs only a line.
    listed = "\n".join(f"{number}. {content}" for number, (_, content) in enumerate(rows, 1))
    calls = [
        consult(
            small,
            prompt(__file__, "preselect"),
            f"{page}\n\nTask: {head(task, small.window // 8)}",
            Picked,
            cap=100 + 4 * MOST_IN_A_CALL,
            background=False,
            needed=list_of({"type": "integer"}, most=MOST_IN_A_CALL),
        )
        for page in pages(listed, small.window // 2)
    ]
    numbers = set()
    for answer in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(answer, BaseException):
            raise answer
        numbers |= set(answer.needed)
    picked = [sequence for number, (sequence, _) in enumerate(rows, 1) if number in numbers]
    return await in_db(lambda: lines_of(with_bounds(memories.filter(sequence__in=picked))))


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
    earlier = memories_in_force(user, project).filter(updated_at__lt=last.run.created_at)
    passed_over = set(earlier.exclude(pk__in=last.chosen).values_list("pk", flat=True))
    return {each for each in memories if each.pk in passed_over}
