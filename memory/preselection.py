"""The memories for one run. When they are too many, the background model picks those that constrain its task."""

import asyncio
import logging
from dataclasses import dataclass
from typing import TypedDict

from django.db.models import QuerySet
from pydantic import BaseModel

from cocreate.accounts.models import User
from cocreate.conversations.models import Run
from cocreate.db.threads import in_db
from cocreate.documents.actions import documents_in
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError
from cocreate.llm.selection import require_model
from cocreate.llm.structured import INTEGER, list_of
from cocreate.llm.tokens import pages
from cocreate.projects.models import Project
from cocreate.text.prompts import prompt
from memory.actions import active_memories
from memory.model_calls import abridged, ask_json
from memory.models import MemoryItem, Recall
from memory.recall import Memories, Recalled, applying, recalled, within_budget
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
        selection, needed = await _select(run, memories.last_change)
        given = within_budget(memories.foremost, model, first=needed)
    chosen = [str(memory.id) for memory in given] if len(given) < memories.count else None
    return Choice(
        given, Recall(run=run, last_change=memories.last_change, chosen=chosen, selection=selection)
    )


def _task(run: Run) -> str:
    opened = documents_in(run.conversation.project).filter(pk__in=[run.request.document_id])
    name, words = opened.values_list("name", flat=True).first(), abridged(run.message.content, 500)
    return f'(with "{name}" open) {words}' if name else words


def _last_selection(run: Run, memories: QuerySet[MemoryItem]) -> tuple[Selection | None, list[int]]:
    """The conversation's, unless too much has changed since, and the memories that have."""
    recalls = Recall.objects.filter(run__conversation=run.conversation_id, selection__isnull=False)
    last: Selection | None = recalls.order_by("run__number").values_list("selection", flat=True).last()
    if not last:
        return None, []
    since = memories.filter(changes__pk__gt=last["last_change"]).values_list("sequence", flat=True)
    changed = list(since.distinct()[: MOST_CHANGED + 1])
    return (last, changed) if len(changed) <= MOST_CHANGED else (None, [])


async def _select(run: Run, last_change: int) -> tuple[Selection, list[Recalled]]:
    memories = applying(run.conversation.user, run.conversation.project)
    # One that has changed since would not be what the run's record shows.
    candidates = memories.filter(pinned=False).exclude(changes__pk__gt=last_change)
    task, rows, (last, changed) = await in_db(
        lambda: (
            _task(run),
            list(candidates.values_list("sequence", "content")),
            _last_selection(run, memories),
        )
    )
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
                selection = {**selection, "picked": await _pick(small, rows, task), "failures": 0}
    except (ModelError, TimeoutError) as error:
        logger.warning("Memories were not picked for this turn: %r", error)

    def needed() -> list[Recalled]:
        near = [sequence for sequence, _ in nearest(task, rows, key=lambda row: row[1])[:MOST_NEAREST]]
        return recalled(candidates.filter(sequence__in=[*selection["picked"], *changed, *near]))

    return selection, await in_db(needed)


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
    return [sequence for number, (sequence, _) in enumerate(rows, 1) if number in numbers]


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
