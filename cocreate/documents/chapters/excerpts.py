"""Making texts from passages of others, so that comments and suggestions can go with their words."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection
from django.utils.translation import gettext as _

from cocreate.db.rows import update_rows
from cocreate.documents.models import Comment, Document, Suggestion
from cocreate.errors import Conflict
from cocreate.text.diff import Change


class Segment(NamedTuple):
    """`start` to `end` of a source became `length` characters at `at` of the text numbered `text`."""

    start: int
    end: int
    text: int
    at: int
    length: int

    def position_of(self, old: int) -> int:
        return self.at + (self.length if old >= self.end else min(max(old - self.start, 0), self.length))

    def goes_on_in(self, other: "Segment") -> bool:
        """Whether the two are one span in which no character has shifted."""
        adjoins = (self.end, self.text, self.at + self.length) == (other.start, other.text, other.at)
        return adjoins and all(each.length == each.end - each.start for each in (self, other))


class Place(NamedTuple):
    text: int
    start: int
    end: int


@dataclass
class Excerpts:
    """New texts, and where each passage of their sources went. Sources and texts are known by their numbers."""

    sources: Sequence[str]
    pieces: list[list[str]] = field(default_factory=list)
    spans: dict[int, list[Segment]] = field(default_factory=lambda: defaultdict(list))
    # How far a source's spans reach up to each. A passage that was copied has a span inside another.
    reaches: dict[int, list[int]] = field(default_factory=dict)
    length: int = 0

    def begin_text(self) -> None:
        self.pieces.append([])
        self.length = 0

    def add(self, words: str) -> None:
        self.pieces[-1].append(words)
        self.length += len(words)

    def add_block(self, source: int, start: int, end: int, edits: Sequence[Change] = ()) -> None:
        """A passage without the blank lines around it, as a block of its own. `edits` are sorted."""
        passage = self.sources[source][start:end]
        if not (words := passage.strip()):
            return
        first = passage.index(words[0])
        start, end = start + passage.rfind("\n", 0, first) + 1, start + first + len(words)
        if self.length:
            self.add("\n\n")
        for edit in edits[bisect_left(edits, (start,)) : bisect_left(edits, (end,))]:
            if edit.start >= start:
                self._put(source, start, edit.start, self.sources[source][start : edit.start])
                self._put(source, *edit)
                start = edit.end
        self._put(source, start, end, self.sources[source][start:end])

    def _put(self, source: int, start: int, end: int, words: str) -> None:
        spans, span = self.spans[source], Segment(start, end, len(self.pieces) - 1, self.length, len(words))
        if spans and spans[-1].goes_on_in(span):
            spans[-1] = spans[-1]._replace(end=end, length=end - spans[-1].start)
        elif start < end:
            spans.append(span)
        self.add(words)

    def finish(self) -> list[str]:
        for source, spans in self.spans.items():
            spans.sort()
            self.reaches[source] = list(accumulate((span.end for span in spans), max))
        return ["".join(each) + "\n" * bool(each) for each in self.pieces]

    def rows(self) -> list[list[int]]:
        """The spans, to be stored."""
        return [[source, *span] for source, spans in self.spans.items() for span in spans]

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[int]], *, reverse: bool) -> "Excerpts":
        """Without the texts. In reverse, the passages go back to their sources."""
        excerpts = cls([])
        for source, start, end, text, at, length in rows:
            if not reverse:
                excerpts.spans[source].append(Segment(start, end, text, at, length))
            elif length:
                excerpts.spans[text].append(Segment(at, at + length, source, start, end - start))
        excerpts.finish()
        return excerpts

    def places_of(self, source: int, start: int, end: int) -> list[Place]:
        """Of a passage, in each text that has a part of it. Where none has, the place at which it would stand."""
        spans = self.spans[source]
        first = bisect_right(self.reaches.get(source, []), start)
        found: dict[int, Place] = {}
        for span in spans[first : bisect_left(spans, end, key=lambda span: span.start)]:
            if span.end <= start:
                continue
            begins, ends = span.position_of(start), span.position_of(end)
            known = found.get(span.text, Place(span.text, begins, ends))
            found[span.text] = Place(span.text, min(known.start, begins), max(known.end, ends))
        if found or not spans:
            return list(found.values()) or [Place(0, 0, 0)]
        span = spans[max(bisect_right(spans, start, key=lambda span: span.start) - 1, 0)]
        return [Place(span.text, span.position_of(start), span.position_of(start))]


class Feedback:
    """The comments and open suggestions on some locked documents, as they were before the texts changed."""

    def __init__(self, sources: Sequence[Document]) -> None:
        self.numbers = {each.pk: number for number, each in enumerate(sources)}
        comments = Comment.objects.filter(document__in=sources).order_by("number")
        self.comments: list[Any] = list(
            comments.values_list("pk", "document", "thread", "start", "end", named=True)
        )
        suggestions = Suggestion.objects.filter(document__in=sources, status=Suggestion.Status.OPEN)
        self.suggestions: list[Any] = list(
            suggestions.order_by("number").values_list("pk", "document", "start", "old", "new", named=True)
        )

    def move(self, excerpts: Excerpts, targets: Sequence[Document]) -> None:
        """To where their passages are in the targets, which have the excerpts' texts by now."""
        keys = [Document._meta.pk.get_db_prep_value(each.pk, connection) for each in targets]
        threads = {
            each.pk: excerpts.places_of(self.numbers[each.document], each.start, each.end)[0]
            if each.start < each.end
            else Place(0, 0, 0)
            for each in self.comments
            if not each.thread
        }
        places = {
            each.pk: Place(threads[each.thread].text, 0, 0) if each.thread else threads[each.pk]
            for each in self.comments
        }
        comments = {pk: [keys[text], start, end] for pk, (text, start, end) in places.items()}
        update_rows(Comment, ["document_id", "start", "end", "number"], _numbered(comments, after=0))
        suggestions = {}
        for each in self.suggestions:
            place, *others = excerpts.places_of(
                self.numbers[each.document], each.start, each.start + len(each.old)
            )
            old = targets[place.text].text[place.start : place.end]
            if others and each.old != each.new and old.split() != each.old.split():
                message = _(
                    "A suggestion runs from one chapter into the next. Accept or reject it first: “%(passage)s”"
                )
                raise Conflict(message % {"passage": " ".join(each.old.split())[:60]})
            # The agent's remark on a passage is a suggestion that changes nothing.
            new = old if each.old == each.new else _refitted(each.old, each.new, old)
            suggestions[each.pk] = [keys[place.text], place.start, old, new, Suggestion.Status.OPEN.value]
        settled = (
            Suggestion.objects.filter(document__in=targets)
            .order_by("-number")
            .values_list("number", flat=True)
        )
        fields = ["document_id", "start", "old", "new", "status", "number"]
        update_rows(
            Suggestion, fields, _numbered(suggestions, after=settled.first() or 0) if suggestions else {}
        )


def _refitted(old: str, new: str, now: str) -> str:
    """The line breaks that a suggestion kept go, if those of its passage have gone."""
    return " ".join(new.split("\n")) if "\n" in old and "\n" not in now and "\n\n" not in new else new


def _numbered(rows: Mapping[UUID, Iterable[Any]], *, after: int) -> dict[UUID, list[Any]]:
    """Each with a number after its values. They stay in order, and no two of a document have the same."""
    return {pk: [*values, number] for number, (pk, values) in enumerate(rows.items(), after + 1)}
