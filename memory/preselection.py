"""The memories for one run. When they are too many, the background model picks those that constrain its task."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict
from uuid import UUID

from django.db.models import QuerySet
from pydantic import BaseModel

from cocreate.accounts.models import User
from cocreate.conversations.models import Run
from cocreate.db.prepared import prepared
from cocreate.db.threads import in_db
from cocreate.documents.models import Document
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError
from cocreate.llm.model_choice import require_model
from cocreate.llm.structured import INTEGER, list_of
from cocreate.llm.tokens import pages
from cocreate.projects.models import Project
from cocreate.text.prompts import prompt
from memory.actions import active_memories
from memory.model_calls import abridged, ask_json
from memory.models import MemoryChange, MemoryItem, Recall
from memory.recall import Memories, Recalled, applying, recalled, within_budget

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


class NeededMemories(BaseModel):
    needed: list[int]


class Verdict(BaseModel):
    new_task: bool


@dataclass(frozen=True)
class Choice:
    given: list[Recalled]
    # Not saved yet.
    record: Recall


async def choose_memories(run: Run, memories: Memories, *, model: Model) -> Choice:
    given, selection = within_budget(memories.foremost, model), None
    if len(given) < len(memories.foremost):
        selection, needed = await _select(run, memories)
        given = within_budget(memories.foremost, model, first=needed)
    chosen = [str(memory.id) for memory in given] if len(given) < memories.count else None
    return Choice(
        given, Recall(run=run, last_change=memories.last_change, chosen=chosen, selection=selection)
    )


@prepared
def _name(project_id: UUID, document_id: UUID) -> QuerySet[Document, tuple[str]]:
    return Document.objects.filter(project=project_id, pk=document_id, binned=False).values_list("name")


def _task(run: Run) -> str:
    words, opened = abridged(run.message.content, 500), run.request.document_id
    names = _name(run.conversation.project_id, opened) if opened else []
    return f'(with "{names[0][0]}" open) {words}' if names else words


@prepared
def _newest_selection(conversation_id: UUID) -> QuerySet[Recall, tuple[Any]]:
    recalls = Recall.objects.filter(run__conversation=conversation_id, selection__isnull=False)
    return recalls.order_by("-run__number").values_list("selection")[:1]


def _last_selection(run: Run, memories: Memories) -> tuple[Selection | None, list[Recalled]]:
    """The conversation's, unless too much has changed since, and the memories that have."""
    for (last,) in _newest_selection(run.conversation.pk):
        changed = [each for each in memories.ranked if each.last_change > last["last_change"]]
        if len(changed) <= MOST_CHANGED:
            return last, changed
    return None, []


async def _select(run: Run, memories: Memories) -> tuple[Selection, list[Recalled]]:
    def load() -> tuple[str, list[Recalled], Selection | None, list[Recalled]]:
        task = _task(run)
        return task, memories.nearest(task, most=MOST_NEAREST), *_last_selection(run, memories)

    task, near, last, changed = await in_db(load)
    last_change, overtaken = memories.last_change, set[UUID]()
    failures = last["failures"] if last else 0
    selection = last or Selection(task=task, last_change=last_change, picked=[], failures=0)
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
                    "last_change": last_change,
                    "failures": failures + 1,
                }
                picks = await _pick(small, memories.unpinned, task)
                selection = {**selection, "picked": picks, "failures": 0}
                overtaken = await in_db(_changed_since, last_change)
    except (ModelError, TimeoutError) as error:
        logger.warning("Memories were not picked for this turn: %r", error)

    picked = set(selection["picked"])
    needed = [*(each for each in memories.unpinned if each.sequence in picked), *changed, *near]
    return selection, [each for each in needed if each.id not in overtaken]


def _changed_since(change: int) -> set[UUID]:
    """A pick takes seconds, in which the writer may have forgotten a memory."""
    return set(MemoryChange.objects.filter(pk__gt=change).values_list("memory", flat=True))


async def _is_new(model: Model, earlier: str, task: str) -> bool:
    if task == earlier:
        return False
    instruction, question = prompt(__file__, "same_task"), f"Earlier: {earlier}\n\nNow: {task}"
    answer = await ask_json(
        model, instruction, question, Verdict, cap=50, background=False, new_task={"type": "boolean"}
    )
    return answer.new_task


async def _pick(model: Model, memories: Sequence[Recalled], task: str) -> list[int]:
    listed = "\n".join(f"{number}. {each.content}" for number, each in enumerate(memories, 1))
    calls = [
        ask_json(
            model,
            prompt(__file__, "preselect"),
            f"{page}\n\nTask: {task}",
            NeededMemories,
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
    return [each.sequence for number, each in enumerate(memories, 1) if number in numbers]


def left_out(user: User, project: Project, *, model: Model) -> set[MemoryItem]:
    """The memories that the user's last turn had to go without, or that the next would."""
    memories = applying(user, project)
    given = {each.id for each in within_budget(recalled(memories), model)}
    dropped = {each for each in memories.only("pk") if each.pk not in given}
    if not dropped:
        return dropped
    own = Recall.objects.filter(run__conversation__project=project, run__conversation__user=user)
    last = own.select_related("run").order_by("run__created_at").last()
    if not (last and last.chosen):
        return dropped
    earlier = active_memories(user, project).filter(updated_at__lt=last.run.created_at)
    passed_over = set(earlier.exclude(pk__in=last.chosen).values_list("pk", flat=True))
    return {each for each in memories.only("pk") if each.pk in passed_over}
