"""A PDF's text, with the lines that the page wrapped joined into paragraphs again."""

import re
import threading
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low

import pypdfium2 as pdfium
from django.utils.translation import gettext as _

from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.documents.files.escaping import escape
from cocreate.documents.files.uploads import Upload
from cocreate.documents.importing.pdf_columns import Line, in_reading_order
from cocreate.errors import Refusal
from cocreate.text.cjk import is_cjk

BULLET = re.compile(r"[•◦▪■●○‣\uf0b7\uf0a7]\s*")
NUMBER = re.compile(r"\d{1,3}[.)] ")
# PDFium writes \x02 in place of both a hyphen and the line end after it.
LINE = re.compile(r"[^\s\x00-\x1f](?:[^\r\n\x02]*[^\s\x00-\x1f])?\x02?")
GAP = re.compile(r"(?<=\S)[ \t]+(?=\S)")
# In heights of a line.
NARROWEST_GUTTER = 0.7
SENTENCE_END = re.compile(r"[.!?:。！？：][\"'”’)）」]*$")

# PDFium crashes if two threads use it at once, even on different files.
_lock = threading.Lock()


def pdf_to_markdown(upload: Upload) -> str:
    try:
        with _lock, pdfium.PdfDocument(upload.data) as pdf:
            pages = list(_pages(pdf, upload))
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise upload.locked() from error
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
    margins: list[float] = []
    for page in pdf:
        characters = page.get_textpage()
        length += characters.count_chars()
        if length > MAX_LENGTH:
            raise Refusal(
                _("“%(name)s” has more than %(limit)d characters.")
                % {"name": upload.name, "limit": MAX_LENGTH}
            )
        yield "\n\n".join(
            map(_as_markdown, _page_paragraphs(list(_lines(characters)), page.get_width(), margins))
        )
        page.close()


def _lines(characters: pdfium.PdfTextPage) -> Iterator[list[Line]]:
    """Each in its parts, which wide gaps divide: a file may hold the lines of two columns as one."""

    def box(index: int) -> tuple[float, float, float, float]:
        found: tuple[float, float, float, float] = characters.get_charbox(index, loose=True)
        return found

    # Read one by one, because the offsets of a whole page's text are not those of its boxes.
    codes = (pdfium.raw.FPDFText_GetUnicode(characters, index) for index in range(characters.count_chars()))
    page = "".join(chr(min(code, 0x10FFFF)) for code in codes)
    for found in LINE.finditer(page):
        _left, bottom, _right, top = box(found.start())
        gaps = [
            gap.span()
            for gap in GAP.finditer(page, *found.span())
            if box(gap.end())[0] - box(gap.start() - 1)[2] > NARROWEST_GUTTER * (top - bottom)
        ]
        parts = []
        for (_last, start), (end, _next) in pairwise([(0, found.start()), *gaps, (found.end(), 0)]):
            # A character beyond U+FFFF can come as two surrogates.
            text = page[start:end].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            text = re.sub(r"[\x00-\x1f]", " ", text.replace("\x02", "-"))
            size = max(pdfium.raw.FPDFText_GetFontSize(characters, each) for each in (start, end - 1))
            parts.append(Line(text, box(start)[0], box(end - 1)[2], box(start)[1], size))
        yield parts


def _page_paragraphs(lines: list[list[Line]], width: float, margins: list[float]) -> list[str]:
    """`margins` gathers the right edges of the file's columns, since a last page may fill only the first."""
    paragraphs: list[str] = []
    runs_over = False
    for column, is_narrow in in_reading_order(lines, width):
        margin = max(line.right for line in column)
        if is_narrow:
            margins[:] = [*margins[-9:], margin]
        # On a page of short lines, such as a poem, the longest is not the margin.
        elif margin < width * 0.7:
            margin = _narrow_margin(column, margins) or width * 0.7
        elif (edge := _narrow_margin(column, margins)) and edge < width * 0.6:
            margin = edge
        first, *others = _paragraphs(column, margin)
        # A paragraph may go on at the top of the next column.
        if runs_over and is_narrow and not _is_item(column[0]):
            first = _joined(paragraphs.pop(), first)
        paragraphs += [first, *others]
        last = column[-1]
        runs_over = (
            is_narrow
            and last.right > margin - (margin - last.left) / 4
            and not SENTENCE_END.search(last.text)
        )
    return paragraphs


def _narrow_margin(lines: list[Line], known: list[float]) -> float | None:
    """Of a lone column: most lines end at one edge, or just before that of an earlier column."""
    usual = median_low(line.right for line in lines)
    for edge, reach, share in [*((each, 4 * lines[0].size, 3) for each in known), (usual, 1, 2)]:
        if sum(edge - reach < line.right < edge + 1 and len(line.text) > 12 for line in lines) > max(
            2, len(lines) / share
        ):
            return edge
    return None


def _joined(above: str, below: str) -> str:
    return above + ("" if above[-1] == "-" or is_cjk(above[-1]) or is_cjk(below[0]) else " ") + below


def _paragraphs(lines: list[Line], margin: float) -> list[str]:
    full = [pair for pair in pairwise(lines) if _runs_on(*pair, margin)]
    leading = median_low([above.bottom - below.bottom for above, below in full] or [0])
    wrapped = {below for above, below in full if 0 < above.bottom - below.bottom <= leading * 1.25}
    paragraphs: list[str] = []
    for line in lines:
        if line in wrapped and paragraphs:
            paragraphs[-1] = _joined(paragraphs[-1], line.text)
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
