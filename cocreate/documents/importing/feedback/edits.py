"""What someone has changed in a file, as edits of its Markdown, and how to carry those over to a similar text."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from cocreate.documents.importing.conversion import TrackedChange
from cocreate.documents.importing.to_markdown import ConvertedFile
from cocreate.text.diff import MOST_PARAGRAPH_COMPARISONS, PARAGRAPH, WORD, Change, changes

# The first two are an escaped character and a list's bullet, which pair with nothing.
PAIRED_MARK = re.compile(r"\\.|(?<!\S)\* |\*\*|~~|__|[*`\[\]]|(?<![^\W_])_|_(?![^\W_])")
PARAGRAPH_END = "\n\n"
NOTE_LABEL = re.compile(r"\[\^([^]\s]+)\]")


class Edit(NamedTuple):
    """Replaces `start` to `end` of a text. Edits that share a group key make sense only together."""

    start: int
    end: int
    new: str
    authors: tuple[str, ...] = ()
    dates: frozenset[datetime] = frozenset()
    group_keys: frozenset[str] = frozenset()


def _edit(start: int, end: int, new: str, change: TrackedChange) -> Edit:
    group_keys = frozenset([f"move {change.move}"] if change.move else [])
    return Edit(
        start, end, new, (change.author,), frozenset([change.date] if change.date else []), group_keys
    )


def joined(edits: Sequence[Edit], text: str, start: int | None = None, end: int | None = None) -> Edit:
    """Edits that are in order as one, which may reach further than they do."""
    start, end = edits[0].start if start is None else start, edits[-1].end if end is None else end
    ends = [start, *(edit.end for edit in edits)]
    new = "".join(text[kept : edit.start] + edit.new for kept, edit in zip(ends, edits, strict=False))
    return Edit(
        start,
        end,
        new + text[ends[-1] : end],
        tuple(dict.fromkeys(author for edit in edits for author in edit.authors)),
        frozenset(date for edit in edits for date in edit.dates),
        frozenset(group_key for edit in edits for group_key in edit.group_keys),
    )


def trimmed(edit: Edit, text: str) -> Edit:
    """Without the words at either end that it leaves as they are."""
    old, new = WORD.findall(text[edit.start : edit.end]), WORD.findall(edit.new)
    first = Prefix.similarity(old, new)
    last = Postfix.similarity(old[first:], new[first:])
    before, after = sum(map(len, old[:first])), sum(map(len, old[len(old) - last :]))
    return edit._replace(
        start=edit.start + before, end=edit.end - after, new=edit.new[before : len(edit.new) - after]
    )


def tracked_edits(converted: ConvertedFile) -> list[Edit]:
    """They turn the original text into the accepted one."""
    text = converted.original.text
    runs: list[list[tuple[Edit, bool]]] = []
    authors: tuple[str, ...] = ()
    for edit, is_implied in _differences(converted):
        last, was_implied = runs[-1][-1] if runs else (None, False)
        gap = text[last.end : edit.start] if last else ""
        touches = last and (not gap or ((is_implied or was_implied) and _is_margin(gap, text, edit.start)))
        if not (touches and (is_implied or not authors or edit.authors[0] in authors)):
            runs.append([])
            authors = ()
        runs[-1].append((edit, is_implied))
        authors = authors if is_implied else tuple({*authors, *edit.authors})
    edits = []
    for run in runs:
        edit = joined([each for each, _is_implied in run], text)
        tracked = [each for each, is_implied in run if not is_implied]
        edit = edit._replace(authors=joined(tracked, text).authors if tracked else edit.authors)
        edits.append(edit if len(tracked) == len(run) else trimmed(edit, text))
    return [edit for edit in edits if edit.new != text[edit.start : edit.end]]


def _is_margin(gap: str, text: str, end: int) -> bool:
    """Whether it is only part of what opens the lines of a quotation or a list."""
    line = text[max(end - 40, 0) : end].rpartition("\n")[2]
    return "\n\n" not in gap and not gap.strip("> \n") and bool(re.fullmatch(r"[-*+>\d.) ]+", line))


def _differences(converted: ConvertedFile) -> Iterator[tuple[Edit, bool]]:
    """The two texts are compared from anchor to anchor. What differs outside any change, such as the marker of a
    list's new item, is implied by the nearest."""
    before, after = converted.original, converted.accepted
    markup = {
        number: each
        for number, each in enumerate(converted.conversion.markup)
        if isinstance(each, TrackedChange)
    }
    if before is after or not markup:
        return
    nearest_before, nearest_after = (
        _NearestChange(before.anchors, markup),
        _NearestChange(after.anchors, markup),
    )
    stops = [(0, 0, -1)]
    for anchor, position in before.anchors.items():
        if anchor // 2 in markup and after.anchors.get(anchor, -1) >= stops[-1][1]:
            stops.append((position, after.anchors[anchor], anchor))
    ends = {anchor for _start, _new_start, anchor in stops}
    inside: dict[int, TrackedChange] = {}
    for (start, new_start, anchor), (end, new_end, _next) in pairwise(
        [*stops, (len(before.text), len(after.text), -1)]
    ):
        if anchor % 2:
            inside.pop(anchor // 2, None)
        elif anchor + 1 in ends:
            inside[anchor // 2] = markup[anchor // 2]
        old, new = before.text[start:end], after.text[new_start:new_end]
        if inside:
            # One editor may have struck out part of what another has added.
            first, *others = inside.values()
            edit = _edit(start, end, new, first)
            if old != new or others:
                yield edit._replace(authors=(first.author, *(each.author for each in others))), False
            continue
        growth = new_start
        for change in differences(old, new) if old != new else []:
            in_old = nearest_before.to(start + change.start, change.end - change.start)
            in_new = nearest_after.to(growth + change.start, len(change.text))
            _distance, cause = min(in_old, in_new, key=lambda found: found[0])
            yield _edit(start + change.start, start + change.end, change.text, cause), True
            growth += len(change.text) - (change.end - change.start)


class _NearestChange:
    def __init__(self, anchors: dict[int, int], markup: dict[int, TrackedChange]) -> None:
        self.changes = [markup[anchor // 2] for anchor in anchors if anchor // 2 in markup]
        self.positions = [position for anchor, position in anchors.items() if anchor // 2 in markup]
        self.any = next(iter(markup.values()))

    def to(self, start: int, length: int) -> tuple[float, TrackedChange]:
        """The distance from the middle of a passage, in its lengths, and the change."""
        middle = start + length / 2
        index = bisect_right(self.positions, middle)
        around = range(max(index - 1, 0), min(index + 1, len(self.positions)))
        found = [(abs(self.positions[each] - middle) / (length + 1), self.changes[each]) for each in around]
        return min(found, key=lambda each: each[0], default=(float("inf"), self.any))


def differences(old: str, new: str) -> list[Change]:
    """Lines are first paired by their letters alone, since two spellings of one text may differ in every line."""
    before, after = PARAGRAPH.findall(old), PARAGRAPH.findall(new)
    if len(before) * len(after) > MOST_PARAGRAPH_COMPARISONS:
        return changes(old, new)
    starts = list(accumulate(map(len, before), initial=0))
    keys = [[re.sub(r"[\W_]+|^\s*\d+[.)] ", "", line) for line in lines] for lines in (before, after)]
    found: list[Change] = []
    for is_same, run in groupby(Indel.opcodes(keys[0], keys[1]), lambda step: step.tag == "equal"):
        steps = list(run)
        first, lines = steps[0].src_start, after[steps[0].dest_start : steps[-1].dest_end]
        pairs = (
            [(at, at + 1, line) for at, line in enumerate(lines, first)]
            if is_same
            else [(first, steps[-1].src_end, "".join(lines))]
        )
        for start, end, text in pairs:
            if (passage := old[starts[start] : starts[end]]) != text:
                found += (
                    Change(starts[start] + each.start, starts[start] + each.end, each.text)
                    for each in changes(passage, text)
                )
    return found


def rebased(
    edits: Iterable[Edit], text: str, to_other: Sequence[Change], untracked: Mapping[Change, str]
) -> list[Edit]:
    """The edits of `text` as edits of the other text, which `to_other` makes of it.

    An edit that reaches into a passage where the two differ takes in all of that. `untracked` gives an
    author to some of those passages, and they become edits even if no edit reaches them.
    """

    def order(each: Edit | Change) -> tuple[int, int, bool]:
        # What only the other text has, such as front matter, stays above a new line and after new words.
        opens_line = each.start == 0 or text[each.start - 1] == "\n"
        return each.start, each.end, isinstance(each, Edit) == opens_line

    clusters: list[list[Edit | Change]] = []
    end = -1
    both: list[Edit | Change] = [*edits, *to_other]
    for each in sorted(both, key=order):
        if each.start >= end:
            clusters.append([])
        clusters[-1].append(each)
        end = max(end, each.end)
    carried, growth = [], 0
    for cluster in clusters:
        start, end = cluster[0].start, max(each.end for each in cluster)
        own = [each for each in cluster if isinstance(each, Edit)]
        others = [each for each in cluster if isinstance(each, Change)]
        grown = growth + sum(len(each.text) - (each.end - each.start) for each in others)
        authors = tuple(untracked[each] for each in others if each in untracked)
        if own or authors:
            edit = joined(own, text, start, end)
            carried.append(
                edit._replace(start=start + growth, end=end + grown, authors=edit.authors or authors[:1])
            )
        growth = grown
    return carried


def self_contained(edits: Sequence[Edit], text: str) -> list[Edit]:
    """So that accepting any one suggestion leaves good Markdown."""
    runs: list[list[Edit]] = []
    marks = Counter[str]()
    for edit in edits:
        gap = text[runs[-1][-1].end : edit.start] if runs else ""
        continues = (
            runs
            and not gap.strip("\n")
            and runs[-1][-1].authors == edit.authors
            and any(_only_parts_lines(each, text) for each in (runs[-1][-1], edit))
        )
        if not continues and (not runs or _is_balanced(marks) or "\n\n" in gap):
            runs.append([])
            marks.clear()
        runs[-1].append(edit)
        marks.update(PAIRED_MARK.findall(edit.new))
        marks.subtract(PAIRED_MARK.findall(text[edit.start : edit.end]))
    result: list[Edit] = []
    for edit in (trimmed(joined(run, text), text) if len(run) > 1 else run[0] for run in runs):
        old = text[edit.start : edit.end]
        group_keys = {
            f"note {label}" for label in set(NOTE_LABEL.findall(old)) ^ set(NOTE_LABEL.findall(edit.new))
        }
        # A table with a column in only some of its rows is none.
        if old.count("|") != edit.new.count("|") and "\n" not in old + edit.new:
            group_keys.add(f"table {text.rfind(PARAGRAPH_END, 0, edit.start)}")
        # The items after a new one only get other numbers.
        line = text[max(edit.start - 40, 0) : edit.start].rpartition("\n")[2]
        is_marker = not line.strip() and text[edit.end : edit.end + 2] in (". ", ") ")
        if result and is_marker and old.isdigit() and edit.new.isdigit():
            group_keys.add(f"list {len(result)}")
            result[-1] = result[-1]._replace(group_keys=result[-1].group_keys | group_keys)
        result.append(edit._replace(group_keys=edit.group_keys | group_keys))
    return result


def _only_parts_lines(edit: Edit, text: str) -> bool:
    """As when the empty line below a list moves under its new last item."""
    return not (edit.new + text[edit.start : edit.end]).strip("\n")


def _is_balanced(marks: Counter[str]) -> bool:
    return marks["["] == marks["]"] and not any(marks[each] % 2 for each in ("**", "~~", "__", "*", "_", "`"))


def joined_down_to(edits: Sequence[Edit], text: str, most: int) -> list[Edit]:
    """Joins those that are closest to each other, until no more than `most` are left."""
    gaps = sorted(range(1, len(edits)), key=lambda index: edits[index].start - edits[index - 1].end)
    cuts = [0, *sorted(gaps[max(len(edits) - most, 0) :]), len(edits)]
    return [joined(edits[start:end], text) for start, end in pairwise(cuts) if start < end]
