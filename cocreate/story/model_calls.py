"""What the stages of reading and checking have in common: a call is planned from the tables, and stored in them."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from cocreate.llm.chat_model import Model
from cocreate.llm.structured import ask_in_background
from cocreate.llm.tokens import batches
from cocreate.story.passages import one_line
from cocreate.text.plain import storable

# In tokens. Given more at once, a model passes over details.
LARGEST = 6500
T = TypeVar("T")


class Question(NamedTuple):
    instructions: str
    material: str
    shape: type[BaseModel]
    schema: dict[str, Any]


class Call(NamedTuple):
    """The smallest step that is kept if the work stops."""

    questions: Sequence[Question]
    # Gets the answers in their order, in a transaction that holds the story's lock.
    store: Callable[[list[Any]], None]


def material_size(model: Model) -> int:
    """The tokens of material in one question. The notes on a text can be half as long as the text."""
    return min(LARGEST, model.prompt_room // 4, model.output_limit * 3 // 2)


def grouped(texts: Mapping[T, str], tokens: int, *, most: int | None = None) -> list[list[T]]:
    """The keys in order, in groups of up to `most` whose texts stay within `tokens`."""
    keys, groups = iter(texts), []
    for batch in batches(texts.values(), tokens):
        own, step = list(islice(keys, len(batch))), most or len(batch)
        groups += [own[at : at + step] for at in range(0, len(own), step)]
    return groups


def tagged(tag: str, text: str, name: str = "") -> str:
    attribute = ' name="{}"'.format(re.sub('["<>]', "'", name)) if name else ""
    return f"<{tag}{attribute}>\n{text}\n</{tag}>"


def line_from(answer: str, limit: int) -> str:
    return one_line(storable(answer))[:limit]


async def answers_to(call: Call, model: Model, slots: asyncio.Semaphore) -> list[Any]:
    cap = 2 * material_size(model)

    async def ask(question: Question) -> BaseModel:
        system, material, shape, schema = question
        async with slots:
            return await ask_in_background(model, system, material, shape=shape, schema=schema, cap=cap)

    try:
        async with asyncio.TaskGroup() as group:
            asked = [group.create_task(ask(each)) for each in call.questions]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [each.result() for each in asked]
