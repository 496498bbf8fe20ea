"""Finding passages by their words. Chinese has no spaces, so nothing here looks for the edges of a word."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple, Protocol, TypeVar
from unicodedata import normalize

from django.utils.translation import gettext as _

from cocreate.documents.actions import documents_in
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.models import Attachment, Document
from cocreate.projects.models import Project
from cocreate.text.cjk import HAN
from cocreate.text.plain import clean_line

# The characters shown on each side of a match.
MARGIN = 80
HAN_RUN = re.compile(f"[{HAN}]{{3,}}")
# A line, with those that go on from it in a hard-wrapped text.
PARAGRAPH = re.compile(r"(?>(?:.{50,130}+(?<![.!?|。！？])\n(?= *[^\s#|*-]))*).+")


class Hit(NamedTuple):
    place: Document | Attachment
    # Of its paragraph, in which the match is.
    offset: int
    match: re.Match[str]
    weight: int


@dataclass(frozen=True)
class Passage:
    place: Document | Attachment
    start: int
    before: str
    match: str
    after: str
    weight: int

    @property
    def end(self) -> int:
        return self.start + len(self.match)

    @property
    def text(self) -> str:
        return self.before + self.match + self.after

    @property
    def is_attached(self) -> bool:
        return isinstance(self.place, Attachment)


def search_project(project: Project, query: str) -> list[Passage]:
    save_typing(project.pk)
    return find_passages(query, [*documents_in(project), *project.attachments.all()])


def find_passages(query: str, places: Iterable[Document | Attachment], *, most: int = 50) -> list[Passage]:
    """The paragraphs with the most of the query, best first. If any has the whole of it, only those that do."""
    query = clean_line(query, what=_("The search"), limit=200)
    words = [phrase or word for phrase, word in re.findall(r'["“]([^"“”]+)["”]|([^\s,，、"“”]+)', query)] or [
        query
    ]
    pairs = [first + second for run in HAN_RUN.findall(query) for first, second in pairwise(run)]
    terms = sorted({*words, *pairs, " ".join(words)}, key=lambda term: (-len(term), term))
    patterns = {term: _pattern(term) for term in terms}
    whole = sum(len(term) for term in {*words, *pairs})
    found: list[Hit] = []
    for place in places:
        found = nlargest(most, [*found, *_hits(place, patterns)], key=lambda hit: hit.weight)
        # No later paragraph can do better.
        if len(found) == most and found[-1].weight == sum(map(len, terms)):
            break
    return [_passage(hit) for hit in [each for each in found if each.weight >= whole] or found]


def _pattern(term: str) -> re.Pattern[str]:
    """Files from macOS can have accents as characters of their own, and web pages no-break spaces."""
    spellings = dict.fromkeys([normalize("NFD", term), normalize("NFC", term), term])
    return re.compile(
        "|".join(r"\s".join(map(re.escape, each.split(" "))) for each in spellings), re.IGNORECASE
    )


def _hits(place: Document | Attachment, patterns: dict[str, re.Pattern[str]]) -> Iterator[Hit]:
    present = {term: pattern for term, pattern in patterns.items() if pattern.search(place.text)}
    for paragraph in PARAGRAPH.finditer(place.text if present else ""):
        text = paragraph[0]
        if matches := {term: found for term, pattern in present.items() if (found := pattern.search(text))}:
            yield Hit(place, paragraph.start(), next(iter(matches.values())), sum(map(len, matches)))


def _passage(hit: Hit) -> Passage:
    text, (start, end) = hit.match.string.replace("\n", " "), hit.match.span()
    before = ("…" if start > MARGIN else "") + text[max(start - MARGIN, 0) : start]
    after = text[end : end + MARGIN] + ("…" if len(text) > end + MARGIN else "")
    return Passage(hit.place, hit.offset + start, before, text[start:end], after, hit.weight)


class HasName(Protocol):
    @property
    def name(self) -> str: ...


Named = TypeVar("Named", bound=HasName)


def named_in(text: str, documents: Iterable[Named], *, prefix: str = "") -> list[Named]:
    """The documents whose names stand in the text, each after `prefix`.

    The longest name wins, so "Part 10" does not name "Part 1". Chinese needs no space after a name.
    """
    text = text.casefold().replace("＠", "@")
    if prefix not in text:
        return []
    found = []
    for document in sorted(documents, key=lambda document: -len(document.name)):
        name = f"{prefix}{document.name}".casefold()
        if name in text:
            before = "(?<![a-z0-9])" if name[0].isascii() else ""
            after = "(?![a-z0-9])" if name[-1].isascii() else ""
            text, count = re.subn(before + re.escape(name) + after, " ", text)
            if count:
                found.append(document)
    return found
