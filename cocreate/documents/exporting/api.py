from typing import Literal
from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from ninja import Query, Router

from cocreate.documents.actions import find_document
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.exporting import actions
from cocreate.documents.exporting.to_html import CONTENT_POLICY
from cocreate.documents.files.access import MEMBER_AUTH
from cocreate.projects.actions import find_project
from cocreate.web.http import SignedInRequest

router = Router(tags=["files"], auth=MEMBER_AUTH)


@router.get("/documents/{document_id}/export")
def export_document(
    request: SignedInRequest, document_id: UUID, format: Literal["md", "docx", "html", "print", "rich"] = "md"
) -> HttpResponse:
    """`print` is the HTML shown inline. `rich` is a fragment with inline styles, for the clipboard."""
    return _send(actions.export_document(find_document(request.user, document_id), format), format)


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
    return _send(actions.export_project(project, document, format), format)


def _send(export: actions.Export, format: str) -> HttpResponse:
    headers = {
        "Content-Disposition": content_disposition_header(format not in ("print", "rich"), export.name),
        "Content-Security-Policy": CONTENT_POLICY,
        "X-Frame-Options": "SAMEORIGIN" if format == "print" else "DENY",
        "Cache-Control": "no-store",
    }
    return HttpResponse(export.content, content_type=export.content_type, headers=headers)
