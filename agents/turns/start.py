"""Starting a turn: the user's message, its run and its reflection job are saved together."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from agents import builtin_actions
from agents.turns.chat_input import ChatIn, Selection
from cocreate.accounts.models import User
from cocreate.conversations import runs
from cocreate.conversations.actions import (
    MAX_MESSAGE_LENGTH,
    add_message,
    conversations_of,
    current_conversation,
    model_of,
    proposals_of,
    settle_proposal,
)
from cocreate.conversations.models import Conversation, Message, Proposal, Run
from cocreate.db.rows import find
from cocreate.documents.actions import create_document, documents_in
from cocreate.documents.editing.versions import Author
from cocreate.documents.feedback.anchors import selected_text
from cocreate.documents.files.attachments import attachments_in
from cocreate.documents.models import Document, Draft
from cocreate.documents.planning.briefs import unwritten
from cocreate.documents.search import named_in
from cocreate.errors import Refusal
from cocreate.llm.errors import ModelError
from cocreate.projects.actions import find_project
from cocreate.projects.models import Project
from cocreate.projects.phases import phases_in
from cocreate.projects.roles import may_edit
from cocreate.text.plain import clean_text
from memory.jobs import queue_reflection
from memory.project_settings import is_paused
from modes.actions import find_mode

# Enough text on either side of a selection to find it again if the document changes before the run reads it.
MARGIN = 40


@transaction.atomic
def open_turn(*, user: User, project_id: UUID, body: ChatIn) -> tuple[Run, bool]:
    """The run, and whether it is new and so still has to be launched."""
    project = find_project(user, project_id)
    proposal = (
        find(proposals_of(user).filter(run__conversation__project=project), pk=body.proposal_id)
        if body.proposal_id
        else None
    )
    conversation = proposal.run.conversation if proposal else _conversation(user, project, body)
    conversation.user, conversation.project = user, project
    request_id = clean_text(body.request_id or "", what="request_id", limit=100)
    if first := runs.claim_conversation(conversation, request_id=request_id):
        return first, False

    typed = clean_message(body.message)
    input = {**body.for_run(), "typed": typed}
    label, default, card = "", "", {}
    if document := _document(user, project, body):
        input["document_id"] = str(document.pk)
        if body.draft_id or body.update:
            input["next"] = "rewriteArtifact"
        if body.selection:
            input["selection"] = _anchored(body.selection, document)
            card = {"quote": Truncator(input["selection"]["passage"].strip()).chars(160)}
        label, default = action_label(user, body, document), button_label(body, document)
    if body.write_all:
        label = write_all_label(project, body)
    if proposal:
        settle_proposal(proposal, Proposal.Status.CONFIRMED)
        label = proposal.description
    content = "\n".join(filter(None, [label, typed])) or default
    if not content:
        raise Refusal(_("The message is empty."))
    extra = _attachments(conversation, body.attachments, typed)
    return begin_turn(
        conversation, input, request_id=request_id, content=content, card=card, extra=extra
    ), True


def clean_message(text: str) -> str:
    return clean_text(text, what=_("The message"), limit=MAX_MESSAGE_LENGTH).strip()


def require_empty(document: Document) -> None:
    if not document.is_empty:
        raise Refusal(_("“%(name)s” already has text. Use Rewrite.") % {"name": document.name})


def begin_turn(
    conversation: Conversation, input: dict[str, Any], *, request_id: str, **message_fields: Any
) -> Run:
    """For a caller that has claimed the conversation."""
    off_record = message_fields.pop("off_record", False) or is_paused(conversation)
    message = add_message(conversation.pk, role=Message.Role.USER, off_record=off_record, **message_fields)
    message.conversation = conversation
    run = runs.create_run(message=message, request_id=request_id, input=input)
    if input["typed"] and not off_record and may_edit(conversation.user, conversation.project_id):
        run.job = queue_reflection(message, due_at=run.lease_until)
        run.save(update_fields=["job"])
    return run


def _attachments(conversation: Conversation, ids: list[UUID], typed: str) -> dict[str, Any]:
    """Those that were sent with the message, and those that it names after an @."""
    own = attachments_in(conversation.project, conversation.pk).defer("text")
    files = [find(own, pk=pk) for pk in ids] + named_in(typed, own, prefix="@")
    if (image := next((file for file in files if file.image_id), None)) and not _sees(conversation):
        raise Refusal(
            _("This conversation's model cannot see images such as “%(name)s”. Choose one that can.")
            % {"name": image.name}
        )
    listed = [{"id": str(file.pk), "name": file.name} for file in dict.fromkeys(files)]
    return {"attachments": listed} if listed else {}


def _sees(conversation: Conversation) -> bool:
    try:
        return model_of(conversation).capabilities.images
    except ModelError as error:
        raise Refusal(str(error)) from error


def _conversation(user: User, project: Project, body: ChatIn) -> Conversation:
    if not body.conversation_id:
        return current_conversation(user=user, project=project, mode=find_mode(user, body.mode))
    conversation = find(conversations_of(user), pk=body.conversation_id, project=project)
    if body.mode and find_mode(user, body.mode) != conversation.mode:
        raise Refusal(_("That conversation belongs to the mode %(name)s.") % {"name": conversation.mode.name})
    return conversation


def _document(user: User, project: Project, body: ChatIn) -> Document | None:
    documents = documents_in(project)
    if body.draft_id:
        return find(
            Draft.objects.filter(user=user, document__in=documents, hold=Draft.Hold.UNFINISHED),
            pk=body.draft_id,
        ).document
    if body.document_id:
        document = find(documents, pk=body.document_id)
        if body.next == "generateArtifact" and not body.selection:
            require_empty(document)
        return document
    if (
        body.next == "rewriteArtifact"
        or body.selection
        or body.suggest
        or body.update
        or body.review is not None
        or body.has_action
    ):
        raise Refusal(_("A rewrite, a selection or an action needs a document_id."))
    return create_document(project=project, author=Author(user)) if body.next else None


def _anchored(selection: Selection, document: Document) -> dict[str, Any]:
    text, start, end = document.text, selection.start, selection.end
    passage = selected_text(document, start, end, revision=selection.revision)
    around = {"before": text[max(start - MARGIN, 0) : start], "after": text[end : end + MARGIN]}
    return {"start": start, "revision": document.revision, "passage": passage, **around}


def write_all_label(project: Project, body: ChatIn) -> str:
    phase = find(phases_in(project), pk=body.write_all)
    if not unwritten(phase):
        raise Refusal(_("The phase “%(name)s” has no empty documents.") % {"name": phase.name})
    return _("Write the empty documents of “%(name)s”.") % {"name": phase.name}


def action_label(user: User, body: ChatIn, document: Document) -> str:
    names = {"name": document.name}
    if body.review is not None:
        if document.is_empty:
            raise Refusal(_("“%(name)s” has no text to review yet.") % names)
        return _("Have the panel review “%(name)s”.") % names
    if body.update:
        return (
            _("Bring “%(name)s” into line with its brief and with what it builds on. Keep what still holds.")
            % names
        )
    on_text, on_code = (
        builtin_actions.chosen(builtin_actions.TEXT_KEYS, dict(body)),
        builtin_actions.chosen(builtin_actions.CODE_KEYS, dict(body)),
    )
    if on_text or on_code:
        selected = (
            document.text[body.selection.start : body.selection.end] if body.selection else document.text
        )
        if not selected.strip():
            raise Refusal(_("There is no text to work on."))
        if not on_text and not document.is_code and not body.selection:
            raise Refusal(_("That action is for code, and “%(name)s” is prose.") % {"name": document.name})
        return builtin_actions.label(on_text or on_code)
    return (
        find(user.quick_actions.all(), pk=body.customQuickActionId).title if body.customQuickActionId else ""
    )


def button_label(body: ChatIn, document: Document) -> str:
    if body.draft_id:
        return _("Continue the draft of “%(name)s”.") % {"name": document.name}
    if body.suggest:
        return _("Mark your fixes in the document as suggested edits, without applying them.")
    if body.selection:
        return (
            _("Continue from here.")
            if body.selection.start == body.selection.end
            else _("Improve this passage.")
        )
    if not body.next:
        return ""
    label = _("Write “%(name)s”.") if document.is_empty else _("Rewrite “%(name)s” so that it reads better.")
    return label % {"name": document.name}
