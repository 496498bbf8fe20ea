"""An uploaded Word, OpenDocument or EPUB file, and the XML in it."""

import codecs
import posixpath
import re
from collections.abc import Iterable
from urllib.parse import unquote

from django.utils.translation import gettext as _
from lxml import etree

from cocreate.documents.converters.archives import Element, Oversized, parsed, unzipped
from cocreate.documents.files.uploads import MAX_BYTES, MAX_MEGABYTES, TooLarge, Upload, too_many_tags
from cocreate.documents.importing.conversion import RESERVED

MOST_TAGS = 600_000
MARKUP = re.compile(rb"\s*(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff\x00)?\s*<")
# Strict Open XML differs from the usual kind in little but these names.
STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
# The usual spelling of the code points that markers use, and the spelling as a reference.
RESERVED_BYTES = re.compile(rb"\xef\xb7[\x90-\xaf]|&#")


class Archive:
    """Unpacked whole, within the limits. As in Word, a member's name may have any case."""

    def __init__(self, upload: Upload) -> None:
        try:
            self.members = unzipped(upload.data, MAX_BYTES)
        except Oversized as error:
            message = _("“%(name)s” is larger than %(limit)d MB when unpacked.")
            raise TooLarge(message % {"name": upload.name, "limit": MAX_MEGABYTES}) from error
        self.names = {name.lower(): name for name in self.members}
        if sum(data.count(b"<") for data in self.members.values() if MARKUP.match(data[:64])) > MOST_TAGS:
            raise too_many_tags(f"“{upload.name}”", MOST_TAGS)

    def get(self, name: str) -> bytes | None:
        known = self.names.get(name.lower()) or self.names.get(unquote(name).lower())
        return self.members[known] if known else None

    def xml(self, name: str) -> Element | None:
        if not (data := self.get(name)):
            return None
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            data = re.sub(r"^<\?xml[^>]*>", "", data.decode("utf-16", "replace")).encode()
        data = STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", data)
        root = parsed(data)
        etree.strip_elements(root, etree.Entity, with_tail=False)
        if RESERVED_BYTES.search(data):
            for element in root.iter():
                element.text = element.text and RESERVED.sub("", element.text)
                element.tail = element.tail and RESERVED.sub("", element.tail)
        return root


def resolve_path(name: str, target: str) -> str:
    """The member that the member `name` means by `target`."""
    path = posixpath.join("/", posixpath.dirname(name), target.replace("\\", "/"))
    return posixpath.normpath(path).lstrip("/")


def replace(element: Element, others: Iterable[Element] = ()) -> None:
    """For XML in which no text stands between elements."""
    if (parent := element.getparent()) is not None:
        for other in list(others):
            element.addprevious(other)
        parent.remove(element)


def whole_number(value: str | None, default: int = 0) -> int:
    found = re.match(r"\s*-?[0-9]{1,9}", value or "")
    return int(found[0]) if found else default
