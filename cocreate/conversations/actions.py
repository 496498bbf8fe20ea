"""Finding conversations, and starting, changing and deleting them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Left
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.conversations.models import Conversation, Message, Messages, Proposal, Run
from cocreate.db.prepared import prepared
from cocreate.db.rows import find, not_found
from cocreate.db.transactions import deleting, deleting_dependents, in_batches, updating
from cocreate.documents.models import Draft, Version
from cocreate.errors import Conflict, Refusal
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError
from cocreate.llm.model_choice import model_named
from cocreate.projects.actions import lock_project, projects_of
from cocreate.projects.models import Project
from cocreate.server.events import announce, user_group
from cocreate.text.plain import clean_text, set_texts
from modes.models import AgentMode

MAX_MESSAGE_LENGTH = 200_000


def conversations_of(user: User) -> QuerySet[Conversation]:
    return Conversation.objects.filter(user=user, project__in=projects_of(user))


def find_conversation(user: User, conversation_id: UUID) -> Conversation:
    return find(conversations_of(user).select_related("mode", "project"), pk=conversation_id)


@prepared
def _current(user: User, project: Project, mode: AgentMode) -> QuerySet[Conversation]:
    return Conversation.objects.filter(user=user, project=project, mode=mode, current=True)


def current_conversation(*, user: User, project: Project, mode: AgentMode) -> Conversation:
    if found := _current(user, project, mode):
        return found[0]
    return Conversation.objects.get_or_create(user=user, project=project, mode=mode, current=True)[0]


def current_messages(*, user: User, project: Project, mode: AgentMode) -> Messages:
    current = Conversation.objects.filter(user=user, project=project, mode=mode, current=True)
    return Message.objects.standing().filter(conversation__in=current)


def listed(conversations: QuerySet[Conversation], *, query: str = "") -> QuerySet[Conversation]:
    """The last used first, each with its `opening`. With a query, those whose title or messages hold all its words."""
    spoken = Message.objects.standing().filter(conversation=OuterRef("pk")).exclude(role=Message.Role.TOOL)
    for word in clean_text(query, what=_("The search"), limit=200).split():
        conversations = conversations.filter(
            Q(title__icontains=word) | Exists(spoken.filter(content__icontains=word))
        )
    opening = Subquery(spoken.values(start=Left("content", 80))[:1])
    return conversations.annotate(opening=opening).select_related("mode").order_by("-used_at")


def model_of(conversation: Conversation) -> Model:
    """Its own, else its mode's, else the studio's."""
    name = conversation.model or conversation.mode.model
    return model_named(name, temperature=conversation.temperature, output_limit=conversation.output_limit)


def announce_conversation(conversation: Conversation) -> None:
    announce(user_group(conversation.user_id), {"type": "conversation", "conversation_id": conversation.pk})


@transaction.atomic
def start_conversation(*, user: User, project: Project, mode: AgentMode) -> Conversation:
    """It becomes the mode's current one. If that is still empty, it is used."""
    lock_project(project.pk)
    conversation = current_conversation(user=user, project=project, mode=mode)
    if conversation.messages.exists():
        conversation = Conversation.objects.create(user=user, project=project, mode=mode, current=False)
    return make_current(conversation)


@transaction.atomic
def make_current(conversation: Conversation) -> Conversation:
    lock_project(conversation.project_id)
    peers = conversation.project.conversations.filter(user=conversation.user_id, mode=conversation.mode_id)
    peers.filter(current=True).update(current=False)
    conversation.current = True
    conversation.save(update_fields=["current"])
    announce_conversation(conversation)
    return conversation


def update_conversation(conversation: Conversation, **changes: Any) -> Conversation:
    """Any of `title`, `model`, `temperature`, `output_limit` and `persona`."""
    for name, value in changes.items():
        if name in ("title", "model"):
            set_texts(conversation, **{name: value or ""})
        else:
            setattr(conversation, name, value)
    if changes.get("model"):
        try:
            model_named(conversation.model)
        except ModelError as error:
            raise Refusal(str(error)) from error
    conversation.save(update_fields=list(changes))
    announce_conversation(conversation)
    return conversation


def delete_conversation(conversation: Conversation) -> None:
    """What it did to documents and memories stays, without their copies of its words."""
    in_batches(_deleting(conversation, erasing_instructions(conversation)))


