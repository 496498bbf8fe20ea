"""Asking the model what the writer's imported messages say for good."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from pydantic import BaseModel

from cocreate.llm.chat_model import Model
from cocreate.llm.structured import INTEGER, TEXT, list_of, object_schema, one_of
from cocreate.llm.tokens import estimate
from cocreate.text.prompts import prompt
from memory.model_calls import ask_json, by_number, numbered, tagged
from memory.models import MemoryItem
from memory.reflection.turn import Change
from memory.similarity import shortlist, verbatim

# In tokens. In a longer part a model overlooks more, and Stop waits longer.
LONGEST_PART = 12_000
MOST_OF_MEMORIES = 6000
# What stands around each message, and what an answer usually takes.
FRAME, ANSWER = 30, 400


class PastMessage(NamedTuple):
    id: UUID
    conversation_id: UUID
    sequence: int
    title: str
    at: datetime
    # Abridged, and without the lines that hold a key.
    words: str


class Found(BaseModel):
    op: Literal["add", "replace", "forget"]
    target: int | None = None
    message: int | None = None
    quote: str = ""
    text: str = ""


class Answer(BaseModel):
    changes: list[Found]


def part_size(model: Model) -> int:
    """In tokens. A part has at least one message."""
    return min(model.prompt_room // 3, LONGEST_PART)


def tokens_for(model: Model, *, messages: int, tokens: int) -> tuple[int, int]:
    """Roughly what reading so many messages, of so many tokens in all, sends and gets back."""
    tokens += FRAME * messages
    calls = -(-tokens // part_size(model))
    # The list of memories grows with each answer.
    memories = min(model.prompt_room // 3, MOST_OF_MEMORIES, 500 + 50 * calls)
    return tokens + calls * (estimate(prompt(__file__, "past")) + memories), calls * ANSWER


async def changes_in(
    model: Model, messages: Sequence[PastMessage], known: Sequence[MemoryItem]
) -> list[tuple[PastMessage, Change]]:
    listed = "\n".join(
        f"{number}. {each.at:%Y-%m-%d}\n{tagged('writer', f'[{each.title}] {each.words}')}"
        for number, each in enumerate(messages, 1)
    )
    room = min(model.prompt_room // 3, MOST_OF_MEMORIES)
    shown = shortlist(listed, known, key=lambda each: each.content, tokens=room)
    change = object_schema(
        op=one_of(["add", "replace", "forget"]), target=INTEGER, message=INTEGER, quote=TEXT, text=TEXT
    )
    question = f"{tagged('memories', numbered(shown) or '(none yet)')}\n\n{tagged('conversation', listed)}"
    answer = await ask_json(
        model, prompt(__file__, "past"), question, Answer, cap=None, changes=list_of(change)
    )
    changes = []
    for each in answer.changes:
        message, target = by_number(messages, each.message), by_number(shown, each.target)
        if message and (quote := verbatim(each.quote, message.words)) and (target or each.op == "add"):
            changes.append((message, Change(each.op, each.text, quote, None if each.op == "add" else target)))
    return sorted(changes, key=lambda each: each[0].at)
