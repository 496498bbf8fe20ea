"""What the stages of reading and checking have in common: a call is planned from the tables, and stored in them."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from cocreate.llm.chat_model import Model
from cocreate.llm.request import Request
from cocreate.llm.structured import ask_for_json
from cocreate.story.passages import one_line
from cocreate.text.plain import storable

# In tokens. Given more at once, a model passes over details.
LARGEST = 6500


@dataclass(frozen=True)
class Question:
    instructions: str
    material: str
    shape: type[BaseModel]
    schema: dict[str, Any]


@dataclass(frozen=True)
class Call:
    """The smallest step that is kept if the work stops."""

    questions: Sequence[Question]
    # Gets the answers in their order, in a transaction that holds the story's lock.
    store: Callable[[list[Any]], None]


def material_size(model: Model) -> int:
    """The tokens of material in one question. The notes on a text can be half as long as the text."""
    return min(LARGEST, model.prompt_room // 4, model.output_limit * 3 // 2)


def tagged(tag: str, text: str, name: str = "") -> str:
    attribute = ' name="{}"'.format(re.sub('["<>]', "'", name)) if name else ""
    return f"<{tag}{attribute}>\n{text}\n</{tag}>"


def line_from(answer: str, limit: int) -> str:
    return one_line(storable(answer))[:limit]


async def answers_to(call: Call, model: Model, slots: asyncio.Semaphore) -> list[Any]:
    # The server comes up without LangChain.
    from langchain_core.messages import HumanMessage, SystemMessage

    async def ask(question: Question) -> BaseModel:
        messages = [SystemMessage(question.instructions), HumanMessage(question.material)]
        request = Request(messages, cap=2 * material_size(model), background=True)
        async with slots:
            return await ask_for_json(model, request, shape=question.shape, schema=question.schema)

    try:
        async with asyncio.TaskGroup() as group:
            asked = [group.create_task(ask(each)) for each in call.questions]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [each.result() for each in asked]