def _deleting(conversation: Conversation, first: Iterator[object]) -> Iterator[None]:
    _claim_idle(conversation)
    messages = deleting(conversation.messages.reverse())
    for _step in chain(first, messages, deleting_dependents(Conversation, [conversation.pk])):
        yield
        # Between two batches, another tab may have begun a turn.
        _claim_idle(conversation)
    announce_conversation(conversation)
    conversation.delete()


def erasing_instructions(conversation: Conversation) -> Iterator[object]:
    """The steps of clearing the versions' reasons. Call it before the transaction, since it reads through texts."""
    own = Version.objects.filter(document__project=conversation.project_id, user=conversation.user_id)
    # A version that was kept from a draft on offer names no run, so it is known by its words.
    kept = own.filter(mode=conversation.mode_id, run_id=None, created_at__gte=conversation.created_at)
    reasons = dict(kept.exclude(reason="").values_list("pk", "reason"))
    said = _words_of(conversation) if reasons else ""
    # A long reason was cut short, and ends in an ellipsis.
    copies = [pk for pk, reason in reasons.items() if reason[:150] in said]
    written = Version.objects.filter(run_id__in=conversation.runs.values("pk")).values_list("pk", flat=True)
    return updating(Version.objects.filter(pk__in=[*copies, *written]), reason="")


def _words_of(conversation: Conversation) -> str:
    texts = []
    for content, calls in conversation.messages.values_list("content", "tool_calls"):
        texts += [content, *(str(value) for call in calls for value in call["args"].values())]
    return " ".join(" ".join(texts).split())


def erase_instructions_of_run(instance: Run, **signal: Any) -> None:
    """Receives `pre_delete`, since a run also goes with a single message."""
    Version.objects.filter(run_id=instance.pk).exclude(reason="").update(reason="")
    Draft.objects.filter(run_id=instance.pk).update(reason="", order={})


def _claim_idle(conversation: Conversation) -> None:
    lock_conversation(conversation.pk)
    if conversation.runs.filter(status=Run.Status.RUNNING).exists():
        raise Conflict(_("This conversation is still answering. Wait, or stop the reply."))


@prepared
def _locked(conversation_id: UUID) -> QuerySet[Conversation, tuple[UUID]]:
    return Conversation.objects.select_for_update(no_key=True).filter(pk=conversation_id).values_list("pk")


def lock_conversation(conversation_id: UUID) -> None:
    """Serialise this transaction with others that number the conversation's messages or runs."""
    if not _locked(conversation_id):
        raise not_found(Conversation)


@prepared
def _last_sequence(conversation_id: UUID) -> QuerySet[Message, tuple[int]]:
    return Message.objects.filter(conversation=conversation_id).reverse().values_list("sequence")[:1]


def add_message(conversation_id: UUID, **fields: Any) -> Message:
    return add_messages(conversation_id, [Message(**fields)])[0]


@transaction.atomic(savepoint=False)
def add_messages(conversation_id: UUID, messages: Sequence[Message]) -> list[Message]:
    # The update is the lock: a summary can arrive while a run is writing.
    Conversation.objects.filter(pk=conversation_id).update(used_at=timezone.now())
    first = next((last + 1 for (last,) in _last_sequence(conversation_id)), 1)
    for sequence, message in enumerate(messages, first):
        message.conversation_id, message.sequence = conversation_id, sequence
    return Message.objects.bulk_create(messages)


def find_own_message(user: User, message_id: UUID) -> Message:
    own = Message.objects.standing().filter(conversation__in=conversations_of(user), role=Message.Role.USER)
    return find(own, pk=message_id)


def drop_summaries_of(message: Message) -> None:
    """They would keep in the prompt what has been taken out of the conversation."""
    message.conversation.messages.filter(role=Message.Role.SUMMARY, covers__gte=message.sequence).delete()


def proposals_of(user: User) -> QuerySet[Proposal]:
    return Proposal.objects.filter(run__conversation__in=conversations_of(user))


def settle_proposal(proposal: Proposal, status: Proposal.Status) -> None:
    if not Proposal.objects.filter(pk=proposal.pk, status=Proposal.Status.OPEN).update(status=status):
        raise Conflict(_("That proposal has already been confirmed or dismissed."))
    announce_conversation(proposal.run.conversation)
