"""A paragraph's pieces of text, each with its marks, as Markdown that reads back the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise, takewhile
from typing import Literal, NamedTuple

from cocreate.documents.importing.conversion import ANCHOR
from cocreate.text.cjk import is_cjk
from cocreate.text.commonmark import parser
from cocreate.text.markdown_escaping import could_be_math, escape_inline

STRONG, EMPHASIS, STRUCK, CODE = "**", "*", "~~", "`"
# Of marks that last equally long, the outermost first. Any other mark is the end of a link: `](address)`.
EMPHASES = (STRONG, EMPHASIS, STRUCK)
Marks = frozenset[str]
# Brackets that are no link, footnote or box to tick. An export writes a citation in them if the project has no such work.
HARMLESS_BRACKETS = re.compile(
    r"\\\[(?![ xX](?:\\|&))(@\w[^][\\]{0,200}?|[^][\\^@]{1,200}?)(?:\\\]|&#93;)(?![(:\[])"
)
# Between spaces they begin no emphasis, as in 5 * 3.
LONE_MARKS = re.compile(r"(?<=[^\s*_] )(?>(?:\\[*_])+)(?= )")
# Only where marks meet each other or punctuation can they be misread.
TANGLED = re.compile(r"\w[*~]++[^\w\s]|[^\w\s*~][*~]++\w|[*~_]{3}")
MARK_OF_TAG = {"strong": STRONG, "em": EMPHASIS, "s": STRUCK}
_parser = cache(parser)
BLANK = re.compile("[\\s\ufdd0\ufde0-\ufde9]*")


class MarkdownStyle(NamedTuple):
    """Where Markdown has several ways to write one thing."""

    bullet: str = "-"
    emphasis: str = "*"
    strong: str = "**"
    # Of what belongs to an item of a list, unless its marker is wider.
    indent: int = 2
    line_break: str = "  \n"


class Piece(NamedTuple):
    # In a text, "\n" is a line break. An atom is Markdown already, and a formula is TeX.
    kind: Literal["text", "atom", "formula"]
    text: str
    marks: Marks

    @property
    def is_blank(self) -> bool:
        return self.kind == "text" and bool(BLANK.fullmatch(self.text))


def is_linked(marks: Marks) -> bool:
    return any(mark.startswith("]") for mark in marks)


def write_inlines(pieces: list[Piece], style: MarkdownStyle) -> tuple[str, bool]:
    """With a bare "\\n" for each line break. Also tells whether every letter has kept its emphasis."""
    given = _settled(pieces)
    pieces = _settled(_with_punctuation_outside(given))
    writer = _Writer(pieces, style)
    text = writer.write()
    if TANGLED.search(text) and not writer.reads_back():
        writer = next((each for each in _other_ways(pieces, style) if each.reads_back()), writer)
        text = writer.write()
    return text, _emphasised_letters(writer.pieces) >= _emphasised_letters(given)


def _other_ways(pieces: list[Piece], style: MarkdownStyle) -> Iterator["_Writer"]:
    """Some overlaps inside a word cannot be written at all. The words matter more than their emphasis."""
    pieces = _settled(_with_punctuation_outside(pieces, everywhere=True))
    for emphasis, strong in (("*", "**"), ("_", "**"), ("*", "__")):
        yield _Writer(pieces, style._replace(emphasis=emphasis, strong=strong), links_outside=True)
    touching = set[int]()
    for index, (before, after) in enumerate(pairwise(pieces)):
        if before.marks and after.marks and (before.text[-1] + after.text[0]).isalnum():
            touching |= {index, index + 1}
    for places in (touching, range(len(pieces))):
        for dropped in ({STRUCK}, {STRUCK, EMPHASIS}, {STRUCK, STRONG}, set(EMPHASES)):
            plainer = pieces.copy()
            for index in places:
                plainer[index] = pieces[index]._replace(marks=pieces[index].marks - dropped)
            plainer = _settled(_with_punctuation_outside(_settled(plainer), everywhere=True))
            yield _Writer(plainer, style, links_outside=True)


def _emphasised_letters(pieces: list[Piece]) -> Counter[str]:
    letters = Counter[str]()
    for piece in pieces:
        for mark in piece.marks.intersection(EMPHASES) if piece.kind == "text" else ():
            letters[mark] += sum(map(str.isalnum, piece.text))
    return letters


def _settled(pieces: list[Piece]) -> list[Piece]:
    return _joined(_with_blanks_settled(list(_with_edges_apart(_joined(pieces)))))


def _joined(pieces: list[Piece]) -> list[Piece]:
    joined: list[Piece] = []
    for (kind, marks), run in groupby(pieces, lambda piece: (piece.kind, piece.marks)):
        if kind != "text":
            joined += run
        elif text := "".join(piece.text for piece in run):
            joined.append(Piece(kind, text, marks))
    return joined


def _with_edges_apart(pieces: list[Piece]) -> Iterator[Piece]:
    """A mark cannot begin or end with a space, or last over an empty line."""
    for piece in pieces:
        if piece.kind != "text" or not piece.marks:
            yield piece
            continue
        for part in re.split(r"(\n *\n)", piece.text):
            start = _blank_length(part)
            end = max(start, len(part) - _blank_length(part[::-1]))
            yield from (
                piece._replace(text=text) for text in (part[:start], part[start:end], part[end:]) if text
            )


def _blank_length(text: str) -> int:
    found = BLANK.match(text)
    return found.end() if found else 0


def _with_blanks_settled(pieces: list[Piece]) -> list[Piece]:
    """Spaces and anchors get the marks that both their neighbours have."""
    runs = [(is_blank, list(run)) for is_blank, run in groupby(pieces, lambda piece: piece.is_blank)]
    settled: list[Piece] = []
    for index, (is_blank, run) in enumerate(runs):
        if not is_blank:
            settled += run
            continue
        text, marks = "".join(piece.text for piece in run), frozenset[str]()
        if 0 < index < len(runs) - 1 and text.count("\n") < 2:
            before, after = settled[-1], runs[index + 1][1][0]
            marks = before.marks & after.marks
            for piece in run:
                # Two links, or two bits of code, stay two.
                if ANCHOR.sub("", piece.text):
                    marks &= piece.marks.union(EMPHASES)
        settled.append(Piece("text", text, marks - {CODE} if "\n" in text else marks))
    return settled


def _is_letter(character: str) -> bool:
    return not character.isspace() and not _is_punctuation(character) and not is_cjk(character)


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS" and not is_cjk(character)


def _with_punctuation_outside(pieces: list[Piece], *, everywhere: bool = False) -> list[Piece]:
    """`**Note:**this` is not bold, but `**Note**:this` is. Unless `everywhere`, only beside a letter."""
    for step in (1, -1):
        ordered, pieces = pieces[::step], pieces[::step][:1]
        for outer, inner in pairwise(ordered):
            lost = inner.marks.intersection(EMPHASES) - outer.marks
            is_plain = outer.kind == "text" and outer.marks.issubset(EMPHASES)
            touches_letter = is_plain and not outer.is_blank and _is_letter(outer.text[::step][-1])
            if inner.kind != "text" or CODE in inner.marks:
                pieces.append(inner._replace(marks=inner.marks - lost) if touches_letter else inner)
            elif lost and (everywhere or (touches_letter and not is_linked(inner.marks))):
                text = inner.text[::step]
                edge = takewhile(lambda each: each.isspace() or _is_punctuation(each), text)
                cut = len(list(edge))
                pieces.append(Piece("text", text[:cut][::step], inner.marks - lost))
                pieces.append(Piece("text", text[cut:][::step], inner.marks))
            else:
                pieces.append(inner)
        pieces = _joined(pieces[::step])
    return pieces


def _marked_words(pieces: list[Piece]) -> list[Piece]:
    words = (re.sub(r"[.\s\ufdd0-\ufdef]", "", each.text) for each in pieces)
    marks = (each.marks.intersection(EMPHASES) for each in pieces)
    return _joined([Piece("text", text, own) for text, own in zip(words, marks, strict=True) if text])


class _Writer:
    """The mark that lasts longest goes outermost, or else with `links_outside` a link does."""

    def __init__(self, pieces: list[Piece], style: MarkdownStyle, *, links_outside: bool = False) -> None:
        self.pieces, self.style, self.links_outside = pieces, style, links_outside
        prose = "x".join(
            each.text if each.kind == "text" else "x" for each in pieces if CODE not in each.marks
        )
        self.dollars = "$" in prose and (
            could_be_math(prose) or any(each.kind == "formula" for each in pieces)
        )
        # For each piece, where each of its marks ends.
        self.ends: list[dict[str, int]] = [{} for _ in range(len(pieces) + 1)]
        for index, (_kind, _text, marks) in reversed(list(enumerate(pieces))):
            after = self.ends[index + 1]
            if links_outside and is_linked(marks.symmetric_difference(after)):
                after = {}
            self.ends[index] = {mark: after.get(mark, index + 1) for mark in marks}

    def write(self) -> str:
        return self._write(0, len(self.pieces), frozenset())

    def reads_back(self) -> bool:
        """Tried with full stops for all other punctuation and notation, so that only the marks can be misread."""
        pieces = [
            each._replace(text="".join("." if _is_punctuation(one) else one for one in each.text))
            if each.kind == "text"
            else Piece("atom", ".", each.marks)
            for each in self.pieces
        ]
        [line] = _parser().parseInline(_Writer(pieces, self.style, links_outside=self.links_outside).write())
        read, depths = [], Counter[str]()
        for token in line.children or []:
            if token.tag in MARK_OF_TAG:
                depths[MARK_OF_TAG[token.tag]] += token.nesting
            read.append(Piece("text", token.content, frozenset(+depths)))
        return _marked_words(read) == _marked_words(pieces)

    def _write(self, start: int, end: int, outer: Marks) -> str:
        parts: list[str] = []
        while start < end:
            marks = self.pieces[start].marks - outer - {CODE}
            if not marks:
                parts.append(self._leaf(start))
                start += 1
                continue
            order = (*marks.difference(EMPHASES), *EMPHASES) if self.links_outside else (*EMPHASES, *marks)
            reach = {mark: min(self.ends[start][mark], end) for mark in order if mark in marks}
            mark = max(reach, key=reach.__getitem__)
            inside = self._write(start, reach[mark], outer | {mark})
            if mark in EMPHASES:
                parts.append(self._emphasised(inside, mark, start, reach[mark]))
            else:
                if parts and parts[-1].endswith("!"):
                    parts[-1] = parts[-1][:-1] + r"\!"
                parts.append(self._linked(inside, mark, self.pieces[start : reach[mark]]))
            start = reach[mark]
        return "".join(parts)

    def _around(self, start: int, end: int) -> tuple[str, str]:
        before, after = self.pieces[max(start - 1, 0) : start], self.pieces[end : end + 1]
        return "".join(each.text[-1] for each in before), "".join(each.text[0] for each in after)

    def _emphasised(self, inside: str, mark: str, start: int, end: int) -> str:
        text = inside.strip()
        if not text:
            return inside
        # An underscore does not work inside a word.
        if not any(each.isalnum() or (each and is_cjk(each)) for each in self._around(start, end)):
            mark = {STRONG: self.style.strong, EMPHASIS: self.style.emphasis}.get(mark, mark)
        return inside.replace(text, mark + text + mark, 1)

    def _linked(self, inside: str, ending: str, pieces: list[Piece]) -> str:
        label = pieces[0].text
        is_bare = (
            len(pieces) == 1
            and ending in (f"]({label})", f"]({label}/)")
            and re.match("https?:|mailto:", label)
        )
        return f"<{label}>" if is_bare else f"[{inside}{ending}"

    def _leaf(self, index: int) -> str:
        kind, text, marks = self.pieces[index]
        if kind == "formula":
            # A dollar sign beside a digit is money.
            before, after = self._around(index, index + 1)
            return rf"\({text}\)" if before.isdigit() or after.isdigit() else f"${text}$"
        if kind == "atom":
            return text
        if CODE not in marks:
            escaped = escape_inline(re.sub("[ \xa0]{2,}", " ", text), dollars=self.dollars)
            escaped = LONE_MARKS.sub(lambda found: found[0].replace("\\", ""), escaped)
            after = self._around(index, index + 1)[1]
            plain = HARMLESS_BRACKETS.sub(r"[\1]", escaped + after).removesuffix(after)
            return plain if marks.issubset(EMPHASES) and r"\[" not in plain else escaped
        ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
        padding = " " if text[0] == "`" or text[-1] == "`" else ""
        return ticks + padding + text.replace("\n", " ") + padding + ticks
