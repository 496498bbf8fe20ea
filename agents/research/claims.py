"""The sentences of a document that cite something, and what each cites."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel

from agents.research.addresses import urls_in
from agents.research.source_list import ITEM, NUMBERED
from agents.research.sources import CITED, CODE, numbers_cited
from cocreate.llm.tokens import sentences_of
from cocreate.text.notation import CITATION, cited_works

IMAGE = re.compile(r"!\[[^\]\[\n]{0,700}\]\([^)\n]{0,2000}\)")
LINK = re.compile(
    r"\[((?:\\.|[^\]\[\\]|\[\d{1,6}\]){0,700})\]"
    r"(?:\((?:<([^>\n]{1,2000})>|((?:[^\s()]|\([^\s()]*\)){1,2000}))(?: \"[^\"\n]*\")?\)|\[([^\]\n]{0,200})\])"
)
FOOTNOTE_MARK = re.compile(r"\[(\^[^\]\s]{1,100})\]")
# A footnote with the lines that continue it, or the address of a link.
DEFINITION = re.compile(r"^ {0,3}\[([^\]\n]{1,200})\]:(.*(?:\n+(?: {2}|\t).*)*)", re.MULTILINE)
ORDERED_ENTRY = re.compile(r"^ *(\d{1,3})[.)] (.*)", re.MULTILINE)
BLOCK_START = re.compile(r"\s*[#|]")
BLOCK_MARKS = re.compile(r"(?:\s*(?:>|#+ |[-*+] |\d+[.)] ))*\s*")


class Target(NamedTuple):
    """One of a key, a number and an address. A number may also have its entry in the document's list."""

    key: str = ""
    number: int | None = None
    url: str = ""
    entry: str = ""

    @property
    def label(self) -> str:
        return f"[@{self.key}]" if self.key else "" if self.number is None else f"[{self.number}]"


@dataclass(frozen=True)
class Claim:
    start: int
    sentence: str
    # The sentence before it, which its pronouns may point to.
    context: str
    target: Target


class Judgement(BaseModel):
    """What a model says of one claim, by its number in the question."""

    sentence: int
    quotations: list[str] = []
    note: str | None = None
    verdict: Literal["supported", "partly", "contradicted", "unsupported"]


def _blank(text: str) -> str:
    return re.sub(".", " ", text)


def claims_in(text: str) -> list[Claim]:
    """A list of sources makes no claims. What a footnote cites counts for the sentence that has its mark."""
    prose = IMAGE.sub(lambda found: _blank(found[0]), CODE.sub(lambda found: _blank(found[0]), text))
    definitions = {found[1].casefold(): found[2] for found in DEFINITION.finditer(prose)}
    lines = DEFINITION.sub(lambda found: _blank(found[0]), prose).split("\n")
    entries = {
        int(label): rest for label, rest in definitions.items() if label.isdecimal() and len(label) < 7
    }
    cited = numbers_cited("\n".join(line for line in lines if not NUMBERED.match(line)))
    for at, line in enumerate(lines):
        if (found := NUMBERED.match(line)) and _is_entry(lines, at):
            entries[int(found[1])], lines[at] = line[found.end() :], _blank(line)
    # In a text that cites by number, an ordered list of links at its end is its list of sources.
    for at in reversed(range(len(lines))):
        found = ORDERED_ENTRY.match(lines[at])
        if found and int(found[1]) in cited - entries.keys() and not CITED.search(found[2]):
            entries[int(found[1])], lines[at] = found[2], _blank(lines[at])
        elif lines[at].strip() and not found:
            break
    claims = (
        claim
        for start, block in _blocks(lines)
        if "[" in block or "://" in block
        for claim in _claims(text, start, block, definitions, entries)
    )
    return list(dict.fromkeys(claims))


def _is_entry(lines: list[str], at: int) -> bool:
    """And not a line of hard-wrapped prose that happens to begin with a citation."""
    above = lines[at - 1].strip() if at else ""
    return (
        not above
        or above.startswith(("#", "**"))
        or above.endswith((":", "："))
        or bool(ITEM.match(lines[at]))
    )


