"""Which reader a file goes to, or a file inside a Word file."""

import email
import email.policy
import re
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from email.message import Message
from html import escape

from django.utils.translation import gettext as _

from cocreate.documents.converters import pandoc
from cocreate.documents.converters.archives import Damaged
from cocreate.documents.converters.pandoc_tree import Node
from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.documents.files.names import EXTENSIONS
from cocreate.documents.files.uploads import MAX_BYTES, Upload
from cocreate.documents.importing.conversion import Conversion, Trees
from cocreate.documents.importing.readers.archive import Archive
from cocreate.documents.importing.readers.docx.reader import read_docx
from cocreate.documents.importing.readers.epub import read_epub
from cocreate.documents.importing.readers.html import read_html
from cocreate.documents.importing.readers.latex import read_latex
from cocreate.documents.importing.readers.odt import read_odt
from cocreate.documents.importing.readers.rtf import read_rtf
from cocreate.errors import Refusal

ZIP, RTF = b"PK\x03\x04", b"{\\rtf"
# Each costs a run of pandoc.
MOST_CHUNKS = 50


def read_file(upload: Upload, extension: str, conversion: Conversion) -> Trees:
    """Programs save RTF under Word's extensions too, so the content outranks the name."""
    is_rtf = upload.data[:20].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(RTF)
    try:
        if upload.data.startswith(ZIP):
            return _read_archive(upload, conversion)
        if extension in EXTENSIONS["html"] and not is_rtf:
            return Trees(read_html(upload.text(), conversion))
        # In the other formats, a text that is longer than a document would take pandoc too long.
        conversion.longest = MAX_LENGTH
        if is_rtf:
            return Trees(read_rtf(upload.data[upload.data.index(RTF) :], conversion))
        if extension in (".tex", ".latex"):
            return Trees(read_latex(upload.text(), conversion))
        raise Damaged
    except Damaged as error:
        raise upload.damaged() from error
    except pandoc.PandocError as error:
        message = _("“%(name)s” could not be read: %(reason)s")
        raise upload.refusal(message, reason=error.reason) from error


def _read_archive(upload: Upload, conversion: Conversion) -> Trees:
    archive = Archive(upload)
    if b"encryption-data" in (archive.get("META-INF/manifest.xml") or b""):
        raise upload.locked()
    if archive.get("META-INF/container.xml"):
        return Trees(read_epub(archive, upload, conversion))
    if archive.get("content.xml"):
        return read_odt(archive, conversion)
    return read_docx(archive, conversion, _chunk_reader(conversion))


def _chunk_reader(conversion: Conversion) -> Callable[[bytes], list[Node]]:
    """For the files inside a Word file. One that cannot be read gives no blocks."""
    sizes: list[int] = []

    def read(data: bytes) -> list[Node]:
        with suppress(Refusal, Damaged, LookupError):
            chunk = Upload("", data)
            archive = Archive(chunk) if data.startswith(ZIP) else None
            sizes.append(sum(map(len, archive.members.values())) if archive else len(data))
            if len(sizes) > MOST_CHUNKS or sum(sizes) > MAX_BYTES:
                return []
            if archive:
                inner = replace(conversion, with_markup=False)
                return read_docx(archive, inner, lambda data: []).accepted
            if data.startswith(RTF):
                return read_rtf(data, conversion)
            if html := _html_of_chunk(chunk):
                return read_html(html, conversion)
        return []

    return read


def _html_of_chunk(chunk: Upload) -> str:
    """It is a page, a page with its pictures in the form of a mail, or plain text."""
    if re.search(rb"(?im)^MIME-Version:", chunk.data[:1000]):
        parts = list(email.message_from_bytes(chunk.data.lstrip(), policy=email.policy.default).walk())
        page = next((part for part in parts if part.get_content_type() == "text/html"), None)
        html = Upload("", _payload(page)).text() if page else ""
        pictures = (part for part in parts if part.get_content_maintype() == "image")
        files = {str(part["Content-Location"]): part for part in pictures}

        def embedded(source: re.Match[str]) -> str:
            part = files.pop(source[0], None)
            return source[0] if part is None else f"data:;base64,{b64encode(_payload(part)).decode()}"

        return re.sub(r'(?<=src=")[^"]+', embedded, html)
    text = chunk.text()
    if re.search(r"(?i)<(?:html|body|p|div|span|table|[ou]l|h[1-6]|br|b|i)(?:\s[^<>]*)?/?>", text):
        return text
    # Word's XML formats are not read.
    return "" if text.startswith("<?xml") else "".join(f"<p>{escape(line)}</p>" for line in text.splitlines())


def _payload(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""
