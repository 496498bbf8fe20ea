"""Where in a document's text each run of its blocks stands. The parser itself knows only the lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from rapidfuzz.distance import Prefix

from cocreate.documents.exporting.blocks import Block, Run, all_blocks, blocks_of
from cocreate.documents.exporting.manuscript import Chapter

TEXTS = ("text", "code_inline")
ENTITY = re.compile(r"&#?\w{1,32};")
DESTINATION = re.compile(r"[*_~`]{0,9}\](?:\((?:[^()\n]|\([^()\n]*\)){0,4000}\)|\[[^][\n]{0,200}\])?")
# Bounds the search for a character that the source spells in some other way.
FARTHEST = 2000
STEP = 4096


def placed_blocks(chapter: Chapter, cuts: Sequence[int]) -> list[Block]:
    """With the `position` of each run. No run of text spans markup, or one of the sorted `cuts`."""
    source, blocks = chapter.source, blocks_of(chapter.tokens)
    lines = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
    cursor = SourceCursor(source)
    for block in all_blocks(blocks):
        if block.token.map:
            first, last = block.token.map
            cursor.at = max(cursor.at, lines[min(first + (block.token.type == "fence"), len(lines) - 1)])
            cursor.end = lines[min(last, len(lines) - 1)]
        if block.kind == "hr":
            block.runs = [Run("rule", position=cursor.at - chapter.offset)]
        elif block.runs:
            cursor.move_to(block.source.partition("\n")[0][:40])
            runs = (
                each._replace(position=each.position - chapter.offset) for each in cursor.place(block.runs)
            )
            block.runs = [piece for run in runs for piece in _cut(run, cuts)]
    return blocks


class SourceCursor:
    def __init__(self, source: str) -> None:
        self.source, self.at, self.end = source, 0, len(source)

    def move_to(self, text: str) -> bool:
        found = self.source.find(text, self.at, min(self.end, self.at + FARTHEST + len(text)))
        self.at = max(self.at, found)
        return found >= 0

    def place(self, runs: list[Run]) -> Iterator[Run]:
        for run in runs:
            if run.kind in TEXTS:
                yield from self.place_text(run)
            else:
                self.move_to("![" if run.kind == "image" else "")
                start = self.at
                # A cell's line break is `<br>`, and the next line end is the row's.
                if run.kind == "break" and self.source[start : start + 3].lower() == "<br":
                    self.move_to(">")
                    self.at += 1
                elif self.move_to(run.text):
                    start = start if run.kind == "image" else self.at
                    self.at += len(run.text)
                yield run._replace(position=start)
            is_linked = run.kind == "image" or any(style.name == "Link" for style in run.styles)
            if is_linked and (destination := DESTINATION.match(self.source, self.at)):
                self.at = destination.end()

    def place_text(self, run: Run) -> Iterator[Run]:
        text, done = run.text, 0
        while done < len(text):
            entity = ENTITY.match(self.source, self.at) if run.kind == "text" else None
            if entity and not text.startswith(entity[0], done):
                start, length, self.at = self.at, 1, entity.end()
            elif self.move_to(text[done]):
                start = self.at
                length = Prefix.similarity(text[done : done + STEP], self.source[start : start + STEP])
                self.at += length
                # The ampersand of `&amp;` matches too.
                if text[done + length - 1] == "&" and (entity := ENTITY.match(self.source, self.at - 1)):
                    self.at = entity.end()
            else:
                start, length = self.at, 1
            yield run._replace(text=text[done : done + length], position=start)
            done += length


def _cut(run: Run, cuts: Sequence[int]) -> Iterator[Run]:
    if run.kind not in TEXTS:
        yield run
        return
    start, end = run.position, run.position + len(run.text)
    for cut in [*cuts[bisect_right(cuts, start) : bisect_right(cuts, end - 1)], end]:
        yield run._replace(text=run.text[start - run.position : cut - run.position], position=start)
        start = cut
