"""Routes for how a project's documents hang together."""

from uuid import UUID

from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.db.rows import find_optional
from cocreate.documents.actions import find_document
from cocreate.documents.api import DocumentOut, PageOut
from cocreate.documents.editing.versions import Author
from cocreate.documents.models import Document
from cocreate.documents.planning import briefs, outlines
from cocreate.documents.planning.outline_parser import Part, parts_of
from cocreate.documents.search import Passage, search_project
from cocreate.projects.actions import find_project
from cocreate.projects.phases import phases_in
from cocreate.projects.roles import EDITOR
from cocreate.web.http import SignedInRequest

router = Router(tags=["documents"])


class PartIn(Schema):
    name: str
    brief: str = ""


class SplitIn(Schema):
    parts: list[PartIn] | None = Field(None, description="By default, all that the outline has.")
    phase_id: UUID | None = Field(None, description="By default, the phase after the outline's.")


class PassageOut(Schema):
    id: UUID = Field(alias="place.pk", description="Of the document or the attachment.")
    name: str = Field(alias="place.name")
    is_attached: bool
    start: int = Field(description="Of the matching words.")
    end: int
    text: str


@router.post("/documents/{document_id}/up-to-date", response=PageOut)
def mark_up_to_date(request: SignedInRequest, document_id: UUID) -> Document:
    return briefs.mark_up_to_date(find_document(request.user, document_id, role=EDITOR))


@router.get("/documents/{document_id}/parts", response=list[PartIn])
@paginate
def list_parts(request: SignedInRequest, document_id: UUID) -> list[Part]:
    """The lessons or chapters that splitting this outline would make."""
    return parts_of(find_document(request.user, document_id).text)


@router.post("/documents/{document_id}/split", response={201: list[DocumentOut]})
def split_outline(request: SignedInRequest, document_id: UUID, body: SplitIn) -> list[Document]:
    outline = find_document(request.user, document_id, role=EDITOR)
    return outlines.split_outline(
        outline=outline,
        author=Author(request.user),
        parts=None if body.parts is None else [Part(each.name, each.brief) for each in body.parts],
        phase=find_optional(phases_in(outline.project), body.phase_id),
    )


@router.get("/projects/{project_id}/search", response=list[PassageOut])
@paginate
def search(request: SignedInRequest, project_id: UUID, q: str = "") -> list[Passage]:
    """Up to 50 passages of the documents and attachments, best first."""
    return search_project(find_project(request.user, project_id), q)
