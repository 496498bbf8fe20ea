"""A project's chapters at a glance."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple
from uuid import UUID

from cachetools import LRUCache

from cocreate.documents.actions import documents_in
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.models import Document
from cocreate.projects.models import Project
from cocreate.story.queries import synopses
from cocreate.text.counts import count_words
from cocreate.web.template_tags import plain

LONGEST_SUMMARY = 280
BEFORE_THE_WORDS = re.compile(r"\A---\n.*?\n---\n|^#+ .*?$", re.DOTALL | re.MULTILINE)


class Measure(NamedTuple):
    words: int
    opening: str


@dataclass(frozen=True)
class Card:
    id: UUID
    name: str
    phase_id: UUID | None
    status: str
    words: int
    word_goal: int
    summary: str
    summary_kind: Literal["synopsis", "brief", "opening"]

    @property
    def is_notes(self) -> bool:
        return self.status == Document.Status.NOTES


# By a text's digest, so that only the chapters that have changed are read again.
_measures: LRUCache[str, Measure] = LRUCache(5000)
_lock = threading.Lock()


def cards_of(project: Project) -> list[Card]:
    """In order, without the code documents."""
    save_typing(project.pk)
    prose = documents_in(project).filter(kind=Document.Kind.MARKDOWN)
    rows: list[Any] = list(
        prose.values_list("pk", "name", "phase", "status", "word_goal", "brief", "digest", named=True)
    )
    with _lock:
        known = {row.pk: _measures.get(row.digest) for row in rows}
    unknown = Document.objects.filter(pk__in=[pk for pk, measure in known.items() if not measure]).order_by()
    for pk, digest, text in unknown.values_list("pk", "digest", "text").iterator(20):
        known[pk] = measure = Measure(count_words(text), _summary(BEFORE_THE_WORDS.sub("", text[:3000])))
        with _lock:
            _measures[digest] = measure
    told, cards = synopses(project), []
    for row in rows:
        words, opening = known[row.pk] or Measure(0, "")
        about = (row.pk, row.name, row.phase, row.status, words, row.word_goal)
        if row.pk in told:
            cards.append(Card(*about, told[row.pk], "synopsis"))
        elif row.brief:
            cards.append(Card(*about, _summary(row.brief), "brief"))
        else:
            cards.append(Card(*about, opening, "opening"))
    return cards


def _summary(markdown: str) -> str:
    words = plain(markdown.strip()[: 2 * LONGEST_SUMMARY])
    return words if len(words) <= LONGEST_SUMMARY else f"{words[:LONGEST_SUMMARY].rstrip()}…"


def total_words(cards: Sequence[Card]) -> int:
    return sum(each.words for each in cards if not each.is_notes)
