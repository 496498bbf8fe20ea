"""Plain text, code and the anchors of headings, as Markdown that reads back the same."""

import re
from collections import Counter

from cocreate.text.notation import EQUATION, INLINE_MATH

# Writers see the source, so `C++`, `a = b` and `snake_case` get no backslash.
INLINE = re.compile(r"[\\`*\[\]]|(?<![^\W_])_|_(?![^\W_])|~(?=~)|(?<=~)~|<(?=[A-Za-z/])|&(?=#?\w+;)")
OPENING = re.compile(r"^(\s*)(>|[-+](?=\s|$)|#(?=#*(?:\s|$))|[-=](?=[-=\s]*$))")
NUMBERED = re.compile(r"^(\s*\d{1,9})([.)](?:\s|$))")
BRACKETS = re.compile(r"\\\[([^][]+)\\\]")


def escape(text: str) -> str:
    """For one line."""
    return escape_opening(escape_inline(text, dollars=could_be_math(text)))


def could_be_math(text: str) -> bool:
    """Otherwise its dollar signs are money, and need no backslash."""
    return "$$" in text or bool(INLINE_MATH.search(re.sub(r"[`\\]", ".", text)))


def escape_inline(text: str, *, dollars: bool) -> str:
    text = BRACKETS.sub(_not_as_math, INLINE.sub(r"\\\g<0>", text))
    return text.replace("$", r"\$") if dollars else text


def _not_as_math(brackets: re.Match[str]) -> str:
    """A backslash before both brackets is also a way to write a formula."""
    inside = brackets[1]
    is_padded = inside[0].isspace() and inside[-1].isspace() and inside.strip()
    return (
        rf"\[{inside}&#93;"
        if is_padded or (not brackets.start() and EQUATION.search(inside))
        else brackets[0]
    )


def escape_opening(line: str) -> str:
    return NUMBERED.sub(r"\1\\\2", OPENING.sub(r"\1\\\2", line))


def fenced(code: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    code = code.removesuffix("\n")
    return f"{fence}{'' if language == 'other' else language}\n{code}\n{fence}"


def heading_anchor(text: str, used: Counter[str]) -> str:
    """Spelled as GitHub spells it, so that the contents of a Markdown export work there too."""
    anchor = slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
    while anchor in used or not anchor:
        used[slug] += 1
        anchor = f"{slug}-{used[slug]}"
    used[anchor] = 0
    return anchor
