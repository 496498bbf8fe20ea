"""A document as a guest sees it."""

import re
from base64 import b64decode, b64encode
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from hashlib import sha256
from html import escape
from itertools import accumulate
from threading import Lock
from typing import Any
from urllib.parse import unquote
from uuid import UUID

from django.utils.html import format_html
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from cocreate.db.rows import find
from cocreate.documents.editing.saving import save_typing_in
from cocreate.documents.exporting.manuscript import plain_text
from cocreate.documents.files.images import ADDRESS
from cocreate.documents.models import Document
from cocreate.links.picture_metadata import without_metadata
from cocreate.links.pieces import Piece, parser, pieces_of, shown_by, stand_in
from cocreate.text.commonmark import TooManyParts, notation_html, parse_within_limit
from cocreate.text.notation import without_front_matter
from cocreate.text.wrapping import unwrapping
from cocreate.web.template_tags import icon

ON_THE_WEB = re.compile("https?://|mailto:", re.IGNORECASE)
# One rendering serves all of a document's links, so each puts its own address here.
IMAGE = '<img src="images/'


@dataclass
class Page:
    """`source` is the document's text from `offset` on, which leaves out its front matter."""

    source: str
    offset: int = 0
    html: str = ""
    pieces: list[Piece] = field(default_factory=list)
    images: set[str] = field(default_factory=set)
    citations: list[str] = field(default_factory=list)
    has_title: bool = False
    # Where each outermost block starts. Empty if it is shown as its source.
    blocks: list[int] = field(default_factory=list)
    # Of links and footnotes, for parsing one block again.
    definitions: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def text(self) -> str:
        """static/js/guest/page_text.js reads the same from the page."""
        return shown_by(self.pieces)

    @cached_property
    def fingerprint(self) -> str:
        return sha256(self.text.encode()).hexdigest()[:16]

    @cached_property
    def starts(self) -> list[int]:
        """Of each piece in `text`, and its end."""
        return [0, *accumulate(len(piece.shown) for piece in self.pieces)]

    def piece_at(self, place: int) -> int:
        return bisect_right(self.starts, place) - 1


@dataclass
class _Cached:
    # Many who open a long document at once wait for one of them to render it.
    lock: AbstractContextManager[bool] = field(default_factory=Lock)
    of: tuple[int, str] | None = None
    page: Page = field(default_factory=lambda: Page(""))


@lru_cache(maxsize=16)
def _cached(document_id: UUID) -> _Cached:
    return _Cached()


def page_of(document: Document) -> Page:
    """With all that has been typed. The document need not have its text loaded."""
    was_behind, cached = save_typing_in(document.pk), _cached(document.pk)
    with cached.lock:
        if was_behind or cached.of != (document.revision, document.digest):
            now = find(Document.objects.all(), pk=document.pk)
            if cached.of != (now.revision, now.digest):
                cached.page, cached.of = render(now.text, is_code=now.is_code), (now.revision, now.digest)
        return cached.page


def render(text: str, *, is_code: bool = False) -> Page:
    source = text if is_code else without_front_matter(text)
    page, markdown = Page(source, len(text) - len(source)), parser()
    markdown.core.ruler.push("definitions", lambda state: page.definitions.update(state.env))
    try:
        tokens = None if is_code else parse_within_limit(markdown, source)
    except TooManyParts:
        tokens = None
    if tokens is None:
        page.pieces = [Piece("code", 0, len(source), source)]
        page.html = f"<pre><code data-block>{escape(source)}</code></pre>"
        return page
    page.pieces = pieces_of(source, tokens)
    _join_wrapped_lines(page)
    lines = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
    page.blocks = sorted({0, *(lines[each.map[0]] for each in tokens if each.map and not each.level)})
    page.has_title = bool(tokens) and tokens[0].tag == "h1"
    page.html = "".join(_Html(page, tokens).blocks())
    return page


def _join_wrapped_lines(page: Page) -> None:
    """Lines that were broken for another width would be ragged on a phone."""
    if not (joins := {edit.start: edit.text for edit in unwrapping(page.source)}):
        return
    code = {each.end for each in page.pieces if each.kind == "code"}
    for index, piece in enumerate(page.pieces):
        if piece.kind == "space" and piece.start in joins and piece.start not in code:
            page.pieces[index] = piece._replace(shown=joins[piece.start])


