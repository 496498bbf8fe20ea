from typing import IO, cast
from uuid import UUID

from django.http import StreamingHttpResponse
from ninja import Field, File, Router, UploadedFile

from cocreate.documents.files.auth import MEMBER_AUTH
from cocreate.documents.files.names import safe_name
from cocreate.projects.actions import find_project
from cocreate.projects.api import ProjectOut
from cocreate.projects.models import Project
from cocreate.user_data.archive.exporting import export_project
from cocreate.user_data.archive.importing import import_project
from cocreate.user_data.views import zip_response
from cocreate.web.http import SignedInRequest

router = Router(tags=["projects"], auth=MEMBER_AUTH)


class ImportedProjectOut(ProjectOut):
    warnings: list[str] = Field(description="What was left out.")


@router.get("/projects/{project_id}/archive")
def export_archive(
    request: SignedInRequest, project_id: UUID, private: bool = False
) -> StreamingHttpResponse:
    """The whole project as a zip for another studio. With `private`, also the memories, quotations and reviews that only you see."""
    project = find_project(request.user, project_id)
    file = export_project(user=request.user, project=project, private=private)
    return zip_response(file, safe_name(project.name, ".cocreate.zip"))


@router.post("/projects/import", response={201: ImportedProjectOut})
def import_archive(request: SignedInRequest, file: File[UploadedFile]) -> Project:
    """Makes a new project of yours from an archive."""
    project, warnings = import_project(
        user=request.user, file=cast(IO[bytes], file.file), name=file.name or ""
    )
    project.warnings = warnings  # type: ignore[attr-defined]
    return project
