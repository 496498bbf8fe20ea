"""Finding the lessons or chapters in an outline's text."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product, takewhile
from textwrap import dedent

from rapidfuzz.distance import Indel

from cocreate.db.transactions import slow
from cocreate.documents.models import MAX_BRIEF
from cocreate.text.commonmark import parser
from cocreate.text.diff import WORD

LONGEST_NAME = 80
# The share of its words that a reworded part keeps.
ALIKE = 0.6
# The depth of a plain line. Headings are above it, and list items and table rows below.
LINE = 7
ROW = LINE + 1
DASH = re.compile(r"\s+[|—–]\s+|——")
NUMERAL = "[一二两三四五六七八九十百]+"
# An emoji, a number or both before the words.
MARK = rf"\W*(?:(?:\d+(?:\.\d+)*|{NUMERAL})\W+)?"
LESSON, MODULE = (
    re.compile(
        rf"{MARK}(({english})\s*(\d+|[IVX]+\b|one|two|three|four|five|six|seven|eight|nine|ten)|第\s*(\d+|{NUMERAL})\s*[{chinese}])",
        re.IGNORECASE,
    )
    for english, chinese in [
        ("lesson|chapter|session|episode|issue|post|email", "课章讲篇期"),
        ("module|unit|part|week|day", "单部周天节"),
    ]
)
SUBSECTION = re.compile(r"\W*\d+\.(\d+)\b(?!\.\d)")
# "一、" is above "1、".
NUMBERS = [re.compile(rf"\W*{NUMERAL}[、．.）)]"), re.compile(r"\W*\d+([、．）)\ufe0f]|\.(?!\d))")]
BLANK_CELL = re.compile(r"^[-–—]\s*\|\s*")
NUMBER_CELL = re.compile(r"\d+\.?\s*\|\s*")
STARTS = [LESSON, MODULE, SUBSECTION, *NUMBERS]
# The heading of the section that lists the parts.
CONTENTS = re.compile(
    rf"{MARK}((the |course )?(lessons|chapters|sessions|episodes|modules|curriculum|syllabus|(lesson|chapter) (plan|list))"
    r"|(课程|课时|章节)(安排|内容|列表|目录)|课时|章节|课表)\W*",
    re.IGNORECASE,
)
# An unnumbered section is a part, whatever its name or language. Under these headings it is only offered as one.
ASIDE = re.compile(
    rf"{MARK}((the |course |learning |target )?(aims?|goals?|objectives?|outcomes|overview|audience|notes?|total)"
    r"|(课程|学习|教学)?(目标|概述|简介)|(目标)?受众|备注|说明|合计|总计)\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Part:
    name: str
    brief: str = ""
    # It is about the work, and no piece of it.
    is_aside: bool = False


@dataclass(frozen=True)
class Entry:
    """A heading, a list item, a table row or a line that could name a part."""

    line: int
    depth: int
    title: str
    is_item: bool = False


def parts_of(text: str) -> list[Part]:
    """Those that get a document unless the writer chooses otherwise."""
    return [part for part in sections_of(text) if not part.is_aside]


@slow
def sections_of(text: str) -> list[Part]:
    """All that could get a document. No two have the same name."""
    lines = text.split("\n")
    entries = _entries(text, lines)
    if not (numbered := next((found for found in _candidates(entries) if len(found) > 1), [])):
        return []
    unnumbered = _beside(numbered, entries, lines)
    chosen = sorted({*numbered, *unnumbered}, key=lambda entry: entry.line)
    # In plain lines, only their coming first shows that modules hold the parts and are not held by them.
    modules = _matching(MODULE, entries)
    stops = {
        *chosen,
        *(
            modules
            if modules and modules[0].line < numbered[0].line and not MODULE.match(numbered[0].title)
            else []
        ),
    }
    parts, uses = [], Counter[str]()
    for entry in chosen:
        later = entries[bisect(entries, entry.line, key=lambda each: each.line) :]
        ends = (
            each.line
            for each in later
            if (each in stops and each.depth <= entry.depth) or _closes(each, entry)
        )
        body = dedent("\n".join(lines[entry.line + 1 : next(ends, len(lines))])).strip().removesuffix("---")
        name, rest = _name_and_rest(entry)
        is_aside = entry in unnumbered and bool(ASIDE.fullmatch(name) or CONTENTS.fullmatch(name))
        uses[name.casefold()] += 1
        name = name if (use := uses[name.casefold()]) == 1 else f"{name} {use}"
        parts.append(Part(name, f"{rest}\n{body}".strip()[:MAX_BRIEF], is_aside))
    return parts


@slow
def same_parts(earlier: Sequence[Part], parts: Sequence[Part], *, by_number: bool = False) -> dict[int, int]:
    """What has become of the earlier parts: for the index of each that is still there, its index in `parts`.

    A part is known by its title and by what is said of it. Its number counts last, and where it has a title only `by_number`.
    """
    old, new = (
        [(*_number_and_title(each.name), " ".join(each.brief.split())) for each in side]
        for side in (earlier, parts)
    )
    found: dict[int, int] = {}

    def left() -> tuple[list[int], list[int]]:
        taken = set(found.values())
        return [at for at in range(len(old)) if at not in found], [
            at for at in range(len(new)) if at not in taken
        ]

    def pair_by(key: Callable[[str, str, str], object]) -> None:
        sides = [defaultdict[object, list[int]](list) for _side in range(2)]
        for side, described, indexes in zip(sides, (old, new), left(), strict=True):
            for at in indexes:
                side[key(*described[at])].append(at)
        for value, own in sides[0].items():
            if value and len(own) == len(sides[1][value]) == 1:
                found[own[0]] = sides[1][value][0]

    pair_by(lambda number, title, brief: (number, title, brief))
    # The second "Quiz" is called "Quiz 2".
    pair_by(lambda _number, title, brief: brief and (title.rstrip(" 0123456789"), brief))
    pair_by(lambda _number, title, _brief: title)
    pair_by(lambda _number, _title, brief: brief)
    words = [
        {at: _words(*side[at][1:]) for at in indexes}
        for side, indexes in zip((old, new), left(), strict=True)
    ]
    likeness = [
        (-score, abs(before - now), before, now)
        for (before, first), (now, second) in product(words[0].items(), words[1].items())
        if first and (score := Indel.normalized_similarity(first, second, score_cutoff=ALIKE))
    ]
    for _score, _distance, before, now in sorted(likeness):
        if before not in found and now not in found.values():
            found[before] = now
    pair_by(lambda number, title, _brief: (number, title))
    if by_number:
        pair_by(lambda number, _title, _brief: number)
    return found


def _words(title: str, brief: str) -> list[str]:
    return [word for word in WORD.findall(f"{title} {brief[:500]}".casefold()) if word.isalnum()]


def _number_and_title(name: str) -> tuple[str, str]:
    end = next((found.end() for start in STARTS if (found := start.match(name))), 0)
    return name[:end].casefold(), re.sub(r"^\W+", "", name[end:]).casefold()


def _beside(numbered: Sequence[Entry], entries: Sequence[Entry], lines: Sequence[str]) -> set[Entry]:
    """What stands level with the parts, or with the modules that hold them, such as a preface."""
    parents = _parents(entries)
    holders: set[Entry] = set()
    for entry in numbered:
        holder = parents[entry]
        while holder:
            holders.add(holder)
            holder = parents[holder]
    models = {*numbered, *(each for each in holders if MODULE.match(each.title))}
    places = {(parents[each], each.depth, _is_bold(each, lines)) for each in models}
    level = {each for each in entries if (parents[each], each.depth, _is_bold(each, lines)) in places} - (
        models | holders
    )
    # Headings and rows end the part before them. A line or an item may be what is said of that part.
    certain = {each for each in level if each.depth < LINE or each.depth == ROW}
    titles = {each for each in level - certain if _is_title(each)}
    starts = [each.line for each in numbered]
    described = {bisect(starts, each.line) for each in titles} - {0, len(starts)}
    if 2 * len(described) >= len(starts):
        titles = {each for each in titles if each.line < starts[0]}
    return certain | titles


def _parents(entries: Sequence[Entry]) -> dict[Entry, Entry | None]:
    parents: dict[Entry, Entry | None] = {}
    above: list[Entry] = []
    for entry in entries:
        while above and above[-1].depth >= entry.depth:
            above.pop()
        parents[entry] = above[-1] if above else None
        above.append(entry)
    return parents


def _is_bold(entry: Entry, lines: Sequence[str]) -> bool:
    return entry.depth == LINE and lines[entry.line].lstrip().startswith(("**", "__"))


def _is_title(entry: Entry) -> bool:
    """A plain line, unlike a list item, may be a sentence of the text around the list."""
    if any(start.match(entry.title) for start in STARTS):
        return False
    is_sentence = len(entry.title) > LONGEST_NAME or entry.title.endswith(tuple(".!?:。！？："))
    return entry.is_item or not is_sentence


def _closes(later: Entry, entry: Entry) -> bool:
    """A plain line goes on under a plain line, but a heading or a row ends at the next of its level."""
    return later.depth < entry.depth or (
        later.depth == entry.depth and (entry.depth < LINE or entry.depth == ROW)
    )


def _name_and_rest(entry: Entry) -> tuple[str, str]:
    """ "Flour — which to buy" names a part and says something of it. "Lesson 1 — Flour" only names it."""
    name, *rest = DASH.split(" ".join(BLANK_CELL.sub("", entry.title).split()))
    if rest and NUMBER_CELL.match(entry.title):
        name = rest.pop(0)
    if rest and (LESSON.fullmatch(name) or MODULE.fullmatch(name)):
        name = f"{name}: {rest.pop(0)}"
    if len(name) > LONGEST_NAME:
        return re.split(r"(?<=.{12})[:：.。]", name)[0][:LONGEST_NAME].strip(), entry.title
    return name.strip(" :："), "; ".join(rest)


def _entries(text: str, lines: Sequence[str]) -> list[Entry]:
    found: dict[int, Entry] = {}
    items = set()
    for opening, token in pairwise(parser().parse(text)):
        if opening.type == "list_item_open" and opening.map:
            items.add(opening.map[0])
        if opening.type == "tr_open" and opening.map and token.type == "td_open":
            cells = (cell.strip() for cell in lines[opening.map[0]].replace("*", "").split("|"))
            found[opening.map[0]] = Entry(opening.map[0], ROW, " | ".join(filter(None, cells)))
        elif opening.type in ("heading_open", "paragraph_open") and token.map:
            depth = int(opening.tag[1]) if opening.type == "heading_open" else LINE + opening.level
            words = "".join(
                "\n" if each.type.endswith("break") else each.content for each in token.children or []
            )
            for line, title in enumerate(map(str.strip, words.split("\n")), token.map[0]):
                if title and line == token.map[0]:
                    found[line] = Entry(line, depth, title, line in items)
                elif depth == LINE or any(start.match(title) for start in STARTS):
                    # Markdown counts an unindented line straight after a list item as part of that.
                    is_inside = lines[line : line + 1] and lines[line].startswith((" ", "\t", ">"))
                    found[line] = Entry(line, depth if is_inside else LINE, title)
    return [each for each in found.values() if each.title]


def _matching(pattern: re.Pattern[str], entries: Sequence[Entry]) -> list[Entry]:
    return [each for each in entries if pattern.match(each.title)]


def _levels(entries: Sequence[Entry]) -> list[list[Entry]]:
    by_depth = defaultdict(list)
    for entry in entries:
        by_depth[entry.depth].append(entry)
    return [by_depth[depth] for depth in sorted(by_depth)]


def _candidates(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """The likeliest first. The smallest unit wins: a module's lessons become the documents, not the module."""
    yield from _levels(_matching(LESSON, entries))
    if _matching(MODULE, entries):
        for level in _levels(_matching(SUBSECTION, entries)):
            # "1.5 hours" is no subsection.
            if (first := SUBSECTION.match(level[0].title)) and first[1] == "1":
                yield level
    sections = [
        takewhile(partial(_is_under, heading), entries[index + 1 :])
        for index, heading in enumerate(entries)
        if heading.depth <= LINE and CONTENTS.fullmatch(heading.title)
    ]
    # Where each module has such a section, it lists the module's lessons. A single one may be an aside.
    if len(sections) == 1:
        yield from _levels(_matching(MODULE, entries))
    yield from _by_layout([each for section in sections for each in section])
    yield from _by_layout(entries)


def _is_under(heading: Entry, entry: Entry) -> bool:
    return entry.depth > heading.depth


def _by_layout(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    yield from _levels(_matching(MODULE, entries))
    for level in _levels(entries):
        yield from (_matching(number, level) for number in NUMBERS)
        if len(level) > 1 and level[0].depth != LINE:
            yield _matching(NUMBER_CELL, entries)
            yield level
