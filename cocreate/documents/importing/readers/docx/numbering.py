"""The numbers that Word shows before headings and the items of lists. The file holds only the rules for them."""

import re
from typing import NamedTuple

from cocreate.documents.converters.archives import Element
from cocreate.documents.converters.word_xml import W
from cocreate.documents.importing.readers.archive import whole_number
from cocreate.documents.importing.readers.docx.elements import is_on, value_of
from cocreate.documents.importing.readers.docx.styles import Styles
from cocreate.text.numerals import numeral

LEVELS = range(9)
FORMATS = {
    "upperLetter": "A",
    "lowerLetter": "a",
    "upperRoman": "I",
    "lowerRoman": "i",
    "decimalZero": "01",
    "ordinal": "1st",
    "cardinalText": "One",
    "ideographTraditional": "甲",
    "chineseLegalSimplified": "壹",
    "none": "",
    **dict.fromkeys(["decimalEnclosedCircle", "decimalEnclosedCircleChinese"], "①"),
    **dict.fromkeys(["chineseCounting", "chineseCountingThousand", "japaneseCounting"], "一"),
    **dict.fromkeys(["taiwaneseCounting", "taiwaneseCountingThousand", "ideographDigital"], "一"),
}


class Numbered(NamedTuple):
    list_id: str
    level: int
    indent: int
    # As Word shows it. pandoc writes a space, and LibreOffice that of a symbol font, for the further paragraphs of an item.
    label: str
    is_bullet: bool


def indent_of(holders: list[Element]) -> int | None:
    for holder in holders:
        found = holder.find(f"{W}pPr/{W}ind")
        if found is not None and (left := found.get(W + "left") or found.get(W + "start")):
            # Strict files give a unit.
            return whole_number(left) * (20 if left.endswith("pt") else 1)
    return None


class Numbering:
    """Counts the paragraphs, which it must be given in order."""

    def __init__(self, part: Element | None, styles: Styles) -> None:
        self.styles = styles
        children = [] if part is None else list(part)
        self.lists = {each.get(W + "numId"): each for each in children if each.tag == W + "num"}
        self.definitions = {
            each.get(W + "abstractNumId"): each for each in children if each.tag == W + "abstractNum"
        }
        self.rules: dict[str, tuple[str, dict[int, Element], dict[int, int]]] = {}
        # Lists of one definition count on from each other.
        self.counts: dict[str, dict[int, int]] = {}

    def _rules_of(self, list_id: str) -> tuple[str, dict[int, Element], dict[int, int]]:
        """Its definition's id, the rule of each level, and the numbers at which levels have yet to start afresh."""
        if list_id not in self.rules:
            key = value_of(self.lists[list_id], "abstractNumId") or ""
            for style in self.styles.chain(value_of(self.definitions.get(key), "numStyleLink"))[:1]:
                linked = self.lists.get(value_of(style, "pPr", "numPr", "numId"))
                key = value_of(linked, "abstractNumId") or key
            holders = [self.definitions[key]] if key in self.definitions else []
            levels = {
                whole_number(rule.get(W + "ilvl")): rule
                for holder in (*holders, self.lists[list_id])
                for rule in holder.iter(W + "lvl")
            }
            restarts = {
                whole_number(override.get(W + "ilvl")): whole_number(start)
                for override in self.lists[list_id].iter(W + "lvlOverride")
                if (start := value_of(override, "startOverride") or value_of(override, "lvl", "start"))
            }
            self.rules[list_id] = key, levels, restarts
        return self.rules[list_id]

    def count(self, paragraph: Element) -> Numbered | None:
        holders = self.styles.holders(paragraph)
        list_id = next(filter(None, (value_of(each, "pPr", "numPr", "numId") for each in holders)), None)
        if list_id is None or list_id not in self.lists:
            return None
        key, rules, restarts = self._rules_of(list_id)
        level = _level_of(holders, rules)
        if level not in rules or level not in LEVELS:
            return None
        counts = self.counts.setdefault(key, {})
        for above in range(level):
            counts.setdefault(above, _start(rules.get(above)))
        counts[level] = restarts.pop(level, counts[level] + 1 if level in counts else _start(rules[level]))
        for below in LEVELS[level + 1 :]:
            if level < whole_number(value_of(rules.get(below), "lvlRestart"), below):
                counts.pop(below, None)

        def shown(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            format = (
                "decimal" if is_on(value_of(rules[level], "isLgl")) else value_of(rules.get(at), "numFmt")
            )
            return numeral(counts.get(at, _start(rules.get(at))), FORMATS.get(format or "", "1"))

        pattern = (value_of(rules[level], "lvlText") or "")[:100]
        label = re.sub("%([1-9])", shown, pattern).replace("\uf020", " ").strip()
        indent = indent_of([paragraph, rules[level], *holders[1:]]) or 0
        return Numbered(list_id, level, indent, label, value_of(rules[level], "numFmt") == "bullet")


def _level_of(holders: list[Element], rules: dict[int, Element]) -> int:
    """A style need not give its level, if the level names the style."""
    for holder in holders:
        if (level := value_of(holder, "pPr", "numPr", "ilvl")) is not None:
            return whole_number(level)
        for number, rule in rules.items():
            if value_of(rule, "pStyle") == holder.get(W + "styleId", ""):
                return number
    return 0


def _start(rule: Element | None) -> int:
    return whole_number(value_of(rule, "start"), 1)
