"""Which of a document's texts a file was made from, and what that text has that the file cannot say."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime
from functools import cache
from io import BytesIO
from typing import NamedTuple

from django.utils.translation import gettext as _

from cocreate.documents.files.images import (
    ADDRESS,
    FORMATS,
    MAX_MEGAPIXELS,
    NewImages,
    bytes_of,
    own_image,
    url_of,
)
from cocreate.documents.importing.conversion import Conversion
from cocreate.documents.importing.markdown_inlines import MarkdownStyle
from cocreate.documents.importing.to_markdown import Conventions, ImageAddresses
from cocreate.documents.models import Document
from cocreate.errors import Refusal
from cocreate.text.diff import WORD

MOST_VERSIONS = 300
# A text of fewer words may well have been rewritten whole.
SHORT_TEXT = 50
LEAST_IN_COMMON = 0.4
THUMBNAIL = (24, 24)
# Of 255, for any pixel of a thumbnail.
MOST_DIFFERENCE = 12


class BaseVersion(NamedTuple):
    text: str
    # It cannot have been exported before this.
    since: datetime


def named_version(document: Document, conversion: Conversion) -> BaseVersion | None:
    """The one that the export wrote into the file's properties."""
    key, number = (conversion.properties.get(f"cocreate-{name}", "") for name in ("document", "version"))
    if key != str(document.pk) or not re.fullmatch("[0-9]{1,9}", number):
        return None
    found = document.versions.filter(number=int(number)).values_list("text", "created_at").first()
    return BaseVersion(*found) if found else None


def nearest_version(document: Document, text: str, conversion: Conversion) -> BaseVersion:
    """The one with the fewest other words than `text`, and of those the newest."""
    lines = Counter(map(str.strip, text.split("\n")))

    @cache
    def words_in(line: str) -> list[str]:
        return [word for word in WORD.findall(line) if word.isalnum()]

    def words(lines: Counter[str]) -> Counter[str]:
        return Counter(word for line in lines.elements() for word in words_in(line))

    def distance(version: BaseVersion) -> int:
        own = Counter(map(str.strip, version.text.split("\n")))
        difference = words(own - lines)
        difference.subtract(words(lines - own))
        return sum(map(abs, difference.values()))

    versions = document.versions.values_list("text", "created_at")[:MOST_VERSIONS].iterator(chunk_size=5)
    nearest = min(
        (BaseVersion(*each) for each in versions), key=distance, default=BaseVersion("", document.created_at)
    )
    own, theirs = words(Counter(map(str.strip, nearest.text.split("\n")))), words(lines)
    sizes = own.total(), theirs.total()
    if min(sizes) > SHORT_TEXT and 2 * (own & theirs).total() < LEAST_IN_COMMON * sum(sizes):
        message = _(
            "%(what)s has too little in common with “%(name)s” to be a copy of it. Import it as a new document instead."
        )
        raise Refusal(message % {"what": conversion.what, "name": document.name})
    return nearest


def conventions_of(text: str, today: str) -> Conventions:
    def usual(pattern: str, default: str) -> str:
        return next(iter(Counter(re.findall(pattern, text)).most_common(1)), (default,))[0]

    style = MarkdownStyle(
        bullet=usual(r"(?m)^ *([-*+]) +[^-*\s]", "-"),
        emphasis=usual(r"(?<![\w*\\])([*_])[^\W_]", "*"),
        strong=usual(r"(?<![\w*\\])(\*\*|__)[^\W_]", "**"),
        indent=4 if len(usual(r"(?m)^[-*+] .*\n+( {2,4}|\t)[-*+\d]", "  ").expandtabs(4)) == 4 else 2,
        line_break="  \n" if "  \n" in text else "\n",
    )
    notes = dict(re.findall(r"(?m)^ {0,3}\[\^([^]\s]+)\]: *(.*)", text))
    references = re.findall(r"(?<!\\)\[\^([^]\s]+)\]", re.sub(r"(?m)^ {0,3}\[\^[^]\s]+\]:", "", text))
    taken = frozenset(re.findall(r"\[\^([^]\s]+)\]", text + today))
    return Conventions(style, [(label, notes[label]) for label in references if label in notes], taken)


class KnownImageAddresses(ImageAddresses):
    """Gives an image that the text shows already its old address, though a program may have compressed it again."""

    def __init__(self, images: NewImages, text: str) -> None:
        super().__init__(images)
        shown = filter(None, (own_image(images.project, found[0]) for found in ADDRESS.finditer(text)))
        self.addresses = {bytes_of(image): url_of(image) for image in set(shown)}
        self.known = list(self.addresses)
        self.thumbnail = cache(_thumbnail)

    def stored(self, images: NewImages, data: bytes) -> str | None:
        likest = min(self.known, key=lambda known: self._difference(known, data), default=None)
        is_known = likest and self._difference(likest, data) <= MOST_DIFFERENCE
        return self.addresses[likest] if likest and is_known else images.address_for(data)

    def _difference(self, known: bytes, data: bytes) -> int:
        pixels = zip(self.thumbnail(known), self.thumbnail(data), strict=False)
        return max((abs(one - other) for one, other in pixels), default=255)


def _thumbnail(data: bytes) -> bytes:
    import PIL.Image
    import PIL.ImageOps

    with (
        suppress(OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError),
        PIL.Image.open(BytesIO(data), formats=FORMATS) as picture,
    ):
        if picture.width * picture.height <= MAX_MEGAPIXELS * 1_000_000:
            small = PIL.ImageOps.exif_transpose(picture).convert("RGBA").resize(THUMBNAIL)
            return PIL.Image.alpha_composite(PIL.Image.new("RGBA", THUMBNAIL, "white"), small).tobytes()
    return b""
