"""Bold, italics and the like, however a program spelled them, as one tag for each stretch of text."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import NamedTuple

from bs4.element import NavigableString, PageElement, Tag

from cocreate.documents.importing.html_blocks import HEADINGS, style_of

MARK_OF_TAG = {
    **dict.fromkeys(["b", "strong"], "strong"),
    **dict.fromkeys(["i", "em", "cite", "var"], "em"),
    **dict.fromkeys(["s", "strike", "del"], "del"),
    **dict.fromkeys(["code", "tt", "kbd", "samp"], "code"),
}
WRAPPERS = {*MARK_OF_TAG, "span", "font", "u", "ins", "mark", "small", "big", "dfn", "sup", "sub"}
SCRIPTS = {
    "sup": str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"),
    "sub": str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋"),
}
ALWAYS_BOLD = (*HEADINGS, "th")
# Outermost first: nothing can be marked inside code.
ORDER = ("strong", "em", "del", "code")


class Piece(NamedTuple):
    node: PageElement
    marks: frozenset[str]


def tidy_marks(page: Tag) -> None:
    _fill(page, list(_pieces(page, frozenset())))


def _marks_in(tag: Tag, outer: frozenset[str]) -> frozenset[str]:
    """A style outranks its tag: Google Docs wraps everything in <b style="font-weight:normal">."""
    style = style_of(tag)
    marks = {*outer, MARK_OF_TAG.get(tag.name, tag.name)} & {*ORDER, *SCRIPTS, *ALWAYS_BOLD, "lines"}
    for name, mark, pattern in (
        ("font-weight", "strong", "bold|[6-9]00"),
        ("font-style", "em", "italic|oblique"),
        ("white-space", "lines", "pre|break-spaces"),
        ("vertical-align", "sup", "super"),
        ("vertical-align", "sub", "sub"),
    ):
        value = style.get(name, "inherit")
        if re.match(pattern, value):
            marks.add(mark)
        elif re.match("normal|nowrap|light|[1-5]00", value):
            marks.discard(mark)
    if "line-through" in style.get("text-decoration", "") + style.get("text-decoration-line", ""):
        marks.add("del")
    return frozenset(marks if marks.isdisjoint(ALWAYS_BOLD) else marks - {"strong"})


def _pieces(tag: Tag, marks: frozenset[str]) -> Iterator[Piece]:
    """Takes out the tag's children, without their wrappers."""
    for child in list(tag.children):
        child.extract()
        if not isinstance(child, Tag):
            yield from _text_pieces(str(child), marks)
        elif child.name in WRAPPERS:
            yield from _pieces(child, _marks_in(child, marks))
        elif child.name == "pre":
            yield Piece(child, frozenset())
        else:
            inner = list(_pieces(child, _marks_in(child, marks)))
            shared: frozenset[str] = frozenset()
            if child.name == "a" and inner:
                shared = frozenset.intersection(*(piece.marks for piece in inner)) - {"code"}
            _fill(child, [Piece(node, its - shared) for node, its in inner])
            yield Piece(child, shared)


def _text_pieces(text: str, marks: frozenset[str]) -> Iterator[Piece]:
    # Otherwise 10³ would become 103.
    for script, digits in SCRIPTS.items():
        if script in marks and re.fullmatch(r"[\d+−-]+", text.strip()):
            text = text.translate(digits)
    for number, line in enumerate(text.split("\n") if "lines" in marks else [text]):
        if number:
            yield Piece(Tag(name="br"), frozenset())
        yield Piece(NavigableString(line.replace("\xa0", " ")), marks & set(ORDER))


def _fill(tag: Tag, pieces: list[Piece]) -> None:
    """Puts the pieces back, with the mark that lasts longest outermost."""
    pieces = _without_loose_breaks(_joined(pieces), tag)
    start = 0
    while start < len(pieces):
        node, marks = pieces[start]
        if not marks or (isinstance(node, str) and not node.strip()):
            tag.append(node)
            start += 1
            continue
        reach = {mark: _reach(pieces, start, mark) for mark in ORDER if mark in marks}
        mark = max([mark for mark in reach if mark != "code"] or ["code"], key=reach.__getitem__)
        end = start + (1 if mark == "code" else reach[mark])
        wrapper = Tag(name=mark)
        _fill(wrapper, [Piece(node, marks - {mark}) for node, marks in pieces[start:end]])
        tag.append(wrapper)
        start = end


def _reach(pieces: list[Piece], start: int, mark: str) -> int:
    return len(list(takewhile(lambda index: mark in pieces[index].marks, range(start, len(pieces)))))


def _joined(pieces: list[Piece]) -> list[Piece]:
    joined: list[Piece] = []
    for (is_text, marks), run in groupby(pieces, lambda piece: (isinstance(piece.node, str), piece.marks)):
        if is_text:
            joined.append(Piece(NavigableString("".join(str(piece.node) for piece in run)), marks))
        else:
            joined += run
    return joined


def _without_loose_breaks(pieces: list[Piece], tag: Tag) -> list[Piece]:
    """Programs put <br> between paragraphs for spacing, where it would leave lines of blanks."""
    kept: list[Piece] = []
    for piece in pieces:
        last = kept[-1].node if kept else tag
        after_block = isinstance(last, Tag) and last.name in (
            "p",
            "div",
            "ul",
            "ol",
            "table",
            "pre",
            *HEADINGS,
        )
        if not (after_block and isinstance(piece.node, Tag) and piece.node.name == "br"):
            kept.append(piece)
    return kept
