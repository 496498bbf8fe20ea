"""Keeping suggestions and comments on their passages while the text changes."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db.models import F

from cocreate.documents.diff import Change, changes, moved
from cocreate.documents.models import Comment, Document, Suggestion


def follow(document: Document, text: str, edits: Sequence[Change] | None) -> None:
    """For a locked document that is about to get `text`."""
    before = document.text
    suggestions = list(document.suggestions.filter(status=Suggestion.Status.OPEN))
    threads = list(document.comments.filter(thread=None).defer("text"))
    if not suggestions and not threads:
        return
    edits = edits or changes(before, text)
    for suggestion in suggestions:
        start = _start_of(suggestion.start, suggestion.end, edits, before, text)
        if start is None:
            suggestion.status = Suggestion.Status.STALE
        else:
            suggestion.start = start
    Suggestion.objects.bulk_update(suggestions, ["start", "status"])
    # Resolved threads pile up, and one edit moves all that come after it by as much.
    by_shift: dict[tuple[int, int], list[UUID]] = defaultdict(list)
    for thread in threads:
        first, last = _place_of(thread, edits, before, text)
        by_shift[first - thread.start, last - thread.end].append(thread.pk)
    by_shift.pop((0, 0), None)
    for (of_start, of_end), ids in by_shift.items():
        Comment.objects.filter(pk__in=ids).update(start=F("start") + of_start, end=F("end") + of_end)


def find_again(thread: Comment, text: str) -> tuple[int, int]:
    """Where its first words stand, if that is certain. Else an empty range."""
    if text[thread.start : thread.end] == thread.quote:
        return thread.start, thread.end
    start = text.find(thread.quote)
    return (start, start + len(thread.quote)) if text.count(thread.quote) == 1 else (0, 0)


def place_on_reopening(thread: Comment, text: str) -> tuple[int, int]:
    """Its first words come before its range, which older releases left behind once it was resolved."""
    found = find_again(thread, text)
    return found if any(found) or thread.end > len(text) else (thread.start, thread.end)


def _start_of(start: int, end: int, edits: Sequence[Change], before: str, text: str) -> int | None:
    """Of a passage that still reads the same."""
    now, passage = moved(start, end, edits), before[start:end]
    if now is None and text.count(passage) == before.count(passage) == 1:
        # A diff may blame an edit on an untouched neighbour, and a passage may have been moved whole.
        return text.index(passage)
    return now


def _place_of(thread: Comment, edits: Sequence[Change], before: str, text: str) -> tuple[int, int]:
    """Unlike a suggestion, a comment stays on a passage that is reworded: often, that is the answer to it."""
    start, end = thread.start, thread.end
    if not thread.is_placed:
        return (0, 0) if thread.quote in before else find_again(thread, text)
    if (same := _start_of(start, end, edits, before, text)) is not None:
        return same, same + end - start
    touching = [edit for edit in edits if edit.end > start and edit.start < end]
    first = min(start, *(edit.start for edit in touching))
    last = max(end, *(edit.end for edit in touching))
    first_now = first + _growth([edit for edit in edits if edit.end <= start])
    length = last - first + _growth(touching)
    return (first_now, first_now + length) if text[first_now : first_now + length].strip() else (0, 0)


def _growth(edits: Sequence[Change]) -> int:
    return sum(len(edit.text) - (edit.end - edit.start) for edit in edits)
