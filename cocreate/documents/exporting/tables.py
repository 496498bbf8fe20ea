"""How a table shares the width of a page. All widths are counted in Latin letters."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cocreate.documents.exporting.blocks import Block
from cocreate.text.cjk import is_cjk

LINE, SMALL_LINE = 78, 116
PADDING = 3
# A word that is longer may break anywhere, and a cell that is longer wraps.
LONGEST_WORD, LONGEST_LINE = 20, 37
# Chinese can break after any character, which its range here leaves out.
WORD = re.compile(r"[^\s\u2e80-\ud7ff\uff00-\uffef]+")


class Layout(NamedTuple):
    """`shares` add up to 1. A word of more than `longest_word` letters does not fit its column."""

    shares: list[float]
    is_small: bool
    longest_word: int


def layout_of(columns: Sequence[Sequence[Block]]) -> Layout:
    """Each column gets room for its longest word, in small type if need be, and the rest goes to long cells."""
    texts = ["\n".join(map(_text, column)) for column in columns]
    words = [max([4, *map(len, WORD.findall(text))]) for text in texts]

    def least(longest: int) -> list[int]:
        return [min(each, longest) + PADDING for each in words]

    is_small = sum(least(LONGEST_WORD)) > LINE
    line = SMALL_LINE if is_small else LINE
    longest = next((each for each in range(LONGEST_WORD, 1, -1) if sum(least(each)) <= line), 1)
    needs = least(longest)
    wishes = [max(_width(text) + PADDING - need, 0) for text, need in zip(texts, needs, strict=True)]
    granted = min(max(line - sum(needs), 0) / max(sum(wishes), 1), 1)
    widths = [need + wish * granted for need, wish in zip(needs, wishes, strict=True)]
    total = sum(widths)
    return Layout([width / total for width in widths], is_small, longest)


def _text(cell: Block) -> str:
    """A picture counts as a long line of short words."""
    return "".join("x " * LONGEST_LINE if run.kind == "image" else run.text for run in cell.runs)


def _width(text: str) -> int:
    lines = (line[:LONGEST_LINE] for line in text.split("\n"))
    return min(max(len(line) + sum(map(is_cjk, line)) for line in lines), LONGEST_LINE)
