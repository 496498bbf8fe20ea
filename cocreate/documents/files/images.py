"""The images that are stored with a project."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BytesIO
from uuid import UUID

from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.rows import find
from cocreate.documents.files.uploads import Upload
from cocreate.documents.models import Image
from cocreate.errors import NotFound, Refusal
from cocreate.projects.actions import projects_of
from cocreate.projects.models import Project

FORMATS = ["PNG", "JPEG", "GIF", "WEBP"]
MAX_MEGAPIXELS = 64
# Copying from a browser puts the studio's own host in front of the path.
ADDRESS = re.compile(
    r"(?:https?://[\w.:\[\]-]+)?/api/v1/images/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
)


def url_of(image: Image) -> str:
    return f"/api/v1/images/{image.pk}"


def file_name_of(image: Image) -> str:
    return f"{image.pk}.{image.content_type.removeprefix('image/')}"


def bytes_of(image: Image) -> bytes:
    with image.file.open("rb") as file:
        data: bytes = file.read()
    return data


def shrunk(image: Image) -> bytes:
    """As a JPEG of a size that every model that sees will take."""
    import PIL.Image
    import PIL.ImageOps

    with PIL.Image.open(BytesIO(bytes_of(_present(image)))) as picture:
        picture.thumbnail((1280, 1280))
        upright = PIL.ImageOps.exif_transpose(picture).convert("RGBA")
    flat, out = PIL.Image.new("RGB", upright.size, "white"), BytesIO()
    flat.paste(upright, mask=upright)
    flat.save(out, "JPEG", quality=88)
    return out.getvalue()


def find_image(user: User, image_id: UUID) -> Image:
    projects = projects_of(user)
    own = Q(project__in=projects) | Q(conversation__user=user, conversation__project__in=projects)
    return _present(find(Image.objects.filter(own), pk=image_id))


def delete_file(instance: Image, **signal: object) -> None:
    """Receives `post_delete`, since most images go by a cascade: from a conversation, a project or a user."""
    transaction.on_commit(partial(instance.file.storage.delete, instance.file.name or ""), robust=True)


def _present(image: Image) -> Image:
    if not _on_disk(image):
        raise NotFound(_("The image's file is missing from the data folder."))
    return image


def own_image(project: Project, address: str) -> Image | None:
    """The image at an address, if it is one of this project's."""
    found = ADDRESS.fullmatch(address)
    image = project.images.filter(pk=found[1]).first() if found else None
    return image if image and _on_disk(image) else None


def add_image(*, project: Project, upload: Upload, conversation_id: UUID | None = None) -> Image:
    """With a conversation, it is that one's alone."""
    images = NewImages(project)
    image = images.add(upload)
    if conversation_id:
        image.project, image.conversation_id = None, conversation_id
    images.save()
    return image


class NewImages:
    """Images that have their addresses at once and are stored later, because a rollback removes no file."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.images: dict[bytes, Image] = {}

    def add(self, upload: Upload) -> Image:
        if upload.data not in self.images:
            self.images[upload.data] = Image(project=self.project, content_type=_verified_type(upload))
        return self.images[upload.data]

    def address_for(self, data: bytes) -> str | None:
        """For an image inside a document, which is still worth importing without it."""
        with suppress(Refusal):
            return url_of(self.add(Upload("", data)))
        return None

    def save(self) -> None:
        with self.saving():
            pass

    @contextmanager
    def saving(self) -> Iterator[None]:
        """A transaction that adds their rows. Their files are stored before it, and removed if it fails."""
        try:
            for data, image in self.images.items():
                image.file.save(file_name_of(image), ContentFile(data), save=False)
            with transaction.atomic():
                Image.objects.bulk_create(self.images.values())
                yield
        except Exception:
            for image in self.images.values():
                image.file.delete(save=False)
            raise


def _on_disk(image: Image) -> bool:
    return bool(image.file.storage.exists(image.file.name or ""))


def _verified_type(upload: Upload) -> str:
    import PIL.Image

    try:
        with PIL.Image.open(BytesIO(upload.data), formats=FORMATS) as picture:
            if picture.width * picture.height > MAX_MEGAPIXELS * 1_000_000:
                raise PIL.Image.DecompressionBombError
            picture.load()
    except PIL.Image.DecompressionBombError as error:
        message = _("“%(name)s” has more than %(limit)d megapixels.")
        raise upload.refusal(message, limit=MAX_MEGAPIXELS) from error
    except PIL.UnidentifiedImageError as error:
        raise upload.refusal(_("“%(name)s” is not a PNG, JPEG, GIF or WebP image.")) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise upload.damaged() from error
    # Phones write JPEG files with a second picture inside, which Pillow calls MPO.
    return "image/jpeg" if picture.format == "MPO" else f"image/{picture.format}".lower()
