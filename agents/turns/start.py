"""Starting a turn. Its request is parsed and checked, and saved with its message and its run in one transaction."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from agents.translation.links import is_behind, translation_of
from agents.turns.chat_input import ChatIn, Selected, Selection
from agents.turns.labels import chosen, default_message, label_of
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
from cocreate.conversations.requests import (
    TEXT_ACTIONS,
    BuiltInAction,
    Chat,
    Confirm,
    Passage,
    Review,
    TurnRequest,
    Update,
    Write,
    WriteAll,
    parse_request,
)
from cocreate.db.prepared import prepared
from cocreate.db.rows import find, only
from cocreate.documents.actions import create_document, documents_in
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.editing.versions import Author
from cocreate.documents.feedback.anchors import selected_range
from cocreate.documents.files.attachments import attachments_in
from cocreate.documents.live.updates import moved_since
from cocreate.documents.models import Document, Draft
from cocreate.documents.search import named_in
from cocreate.errors import Conflict, Refusal
from cocreate.llm.errors import ModelError
from cocreate.projects.actions import projects_of
from cocreate.projects.models import Project
from cocreate.projects.roles import VIEWER
from cocreate.text.plain import clean_text
from memory.job_queue import queue_reflection
from memory.project_settings import is_paused
from modes.actions import find_mode

# Enough text on either side of a selection to find it again if the document changes before the run reads it.
MARGIN = 40


def start_turn(*, user: User, project_id: UUID, body: ChatIn, queued: Run | None = None) -> tuple[Run, bool]:
    """The run, and whether it is new and so still has to be launched."""
    save_typing(project_id)
    return _start_turn(user, project_id, body, queued)


@transaction.atomic
def _start_turn(user: User, project_id: UUID, body: ChatIn, queued: Run | None) -> tuple[Run, bool]:
    project = only(Project, _projects(user, project_id))
    proposals = proposals_of(user).filter(run__conversation__project=project) if body.proposal_id else None
    proposal = None if proposals is None else find(proposals, pk=body.proposal_id)
    conversation = proposal.run.conversation if proposal else _conversation(user, project, body)
    conversation.user, conversation.project = user, project
    request_id = clean_text(body.request_id or "", what="request_id", limit=100)
    if first := runs.claim_conversation(conversation, request_id=request_id):
        return first, False

    request, document = _request(user, project, body)
    if proposal:
        settle_proposal(proposal, Proposal.Status.CONFIRMED)
    label = proposal.description if proposal else label_of(request, conversation, document)
    content = "\n".join(filter(None, [label, request.typed])) or default_message(request, document)
    if not content:
        raise Refusal(_("The message is empty."))
    selection: Passage | None = getattr(request, "selection", None)
    card = {"quote": Truncator(selection.passage.strip()).chars(160)} if selection else {}
    extra = _attachments(conversation, body.attachments, request.typed)
    if body.selected and not selection:
        extra["selected"] = selected = _selected(body.selected, document)
        card = {"quote": Truncator(quote).chars(160)} if (quote := selected["text"].strip()) else {}
    return save_turn(
        conversation, request, request_id=request_id, queued=queued, content=content, card=card, extra=extra
    ), True


def _request(user: User, project: Project, body: ChatIn) -> tuple[TurnRequest, Document | None]:
    """With the document that it is about. Write makes one if none is open."""
    fields = {**body.for_run(), "typed": clean_message(body.message)}
    if document := _open_document(user, project, body):
        selection = _passage(body.selection, document) if body.selection else None
        request = parse_request({**fields, "document_id": document.pk, "selection": selection})
        require_possible(request, document)
        return request, document
    request = parse_request({**fields, "selection": None})
    if body.selection or not (isinstance(request, Chat | WriteAll | Confirm) or _writes_anew(request)):
        raise Refusal(_("A rewrite, a selection or an action needs a document_id."))
    if not isinstance(request, Write):
        return request, None
    document = create_document(project=project, author=Author(user))
    return request.model_copy(update={"document_id": document.pk}), document


def _writes_anew(request: TurnRequest) -> bool:
    return isinstance(request, Write) and request.next == "generateArtifact"


def require_possible(request: TurnRequest, document: Document) -> None:
    names = {"name": document.name}
    if _writes_anew(request) and not document.is_empty:
        raise Refusal(_("“%(name)s” already has text. Use Rewrite.") % names)
    if isinstance(request, Review) and document.is_empty:
        raise Refusal(_("“%(name)s” has no text to review yet.") % names)
    if (
        isinstance(request, Update)
        and (link := translation_of(document))
        and is_behind(document, link.original)
    ):
        message = _(
            "“%(name)s” is a translation, and is not rewritten whole. Use Translate the changes, or a batch of the kind “translation”."
        )
        raise Refusal(message % names)
    if isinstance(request, BuiltInAction):
        if not request.selection.passage.strip() if request.selection else document.is_empty:
            raise Refusal(_("There is no text to work on."))
        if not (chosen(TEXT_ACTIONS, dict(request)) or document.is_code or request.selection):
            raise Refusal(_("That action is for code, and “%(name)s” is prose.") % names)


def clean_message(text: str) -> str:
    return clean_text(text, what=_("The message"), limit=MAX_MESSAGE_LENGTH).strip()


def save_turn(
    conversation: Conversation,
    request: TurnRequest,
    *,
    request_id: str,
    queued: Run | None = None,
    off_record: bool = False,
    **message_fields: Any,
) -> Run:
    """The message, its run and its reflection job. For a caller that has claimed the conversation."""
    role = runs.require_role_for(request, conversation)
    off_record = off_record or is_paused(conversation)
    reflects = bool(request.typed) and not off_record and role != VIEWER
    message = add_message(
        conversation.pk,
        role=Message.Role.USER,
        off_record=off_record,
        awaits_reflection=reflects,
        **message_fields,
    )
    message.conversation = conversation
    job = queue_reflection(message, due_at=timezone.now() + runs.LEASE) if reflects else None
    return runs.create_run(message=message, request=request, request_id=request_id, job=job, queued=queued)


def _attachments(conversation: Conversation, ids: list[UUID], typed: str) -> dict[str, Any]:
    """Those that were sent with the message, and those that it names after an @."""
    if not (ids or "@" in typed or "＠" in typed):
        return {}
    own = attachments_in(conversation.project, conversation.pk).defer("text")
    files = [find(own, pk=pk) for pk in ids] + named_in(typed, own, prefix="@")
    if (image := next((file for file in files if file.image_id), None)) and not _sees(conversation):
        raise Refusal(
            _("This conversation's model cannot see images such as “%(name)s”. Choose one that can.")
            % {"name": image.name}
        )
    listed = [{"id": str(file.pk), "name": file.name} for file in dict.fromkeys(files)]
    return {"attachments": listed} if listed else {}


def _selected(selected: Selected, document: Document | None) -> dict[str, str]:
    if not document:
        raise Refusal(_("A rewrite, a selection or an action needs a document_id."))
    texts = {name: clean_text(text, what=_("The passage"), limit=len(text)) for name, text in selected}
    return {**texts, "document": document.name}


def _sees(conversation: Conversation) -> bool:
    try:
        return model_of(conversation).capabilities.images
    except ModelError as error:
        raise Refusal(str(error)) from error


@prepared
def _projects(user: User, project_id: UUID) -> QuerySet[Project]:
    return projects_of(user).filter(pk=project_id)


@prepared
def _documents(project: Project, document_id: UUID) -> QuerySet[Document]:
    return Document.objects.filter(pk=document_id, project=project, binned=False).defer("text")


def _conversation(user: User, project: Project, body: ChatIn) -> Conversation:
    if not body.conversation_id:
        mode = find_mode(user, body.mode)
        conversation = current_conversation(user=user, project=project, mode=mode)
        conversation.mode = mode
        return conversation
    conversation = find(conversations_of(user), pk=body.conversation_id, project=project)
    if body.mode and find_mode(user, body.mode) != conversation.mode:
        raise Refusal(_("That conversation belongs to the mode %(name)s.") % {"name": conversation.mode.name})
    return conversation


def _open_document(user: User, project: Project, body: ChatIn) -> Document | None:
    if body.draft_id:
        drafts = Draft.objects.filter(
            user=user, document__in=documents_in(project), hold=Draft.Hold.UNFINISHED
        )
        return find(drafts, pk=body.draft_id).document
    if not body.document_id:
        return None
    return only(Document, _documents(project, body.document_id))


def _passage(selection: Selection, document: Document) -> Passage:
    # In one statement, since typing may change both at any moment.
    document.refresh_from_db(fields=["text", "revision"])
    start, end = selected_range(document, selection.start, selection.end, revision=selection.revision)
    text = document.text
    return Passage(
        start=start,
        revision=document.revision,
        passage=text[start:end],
        before=text[max(start - MARGIN, 0) : start],
        after=text[end : end + MARGIN],
    )


def located(selection: Passage, document: Document) -> tuple[int, int]:
    """Where it is now. Others type while a run starts, and by the time of a retry only the words around it can tell."""
    start: int | None = selection.start
    length = len(selection.passage)
    if selection.revision != document.revision:
        start = moved_since(document, selection.revision, selection.start, selection.start + length)
    if start is None:
        landmark = selection.before + selection.passage + selection.after
        if document.text.count(landmark) != 1:
            raise Conflict(_("The document has changed since this was selected. Select it again."))
        start = document.text.index(landmark) + len(selection.before)
    return start, start + length
