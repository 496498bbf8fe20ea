"""An update of one translation: what has changed in its original, and the edits that have been found so far."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from agents.batches.edits import unwrapped
from agents.review.critique import Span
from agents.translation.paragraphs import Difference, paragraphs_of, spans_of
from cocreate.text.merge import merge
from cocreate.text.plain import storable


class ParagraphEdit(BaseModel):
    """The paragraphs of the translation count from 1."""

    action: Literal["replace", "remove", "insert", "move"]
    paragraph: int | None = None
    after: int | None = None
    text: str | None = None


class Answer(BaseModel):
    edits: list[ParagraphEdit]
    # The passage was not among the paragraphs that the model was shown.
    not_shown: bool = False


class Plan(BaseModel):
    """It is stored between steps."""

    language: str
    # The original as the translation stands for it, and as it is now.
    was: str
    now: str
    # The translation as it was read, and as if the suggestions of earlier updates had been accepted.
    read: str
    text: str
    differences: list[Difference]
    # For each old paragraph of the original, the range of the translation's.
    places: list[Span]
    done: int = 0
    unplaced: int = 0
    # By the numbers of the translation's paragraphs. An empty text removes one.
    replaced: dict[int, str] = {}
    inserted: dict[int, list[str]] = {}

    @cached_property
    def old(self) -> list[str]:
        return paragraphs_of(self.was)

    @cached_property
    def new(self) -> list[str]:
        return paragraphs_of(self.now)

    @cached_property
    def translated(self) -> list[str]:
        return paragraphs_of(self.text)

    def paragraph(self, number: int) -> str:
        return self.replaced.get(number, self.translated[number - 1])

    def place_before(self, at: int) -> int:
        """How many paragraphs of the translation come before the old paragraph `at`."""
        return self.places[at].start if at < len(self.places) else len(self.translated)

    def numbers_near(self, differences: Sequence[Difference], margin: int) -> list[int]:
        ranges = [self.places[each.old] for each in differences if each.old is not None]
        ranges += [
            Span(self.place_before(each.at) - 1, self.place_before(each.at) + 1)
            for each in differences
            if each.old is None or each.is_moved
        ]
        last = len(self.translated)
        return sorted(
            {at + 1 for start, end in ranges for at in range(max(start - margin, 0), min(end + margin, last))}
        )

    def apply(self, edit: ParagraphEdit, shown: Sequence[int]) -> None:
        """One that names a paragraph which the model was not shown counts as unplaced."""
        number, after, text = edit.paragraph or 0, edit.after or 0, storable(edit.text or "")
        takes, puts = edit.action != "insert", edit.action in ("insert", "move")
        is_beside = not shown or after in shown or after + 1 in shown
        lacks_text = edit.action in ("replace", "insert") and not text
        if lacks_text or (takes and number not in shown) or (puts and not is_beside):
            self.unplaced += 1
        else:
            if takes:
                text = _wrapped_like(self.paragraph(number), text) if text else self.paragraph(number)
                self.replaced[number] = text if edit.action == "replace" else ""
            if puts:
                self.inserted.setdefault(after if shown else 0, []).append(text)

    def wanted(self) -> str:
        """The translation with the edits made."""
        spans = spans_of(self.text)
        gaps = [self.text[first.end : second.start] for first, second in pairwise(spans)]
        usual = "\n" if gaps and set(gaps) == {"\n"} else "\n\n"
        # Each with the gap before it.
        pieces = [(usual, text) for text in self.inserted.get(0, [])]
        for number, gap in enumerate([usual, *gaps][: len(spans)], 1):
            following = "\n" if gaps[number - 1 : number] == ["\n"] else usual
            pieces += [
                (gap, self.paragraph(number)),
                *((following, text) for text in self.inserted.get(number, [])),
            ]
        body = "".join(gap + text for gap, text in pieces if text).lstrip("\n")
        return self.text[: spans[0].start] + body + self.text[spans[-1].end :] if spans else body


def _wrapped_like(old: str, new: str) -> str:
    """A model gives a hard-wrapped paragraph back as one line."""
    return new if "\n" in new or "\n" not in old else merge(unwrapped(old), new, old).text()
