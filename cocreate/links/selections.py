"""Finding what a guest selected: on the page as it now is, and in the document's Markdown."""

from bisect import bisect_right

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from cocreate.errors import Conflict
from cocreate.links.rendering import Page

CUTTABLE = ("text", "code")


class Selection(BaseModel, defer_build=True):
    """`start` is in the text of the page with that `fingerprint`. The quote stood there once in each of `contexts`."""

    quote: str
    start: int = Field(ge=0, lt=2**31)
    fingerprint: str
    contexts: list[tuple[str, str]] = Field([], max_length=10)


def changed_meanwhile() -> Conflict:
    return Conflict(_("The document has changed since this was selected. Select it again."))


def place_on(page: Page, selection: Selection) -> int:
    """Where the selection starts in the page's text, which the writer may have changed since."""
    if selection.fingerprint == page.fingerprint and page.text.startswith(selection.quote, selection.start):
        return selection.start
    for before, after in selection.contexts:
        wanted = before + selection.quote + after
        if (found := page.text.find(wanted)) >= 0 and page.text.find(wanted, found + 1) < 0:
            return found + len(before)
    raise changed_meanwhile()


def source_range(page: Page, start: int, end: int) -> tuple[int, int]:
    """Of a passage of the page's text, with the marks of each style that it holds whole."""
    first, last = page.piece_at(start), page.piece_at(end - 1)
    opening, closing = page.pieces[first], page.pieces[last]
    begins = opening.start + start - page.starts[first] if opening.kind in CUTTABLE else opening.start
    ends = closing.start + end - page.starts[last] if closing.kind in CUTTABLE else closing.end
    depth = lowest = 0
    for piece in page.pieces[first:last]:
        depth += (piece.kind == "open") - (piece.kind == "close")
        lowest = min(lowest, depth)
    for piece in reversed(page.pieces[max(first + lowest, 0) : first]):
        begins = piece.start if piece.kind == "open" and piece.end == begins else begins
    for piece in page.pieces[last + 1 : last + 1 + depth - lowest]:
        ends = piece.end if piece.kind == "close" and piece.start == ends else ends
    return begins, ends


def shown_place(page: Page, place: int) -> int:
    """From a place in the document's text to one in the page's."""
    place -= page.offset
    index = bisect_right(page.pieces, place, key=lambda piece: piece.end)
    if index == len(page.pieces) or page.pieces[index].kind not in CUTTABLE:
        return page.starts[index]
    return page.starts[index] + max(place - page.pieces[index].start, 0)
