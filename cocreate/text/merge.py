"""Three-way merging of two sets of changes to one text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cocreate.text.diff import Change, changes, splice

# How many characters of its paragraph are shown on each side of an overlap. A cut word is left out.
CONTEXT = 30


@dataclass(frozen=True)
class Overlap:
    """A passage that both sides changed, as each of them has it."""

    mine: list[Change]
    theirs: list[Change]

    @property
    def start(self) -> int:
        return min(change.start for change in self.mine + self.theirs)

    @property
    def end(self) -> int:
        return max(change.end for change in self.mine + self.theirs)

    def both(self, base: str) -> Change:
        """Their passage and then mine, unless one only goes on from the other."""
        start, end = self.start, self.end
        theirs, mine = (
            splice(base[start:end], [Change(first - start, last - start, new) for first, last, new in side])
            for side in (self.theirs, self.mine)
        )
        if mine.startswith(theirs) or theirs.startswith(mine):
            return Change(start, end, max(mine, theirs, key=len))
        joins_words = re.fullmatch(r"[!-~À-ԯ][0-9A-Za-zÀ-ԯ]", theirs[-1] + mine[0])
        return Change(start, end, f"{theirs} {mine}" if joins_words else theirs + mine)


@dataclass(frozen=True)
class Merge:
    base: str
    agreed: list[Change]
    overlaps: list[Overlap]

    def text(self, *, keep: str = "mine") -> str:
        """All the separate changes and, where they overlap, those of one side or of "both"."""
        if keep == "both":
            return splice(self.base, self.agreed + [each.both(self.base) for each in self.overlaps])
        return splice(
            self.base, self.agreed + [change for each in self.overlaps for change in getattr(each, keep)]
        )

    def passages(self) -> list[dict[str, str]]:
        """Each overlap as it would read if either side were kept, with the words before and after it."""
        sides = zip(self._passages("mine"), self._passages("theirs"), strict=True)
        return [mine | theirs for mine, theirs in sides]

    def _passages(self, side: str) -> Iterator[dict[str, str]]:
        text, shift = self.text(keep=side), 0
        parts: list[Change | Overlap] = [*self.agreed, *self.overlaps]
        for part in sorted(parts, key=lambda each: (each.start, each.end)):
            start = part.start + shift
            made = getattr(part, side) if isinstance(part, Overlap) else [part]
            shift += sum(len(change.text) - (change.end - change.start) for change in made)
            if isinstance(part, Overlap):
                end = part.end + shift
                yield {
                    side: text[start:end],
                    f"before_{side}": _before(text, start),
                    f"after_{side}": _after(text, end),
                }


def _before(text: str, start: int) -> str:
    words = text[max(start - CONTEXT - 1, 0) : start].rpartition("\n")[2]
    return re.sub("^([!-~]* )?", "…", words) if len(words) > CONTEXT else words


def _after(text: str, end: int) -> str:
    words = text[end : end + CONTEXT + 1].partition("\n")[0]
    return re.sub("( [!-~]*)?$", "…", words, count=1) if len(words) > CONTEXT else words


def _collide(first: Change, second: Change) -> bool:
    if first[:2] != second[:2]:
        return first.start < second.end and second.start < first.end
    # One side may lengthen a paragraph where the other starts a new one.
    return (
        first.start < first.end
        or ("\n" in first.text) == ("\n" in second.text)
        or "\n" not in first.text[0] + second.text[0]
    )


def merge(base: str, mine: str, theirs: str) -> Merge:
    ours, others = set(changes(base, mine)), set(changes(base, theirs))
    groups: list[list[Change]] = []
    # Of the last group, the change that ends last.
    furthest = None
    for change in sorted(ours | others):
        if furthest and _collide(furthest, change):
            groups[-1].append(change)
            furthest = change if change.end > furthest.end else furthest
        else:
            groups.append([change])
            furthest = change
    return Merge(
        base,
        agreed=[group[0] for group in groups if len(group) == 1],
        overlaps=[
            Overlap([each for each in group if each in ours], [each for each in group if each in others])
            for group in groups
            if len(group) > 1
        ],
    )
