"""Adapts a conversation's history to the model that gets it, whichever models wrote it."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from cocreate.llm.adapters.base import Adapter
from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import count_images

# Anthropic's alphabet and OpenAI's length.
PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


def history_for(messages: Sequence[BaseMessage], model: Model, adapter: Adapter[Any]) -> list[BaseMessage]:
    sent: list[BaseMessage] = []
    used: set[str] = set()
    awaited: list[tuple[str | None, str]] = []
    for message in messages:
        if isinstance(message, AIMessage) and not (message.tool_calls or message.additional_kwargs):
            sent.append(message)
        elif isinstance(message, AIMessage):
            author = message.additional_kwargs.get("model")
            # Older rows name no provider.
            own = author in (str(model), model.name)
            awaited = []
            for call in message.tool_calls:
                given = call["id"] or ""
                fits = own or (author is None and PORTABLE_ID.fullmatch(given))
                new = given if fits and given not in used else _fresh_id(given, len(used))
                used.add(new)
                awaited.append((call["id"], new))
            calls = [{**call, "id": new} for call, (_, new) in zip(message.tool_calls, awaited, strict=True)]
            bare = AIMessage(message.text, tool_calls=calls)
            kept = message.additional_kwargs.get("reasoning")
            sent.append(adapter.with_kept(bare, kept) if own and kept else bare)
        elif isinstance(message, ToolMessage):
            if pair := next((pair for pair in awaited if pair[0] == message.tool_call_id), None):
                awaited.remove(pair)
            sent.append(message.model_copy(update={"tool_call_id": pair[1]}) if pair else message)
        else:
            sent.append(message if model.capabilities.images else _without_images(message))
    return adapter.arrange(sent)


def without_reasoning(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    return [
        message.model_copy(update={"additional_kwargs": {**message.additional_kwargs, "reasoning": None}})
        for message in messages
    ]


def _fresh_id(given: str, position: int) -> str:
    """The same on every request, for prefix caches. Mistral takes only nine letters and digits."""
    return hashlib.sha256(f"{position}:{given}".encode(errors="replace")).hexdigest()[:9]


def _without_images(message: BaseMessage) -> BaseMessage:
    if not count_images(message):
        return message
    notes = ["(An image was attached, which you cannot see.)"] * count_images(message)
    return message.model_copy(update={"content": "\n\n".join([message.text, *notes])})
