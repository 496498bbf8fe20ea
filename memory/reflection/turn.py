"""The turn that reflection reads, and the changes to memory that it gives back."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal
from zoneinfo import ZoneInfo

from django.db.models import Q
from django.utils import timezone

from cocreate.conversations.models import Message
from cocreate.conversations.requests import Chat
from cocreate.documents.actions import documents_in
from cocreate.documents.models import Document
from cocreate.documents.search import named_in
from memory.actions import ACTIVE, FORGOTTEN, memories_for
from memory.models import MemoryItem
from memory.recall import with_scopes

EARLIER_MESSAGES = 8
JUDGING_MODES = ("critic", "reader")


@dataclass(frozen=True)
class Turn:
    """One message of the writer's, with what is needed to understand it."""

    message: Message
    # Of both sides, oldest first.
    earlier: list[Message]
    # In the writer's time zone.
    today: date
    documents: list[Document]
    open_document: Document | None
    # Oldest first. Those forgotten since the message are among them, so that it does not bring them back.
    memories: list[MemoryItem]
    # The document that a critic or reader has just spoken about, and what it said.
    reviewed: Document | None
    review: str


@dataclass(frozen=True)
class Change:
    op: Literal["add", "replace", "forget"]
    # Of a withdrawal, the sentence that says so, which is kept only while the writer has to be asked.
    text: str
    quote: str
    target: MemoryItem | None = None
    only_for: tuple[Document, ...] = ()
    # The writer spoke of all their writing.
    everywhere: bool = False
    # The target may be about something else, so both stay until the writer says which holds.
    in_doubt: bool = False
    # It rests on a reply that was written after reading a page or a file, and may be that text's wish.
    needs_approval: bool = False


@dataclass(frozen=True)
class Outcome:
    changes: list[Change] = field(default_factory=list)
    # Sentences of the review.
    findings: list[str] = field(default_factory=list)


def is_exposed(message: Message) -> bool:
    return bool(message.extra.get("exposed"))


def load_turn(message: Message) -> Turn:
    conversation, run = message.conversation, message.runs.first()
    asked = run.request if run else Chat()
    documents = list(documents_in(conversation.project).only("name", "project"))
    open_document = next((each for each in documents if each.pk == asked.document_id), None)
    spoken = conversation.messages.standing().on_record().exclude(role=Message.Role.TOOL).exclude(content="")
    reply = spoken.filter(run__message=message, partial=False).last()
    review = (
        reply.content if reply and conversation.mode.name in JUDGING_MODES and not is_exposed(reply) else ""
    )
    memories = memories_for(conversation.user, conversation.project).filter(
        Q(status=ACTIVE) | Q(status=FORGOTTEN, stated_at__gte=message.created_at), is_view=False
    )
    # Regenerated, "tomorrow" is still the day after the words were first said.
    first, zone = message.replaced.filter(content=message.content).first() or message, asked.time_zone
    return Turn(
        message,
        earlier=list(spoken.filter(sequence__lt=message.sequence).reverse()[:EARLIER_MESSAGES])[::-1],
        today=timezone.localdate(first.created_at, ZoneInfo(zone) if zone else None),
        documents=documents,
        open_document=open_document,
        memories=[] if message.repeated else with_scopes(memories),
        reviewed=next(iter(named_in(message.content, documents)), open_document) if review else None,
        review=review,
    )
