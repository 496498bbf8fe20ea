"""The Markdown dialect of documents and replies."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise
from typing import Any

from django.core.signing import Signer
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.footnote.index import footnote_ref

from cocreate.text.cjk import is_cjk
from cocreate.text.notation import notation_plugin

# Line ends and marks in one text, and then its tokens.
MOST_PARTS = 200_000
CELL_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
FOOTNOTE_MARK = re.compile(r"\[\^[^][ \n]{1,200}\]")
# static/js/editor/typeset.js draws these elements. Without it they show their source.
HTML = {
    "math_inline": "<tex-math>{}</tex-math>",
    "math_inline_double": "<tex-math display>{}</tex-math>",
    "math_block": "<p><tex-math display>{}</tex-math></p>\n",
    "diagram": '<mermaid-diagram signature="{signature}">{}</mermaid-diagram>',
    "citation": "<cited-works>{}</cited-works>",
    "footnote_ref": '<sup class="footnote-mark">{}</sup>',
    "footnote_reference_open": '<div class="footnote" data-label="{}">\n',
    "footnote_reference_close": "</div>\n",
}


class TooManyParts(Exception):
    """The text would take too much time and memory to parse."""


def parser() -> MarkdownIt:
    """A new parser with tables, strikethrough, footnotes, maths and citations, which treats raw HTML as text.

    A footnote stays where it was written, between `footnote_reference_open` and `footnote_reference_close`, so that
    one that nothing refers to is not lost. The first of these and each `footnote_ref` have `meta["label"]`.
    """
    markdown = (
        MarkdownIt("js-default").use(footnote_plugin, inline=False, move_to_end=False).use(notation_plugin)
    )
    markdown.inline.ruler.at("footnote_ref", _footnote_ref)
    for kind in HTML:
        markdown.add_render_rule(kind, _render)
    markdown.inline.ruler.before("strikethrough", "emphasis_beside_cjk", _emphasis_beside_cjk)
    markdown.block.ruler.before("table", "too_deep", _too_deep)
    markdown.core.ruler.after("inline", "breaks_in_cells", _breaks_in_cells)
    return markdown


def screen_parser() -> MarkdownIt:
    """A new parser for what the studio's own pages show."""
    markdown = parser()
    markdown.options["breaks"] = True
    markdown.core.ruler.push("align_by_class", _align_by_class)
    markdown.core.ruler.push("focusable_tables", _focusable_tables)
    markdown.core.ruler.push("diagrams", _diagrams)
    return markdown


def is_diagram(token: Token) -> bool:
    return token.type == "fence" and token.info.lower().split()[:1] == ["mermaid"]


def parse_within_limit(markdown: MarkdownIt, text: str, *, is_code: bool = False) -> list[Token]:
    """`markdown` must be a new parser. The marks in a fenced text (`is_code`) cost nothing."""

    def check(parts: int) -> bool:
        if parts > MOST_PARTS:
            raise TooManyParts
        return False

    if not is_code:
        check(sum(map(text.count, "\n*_~`[|>$")))
    # Also on the way, since the parser fills up a table's short rows with cells.
    markdown.block.ruler.before("table", "bound", lambda state, *_: check(len(state.tokens)))
    tokens = markdown.parse(text)
    check(len(tokens))
    return tokens


def notation_html(kind: str, source: str) -> str:
    return HTML[kind].format(escape(source), signature=diagram_signature(source) if kind == "diagram" else "")


def diagram_signature(source: str) -> str:
    """With it, someone who is not signed in may have this diagram drawn."""
    return Signer(salt="diagram").signature(source)


def _render(renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    return notation_html(token.type, token.meta.get("label", token.content))


def _footnote_ref(state: StateInline, silent: bool) -> bool:
    """By itself, the plugin would read the rest of the line for each `[^` that is not closed."""
    return bool(FOOTNOTE_MARK.match(state.src, state.pos)) and footnote_ref(state, silent)


def _diagrams(state: StateCore) -> None:
    for token in filter(is_diagram, state.tokens):
        token.type = "diagram"


def _align_by_class(state: StateCore) -> None:
    """The content security policy refuses the style attribute that would align a table's column."""
    for token in state.tokens:
        if style := token.attrs.pop("style", None):
            token.attrSet("class", str(style).replace("text-align:", "align-"))


def _focusable_tables(state: StateCore) -> None:
    """A wide one scrolls by itself, which takes the focus to do by keyboard."""
    for token in state.tokens:
        if token.type == "table_open":
            token.attrSet("tabindex", "0")


def _breaks_in_cells(state: StateCore) -> None:
    """A row is one line, so a line break in a cell is written `<br>`, as on GitHub."""
    for cell, content in pairwise(state.tokens):
        if cell.type in ("th_open", "td_open"):
            content.children = [part for token in content.children or [] for part in _split_at_breaks(token)]


def _split_at_breaks(token: Token) -> Iterator[Token]:
    if token.type != "text":
        yield token
        return
    for index, text in enumerate(CELL_BREAK.split(token.content)):
        if index:
            yield Token("hardbreak", "br", 0)
        yield token.copy(content=text)


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Past its limit on nesting the parser drops the rest of the text, so what would go deeper is a paragraph."""
    return state.level + 2 >= state.md.options.maxNesting and paragraph(state, start, end, silent)


def _emphasis_beside_cjk(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space outside a marker that has punctuation inside, and Chinese has no spaces."""
    start, known = state.pos, len(state.delimiters)
    marker = state.src[start]
    if marker not in "*~" or not (emphasis if marker == "*" else strikethrough).tokenize(state, silent):
        return False
    before = state.src[start - 1] if start else " "
    after = state.src[state.pos] if state.pos < state.posMax else " "
    if is_cjk(before) or is_cjk(after):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True
