"""A file as Markdown, before and after its tracked changes.

The readers are imported when they are first used, because their libraries are slow to load.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import NamedTuple

from django.utils.translation import gettext as _
from rapidfuzz.distance import Levenshtein

from cocreate.documents.converters.pandoc_tree import Node
from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.documents.feedback.anchors import PositionMap
from cocreate.documents.files.images import NewImages, own_image, url_of
from cocreate.documents.files.names import MARKED_UP, PACKED, PROSE, split_name
from cocreate.documents.files.uploads import Upload
from cocreate.documents.importing.conversion import (
    ANCHOR,
    RESERVED,
    Conversion,
    Trees,
    number_of,
    without_anchors,
)
from cocreate.documents.importing.markdown_blocks import AddressOf, MarkdownWriter, safe_address
from cocreate.documents.importing.markdown_inlines import MarkdownStyle
from cocreate.errors import Refusal
from cocreate.text.diff import changes
from cocreate.text.plain import UNSTORABLE, clean_text

OLD_OFFICE = b"\xd0\xcf\x11\xe0"
LOCAL_IMAGE = re.compile(r"!\[[^][\n]{0,500}\]\((?!https?:|/api/v1/images/)")
Notes = Sequence[tuple[str, str]]


class ParsedFile(NamedTuple):
    conversion: Conversion
    content: str | Trees


class MarkdownText(NamedTuple):
    text: str
    # The position of each anchor, by its number, in the order of the text.
    anchors: dict[int, int] = {}
    # Each footnote's label and text, with its anchors.
    notes: Notes = ()


class ConvertedFile(NamedTuple):
    conversion: Conversion
    original: MarkdownText
    accepted: MarkdownText


class Conventions(NamedTuple):
    """How an existing text is written, so that a file's Markdown differs from it as little as it can."""

    style: MarkdownStyle = MarkdownStyle()
    notes: Notes = ()
    taken_labels: frozenset[str] = frozenset()


class ImageAddresses:
    """Gives each image of a file its address. Without `images`, all are left out."""

    def __init__(self, images: NewImages | None) -> None:
        self.images = images
        self.addresses: dict[bytes, str | None] = {}

    def stored(self, images: NewImages, data: bytes) -> str | None:
        return images.address_for(data)

    def address_of(self, conversion: Conversion, source: str) -> str | None:
        if not self.images:
            conversion.warn(_("Images were left out."))
            return ""
        if source in conversion.pictures:
            if (data := conversion.pictures[source]) not in self.addresses:
                self.addresses[data] = self.stored(self.images, data)
            return self.addresses[data]
        if own := own_image(self.images.project, source):
            return url_of(own)
        address = safe_address(source, "http", "https")
        if not address.lower().startswith(("http", "//")):
            _warn_of_local_images(conversion)
        return address


def _warn_of_local_images(conversion: Conversion) -> None:
    conversion.warn(_("Images that are separate files did not come along. Paste each of them in."))


def open_file(
    upload: Upload, *, as_code: bool = False, with_markup: bool = False, longest: int = MAX_LENGTH
) -> ParsedFile:
    extension, conversion = split_name(upload.name)[1], Conversion(f"“{upload.name}”", with_markup, longest)
    _refuse_other_formats(upload, extension)
    if extension == ".pdf":
        from cocreate.documents.importing.readers.pdf import pdf_to_markdown

        conversion.warn(_("A PDF gives its text alone, without headings, emphasis, tables or images."))
        return ParsedFile(conversion, pdf_to_markdown(upload))
    if extension in PACKED or (extension in MARKED_UP and not as_code):
        from cocreate.documents.importing.readers.formats import read_file

        with _within_depth(conversion):
            return ParsedFile(conversion, read_file(upload, extension, conversion))
    text = upload.text()
    if extension in PROSE and not as_code and LOCAL_IMAGE.search(text):
        _warn_of_local_images(conversion)
    return ParsedFile(conversion, text)


def open_paste(html: str) -> ParsedFile:
    from cocreate.documents.importing.readers.html import read_html

    conversion = Conversion(_("The pasted text"), is_paste=True)
    with _within_depth(conversion):
        return ParsedFile(conversion, Trees(read_html(UNSTORABLE.sub("", html), conversion)))


