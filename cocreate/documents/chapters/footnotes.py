"""Footnotes and the addresses of reference links, which stand apart from the words that refer to them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cocreate.text.wrapping import ALONE, ITEM, lines_of

DEFINITION = re.compile(r""" {0,3}\[(?:(\^[^\]\s]+)\]:|([^\]^][^\]]*)\]:\s*\S+(?:\s+["'(].*["')])?\s*$)""")
# Code is matched only to be passed over.
REFERENCE = re.compile(r"`[^`\n]*`|(?<!\\)\[([^\[\]\n]{1,200})\](?!\()")


class Label(NamedTuple):
    """A definition, or a reference to one. A footnote's name starts with ^."""

    name: str
    start: int
    end: int


def _name(label: str) -> str:
    return label if label.startswith("^") else " ".join(label.casefold().split())


def definitions_in(text: str) -> list[Label]:
    """Each with all its lines: a footnote goes on to the end of its paragraph, and through indented ones."""
    found: list[Label] = []
    is_in_footnote = is_after_blank = False
    for line in lines_of(text) if "]:" in text else []:
        if not line.text.strip():
            is_after_blank = True
            continue
        if match := DEFINITION.match(line.text):
            found.append(Label(_name(match[1] or match[2]), line.start, line.end))
            is_in_footnote = bool(match[1])
        elif is_in_footnote and (
            line.text.startswith(("    ", "\t"))
            or not (is_after_blank or ALONE.match(line.text) or ITEM.match(line.text))
        ):
            found[-1] = found[-1]._replace(end=line.end)
        else:
            is_in_footnote = False
        is_after_blank = False
    return found


def references_in(text: str) -> Iterator[Label]:
    """Of each, the name between its brackets. The label that begins a definition is among them."""
    for line in lines_of(text):
        for match in REFERENCE.finditer(line.text) if "[" in line.text else []:
            if match[1]:
                yield Label(_name(match[1]), line.start + match.start(1), line.start + match.end(1))
