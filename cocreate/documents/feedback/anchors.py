"""Keeping suggestions and comments on their passages while the text changes."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from rapidfuzz.distance import Postfix, Prefix

from cocreate.db.rows import update_rows
from cocreate.db.transactions import slow_for_each
from cocreate.documents.live.updates import moved_since
from cocreate.documents.models import Comment, Document, Suggestion
from cocreate.errors import Conflict, Refusal
from cocreate.text.diff import Change, changes

NOT_BLANK = re.compile(r"\S")
Status = Suggestion.Status
# Of suggestions, and of threads.
Moves = tuple[dict[UUID, tuple[int, str, str]], dict[UUID, tuple[int, int]]]


def follow(document: Document, text: str, edits: Sequence[Change] | None) -> None:
    """For a locked document that is about to get `text`."""
    follow_all([(document, text, edits)])


def follow_all(texts: Sequence[tuple[Document, str, Sequence[Change] | None]]) -> None:
    documents = [document for document, _text, _edits in texts]
    suggestions, threads = defaultdict[UUID, list[Any]](list), defaultdict[UUID, list[Any]](list)
    standing = Suggestion.objects.filter(document__in=documents, status=Status.OPEN)
    for pk, *row in standing.values_list("document", "pk", "start", "old", "new", "by_person"):
        suggestions[pk].append(row)
    opening = Comment.objects.filter(document__in=documents, thread=None)
    for pk, *row in opening.values_list("document", "pk", "start", "end", "quote"):
        threads[pk].append(row)
    marked = [
        (each.text, text, edits, suggestions[each.pk], threads[each.pk])
        for each, text, edits in texts
        if suggestions[each.pk] or threads[each.pk]
    ]
    if marked:
        moves = _moves(marked)
        update_rows(
            Suggestion, ["start", "old", "status"], {k: v for each in moves for k, v in each[0].items()}
        )
        update_rows(Comment, ["start", "end"], {k: v for each in moves for k, v in each[1].items()})


@slow_for_each
def _moves(
    before: str,
    text: str,
    edits: Sequence[Change] | None,
    suggestions: Sequence[tuple[UUID, int, str, str, bool]],
    threads: Sequence[tuple[UUID, int, int, str]],
) -> Moves:
    """The new values of the rows that change."""
    positions = PositionMap(before, text, edits or changes(before, text))
    return {
        pk: now
        for pk, start, old, new, by_person in suggestions
        if (now := _moved(positions, start, old, new, by_person)) != (start, old, Status.OPEN.value)
    }, {
        pk: place
        for pk, start, end, quote in threads
        if (place := positions.place_of_comment(start, end, quote)) != (start, end)
    }


def _moved(positions: "PositionMap", start: int, old: str, new: str, by_person: bool) -> tuple[int, str, str]:
    """A suggestion's start, old text and status. The agent's goes stale with its passage. A person's words stay."""
    if not by_person:
        now = positions.start_of(start, start + len(old))
        return (start, old, Status.STALE.value) if now is None else (now, old, Status.OPEN.value)
    first, last = positions.place_of_proposal(start, start + len(old))
    passage = positions.text[first:last]
    return (start, old, Status.STALE.value) if passage == new else (first, passage, Status.OPEN.value)


class PositionMap:
    """Where the passages of `before` are in `text`."""

    def __init__(self, before: str, text: str, edits: Sequence[Change]) -> None:
        self.before, self.text = before, text
        ordered = sorted(edits)
        self.starts, self.ends = [edit.start for edit in ordered], [edit.end for edit in ordered]
        # By how much the text has grown before each edit, and after the last.
        self.growth = list(accumulate((len(new) - (end - start) for start, end, new in ordered), initial=0))

    def _touching(self, start: int, end: int) -> range:
        """The numbers of the edits that change a passage."""
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def start_of(self, start: int, end: int) -> int | None:
        """Of a passage that still reads the same."""
        if not (touching := self._touching(start, end)):
            return start + self.growth[touching.start]
        # A diff may blame an edit on an untouched neighbour, and a passage may have been moved whole.
        passage = self.before[start:end]
        now = _only_start(passage, self.text)
        return None if now is None or _only_start(passage, self.before) is None else now

    def place_of_proposal(self, start: int, end: int) -> tuple[int, int]:
        """What is left of a passage that a person has struck out, or the place where they add something."""
        if (same := self.start_of(start, end)) is not None:
            return same, same + end - start
        first = self._position(start, is_end=False)
        return first, max(first, self._position(end, is_end=True)) if start < end else first

    def _position(self, at: int, *, is_end: bool) -> int:
        """Text that is added just there counts as outside the passage."""
        number = bisect_left(self.ends, at)
        if number == len(self.starts) or at < self.starts[number]:
            return at + self.growth[number]
        start, end = self.starts[number], self.ends[number]
        old, new = (
            self.before[start:end],
            self.text[start + self.growth[number] : end + self.growth[number + 1]],
        )
        # A diff replaces whole words, of which a key changed only a part.
        same_start = Prefix.similarity(old, new)
        same_end = Postfix.similarity(old[same_start:], new[same_start:])
        start, end = start + same_start, end - same_end
        if at < start or (at == start and (is_end or start < end)) or (is_end and at < end):
            return min(at, start) + self.growth[number]
        return max(at, end) + self.growth[number + 1]

    def place_of_comment(self, start: int, end: int, quote: str) -> tuple[int, int]:
        """Unlike a suggestion, a comment stays on a passage that is reworded: often, that is the answer to it."""
        if start == end:
            return _only_place(quote, self.text) if self._brings_back(quote) else (0, 0)
        if (same := self.start_of(start, end)) is not None:
            return same, same + end - start
        touching = self._touching(start, end)
        first = min(start, self.starts[touching[0]]) + self.growth[touching.start]
        last = max(end, self.ends[touching[-1]]) + self.growth[touching.stop]
        return (first, last) if NOT_BLANK.search(self.text, first, last) else (0, 0)

    def _brings_back(self, quote: str) -> bool:
        """Looks around the edits first, or each keystroke would search the whole text for each lost comment."""
        first, last = max(self.starts[0] - len(quote), 0), self.ends[-1] + self.growth[-1] + len(quote)
        return self.text.find(quote, first, last) >= 0 and quote not in self.before


def _only_start(passage: str, text: str) -> int | None:
    start = text.find(passage)
    return start if start >= 0 and text.find(passage, start + len(passage)) < 0 else None


def _only_place(quote: str, text: str) -> tuple[int, int]:
    start = _only_start(quote, text)
    return (0, 0) if start is None else (start, start + len(quote))


def require_within(start: int, end: int, *, length: int) -> None:
    if not 0 <= start <= end <= length:
        raise Refusal(
            _("The selection is not within the document's %(length)d characters.") % {"length": length}
        )


def selected_range(document: Document, start: int, end: int, *, revision: int | None) -> tuple[int, int]:
    """Where a selection made in `revision` is now, since others may have typed while it was on its way."""
    if revision is not None and revision != document.revision:
        now = moved_since(document, revision, start, end)
        if now is None:
            raise Conflict(_("The document has changed since this was selected. Select it again."))
        start, end = now, now + end - start
    require_within(start, end, length=len(document.text))
    return start, end
