"""The routes that export or delete a user's own data and that move a project, and the form for deleting."""

import asyncio
from collections.abc import AsyncIterator
from typing import IO, cast
from uuid import UUID

from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from ninja import Field, File, Router, UploadedFile

from cocreate.accounts.api import CurrentPasswordIn
from cocreate.documents.files.auth import MEMBER_AUTH
from cocreate.documents.files.names import safe_name
from cocreate.projects.actions import find_project
from cocreate.projects.api import ProjectOut
from cocreate.projects.models import Project
from cocreate.user_data.account_export import export_account
from cocreate.user_data.archive.exporting import export_project
from cocreate.user_data.archive.importing import import_project
from cocreate.user_data.deletion import delete_own_account
from cocreate.web.http import SignedInRequest

router = Router(tags=["account"])
archive_router = Router(tags=["projects"], auth=MEMBER_AUTH)


class DeletionIn(CurrentPasswordIn):
    username: str = Field(description="Your own, to show that you mean it.")


@router.get("/account/export")
def export_data(request: SignedInRequest) -> StreamingHttpResponse:
    """A zip of your projects, conversations, memories and settings."""
    return _download(export_account(request.user), "cocreate.zip")


def _download(file: IO[bytes], name: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "no-store"}
    return StreamingHttpResponse(_blocks(file), content_type="application/zip", headers=headers)


async def _blocks(file: IO[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, a FileResponse would read the whole file first."""
    with file:
        while block := await asyncio.to_thread(file.read, 1 << 16):
            yield block


@router.post("/account/delete", response={204: None})
def delete_account(request: SignedInRequest, body: DeletionIn) -> None:
    """For good, with the projects that only you are in. A shared project's last owner gets 409."""
    delete_own_account(request, **body.model_dump())


@require_POST
def delete_account_form(request: SignedInRequest) -> HttpResponse:
    sent = request.POST
    delete_own_account(request, username=sent.get("username", ""), password=sent.get("password", ""))
    logout(request)
    messages.success(request, _("Your account is deleted."))
    return redirect("login")


class ImportedProjectOut(ProjectOut):
    warnings: list[str] = Field(description="What was left out.")


@archive_router.get("/projects/{project_id}/archive")
def export_archive(
    request: SignedInRequest, project_id: UUID, private: bool = False
) -> StreamingHttpResponse:
    """The whole project as a zip for another studio. With `private`, also the memories, quotations and reviews that only you see."""
    project = find_project(request.user, project_id)
    file = export_project(user=request.user, project=project, private=private)
    return _download(file, safe_name(project.name, ".cocreate.zip"))


@archive_router.post("/projects/import", response={201: ImportedProjectOut})
def import_archive(request: SignedInRequest, file: File[UploadedFile]) -> Project:
    """Makes a new project of yours from an archive."""
    project, warnings = import_project(
        user=request.user, file=cast(IO[bytes], file.file), name=file.name or ""
    )
    project.warnings = warnings  # type: ignore[attr-defined]
    return project


urlpatterns = [path("settings/account/delete", delete_account_form, name="delete-account")]
