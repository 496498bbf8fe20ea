"""Finding where the chapters of a long text begin, by its headings or by how its plain lines are set."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from cocreate.db.transactions import slow
from cocreate.documents.planning.outline_parser import LESSON
from cocreate.text.commonmark import parser
from cocreate.text.diff import Change
from cocreate.text.numerals import NUMERAL, value_of
from cocreate.text.wrapping import SENTENCE_END, Line, is_full, lines_of, wrap_width

LONGEST_LINE = 100
LONGEST_TITLE = 60
# Sections that are longer on average hold chapters, if they have sections of their own.
LONGEST_CHAPTER = 100_000
HEADING = re.compile(r" {0,3}(#{1,6})[ \t]++(.+)")
UNDERLINE = re.compile(r" {0,3}(=+|-+) *")
EMPHASIS = re.compile(r"(\*{1,3}|_{1,3})(\S.*?)\1")
BREAK = r"(?=$|[\s.:：、．,，)）—–-])"
# Each gives what the lines of one series share as `label`.
NUMBERED = [
    # 第十二章, 제3장
    re.compile(rf"[第제]\s*(?P<number>{NUMERAL})\s*(?P<label>[^\W\d])"),
    # Chapter 12, CAPÍTULO IV, 卷三
    re.compile(
        rf"(?P<label>[^\W\d]{{2,15}}\.? +|[^\W\d]{{1,4}}?(?![A-Za-z])|§ *)(?P<number>{NUMERAL}){BREAK}"
    ),
    # 12, IV. The Storm
    re.compile(rf"(?P<label>)[(（—–-]? ?(?P<number>{NUMERAL})(?: ?[—–-]?$|[.:)）](?!\S)|[、．）]| +(?=\w))"),
]
# Chapter Twelve, Erstes Kapitel: two words, of which one is the same each time.
SPELLED = re.compile(r"([^\W\d]+) +([^\W\d]+(?:-[^\W\d]+)*)")
SEPARATOR = re.compile(r"[.:：、．)）—–-]| [—–-]")


@dataclass(frozen=True)
class Chapter:
    name: str
    start: int
    # Where its title ends.
    body: int
    # What makes headings of its plain lines.
    edits: tuple[Change, ...] = ()


@dataclass(frozen=True)
class Title:
    """A line that could begin a chapter."""

    start: int
    end: int
    words: str
    # Of a Markdown heading.
    level: int = 0
    blanks_before: int = 0
    has_blank_after: bool = False
    is_marked: bool = False
    # Its number, or the word that may be one.
    number: int | str = ""
    is_number_only: bool = False


Series = list[Title]


@slow
def chapters_of(text: str) -> list[Chapter]:
    """None, or at least two. What stands before the first belongs to none. No two have the same name."""
    titles = list(_titles(text))
    headings, plain = _by_headings(text, titles), _by_numbers(text, titles)
    if not headings or (plain and _are_chapters(plain[-1]) and not _are_chapters(headings[-1])):
        headings = plain if plain and not _is_chance(text, plain[-1], titles) else _by_layout(text, titles)
    if not headings:
        return []
    *outer, inner = headings
    if not inner[0].level:
        inner = _with_titles(text, inner, titles)
        outer = [_with_titles(text, series, titles, besides=inner) for series in outer]
        if inner[0].number != "":
            inner += _unnumbered(text, inner, titles, besides=[each for series in outer for each in series])
    return _chapters(text, inner, [each for series in outer for each in series])


def _titles(text: str) -> Iterator[Title]:
    lines, width, blanks = [Line(0, ""), *lines_of(text), Line(len(text), "")], wrap_width(text), 2
    for before, line, after in zip(lines, lines[1:], lines[2:], strict=False):
        words = line.text.strip()
        if not words:
            blanks += 1
            continue
        is_spaced = not after.text.strip()
        if heading := HEADING.match(line.text):
            words = re.sub(r" #+$", "", heading[2].rstrip())
            yield Title(line.start, line.end, words, len(heading[1]), blanks, is_spaced)
        elif len(words) > LONGEST_LINE or (width and not blanks and is_full(before.text, width)):
            pass
        elif blanks and (underline := UNDERLINE.fullmatch(after.text)) and len(underline[1]) > 2:
            yield Title(line.start, after.end, words, 1 if "=" in underline[1] else 2, blanks)
        elif not (width and is_full(words, width) and after.text.strip()[:1].islower()):
            marked = EMPHASIS.fullmatch(words)
            words = marked[2] if marked else words
            yield Title(line.start, line.end, words, 0, blanks, is_spaced, bool(marked))
        blanks = 0


def _bodies(text: str, series: Series) -> list[str]:
    ends = [*(each.start for each in series[1:]), len(text)]
    return [text[title.end : end].strip() for title, end in zip(series, ends, strict=True)]


def _is_prose(passage: str) -> bool:
    return any(
        len(line) > LONGEST_LINE or SENTENCE_END.search(line.rstrip()) for line in passage[:2000].split("\n")
    )


def _are_chapters(series: Series) -> bool:
    """The words that the studio's own two languages have for them settle what structure leaves open."""
    return 2 * sum(bool(LESSON.match(each.words)) for each in series) > len(series)


