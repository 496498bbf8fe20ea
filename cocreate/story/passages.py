"""Cutting a text into passages that an edit elsewhere leaves as they are, and finding quotations in them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple
from unicodedata import normalize
from zlib import crc32

from cocreate.llm.tokens import pages
from cocreate.text.cjk import UNSPACED

# In characters. A longer paragraph is cut between its sentences.
LONGEST = 1200
PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
SENTENCE_END = re.compile(r"[.!?][\"'”’)]*\s+|[。！？][”’」』）]*\s*")
LETTER = rf"[^\W_{UNSPACED}]"
WORD = re.compile(rf"(?:{LETTER}[\u0300-\u036f]*)+|[{UNSPACED}]")
TWO_LETTERS = re.compile(f"{LETTER}{{2}}")
QUOTATION_MARKS = "\"'“”‘’"

Span = tuple[int, int]


class Passage(NamedTuple):
    start: int
    text: str
    digest: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_heading(self) -> bool:
        return self.text.startswith("#") and "\n" not in self.text


def digest_of(text: str) -> str:
    """The same however the lines are wrapped."""
    return sha256("".join(text.split()).encode()).hexdigest()[:16]


def passages_of(text: str) -> list[Passage]:
    found = []
    for paragraph in PARAGRAPH.finditer(text):
        start = paragraph.start()
        for piece in _pieces(paragraph[0]):
            if piece.strip():
                found.append(Passage(start, piece.rstrip(), digest_of(piece)))
            start += len(piece)
    return found


def _pieces(paragraph: str) -> Iterator[str]:
    """A sentence's own words decide whether a piece ends with it. A count would move every later cut."""
    if len(paragraph) <= LONGEST:
        yield paragraph
        return
    start = last = 0
    for end in (each.end() for each in SENTENCE_END.finditer(paragraph)):
        if end - start > LONGEST and start < last:
            yield from pages(paragraph[start:last], LONGEST)
            start = last
        if crc32("".join(paragraph[last:end].split()).encode()) % 5 == 0:
            yield from pages(paragraph[start:end], LONGEST)
            start = end
        last = end
    yield from pages(paragraph[start:], LONGEST)


@lru_cache(maxsize=64)
def _pattern(quote: str) -> re.Pattern[str] | None:
    spellings = [WORD.findall(normalize(form, quote)) for form in ("NFD", "NFC")]
    if len("".join(spellings[1])) < 3:
        return None
    # Without `LETTER`, whose ranges take milliseconds to compile.
    either = dict.fromkeys(r"[\W_]{0,20}".join(map(re.escape, words)) for words in spellings)
    return re.compile("|".join(either), re.IGNORECASE)


def _is_whole(text: str, start: int, end: int) -> bool:
    """Whether the range begins and ends outside a word."""
    return not ((start and TWO_LETTERS.match(text, start - 1)) or TWO_LETTERS.match(text, end - 1))


def find_quote(quote: str, text: str, *, near: int = 0) -> Span | None:
    """Its words in their order, whatever the case, line ends and punctuation between them. Of several, the nearest."""
    if WORD.match(quote) and WORD.match(quote[-1:]) and len(quote) >= 3:
        exact = [
            (at, at + len(quote)) for at in (text.find(quote, near), text.rfind(quote, 0, near + len(quote)))
        ]
        if whole := [span for span in exact if span[0] >= 0 and _is_whole(text, *span)]:
            return min(whole, key=lambda span: abs(span[0] - near))
    spans = [each.span() for each in pattern.finditer(text)] if (pattern := _pattern(quote)) else []
    return min(
        (each for each in spans if _is_whole(text, *each)), key=lambda span: abs(span[0] - near), default=None
    )


def find_wording(words: str, text: str, *, near: int = 0) -> Span | None:
    """For words that are to be replaced. Only line ends and the shape of quotation marks may differ."""
    parts = (
        "".join(f"[{QUOTATION_MARKS}]" if each in QUOTATION_MARKS else re.escape(each) for each in word)
        for word in words.split()
    )
    spans = [each.span() for each in re.finditer(r"\s+".join(parts), text)] if words.strip() else []
    return min(spans, key=lambda span: abs(span[0] - near), default=None)


def terms_of(text: str) -> set[str]:
    """For telling which notes are alike: the stems of words, and in Chinese each pair of characters."""
    folded = text.casefold()
    pairs = re.findall(f"(?=([{UNSPACED}]{{2}}))", folded)
    return {*pairs, *(word[:6] for word in re.findall(f"{LETTER}{{3,}}", folded))}


def names_in(names: list[str], folded: str) -> bool:
    """Whether a text, in `casefold`, has one of the names, and not within a longer word."""
    for name in map(str.casefold, names):
        at = folded.find(name) if name else -1
        while at >= 0:
            if _is_whole(folded, at, at + len(name)):
                return True
            at = folded.find(name, at + 1)
    return False


def one_line(text: str) -> str:
    return " ".join(text.split())
