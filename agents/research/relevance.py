"""Finding the passages of a long source that share most words with a question."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

from cocreate.llm.tokens import estimate, pages
from cocreate.text.cjk import UNSPACED

TERM = re.compile(rf"([{UNSPACED}]+)|[^\W_{UNSPACED}]+")
# In tokens.
PASSAGE = 250


def terms_of(text: str) -> set[str]:
    """Its words or, in a script without spaces, its pairs of characters."""
    terms: set[str] = set()
    for found in TERM.finditer(text.casefold()):
        terms.update(map("".join, pairwise(found[1])) if len(found[1] or "") > 1 else [found[0]])
    return terms


def spans_within(text: str, tokens: int) -> list[tuple[int, int]]:
    return list(pairwise(accumulate(map(len, pages(text, tokens)), initial=0)))


def scores_of(query: str, passages: Sequence[str]) -> list[float]:
    """A term counts for more the fewer passages have it."""
    terms = terms_of(query)
    found = [[term for term in terms if term in folded] for folded in map(str.casefold, passages)]
    counts = Counter(term for each in found for term in each)
    return [sum(math.log(1 + len(passages) / counts[term]) for term in each) for each in found]


def excerpt_for(query: str, text: str, tokens: int) -> str:
    """The whole text if it fits, else its best passages in their order."""
    if estimate(text) <= tokens:
        return text
    parts = pages(text, max(min(PASSAGE, tokens), 1))
    scores = scores_of(query, parts)
    best = sorted(sorted(range(len(parts)), key=lambda at: -scores[at])[: max(tokens // (PASSAGE + 5), 1)])
    return "".join(parts[at] if not at or at - 1 in best else f"\n[…]\n{parts[at]}" for at in best).strip()
