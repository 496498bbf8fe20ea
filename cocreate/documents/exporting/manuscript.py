"""Documents parsed for export, with nothing left in them that points outside the project but web links."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils.translation import gettext as _
from markdown_it.token import Token

from cocreate.documents.files.escaping import escape, fenced
from cocreate.documents.files.images import own_image
from cocreate.documents.models import Document
from cocreate.errors import Refusal
from cocreate.projects.models import Project
from cocreate.text.commonmark import TooManyParts, parse_within_limit, parser

FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*\n(?:.+\n)*?(?:---|\.\.\.)(?:\n|\Z)")
LINKABLE = re.compile("https?://|mailto:|#", re.IGNORECASE)


class Heading(NamedTuple):
    level: int
    text: str
    anchor: str


class Chapter(NamedTuple):
    source: str
    tokens: list[Token]


@dataclass
class Manuscript:
    """An image token carries its stored image as `meta["image"]`. One document alone has no contents."""

    title: str
    chapters: list[Chapter] = field(default_factory=list)
    contents: list[Heading] = field(default_factory=list)


def manuscript_of(project: Project, documents: Sequence[Document], *, combined: bool) -> Manuscript:
    manuscript = Manuscript(project.name if combined else documents[0].name)
    anchors = Counter[str]()
    for document in documents:
        if document.is_code:
            source = fenced(document.text, document.language)
        else:
            source = FRONT_MATTER.sub("", document.text)
        tokens = _parsed(document, source)
        if combined and not (tokens and tokens[0].tag == "h1"):
            source = f"# {escape(document.name)}\n\n{source}"
            tokens = _parsed(document, source)
        for index, token in enumerate(tokens):
            if token.type == "inline":
                token.children = list(_confined(token.children or [], project))
            elif token.type == "heading_open":
                text = plain_text(tokens[index + 1])
                token.attrs["id"] = anchor = _anchor(text, anchors)
                if combined and token.tag in ("h1", "h2") and token.level == 0 and text:
                    manuscript.contents.append(Heading(int(token.tag[1]), text, anchor))
        manuscript.chapters.append(Chapter(source, tokens))
    return manuscript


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


def _anchor(text: str, used: Counter[str]) -> str:
    """Spelled as GitHub spells it, so that the contents of a Markdown export work there too."""
    slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
    used[slug] += 1
    return slug if used[slug] == 1 and slug else f"{slug}-{used[slug] - 1}"


def _confined(tokens: list[Token], project: Project) -> Iterator[Token]:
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
        elif image := own_image(project, address := str(token.attrs["src"])):
            token.meta["image"] = image
            yield token
        else:
            label = Token("text", "", 0, content=plain_text(token) or address[:200])
            if LINKABLE.match(address) and not linked:
                yield from (
                    Token("link_open", "a", 1, attrs={"href": address}),
                    label,
                    Token("link_close", "a", -1),
                )
            else:
                yield label