def _by_headings(text: str, titles: Sequence[Title]) -> list[Series]:
    """The chapters, after the levels above them."""
    levels = [[each for each in titles if each.level == level] for level in range(1, 7)]
    several = [series for series in levels if len(series) > 1]
    if not several:
        return []
    chosen = next(filter(_are_chapters, several), None)
    if not chosen:
        chosen = several[0]
        for inner in several[1:2]:
            numbered = max(_numbered(inner).values(), key=len, default=[])
            numbers = [each.number for each in numbered if isinstance(each.number, int)]
            runs_on = len(numbers) > max(len(chosen), len(inner) / 2) and numbers == sorted(set(numbers))
            chosen = inner if runs_on or len(text) / len(chosen) > LONGEST_CHAPTER else chosen
    above = [series for series in levels[: levels.index(chosen)] if series]
    # The book's own title stays with what stands before the chapters.
    above = [series for series in above if len(series) > 1 or series[0].start > chosen[0].start]
    return [*above, chosen]


def _numbered(titles: Sequence[Title]) -> dict[str, Series]:
    """By what their lines share."""
    found: dict[str, Series] = defaultdict(list)
    for title in titles:
        for kind, pattern in enumerate(NUMBERED):
            match = pattern.match(title.words)
            if match:
                rest = title.words[match.end() :]
                is_set_off = SEPARATOR.match(rest) or (kind == 0 and rest[:1].isspace())
                is_sentence = not is_set_off and (rest.strip()[:1].islower() or SENTENCE_END.search(rest))
                is_alone = title.level or (title.blanks_before and title.has_blank_after)
                if match["label"] and not is_sentence:
                    label = match["label"].strip().casefold()
                elif not match["label"] and (is_alone or not rest) and not rest.endswith(("。", ".")):
                    label = f"#{match['number'].isdecimal()}"
                else:
                    break
                found[label].append(
                    replace(
                        title, number=value_of(match["number"]), is_number_only=not rest.strip(" .:：—–-")
                    )
                )
                break
        else:
            if (match := SPELLED.match(title.words)) and title.words[0].isupper():
                rest = title.words[match.end() :]
                is_cased = not match[2][0].islower() or not rest or SEPARATOR.match(rest)
                is_titled = SEPARATOR.match(rest) or not SENTENCE_END.search(rest)
                if is_cased and is_titled and not rest.endswith(","):
                    for label, word in (match.groups(), match.groups()[::-1]):
                        spelled = replace(title, number=word.casefold(), is_number_only=not rest.strip(".:"))
                        found[f"{label.casefold()} …"].append(spelled)
    return found


def _by_numbers(text: str, titles: Sequence[Title]) -> list[Series]:
    """The plain lines that number the chapters, after those that number the parts which hold them."""
    found = []
    for label, series in _numbered([each for each in titles if not each.level]).items():
        if len(series) > 1 and _is_series(text, series := _in_order(_without_contents(text, series))):
            found.append((not _are_chapters(series), label.startswith("#"), series[0].start, series))
    ranked = [each[-1] for each in sorted(found, key=lambda each: each[:-1])]
    if not ranked:
        return []
    chosen = ranked[0]
    if not _are_chapters(chosen):
        inner = (each for each in ranked[1:] if _holds(text, chosen, each) and not each[0].words[0].isdigit())
        chosen = next(inner, chosen)
    taken = {each.start for each in chosen}
    outer = (each for each in ranked if taken.isdisjoint(title.start for title in each))
    return [*[each for each in outer if _holds(text, each, chosen)][:1], chosen]


