"""Making reflection's changes, without undoing what anyone has done since the message."""

from contextlib import suppress
from dataclasses import replace

from django.db import transaction

from cocreate.conversations.models import Message
from cocreate.documents.search import named_in
from cocreate.errors import Refusal
from cocreate.projects.actions import lock_project
from cocreate.projects.roles import may_edit
from memory.actions import (
    ACTIVE,
    PROPOSED,
    Source,
    active_memories,
    forget,
    memories_for,
    memories_in,
    remember,
    revise,
)
from memory.models import MAX_LENGTH, MemoryChange, MemoryItem
from memory.reflection.turn import Change, Outcome, Turn


@transaction.atomic
def store_all(turn: Turn, outcome: Outcome) -> bool:
    """Tells whether the turn has changed a memory."""
    message, conversation = turn.message, turn.message.conversation
    if not Message.objects.filter(pk=message.pk, awaits_reflection=True).update(awaits_reflection=False):
        return False
    lock_project(conversation.project_id)
    if not may_edit(conversation.user, conversation.project_id):
        return False
    for change in [] if message.repeated else outcome.changes:
        # One that is empty, too long or holds a secret does not take the others with it.
        with suppress(Refusal), transaction.atomic():
            _store(turn, change)
    if outcome.findings:
        with suppress(Refusal), transaction.atomic():
            _store_view(turn, outcome.findings)
    return MemoryChange.objects.filter(message=message).exists()


def _store(turn: Turn, change: Change) -> None:
    message, target = turn.message, change.target
    memories = memories_for(message.conversation.user, message.conversation.project)
    if memories.filter(stated_at__gt=message.created_at, content=change.text).exists():
        return
    if target is None:
        _add(turn, change)
        return
    unchanged = memories.filter(status=ACTIVE, content=target.content, stated_at__lte=message.created_at)
    if not (old := unchanged.select_for_update(no_key=True).filter(pk=target.pk).first()):
        return
    linked, is_anothers = set(old.related_blocks.all()), old.owner_id != message.conversation.user_id
    if change.only_for and not (linked and linked <= set(change.only_for)):
        # A decision about one document leaves the rule standing for the others.
        _add(turn, replace(change, op="add", target=None))
    elif old.pinned or not old.project_id or is_anothers or change.in_doubt or change.needs_approval:
        only_for = tuple(linked) if old.binds_only else change.only_for
        _add(turn, replace(change, only_for=only_for, needs_approval=change.needs_approval or is_anothers))
    else:
        _change(old, turn, change)


def _fold_saved(turn: Turn, text: str) -> None:
    """What the agent has just saved with its tool makes way for the change that says the same."""
    message = turn.message
    saved = [
        each.pk
        for each in turn.memories
        if each.message_id == message.pk and each.created_at > message.created_at
    ]
    MemoryItem.objects.filter(
        pk__in=saved, content=text, pinned=False, stated_at__lte=message.created_at, contradicts=None
    ).delete()


def _change(old: MemoryItem, turn: Turn, change: Change) -> None:
    conversation, source = turn.message.conversation, Source(turn.message, change.quote)
    if change.text != old.content:
        _fold_saved(turn, change.text)
    saying = active_memories(conversation.user, conversation.project).filter(content=change.text)
    twins = saying.filter(binds_only=False, contradicts=None).exclude(pk=old.pk)
    if change.op == "forget" or twins.exists():
        forget(old, source=source)
    else:
        _annotate(revise(memory=old, content=change.text, source=source), turn, change)


def _add(turn: Turn, change: Change) -> None:
    """With a target, both stay until the writer says which holds."""
    message, conversation = turn.message, turn.message.conversation
    status = PROPOSED if change.needs_approval else ACTIVE
    same = memories_in(conversation.user, conversation.project).filter(content=change.text, status=status)
    if change.target and (change.text == change.target.content or same.filter(contradicts=change.target)):
        return
    if change.target:
        _fold_saved(turn, change.text)
    elif change.needs_approval and same.exists():
        return
    memory = remember(
        user=conversation.user,
        project=conversation.project,
        content=change.text or change.quote,
        source=Source(message, change.quote),
        only_for=change.only_for,
        status=status,
        contradicts=change.target,
        withdraws=change.op == "forget",
        # It keeps the rest of the global memory's words, which are their owner's alone.
        private=bool(change.target and (change.target.private or not change.target.project_id)),
    )
    _annotate(memory, turn, change)


def _annotate(memory: MemoryItem, turn: Turn, change: Change) -> None:
    if not memory.binds_only and memory.message_id == turn.message.pk:
        memory.related_blocks.add(*named_in(change.quote, turn.documents))
        memory.suggest_global = change.everywhere and not memory.contradicts_id
        memory.save(update_fields=["suggest_global"])


def _store_view(turn: Turn, findings: list[str]) -> None:
    """For each member, a mode has one view of a document, which its next review replaces."""
    message, conversation, document = turn.message, turn.message.conversation, turn.reviewed
    assert document
    quote = " ".join(findings)
    content = f"{conversation.mode.label} · {document.name}: {quote.replace('**', '')}"[:MAX_LENGTH]
    views = conversation.project.memories.filter(
        is_view=True, owner=conversation.user, source_mode=conversation.mode, related_blocks=document
    )
    if views.filter(stated_at__gt=message.created_at).exists() or views.filter(content=content).exists():
        return
    source = Source(message, quote)
    if old := views.filter(status=ACTIVE, pinned=False).first():
        old.private = True
        revise(memory=old, content=content, source=source)
    else:
        remember(
            user=conversation.user,
            project=conversation.project,
            content=content,
            source=source,
            only_for=[document],
            is_view=True,
            private=True,
        )
