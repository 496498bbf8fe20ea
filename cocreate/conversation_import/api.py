from typing import IO, cast
from uuid import UUID

from ninja import Field, File, Form, Router, Schema, UploadedFile

from cocreate.conversation_import import uploads
from cocreate.conversation_import.export_files import conversations_in
from cocreate.conversation_import.importing import Report, import_conversations
from cocreate.documents.files.auth import MEMBER_AUTH
from cocreate.projects.actions import find_project
from cocreate.projects.roles import EDITOR
from cocreate.web.http import SignedInRequest

router = Router(tags=["conversations"], auth=MEMBER_AUTH)


class PickedIn(Schema):
    conversations: list[str] | None = Field(None, description="Their ids in the export. By default, all.")
    documents: bool = Field(True, description="Whether canvases and artifacts become documents.")


@router.post("/projects/{project_id}/conversations/import", response={201: Report})
def import_export_file(
    request: SignedInRequest,
    project_id: UUID,
    file: File[UploadedFile],
    conversation: Form[list[str]] = [],  # noqa: B006
    documents: Form[bool] = True,
) -> Report:
    """The export of ChatGPT, Claude or Open WebUI, as a zip or JSON. Each `conversation` by its id there, or else all."""
    project = find_project(request.user, project_id, role=EDITOR)
    found = conversations_in(cast(IO[bytes], file.file), file.name or "")
    return import_conversations(
        user=request.user, project=project, found=found, ids=conversation or None, with_documents=documents
    )


@router.post("/projects/{project_id}/conversation-uploads", response={201: uploads.Contents})
def upload_conversations(
    request: SignedInRequest, project_id: UUID, file: File[UploadedFile]
) -> uploads.Contents:
    """Lists the export's conversations, and keeps them for an hour. Nothing is imported yet."""
    project = find_project(request.user, project_id, role=EDITOR)
    sent = cast(IO[bytes], file.file)
    return uploads.keep_upload(user=request.user, project=project, file=sent, name=file.name or "")


@router.post("/conversation-uploads/{upload_id}/import", response={201: Report})
def import_uploaded_conversations(request: SignedInRequest, upload_id: UUID, body: PickedIn) -> Report:
    upload = uploads.find_upload(request.user, upload_id)
    project = find_project(request.user, upload.member.project_id, role=EDITOR)
    found = uploads.kept_conversations(upload, body.conversations)
    return import_conversations(
        user=request.user, project=project, found=found, ids=body.conversations, with_documents=body.documents
    )


@router.delete("/conversation-uploads/{upload_id}", response={204: None})
def delete_upload(request: SignedInRequest, upload_id: UUID) -> None:
    uploads.find_upload(request.user, upload_id).delete()
