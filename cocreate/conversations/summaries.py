"""The `summarizer` graph, which folds a long conversation's old turns for the model. People still see them all."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Annotated, Any, TypedDict, cast

from django.db import transaction
from django.utils.translation import gettext as _
from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.graph import START, StateGraph, add_messages
from langgraph.runtime import Runtime

from cocreate.conversations.actions import add_message
from cocreate.conversations.history import (
    STEP,
    as_summary,
    attachments_among,
    has_untrusted_messages,
    is_summary,
)
from cocreate.conversations.models import IMPORTED, Conversation, Message
from cocreate.conversations.titles import Setting
from cocreate.db.threads import in_db
from cocreate.llm.calls import Request, ask
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError
from cocreate.llm.tokens import estimate_messages, pages
from cocreate.text.prompts import prompt

MOST_CHARACTERS = 300_000


def add_model_messages(old: list[AnyMessage], new: list[AnyMessage]) -> list[AnyMessage]:
    """A summary stands for everything before it."""
    messages = cast(list[AnyMessage], add_messages(cast(Any, old), cast(Any, new)))
    return messages[
        max((index for index, message in enumerate(messages) if is_summary(message)), default=0) :
    ]


class State(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    _messages: Annotated[list[AnyMessage], add_model_messages]


def fullness(messages: Sequence[AnyMessage], model: Model) -> float:
    """Past 1, it is time for a summary. Half of the prompt is left to instructions, tools and documents."""
    characters = sum(len(message.text) for message in messages)
    return max(
        characters / MOST_CHARACTERS,
        estimate_messages(messages) / (model.prompt_room // 2),
        len(messages) / (2 * STEP),
    )


def old_turns(messages: Sequence[AnyMessage], model: Model) -> list[AnyMessage]:
    """All but the newest turn, and but those before it that fill little of the room."""
    starts = [
        index
        for index, each in enumerate(messages)
        if isinstance(each, HumanMessage) and not is_summary(each)
    ]
    cut = starts[-1] if starts else 0
    for start in reversed(starts[1:]):
        if fullness(messages[start:], model) > 0.25:
            break
        cut = start
    return list(messages[:cut]) if starts and cut > starts[0] else []


def without_early_imports(messages: Sequence[AnyMessage], model: Model) -> list[AnyMessage]:
    """Of an imported conversation, no more is read than for any other summary, since nobody was asked to pay for it.

    The earlier messages lose only their text, so the summary still covers them and keeps their attachments.
    """
    start = bisect_left(range(len(messages) - 1), True, key=lambda at: fullness(messages[at:], model) <= 1)
    return [
        each.model_copy(update={"content": ""}) if at < start and IMPORTED in each.additional_kwargs else each
        for at, each in enumerate(messages)
    ]


async def summarize(state: State, runtime: Runtime[Setting]) -> State:
    """Reads `messages`, and folds them all. Writes the summary to `_messages`, and leaves `messages` alone."""
    model, messages = runtime.context.model, state["messages"]
    so_far = "".join(each.text for each in messages if is_summary(each))
    cap = min(model.window // 16, 2000)
    for part in pages(
        "\n".join(_line(each) for each in messages if each.text and not is_summary(each)), model.window // 2
    ):
        question = prompt(__file__, "summary", so_far=so_far or "(nothing yet)", part=part, words=cap // 3)
        request = Request(
            [SystemMessage(prompt(__file__, "summarizer")), HumanMessage(question)],
            cap=cap,
            may_be_cut=True,
            background=True,
        )
        if not (so_far := (await ask(model, request)).text.strip()):
            raise ModelError(_("The model gave an empty answer."))
    extra = {"exposed": has_untrusted_messages(messages), "attachments": attachments_among(messages)}
    row = await in_db(
        _save,
        runtime.context.conversation,
        so_far,
        extra,
        [str(each.id) for each in messages if not is_summary(each)],
    )
    return {"_messages": [as_summary(so_far, extra, str(row.pk) if row else None)]}


def _line(message: AnyMessage) -> str:
    """A tool's result goes in as its one line, so that fetched text cannot come back as the writer's word."""
    if isinstance(message, ToolMessage):
        return f"({(message.artifact or {}).get('text', 'A tool was used')})"
    return f"{'Writer' if isinstance(message, HumanMessage) else 'Assistant'}: {message.text}"


@transaction.atomic
def _save(conversation: Conversation, text: str, extra: dict[str, Any], folded: list[str]) -> Message | None:
    """It records how far it covers, so what was said meanwhile stays. If a folded turn has gone, it is void."""
    rows = {str(pk): number for pk, number in conversation.messages.standing().values_list("pk", "sequence")}
    if not folded or not rows.keys() >= set(folded):
        return None
    return add_message(
        conversation.pk, role=Message.Role.SUMMARY, content=text, extra=extra, covers=rows[folded[-1]]
    )


summarizer = (
    StateGraph(State, context_schema=Setting)
    .add_sequence([summarize])
    .add_edge(START, "summarize")
    .compile(name="summarizer")
)
