"""A conversation of another product, in the one form that each format is read into."""

from collections.abc import Callable, Mapping
from datetime import datetime
from hashlib import sha256
from typing import Any, Literal

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from cocreate.conversation_import.formats.values import EARLIEST, dict_of, line_of, text_of, time_of


class Unreadable(Exception):
    """One conversation cannot be read. The message says why."""


class AttachedText(BaseModel):
    name: str
    text: str


class ChatMessage(BaseModel):
    id: str
    role: Literal["user", "assistant"]
    text: str
    at: datetime | None
    attachments: list[AttachedText] = Field(default_factory=list)
    # The names of the pictures and files that it had, and of the documents that it wrote.
    left_out: list[str] = Field(default_factory=list)
    documents: list[str] = Field(default_factory=list)


class Canvas(BaseModel):
    """A canvas or an artifact, in its final state."""

    id: str
    name: str
    text: str
    # None for prose.
    language: str | None = None


class Chat(BaseModel):
    product: str
    id: str
    title: str
    created_at: datetime
    updated_at: datetime
    messages: list[ChatMessage]
    documents: list[Canvas]
    warnings: list[str]


def chat_of(
    product: str,
    *,
    id: object,
    title: object,
    created_at: object,
    updated_at: object,
    messages: list[ChatMessage],
    documents: list[Canvas] | None = None,
    warnings: list[str] | None = None,
) -> Chat:
    """With a date on everything, none before the one above it, and without what is blank."""
    for message in messages:
        message.text = message.text.strip("\n") if message.text.strip() else ""
    messages = [each for each in messages if each.text or each.attachments or each.left_out or each.documents]
    documents = [each for each in documents or [] if each.text.strip()]
    if not (messages or documents):
        raise Unreadable(_("It has no messages."))
    dates = [each.at for each in messages if each.at]
    began = time_of(created_at) or min(dates, default=None) or time_of(updated_at) or timezone.now()
    last = min([began, *dates[:1]])
    seen = set()
    for number, message in enumerate(messages):
        message.at = last = max(last, message.at or last)
        if not message.id or message.id in seen:
            message.id = f"#{number}"
        seen.add(message.id)
    opening = f"{created_at} {messages[0].text if messages else documents[0].text}"
    return Chat(
        product=product,
        id=line_of(id) or sha256(opening.encode(errors="replace")).hexdigest()[:32],
        title=line_of(title),
        created_at=began,
        updated_at=max(last, time_of(updated_at) or last),
        messages=messages,
        documents=documents,
        warnings=list(dict.fromkeys(warnings or [])),
    )


def branch(
    nodes: Mapping[str, Any], current: object, *, parent: str, time: Callable[[dict[str, Any]], object]
) -> list[tuple[str, dict[str, Any]]]:
    """The nodes from the root to the current one. Where the export names none, to the newest that has no child."""
    if not (isinstance(current, str) and current in nodes):
        parents = {text_of(dict_of(node).get(parent)) for node in nodes.values()}
        leaves = [id for id in reversed(list(nodes)) if id not in parents]
        current = max(leaves, key=lambda id: time_of(time(dict_of(nodes[id]))) or EARLIEST, default=None)
    path: dict[str, dict[str, Any]] = {}
    while isinstance(current, str) and current in nodes and current not in path:
        path[current] = dict_of(nodes[current])
        current = path[current].get(parent)
    return list(path.items())[::-1]


def not_applied(name: str) -> str:
    return _("A change to “%(name)s” could not be applied, so the document lacks it.") % {"name": name}
