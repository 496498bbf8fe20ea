"""A PDF's text, with the lines that the page wrapped joined into paragraphs again."""

import re
import threading
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

import pypdfium2 as pdfium
from django.utils.translation import gettext as _

from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.documents.files.escaping import escape
from cocreate.documents.files.uploads import Upload
from cocreate.errors import Refusal
from cocreate.text.cjk import is_cjk

BULLET = re.compile(r"[•◦▪■●○‣\uf0b7\uf0a7]\s*")
NUMBER = re.compile(r"\d{1,3}[.)] ")
# PDFium writes \x02 in place of both a hyphen and the line end after it.
LINE = re.compile(r"[^\s\x00-\x1f](?:[^\r\n\x02]*[^\s\x00-\x1f])?\x02?")

# PDFium crashes if two threads use it at once, even on different files.
_lock = threading.Lock()


class Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    size: float


def pdf_to_markdown(upload: Upload) -> str:
    try:
        with _lock, pdfium.PdfDocument(upload.data) as pdf:
            pages = list(_pages(pdf, upload))
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise upload.refusal(
                _("“%(name)s” is locked with a password. Save a copy without one and import that.")
            ) from error
        raise upload.damaged() from error
    if not any(pages):
        raise upload.refusal(
            _("“%(name)s” has no text; it may be a scan. Run it through text recognition (OCR) first.")
        )
    texts = [
        page or escape(_("[Page %(number)d has no text]") % {"number": number})
        for number, page in enumerate(pages, 1)
    ]
    return "\n\n".join(texts) + "\n"


def _pages(pdf: pdfium.PdfDocument, upload: Upload) -> Iterator[str]:
    length = 0
    for page in pdf:
        characters = page.get_textpage()
        length += characters.count_chars()
        if length > MAX_LENGTH:
            raise Refusal(
                _("“%(name)s” has more than %(limit)d characters.")
                % {"name": upload.name, "limit": MAX_LENGTH}
            )
        yield "\n\n".join(map(_as_markdown, _paragraphs(list(_lines(characters)), page.get_width())))
        page.close()


def _lines(characters: pdfium.PdfTextPage) -> Iterator[Line]:
    # Read one by one, because the offsets of a whole page's text are not those of its boxes.
    codes = (pdfium.raw.FPDFText_GetUnicode(characters, index) for index in range(characters.count_chars()))
    for found in LINE.finditer("".join(chr(min(code, 0x10FFFF)) for code in codes)):
        left, bottom, *_rest = characters.get_charbox(found.start(), loose=True)
        right = characters.get_charbox(found.end() - 1, loose=True)[2]
        # A character beyond U+FFFF can come as two surrogates.
        text = found[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = re.sub(r"[\x00-\x1f]", " ", text.replace("\x02", "-"))
        size = max(
            pdfium.raw.FPDFText_GetFontSize(characters, end) for end in (found.start(), found.end() - 1)
        )
        yield Line(text, left, right, bottom, size)


def _paragraphs(lines: list[Line], width: float) -> list[str]:
    if len(lines) < 2:
        return [line.text for line in lines]
    # On a page of short lines, such as a poem, the longest is not the margin.
    margin = max(width * 0.7, *(line.right for line in lines))
    full = [pair for pair in pairwise(lines) if _runs_on(*pair, margin)]
    leading = median_low([above.bottom - below.bottom for above, below in full] or [0])
    wrapped = {below for above, below in full if 0 < above.bottom - below.bottom <= leading * 1.25}
    paragraphs: list[str] = []
    for line in lines:
        if line in wrapped and paragraphs:
            last = paragraphs[-1][-1]
            paragraphs[-1] += ("" if last == "-" or is_cjk(last) or is_cjk(line.text[0]) else " ") + line.text
        else:
            paragraphs.append(line.text)
    return paragraphs


def _runs_on(above: Line, below: Line, margin: float) -> bool:
    """Whether `below` looks like more of the same paragraph, whose first word had no room above."""
    letter = (below.right - below.left) / len(below.text)
    word = 1 if is_cjk(below.text[0]) else len(below.text.split(" ")[0])
    indented = below.left > above.left + letter and not _is_item(above)
    return (
        above.right + (word + 2) * letter > margin
        and abs(above.size - below.size) < 1
        and not indented
        and not _is_item(below)
    )


def _is_item(line: Line) -> bool:
    return bool(BULLET.match(line.text) or NUMBER.match(line.text))


def _as_markdown(paragraph: str) -> str:
    if found := BULLET.match(paragraph):
        return "- " + escape(paragraph[found.end() :])
    if found := NUMBER.match(paragraph):
        return found[0] + escape(paragraph[found.end() :])
    return escape(paragraph)
