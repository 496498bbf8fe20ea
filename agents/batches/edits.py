"""A model's edits as changes to a text, which keep that text's line breaks and typography."""

import re
from collections.abc import Iterable

from pydantic import BaseModel

from agents.review.critique import RemarkIn, Span
from cocreate.text.diff import Change, changes
from cocreate.text.merge import merge
from cocreate.text.plain import storable

# Where hard-wrapped text has a line break for a space. After Chinese, one stands for nothing.
WRAP = re.compile(r"(?<=[^\s\u3000-\u9fff\uff00-\uffef])\n(?=\S)")


class Edit(BaseModel):
    find: str
    before: str | None = None
    replace: str


class Edits(BaseModel):
    edits: list[Edit]


def unwrapped(text: str) -> str:
    """Of the same length."""
    return WRAP.sub(" ", text)


def narrowed(start: int, old: str, new: str) -> Change | None:
    """From the first word that differs to the last."""
    if not (found := changes(old, new)):
        return None
    first, last = found[0].start, found[-1].end
    return Change(start + first, start + last, new[first : len(new) - len(old) + last])


def placed(edits: Iterable[Edit], text: str, within: Span) -> tuple[list[Change], int]:
    """The changes, none of which overlap, and the number of edits for which there was no place."""
    part, unplaced = text[slice(*within)], 0
    found: list[Change] = []
    flat = unwrapped(part)
    for edit in edits:
        quote, fix = storable(edit.find), storable(edit.replace)
        if quote == fix:
            continue
        remark = RemarkIn(quote=unwrapped(quote), before=edit.before, problem="", fix=fix, cut=not fix)
        places = remark.placed_in(flat, Span(0, len(flat))).places
        unplaced += not places
        for start, end in places:
            # The text's own line breaks and quotation marks count as a second author's changes to the quote.
            new = merge(quote, fix, part[start:end]).text() if fix else ""
            found += filter(None, [narrowed(within.start + start, part[start:end], new)])
    kept: list[Change] = []
    for change in sorted(set(found), key=lambda each: (each.start - each.end, each)):
        if wider := next(
            (each for each in kept if each.start < change.end and change.start < each.end), None
        ):
            unplaced += change.text not in wider.text
        else:
            kept.append(change)
    return sorted(kept), unplaced
