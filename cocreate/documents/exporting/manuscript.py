"""Documents parsed for export, with nothing left in them that points outside the project but web links."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import NamedTuple

from django.utils import translation
from django.utils.translation import gettext as _
from markdown_it.token import Token

from cocreate.documents.files.images import own_image
from cocreate.documents.models import Document, Image
from cocreate.errors import Refusal
from cocreate.projects.models import Project
from cocreate.text.cjk import HAN, HANGUL, KANA
from cocreate.text.commonmark import TooManyParts, parse_within_limit, parser
from cocreate.text.markdown_escaping import escape, fenced, heading_anchor
from cocreate.text.notation import without_front_matter

LINKABLE = re.compile("https?://|mailto:|#", re.IGNORECASE)
TASK = re.compile(r"\[([ xX])\] ")


class Heading(NamedTuple):
    level: int
    text: str
    anchor: str


class Chapter(NamedTuple):
    """A place in the document's text is `offset` less than the same place in `source`."""

    document: Document
    source: str
    tokens: list[Token]
    offset: int


@dataclass
class Manuscript:
    """An image token carries its stored image as `meta["image"]`. Only a book has contents."""

    project: Project
    title: str
    # The title again, if it is a book: one with a title page and contents.
    book: str | None = None
    chapters: list[Chapter] = field(default_factory=list)
    contents: list[Heading] = field(default_factory=list)

    @cached_property
    def language(self) -> str:
        """As far as its script tells."""
        text = "".join(chapter.source for chapter in self.chapters)
        han, kana, hangul, latin = (
            len(re.findall(each, text)) for each in (f"[{HAN}]", f"[{KANA}]", f"[{HANGUL}]", "[A-Za-z]+")
        )
        if han + kana + hangul <= latin:
            return "en"
        return "ko" if hangul > han else "ja" if kana > han / 4 else "zh-CN"

    @property
    def contents_title(self) -> str:
        """In the book's language, which need not be the studio's."""
        with translation.override("zh-hans" if self.language == "zh-CN" else "en"):
            return _("Contents")

    def tokens(self) -> Iterator[Token]:
        for block in (block for chapter in self.chapters for block in chapter.tokens):
            yield block
            yield from block.children or []


def manuscript_of(project: Project, documents: Sequence[Document], *, book: str | None = None) -> Manuscript:
    """`book` is the title of a book."""
    manuscript = Manuscript(project, book or documents[0].name, book)
    anchors = Counter[str]()
    image_at = cache(partial(own_image, project))
    for document in documents:
        chapter = _chapter(document, headed=bool(book))
        tokens = chapter.tokens
        for index, token in enumerate(tokens):
            if token.type == "inline":
                token.children = list(_without_outside_files(token.children or [], image_at))
            elif token.type == "heading_open":
                words = plain_text(tokens[index + 1]).strip()
                token.attrs["id"] = anchor = heading_anchor(words, anchors)
                if book and token.tag in ("h1", "h2") and token.level == 0 and words:
                    manuscript.contents.append(Heading(int(token.tag[1]), words, anchor))
        _tick_tasks(tokens)
        manuscript.chapters.append(chapter)
    return manuscript


def with_text(document: Document, text: str) -> Document:
    """A stand-in that is never saved."""
    return Document(name=document.name, kind=document.kind, language=document.language, text=text)


def _chapter(document: Document, *, headed: bool) -> Chapter:
    text = document.text
    if document.is_code:
        source = fenced(text, document.language)
        offset = source.index("\n") + 1
    else:
        source = without_front_matter(text)
        offset = len(source) - len(text)
    tokens = _parsed(document, source)
    if headed and not (tokens and tokens[0].tag == "h1"):
        # A chapter of plain text has its name as its first line.
        heading = "# " if source.startswith(f"{document.name}\n") else f"# {escape(document.name)}\n\n"
        return Chapter(document, heading + source, _parsed(document, heading + source), offset + len(heading))
    return Chapter(document, source, tokens, offset)


def _parsed(document: Document, source: str) -> list[Token]:
    try:
        return parse_within_limit(parser(), source, is_code=document.is_code)
    except TooManyParts:
        message = _(
            "“%(name)s” has too many lines, marks or table cells. Split it, or export it alone as Markdown."
        )
        raise Refusal(message % {"name": document.name}) from None


def plain_text(token: Token) -> str:
    if token.children is None:
        return " " if token.type.endswith("break") else token.content
    return "".join(map(plain_text, token.children))


def _tick_tasks(tokens: list[Token]) -> None:
    for (item, paragraph), inline in zip(pairwise(tokens), tokens[2:], strict=False):
        is_first = (item.type, paragraph.type) == ("list_item_open", "paragraph_open")
        if is_first and (task := TASK.match(inline.content)) and inline.children:
            first = inline.children[0]
            first.content = first.content.replace(task[0], "☐ " if task[1] == " " else "☒ ", 1)


def _without_outside_files(tokens: list[Token], image_at: Callable[[str], Image | None]) -> Iterator[Token]:
    """A link to a local path becomes its text, and an image from elsewhere a link."""
    linked = False
    for token in tokens:
        if token.type == "link_open":
            linked = bool(LINKABLE.match(str(token.attrs["href"])))
            if linked:
                yield token
        elif token.type == "link_close":
            if linked:
                yield token
            linked = False
        elif token.type != "image":
            yield token
        elif image := image_at(address := str(token.attrs["src"])):
            token.meta["image"] = image
            yield token
        else:
            label = Token("text", "", 0, content=plain_text(token) or address[:200])
            if LINKABLE.match(address) and not linked:
                yield Token("link_open", "a", 1, attrs={"href": address})
                yield label
                yield Token("link_close", "a", -1)
            else:
                yield label
