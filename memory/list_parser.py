"""The statements in a Markdown or text file, read by its layout and punctuation alone.

Typed lists are seldom CommonMark, whose parser would join an unmarked line to the item above it, and knows
neither "•" nor "1、". So the file is read line by line.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from django.utils.translation import gettext as _

from cocreate.text.cjk import is_cjk
from memory.models import MAX_LENGTH

FRONT_MATTER = re.compile(r"\A\s*+---\n(?>([\w-]+:.*\n(?>([ -] .*\n)*))+)---\n")
QUOTED = re.compile(r"^(?>(?: {0,3}> ?)+)")
UNSEEN = re.compile(r"(```|~~~)[`~]*+\s*+\w*|<!--.*-->")
RULER = re.compile(r"(?>(?:[-*_=]\s*+){3,})|=+")
MARK = re.compile(
    r"(?:(?P<heading>#{1,6})(?:\s+|$)|(?P<bullet>[-*+–—](?:\s+|$)|[•◦▪●○■・·]\s*)"
    r"|(?P<number>(?:\d{1,3}[.)．）、](?!\d)|[(（]\d{1,3}[)）])\s*))(?:\[[ xX]\]\s*)?"
)
BOLD = re.compile(r"(\*\*|__)(?P<words>[^*_]+)\1(?P<colon>\s*[:：])?")
DETAILS = re.compile(r" <!-- [^<>]*+>$")
STOPS, COLONS, COMMAS = tuple(".!?…。．！？؟۔।॥։።။។"), (":", "："), tuple(",，、،")
CLOSERS = "\"'”“’»«)）」』*_` \u00a0"
# A line in bold is a heading below all others.
BOLD_LEVEL = 7
# In columns. Below these, lines are short because each is an entry, and not because they were wrapped.
NARROWEST_WRAP = 16
NARROWEST_WRAP_BEFORE_CAPITAL = 30
# A longer sentence above a list is a statement of its own.
LONGEST_INTRODUCTION = 200

Kind = Literal["heading", "bullet", "number", "line"]


class ParsedList(NamedTuple):
    statements: list[str]
    # The file's title, if some of the statements were left without it.
    dropped_title: str


@dataclass(frozen=True)
class Row:
    kind: Kind
    # Of a heading, its level.
    indent: int
    text: str
    after_gap: bool

    @cached_property
    def words(self) -> str:
        return DETAILS.sub("", self.text)

    @property
    def is_sentence(self) -> bool:
        return self.words.rstrip(CLOSERS).endswith(STOPS)

    @property
    def has_colon(self) -> bool:
        return self.words.rstrip("*_").endswith(COLONS)

    @cached_property
    def label(self) -> str:
        """Its words as they go before a statement under it."""
        bold = BOLD.fullmatch(self.words)
        label = (bold["words"] if bold else self.words).rstrip(":：.。 \u00a0")
        return label + ("：" if label and _is_unspaced(label[-1]) else ": ")


def parse_list(text: str) -> ParsedList:
    """Each statement begins with the headings, lead-ins and items that it stands under."""
    rows = list(_unwrapped(_rows(text)))
    placed = list(_placed(rows))
    title = _title(rows)
    under_title = [row for leads, row in placed if leads == [title]]
    # Whole sentences need no title. "Aged 61" does, and nothing but its meaning tells a title from a subject.
    dropped = title if under_title and all(row.is_sentence for row in under_title) else None
    statements = [
        row.text if leads == [dropped] else "".join([*(lead.label for lead in leads), row.text])
        for leads, row in placed
    ]
    return ParsedList(statements, dropped.text if dropped else "")


def _rows(text: str) -> list[Row]:
    rows: list[Row] = []
    after_gap = True
    for line in FRONT_MATTER.sub("", text).expandtabs(4).split("\n"):
        line = QUOTED.sub("", line)
        words, indent = line.strip(), len(line) - len(line.lstrip())
        mark = MARK.match(words)
        if RULER.fullmatch(words):
            if not after_gap and rows[-1].kind == "line" and rows[-1].after_gap and not rows[-1].is_sentence:
                rows[-1] = replace(rows[-1], kind="heading", indent=1 if words[0] == "=" else 2)
            words = ""
        elif UNSEEN.fullmatch(words) or not (words := words[mark.end() if mark else 0 :]):
            words = ""
        elif mark and mark["heading"]:
            unclosed = words.rstrip("#")
            name = unclosed.rstrip() if unclosed.endswith(" ") else words
            rows.append(Row("heading", len(mark["heading"]), name, after_gap))
        elif mark:
            rows.append(Row("bullet" if mark["bullet"] else "number", indent, words, after_gap))
        else:
            row = Row("line", indent, words, after_gap)
            is_heading = BOLD.fullmatch(words) and not (indent or row.is_sentence or row.has_colon)
            rows.append(replace(row, kind="heading", indent=BOLD_LEVEL) if is_heading else row)
        after_gap = not words
    return rows


def _unwrapped(rows: list[Row]) -> Iterator[Row]:
    """With the lines of a hard-wrapped statement joined."""
    # For each row, the one that ends its run of unpunctuated lines, and the widest of them.
    ends = [(row, _width(row.text)) for row in rows]
    for at in reversed(range(len(rows) - 1)):
        row, below = rows[at : at + 2]
        if below.kind == "line" and not (below.after_gap or row.is_sentence or row.has_colon):
            ends[at] = ends[at + 1][0], max(ends[at][1], ends[at + 1][1])
    start = 0
    for at, row in enumerate(rows):
        if at + 1 == len(rows) or not _runs_on(rows[start], row, rows[at + 1], *ends[at]):
            yield replace(rows[start], text=_joined([each.text for each in rows[start : at + 1]]))
            start = at + 1


def _runs_on(first: Row, row: Row, below: Row, last: Row, widest: int) -> bool:
    if first.kind == "heading" or below.kind != "line" or row.has_colon:
        return False
    if first.kind != "line" and below.indent > first.indent:
        return True
    if below.after_gap or (first.kind == "line" and below.indent > first.indent and below.text[0].isupper()):
        return False
    width = _width(row.text)
    falls_to_lower_case = (
        below.text.split()[0].islower() and below.text[0].islower() and not first.text[0].islower()
    )
    if row.is_sentence:
        # The full stop is an abbreviation's.
        return falls_to_lower_case and width >= NARROWEST_WRAP_BEFORE_CAPITAL and row.text.endswith(".")
    if row.text.endswith(COMMAS):
        return True
    if falls_to_lower_case:
        return last.is_sentence or last.has_colon or width >= NARROWEST_WRAP_BEFORE_CAPITAL
    narrowest = NARROWEST_WRAP_BEFORE_CAPITAL if below.text[0].isupper() else NARROWEST_WRAP
    return last.is_sentence and width >= max(narrowest, 0.7 * widest)


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + sum(map(is_cjk, text))


def _is_unspaced(character: str) -> bool:
    return is_cjk(character) and not unicodedata.name(character, "").startswith("HANGUL")


def _joined(lines: list[str]) -> str:
    pieces = lines[:1]
    for line in lines[1:]:
        above = pieces[-1]
        at_hyphen = above.endswith("-") and above[-2:-1].isalpha()
        pieces += [line] if at_hyphen or (_is_unspaced(above[-1]) and _is_unspaced(line[0])) else [" ", line]
    return "".join(pieces)


def _placed(rows: list[Row]) -> Iterator[tuple[list[Row], Row]]:
    """Each statement, after the rows that it stands under."""
    # Each lead with the first row under it.
    leads: list[tuple[Row, Row]] = []
    for at, row in enumerate(rows):
        while leads and not _stands_under(row, *leads[-1]):
            leads.pop()
        if at + 1 < len(rows) and _stands_under(rows[at + 1], row, rows[at + 1]):
            leads.append((row, rows[at + 1]))
            if sum(len(lead.label) for lead, _first in leads) > MAX_LENGTH:
                message = _("The headings and lead-ins above “%(start)s” are longer than a memory may be.")
                raise ValueError(message % {"start": rows[at + 1].text[:40]})
        elif row.kind != "heading" or row.is_sentence or row.indent == BOLD_LEVEL:
            yield [lead for lead, _first in leads], row


def _stands_under(row: Row, lead: Row, first: Row) -> bool:
    if "heading" in (lead.kind, row.kind):
        return lead.kind == "heading" and (row.kind != "heading" or row.indent > lead.indent)
    needs_introduction = first.kind != "line" and not first.is_sentence
    may_introduce = needs_introduction and len(lead.text) <= LONGEST_INTRODUCTION
    if lead.kind == "line" and lead.is_sentence and not may_introduce:
        return False
    if row.indent != lead.indent or first.indent != lead.indent:
        return row.indent > lead.indent
    if lead.kind == "line" and first.kind != "line":
        return row.kind != "line"
    if not lead.has_colon:
        return False
    if row.kind != lead.kind or row is first:
        return row.kind == first.kind
    # Nothing marks these off from their lead-in, so they stand under it for as long as they are alike.
    alike = (row.kind, row.has_colon, row.is_sentence) == (first.kind, first.has_colon, first.is_sentence)
    return alike and ((first.after_gap and not row.is_sentence) or not row.after_gap or row.has_colon)


def _title(rows: list[Row]) -> Row | None:
    """The first row, if it is the only one of its rank and does not announce what follows with a colon."""
    if not rows or (first := rows[0]).has_colon:
        return None
    peers = [row for row in rows if (row.kind, row.indent) == (first.kind, first.indent)]
    return first if len(peers) == 1 and (first.kind, first.indent) in (("heading", 1), ("line", 0)) else None
