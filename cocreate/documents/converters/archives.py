"""The zips of XML that Word, OpenDocument and EPUB files are."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from django.utils import timezone
from lxml import etree

from cocreate.documents.converters import pandoc

Parts = dict[str, bytes]
Element = Any
DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"


class Damaged(Exception):
    """The file is not what its name says."""


class Oversized(Exception):
    """It would unpack to more than is allowed."""


def unzipped(data: bytes, most_bytes: float = math.inf) -> Parts:
    """As in Word, a name may have either slash."""
    parts = {}
    try:
        with ZipFile(BytesIO(data)) as archive:
            members = [each for each in archive.infolist() if not each.filename.endswith("/")]
            if sum(each.file_size for each in members) > most_bytes:
                raise Oversized
            for member in members:
                # The other methods unpack a whole block at once, whatever size is asked for.
                if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                    raise Damaged
                with archive.open(member) as file:
                    parts[member.filename.replace("\\", "/").lstrip("/")] = file.read(member.file_size)
    except (BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise Damaged from error
    return parts


def zipped(parts: Parts, *, compress: bool = True) -> bytes:
    """`mimetype` must come first, and not be compressed."""
    output = BytesIO()
    with ZipFile(output, "w") as archive:
        for name in sorted(parts, key=lambda name: name != "mimetype"):
            is_stored = not compress or name == "mimetype" or name.endswith((".png", ".jpg", ".jpeg"))
            archive.writestr(ZipInfo(name), parts[name], ZIP_STORED if is_stored else ZIP_DEFLATED)
    return output.getvalue()


def set_dates(parts: Parts, name: str) -> None:
    """In its sandbox pandoc has no clock."""
    parts[name] = parts[name].replace(
        b">1970-01-01T00:00:00Z<", f">{timezone.now():%Y-%m-%dT%H:%M:%SZ}<".encode()
    )


def stock_parts(name: str) -> Parts:
    """Of one of pandoc's own blank files."""
    return unzipped(_stock_file(name))


@cache
def _stock_file(name: str) -> bytes:
    return pandoc.run(["--print-default-data-file", name], b"")


def parsed(xml: bytes | str) -> Element:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    try:
        return etree.fromstring(xml.encode() if isinstance(xml, str) else xml, parser)
    except etree.XMLSyntaxError as error:
        raise Damaged from error


@contextmanager
def editing(parts: Parts, name: str) -> Iterator[Element]:
    root = parsed(parts[name])
    yield root
    parts[name] = etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)


def set_text(parent: Element, tag: str, text: str) -> None:
    found = parent.find(tag)
    (etree.SubElement(parent, tag) if found is None else found).text = text
