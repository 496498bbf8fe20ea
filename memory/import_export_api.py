from typing import Literal
from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from ninja import File, Router, UploadedFile

from cocreate.documents.files.auth import MEMBER_AUTH
from cocreate.documents.files.uploads import read_upload
from cocreate.projects.actions import find_project
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR
from cocreate.web.http import SignedInRequest
from memory.import_export import Imported, export_memories, import_memories

router = Router(tags=["memories"], auth=MEMBER_AUTH)

Format = Literal["md", "json"]
TYPES = {"md": "text/markdown; charset=utf-8", "json": "application/json"}


def _file(request: SignedInRequest, project: Project | None, format: Format) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"memories.{format}")}
    text = export_memories(user=request.user, project=project, format=format)
    return HttpResponse(text, content_type=TYPES[format], headers=headers)


@router.get("/projects/{project_id}/memories/export")
def export_project_memories(
    request: SignedInRequest, project_id: UUID, format: Format = "md"
) -> HttpResponse:
    return _file(request, find_project(request.user, project_id), format)


@router.get("/memories/export")
def export_global_memories(request: SignedInRequest, format: Format = "md") -> HttpResponse:
    return _file(request, None, format)


@router.post("/projects/{project_id}/memories/import", response={201: Imported})
def import_project_memories(request: SignedInRequest, project_id: UUID, file: File[UploadedFile]) -> Imported:
    """JSON as exported, or Markdown or text with one memory to an item or line, under any headings."""
    project = find_project(request.user, project_id, role=EDITOR)
    return import_memories(user=request.user, project=project, upload=read_upload(file))


@router.post("/memories/import", response={201: Imported})
def import_global_memories(request: SignedInRequest, file: File[UploadedFile]) -> Imported:
    return import_memories(user=request.user, project=None, upload=read_upload(file))
