import random

import pytest

from cocreate.errors import Refusal
from cocreate.links.rendering import render
from cocreate.links.rewording import rewording
from cocreate.links.selections import source_range
from cocreate.text.diff import splice

WRAPPED = "the tide went out over the flats and we walked after it for an hour or\n" * 8 + "so."
EVERYTHING = """---
title: Secret
---
# The 🌊 *tide* #

Setext **one**
===

　　潮水**退了**。我们走了很远，[很远](https://example.org/很远 "很远")。[^far]

A \\*star\\* &amp; `some code` and `` a`b `` with ~~old~~ ***very* bold** words,\\
<https://example.org/a> and $x^2$ [@doe, p. 3] ![a buoy](/a.png) [ref][1].

> quoted words
> - in a list
>   that goes on
> 1. 1 apple

| a \\| b | a |
|---|:-:|
| a<br>b | **a** `c\\|d` |
| short |

- one

\t  tabbed words

```py
x = 1

y = x
```

$$
a = b
$$

[^far]: A note on
    two lines.

[1]: https://example.org/ref
"""


def suggested(source, quote, wording, nth=0):
    page = render(source)
    start = -1
    for _ in range(nth + 1):
        start = page.text.index(quote, start + 1)
    return splice(page.source, [rewording(page, start, start + len(quote), wording)])


@pytest.mark.parametrize(
    ("source", "quote", "passage"),
    [
        ("a **very** cold day", "very cold", "**very** cold"),
        ("a **very** cold day", "a very", "a **very**"),
        ("a **very** cold day", "very", "very"),
        ("[sea](https://sea.org/sea) and sea", "and sea", "and sea"),
        ("see [the sea](https://sea.org) now", "see the sea", "see [the sea](https://sea.org)"),
        ("🌊🌊 潮水**退了**。", "退", "退"),
        ("> one\n> two", "one\ntwo", "one\n> two"),
        ("R&amp;D \\* 2", "&D *", "&amp;D \\*"),
        (WRAPPED, "or the", "or\nthe"),
    ],
)
def test_a_selection_is_found_in_the_source(source, quote, passage):
    page = render(source)
    start = page.text.index(quote)
    assert source[slice(*source_range(page, start, start + len(quote)))] == passage


