"""Memory's model calls, which are answered in JSON, and the pieces of their questions."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from cocreate.conversations.models import Message
from cocreate.llm.chat_model import Model
from cocreate.llm.request import Request
from cocreate.llm.structured import Shape, ask_for_json, object_schema
from cocreate.llm.tokens import estimate, head, tail
from memory.models import MemoryItem

if TYPE_CHECKING:
    from langchain_core.messages import AnyMessage

T = TypeVar("T")
OUR_TAGS = re.compile(r"<(?=/?\s*(memories|conversation|writer|assistant|newest_message|document)\b)", re.I)


def tagged(tag: str, text: str) -> str:
    """Only the conversation holds other tags. Any other text must not be able to end its own."""
    return f"<{tag}>\n{text if tag == 'conversation' else OUR_TAGS.sub('‹', text)}\n</{tag}>"


def abridged(text: str, tokens: int) -> str:
    """A long text's two ends, since a writer's own words come before or after what they paste."""
    return text if estimate(text) <= tokens else f"{head(text, tokens // 2)}\n[…]\n{tail(text, tokens // 2)}"


def with_scope(memory: MemoryItem) -> str:
    """One that is confined must come with its documents."""
    if not memory.binds_only:
        return memory.content
    return f"{memory.content} [only for: {', '.join(each.name for each in memory.related_blocks.all())}]"


def numbered(memories: Sequence[MemoryItem], *, saved_by: Message | None = None) -> str:
    """Counted from 1."""
    lines = []
    for number, memory in enumerate(memories, 1):
        line = f"{number}. {with_scope(memory)}"
        if saved_by and memory.message_id == saved_by.pk and memory.status == MemoryItem.Status.ACTIVE:
            line += (
                " [just saved from the newest message; if it corrects another, replace that with this text]"
            )
        lines.append(line)
    return "\n".join(lines)


def by_number(things: Sequence[T], number: int | None) -> T | None:
    return things[number - 1] if number and 0 < number <= len(things) else None


def _as_turns(instruction: str, last_question: str) -> list["AnyMessage"]:
    """A prompt file may end in a line `---` and examples, whose answers follow `=>`."""
    # The server comes up without LangChain.
    from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

    instruction, _, examples = instruction.partition("\n---\n")
    turns: list[AnyMessage] = [SystemMessage(instruction)]
    for example in filter(None, examples.split("\n\n")):
        question, answer = example.split("\n=> ")
        turns += [HumanMessage(question), AIMessage(answer)]
    return [*turns, HumanMessage(last_question)]


async def ask_json(
    model: Model,
    instruction: str,
    question: str,
    shape: type[Shape],
    *,
    cap: int | None,
    background: bool = True,
    **fields: dict[str, Any],
) -> Shape:
    request = Request(_as_turns(instruction, question), cap=cap, background=background)
    return await ask_for_json(model, request, shape=shape, schema=object_schema(**fields))
