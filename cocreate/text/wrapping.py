"""Text that has a line break at the end of every line, as plain text files do. The page shows each as a break."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from cocreate.text.cjk import HAN
from cocreate.text.diff import Change

WIDE = re.compile(f"[\u3000-\u30ff{HAN}\uac00-\ud7a3\uff01-\uff60]")
UNSPACED = re.compile(f"[\u3000-\u30ff{HAN}\uff01-\uff60]")
FENCE = re.compile(r"[ \t]*(`{3,}(?!.*`)|~{3,}|\$\$(?!.*\$\$))")
# A list item or a footnote, under which indented lines go on.
ITEM = re.compile(r"\s*([-*+] |\d{1,3}[.)] |\[[^\]]+\]: )")
# A line that is a block by itself: a heading, a rule or a table's row.
ALONE = re.compile(r"\s*(#{1,6} |\||([-=*_] *){3,}$)")
MARGIN = re.compile(r"[\s>]*")
SENTENCE_END = re.compile(r"[.!?…。！？:：][\"'”’»」』）)\]*_]*$")
CODE_SIGN = re.compile(r"[{}=<>\\|]|\w\(")
# Lines of verse are shorter, and paragraphs that have a line each are longer.
WIDTHS = range(56, 131)
FEWEST_WRAPPED = 6
# Enough of a text to judge it by.
SAMPLE = 60_000


class Line(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def lines_of(text: str) -> Iterator[Line]:
    """Without front matter, fenced code and display maths."""
    start, fence = 0, ""
    front = re.match(r"---\n\w[\w -]*:.*?\n---\n", text[:5000], re.DOTALL)
    for line in text.split("\n"):
        if front and start < front.end():
            pass
        elif fence:
            closes = fence in line if fence == "$$" else line.lstrip().startswith(fence)
            fence = "" if closes else fence
        elif opening := FENCE.match(line):
            fence = opening[1]
        else:
            yield Line(start, line)
        start += len(line) + 1


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(WIDE.findall(line))


def is_full(line: str, width: int) -> bool:
    """Whether it may have ended for want of room."""
    return _width(line) >= 0.7 * width


def wrap_width(text: str) -> int:
    """The column at which its lines were broken, or 0 if they were not."""
    middle = max(len(text) - SAMPLE, 0) // 2
    lines = [line.text.rstrip() for line in lines_of(text[middle : middle + SAMPLE])]
    pairs = [
        (line, after.lstrip("> "))
        for line, after in pairwise(lines)
        if line and after and not (ALONE.match(line) or ALONE.match(after) or ITEM.match(after))
    ]
    if len(pairs) < FEWEST_WRAPPED:
        return 0
    width = sorted(_width(line) for line, _after in pairs)[len(pairs) * 9 // 10]
    # A line of verse or a paragraph ends with its sentence, or the next one starts with a capital.
    cut = sum(
        is_full(line, width) and not SENTENCE_END.search(line) and not after[:1].isupper()
        for line, after in pairs
    )
    longer = sum(_width(line) > 1.25 * width for line in lines)
    return width if width in WIDTHS and cut > 0.4 * len(pairs) and longer < len(pairs) / 10 else 0


def unwrapping(text: str) -> list[Change]:
    """The edits that give each paragraph one line. Verse, lists and code keep theirs, and no word changes."""
    edits: list[Change] = []
    width, is_in_item, end = wrap_width(text), False, 0
    for is_filled, group in groupby(lines_of(text) if width else [], lambda line: bool(line.text.strip())):
        if is_filled:
            block = list(group)
            # Fenced code ends a list too.
            is_in_item, end = is_in_item and not text[end : block[0].start].strip(), block[-1].end
            is_indented = block[0].text.startswith(("    ", "\t"))
            if is_indented and not is_in_item:
                edits += _indented(block, width)
            else:
                edits += _joins(block, width)
                is_in_item = any(ITEM.match(line.text) for line in block) or (is_in_item and is_indented)
    return sorted(edits)


def _margin(line: Line) -> str:
    return line.text[: len(line.text) - len(MARGIN.sub("", line.text, count=1))]


def _joins(block: list[Line], width: int) -> Iterator[Change]:
    for line, after in pairwise(block):
        margin, words = _margin(after), line.text.rstrip()
        starts_anew = len(margin) > len(_margin(line)) and not ITEM.match(line.text)
        rest = after.text[len(margin) :]
        if (
            line.end + 1 == after.start
            and rest
            and is_full(words, width)
            and not (starts_anew or line.text.endswith(("  ", "\\")))
            and not (ALONE.match(words) or ALONE.match(rest) or ITEM.match(rest))
        ):
            is_tight = re.search(r"\w-{1,2}$", words[-3:]) or all(map(UNSPACED.match, (words[-1], rest[0])))
            yield Change(line.start + len(words), after.start + len(margin), "" if is_tight else " ")


def _indented(block: list[Line], width: int) -> list[Change]:
    """Markdown would show it as code. In a plain text it is a quotation, or a paragraph with an indent."""
    if any(CODE_SIGN.search(line.text) for line in block) or not SENTENCE_END.search(block[-1].text.rstrip()):
        return []
    is_quotation = len(block) > 1 and all(line.text[0] in " \t" for line in block)
    joins = list(_joins(block, width))
    joined = {each.end for each in joins}
    return joins + [
        Change(line.start, end, "> " if is_quotation else "")
        for line in block
        if (end := line.start + len(_margin(line))) not in joined and end > line.start
    ]
