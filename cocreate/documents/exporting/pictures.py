"""The pictures of an export. pandoc gets a placeholder of one pixel for each, since it is slow over large ones."""

import base64
import struct
from contextlib import suppress
from io import BytesIO
from typing import NamedTuple

from django.utils.translation import gettext as _

from cocreate.documents.files.images import bytes_of
from cocreate.documents.files.uploads import MEGABYTE
from cocreate.documents.models import Image
from cocreate.errors import Refusal

# In HTML an image is embedded again for each use, so a short text could otherwise fill the memory.
MAX_EMBEDDED_MEGABYTES = 128
MAX_MEGABYTES = 512
# 160 by 215 mm, which fits within the margins of A4 and of Letter.
WIDEST, TALLEST = 604.7, 812.6
# What Pillow raises for a damaged part of a picture.
FLAWS = (OSError, SyntaxError, ValueError, TypeError, struct.error)


class Picture(NamedTuple):
    """`width` and `height` are its size on the page, in pixels of which 96 make an inch."""

    name: str
    data: bytes
    width: float
    height: float
    placeholder: bytes

    @property
    def content_type(self) -> str:
        return "image/png" if self.name.endswith(".png") else "image/jpeg"


def data_address(content_type: str, data: bytes) -> str:
    return f"data:{content_type};base64,{base64.b64encode(data).decode()}"


def too_large(title: str, megabytes: int) -> Refusal:
    message = _("The images in “%(name)s” come to more than %(limit)d MB. Export it as a zip instead.")
    return Refusal(message % {"name": title, "limit": megabytes})


def _is_flawed(data: bytes) -> bool:
    """A browser shows a PNG with a wrong checksum or without its end, but Typst refuses it."""
    import PIL.Image

    try:
        PIL.Image.open(BytesIO(data)).verify()
    except FLAWS:
        return True
    return data.startswith(b"\x89PNG") and not data.endswith(b"IEND\xaeB`\x82")


class Pictures(dict[str, Picture]):
    """By name, which is the address that each has in the tree."""

    def __init__(self, title: str) -> None:
        self.title, self.size = title, 0
        self.stored: dict[Image, Picture] = {}

    def of(self, image: Image) -> Picture:
        if image not in self.stored:
            self.stored[image] = self.add(bytes_of(image))
        return self.stored[image]

    def add(self, data: bytes, *, density: float = 1) -> Picture:
        """`density` is how many of its pixels make one on the page."""
        import PIL.Image
        import PIL.ImageOps

        picture: PIL.Image.Image = PIL.Image.open(BytesIO(data))
        format = "JPEG" if picture.format in ("JPEG", "MPO") else "PNG"
        # Word reads no WebP and ignores a photo's rotation tag. Its other tags can say where it was taken.
        has_tags = {"exif", "xmp"} & picture.info.keys()
        if picture.format != format or picture.mode == "CMYK" or has_tags or _is_flawed(data):
            with suppress(*FLAWS):
                picture = PIL.ImageOps.exif_transpose(picture)
            output = BytesIO()
            (picture.convert("RGB") if format == "JPEG" else picture).save(output, format, quality=92)
            data = output.getvalue()
        self.size += len(data)
        if self.size > MAX_MEGABYTES * MEGABYTE:
            raise too_large(self.title, MAX_MEGABYTES)
        name = f"picture-{len(self) + 1}.{format.lower()}"
        scale = min(1 / density, WIDEST / picture.width, TALLEST / picture.height)
        PIL.Image.new("RGB", (1, 1)).save(pixel := BytesIO(), format)
        self[name] = Picture(
            name, data, picture.width * scale, picture.height * scale, pixel.getvalue() + name.encode()
        )
        return self[name]

    def put_back(self, parts: dict[str, bytes]) -> None:
        """Replaces the placeholders among the parts of a zip."""
        real = {picture.placeholder: picture.data for picture in self.values()}
        parts.update({name: real[data] for name, data in parts.items() if data in real})
