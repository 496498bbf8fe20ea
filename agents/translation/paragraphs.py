"""Comparing two texts paragraph by paragraph, and matching the paragraphs of a text with those of its translation."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple
from uuid import UUID, uuid4

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from agents.batches.edits import narrowed
from agents.review.critique import Span
from cocreate.llm.tokens import estimate
from cocreate.text.diff import Change

# In tokens. A longer block, such as a long list or table, is taken line by line.
LONGEST_BLOCK = 1200
# How alike, out of 100, a paragraph is to itself once reworded in its place, and once moved.
REWORDED, MOVED = 55, 80
LOOK_AHEAD = 10
MOST_COMPARISONS = 250_000


def spans_of(text: str) -> list[Span]:
    """Paragraphs are parted by blank lines. In a text that has none, as Chinese often has, each line is one."""
    lines = [Span(*found.span()) for found in re.finditer(".+", text) if found[0].strip()]
    blocks: list[list[Span]] = []
    for line in lines:
        if blocks and blocks[-1][-1].end + 1 == line.start:
            blocks[-1].append(line)
        else:
            blocks.append([line])
    spans = []
    for block in blocks:
        whole = Span(block[0].start, block[-1].end)
        spans += block if len(blocks) == 1 or estimate(text[slice(*whole)]) > LONGEST_BLOCK else [whole]
    return spans


def paragraphs_of(text: str) -> list[str]:
    return [text[slice(*span)] for span in spans_of(text)]


class Difference(NamedTuple):
    """One paragraph, by its places in the old text and the new. It lacks one if it was added or removed."""

    old: int | None
    new: int | None
    # The old paragraph before which, or in place of which, it now stands.
    at: int
    is_moved: bool = False


def _flat(paragraphs: Sequence[str]) -> list[str]:
    """Wrapping a paragraph anew does not change it."""
    return [" ".join(each.split()) for each in paragraphs]


def _hunks(old: list[str], new: list[str]) -> Iterator[tuple[range, range]]:
    for same, group in groupby(Indel.opcodes(old, new), lambda step: step.tag == "equal"):
        if not same:
            steps = list(group)
            yield range(steps[0].src_start, steps[-1].src_end), range(steps[0].dest_start, steps[-1].dest_end)


def differences(before: Sequence[str], after: Sequence[str]) -> list[Difference]:
    """In the order of the new text."""
    old, new = _flat(before), _flat(after)
    hunks = list(_hunks(old, new))
    gone = {i: old[i] for removed, _added in hunks for i in removed}
    places = defaultdict(list)
    for i, text in reversed(gone.items()):
        places[text].append(i)
    moved = {j: places[new[j]].pop() for _removed, added in hunks for j in added if places[new[j]]}
    for i in moved.values():
        del gone[i]
    reworded: dict[int, int] = {}
    for removed, added in hunks:
        first = removed.start
        for j in (each for each in added if each not in moved):
            near = {i: gone[i] for i in range(first, min(first + LOOK_AHEAD, removed.stop)) if i in gone}
            if match := process.extractOne(new[j], near, scorer=fuzz.ratio, score_cutoff=REWORDED):
                reworded[j], first = match[2], match[2] + 1
                del gone[match[2]]
    fresh = [j for _removed, added in hunks for j in added if j not in moved and j not in reworded]
    for j in fresh if len(fresh) * len(gone) <= MOST_COMPARISONS else []:
        if match := process.extractOne(new[j], gone, scorer=fuzz.ratio, score_cutoff=MOVED):
            moved[j] = match[2]
            del gone[match[2]]
    found = []
    for removed, added in hunks:
        found += [Difference(i, None, i) for i in removed if i in gone]
        at = removed.start
        for j in added:
            if j in reworded:
                found.append(Difference(reworded[j], j, reworded[j]))
                at = reworded[j] + 1
            else:
                found.append(Difference(moved.get(j), j, at, j in moved))
    return found


def changes_by_paragraph(text: str, wanted: str) -> list[tuple[Change, UUID | None]]:
    """What turns the text into `wanted`. The two ends of a move share a group, since one alone would lose or double it."""
    spans, wanted_spans = spans_of(text), spans_of(wanted)
    old, new = paragraphs_of(text), paragraphs_of(wanted)
    hunks = list(_hunks(_flat(old), _flat(new)))
    hunk_of_old = {i: number for number, (removed, _added) in enumerate(hunks) for i in removed}
    hunk_of_new = {j: number for number, (_removed, added) in enumerate(hunks) for j in added}
    groups: dict[int, UUID] = {}
    for each in differences(old, new):
        if each.is_moved and each.old is not None and each.new is not None:
            ends = hunk_of_old[each.old], hunk_of_new[each.new]
            joined, group = {groups.get(end) for end in ends}, uuid4()
            groups |= dict.fromkeys([*ends, *(hunk for hunk, its in groups.items() if its in joined)], group)
    found: list[tuple[Change | None, UUID | None]] = []
    for number, (removed, added) in enumerate(hunks):
        if len(removed) == len(added):
            pairs = zip(removed, added, strict=True)
            found += [(narrowed(spans[i].start, old[i], new[j]), groups.get(number)) for i, j in pairs]
            continue
        start, end = _with_gap(spans, removed)
        passage = wanted[slice(*_with_gap(wanted_spans, added))]
        change = (
            narrowed(start, text[start:end], passage) if removed and added else Change(start, end, passage)
        )
        found.append((change, groups.get(number)))
    return [(change, group) for change, group in found if change]


def _with_gap(spans: Sequence[Span], run: range) -> Span:
    """Some paragraphs with the gap after them or, at the end of the text, with the one before."""
    if run.stop < len(spans):
        return Span(spans[run.start].start, spans[run.stop].start)
    return Span(spans[run.start - 1].end if run.start else 0, spans[-1].end if spans else 0)


# How many paragraphs of the original go with how many of the translation, and how unusual that is.
PAIRINGS = {(1, 1): 0, (2, 1): 3, (1, 2): 3, (3, 1): 5, (1, 3): 5, (1, 0): 6, (0, 1): 6}
WIDEST_BAND = 120


def aligned(original: Sequence[str], translation: Sequence[str]) -> list[Span]:
    """For each paragraph of the original, the range of the translation's that most likely renders it.

    This is Gale and Church's method, which goes by lengths. Headings and numbers help it.
    """
    rows, columns = len(original), len(translation)
    if not (rows and columns):
        return [Span(0, 0)] * rows
    ends = [list(accumulate(map(len, each), initial=0)) for each in (original, translation)]
    longer = max(each[-1] for each in ends)
    left, right = ([end * longer / each[-1] for end in each] for each in ends)
    marks = [
        [(text[0] == "#", set(re.findall("[0-9]+", text))) for text in each]
        for each in (original, translation)
    ]
    band = min(15 + abs(rows - columns), WIDEST_BAND) + columns // rows
    best: dict[tuple[int, int], tuple[float, int, int]] = {(0, 0): (0, 0, 0)}
    for i in range(rows + 1):
        middle = i * columns // rows
        for j in range(max(middle - band, 0), min(middle + band, columns) + 1):
            for (down, across), unusual in PAIRINGS.items():
                if not (before := best.get((i - down, j - across))):
                    continue
                cost = before[0] + unusual
                if down and across:
                    one, other = left[i] - left[i - down], right[j] - right[j - across]
                    (heading, numbers), (its_heading, its_numbers) = marks[0][i - down], marks[1][j - across]
                    cost += min((one - other) ** 2 / (6.8 * (one + other)), 12)
                    cost += 6 * (heading != its_heading) - 2 * bool(numbers & its_numbers)
                if cost < best.get((i, j), (math.inf,))[0]:
                    best[i, j] = cost, down, across
    places, i, j = [], rows, columns
    while i:
        _cost, down, across = best[i, j]
        places += [Span(j - across, j)] * down
        i, j = i - down, j - across
    return places[::-1]
