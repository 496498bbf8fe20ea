"""The parser's flat tokens as nested blocks that hold runs of text, which is how Word sees a document too."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from markdown_it.token import Token

from cocreate.documents.exporting.manuscript import plain_text

STYLES = {"strong": "Strong", "em": "Emph", "s": "Strikeout"}


class Style(NamedTuple):
    name: str
    address: str = ""
    title: str = ""


class TrackedChange(NamedTuple):
    kind: Literal["insertion", "deletion"]
    author: str
    date: datetime


class WordComment(NamedTuple):
    """A comment as Word has it. `parent` is the number of the one that it replies to."""

    number: int
    author: str
    date: datetime
    text: str
    parent: int | None = None


class Run(NamedTuple):
    """Text of one style, or one thing in a line, such as a picture. `kind` is the type of its token."""

    kind: str
    text: str = ""
    styles: tuple[Style, ...] = ()
    token: Token | None = None
    position: int = 0
    change: TrackedChange | None = None
    note: WordComment | None = None


@dataclass(eq=False)
class Block:
    """`kind` is the type of its token, without `_open`. A block has children or runs, never both."""

    kind: str
    token: Token
    children: list["Block"] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    # The Markdown of its runs.
    source: str = ""
    # Of the block itself, such as a paragraph's end or a table's row.
    change: TrackedChange | None = None


def blocks_of(tokens: list[Token]) -> list[Block]:
    stack = [Block("document", Token("document", "", 0))]
    for token in tokens:
        if token.tag in ("thead", "tbody"):
            continue
        if token.nesting < 0:
            stack.pop()
        elif token.type == "inline":
            stack[-1].runs, stack[-1].source = list(_runs(token.children or [])), token.content
        else:
            stack[-1].children.append(block := _block(token))
            if token.nesting > 0:
                stack.append(block)
    return stack[0].children


def _block(token: Token) -> Block:
    if token.type == "math_block":
        runs = [Run("math_inline_double", token.content, token=token)]
        return Block("paragraph", token, runs=runs, source=token.content)
    if token.type in ("fence", "code_block"):
        code = token.content.removesuffix("\n")
        return Block("code", token, runs=[Run("code_inline", code)], source=code)
    return Block("td" if token.tag == "th" else token.type.removesuffix("_open"), token)


def _runs(tokens: list[Token]) -> Iterator[Run]:
    # Emphasis can be nested in itself without end, so only its depth is kept.
    depths: dict[Style, int] = {}
    link = Style("Link")
    for token in tokens:
        if token.type == "link_open":
            link = Style("Link", str(token.attrs["href"]), str(token.attrs.get("title", "")))
        if token.nesting:
            style = Style(STYLES[token.tag]) if token.tag in STYLES else link
            depths[style] = depths.get(style, 0) + token.nesting
            if depths[style] <= 0:
                del depths[style]
        elif token.type.endswith("break"):
            yield Run("break", "\n", tuple(depths))
        elif token.type == "footnote_ref":
            yield Run(token.type, f"[^{token.meta['label']}]", tuple(depths), token)
        elif token.content or token.type == "image":
            yield Run(token.type, plain_text(token), tuple(depths), token)


def all_blocks(blocks: Iterable[Block]) -> Iterator[Block]:
    """Each, and then those inside it."""
    for block in blocks:
        yield block
        yield from all_blocks(block.children)
