"""Making a document of each lesson or chapter in an outline."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from textwrap import dedent

from django.db import transaction
from django.utils.translation import gettext as _

from cocreate.commonmark import parser
from cocreate.documents.actions import create_document, documents_in, free_name
from cocreate.documents.models import MAX_BRIEF, Document
from cocreate.documents.planning import plan_document
from cocreate.documents.versions import Author
from cocreate.errors import Refusal
from cocreate.projects.models import Phase
from cocreate.projects.phases import phase_after

MOST = 100
LONGEST_NAME = 80
# The depth of a plain line. Headings are above it, and list items and table rows below.
LINE = 7
DASH = re.compile(r"\s+[|—–]\s+|——")
# The smallest unit first: a module's lessons become the documents, not the module.
UNITS = [
    re.compile(
        rf"({english})\s*(\d+|[IVX]+\b|one|two|three|four|five|six|seven|eight|nine|ten)|第\s*[\d一二两三四五六七八九十百]+\s*[{chinese}]",
        re.IGNORECASE,
    )
    for english, chinese in [
        ("lesson|chapter|session|episode|issue|post|email", "课章讲篇期"),
        ("module|unit|part|week|day", "单部周天节"),
    ]
]


@dataclass(frozen=True)
class Part:
    name: str
    brief: str = ""


@dataclass(frozen=True)
class Entry:
    """A heading, a list item, a table row or a line that could name a part."""

    line: int
    depth: int
    title: str


def parts_of(text: str) -> list[Part]:
    """The numbered lessons or chapters if there are any, else the top headings, else the top list items."""
    entries, lines = _entries(text), text.split("\n")
    chosen = _chosen(entries)
    parts = []
    for entry in chosen:
        ends = (
            each.line
            for each in entries
            if each.line > entry.line and (each in chosen or _closes(each, entry))
        )
        body = dedent("\n".join(lines[entry.line + 1 : next(ends, len(lines))])).strip().removesuffix("---")
        name, rest = _name_and_rest(entry.title)
        parts.append(Part(name, f"{rest}\n{body}".strip()[:MAX_BRIEF]))
    return parts


def _closes(later: Entry, entry: Entry) -> bool:
    """A plain line goes on under a plain line, but a heading ends at the next of its level."""
    return later.depth < entry.depth or later.depth == entry.depth < LINE


def _name_and_rest(title: str) -> tuple[str, str]:
    """ "Flour — which to buy" names a part and says something of it. "Lesson 1 — Flour" only names it."""
    name, *rest = DASH.split(title)
    if rest and any(unit.fullmatch(name) for unit in UNITS):
        name = f"{name}: {rest.pop(0)}"
    if len(name) > LONGEST_NAME:
        return re.split(r"(?<=.{12})[:：.。]", name)[0][:LONGEST_NAME].strip(), title
    return name.strip(" :："), "; ".join(rest)


def _entries(text: str) -> list[Entry]:
    tokens = parser().parse(text)
    found: dict[int, Entry] = {}
    for opening, token in pairwise(tokens):
        if opening.type == "tr_open" and opening.map and token.type == "td_open":
            row = text.split("\n")[opening.map[0]]
            found[opening.map[0]] = Entry(opening.map[0], LINE + 1, row.replace("*", "").strip("| "))
        elif opening.type in ("heading_open", "paragraph_open") and token.map:
            depth = int(opening.tag[1]) if opening.type == "heading_open" else LINE + opening.level
            words = "".join(
                "\n" if each.type.endswith("break") else each.content for each in token.children or []
            )
            for line, title in enumerate(words.split("\n"), token.map[0]):
                if title.strip() and (line == token.map[0] or UNITS[0].match(title)):
                    found[line] = Entry(line, depth, title.strip())
    return list(found.values())


def _chosen(entries: list[Entry]) -> list[Entry]:
    by_depth = defaultdict(list)
    for entry in entries:
        by_depth[entry.depth].append(entry)
    levels = [by_depth[depth] for depth in sorted(by_depth)]
    numbered = ([each for each in level if unit.match(each.title)] for unit in UNITS for level in levels)
    others = (level for level in levels if level[0].depth != LINE)
    return next((found for found in (*numbered, *others) if len(found) > 1), [])


def phase_for_parts(outline: Document) -> Phase | None:
    return outline.phase and (phase_after(outline.phase) or outline.phase)


@transaction.atomic
def split_outline(
    *, outline: Document, author: Author, parts: Sequence[Part] | None = None, phase: Phase | None = None
) -> list[Document]:
    """By default all its parts, in the phase after its own. A part that was made before only gets its new brief."""
    parts = parts_of(outline.text) if parts is None else parts
    if not parts:
        raise Refusal(
            _("No lessons or chapters were found in “%(name)s”. Give each a heading or a list item.")
            % {"name": outline.name}
        )
    if len(parts) > MOST:
        raise Refusal(
            _("That would make %(count)d documents; the limit is %(limit)d.")
            % {"count": len(parts), "limit": MOST}
        )
    project, phase = outline.project, phase or phase_for_parts(outline)
    known = {each.name: each for each in documents_in(project).filter(builds_on=outline)}
    made = []
    for part in parts:
        name = " ".join(part.name.split())
        document = known.pop(name, None) or create_document(
            project=project, author=author, name=free_name(project, name), phase=phase
        )
        document.builds_on.add(outline)
        made.append(plan_document(document=document, brief=part.brief))
    return made
