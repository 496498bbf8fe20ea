"""Where a literal text stands in a document, as a writer would count it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from cocreate.text.cjk import HANGUL, UNSPACED
from cocreate.text.diff import Change
from cocreate.text.wrapping import ALONE

APOSTROPHES = "'’"
# Chinese has no spaces, and Korean puts its particles straight after a name.
NO_EDGES = re.compile(f"[{UNSPACED}{HANGUL}\U00020000-\U000323af]")
LINE_BREAK = re.compile(r"[ \t]*\n[ \t>]*")
PICTURE = re.compile(r"(?<=\]\()/api/v1/images/[\w-]+")
LETTERS = re.compile(r"[^\W\d_]*")
LONGEST_WORD = 40


@dataclass(frozen=True)
class Search:
    find: str
    whole_word: bool = False
    match_case: bool = True

    @cached_property
    def _in_prose(self) -> re.Pattern[str]:
        """A space between two words may be a line's end, and an apostrophe or an accent be typed either way."""
        find, pieces = unicodedata.normalize("NFC", self.find), []
        for before, own, after in zip(f" {find}", find, f"{find[1:]} ", strict=False):
            if own == " " and before.strip() and after.strip():
                pieces.append(f"(?:[ \u00a0]|{LINE_BREAK.pattern})")
            elif own in APOSTROPHES and before.isalpha() and after.isalpha():
                pieces.append(f"[{APOSTROPHES}]")
            else:
                spellings = dict.fromkeys([own, unicodedata.normalize("NFD", own)])
                pieces.append(f"(?:{'|'.join(map(re.escape, spellings))})")
                if NO_EDGES.match(own) and NO_EDGES.match(after):
                    pieces.append(r"(?:\n[ \t>]*)?")
        # As typed too, since normalising turns some Chinese characters into others.
        typed = "" if find == self.find else f"|{re.escape(self.find)}"
        return re.compile("".join(pieces) + typed, 0 if self.match_case else re.IGNORECASE)

    @cached_property
    def _in_any_case(self) -> "Search":
        return Search(self.find, match_case=False)

    def matches(self, text: str, *, is_code: bool = False) -> Iterator[tuple[int, int]]:
        flags = 0 if self.match_case else re.IGNORECASE
        pattern = re.compile(re.escape(self.find), flags) if is_code else self._in_prose
        pictures = (
            {at for each in PICTURE.finditer(text) for at in range(*each.span())} if "](/" in text else ()
        )
        position = 0
        while found := pattern.search(text, position):
            start, end = found.span()
            if (
                start in pictures
                or _is_mark(text[end : end + 1])
                or (self.whole_word and not _is_whole(text, start, end, is_code=is_code))
                or (found[0].count("\n") > self.find.count("\n") and _is_in_heading(text, start))
            ):
                position = start + 1
            else:
                yield start, end
                position = end

    def edit(self, text: str, start: int, end: int, replacement: str) -> Change:
        """A match that ran over a line's end keeps that, at one of the replacement's spaces."""
        old = text[start:end]
        if "\n" not in self.find + replacement and (wrap := LINE_BREAK.search(old)):
            words = replacement.split(" ")
            if len(words) > 1:
                at = min(max(len(old[: wrap.start()].split()), 1), len(words) - 1)
                replacement = " ".join(words[:at]) + wrap[0] + " ".join(words[at:])
        return Change(start, end, replacement)

    def forms_in(self, text: str) -> Counter[str]:
        """The words that hold it in any letter case, such as its plural."""
        forms = Counter[str]()
        for start, end in self._in_any_case.matches(text):
            first, last = start, end
            while start - first < LONGEST_WORD and _joins(text, first):
                first -= 1
            while last - end < LONGEST_WORD and _joins(text, last):
                last += 1
            forms[" ".join(text[first:last].split())] += 1
        return forms


def _is_mark(character: str) -> bool:
    return "\u0300" <= character < "\u0370"


def _is_in_heading(text: str, at: int) -> bool:
    return bool(ALONE.match(text[text.rfind("\n", 0, at) + 1 : at]))


@lru_cache(4096)
def _is_letter(character: str, is_code: bool = False) -> bool:
    """In prose, an underscore is a mark of emphasis."""
    if character == "_":
        return is_code
    return unicodedata.category(character)[0] in "LNM" and not NO_EDGES.match(character)


def _joins(text: str, at: int, *, is_code: bool = False) -> bool:
    """Whether this place is inside a word."""
    return 0 < at < len(text) and _is_letter(text[at], is_code) and _is_letter(text[at - 1], is_code)


def _is_whole(text: str, start: int, end: int, *, is_code: bool) -> bool:
    """ "Anna" is whole in "Anna's" and "l'Anna". "Don" is not in "Don't", nor "Brien" in "O'Brien"."""
    if text[start - 1 : start] == " " == text[end : end + 1]:
        return True
    if _joins(text, start, is_code=is_code) or _joins(text, end, is_code=is_code):
        return False
    if is_code:
        return True
    word = text[start:end]
    if _has_apostrophe(text, end):
        ending = _letters(text[end + 1 : end + LONGEST_WORD])
        if ending.lower() == "t" or len(ending) > max(len(word), 2):
            return False
    if _has_apostrophe(text, start - 1):
        beginning = _letters(text[max(start - LONGEST_WORD, 0) : start - 1][::-1])
        is_one_name = beginning.lower() == "o" or (beginning[-1].isupper() and word[0].isupper())
        return len(word) > max(len(beginning), 2) and not is_one_name
    return True


def _has_apostrophe(text: str, at: int) -> bool:
    """Between two letters, so that it is no quotation mark."""
    around = text[at - 1] + text[at + 1] if 0 < at < len(text) - 1 and text[at] in APOSTROPHES else ""
    return around.isalpha() and all(map(_is_letter, around))


def _letters(text: str) -> str:
    return text[: len(text) - len(LETTERS.sub("", text, count=1))]
