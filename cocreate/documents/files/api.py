from uuid import UUID

from django.http import HttpResponse
from ninja import File, Router, Schema, UploadedFile

from cocreate.documents.files import images
from cocreate.documents.files.access import MEMBER_AUTH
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
