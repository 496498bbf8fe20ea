"""What changed between two texts, word by word, and character by character in Chinese."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

PARAGRAPH = re.compile(r"[^\n]+\n*|\n+")
# A word of an alphabet that uses spaces, or any other single character.
WORD = re.compile(r"[0-9A-Za-zÀ-ɏ\u0370-\u052f\u0900-\u0963]+|.", re.DOTALL)
# Comparing costs the product of the two lengths. Past this, a block counts as replaced whole.
MOST_COMPARISONS = 100_000_000
# The same for paragraphs, where it costs their number times the number that differ.
MOST_PARAGRAPH_COMPARISONS = 1_000_000_000
# A block of more characters is not even split into words, which would take a hundred bytes for each.
LONGEST_BLOCK = 200_000


class Change(NamedTuple):
    """Replaces `start` to `end` of the old text, in code points."""

    start: int
    end: int
    text: str


class Segment(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def _differing(old: list[str], new: list[str], offset: int = 0) -> Iterator[Change]:
    starts = list(accumulate(map(len, old), initial=offset))
    for same, group in groupby(
        Levenshtein.opcodes(old, new, score_hint=64), lambda step: step.tag == "equal"
    ):
        if not same:
            steps = list(group)
            first, last = steps[0], steps[-1]
            yield Change(
                starts[first.src_start], starts[last.src_end], "".join(new[first.dest_start : last.dest_end])
            )


def _as_one_change(old: str, new: str, offset: int) -> list[Change]:
    """All from the first difference to the last."""
    start = Prefix.similarity(old, new)
    kept = Postfix.similarity(old[start:], new[start:])
    change = Change(offset + start, offset + len(old) - kept, new[start : len(new) - kept])
    return [] if old == new else [change]


def _by_word(old: str, new: str, offset: int) -> Iterator[Change]:
    if max(len(old), len(new)) <= LONGEST_BLOCK:
        before, after = WORD.findall(old), WORD.findall(new)
        if len(before) * len(after) <= MOST_COMPARISONS:
            yield from _differing(before, after, offset)
            return
    before, after = PARAGRAPH.findall(old), PARAGRAPH.findall(new)
    if len(before) != len(after) or len(before) == 1:
        yield from _as_one_change(old, new, offset)
        return
    for start, paragraph, rewritten in zip(
        accumulate(map(len, before), initial=offset), before, after, strict=False
    ):
        yield from _by_word(paragraph, rewritten, start)


def changes(old: str, new: str) -> list[Change]:
    before, after = PARAGRAPH.findall(old), PARAGRAPH.findall(new)
    most = MOST_PARAGRAPH_COMPARISONS // max(len(before), len(after), 1)
    if most < max(len(before), len(after)) and Levenshtein.distance(before, after, score_cutoff=most) > most:
        return _as_one_change(old, new, 0)
    found: list[Change] = []
    for block in _differing(before, after):
        for change in _by_word(old[block.start : block.end], block.text, block.start):
            # Two rewritten phrases have their spaces in common by chance only.
            if found and (gap := old[found[-1].end : change.start]) in ("", " "):
                found[-1] = Change(found[-1].start, change.end, found[-1].text + gap + change.text)
            else:
                found.append(change)
    return found


def paragraph_changes(old: str, new: str) -> list[Change]:
    """One for each paragraph that differs, from its first changed word to its last."""
    found: list[Change] = []
    for change in changes(old, new):
        if found and "\n\n" not in (gap := old[found[-1].end : change.start]):
            found[-1] = Change(found[-1].start, change.end, found[-1].text + gap + change.text)
        else:
            found.append(change)
    return found


def splice(text: str, edits: Iterable[Change]) -> str:
    pieces: list[str] = []
    position = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end, edit.text.startswith("\n"))):
        pieces += [text[position : edit.start], edit.text]
        position = max(position, edit.end)
    return "".join([*pieces, text[position:]])


def segments(old: str, new: str) -> list[Segment]:
    found = []
    position = 0
    for change in changes(old, new):
        found.append(Segment("same", old[position : change.start]))
        found += [Segment("removed", old[change.start : change.end]), Segment("added", change.text)]
        position = change.end
    return [segment for segment in [*found, Segment("same", old[position:])] if segment.text]


def moved(start: int, end: int, edits: Iterable[Change]) -> int | None:
    """Where a passage starts after the edits, or None if they changed it."""
    shift = 0
    for edit in edits:
        if edit.end <= start:
            shift += len(edit.text) - (edit.end - edit.start)
        elif edit.start < end:
            return None
    return start + shift