def _embedded(address: str) -> str:
    """The `data:` address of a picture without its metadata, or nothing."""
    kind, _comma, data = address.partition(",")
    if kind.startswith("data:") and kind.endswith(";base64"):
        with suppress(ValueError):
            if picture := without_metadata(b64decode(f"{unquote(data)}==")):
                return f"{kind},{b64encode(picture).decode()}"
    return ""


class _Html:
    """Each block's text is in an element with `data-block`, and what is not text has its stand-in as `data-as`."""

    def __init__(self, page: Page, tokens: Sequence[Token]) -> None:
        self.page, self.tokens, self.renderer = page, tokens, RendererHTML()
        self.options = parser().options
        self.spaces = (piece.shown for piece in page.pieces if piece.kind == "space")
        self.notes: dict[str, int] = {}
        for label in (
            child.meta["label"]
            for each in tokens
            for child in each.children or []
            if child.type == "footnote_ref"
        ):
            self.notes.setdefault(label, len(self.notes) + 1)

    def blocks(self) -> Iterator[str]:
        for index, token in enumerate(self.tokens):
            if token.type == "inline":
                yield f"<span data-block>{''.join(self.inline(token))}</span>" if token.content else ""
            elif token.type in ("fence", "code_block"):
                code = token.content.removesuffix("\n")
                lines = re.sub("\n", lambda _end: next(self.spaces), escape(code))
                yield f"<pre><code{' data-block' if code else ''}>{lines}</code></pre>"
            elif token.content and (shown := stand_in(token)):
                drawn = notation_html(token.type, token.content)
                yield f'<div data-block><div data-as="{escape(shown)}">{drawn}</div></div>'
            elif token.type == "footnote_reference_open":
                number = self.notes.get(token.meta["label"], "*")
                yield f'<div class="footnote" id="note-{number}" data-label="{number}">'
            elif token.type == "footnote_reference_close":
                yield "</div>"
            elif token.tag == "table":
                yield '<div class="wide" tabindex="0"><table>' if token.nesting > 0 else "</table></div>"
            elif token.type != "diagram":
                yield self.renderer.renderToken(self.tokens, index, self.options, {})

    def inline(self, inline: Token) -> Iterator[str]:
        ends = []
        for token in inline.children or []:
            if shown := stand_in(token):
                yield f'<span data-as="{escape(shown)}">{self.thing(token)}</span>'
            elif token.type == "link_open":
                # Any other address leads into the studio, and may name another document.
                is_kept = ON_THE_WEB.match(address := str(token.attrs["href"]))
                yield format_html('<a href="{}" rel="noreferrer nofollow">', address) if is_kept else ""
                ends.append("</a>" if is_kept else "")
            elif token.type == "link_close":
                yield ends.pop()
            elif token.nesting:
                yield f"<{'/' * (token.nesting < 0)}{token.tag}>"
            elif token.type.endswith("break"):
                yield next(self.spaces).replace("\n", "<br>")
            else:
                text = escape(token.content, quote=False).replace("\r", "&#13;")
                yield f"<code>{text}</code>" if token.type == "code_inline" else text

    def thing(self, token: Token) -> str:
        if token.type == "image":
            return self.image(str(token.attrs["src"]), plain_text(token))
        if token.type == "footnote_ref":
            number = self.notes[token.meta["label"]]
            return f'<sup class="footnote-mark"><a href="#note-{number}">{number}</a></sup>'
        if token.type == "citation":
            self.page.citations.append(token.content)
        return notation_html(token.type, token.content)

    def image(self, address: str, description: str) -> str:
        if found := ADDRESS.fullmatch(address):
            self.page.images.add(found[1])
            return f'{IMAGE}{found[1]}" alt="{escape(description)}">'
        if embedded := _embedded(address):
            return format_html('<img src="{}" alt="{}">', embedded, description)
        if ON_THE_WEB.match(address):
            # Fetching it would tell its host who reads this, and when.
            link = '<a href="{}" rel="noreferrer nofollow">{} {}</a>'
            return format_html(link, address, icon("image"), description or address)
        return format_html("{} {}", icon("image"), description)
