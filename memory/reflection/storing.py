"""Turning reflection's verdicts into changes, without undoing what the user has done meanwhile."""

from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from cocreate.conversations.models import Message
from cocreate.documents.mentions import named_in
from cocreate.events import announce, project_group
from cocreate.projects.actions import lock_project
from memory.actions import ACTIVE, PROPOSED, Source, forget, memories_around, remember, revise
from memory.models import MAX_LENGTH, MemoryItem
from memory.reflection.compare import WITHDRAWAL, Relation
from memory.reflection.grounding import Fact
from memory.reflection.occasion import EVERYWHERE, Occasion
from memory.secrets import holds_secret


@dataclass(frozen=True)
class Verdict:
    fact: Fact
    relation: Relation = Relation.SEPARATE
    # The memory that the relation is to.
    old: UUID | None = None
    also_outdated: tuple[UUID, ...] = ()
    # The memory that the agent has already made of the fact, with its tool.
    stored: UUID | None = None


@transaction.atomic
def store_all(message: Message, occasion: Occasion, verdicts: list[Verdict], findings: list[str]) -> None:
    if not Message.objects.filter(pk=message.pk, awaits_reflection=True).update(awaits_reflection=False):
        return
    lock_project(message.conversation.project_id)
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
    memories = memories_around(user, project).select_for_update(no_key=True)
    old = None if relation is Relation.SEPARATE else memories.filter(pk__in=[verdict.old]).first()
    # They have since edited, pinned, forgotten or erased it, or said something newer.
    overtaken = memories.filter(stated_at__gt=message.created_at)
    if relation is not Relation.SEPARATE and (old is None or old.status != ACTIVE or old in overtaken):
        return
    if overtaken.filter(content=fact.memory).exists():
        return
    others = memories.filter(pk__in=verdict.also_outdated, status=ACTIVE, pinned=False, project=project)
    for other in others.filter(stated_at__lt=message.created_at):
        if other.owner_id == user.pk:
            forget(other, source=source)
        else:
            content = old.content if old and relation is Relation.SAME else fact.memory
            _ask_first(source, content, in_place_of=other)
    protected = old if old and (old.pinned or not old.project_id) else None
    if old and not protected and old.owner_id != user.pk and relation is not Relation.SAME:
        project.memories.filter(pk__in=[verdict.stored], pinned=False, owner=user).delete()
        _ask_first(source, fact.memory, in_place_of=old)
        return
    replaces = old and not protected and old.message_id != message.pk
    if replaces or relation is Relation.SAME:
        # What the agent stored with its tool folds into the memory that was there.
        memories.filter(pk__in=[verdict.stored], pinned=False).delete()
        shared_id = old.pk if old and old.project_id else None
        announce(project_group(project.pk), {"type": "memory", "memory_id": shared_id})
    if old and relation is Relation.SAME:
        memories.filter(pk=old.pk).update(stated_at=message.created_at)
    elif old and replaces and relation is Relation.DROPPED:
        forget(old, source=source)
    elif old and replaces:
        _annotate(revise(memory=old, content=fact.memory, source=source), fact, occasion, contradicts=None)
    elif protected or not WITHDRAWAL.search(fact.memory):
        scope = occasion.bound_by(fact.quote)
        if (stored := memories.filter(pk__in=[verdict.stored]).first()) and scope:
            stored.related_blocks.set(scope)
            revise(memory=stored, binds_only=True)
        memory = stored or remember(
            user=user, project=project, content=fact.memory, source=source, only_for=scope
        )
        _annotate(memory, fact, occasion, contradicts=None if scope else protected)


def _ask_first(source: Source, content: str, *, in_place_of: MemoryItem) -> None:
    """Another member's memory stands until the proposal is approved."""
    user, project = source.message.conversation.user, source.message.conversation.project
    if not project.memories.filter(status=PROPOSED, content=content, contradicts=in_place_of).exists():
        remember(
            user=user,
            project=project,
            content=content,
            source=source,
            only_for=list(in_place_of.related_blocks.all()) if in_place_of.binds_only else [],
            status=PROPOSED,
            contradicts=in_place_of,
        )


def _annotate(memory: MemoryItem, fact: Fact, occasion: Occasion, *, contradicts: MemoryItem | None) -> None:
    if not memory.binds_only:
        memory.related_blocks.add(*named_in(fact.quote, occasion.documents))
        memory.suggest_global = bool(EVERYWHERE.search(fact.quote))
    memory.contradicts = contradicts or memory.contradicts
    memory.save(update_fields=["suggest_global", "contradicts"])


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
        revise(memory=old, content=content, source=source)
    else:
        user, project = conversation.user, conversation.project
        remember(
            user=user, project=project, content=content, source=source, only_for=[document], is_view=True
        )
