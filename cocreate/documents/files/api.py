"""Routes for images and attachments."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from ninja import Field, File, Router, Schema, UploadedFile
from ninja.pagination import paginate

from cocreate.db.rows import find
from cocreate.documents.files import attachments, images
from cocreate.documents.files.auth import MEMBER_AUTH
from cocreate.documents.files.uploads import read_upload
from cocreate.documents.models import Attachment
from cocreate.projects.actions import find_project
from cocreate.projects.roles import EDITOR
from cocreate.web.http import SignedInRequest
from modes.actions import modes_of

router = Router(tags=["attachments"], auth=MEMBER_AUTH)


class ImageOut(Schema):
    id: UUID
    url: str


@router.post("/projects/{project_id}/images", response={201: ImageOut}, tags=["files"])
def add_image(request: SignedInRequest, project_id: UUID, file: File[UploadedFile]) -> ImageOut:
    """PNG, JPEG, GIF or WebP. A document shows it with `![description](url)`."""
    image = images.add_image(
        project=find_project(request.user, project_id, role=EDITOR), upload=read_upload(file)
    )
    return ImageOut(id=image.pk, url=images.url_of(image))


@router.get("/images/{image_id}", tags=["files"])
def get_image(request: SignedInRequest, image_id: UUID) -> HttpResponse:
    image = images.find_image(request.user, image_id)
    headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "private, max-age=86400"}
    # Not a FileResponse: under ASGI that is read whole too, with a warning.
    return HttpResponse(images.bytes_of(image), content_type=image.content_type, headers=headers)


class AttachmentOut(Schema):
    id: UUID
    name: str
    image_id: UUID | None
    conversation_id: UUID | None = Field(description="The conversation that it is private to, if it is.")


class UploadedOut(AttachmentOut):
    warnings: list[str] = Field(description="What the file held that the attachment does not.")


class Destination(Schema):
    conversation_id: UUID


class AttachedTextOut(AttachmentOut):
    text: str


@router.get("/projects/{project_id}/attachments", response=list[AttachmentOut])
@paginate
def list_attachments(
    request: SignedInRequest, project_id: UUID, conversation_id: UUID | None = None
) -> QuerySet[Attachment]:
    """The project's, and with one of your conversations also those that are private to it."""
    project = find_project(request.user, project_id)
    attachments.own_conversation(request.user, project, conversation_id)
    return attachments.attachments_in(project, conversation_id).defer("text")


@router.post("/projects/{project_id}/attachments", response={201: UploadedOut})
def attach(
    request: SignedInRequest, project_id: UUID, file: File[UploadedFile], conversation_id: UUID | None = None
) -> Attachment:
    """Any file that can be imported, or an image. Send its id to the chat route in `attachments`.

    With one of your conversations, it is private to that, and is deleted with it.
    """
    project = find_project(request.user, project_id, role=EDITOR)
    conversation = attachments.own_conversation(request.user, project, conversation_id)
    return attachments.attach(project=project, upload=read_upload(file), conversation=conversation)


@router.get("/modes/{mode_id}/files", response=list[AttachmentOut])
@paginate
def list_reference_files(request: SignedInRequest, mode_id: UUID) -> QuerySet[Attachment]:
    return find(modes_of(request.user), pk=mode_id).reference_files.defer("text")


@router.post("/modes/{mode_id}/files", response={201: UploadedOut})
def add_reference_file(request: SignedInRequest, mode_id: UUID, file: File[UploadedFile]) -> Attachment:
    mode = find(modes_of(request.user), pk=mode_id)
    return attachments.add_reference_file(user=request.user, mode=mode, upload=read_upload(file))


@router.get("/attachments/{attachment_id}", response=AttachedTextOut)
def get_attachment(request: SignedInRequest, attachment_id: UUID) -> Attachment:
    return attachments.find_attachment(request.user, attachment_id)


@router.post("/attachments/{attachment_id}/share", response=AttachmentOut)
def share_attachment(request: SignedInRequest, attachment_id: UUID) -> Attachment:
    """Make a private one the project's."""
    attachment = attachments.find_attachment(request.user, attachment_id)
    return attachments.move_attachment(user=request.user, attachment=attachment, conversation_id=None)


@router.post("/attachments/{attachment_id}/move", response=AttachmentOut)
def move_attachment(request: SignedInRequest, attachment_id: UUID, body: Destination) -> Attachment:
    """Take a private one to another of your conversations in its project."""
    attachment = attachments.find_attachment(request.user, attachment_id)
    return attachments.move_attachment(
        user=request.user, attachment=attachment, conversation_id=body.conversation_id
    )


@router.delete("/attachments/{attachment_id}", response={204: None})
def remove_attachment(request: SignedInRequest, attachment_id: UUID) -> None:
    attachments.remove_attachment(
        user=request.user, attachment=attachments.find_attachment(request.user, attachment_id)
    )
