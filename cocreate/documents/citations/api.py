from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, File, Router, Schema, UploadedFile
from ninja.pagination import paginate
from pydantic import BaseModel

from cocreate.documents.citations import importing, references, styles
from cocreate.documents.files.auth import MEMBER_AUTH
from cocreate.documents.files.uploads import read_upload
from cocreate.documents.models import CitationStyle, Reference
from cocreate.projects.actions import find_project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.web.http import SignedInRequest

router = Router(tags=["references"], auth=MEMBER_AUTH)


# Ninja's Schema would drop the fields that it does not name.
class Details(BaseModel, extra="allow", defer_build=True):
    """Any variables of CSL-JSON. Names may also be text, as "Doe, Jane; Roe, John", and dates as "2020-05-01"."""

    title: str = ""


class NewReference(Details):
    key: str = Field("", description="Made from the author and the year unless it is given.")


class ReferenceOut(Schema):
    id: UUID
    key: str
    label: str = Field(description="How a citation of it reads on the page.")
    work: dict[str, Any] = Field(description="An item of CSL-JSON.")
    source_id: UUID | None
    attachment_id: UUID | None


class ImportedReferences(Schema):
    """The keys of the file's works."""

    added: list[str]
    updated: list[str]
    unchanged: list[str]
    warnings: list[str]


class CitationStyleIn(Schema):
    name: CitationStyle.Name


class CitationStyleOut(CitationStyleIn):
    uploaded_title: str


def _editable_reference(request: SignedInRequest, reference_id: UUID) -> Reference:
    reference = references.find_reference(request.user, reference_id)
    require_role(request.user, reference.project_id, EDITOR)
    return reference


@router.get("/projects/{project_id}/references", response=list[ReferenceOut])
@paginate
def list_references(request: SignedInRequest, project_id: UUID, key: str = "") -> QuerySet[Reference]:
    found = find_project(request.user, project_id).references.all()
    return found.filter(key=key) if key else found


@router.post("/projects/{project_id}/references", response={201: ReferenceOut})
def add_reference(request: SignedInRequest, project_id: UUID, body: NewReference) -> Reference:
    project = find_project(request.user, project_id, role=EDITOR)
    return references.add_reference(project=project, work=body.model_dump(), key=body.key.strip())


@router.post("/projects/{project_id}/references/import", response=ImportedReferences)
def import_references(
    request: SignedInRequest, project_id: UUID, file: File[UploadedFile]
) -> importing.Imported:
    """BibTeX, RIS, CSL-JSON, or EndNote's or RefWorks' format. A work that is there is updated, unless it was corrected."""
    project = find_project(request.user, project_id, role=EDITOR)
    return importing.import_references(project=project, upload=read_upload(file))


@router.patch("/references/{reference_id}", response=ReferenceOut)
def correct_reference(request: SignedInRequest, reference_id: UUID, body: Details) -> Reference:
    """An empty value takes that detail away. The key stays."""
    changes = body.model_dump(exclude_unset=True)
    return references.correct_reference(reference=_editable_reference(request, reference_id), changes=changes)


@router.delete("/references/{reference_id}", response={204: None})
def remove_reference(request: SignedInRequest, reference_id: UUID) -> None:
    references.remove_reference(_editable_reference(request, reference_id))


@router.get("/projects/{project_id}/citation-style", response=CitationStyleOut)
def get_citation_style(request: SignedInRequest, project_id: UUID) -> CitationStyle:
    return styles.style_of(find_project(request.user, project_id))


@router.put("/projects/{project_id}/citation-style", response=CitationStyleOut)
def choose_citation_style(request: SignedInRequest, project_id: UUID, body: CitationStyleIn) -> CitationStyle:
    return styles.choose_style(project=find_project(request.user, project_id, role=EDITOR), name=body.name)


@router.post("/projects/{project_id}/citation-style", response=CitationStyleOut)
def upload_citation_style(
    request: SignedInRequest, project_id: UUID, file: File[UploadedFile]
) -> CitationStyle:
    """A CSL file, which becomes the project's style."""
    project = find_project(request.user, project_id, role=EDITOR)
    return styles.upload_style(project=project, upload=read_upload(file))
