"""Footnotes and the addresses of reference links, which stand apart from the words that refer to them."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from cocreate.text.diff import Change
from cocreate.text.wrapping import ALONE, ITEM, lines_of

DEFINITION = re.compile(r""" {0,3}\[(?:(\^[^\]\s]+)\]:|([^\]^][^\]]*)\]:\s*\S+(?:\s+["'(].*["')])?\s*$)""")
# Code is matched only to be passed over.
REFERENCE = re.compile(r"`[^`\n]*`|(?<!\\)\[([^\[\]\n]{1,200})\](?!\()")
START = attrgetter("start")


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


def definitions_by_piece(text: str, starts: Sequence[int]) -> tuple[list[Label], dict[int, list[Label]]]:
    """Those that leave their place, and those that each piece lacks. Chapters may each have a footnote 1."""
    definitions = definitions_in(text)
    by_name: dict[str, list[Label]] = defaultdict(list)
    for definition in definitions:
        by_name[definition.name].append(definition)
    # The references in each piece's own text, and in each definition.
    inside: dict[int | Label, list[Label]] = defaultdict(list)
    for reference in references_in(text) if definitions else []:
        holder = definitions[bisect(definitions, reference.start, key=START) - 1]
        is_held = holder.start <= reference.start < holder.end
        inside[holder if is_held else bisect(starts, reference.start) - 1].append(reference)

    users: dict[Label, set[int]] = defaultdict(set)
    for number, start in enumerate(starts):
        waiting: list[int | Label] = [number]
        while waiting:
            for reference in inside[waiting.pop()]:
                if alike := by_name.get(reference.name):
                    own = alike[min(bisect(alike, start - 1, key=START), len(alike) - 1)]
                    if number not in users[own]:
                        users[own].add(number)
                        waiting.append(own)
    moved, needed = [], defaultdict(list)
    for definition in definitions:
        home, numbers = bisect(starts, definition.start) - 1, users[definition]
        if numbers and home not in numbers:
            moved.append(definition)
        for number in numbers - {home}:
            needed[number].append(definition)
    return moved, needed


def renamed_labels(text: str, names: dict[str, str]) -> Iterator[Change]:
    for name, start, end in references_in(text) if names else []:
        if name not in names or (
            text.startswith("][", end) and name[0] != "^" and text[end + 2 : end + 3] != "]"
        ):
            continue
        if name[0] == "^" or text.startswith("]:", end) or text[start - 2 : start] == "][":
            yield Change(start, end, names[name])
        elif text.startswith("][]", end):
            yield Change(end + 2, end + 2, names[name])
        else:
            # The link's words were its name too.
            yield Change(end, end, f"][{names[name]}")
