"""Threads are conversations. One that a client makes gets its project and mode with its first turn."""

from datetime import datetime
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.protocol.assistants import FoundAssistant, ensure_home
from agents.protocol.models import Thread
from agents.protocol.schemas import Json
from cocreate.accounts.models import User
from cocreate.conversations.actions import (
    conversations_of,
    current_conversation,
    delete_conversation,
    make_current,
    update_conversation,
)
from cocreate.conversations.models import Conversation, Message
from cocreate.db.rows import find
from cocreate.documents.files.attachments import copy_attachments
from cocreate.errors import Conflict, Refusal
from cocreate.projects.actions import find_project, projects_of
from cocreate.projects.models import Project
from cocreate.token_limits import only_project
from modes.actions import find_mode
from modes.models import AgentMode


def visible_threads(user: User) -> QuerySet[Thread]:
    named = Q(metadata__project_id=str(only)) if (only := only_project()) else Q()
    placed = Q(named, conversation=None) | Q(conversation__in=conversations_of(user))
    return user.threads.filter(placed).select_related(
        "user", "conversation__mode", "conversation__project__current_phase"
    )


def _create_for(conversations: QuerySet[Conversation]) -> None:
    """Those that were started in the studio."""
    Thread.objects.bulk_create(
        [
            Thread(id=each.pk, user_id=each.user_id, conversation=each, updated_at=each.used_at)
            for each in conversations.filter(thread=None)
        ],
        ignore_conflicts=True,
    )


def threads_of(user: User) -> QuerySet[Thread]:
    _create_for(conversations_of(user).filter(messages__sequence__gt=0).distinct())
    return visible_threads(user).filter(temporary=False).defer("screen")


def _thread_key(user: User, thread_id: str) -> UUID:
    project_id, is_pair, mode = thread_id.partition(":")
    try:
        key = UUID(project_id)
    except ValueError:
        raise Refusal(_("A thread's id is a UUID, or a project's id, a colon and a mode's name.")) from None
    if not is_pair:
        return key
    return current_conversation(user=user, project=find_project(user, key), mode=find_mode(user, mode)).pk


def find_thread(user: User, thread_id: str) -> Thread:
    key = _thread_key(user, thread_id)
    _create_for(conversations_of(user).filter(pk=key))
    return find(visible_threads(user), pk=key)


def locked(thread_id: UUID) -> Thread:
    """The thread as it is now, held for the rest of the transaction. Its conversation first, as the studio does."""
    Conversation.objects.select_for_update(no_key=True).filter(pk=thread_id).first()
    return find(Thread.objects.select_for_update(no_key=True), pk=thread_id)


@transaction.atomic
def create_thread(
    *, user: User, thread_id: str | None, metadata: Json, reuse: bool = False, temporary: bool = False
) -> Thread:
    key = _thread_key(user, thread_id) if thread_id else uuid4()
    if thread_id and ":" in thread_id:
        return update_metadata(find_thread(user, str(key)), metadata)
    is_new = not Conversation.objects.filter(pk=key).exists()
    if is_new:
        thread, is_new = Thread.objects.get_or_create(id=key, defaults={"user": user, "temporary": temporary})
    if is_new:
        if (only := only_project()) and not metadata.get("project_id"):
            metadata = {**metadata, "project_id": str(only)}
        return update_metadata(thread, metadata)
    if not reuse:
        raise Conflict(_("That id is taken."))
    return find_thread(user, str(key))


def _place(user: User, metadata: Json) -> tuple[Project | None, AgentMode | None]:
    project_id, mode = metadata.get("project_id"), metadata.get("mode")
    return (
        find(projects_of(user), pk=str(project_id)) if project_id else None,
        find_mode(user, str(mode)) if mode else None,
    )