@pytest.mark.parametrize(
    ("source", "quote", "nth", "wording", "expected"),
    [
        ("far, *far*, far", "far", 1, "near", "far, *near*, far"),
        ("[sea](https://a.org/sea) sea", "sea", 1, "bay", "[sea](https://a.org/sea) bay"),
        ("- [x] x it", "x", 0, "do", "- [x] do it"),
        ("word[^1] b\n\n[^1]: Yes.", "word[^1] b", 0, "other b[^1]", "other b[^1]\n\n[^1]: Yes."),
        ("1. 1 apple", "1", 0, "2", "1. 2 apple"),
        ("a **very cold** day", "cold day", 0, "warm night", "a **very warm night**"),
        ("a **very cold** day", "cold day", 0, "day", "a **very** day"),
        ("a **very cold** day", "a very", 0, "a", "a **cold** day"),
        ("a **very** cold day", "a very cold", 0, "a cold", "a cold day"),
        ("a **very** cold day", "a very cold day", 0, "a very cold night", "a **very** cold night"),
        ("see [the sea](https://a.org) now", "sea now", 0, "bay now", "see [the bay](https://a.org) now"),
        ("see [it](https://a.org) now", "it now", 0, "now", "see now"),
        ("🌊潮水**退了**。潮水涨了。", "潮水", 1, "海水", "🌊潮水**退了**。海水涨了。"),
        ("潮水**退了**。", "水退了", 0, "水涨了", "潮水**涨了**。"),
        ("It is so.[^1]\n\n[^1]: Yes.", "so.[^1]", 0, "true.[^1]", "It is true.[^1]\n\n[^1]: Yes."),
        ("Let $x$ be big", "Let $x$ be", 0, "Say $x$ is", "Say $x$ is big"),
        ("a b", "b", 0, "2 * 3", "a 2 * 3"),
        ("a b", "b", 0, "*b* ![](https://a.org)", "a \\*b\\* !\\[\\](https://a.org)"),
        ("a b", "a", 0, "# a", "\\# a b"),
        ("| a | a |\n|-|-|", "a", 1, "b | c", "| a | b \\| c |\n|-|-|"),
        ("One.\n\nTwo.", "One.\n\nTwo.", 0, "One. Two.", "One. Two."),
        ("- a b\n- c", "a b", 0, "a\n\nb", "- a\n  \n  b\n- c"),
        ("*One. Two.*", "One. Two.", 0, "One.\n\nTwo.", "*One.*\n\n*Two.*"),
        ("> [a **b c**](/d) e", "b c", 0, "b\n\nc", "> [a **b**](/d)\n> \n> [**c**](/d) e"),
        ("| a |\n|-|\n| b |", "a", 0, "c\n", "| c |\n|-|\n| b |"),
        ("- a\n- **b**\n- c", "b", 0, "", "- a\n- c"),
        ("a\n\n## b\n\nc", "b", 0, "", "a\n\nc"),
        ("a\n\nb\n\nc", "b", 0, "", "a\n\nc"),
        ("```\n- b\n```", "b", 0, "", "```\n- \n```"),
        ("潮水**退了**，她说**真的**。", "，她说", 0, "", "潮水**退了真的**。"),
        ("- one\n- two", "one\n\ntwo", 0, "1st\n\n2nd", "- 1st\n- 2nd"),
        ("run `a b` now", "b", 0, "*c*", "run `a *c*` now"),
        ("```\na\nb\n```", "b", 0, "*c*", "```\na\n*c*\n```"),
        (WRAPPED, "or so", 0, "or two", WRAPPED.replace("so.", "two.")),
    ],
)
def test_a_suggestion_changes_the_words_and_keeps_the_markup(source, quote, nth, wording, expected):
    assert suggested(source, quote, wording, nth) == expected


@pytest.mark.parametrize(
    ("source", "quote", "wording", "reason"),
    [
        ("Let $x + y$ be", "$x + y$", "$x + z$", "only be removed whole"),
        ("run `a` now", "a", "a` b", "break the formatting"),
        ("| a |\n|-|\n| b |", "b", "b\n\n# c", "break the formatting"),
        ("a b", "b", "b", "the same"),
    ],
)
def test_what_cannot_be_done_is_refused(source, quote, wording, reason):
    with pytest.raises(Refusal, match=reason):
        suggested(source, quote, wording)


def test_the_pieces_of_every_kind_of_markup_are_in_order_and_in_place():
    page = render(EVERYTHING)
    assert "Secret" not in page.html + page.text
    places = [place for piece in page.pieces for place in (piece.start, piece.end)]
    assert places == sorted(places)
    assert [page.source[each.start : each.end] for each in page.pieces if each.kind == "whole"] == [
        *("[^far]", "\\*", "\\*", "&amp;", "https://example.org/a", "$x^2$", "[@doe, p. 3]"),
        *("![a buoy](/a.png)", "\\|", "c\\|d", "$$\na = b\n$$"),
    ]


def test_any_suggestion_that_is_taken_reads_as_the_guest_wrote_it():
    page, chance, taken = render(EVERYTHING), random.Random(1), 0
    for _ in range(80):
        start = chance.randrange(len(page.text) - 12)
        end, wording = start + chance.randint(1, 12), chance.choice(["", "new", "新的", "a *b", "[x] y_"])
        try:
            after = render(splice(page.source, [rewording(page, start, end, wording)]))
        except Refusal:
            continue
        taken += 1
        assert "".join(after.text.split()) == "".join((page.text[:start] + wording + page.text[end:]).split())
    assert taken > 40
