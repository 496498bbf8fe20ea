"""The Markdown dialect of documents and replies."""

import unicodedata

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_inline import StateInline, emphasis, strikethrough


def parser() -> MarkdownIt:
    """A new parser with tables and strikethrough, which treats raw HTML as text."""
    markdown = MarkdownIt("js-default")
    markdown.inline.ruler.before("strikethrough", "emphasis_beside_cjk", _emphasis_beside_cjk)
    markdown.block.ruler.before("table", "too_deep", _too_deep)
    return markdown


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Past its limit on nesting the parser drops the rest of the text, so what would go deeper is a paragraph."""
    return state.level + 2 >= state.md.options.maxNesting and paragraph(state, start, end, silent)


def is_cjk(character: str) -> bool:
    """Whether it is a Chinese, Japanese or Korean letter or punctuation mark."""
    # Emoji are wide too.
    return unicodedata.east_asian_width(character) in "WFH" and unicodedata.category(character) != "So"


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