@transaction.atomic
def update_metadata(thread: Thread, metadata: Json) -> Thread:
    thread = locked(thread.pk)
    known = metadata_of(thread)
    changes = {name: value for name, value in metadata.items() if known.get(name) != value or value is None}
    project, mode = _place(thread.user, changes)
    if conversation := thread.conversation:
        if project not in (None, conversation.project) or mode not in (None, conversation.mode):
            raise Conflict(_("A thread stays in the project and the mode of its first turn."))
        if "thread_title" in changes:
            update_conversation(conversation, title=str(changes.pop("thread_title") or "")[:200])
    thread.metadata |= changes
    return touch(thread, "metadata")


def touch(thread: Thread, *changed: str) -> Thread:
    thread.updated_at = timezone.now()
    thread.save(update_fields=[*changed, "updated_at"])
    return thread


def metadata_of(thread: Thread) -> Json:
    if not (conversation := thread.conversation):
        return dict(thread.metadata)
    place = {"project_id": str(conversation.project_id), "mode": conversation.mode.name}
    title = {"thread_title": conversation.title} if conversation.title else {}
    return {"graph_id": "agent", **thread.metadata, **place, **title}


def created_at(thread: Thread) -> datetime:
    return min(thread.created_at, (thread.conversation or thread).created_at)


def updated_at(thread: Thread) -> datetime:
    return max(thread.updated_at, thread.conversation.used_at if thread.conversation else thread.updated_at)


def project_for(thread: Thread, assistant: FoundAssistant) -> Project:
    if thread.conversation:
        return thread.conversation.project
    return _place(thread.user, thread.metadata)[0] or ensure_home(thread.user, assistant)


def conversation_for(thread: Thread, assistant: FoundAssistant, *, shown: bool = True) -> Conversation:
    """For a locked thread. In a project that it names, it does not displace the conversation that is open there."""
    if thread.conversation:
        return thread.conversation
    named, mode = _place(thread.user, thread.metadata)
    project = project_for(thread, assistant)
    mode = mode or assistant.mode or find_mode(thread.user, None)
    conversation = thread.conversation = Conversation.objects.create(
        id=thread.pk, user=thread.user, project=project, mode=mode, current=False
    )
    in_use = project.conversations.filter(user=thread.user, mode=mode, current=True, messages__sequence__gt=0)
    if shown and not thread.temporary and not (named and in_use.exists()):
        make_current(conversation)
    if title := thread.metadata.pop("thread_title", None):
        update_conversation(conversation, title=str(title)[:200])
    touch(thread, "conversation", "metadata")
    return conversation


def delete_thread(thread: Thread) -> None:
    """Its document stays."""
    with transaction.atomic():
        thread = locked(thread.pk)
        if not thread.conversation:
            thread.delete()
            return
    delete_conversation(thread.conversation)


def copy_thread(thread: Thread) -> Thread:
    """The copy works on the same document."""
    copy = Thread(user=thread.user, metadata=thread.metadata, values=thread.values, document=thread.document)
    messages = []
    if old := thread.conversation:
        kept = {name: getattr(old, name) for name in ("user", "project", "mode", "title", "memory_paused")}
        copy.conversation = Conversation.objects.create(id=copy.pk, current=False, **kept)
        messages = list(old.messages.filter(replaced_by=None))
        on_record = set(old.messages.on_record().values_list("pk", flat=True))
        copies = copy_attachments(old, copy.conversation)
        for message in messages:
            for file in message.extra.get("attachments", []):
                file["id"] = copies.get(file["id"], file["id"])
            message.extra = {
                **message.extra,
                "client": {"id": str(message.pk), **message.extra.get("client", {})},
            }
            # A reply is off the record through its run, which the copy does not have.
            message.off_record = message.pk not in on_record
            message.pk, message.conversation, message.run = uuid4(), copy.conversation, None
            message.awaits_reflection = False
    # Until it has messages, the conversation is listed as no thread.
    with transaction.atomic():
        copy.save()
        Message.objects.bulk_create(messages)
    return copy
