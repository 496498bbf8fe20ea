"""Splicing, merging and anchors on seeded random texts, with emoji and astral characters."""

import random

import pytest

from cocreate.llm.tokens import estimate, pages
from cocreate.text.diff import Change, changes, moved, segments, splice
from cocreate.text.merge import merge

PIECES = [
    "the",
    "café",
    "mill",
    " ",
    " ",
    "\n",
    "\n\n",
    "，",
    "好",
    "𠮷",
    "😀",
    "👩‍👩‍👧",
    "e\u0301",
    "**",
    "3",
]
pytestmark = pytest.mark.parametrize("seed", range(4))


def text_from(chance, most=40):
    return "".join(chance.choices(PIECES, k=chance.randint(0, most)))


def edited(chance, text):
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, len(text))
        text = text[:start] + text_from(chance, 3) + text[start + chance.randint(0, 4) :]
    return text


def cases(seed):
    chance = random.Random(seed)
    return ((chance, text_from(chance)) for _ in range(250))


def test_the_changes_between_two_texts_turn_one_into_the_other(seed):
    for chance, old in cases(seed):
        new = edited(chance, old)
        assert splice(old, changes(old, new)) == new
        parts = segments(old, new)
        assert ["".join(text for kind, text in parts if kind != other) for other in ("added", "removed")] == [
            old,
            new,
        ]


def test_edits_on_either_side_of_an_untouched_paragraph_always_merge(seed):
    middle = "\n\nUntouched words stand between both halves, and none of them occurs in either.\n\n"
    for chance, first in cases(seed):
        second = text_from(chance)
        mine, theirs = edited(chance, first), edited(chance, second)
        result = merge(first + middle + second, mine + middle + second, first + middle + theirs)
        assert (result.overlaps, result.text()) == ([], mine + middle + theirs)


def test_a_merge_is_symmetric_and_never_drops_an_insertion_silently(seed):
    for chance, base in cases(seed):
        mine, theirs = (text[: (at := chance.randint(0, len(text)))] + mark + text[at:] for text, mark in [(edited(chance, base), "Ⓜ"), (edited(chance, base), "Ⓣ")])  # fmt: skip
        result, mirrored = merge(base, mine, theirs), merge(base, theirs, mine)
        assert result.text(keep="mine") == mirrored.text(keep="theirs")
        assert (result.text(keep="mine").count("Ⓜ"), result.text(keep="theirs").count("Ⓣ")) == (1, 1)
        assert result.overlaps or "Ⓣ" in result.text(keep="mine")


def test_an_overlap_with_its_context_is_a_passage_of_the_text_that_would_be_kept(seed):
    for chance, base in cases(seed):
        result = merge(base, edited(chance, base), edited(chance, base))
        for side in ("mine", "theirs"):
            for overlap, shown in zip(result.overlaps, result.passages(), strict=True):
                alone = splice(base, getattr(overlap, side))
                assert alone == base[: overlap.start] + shown[side] + base[overlap.end :]
                passage = shown[f"before_{side}"] + shown[side] + shown[f"after_{side}"]
                assert passage.strip("…") in result.text(keep=side)


def test_an_anchor_stays_on_its_passage_or_is_lost_only_to_an_edit_inside_it(seed):
    for chance, before in cases(seed):
        passage, after = "«" + text_from(chance, 5) + "»", text_from(chance)
        old, start, end = before + passage + after, len(before), len(before + passage)
        new = edited(chance, old)
        if (found := moved(start, end, changes(old, new))) is not None:
            assert new[found : found + len(passage)] == passage
        assert moved(start, end, [Change(0, start, "😀"), Change(end, end, "x")]) == 1
        assert moved(start, end, [Change(start + 1, start + 1, "x")]) is None


def test_pages_hold_the_whole_text_within_their_budget(seed):
    for chance, text in cases(seed):
        budget = chance.randint(2, 30)
        parts = pages(text, budget)
        assert "".join(parts) == text
        assert all(estimate(part) <= budget for part in parts)
