"""A Markdown text as a row of pieces, each of which knows its place in the source and what a reader sees of it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from cocreate.documents.exporting.manuscript import TASK, plain_text
from cocreate.text.commonmark import CELL_BREAK, screen_parser

Rule = Callable[[StateInline, bool], bool]
# The rules whose tokens do not tell how long their source is.
MEASURED = {
    *("newline", "escape", "entity", "backticks", "link", "image", "autolink"),
    *("footnote_ref", "math_inline", "citation"),
}
BETWEEN_BLOCKS = "\n\n"


class Piece(NamedTuple):
    """`text` and `code` read as their source does. `whole` and `space` do not, so they cannot be cut.

    `open` and `close` are the marks around a style or a link, and show nothing. A `gap` lies between two blocks.
    """

    kind: Literal["text", "code", "whole", "space", "open", "close", "gap"]
    start: int
    end: int
    shown: str = ""
    # Of a mark, its element. Of a gap, "p" if it only parts two paragraphs.
    tag: str = ""


def parser() -> MarkdownIt:
    """A new one, whose inline tokens have their `meta["end"]`, and whose escapes stay tokens of their own."""
    markdown = screen_parser().disable("text_join")
    ruler = markdown.inline.ruler
    for name, rule in list(zip(ruler.get_active_rules(), ruler.getRules(""), strict=True)):
        if name in MEASURED:
            ruler.at(name, _measuring(rule))
    markdown.core.ruler.push("tasks", _tasks)
    return markdown


def _tasks(state: StateCore) -> None:
    for item, inline in zip(state.tokens, state.tokens[2:], strict=False):
        children = inline.children if item.type == "list_item_open" else None
        if children and children[0].type == "text" and (task := TASK.match(children[0].content)):
            children[0].content = children[0].content[3:]
            children.insert(0, Token("task", "", 0, content="☐" if task[1] == " " else "☑", meta={"end": 3}))


def _measuring(rule: Rule) -> Rule:
    def measured(state: StateInline, silent: bool) -> bool:
        count = len(state.tokens)
        matched = rule(state, silent)
        if len(state.tokens) > count:
            state.tokens[-1].meta["end"] = state.pos
        return matched

    return measured


def stand_in(token: Token) -> str | None:
    """What stands in the text of a selection for a thing that is not text."""
    match token.type:
        case "image":
            return f"[{plain_text(token) or 'image'}]"
        case "footnote_ref":
            return f"[^{token.meta['label']}]"
        case "citation":
            return token.content
        case "math_inline" | "math_inline_double" | "math_block":
            return f"${token.content}$"
        case "diagram":
            return "[mermaid]"
    return None


def pieces_of(source: str, tokens: Sequence[Token]) -> list[Piece]:
    """In order. A block that shows nothing has none."""
    lines, pieces, was_paragraph = Lines(source), list[Piece](), False
    for index, token in enumerate(tokens):
        opening = tokens[index - 1]
        if not (own := list(_of_block(token, opening, lines))):
            continue
        is_paragraph = token.type == "inline" and opening.tag == "p"
        if pieces:
            start, end = pieces[-1].end, own[0].start
            is_plain = was_paragraph and is_paragraph and not source[start:end].strip()
            pieces.append(Piece("gap", start, end, BETWEEN_BLOCKS, "p" if is_plain else ""))
        pieces += own
        was_paragraph = is_paragraph
    return pieces


class Lines:
    """The parser tells only a block's lines, and its content without the marks that begin them."""

    def __init__(self, source: str) -> None:
        self.source, self.done = source, 0
        self.starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]

    def span(self, first: int, last: int) -> tuple[int, int]:
        return self.starts[first], self.starts[min(last, len(self.starts) - 1)] - 1

    def positions(self, content: str, first: int, last: int) -> Callable[[int], int]:
        """From a place in the content of a block whose lines end as the source's do."""
        starts, shifts, at, number = [], [], 0, first
        for line in content.split("\n"):
            # A tab in the margin may have become spaces.
            words = line.lstrip()
            while (
                found := self.source.rfind(words, *self.span(number, number + 1))
            ) < 0 and number + 1 < last:
                number += 1
            starts.append(at)
            shifts.append(max(found - len(line) + len(words), self.starts[number]) - at)
            at, number = at + len(line) + 1, min(number + 1, last - 1)
        return lambda place: place + shifts[bisect_right(starts, place) - 1]

    def positions_within(self, content: str, number: int, *, after: str) -> Callable[[int], int]:
        """The same for a heading or, without a mark that it comes `after`, for the next cell of a row."""
        start, end = self.span(number, number + 1)
        start = self.source.find(after, start, end) + len(after) if after else max(start, self.done)
        written = content if after else content.replace("|", "\\|")
        start = max(self.source.find(written, start, end), start)
        self.done = start + len(written)
        pipes = [] if after else [found.end() for found in re.finditer(r"\|", content)]
        return lambda place: start + place + bisect_right(pipes, place)


def _of_block(token: Token, opening: Token, lines: Lines) -> Iterator[Piece]:
    if not (token.map and token.content):
        return
    first, last = token.map
    if shown := stand_in(token):
        start, end = lines.span(first, last)
        yield Piece("whole", max(lines.source.find(token.markup, start, end), start), end, shown)
    elif token.type in ("fence", "code_block"):
        code, at = token.content.removesuffix("\n"), 0
        place = lines.positions(code, first + (token.type == "fence"), last)
        for part in filter(None, re.split("(\n)", code)):
            yield Piece("space" if part == "\n" else "code", place(at), place(at + len(part)), part)
            at += len(part)
    elif token.type == "inline":
        if opening.tag in ("td", "th") or opening.markup.startswith("#"):
            place = lines.positions_within(token.content, first, after=opening.markup)
        else:
            place = lines.positions(token.content, first, last)
        for piece in _of_inline(token):
            start, end = place(piece.start), place(piece.end)
            is_verbatim = piece.kind not in ("text", "code") or lines.source[start:end] == piece.shown
            yield Piece(piece.kind if is_verbatim else "whole", start, end, piece.shown, piece.tag)


def _of_inline(inline: Token) -> Iterator[Piece]:
    """With places in its content."""
    content, at, is_address = inline.content, 0, False
    for token in inline.children or []:
        end = token.meta.get("end", at)
        if token.markup == "autolink":
            is_address = token.nesting > 0
            end = at + 1 if is_address else end
            yield Piece("open" if is_address else "close", at if is_address else end - 1, end, tag="a")
        elif is_address:
            end = content.index(">", at)
            yield Piece("whole", at, end, token.content)
        elif token.type == "text":
            end = at
            # In a cell, a pipe has a backslash before it that the content lacks.
            for part in filter(None, re.split(r"(\|)", token.content)):
                yield Piece("text", end, end := end + len(part), part)
        elif token.nesting:
            end = end if token.type == "link_close" else at + (len(token.markup) or 1)
            yield Piece("open" if token.nesting > 0 else "close", at, end, tag=token.tag)
        elif token.type == "code_inline":
            mark = (end - at - len(token.content)) // 2
            yield Piece("open", at, at + mark, tag="code")
            yield Piece("code", at + mark, end - mark, token.content)
            yield Piece("close", end - mark, end, tag="code")
        elif token.type.endswith("break"):
            end = found.end() if (found := CELL_BREAK.match(content, at)) else end
            yield Piece("space", at, end, "\n")
        else:
            yield Piece("whole", at, end, stand_in(token) or token.content)
        at = end


def shown_by(pieces: Sequence[Piece]) -> str:
    return "".join(piece.shown for piece in pieces)
