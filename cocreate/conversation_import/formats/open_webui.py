"""Open WebUI's export: a tree of messages, and a copy of its current branch as a list."""

import re
from typing import Any

from django.utils.translation import gettext as _

from cocreate.conversation_import.formats.chat import Chat, ChatMessage, branch, chat_of
from cocreate.conversation_import.formats.values import dict_of, dicts_of, line_of, text_of, time_of

# Reasoning and tool calls are written into the reply.
FOLDED = re.compile(
    r'<details type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>|\Z)|\A\s*<think>.*?</think>',
    re.S,
)


def is_one(item: dict[str, Any]) -> bool:
    chat = dict_of(item.get("chat"))
    return "messages" in chat or "messages" in dict_of((chat or item).get("history"))


def read(item: dict[str, Any]) -> Chat:
    # An older export has no wrapper.
    chat = dict_of(item.get("chat")) or item
    history = dict_of(chat.get("history"))
    path = branch(
        dict_of(history.get("messages")),
        history.get("currentId"),
        parent="parentId",
        time=lambda node: node.get("timestamp"),
    )
    path = path or [(line_of(each.get("id")), each) for each in dicts_of(chat.get("messages"))]
    return chat_of(
        "Open WebUI",
        id=item.get("id") or chat.get("id"),
        title=item.get("title") or chat.get("title"),
        created_at=item.get("created_at") or chat.get("timestamp"),
        updated_at=item.get("updated_at"),
        messages=[_said(id, each) for id, each in path if each.get("role") in ("user", "assistant")],
    )


def _said(id: str, message: dict[str, Any]) -> ChatMessage:
    content = message.get("content")
    # A newer reply may have its text only among the items of its `output`.
    items = (each for each in dicts_of(message.get("output")) if each.get("type") == "message")
    parts = dicts_of(content) or [part for each in items for part in dicts_of(each.get("content"))]
    text = text_of(content) or "\n\n".join(filter(None, (text_of(each.get("text")) for each in parts)))
    return ChatMessage(
        id=line_of(id),
        role=message["role"],
        text=FOLDED.sub("", text).strip() if message["role"] == "assistant" else text,
        at=time_of(message.get("timestamp")),
        left_out=[
            line_of(each.get("name")) or (_("a picture") if each.get("type") == "image" else _("a file"))
            for each in dicts_of(message.get("files"))
        ],
    )
