"""Turning reflection's verdicts into changes, without undoing what the user has done meanwhile."""

from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from cocreate.conversations.models import Message
from cocreate.documents.mentions import named_in
from memory.actions import ACTIVE, Source, forget, memories_around, remember, revise
from memory.models import MAX_LENGTH, MemoryItem
from memory.reflection.compare import WITHDRAWAL, Relation
from memory.reflection.extract import Fact
from memory.reflection.occasion import EVERYWHERE, Occasion
from memory.secrets import holds_secret


@dataclass(frozen=True)
class Verdict:
    fact: Fact
    relation: Relation = Relation.SEPARATE
    # The memory that the relation is to.
    old: UUID | None = None
    # The memory that the agent has already made of the fact, with its tool.
    stored: UUID | None = None


@transaction.atomic
def store_all(message: Message, occasion: Occasion, verdicts: list[Verdict], findings: list[str]) -> None:
    if not Message.objects.filter(pk=message.pk, awaits_reflection=True).update(awaits_reflection=False):
        return
    replaced = {each.old for each in verdicts if each.relation is Relation.CHANGED}
    for verdict in verdicts:
        needless = verdict.relation is Relation.DROPPED and verdict.old in replaced
        if not needless and not holds_secret(verdict.fact.memory):
            _store(message, occasion, verdict)
    if findings:
        _store_view(message, occasion, findings)


def _store(message: Message, occasion: Occasion, verdict: Verdict) -> None:
    user, project = message.conversation.user, message.conversation.project
    fact, relation, source = verdict.fact, verdict.relation, Source(message, verdict.fact.quote)
    memories = memories_around(user, project).select_for_update()
    old = None if relation is Relation.SEPARATE else memories.filter(pk__in=[verdict.old]).first()
    # They have since edited, pinned, forgotten or erased it, or said something newer.
    overtaken = memories.filter(stated_at__gt=message.created_at)
    if relation is not Relation.SEPARATE and (old is None or old.status != ACTIVE or old in overtaken):
        return
    if overtaken.filter(content=fact.memory).exists():
        return
    stored = memories.filter(pk__in=[verdict.stored], status=ACTIVE).first()
    if old and relation is Relation.SAME:
        memories.filter(pk=old.pk).update(stated_at=message.created_at)
        return

    protected = old if old and (old.pinned or not old.project_id) else None
    if old and not protected and old.message_id != message.pk:
        if stored or relation is Relation.DROPPED:
            forget(old, source=source)
            return
        memory = revise(memory=old, content=fact.memory, source=source)
    elif stored:
        memory = stored
    elif WITHDRAWAL.search(fact.memory) and not protected:
        return
    else:
        memory = remember(user=user, project=project, content=fact.memory, source=source)
    _place(memory, fact, occasion, contradicts=protected)


def _place(memory: MemoryItem, fact: Fact, occasion: Occasion, *, contradicts: MemoryItem | None) -> None:
    scope = occasion.bound_by(fact.quote)
    memory.related_blocks.add(*(scope or named_in(fact.quote, occasion.documents)))
    memory.binds_only = memory.binds_only or bool(scope)
    memory.suggest_global = bool(EVERYWHERE.search(fact.quote)) and not memory.binds_only
    memory.contradicts = contradicts or memory.contradicts
    memory.save(update_fields=["binds_only", "suggest_global", "contradicts"])


def _store_view(message: Message, occasion: Occasion, findings: list[str]) -> None:
    """A mode has one view of a document, which its next review replaces."""
    conversation, document = message.conversation, occasion.reviewed
    assert document
    quote = " ".join(findings)
    content = f"{conversation.mode.label} · {document.name}: {quote}"[:MAX_LENGTH]
    views = conversation.project.memories.filter(
        is_view=True, source_mode=conversation.mode, related_blocks=document
    )
    if views.filter(stated_at__gt=message.created_at).exists() or views.filter(content=content).exists():
        return
    source = Source(message, quote)
    if old := views.filter(status=ACTIVE, pinned=False).first():
        view = revise(memory=old, content=content, source=source)
    else:
        fields = {"is_view": True, "binds_only": True}
        view = remember(
            user=conversation.user, project=conversation.project, content=content, source=source, **fields
        )
    view.related_blocks.set([document])
