from typing import IO, cast
from uuid import UUID

from ninja import Field, File, Form, Router, Schema, UploadedFile

from cocreate.documents.actions import find_document
from cocreate.documents.api import DocumentOut
from cocreate.documents.editing.versions import Author
from cocreate.documents.files.auth import MEMBER_AUTH
from cocreate.documents.files.names import split_name
from cocreate.documents.files.uploads import read_upload
from cocreate.documents.importing import actions
from cocreate.documents.importing.feedback.edited_copy import take_back
from cocreate.documents.importing.notes_zip import import_notes
from cocreate.documents.models import Document
from cocreate.projects.actions import find_project
from cocreate.projects.roles import EDITOR, may_edit, require_role
from cocreate.web.http import SignedInRequest

router = Router(tags=["files"], auth=MEMBER_AUTH)


class HtmlIn(Schema):
    html: str


class MarkdownOut(Schema):
    text: str
    warnings: list[str]


class ImportedOut(DocumentOut):
    warnings: list[str] = Field(description="What the file held that the document does not.")


class NewDocumentOut(Schema):
    id: UUID
    name: str


class NewDocumentsOut(ImportedOut):
    documents: list[NewDocumentOut] = Field(
        description="All that were made. A zip or a split text makes several."
    )


class TakenBackOut(ImportedOut):
    suggestions_added: int
    comments_added: int


def _with_results(document: Document, **results: object) -> Document:
    vars(document).update(results)
    return document


@router.post("/projects/{project_id}/documents/import", response={201: NewDocumentsOut})
def import_document(
    request: SignedInRequest,
    project_id: UUID,
    file: File[UploadedFile],
    kind: Form[Document.Kind | None] = None,
    split: Form[bool] = False,
    tidy: Form[bool] = False,
) -> Document:
    """Markdown, text, docx, ODT, RTF, EPUB, LaTeX, HTML, PDF or source code. `kind=code` takes HTML or LaTeX as source.

    Tracked changes become suggestions, and comments stay comments. `split` makes a document of each chapter, as
    happens unasked to a text that is too long for one, and `tidy` is as in a split. Of several documents, it gives the first.
    """
    project, author = find_project(request.user, project_id, role=EDITOR), Author(request.user)
    if split_name(name := file.name or "")[1] == ".zip":
        made, warnings = import_notes(
            project=project, author=author, file=cast(IO[bytes], file.file), name=name
        )
    else:
        upload, as_code = read_upload(file), kind == Document.Kind.CODE
        made, warnings = actions.import_file(
            project=project, author=author, upload=upload, as_code=as_code, split=split, tidy=tidy
        )
    return _with_results(made[0], warnings=warnings, documents=made)


@router.post("/documents/{document_id}/import", response=TakenBackOut)
def take_back_file(request: SignedInRequest, document_id: UUID, file: File[UploadedFile]) -> Document:
    """An edited copy as docx, ODT or text. Its changes become suggestions and its comments comments. The text stays."""
    document = find_document(request.user, document_id)
    require_role(request.user, document.project_id, EDITOR)
    document, added, warnings = take_back(document=document, upload=read_upload(file))
    return _with_results(
        document, warnings=warnings, suggestions_added=added.suggestions, comments_added=added.comments
    )


@router.post("/projects/{project_id}/markdown", response=MarkdownOut)
def convert_html(request: SignedInRequest, project_id: UUID, body: HtmlIn) -> MarkdownOut:
    """Pasted HTML as Markdown. Images embedded in it are stored with the project, but a viewer's are left out."""
    project = find_project(request.user, project_id)
    with_images = may_edit(request.user, project.pk)
    text, warnings = actions.paste_html(project=project, html=body.html, with_images=with_images)
    return MarkdownOut(text=text, warnings=warnings)
