from typing import Literal
from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from ninja import File, Query, Router, Schema, UploadedFile

from cocreate.documents.actions import find_document
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.files import exporting, images
from cocreate.documents.files.access import MEMBER_AUTH
from cocreate.documents.files.to_html import CONTENT_POLICY
from cocreate.documents.files.uploads import read_upload
from cocreate.projects.actions import find_project
from cocreate.projects.roles import EDITOR
from cocreate.web.http import SignedInRequest

router = Router(tags=["files"], auth=MEMBER_AUTH)


class ImageOut(Schema):
    id: UUID
    url: str


@router.post("/projects/{project_id}/images", response={201: ImageOut})
def add_image(request: SignedInRequest, project_id: UUID, file: File[UploadedFile]) -> ImageOut:
    """PNG, JPEG, GIF or WebP. A document shows it with `![description](url)`."""
    image = images.add_image(
        project=find_project(request.user, project_id, role=EDITOR), upload=read_upload(file)
    )
    return ImageOut(id=image.pk, url=images.url_of(image))


@router.get("/images/{image_id}")
def get_image(request: SignedInRequest, image_id: UUID) -> HttpResponse:
    image = images.find_image(request.user, image_id)
    headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "private, max-age=86400"}
    # Not a FileResponse: under ASGI that is read whole too, with a warning.
    return HttpResponse(images.bytes_of(image), content_type=image.content_type, headers=headers)


@router.get("/documents/{document_id}/export")
def export_document(
    request: SignedInRequest, document_id: UUID, format: Literal["md", "docx", "html", "print", "rich"] = "md"
) -> HttpResponse:
    """`print` is the HTML shown inline. `rich` is a fragment with inline styles, for the clipboard."""
    return _send(exporting.export_document(find_document(request.user, document_id), format), format)


@router.get("/projects/{project_id}/export")
def export_project(
    request: SignedInRequest,
    project_id: UUID,
    document: Query[list[UUID]] = [],  # noqa: B006
    format: Literal["md", "docx", "html", "print", "zip"] = "md",
) -> HttpResponse:
    """Each `document` in the order given, or else all: one file with contents, or a zip of Markdown files."""
    project = find_project(request.user, project_id)
    save_typing(project.pk)
    return _send(exporting.export_project(project, document, format), format)


def _send(export: exporting.Export, format: str) -> HttpResponse:
    headers = {
        "Content-Disposition": content_disposition_header(format not in ("print", "rich"), export.name),
        "Content-Security-Policy": CONTENT_POLICY,
        "X-Frame-Options": "SAMEORIGIN" if format == "print" else "DENY",
        "Cache-Control": "no-store",
    }
    return HttpResponse(export.content, content_type=export.content_type, headers=headers)
