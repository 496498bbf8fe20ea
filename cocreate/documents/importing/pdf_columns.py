"""The columns of a PDF's page. The file says only where each letter is."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from statistics import median_high
from typing import NamedTuple

FEWEST_LINES = 2
# Of the page's width.
NARROWEST_COLUMN = 0.17
# How much of a column's width its usual line fills. The cells of a table fill less.
FULL = 0.8
MOST_CANDIDATES = 12
MOST_COLUMNS = 5


class Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    size: float


def in_reading_order(
    lines: list[list[Line]], width: float, depth: int = 1
) -> Iterator[tuple[list[Line], bool]]:
    """Stretches of lines, and whether each is one of several columns. Each of `lines` is given in its parts."""
    gutter = _gutter([part for parts in lines for part in parts], width) if depth < MOST_COLUMNS else None
    if gutter is None:
        if lines:
            yield [_whole(parts) for parts in lines], depth > 1
        return
    # A title or a figure across the gutter ends the columns above it.
    from_top = sorted(lines, key=lambda parts: -parts[0].bottom)
    for crosses, run in groupby(
        from_top, lambda parts: any(each.left < gutter < each.right for each in parts)
    ):
        band = list(run)
        if crosses:
            yield [_whole(parts) for parts in band], depth > 1
            continue
        for is_left in (True, False):
            side = ([each for each in parts if (each.left < gutter) == is_left] for parts in band)
            yield from in_reading_order(list(filter(None, side)), width, depth + 1)


def _whole(parts: list[Line]) -> Line:
    text, size = " ".join(each.text for each in parts), max(each.size for each in parts)
    return Line(text, parts[0].left, parts[-1].right, parts[0].bottom, size)


def _gutter(parts: list[Line], width: float) -> float | None:
    """A place just left of where many long lines begin, beside which stand as many that end before it."""
    wide = [each for each in parts if each.right - each.left > NARROWEST_COLUMN * width]
    starts = Counter(round(each.left / 3) * 3 for each in wide)
    for start in sorted(
        start for start, count in starts.most_common(MOST_CANDIDATES) if count >= FEWEST_LINES
    ):
        right = [each for each in wide if abs(each.left - start) <= 3]
        top, bottom = (
            max(each.bottom + each.size for each in right),
            min(each.bottom - each.size for each in right),
        )
        beside = [each for each in parts if each.right < start - 4 and bottom <= each.bottom <= top]
        left = [each for each in beside if each.right - each.left > NARROWEST_COLUMN * width]
        if len(left) < FEWEST_LINES or 2 * len(left) < len(beside):
            continue
        edge = max(each.right for each in left)
        if (
            _is_prose(left)
            and _is_prose(right)
            and start - edge < (edge - min(each.left for each in left)) / 2
        ):
            return (edge + start) / 2
    return None


def _is_prose(lines: list[Line]) -> bool:
    """Its lines are full, or it would be a column of a table."""
    width = max(each.right for each in lines) - min(each.left for each in lines)
    return median_high(each.right - each.left for each in lines) > FULL * width
