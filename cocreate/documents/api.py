from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.documents import actions
from cocreate.documents.diff import Segment, segments
from cocreate.documents.drafts import offered
from cocreate.documents.models import Document, Suggestion
from cocreate.documents.saving import save_text
from cocreate.documents.suggestions import open_suggestions
from cocreate.documents.versions import Author
from cocreate.projects.actions import find_project
from cocreate.web import SignedInRequest

router = Router(tags=["documents"])


class DocumentIn(Schema):
    name: str | None = Field(None, description="Without one, the document is called Untitled.")
    text: str = ""
    kind: Document.Kind | None = None
    language: str | None = Field(None, description="The programming language of a code document.")


class TextIn(Schema):
    text: str
    base_revision: int
    base_text: str | None = Field(
        None, description="The text at `base_revision`, to have a stale save merged."
    )
    keep: Literal["mine", "theirs"] | None = Field(None, description="Whose change wins where two overlap.")
    save_id: str | None = Field(
        None,
        pattern=r"^[\w-]{1,40}:\d{1,12}$",
        description="`editor:count`. Sending an editor's last save again changes nothing.",
    )
    autosave: bool = Field(False, description="Consecutive autosaves share a version.")


class DocumentChanges(Schema):
    name: str | None = None
    binned: bool | None = None
    language: str | None = None
    index: int | None = Field(None, ge=0, description="Its new place among the project's documents.")


class DocumentOut(Schema):
    id: UUID
    project_id: UUID
    name: str
    kind: Document.Kind
    language: str
    text: str
    revision: int
    binned: bool
    updated_at: datetime


class SegmentOut(Schema):
    kind: Literal["same", "removed", "added"]
    text: str


class SuggestionOut(Schema):
    id: UUID
    memory_id: UUID | None
    start: int
    end: int
    old: str
    new: str
    reason: str
    status: Suggestion.Status
    mode: str | None = Field(None, alias="mode.name")
    segments: list[SegmentOut]

    @staticmethod
    def resolve_segments(suggestion: Suggestion) -> list[Segment]:
        return segments(suggestion.old, suggestion.new)


class PageOut(DocumentOut):
    """A document with all that an editor shows on it."""

    builds_on: list[UUID]
    suggestions: list[SuggestionOut] = Field(description="The open ones, placed in this revision's text.")
    drafts: list[UUID] = Field(description="The drafts on offer.")

    @staticmethod
    def resolve_builds_on(document: Document) -> list[UUID]:
        return list(document.builds_on.values_list("id", flat=True))

    @staticmethod
    def resolve_suggestions(document: Document) -> list[Suggestion]:
        return list(open_suggestions(document).select_related("mode"))

    @staticmethod
    def resolve_drafts(document: Document) -> list[UUID]:
        return list(offered(document).values_list("id", flat=True))


class StaleOut(Schema):
    detail: str
    text: str
    revision: int
    overlaps: list[dict[Literal["mine", "theirs"], str]]


@router.get("/projects/{project_id}/documents", response=list[DocumentOut])
@paginate
def list_documents(request: SignedInRequest, project_id: UUID, binned: bool = False) -> QuerySet[Document]:
    return find_project(request.user, project_id).documents.filter(binned=binned)


@router.post("/projects/{project_id}/documents", response={201: DocumentOut})
def create_document(request: SignedInRequest, project_id: UUID, body: DocumentIn) -> Document:
    project = find_project(request.user, project_id)
    return actions.create_document(
        project=project, author=Author(request.user), **body.model_dump(exclude_none=True)
    )


@router.get("/documents/{document_id}", response=PageOut)
def get_document(request: SignedInRequest, document_id: UUID) -> Document:
    return actions.find_document(request.user, document_id)


@router.put("/documents/{document_id}", response={200: PageOut, 409: StaleOut})
def save_document(request: SignedInRequest, document_id: UUID, body: TextIn) -> Document:
    document = actions.find_document(request.user, document_id)
    return save_text(document=document, author=Author(request.user), **body.model_dump())


@router.patch("/documents/{document_id}", response=DocumentOut)
def update_document(request: SignedInRequest, document_id: UUID, body: DocumentChanges) -> Document:
    """Rename, move, set the language, or restore from the bin."""
    document = actions.find_document(request.user, document_id, with_bin=True)
    return actions.update_document(document=document, **body.model_dump())


@router.delete("/documents/{document_id}", response={204: None})
def bin_document(request: SignedInRequest, document_id: UUID) -> None:
    actions.update_document(document=actions.find_document(request.user, document_id), binned=True)


@router.post("/documents/{document_id}/duplicate", response={201: DocumentOut})
def duplicate_document(request: SignedInRequest, document_id: UUID) -> Document:
    source = actions.find_document(request.user, document_id)
    return actions.derive_document(
        source=source, author=Author(request.user), label=_("copy"), text=source.text
    )
