"""A PDF's text in reading order, with its wrapped lines joined. The file says only where each letter is."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median_high, median_low
from typing import NamedTuple

import pypdfium2 as pdfium
from django.utils.translation import gettext as _

from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.documents.files.uploads import Upload
from cocreate.documents.importing.conversion import join_surrogates
from cocreate.text.cjk import is_cjk
from cocreate.text.markdown_escaping import escape

BULLET = re.compile(r"[•◦▪■●○‣\uf0b7\uf0a7]\s*")
NUMBER = re.compile(r"\d{1,3}[.)] ")
# PDFium writes \x02 in place of both a hyphen and the line end after it.
LINE = re.compile(r"[^\s\x00-\x1f](?:[^\r\n\x02]*[^\s\x00-\x1f])?\x02?")
GAP = re.compile(r"(?<=\S)[ \t]+(?=\S)")
# In heights of a line.
NARROWEST_GUTTER = 0.7
SENTENCE_END = re.compile(r"[.!?:。！？：][\"'”’)）」]*$")
FEWEST_LINES = 2
# Of the page's width.
NARROWEST_COLUMN = 0.17
# How much of a column's width its usual line fills. The cells of a table fill less.
FULL = 0.8
MOST_CANDIDATES = 12
MOST_COLUMNS = 5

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
            raise upload.refusal(_("“%(name)s” has more than %(limit)d characters."), limit=MAX_LENGTH)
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
            text = re.sub(r"[\x00-\x1f]", " ", join_surrogates(page[start:end]).replace("\x02", "-"))
            size = max(pdfium.raw.FPDFText_GetFontSize(characters, each) for each in (start, end - 1))
            parts.append(Line(text, box(start)[0], box(end - 1)[2], box(start)[1], size))
        yield parts


def _page_paragraphs(lines: list[list[Line]], width: float, margins: list[float]) -> list[str]:
    """`margins` gathers the right edges of the file's columns, since a last page may fill only the first."""
    paragraphs: list[str] = []
    runs_over = False
    for column, is_narrow in _in_reading_order(lines, width):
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


def _in_reading_order(
    lines: list[list[Line]], width: float, depth: int = 1
) -> Iterator[tuple[list[Line], bool]]:
    """Stretches of lines, and whether each is one of several columns. Each of `lines` is given in its parts."""
    gutter = _gutter([part for parts in lines for part in parts], width) if depth < MOST_COLUMNS else None
    if gutter is None:
        if lines:
            yield [_whole(parts) for parts in lines], depth > 1
        return
    # A title or a figure across the gutter ends the columns above it.
    from_top = sorted(lines, key=lambda parts: -parts[0].bottom)
    for crosses, run in groupby(
        from_top, lambda parts: any(each.left < gutter < each.right for each in parts)
    ):
        band = list(run)
        if crosses:
            yield [_whole(parts) for parts in band], depth > 1
            continue
        for is_left in (True, False):
            side = ([each for each in parts if (each.left < gutter) == is_left] for parts in band)
            yield from _in_reading_order(list(filter(None, side)), width, depth + 1)


def _whole(parts: list[Line]) -> Line:
    text, size = " ".join(each.text for each in parts), max(each.size for each in parts)
    return Line(text, parts[0].left, parts[-1].right, parts[0].bottom, size)


def _gutter(parts: list[Line], width: float) -> float | None:
    """A place just left of where many long lines begin, beside which stand as many that end before it."""
    wide = [each for each in parts if each.right - each.left > NARROWEST_COLUMN * width]
    starts = Counter(round(each.left / 3) * 3 for each in wide)
    for start in sorted(
        start for start, count in starts.most_common(MOST_CANDIDATES) if count >= FEWEST_LINES
    ):
        right = [each for each in wide if abs(each.left - start) <= 3]
        top, bottom = (
            max(each.bottom + each.size for each in right),
            min(each.bottom - each.size for each in right),
        )
        beside = [each for each in parts if each.right < start - 4 and bottom <= each.bottom <= top]
        left = [each for each in beside if each.right - each.left > NARROWEST_COLUMN * width]
        if len(left) < FEWEST_LINES or 2 * len(left) < len(beside):
            continue
        edge = max(each.right for each in left)
        if (
            _is_prose(left)
            and _is_prose(right)
            and start - edge < (edge - min(each.left for each in left)) / 2
        ):
            return (edge + start) / 2
    return None


def _is_prose(lines: list[Line]) -> bool:
    """Its lines are full, or it would be a column of a table."""
    width = max(each.right for each in lines) - min(each.left for each in lines)
    return median_high(each.right - each.left for each in lines) > FULL * width
