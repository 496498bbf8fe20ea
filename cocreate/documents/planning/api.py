"""Routes for how a project's documents hang together."""

from uuid import UUID

from django.db.models import prefetch_related_objects
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.db.rows import find_optional, not_found
from cocreate.documents.actions import documents_in, find_document
from cocreate.documents.api import DocumentOut, PageOut
from cocreate.documents.chapters import actions as chapters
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


class PartOut(PartIn):
    words: int | None = Field(None, description="Of its text, with `keep_text`.")


class SplitIn(Schema):
    parts: list[PartIn] | None = Field(
        None, description="By default, all. With `keep_text`, one that is left out stays with the one before."
    )
    phase_id: UUID | None = Field(
        None, description="By default, the phase after the outline's, or with `keep_text` the text's own."
    )
    keep_text: bool = Field(False, description="Each part takes its text along, and not a brief.")
    tidy: bool = Field(
        False,
        description="With `keep_text`, plain chapter lines become headings, and each hard-wrapped paragraph gets one line.",
    )


class JoinDocumentsIn(Schema):
    document_ids: list[UUID] = Field(max_length=outlines.MOST, description="Those to add to it, in order.")
    name: str | None = None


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


@router.get("/documents/{document_id}/parts", response=list[PartOut])
@paginate
def list_parts(
    request: SignedInRequest, document_id: UUID, keep_text: bool = False
) -> list[Part] | list[chapters.Preview]:
    """The lessons or chapters that splitting would make."""
    text = find_document(request.user, document_id).text
    return chapters.previews_of(text) if keep_text else parts_of(text)


@router.post("/documents/{document_id}/split", response={201: list[DocumentOut]})
def split_outline(request: SignedInRequest, document_id: UUID, body: SplitIn) -> list[Document]:
    """A document for each part. With `keep_text`, this one keeps what stands before the first, or else becomes that."""
    source, author = find_document(request.user, document_id, role=EDITOR), Author(request.user)
    phase = find_optional(phases_in(source.project), body.phase_id)
    if body.keep_text:
        names = None if body.parts is None else {each.name for each in body.parts}
        made = chapters.split_text(document=source, author=author, names=names, phase=phase, tidy=body.tidy)
    else:
        parts = None if body.parts is None else [Part(each.name, each.brief) for each in body.parts]
        made = outlines.split_outline(outline=source, author=author, parts=parts, phase=phase)
    prefetch_related_objects(made, briefs.sources_prefetch())
    return made


@router.post("/documents/{document_id}/join", response=DocumentOut)
def join_documents(request: SignedInRequest, document_id: UUID, body: JoinDocumentsIn) -> Document:
    """Adds the others' texts, comments and open suggestions to this one, and moves them to the bin."""
    first = find_document(request.user, document_id, role=EDITOR)
    known = documents_in(first.project).only("project").in_bulk(body.document_ids)
    if not known.keys() >= set(body.document_ids):
        raise not_found(Document)
    others = [known[pk] for pk in body.document_ids]
    return chapters.join_documents(documents=[first, *others], author=Author(request.user), name=body.name)


@router.post("/documents/{document_id}/unwrap", response=PageOut)
def unwrap_document(request: SignedInRequest, document_id: UUID) -> Document:
    """Gives each paragraph of a hard-wrapped text one line."""
    document = find_document(request.user, document_id, role=EDITOR)
    return chapters.unwrap_document(document=document, author=Author(request.user))


@router.get("/projects/{project_id}/search", response=list[PassageOut])
@paginate
def search(request: SignedInRequest, project_id: UUID, q: str = "") -> list[Passage]:
    """Up to 50 passages of the documents and attachments, best first."""
    return search_project(find_project(request.user, project_id), q)