def _holds(text: str, outer: Series, inner: Series) -> bool:
    """Whether one of `inner` follows each of `outer` with no more than a title or a motto between them."""
    starts = [each.start for each in inner]
    following = [(each, bisect(starts, each.start)) for each in outer]
    close = sum(at < len(starts) and starts[at] - each.end < 3 * LONGEST_LINE for each, at in following)
    return len(outer) < len(inner) and 3 * close > 2 * len(outer) and outer[0].start < starts[0]


def _without_contents(text: str, series: Series) -> Series:
    """A table of contents is a run of lines without text between them, whose numbers come again."""
    bodies = _bodies(text, series)
    least = sorted(map(len, bodies))[len(bodies) * 3 // 4] / 20
    runs: list[Series] = [[series[0]]]
    for title, body in zip(series[1:], bodies, strict=False):
        if (len(body) > least and _is_prose(body)) or title.number == runs[-1][0].number:
            runs.append([])
        runs[-1].append(title)
    uses = Counter(each.number for each in series)
    return [
        title
        for run in runs
        if len(run) < 2 or 2 * sum(uses[each.number] > 1 for each in run) <= len(run)
        for title in run
    ]


def _in_order(series: Series) -> Series:
    """Without a line that stands between two consecutive numbers and has another."""

    def is_stray(before: int | str, own: int | str, after: int | str) -> bool:
        return isinstance(before, int) and after == before + 1 and own not in (before, after)

    numbers = ["", *(each.number for each in series), ""]
    return [each for at, each in enumerate(series) if not is_stray(*numbers[at : at + 3])]


def _is_series(text: str, series: Series) -> bool:
    if len(series) < 2:
        return False
    # Verse may have no sentences.
    has_text = bool if _are_chapters(series) else _is_prose
    if 2 * sum(map(has_text, _bodies(text, series))) < min(len(series), 4):
        return False
    numbers = [each.number for each in series]
    if isinstance(numbers[0], str):
        # Short paragraphs can begin alike, but are not set apart alike.
        is_alike = len({(each.words.isupper(), each.is_marked, each.has_blank_after) for each in series}) == 1
        is_set_apart = all(each.blanks_before and not each.words.endswith((".", "!", "?")) for each in series)
        is_early = series[0].start < len(text) / 3
        is_varied = 2 * len(set(numbers)) > len(numbers)
        is_spaced = all(each.blanks_before > 1 or each.is_marked or each.words.isupper() for each in series)
        return _are_chapters(series) or (is_alike and is_early and is_varied and (is_set_apart or is_spaced))
    steps = sum(after in (int(before) + 1, 1) and after != before for before, after in pairwise(numbers))
    return 3 * steps >= 2 * (len(numbers) - 1) or _are_chapters(series)


def _is_title(title: Title) -> bool:
    words = title.words
    is_sentence = SENTENCE_END.search(words) and not (words.isupper() or title.is_marked)
    return (
        len(words) <= LONGEST_TITLE
        and words[0].isalnum()
        and not (words[0].islower() or is_sentence or words.endswith((",", "，", ";", "；", "-", "—")))
    )


def _with_titles(text: str, series: Series, titles: Sequence[Title], besides: Sequence[Title] = ()) -> Series:
    """Where most of the lines that hold only a number have a title on the next line, they take it in."""
    places = {each.start: at for at, each in enumerate(titles)}
    taken = {each.start for each in [*series, *besides]}
    following = {}
    for title, body in zip(series, _bodies(text, series), strict=True):
        for after in titles[places[title.start] + 1 :][:1]:
            is_next = not text[title.end : after.start].strip() and after.start not in taken
            is_alone = after.has_blank_after or not title.blanks_before or not after.blanks_before
            is_all = body == text[after.start : after.end].strip()
            if title.is_number_only and is_next and is_alone and not (after.level or is_all):
                following[title] = after
    sure = sum(
        _is_title(each) or (each.words.istitle() and each.words[0].isalnum()) for each in following.values()
    )
    if 2 * sure <= len(series):
        return list(series)
    return [
        replace(each, end=own.end, words=_joined(each.words, own.words))
        if (own := following.get(each)) and (_is_title(own) or 4 * sure >= 3 * len(series))
        else each
        for each in series
    ]


def _joined(number: str, title: str) -> str:
    return f"{number}{': ' if number[-1].isascii() and number[-1].isalnum() else ' '}{title}"


def _unnumbered(text: str, chapters: Series, titles: Sequence[Title], besides: Series) -> Series:
    """A prologue or an epilogue: before the first chapter or after the last, and set as the chapters are."""
    blanks = sorted(each.blanks_before for each in chapters)[(len(chapters) - 1) // 2]
    least = sorted(map(len, _bodies(text, chapters)))[len(chapters) // 2] / 20
    label, starts = chapters[0].words[:3].casefold(), [each.start for each in besides]
    alike = {
        each
        for each in titles
        if (each.end < chapters[0].start or each.start > chapters[-1].end)
        and not ((at := bisect(starts, each.start)) and each.start < besides[at - 1].end)
        and (each.level or _is_title(each))
        and len(each.words.split()) <= 6
    }
    bounds = sorted([*alike, *besides, chapters[0], chapters[-1]], key=lambda each: each.start)
    return [
        each
        for each, body in zip(bounds, _bodies(text, bounds), strict=True)
        if each in alike
        and len(body) > least
        and _is_prose(body)
        and not each.words.casefold().startswith(label)
        and each.blanks_before >= blanks
        and each.has_blank_after >= chapters[-1].has_blank_after
        and (each.level or each.is_marked == chapters[0].is_marked)
        # The first line is the book's title, unless text follows it at once.
        and (each.start or len(body) > 4 * least)
    ]


def _by_layout(text: str, titles: Sequence[Title]) -> list[Series]:
    """Titles without numbers: lines that stand alone before a text, and are set alike."""
    alone = [each for each in titles if each.blanks_before and each.has_blank_after and _is_title(each)]
    alone = [each for each in alone if not each.level]
    bodies = _bodies(text, alone) if alone else []
    found = [each for each, body in zip(alone, bodies, strict=True) if _is_prose(body)]
    for series in (
        [each for each in found if each.is_marked],
        [each for each in found if each.blanks_before > 1],
        [each for each in found if each.words.isupper()],
        found,
    ):
        if len(series) > 1:
            return [series]
    return []


def _is_chance(text: str, series: Series, titles: Sequence[Title]) -> bool:
    """Whether its lines are some of many titles, which happen to share a word such as "The"."""
    if isinstance(series[0].number, int) or _are_chapters(series):
        return False
    ends = {each.end for each in _with_titles(text, series, titles)}
    return 2 * sum(each.end not in ends for alike in _by_layout(text, titles) for each in alike) > len(series)


def _chapters(text: str, inner: Series, outer: Series) -> list[Chapter]:
    """A part's heading goes with its first chapter, unless it has a text of its own."""
    titles, holders = sorted([*inner, *outer], key=lambda each: each.start), set(outer)
    chapters, waiting, uses, markdown = list[Chapter](), list[Title](), Counter[str](), parser()
    for title, body in zip(titles, _bodies(text, titles), strict=True):
        waiting.append(title)
        if title in holders and title is not titles[-1] and len(body) < 3 * LONGEST_LINE:
            continue
        tokens = markdown.parseInline(title.words[:1000])[0].children or []
        name = " ".join("".join(each.content for each in tokens).split())[:180] or str(len(chapters) + 1)
        uses[name.casefold()] += 1
        name = name if (use := uses[name.casefold()]) == 1 else f"{name} ({use})"
        edits = tuple(
            edit
            for each in waiting
            if not each.level
            for edit in _as_heading(text, each, level=1 if each in holders or not outer else 2)
        )
        chapters.append(Chapter(name, waiting[0].start, title.end, edits))
        waiting = []
    return chapters


def _as_heading(text: str, title: Title, *, level: int) -> Iterator[Change]:
    """Only what stands between its words changes, since a comment may be on them."""
    position, gap = title.start, "#" * level + " "
    for piece in re.findall(r"\w+|\W", title.words):
        at = text.find(piece, position, title.end)
        if at < 0 or piece.isspace() or text[position:at].strip().strip("*_ \t\n\u3000"):
            gap += piece
            continue
        if text[position:at] != gap:
            yield Change(position, at, gap)
        position, gap = at + len(piece), ""
    if text[position : title.end] != gap:
        yield Change(position, title.end, gap)
