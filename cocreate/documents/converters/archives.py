"""Word, OpenDocument and EPUB files are zips of XML, in which we add what pandoc leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from django.utils import timezone
from lxml import etree

from cocreate.documents.converters import pandoc

Parts = dict[str, bytes]
Element = Any


def unzipped(data: bytes) -> Parts:
    with ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def zipped(parts: Parts) -> bytes:
    """`mimetype` must come first, and not be compressed."""
    output = BytesIO()
    with ZipFile(output, "w") as archive:
        for name in sorted(parts, key=lambda name: name != "mimetype"):
            is_stored = name == "mimetype" or name.endswith((".png", ".jpg", ".jpeg"))
            archive.writestr(name, parts[name], ZIP_STORED if is_stored else ZIP_DEFLATED)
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
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
    return etree.fromstring(xml.encode() if isinstance(xml, str) else xml, parser)


@contextmanager
def editing(parts: Parts, name: str) -> Iterator[Element]:
    root = parsed(parts[name])
    yield root
    parts[name] = etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
