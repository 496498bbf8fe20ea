"""What texts share in spelling, in any language. This finds candidates and quotations; it never judges meaning."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from cocreate.llm.tokens import estimate
from cocreate.text.cjk import UNSPACED

T = TypeVar("T")

_PIECES = re.compile(rf"(?=([{UNSPACED}]{{2}}))|([^\W{UNSPACED}]+)")
_QUOTATION_MARKS = "'\"‘’‚“”„«»"


def stems(text: str) -> set[str]:
    """The first five letters of each word, or each pair of characters where there are no spaces."""
    return {pair or word[:5] for pair, word in _PIECES.findall(text.casefold())}


def share(text: str, *, found_in: str) -> float:
    own = stems(text)
    return len(own & stems(found_in)) / len(own) if own else 0.0


class StemIndex:
    """For many searches among the same texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.count = len(texts)
        self.places: dict[str, list[int]] = {}
        for place, text in enumerate(texts):
            for stem in stems(text):
                self.places.setdefault(stem, []).append(place)

    def nearest(self, text: str) -> list[int]:
        """The places of those that share something with it, the closest first. The rarer a stem, the more it counts."""
        scores: dict[int, float] = defaultdict(float)
        for stem in sorted(stems(text) & self.places.keys()):
            weight = math.log(1 + self.count / len(self.places[stem]))
            for place in self.places[stem]:
                scores[place] += weight
        return sorted(scores, key=lambda place: (-scores[place], place))


def nearest(text: str, things: Sequence[T], *, key: Callable[[T], str] = str) -> list[T]:
    return [things[place] for place in StemIndex(list(map(key, things))).nearest(text)]


def shortlist(
    text: str, things: Sequence[T], *, key: Callable[[T], str], tokens: int, most: int | None = None
) -> list[T]:
    """All the things if they fit. If not, those nearest to the text and then the last, in their own order."""
    sizes = [estimate(key(thing)) + 4 for thing in things]
    places = range(len(things))
    if sum(sizes) <= tokens and len(things) <= (most or len(things)):
        return list(things)
    kept: list[int] = []
    for place in dict.fromkeys([*nearest(text, places, key=lambda each: key(things[each])), *places[::-1]]):
        if sizes[place] <= tokens and len(kept) != most:
            tokens -= sizes[place]
            kept.append(place)
    return [things[place] for place in sorted(kept)]


def verbatim(quote: str, text: str) -> str:
    """The quotation as the text has it, or nothing. A model may straighten quotation marks and join lines."""
    if (quote := quote.strip()) in text:
        return quote
    marks = f"[{_QUOTATION_MARKS}]"
    words = [marks.join(map(re.escape, re.split(marks, word))) for word in quote.split()]
    found = re.search(r"\s+".join(words), text, re.IGNORECASE)
    return found[0] if found else ""
