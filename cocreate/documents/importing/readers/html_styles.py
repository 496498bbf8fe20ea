"""Bold, italics and the like, however a page or its style sheets spell them."""

import re
from collections.abc import Iterator
from typing import Any

from tinycss2 import parse_blocks_contents, parse_stylesheet, serialize

MARK_OF_TAG = {
    **dict.fromkeys(["b", "strong"], "strong"),
    **dict.fromkeys(["i", "em", "cite", "var"], "em"),
    **dict.fromkeys(["s", "strike", "del"], "del"),
    **dict.fromkeys(["code", "tt", "kbd", "samp"], "code"),
    "sup": "sup",
    "sub": "sub",
}
MARK_OF_STYLE = (
    ("font-weight", "strong", "bold|[6-9]00"),
    ("font-style", "em", "italic|oblique"),
    ("white-space", "lines", "pre|break-spaces"),
    ("vertical-align", "sup", "super"),
    ("vertical-align", "sub", "sub"),
)
# Outermost first: nothing can be marked inside code.
MARKS = ("strong", "em", "del", "sup", "sub", "code")
SYMBOL_FONT = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ£³´¸¹»¥®",
    "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ≤≥×÷≠≈∞→",
)
Style = dict[str, str]


def marked(html: str, marks: frozenset[str]) -> str:
    tags = [mark for mark in MARKS if mark in marks and html.strip()]
    return "".join(f"<{tag}>" for tag in tags) + html + "".join(f"</{tag}>" for tag in reversed(tags))


def marks_of(style: Style, outer: frozenset[str]) -> frozenset[str]:
    marks = set(outer)
    for name, mark, pattern in MARK_OF_STYLE:
        value = style.get(name, "inherit")
        if re.match(pattern, value):
            marks.add(mark)
        elif re.match("normal|nowrap|light|[1-5]00", value):
            marks.discard(mark)
    if "line-through" in style.get("text-decoration", "") + style.get("text-decoration-line", ""):
        marks.add("del")
    if font := style.get("font-family"):
        (marks.add if re.match(r"""["']?symbol\b""", font) else marks.discard)("symbol")
    return frozenset(marks)


def declarations(source: Any) -> Style:
    return {
        rule.lower_name: serialize(rule.value).strip().lower()
        for rule in parse_blocks_contents(source)
        if rule.type == "declaration"
    }


def classes_in(sheet: str) -> Iterator[tuple[str, Style]]:
    """Google Docs and e-books mark words by class."""
    for rule in parse_stylesheet(sheet, skip_comments=True):
        if rule.type == "qualified-rule" and (
            found := re.fullmatch(r"(?:span|ol)?\.([\w-]+)", serialize(rule.prelude).strip())
        ):
            style = declarations(rule.content)
            style.pop("display", None)
            yield found[1], style


def style_of_classes(names: list[str], classes: dict[str, Style]) -> Style:
    return {name: value for each in names for name, value in classes.get(each, {}).items()}
