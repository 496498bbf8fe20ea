"""The manual, parsed."""

from dataclasses import dataclass

from markdown_it import MarkdownIt

from tests.processes import ROOT

PAGES = {
    path.relative_to(ROOT).as_posix(): MarkdownIt().enable("table").parse(path.read_text("utf-8"))
    for path in sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
}


@dataclass(frozen=True)
class Block:
    page: str
    text: str


BLOCKS = [
    Block(page, token.content)
    for page, tokens in PAGES.items()
    for token in tokens
    if token.type in ("fence", "code_block")
]


def block(page, opening):
    (found,) = (each for each in BLOCKS if each.page == page and each.text.startswith(opening))
    return found


def inline(page, *kinds):
    return [child for token in PAGES[page] for child in token.children or [] if child.type in kinds]


def spans(*pages):
    """The inline code of these pages, or of all."""
    return [child.content for page in pages or PAGES for child in inline(page, "code_inline")]
