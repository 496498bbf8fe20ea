"""Starting a turn: the user's message, its run and its reflection job are saved together."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from agents import actions
from agents.chat_input import ChatIn, Selection
from cocreate.accounts.models import User
from cocreate.conversations import runs
from cocreate.conversations.actions import (
    MAX_MESSAGE_LENGTH,
    add_message,
    conversations_of,
    current_conversation,
)
from cocreate.conversations.models import Conversation, Message, Run
from cocreate.db import find
from cocreate.documents.actions import create_document, documents_in
from cocreate.documents.drafts import discard_draft
from cocreate.documents.models import Document, Draft, Version
from cocreate.documents.versions import Author
from cocreate.errors import Conflict, Refusal
from cocreate.projects.actions import find_project
from cocreate.projects.models import Project
from cocreate.text import clean_text
from memory.queue import queue_reflection
from memory.switches import is_paused
from modes.actions import find_mode

# Enough text on either side of a selection to find it again if the document changes before the run reads it.
MARGIN = 40


@transaction.atomic
def open_turn(*, user: User, project_id: UUID, body: ChatIn) -> tuple[Run, bool]:
    """The run, and whether it is new and so still has to be launched."""
    project = find_project(user, project_id)
    conversation = _conversation(user, project, body)
    request_id = clean_text(body.request_id or "", what="request_id", limit=100)
    if first := runs.claim_conversation(conversation, request_id=request_id):
        return first, False

    typed = clean_text(body.message, what=_("The message"), limit=MAX_MESSAGE_LENGTH).strip()
    input = {**body.for_run(), "typed": typed}
    content, card = typed, {}
    if document := _document(user, project, body):
        input["document_id"] = str(document.pk)
        if body.draft_id:
            input["next"] = "rewriteArtifact"
        if body.selection:
            input["selection"] = _anchored(body.selection, document)
            card = {"quote": Truncator(input["selection"]["passage"].strip()).chars(160)}
        action = _action_label(user, body, document)
        content = "\n".join(filter(None, [action, typed])) or _button_label(body, document)
    if not content:
        raise Refusal(_("The message is empty."))

    message = add_message(conversation.pk, role=Message.Role.USER, content=content, card=card)
    run = runs.create_run(message=message, request_id=request_id, input=input)
    if typed and not is_paused(conversation):
        run.job = queue_reflection(message, due_at=run.lease_until)
        run.save(update_fields=["job"])
    return run, True


@transaction.atomic
def reopen_turn(*, user: User, run_id: UUID) -> Run:
    """Retry: answer the same message again, going on from what has already been done."""
    failed = runs.find_run(user, run_id)
    conversation = failed.conversation
    runs.claim_conversation(conversation, request_id="")
    if conversation.runs.last() != failed or failed.status == Run.Status.SUCCESS:
        raise Conflict(_("Only the last turn can be retried, and only if it failed or was stopped."))
    failed.output.filter(partial=True).delete()
    input: dict[str, Any] = failed.input
    only_open = {name: input.get(name) for name in ("document_id", "time_zone")}
    draft = Draft.objects.filter(run_id=failed.pk, hold=Draft.Hold.UNFINISHED).first()
    if draft and (draft.finished or "draft_id" in input):
        restart = not input.get("draft_id") or len(draft.sources) > 1
        input = {**only_open, "next": "rewriteArtifact", "draft_id": str(draft.pk), "restart_part": restart}
    elif draft:
        discard_draft(draft)
    elif (
        Version.objects.filter(run_id=failed.pk).exists()
        or failed.output.filter(role=Message.Role.TOOL).exists()
    ):
        input = only_open
    if input.get("next") == "generateArtifact":
        _document(
            user, conversation.project, ChatIn(next="generateArtifact", document_id=input["document_id"])
        )
    return runs.create_run(message=failed.message, request_id="", input=input)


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
            Draft.objects.filter(document__in=documents, hold=Draft.Hold.UNFINISHED), pk=body.draft_id
        ).document
    if body.document_id:
        document = find(documents, pk=body.document_id)
        if body.next == "generateArtifact" and not document.is_empty and not body.selection:
            raise Refusal(_("“%(name)s” already has text. Use Rewrite.") % {"name": document.name})
        return document
    has_action = actions.chosen((*actions.TEXT_KEYS, *actions.CODE_KEYS, "customQuickActionId"), dict(body))
    if body.next == "rewriteArtifact" or body.selection or body.suggest or has_action:
        raise Refusal(_("A rewrite, a selection or an action needs a document_id."))
    return create_document(project=project, author=Author(user)) if body.next else None


def _anchored(selection: Selection, document: Document) -> dict[str, Any]:
    text, start, end = document.text, selection.start, selection.end
    if selection.revision not in (None, document.revision):
        raise Conflict(_("The document has changed since this was selected. Select it again."))
    if not start <= end <= len(text):
        raise Refusal(
            _("The selection is not within the document's %(length)d characters.") % {"length": len(text)}
        )
    around = {"before": text[max(start - MARGIN, 0) : start], "after": text[end : end + MARGIN]}
    return {"start": start, "revision": document.revision, "passage": text[start:end], **around}


def _action_label(user: User, body: ChatIn, document: Document) -> str:
    on_text, on_code = (
        actions.chosen(actions.TEXT_KEYS, dict(body)),
        actions.chosen(actions.CODE_KEYS, dict(body)),
    )
    if on_text or on_code:
        selected = (
            document.text[body.selection.start : body.selection.end] if body.selection else document.text
        )
        if not selected.strip():
            raise Refusal(_("There is no text to work on."))
        if not on_text and not document.is_code and not body.selection:
            raise Refusal(_("That action is for code, and “%(name)s” is prose.") % {"name": document.name})
        return actions.label(on_text or on_code)
    return (
        find(user.quick_actions.all(), pk=body.customQuickActionId).title if body.customQuickActionId else ""
    )


def _button_label(body: ChatIn, document: Document) -> str:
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
