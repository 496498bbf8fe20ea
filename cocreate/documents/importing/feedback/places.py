"""Finding the passages of one text in a later or differently written form of it."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence

from cocreate.documents.feedback.anchors import PositionMap
from cocreate.documents.importing.feedback.edits import Edit, differences, joined
from cocreate.documents.importing.feedback.storing import Thread
from cocreate.text.diff import Change


class PassageMap:
    """Where the passages of one text are in another."""

    def __init__(self, text: str, other: str, found: list[Change] | None = None) -> None:
        self.text, self.other = text, other
        self.changes = differences(text, other) if found is None else found
        self.map = PositionMap(text, other, self.changes)
        self.lines = [Counter(each.split("\n")) for each in (text, other)]

    def _around(self, start: int, end: int) -> list[Change]:
        """The changes that reach into a passage."""
        return self.changes[bisect_right(self.map.ends, start) : bisect_left(self.map.starts, end)]

    def moved_line(self, start: int, end: int) -> int | None:
        """The new start of a passage whose whole line now stands elsewhere."""
        first, last = self.text.rfind("\n", 0, start) + 1, self.text.find("\n", start) % (len(self.text) + 1)
        line = self.text[first:last]
        is_unique = line.strip() and all(each[line] == 1 for each in self.lines)
        if end > last or not is_unique or not self._around(first, last):
            return None
        return f"\n{self.other}\n".index(f"\n{line}\n") + start - first

    def is_gone(self, start: int, end: int) -> bool:
        """Whether it lies within a passage that the other text does not have in any form."""
        return any(
            not each.text.strip()
            and each.start <= start
            and end <= each.end
            and self.text[each.start : each.end].strip()
            for each in self._around(start, end)
        )

    def of_edit(self, edit: Edit) -> tuple[int, int] | None:
        """None if its words have gone, or have been rewritten together with others."""
        if (start := self.moved_line(edit.start, edit.end)) is not None:
            return start, start + edit.end - edit.start
        start, end = self.map.place_of_proposal(edit.start, edit.end)
        is_within = any(
            each.start < edit.start and edit.end < each.end for each in self._around(edit.start, edit.end)
        )
        is_kept = edit.start < edit.end and self.text[edit.start : edit.end] == self.other[start:end]
        return (
            None if not is_kept and (is_within or (start == end and edit.start < edit.end)) else (start, end)
        )

    def has_made(self, edit: Edit) -> bool:
        """Whether the other text has this edit already."""
        near = self.changes[
            bisect_left(self.map.ends, edit.start - 1) : bisect_right(self.map.starts, edit.end + 1)
        ]
        own = Change(edit.start, edit.end, edit.new)
        return any(have_one_effect(own, each, self.text) for each in [*near, *_as_one(near, self.text)])

    def of_thread(self, thread: Thread) -> Thread:
        if thread.start == thread.end:
            return thread
        if (start := self.moved_line(thread.start, thread.end)) is not None:
            return thread._replace(start=start, end=start + thread.end - thread.start)
        start, end = self.map.place_of_comment(thread.start, thread.end, thread.quote)
        return thread._replace(start=start, end=end)


def _as_one(found: Sequence[Change], text: str) -> list[Change]:
    return [Change(*joined([Edit(*each) for each in found], text)[:3])] if found else []


def have_one_effect(one: Change, other: Change, text: str) -> bool:
    start, end = min(one.start, other.start), max(one.end, other.end)
    return len({text[start : each.start] + each.text + text[each.end : end] for each in (one, other)}) == 1
