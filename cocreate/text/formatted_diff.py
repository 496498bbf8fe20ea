"""Two Markdown texts as one formatted text, in which `<ins>` and `<del>` show what changed."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from itertools import groupby, islice
from typing import Literal, NamedTuple

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from cocreate.text.commonmark import HTML, notation_html, parse_within_limit, screen_parser
from cocreate.text.diff import segments

Kind = Literal["same", "removed", "added"]

# Fetching any other image would tell its host whatever a model put in the address.
STORED_IMAGE = re.compile(r"/api/v1/images/[\w-]+")
BLOCK_START = re.compile(r"\n\n(?=\S)")
FENCE = re.compile(r"^ {0,3}(?:```|~~~)", re.MULTILINE)
# What stands in a text for an image, a formula, a citation or a footnote's mark, each of which changes as a whole.
OBJECT = "\ufffc"
WRAPPERS = {"same": "{}", "removed": "<del>{}</del>", "added": "<ins>{}</ins>"}
# How far ahead a block's rewritten form is looked for, and how alike the two must be, in percent.
LOOK_AHEAD, LIKENESS = 20, 55


class Mark(NamedTuple):
    """Emphasis, code, a link or an image, or a kind of token in `HTML` with its source as the title."""

    tag: str
    address: str = ""
    title: str = ""


class Run(NamedTuple):
    text: str
    marks: tuple[Mark, ...] = ()


@dataclass
class Block:
    """It holds other blocks, as a list or a row does, or else text."""

    tag: str
    attributes: str = ""
    children: list["Block"] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        return "".join(each.text for each in self.runs) or " ".join(each.text for each in self.children)

    @cached_property
    def html(self) -> str:
        return self.around(_runs_html(self.runs) + "".join(each.html for each in self.children))

    def around(self, content: str, change: str = "") -> str:
        opening = f"<{self.tag}{self.attributes}" + (f' data-change="{change}">' if change else ">")
        return opening if self.tag == "hr" else f"{opening}{content}</{self.tag}>"


class Comparison(NamedTuple):
    html: str
    # False also where the two differ only in what formatting hides, such as blank lines.
    shows_changes: bool


def compare(old: str, new: str, *, changes_only: bool = False) -> Comparison:
    """Raises `TooManyParts`. With `changes_only`, an ellipsis stands for the unchanged blocks."""
    if changes_only:
        old, new = _without_common_ends(old, new)
    after = _blocks(new)
    before = after if old == new else _blocks(old)
    differ = [each.html for each in before] != [each.html for each in after]
    return Comparison("".join(_compare_blocks(before, after, changes_only)), differ)


def _without_common_ends(old: str, new: str) -> tuple[str, str]:
    """Parsing takes nearly all the time, and a draft on offer is compared again at each save. A block stays at each end."""
    starts = [found.end() for found in BLOCK_START.finditer(old, 0, Prefix.similarity(old, new))]
    start = starts[-2] if len(starts) > 1 else 0
    if len(FENCE.findall(old, 0, start)) % 2:
        start = 0
    old, new = old[start:], new[start:]
    ends = list(islice(BLOCK_START.finditer(old, len(old) - Postfix.similarity(old, new)), 2))
    cut = len(old) - ends[1].start() if len(ends) > 1 else 0
    return old[: len(old) - cut], new[: len(new) - cut]


def _blocks(text: str) -> list[Block]:
    path = [Block("")]
    for token in parse_within_limit(screen_parser(), text):
        if token.type == "inline":
            path[-1].runs = list(_runs(token.children or []))
        elif token.nesting < 0:
            path.pop()
        elif token.type in ("math_block", "diagram"):
            kind = "diagram" if token.type == "diagram" else "math_inline_double"
            path[-1].children.append(Block("figure", runs=[Run(OBJECT, (Mark(kind, title=token.content),))]))
        elif token.type == "footnote_reference_open":
            label = f' class="footnote" data-label="{escape(token.meta["label"])}"'
            path[-1].children.append(block := Block("div", label))
            path.append(block)
        elif token.tag == "code":
            language = f' data-language="{escape(token.info.strip())}"' if token.info.strip() else ""
            path[-1].children.append(Block("pre", language, runs=[Run(token.content.removesuffix("\n"))]))
        else:
            path[-1].children.append(block := Block(token.tag, RendererHTML.renderAttrs(token)))
            if token.nesting:
                path.append(block)
    return path[0].children


def _runs(tokens: Iterable[Token]) -> Iterator[Run]:
    marks: tuple[Mark, ...] = ()
    for token in tokens:
        if token.nesting > 0:
            marks += (Mark(token.tag, str(token.attrs.get("href", "")), str(token.attrs.get("title", ""))),)
        elif token.nesting < 0:
            marks = marks[:-1]
        elif token.tag == "img":
            yield Run(OBJECT, (Mark("img", str(token.attrs["src"]), token.content), *marks))
        elif token.type in HTML:
            yield Run(OBJECT, (Mark(token.type, title=token.meta.get("label", token.content)), *marks))
        elif token.tag == "br":
            yield Run("\n", marks)
        elif token.content:
            yield Run(token.content, (*marks, Mark("code")) if token.tag == "code" else marks)


def _compare_blocks(old: Sequence[Block], new: Sequence[Block], changes_only: bool = False) -> Iterator[str]:
    steps = Levenshtein.opcodes([each.html for each in old], [each.html for each in new], score_hint=64)
    for same, group in groupby(steps, lambda step: step.tag == "equal"):
        joined = list(group)
        first, last = joined[0], joined[-1]
        before, after = old[first.src_start : last.src_end], new[first.dest_start : last.dest_end]
        if not same:
            yield from _compare_changed(before, after)
        elif changes_only:
            yield '<p class="omitted">⋯</p>'
        else:
            yield from (each.html for each in after)


def _compare_changed(old: Sequence[Block], new: Sequence[Block]) -> Iterator[str]:
    """Each old block beside the new one that it became. The others were removed or added whole."""
    done = 0
    for block in old:
        ahead = new[done : done + LOOK_AHEAD]
        found = 0 if len(old) == len(new) == 1 and block.tag == new[0].tag else _most_alike(block, ahead)
        if found is None:
            yield _whole(block, "removed")
        else:
            yield from (_whole(each, "added") for each in ahead[:found])
            yield _compare_pair(block, ahead[found])
            done += found + 1
    yield from (_whole(each, "added") for each in new[done:])


def _most_alike(block: Block, others: Sequence[Block]) -> int | None:
    scores = [fuzz.ratio(block.text[:500], each.text[:500]) * (each.tag == block.tag) for each in others]
    return scores.index(max(scores)) if max(scores, default=0) >= LIKENESS else None


def _compare_pair(old: Block, new: Block) -> str:
    if new.tag in ("table", "tr") and len(old.children) == len(new.children):
        # A cell stays in its column, however much it has changed.
        content = "".join(map(_compare_pair, old.children, new.children))
    elif old.children or new.children:
        content = "".join(_compare_blocks(old.children, new.children))
    else:
        content = "".join(_compare_runs(old.runs, new.runs))
    return new.around(content, "" if old.attributes == new.attributes else "format")


def _whole(block: Block, kind: Kind) -> str:
    text = WRAPPERS[kind].format(_runs_html(block.runs)) if block.runs else ""
    return block.around(text + "".join(_whole(each, kind) for each in block.children), kind)


def _compare_runs(old: list[Run], new: list[Run]) -> Iterator[str]:
    """Words whose marks have changed are shown twice: as they were, and as they are."""
    before, after = ([Run(letter, run.marks) for run in runs for letter in run.text] for runs in (old, new))
    # A link that is on one side only says where it leads, or two with the same words would look alike.
    links = _links(old) ^ _links(new)

    def shown(kind: Kind, letters: Iterable[Run]) -> str:
        runs = [
            Run("".join(each.text for each in group), marks)
            for marks, group in groupby(letters, lambda letter: letter.marks)
        ]
        html = _runs_html(runs, links)
        # A line break has no width to colour.
        return WRAPPERS[kind].format(html if kind == "same" or html.strip() else html.replace("\n", "¶\n"))

    old_letters, new_letters = iter(before), iter(after)
    for kind, text in segments(*("".join(run.text for run in runs) for runs in (old, new))):
        if kind != "same":
            yield shown(kind, islice(old_letters if kind == "removed" else new_letters, len(text)))
            continue
        pairs = zip(islice(old_letters, len(text)), islice(new_letters, len(text)), strict=True)
        for same, group in groupby(pairs, lambda pair: pair[0] == pair[1]):
            was, now = zip(*group, strict=True)
            yield shown("same", now) if same else shown("removed", was) + shown("added", now)


def _links(runs: Iterable[Run]) -> set[Mark]:
    return {mark for run in runs for mark in run.marks if mark.tag == "a"}


def _runs_html(runs: Iterable[Run], spelled_out: Container[Mark] = ()) -> str:
    pieces = []
    for text, marks in runs:
        html = escape(text)
        for mark in marks:
            html = _marked(html, mark)
            if mark in spelled_out:
                html += f" <small>{escape(f'{mark.address} {mark.title}'.strip())}</small>"
        pieces.append(html)
    return "".join(pieces)


def _marked(html: str, mark: Mark) -> str:
    address, title = escape(mark.address), escape(mark.title)
    if mark.tag == "a":
        return f'<a href="{address}" title="{title or address}" target="_blank" rel="noreferrer">{html}</a>'
    if mark.tag in HTML:
        return notation_html(mark.tag, mark.title) * len(html)
    if mark.tag != "img":
        return f"<{mark.tag}>{html}</{mark.tag}>"
    if STORED_IMAGE.fullmatch(mark.address):
        return f'<img src="{address}" alt="{title}">' * len(html)
    return f"<small>{title} {address[:200]}</small>" * len(html)
