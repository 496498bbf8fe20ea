from uuid import UUID

from ninja import File, Form, Router, Schema, UploadedFile

from cocreate.documents.api import DocumentOut
from cocreate.documents.editing.versions import Author
from cocreate.documents.files.access import MEMBER_AUTH
from cocreate.documents.files.uploads import read_upload
from cocreate.documents.importing import actions
from cocreate.documents.models import Document
from cocreate.projects.actions import find_project
from cocreate.projects.roles import EDITOR, may_edit
from cocreate.web.http import SignedInRequest

router = Router(tags=["files"], auth=MEMBER_AUTH)


class HtmlIn(Schema):
    html: str


class MarkdownOut(Schema):
    text: str


@router.post("/projects/{project_id}/documents/import", response={201: DocumentOut})
def import_document(
    request: SignedInRequest,
    project_id: UUID,
    file: File[UploadedFile],
    kind: Form[Document.Kind | None] = None,
) -> Document:
    """Markdown, text, docx, HTML, PDF or source code. `kind=code` takes HTML as source."""
    return actions.import_file(
        project=find_project(request.user, project_id, role=EDITOR),
        author=Author(request.user),
        upload=read_upload(file),
        as_code=kind == Document.Kind.CODE,
    )


@router.post("/projects/{project_id}/markdown", response=MarkdownOut)
def convert_html(request: SignedInRequest, project_id: UUID, body: HtmlIn) -> MarkdownOut:
    """Pasted HTML as Markdown. Images embedded in it are stored with the project, but a viewer's are left out."""
    project = find_project(request.user, project_id)
    with_images = may_edit(request.user, project.pk)
    return MarkdownOut(text=actions.paste_html(project=project, html=body.html, with_images=with_images))