def _blocks(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each paragraph, heading, item or row as one line, with its place."""
    start = position = 0
    block: list[str] = []
    for line in [*lines, ""]:
        if block and (not line.strip() or ITEM.match(line) or any(map(BLOCK_START.match, (line, block[0])))):
            yield start, " ".join(block)
            block = []
        if line.strip():
            start = start if block else position
            marks = BLOCK_MARKS.match(line)
            block.append(
                line if line.lstrip()[0] in "#|" or not marks else line[marks.end() :].rjust(len(line))
            )
        position += len(line) + 1


def _marks(
    block: str, definitions: dict[str, str], entries: dict[int, str]
) -> tuple[str, list[tuple[int, int, Target]]]:
    """The block with its citations blanked out, since their full stops end no sentence, and each with its range."""
    marks: list[tuple[int, int, Target]] = []

    def take(found: re.Match[str], targets: list[Target], keep: str = "") -> str:
        marks.extend((*found.span(), target) for target in targets)
        return keep.ljust(len(found[0])) if targets else found[0]

    def footnote(found: re.Match[str]) -> str:
        others = {label: rest for label, rest in definitions.items() if not label.startswith("^")}
        within = _marks(" ".join(definitions.get(found[1].casefold(), "").split()), others, entries)[1]
        return _blank(take(found, [target for _start, _end, target in within]))

    def link(found: re.Match[str]) -> str:
        # "[1][2]" is two citations.
        if found[4] is not None and found[1].isdecimal():
            return found[0]
        label = (found[4] or found[1]).casefold()
        urls = urls_in(f"<{found[2] or found[3]}>" if found[4] is None else definitions.get(label, ""))
        words = (
            ""
            if found[1].strip("\\[]").isdecimal()
            else re.sub("[.!?。]|://", lambda mark: _blank(mark[0]), found[1])
        )
        return take(found, [Target(url=url) for url in urls[:1]], keep=f" {words}" if words else "")

    def numbered(number: int) -> Target:
        entry = entries.get(number, "")
        return Target(number=number, url=next(iter(urls_in(entry)), ""), entry=entry.strip())

    block = LINK.sub(link, FOOTNOTE_MARK.sub(footnote, block))
    block = CITATION.sub(
        lambda found: take(found, [Target(key=each.key) for each in cited_works(found[1])]), block
    )
    block = CITED.sub(lambda found: take(found, [*map(numbered, sorted(numbers_cited(found[0])))]), block)
    for url in sorted(urls_in(block), key=len, reverse=True):
        block = re.sub(f"<?{re.escape(url)}>?", lambda found, url=url: take(found, [Target(url=url)]), block)  # type: ignore[misc]
    return block, sorted(marks, key=lambda mark: mark[0])


def _claims(
    text: str, offset: int, block: str, definitions: dict[str, str], entries: dict[int, str]
) -> Iterator[Claim]:
    plain, marks = _marks(block, definitions, entries)
    starts, ends = [], [0]
    for sentence in sentences_of(plain) if marks else []:
        start = plain.index(sentence, ends[-1])
        if any(map(str.isalnum, sentence)):
            starts.append(start)
            ends.append(start + len(sentence))
    ends = ends[1:]
    # A citation after a full stop belongs to the sentence before it. A link's text begins just after its mark.
    owners = [max(bisect_right(starts, start + 1) - 1, 0) for start, _end, _target in marks] if starts else []
    for (start, end, _target), at in zip(marks, owners, strict=False):
        starts[at], ends[at] = min(starts[at], start), max(ends[at], end)
    for (_start, _end, target), at in zip(marks, owners, strict=False):
        sentence = text[offset + starts[at] : offset + ends[at]]
        # A link by itself, as in a list of further reading, says nothing.
        if any(map(str.isalnum, LINK.sub("", sentence))):
            context = text[offset + starts[at - 1] : offset + ends[at - 1]] if at else ""
            yield Claim(offset + starts[at], sentence, context, target)