def as_markdown(
    source: ParsedFile, pictures: ImageAddresses, conventions: Conventions | None = None
) -> ConvertedFile:
    conversion, content = source
    if isinstance(content, str):
        original = MarkdownText(clean_text(content, what=conversion.what, limit=conversion.longest))
        return ConvertedFile(conversion, original, original)
    address_of, conventions = partial(pictures.address_of, conversion), conventions or Conventions()
    with _within_depth(conversion):
        rejected = None
        if content.rejected is not None:
            rejected = _markdown_text(content.rejected, conversion, address_of, conventions)
            conventions = conventions._replace(notes=rejected.notes)
        accepted = _markdown_text(content.accepted, conversion, address_of, conventions)
    return ConvertedFile(conversion, rejected or accepted, accepted)


def require_text(converted: ConvertedFile, upload: Upload) -> ConvertedFile:
    if not (converted.original.text.strip() or converted.accepted.text.strip()):
        raise upload.refusal(_("“%(name)s” is empty."))
    return converted


@contextmanager
def _within_depth(conversion: Conversion) -> Iterator[None]:
    try:
        yield
    except RecursionError as error:
        raise Refusal(
            _("%(what)s is nested too deeply to be converted.") % {"what": conversion.what}
        ) from error


def _markdown_text(
    blocks: list[Node], conversion: Conversion, address_of: AddressOf, conventions: Conventions
) -> MarkdownText:
    order = list(dict.fromkeys(label for label, _text in conventions.notes))

    def write(blocks: list[Node], labels_for: Callable[[list[str]], list[str]]) -> tuple[str, Notes]:
        return MarkdownWriter(conversion, address_of, conventions.style).write(blocks, labels_for, order)

    def cleaned(text: str) -> str:
        return clean_text(
            RESERVED.sub("", UNSTORABLE.sub("", text)), what=conversion.what, limit=conversion.longest
        )

    text, notes = write(blocks, partial(_labels, conventions))
    if not conversion.markup:
        return MarkdownText(cleaned(text), {}, notes)
    # An anchor can change how the words beside it are written, so the text is the one that is written without any.
    parts, labels = ANCHOR.split(text), [label for label, _text in notes]
    text = cleaned(write(without_anchors(blocks), lambda _notes: labels)[0])
    anchored = "".join(parts[::2])
    positions = PositionMap(anchored, text, changes(anchored, text))
    anchors, position, last = {}, 0, 0
    for before, digits in zip(parts[::2], parts[1::2], strict=False):
        position += len(before)
        anchors[number_of(digits)] = last = max(last, positions.place_of_proposal(position, position)[0])
    return MarkdownText(text, anchors, notes)


def _labels(conventions: Conventions, notes: list[str]) -> list[str]:
    """A note keeps the label that it has in the existing text, so that adding one does not change those after it."""
    earlier = [(label, ANCHOR.sub("", text)) for label, text in conventions.notes]
    # One with tracked changes has the same anchors before and after them, whatever is left of its words.
    anchored = {
        found[0]: ANCHOR.sub("", text) for _label, text in conventions.notes if (found := ANCHOR.search(text))
    }
    notes = [
        anchored.get(found[0]) or ANCHOR.sub("", text) if (found := ANCHOR.search(text)) else text
        for text in notes
    ]
    labels = [""] * len(notes)
    for step in Levenshtein.opcodes([text for _label, text in earlier], notes):
        if step.tag in ("equal", "replace"):
            labels[step.dest_start : step.dest_end] = [
                label for label, _text in earlier[step.src_start : step.src_end]
            ]
    # One with words of its own may have moved, with its paragraph.
    counts = Counter(text for _label, text in earlier)
    unique = {text: label for label, text in earlier if counts[text] == 1}
    found_again = {unique.get(text) for text in notes}
    labels = [
        unique.get(text, "" if label in found_again else label)
        for label, text in zip(labels, notes, strict=True)
    ]
    taken = conventions.taken_labels | {label for label, _text in conventions.notes}
    fresh = (str(number) for number in count(1) if str(number) not in taken)
    given: dict[str, str] = {}
    return [
        label if label and given.setdefault(label, text) == text else next(fresh)
        for label, text in zip(labels, notes, strict=True)
    ]


def _refuse_other_formats(upload: Upload, extension: str) -> None:
    is_old_office = upload.data.startswith(OLD_OFFICE)
    # Word keeps a docx that has a password inside a file of the old format.
    if is_old_office and "EncryptedPackage".encode("utf-16-le") in upload.data:
        raise upload.locked()
    if (extension == ".doc" and not upload.data.startswith((b"PK", b"{\\rtf"))) or (
        extension == ".docx" and is_old_office
    ):
        raise upload.refusal(_("“%(name)s” is in Word's old .doc format. Save it as .docx and import that."))
    if extension in (".pages", ".wps"):
        raise upload.refusal(
            _("“%(name)s” is in a format that cannot be read. Save it as .docx and import that.")
        )
