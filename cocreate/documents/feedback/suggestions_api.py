"""Routes for what waits on the writer's verdict: suggestions and drafts."""

from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.db.rows import find
from cocreate.documents.actions import documents_of, find_document
from cocreate.documents.api import PageOut, SuggestionOut
from cocreate.documents.editing import drafts
from cocreate.documents.editing.versions import Author
from cocreate.documents.feedback.own_suggestions import save_suggestion, withdraw_suggestion
from cocreate.documents.feedback.suggestions import settle_suggestions
from cocreate.documents.models import Document, Draft, Suggestion
from cocreate.projects.roles import EDITOR, require_role
from cocreate.web.http import SignedInRequest

router = Router(tags=["suggestions and drafts"])

Verdict = Literal["accept", "reject"]


class SuggestionIn(Schema):
    start: int = Field(
        ge=0, description="In Unicode code points. The nearest place that fits the texts is taken."
    )
    old: str = Field("", description="The passage to remove or replace.")
    new: str
    before: str = Field("", max_length=1000, description="Some text before the passage, to find it by.")
    after: str = Field("", max_length=1000)
    reason: str = Field("", max_length=10_000)
    id: UUID | None = Field(None, description="Any new id, or that of your open suggestion to change it.")
    group: UUID | None = Field(None, description="Any id. Your suggestions with it are settled together.")


class VerdictIn(Schema):
    seen: dict[UUID, tuple[str, str]] | None = Field(
        None,
        description="By id, the `old` and `new` that you read. If another person's differs, Accept gives 409.",
    )


class DraftOut(Schema):
    id: UUID
    document_id: UUID
    hold: Draft.Hold
    reason: str
    text: str


def _suggestion(request: SignedInRequest, suggestion_id: UUID) -> Suggestion:
    return find(Suggestion.objects.filter(document__in=documents_of(request.user)), pk=suggestion_id)


def _draft(request: SignedInRequest, draft_id: UUID) -> Draft:
    own = Draft.objects.filter(user=request.user, document__in=documents_of(request.user))
    return find(own.exclude(hold=""), pk=draft_id)


@router.get("/documents/{document_id}/suggestions", response=list[SuggestionOut])
@paginate
def list_suggestions(
    request: SignedInRequest, document_id: UUID, status: Suggestion.Status = Suggestion.Status.OPEN
) -> QuerySet[Suggestion]:
    suggestions = find_document(request.user, document_id).suggestions
    return suggestions.filter(status=status).select_related("mode", "user")


@router.post("/documents/{document_id}/suggestions", response=SuggestionOut)
def suggest(request: SignedInRequest, document_id: UUID, body: SuggestionIn) -> Suggestion:
    """Any member can, and the text does not change."""
    document = find_document(request.user, document_id)
    return save_suggestion(user=request.user, document=document, **body.model_dump())


@router.get("/suggestions/{suggestion_id}", response=SuggestionOut)
def get_suggestion(request: SignedInRequest, suggestion_id: UUID) -> Suggestion:
    return _suggestion(request, suggestion_id)


@router.delete("/suggestions/{suggestion_id}", response={204: None})
def withdraw(request: SignedInRequest, suggestion_id: UUID) -> None:
    """One of your own that is open."""
    withdraw_suggestion(user=request.user, suggestion=_suggestion(request, suggestion_id))


@router.post("/documents/{document_id}/suggestions/{verdict}", response=PageOut)
def settle_all(
    request: SignedInRequest, document_id: UUID, verdict: Verdict, body: VerdictIn | None = None
) -> Document:
    document = find_document(request.user, document_id, role=EDITOR)
    return settle_suggestions(
        document=document,
        accept=verdict == "accept",
        author=Author(request.user),
        seen=body.seen if body else None,
    )


@router.post("/suggestions/{suggestion_id}/{verdict}", response=PageOut)
def settle_one(
    request: SignedInRequest, suggestion_id: UUID, verdict: Verdict, body: VerdictIn | None = None
) -> Document:
    only = _suggestion(request, suggestion_id)
    require_role(request.user, only.document.project_id, EDITOR)
    return settle_suggestions(
        document=only.document,
        accept=verdict == "accept",
        author=Author(request.user),
        only=only,
        seen=body.seen if body else None,
    )


@router.get("/drafts/{draft_id}", response=DraftOut)
def get_draft(request: SignedInRequest, draft_id: UUID) -> Draft:
    """`text` is the whole document with the draft in it. To continue it, send its id to the chat route."""
    return _draft(request, draft_id)


@router.post("/drafts/{draft_id}/keep", response=PageOut)
def keep_draft(request: SignedInRequest, draft_id: UUID) -> Document:
    return drafts.keep_draft(draft=_draft(request, draft_id), author=Author(request.user))


@router.delete("/drafts/{draft_id}", response={204: None})
def discard_draft(request: SignedInRequest, draft_id: UUID) -> None:
    drafts.discard_draft(_draft(request, draft_id))
