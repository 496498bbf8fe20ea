from typing import Literal
from uuid import UUID

from django.http import HttpResponse
from django.template.defaultfilters import filesizeformat
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from ninja import Field, File, Query, Router, Schema, UploadedFile

from cocreate.documents.actions import find_document
from cocreate.documents.converters import downloads
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.exporting import actions, export_settings
from cocreate.documents.exporting.writers.html import CONTENT_POLICY
from cocreate.documents.files import images
from cocreate.documents.files.auth import MEMBER_AUTH
from cocreate.documents.files.uploads import read_upload
from cocreate.documents.models import ExportSettings
from cocreate.projects.actions import find_project
from cocreate.projects.roles import EDITOR
from cocreate.web.http import SignedInRequest

router = Router(tags=["files"], auth=MEMBER_AUTH)


class SettingsIn(Schema):
    paper: ExportSettings.Paper | None = None
    author: str | None = None
    language: str | None = Field(None, description="A code such as `fr-CA`. If empty, the script decides.")


class SettingsOut(Schema):
    paper: ExportSettings.Paper
    author: str
    language: str
    cover_id: UUID | None
    word_template_name: str


class DownloadOut(Schema):
    text: str = Field(description="Empty while nothing is being downloaded.")
    fraction: float | None = None


@router.get("/documents/{document_id}/export")
def export_document(
    request: SignedInRequest,
    document_id: UUID,
    format: Literal["md", "docx", "pdf", "epub", "odt", "html", "print", "rich"] = "md",
    marks: bool = False,
    paper: ExportSettings.Paper | None = None,
    images: bool = False,
    book: bool = False,
) -> HttpResponse:
    """`print` is the HTML shown inline. `rich` is a fragment with inline styles, for the clipboard.

    `marks` puts suggestions and comments into a docx. With `images`, Markdown that shows any comes as a zip.
    `book` adds the cover, a title page and contents.
    """
    options = actions.Options(format, paper, marks, images)
    return _send(
        actions.export_document(find_document(request.user, document_id), options, as_book=book), format
    )


@router.get("/projects/{project_id}/export")
def export_project(
    request: SignedInRequest,
    project_id: UUID,
    document: Query[list[UUID]] = [],  # noqa: B006
    format: Literal["md", "docx", "pdf", "epub", "odt", "html", "print", "zip"] = "md",
    marks: bool = False,
    paper: ExportSettings.Paper | None = None,
    images: bool = False,
) -> HttpResponse:
    """Each `document` in the order given, or else all: one book with contents, or a zip of Markdown files."""
    project = find_project(request.user, project_id)
    save_typing(project.pk)
    options = actions.Options(format, paper, marks, images)
    return _send(actions.export_project(project, document, options), format)


def _send(export: actions.Export, format: str) -> HttpResponse:
    headers = {
        "Content-Disposition": content_disposition_header(format not in ("print", "rich"), export.name),
        "Content-Security-Policy": CONTENT_POLICY,
        "X-Frame-Options": "SAMEORIGIN" if format == "print" else "DENY",
        "Cache-Control": "no-store",
    }
    return HttpResponse(export.content, content_type=export.content_type, headers=headers)


@router.get("/projects/{project_id}/export-settings", response=SettingsOut)
def get_export_settings(request: SignedInRequest, project_id: UUID) -> ExportSettings:
    return export_settings.settings_of(find_project(request.user, project_id))


@router.patch("/projects/{project_id}/export-settings", response=SettingsOut)
def change_export_settings(request: SignedInRequest, project_id: UUID, body: SettingsIn) -> ExportSettings:
    return export_settings.change_settings(
        project=find_project(request.user, project_id, role=EDITOR), **body.dict()
    )


@router.post("/projects/{project_id}/cover", response=SettingsOut)
def set_cover(request: SignedInRequest, project_id: UUID, file: File[UploadedFile]) -> ExportSettings:
    """PNG, JPEG, GIF or WebP."""
    project = find_project(request.user, project_id, role=EDITOR)
    return export_settings.set_cover(
        project=project, image=images.add_image(project=project, upload=read_upload(file))
    )


@router.delete("/projects/{project_id}/cover", response={204: None})
def remove_cover(request: SignedInRequest, project_id: UUID) -> None:
    export_settings.set_cover(project=find_project(request.user, project_id, role=EDITOR), image=None)


@router.post("/projects/{project_id}/word-template", response=SettingsOut)
def set_word_template(request: SignedInRequest, project_id: UUID, file: File[UploadedFile]) -> ExportSettings:
    """A docx or dotx, whose styles, page, headers and footers the project's Word files take."""
    project = find_project(request.user, project_id, role=EDITOR)
    return export_settings.set_word_template(project=project, upload=read_upload(file))


@router.delete("/projects/{project_id}/word-template", response={204: None})
def remove_word_template(request: SignedInRequest, project_id: UUID) -> None:
    export_settings.set_word_template(
        project=find_project(request.user, project_id, role=EDITOR), upload=None
    )


@router.get("/projects/{project_id}/converter-download", response=DownloadOut)
def download_progress(request: SignedInRequest, project_id: UUID) -> DownloadOut:
    """How far the server is with fetching pandoc or a font, which an import or export may be waiting for."""
    if not (progress := downloads.progress()):
        return DownloadOut(text="")
    name = progress.name if progress.name == "pandoc" else _("a font")
    if not progress.total:
        return DownloadOut(text=_("Starting the download of %(name)s, once only") % {"name": name})
    sizes = {"name": name, "done": filesizeformat(progress.done), "total": filesizeformat(progress.total)}
    text = _("Downloading %(name)s, once only: %(done)s of %(total)s") % sizes
    return DownloadOut(text=text, fraction=progress.done / progress.total)
