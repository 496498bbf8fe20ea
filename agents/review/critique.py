"""A model's remarks on a text, each located in it. Reviews and Suggest edits ask for them in the same form."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import BaseModel
from rapidfuzz import fuzz

from cocreate.llm.structured import TEXT, list_of, object_schema, one_of
from cocreate.text.cjk import is_cjk
from cocreate.text.plain import storable

SEVERITIES = ("minor", "moderate", "serious")
# Models retype each of these as another of its group.
LOOKALIKES = {mark: f"[{group}]" for group in ("'‘’‚‹›ʼ\"“”„«»「」『』", "-‐‑–—−") for mark in group} | {
    "…": r"(?:…|\.\.\.)"
}


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class Remark:
    problem: str
    # From 1, minor, to 3, serious.
    weight: int = 2
    # Empty for a remark on the whole. As the text has it, if it is there.
    quote: str = ""
    # Several if the model did not say which is meant.
    places: list[Span] = field(default_factory=list)
    # Empty to cut the passage.
    fix: str | None = None

    @property
    def is_misquoted(self) -> bool:
        return bool(self.quote) and not self.places


@dataclass(frozen=True)
class Critique:
    remarks: list[Remark]
    summary: str = ""
    # Out of 10.
    score: float | None = None


class RemarkIn(BaseModel):
    """As prompts/findings.txt describes it."""

    quote: str | None = None
    until: str | None = None
    before: str | None = None
    problem: str
    severity: Literal["minor", "moderate", "serious"] = "moderate"
    fix: str | None = None
    cut: bool | None = None

    def placed_in(self, text: str, within: Span) -> Remark:
        """`within` is the part that the model was shown."""
        quote, until, before, problem, fix = (
            storable(each or "") for each in (self.quote, self.until, self.before, self.problem, self.fix)
        )
        weight = SEVERITIES.index(self.severity) + 1
        if not quote:
            # Advice put there must not replace the whole text.
            return Remark(f"{problem}\n\n{fix}".strip(), weight)
        places = _locate(text, within, quote=quote, until=until, before=before)
        if not places:
            return Remark(problem, weight, f"{quote} … {until}" if until else quote, fix=fix or None)
        is_cut = bool(self.cut and not fix)
        if is_cut and len(places) == 1:
            places = [_with_its_space(text, places[0])]
        passage = text[slice(*places[0])]
        has_fix = is_cut or fix not in ("", passage, quote)
        return Remark(problem, weight, passage, places, fix if has_fix else None)


REMARKS_SCHEMA = list_of(
    object_schema(
        quote=TEXT,
        until=TEXT,
        before=TEXT,
        problem=TEXT,
        severity=one_of(SEVERITIES),
        fix=TEXT,
        cut={"type": "boolean"},
    )
)


def occurrences(words: str, text: str, within: Span) -> list[Span]:
    """Only if there are none as whole words, within words. Only if there are none to the letter, in other typography."""
    found = [Span(*each.span()) for each in re.compile(_pattern(words)).finditer(text, *within)]
    found = [each for each in found if not any(_splits_word(text, at) for at in each)] or found
    return [each for each in found if text[slice(*each)] == words] or found


def _pattern(words: str) -> str:
    def spellings(character: str) -> str:
        decomposed = unicodedata.normalize("NFD", character)
        if decomposed != character:
            return f"(?:{re.escape(character)}|{re.escape(decomposed)})"
        return LOOKALIKES.get(character) or re.escape(character)

    pieces = unicodedata.normalize("NFC", words).replace("...", "…").split()
    # Hard-wrapped Chinese has line breaks where it has no spaces.
    return r"\s+".join(
        (r"\n?" if any(map(is_cjk, piece)) else "").join(map(spellings, piece)) for piece in pieces
    )


def _splits_word(text: str, at: int) -> bool:
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) == 2 and pair.isalnum() and not any(map(is_cjk, pair))


def _locate(text: str, within: Span, *, quote: str, until: str, before: str) -> list[Span]:
    def likeness(place: Span) -> float:
        return fuzz.ratio(before, text[max(place.start - len(before) - 2, 0) : place.start].strip())

    places = occurrences(quote, text, within)
    if before and places:
        places = [max(places, key=likeness)]
    if not (until and places):
        return places
    ends = occurrences(until, text, Span(places[0].start, within.end))
    if (end := next((each.end for each in ends if each.end >= places[0].end), None)) is None:
        return []
    # If its first words recur before its end, the shorter passage is the safer guess.
    return [Span(max(each.start for each in places if each.end <= end), end)]


def _with_its_space(text: str, place: Span) -> Span:
    """Cutting a word or a paragraph would leave the gaps on both its sides."""
    for gap in ("\n\n", "\n", " "):
        if text.startswith(gap, place.end) and (not place.start or text.endswith(gap, 0, place.start)):
            return Span(place.start, place.end + len(gap))
    return place
