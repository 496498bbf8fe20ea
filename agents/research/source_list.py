"""The list of sources in a document, kept to just those that its text cites.

An entry is known by its number and its link, and never by the heading above it, which may be in any language.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from rapidfuzz import fuzz, utils

from agents.research.sources import Citation, numbers_cited
from cocreate.projects.models import Project
from cocreate.text.markdown_escaping import escape

NUMBERED = re.compile(r"\s*(?:[-*+]\s+)?\\?[\[【](\d{1,6})\\?[\]】](?!\()")
ITEM = re.compile(r"\s*([-*+]|\d+[.)])\s")
HEADING = re.compile(r"#+ .*|\*\*.{1,40}\*\*[:：]?|.{1,30}[:：]")
LINK = re.compile(r"\[(?:\\.|[^\]\\]){0,700}\]\(<?[^\s>]*>?\)|https?://\S+")
# The letters that a model may put beside a title, such as the site and a date, before they count as a remark.
TRIMMINGS = 40


@dataclass(frozen=True)
class Entry:
    number: int
    line: str
    # Whether it has both the number and the link.
    is_complete: bool
    # Whether it only names the source, so that no words are lost with it.
    is_bare: bool


def with_sources_listed(
    project: Project, text: str, *, before: str, read: Collection[int], heading: str, is_whole: bool
) -> str:
    """The agent's new `text` for a document that was `before`, after it has `read` these sources.

    Unless it wrote the whole anew, an entry that was already there goes only with its last citation.
    """
    if not (numbers_cited(text) or read):
        return text
    sources: dict[int, Citation] = {
        number: {"number": number, "title": title, "url": url}
        for number, title, url in project.sources.values_list("number", "title", "url")
    }
    lines, old_lines = text.split("\n"), before.split("\n")
    known = set(old_lines)
    entries, old_entries = _entries(lines, sources, read, known), _entries(old_lines, sources, (), known)
    body, old_body = _without(lines, entries), _without(old_lines, old_entries)
    if not any(line.strip() and not HEADING.fullmatch(line) for line in body):
        return text
    cited, was_cited = numbers_cited("\n".join(body)), numbers_cited("\n".join(old_body))
    # A text can have references of its own, under the same numbers.
    own = (was_cited - {each.number for each in old_entries.values()}).difference(read)
    own |= {
        int(found[1])
        for line in body
        if (found := NUMBERED.match(line)) and (line in known or int(found[1]) not in read)
    }
    missing = (cited & sources.keys()) - own - {each.number for each in entries.values()}

    def stays(entry: Entry) -> bool:
        is_untouched = entry.line in known and not (is_whole or entry.number in was_cited)
        return entry.number in cited or not entry.is_bare or is_untouched

    added = [Entry(number, _line(sources[number]), True, True) for number in sorted(missing)]
    if not entries:
        listed = "\n".join(each.line for each in added)
        return f"{text.rstrip()}\n\n## {heading}\n\n{listed}\n" if added else text
    for places in reversed(list(_lists(lines, entries, known))):
        old = [entries[place] for place in places]
        new = _tidied([*filter(stays, old), *added], sources)
        if new != [each.line for each in old] or any(map(HEADING.fullmatch, lines[places[0] : places[-1]])):
            _replace(lines, places[0], places[-1] + 1, new)
        added = []
    return "\n".join(lines)


def cites_anew(project: Project, text: str, *, before: str) -> bool:
    """If so, the text may have gained a source's title for its list, and that is text from outside."""
    numbers = numbers_cited(text) - numbers_cited(before)
    return bool(numbers) and project.sources.filter(number__in=numbers).exists()


def _line(source: Citation) -> str:
    return f"- \\[{source['number']}\\] [{escape(source['title'])}](<{_encoded(source['url'])}>)"


def _encoded(url: str) -> str:
    return re.sub(r"[\s<>\\]", lambda found: quote(found[0]), url)


def _links_to(line: str, source: Citation) -> bool:
    url = _encoded(source["url"])
    return url in line and bool(re.search(re.escape(url) + r"(?![\w/?#%=&-])", line))


def _without(lines: list[str], entries: dict[int, Entry]) -> list[str]:
    return [line for place, line in enumerate(lines) if place not in entries]


def _entries(
    lines: list[str], sources: dict[int, Citation], read: Collection[int], known: set[str]
) -> dict[int, Entry]:
    """By their places. A model lists sources in many ways, so in a new list that ends the text less is asked."""
    last_list = len(lines)
    while last_list and (
        not (line := lines[last_list - 1]).strip() or NUMBERED.match(line) or ITEM.match(line)
    ):
        last_list -= 1
    cited = numbers_cited("\n".join(lines[:last_list]))
    entries = {}
    for place, line in enumerate(lines):
        is_new = line not in known
        is_loose = bool(read) and is_new and place >= last_list
        if found := NUMBERED.match(line):
            number, source = int(found[1]), sources.get(int(found[1]))
        elif (
            is_loose and cited and (source := next((s for s in sources.values() if _links_to(line, s)), None))
        ):
            number = source["number"]
        else:
            continue
        title, words = source["title"] if source else "", line[found.end() :] if found else line
        remark = sum(map(str.isalpha, LINK.sub("", words).replace(title, "")))
        if source and _links_to(line, source):
            entries[place] = Entry(number, line, bool(found), remark <= (TRIMMINGS if is_new else 0))
        elif is_loose and (number in read or not source):
            # Otherwise it may be a point that opens with its citation.
            names_it = fuzz.ratio(title, words, processor=utils.default_process) > 70 or LINK.search(line)
            if names_it or (number in cited and not line.rstrip().endswith((".", "。"))):
                entries[place] = Entry(number, line, is_complete=False, is_bare=True)
    return entries


def _lists(lines: list[str], entries: dict[int, Entry], known: set[str]) -> Iterator[list[int]]:
    """The places of each list's entries. Two lists are one if only a new or a repeated heading parts them."""
    places: list[int] = []
    for place in entries:
        between = [line for line in lines[places[-1] + 1 : place] if line.strip()] if places else []
        if not all(
            HEADING.fullmatch(line) and (line not in known or lines.count(line) > 1) for line in between
        ):
            yield places
            places = []
        places.append(place)
    yield places


def _tidied(entries: list[Entry], sources: dict[int, Citation]) -> list[str]:
    lines, listed = [], set()
    for entry in entries:
        if not (entry.is_bare and entry.number in listed):
            is_redone = entry.is_bare and not entry.is_complete and entry.number in sources
            lines.append(_line(sources[entry.number]) if is_redone else entry.line)
        listed.add(entry.number)
    return lines


def _replace(lines: list[str], start: int, end: int, new: list[str]) -> None:
    """A heading that is left with nothing under it goes too."""
    if not new:
        above = [place for place in range(start) if lines[place].strip()]
        below = next((line for line in lines[end:] if line.strip()), "#")
        if above and HEADING.fullmatch(lines[above[-1]]) and below.startswith("#"):
            above.pop()
        start = above[-1] + 1 if above else 0
    lines[start:end] = new
