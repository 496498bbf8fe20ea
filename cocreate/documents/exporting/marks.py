"""Sets suggestions and comments into a document's blocks, as Word's tracked changes and comments.

A suggestion changes Markdown, and Word tracks what is shown. So the text is parsed as it is and as it would be with
every suggestion accepted, and the two are merged. Rejecting all in Word gives the first, and accepting all the second.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import accumulate, count
from typing import Literal, NamedTuple

from django.utils.translation import gettext as _
from markdown_it.token import Token

from cocreate.documents.exporting.blocks import Block, Run, TrackedChange, WordComment, all_blocks
from cocreate.documents.exporting.manuscript import Chapter, Manuscript, manuscript_of, with_text
from cocreate.documents.exporting.source_positions import placed_blocks
from cocreate.documents.feedback.comments import threads_on
from cocreate.documents.feedback.suggestions import open_suggestions
from cocreate.documents.models import Comment, Document
from cocreate.text.diff import Change, splice

Kind = Literal["insertion", "deletion"]
# LibreOffice 7 mixes the footnotes up if a comment has the number of one.
FIRST_COMMENT = 500_000


class Edit(NamedTuple):
    """Replaces `start` to `end` of the text, in code points."""

    start: int
    end: int
    new: str
    author: str
    date: datetime


class Remark(NamedTuple):
    author: str
    date: datetime
    text: str


class Thread(NamedTuple):
    start: int
    end: int
    remarks: list[Remark]


@dataclass
class Marks:
    edits: list[Edit] = field(default_factory=list)
    threads: list[Thread] = field(default_factory=list)


def open_marks(document: Document) -> Marks:
    """Only what every member may read. The reason for a change stays in the studio."""
    marks = Marks()
    for each in open_suggestions(document).select_related("user"):
        author = (each.author or _("a former member")) if each.by_person else _("Agent")
        if each.old != each.new:
            marks.edits.append(Edit(each.start, each.end, each.new, author, each.created_at))
        elif each.reason and not each.private_to_id:
            marks.threads.append(Thread(each.start, each.end, [Remark(author, each.created_at, each.reason)]))
    for thread in threads_on(document):
        said = [
            each for each in (thread, *thread.replies.all()) if each.status in ("", Comment.Status.ANSWERED)
        ]
        remarks = [Remark(each.byline, each.created_at, each.text) for each in said]
        marks.threads.append(Thread(thread.start, thread.end, remarks))
    return marks


def marked_blocks(
    manuscript: Manuscript, marks: Sequence[Marks]
) -> tuple[list[list[Block]], list[WordComment]]:
    """`marks` has those of each chapter."""
    notes: list[WordComment] = []
    pairs = zip(manuscript.chapters, marks, strict=True)
    return [_marked(manuscript, chapter, own, notes) for chapter, own in pairs], notes


def _marked(manuscript: Manuscript, chapter: Chapter, marks: Marks, notes: list[WordComment]) -> list[Block]:
    """A suggestion that Word cannot track, such as one that overlaps another, becomes a comment."""
    text = chapter.document.text
    edits: list[Edit] = []
    untracked: list[Edit] = []
    # In the order in which accepting them would set them.
    for edit in sorted(marks.edits, key=lambda edit: (edit.start, edit.end, edit.new.startswith("\n"))):
        (untracked if edits and edit.start < edits[-1].end else edits).append(edit)
    accepted = splice(text, (Change(edit.start, edit.end, edit.new) for edit in edits))
    merger = Merger(edits)
    spans: list[Edit | Thread] = [*marks.edits, *marks.threads]
    cuts = sorted({place for each in spans for place in (each.start, each.end)})
    blocks = merger.read(chapter, cuts, "deletion")
    if edits:
        after = manuscript_of(
            manuscript.project, [with_text(chapter.document, accepted)], book=manuscript.book
        )
        blocks = merger.blocks(blocks, merger.read(after.chapters[0], merger.new_cuts(cuts), "insertion"))
    untracked += [edit for edit in edits if edit not in merger.shown]
    threads = [*marks.threads, *(_as_thread(edit, text) for edit in untracked)]
    _add_comments(blocks, sorted(threads, key=lambda each: each.start), merger, notes)
    return blocks


def _as_thread(edit: Edit, text: str) -> Thread:
    words = _("Suggested: “%(old)s” → “%(new)s”") % {"old": text[edit.start : edit.end], "new": edit.new}
    return Thread(edit.start, edit.end, [Remark(edit.author, edit.date, words)])


class Merger:
    """Positions are counted in a text that has each edit's new words after its old ones.

    So a run that no edit touches has the same position before and after, and no comparison has to guess.
    """

    def __init__(self, edits: Sequence[Edit]) -> None:
        self.edits = edits
        self.shown = set[Edit]()
        self.added = [0, *accumulate(len(edit.new) for edit in edits)]
        self.removed = [0, *accumulate(edit.end - edit.start for edit in edits)]
        self.old_ends = [edit.end for edit in edits]
        self.starts = [edit.start + added for edit, added in zip(edits, self.added, strict=False)]
        self.new_starts = [start - removed for start, removed in zip(self.starts, self.removed, strict=False)]

    def from_old(self, position: int) -> int:
        return position + self.added[bisect_right(self.old_ends, position)]

    def from_new(self, position: int) -> int:
        return position + self.removed[bisect_right(self.new_starts, position)]

    def new_cuts(self, cuts: Sequence[int]) -> list[int]:
        """Where the new text must be cut, for its runs to equal those of the old."""
        found = {
            *self.new_starts,
            *(start + len(edit.new) for start, edit in zip(self.new_starts, self.edits, strict=True)),
        }
        for cut in cuts:
            passed = bisect_right(self.old_ends, cut)
            if passed == len(self.edits) or cut <= self.edits[passed].start:
                found.add(cut + self.added[passed] - self.removed[passed])
        return sorted(found)

    def read(self, chapter: Chapter, cuts: Sequence[int], side: Kind) -> list[Block]:
        blocks = placed_blocks(chapter, cuts)
        convert = self.from_old if side == "deletion" else self.from_new
        for block in all_blocks(blocks):
            block.runs = [run._replace(position=convert(run.position)) for run in block.runs]
        return blocks

    def change(self, kind: Kind, position: int) -> TrackedChange:
        """By the edit at that position. New markup also changes the text beside it, so the nearest will do."""
        index = max(bisect_right(self.starts, position) - 1, 0)
        end = self.edits[index].end + self.added[index + 1]
        if index + 1 < len(self.edits) and self.starts[index + 1] - position <= position - end:
            index += 1
        self.shown.add(edit := self.edits[index])
        return TrackedChange(kind, edit.author, edit.date)

    def blocks(self, old: list[Block], new: list[Block], near: int = 0) -> list[Block]:
        """A footnote is known by its label, wherever it is written and whatever is left of its words."""
        labels = set(map(_label, old)) - {None}
        new_notes = {_label(each): each for each in reversed(new) if _label(each) in labels}
        new = [each for each in new if new_notes.get(_label(each)) is not each]
        merged = []
        for before, after in _clusters(old, new):
            near = next(_positions([*before, *after]), near)
            if len(before) == len(after) == 1 and _shape(before[0]) == _shape(after[0]):
                merged.append(self.block(before[0], after[0], near))
            elif before and after and {each.kind for each in (*before, *after)} == {"paragraph"}:
                merged += self.paragraphs(before, after)
            else:
                for each in before:
                    new_note = new_notes.pop(_label(each), None)
                    merged.append(
                        self.block(each, new_note, near) if new_note else self.whole(each, "deletion", near)
                    )
                merged += [self.whole(each, "insertion", near) for each in after]
        return merged

    def block(self, old: Block, new: Block, near: int) -> Block:
        if old.kind == "tr":
            cells = zip(old.children, new.children, strict=True)
            return replace(old, children=[self.block(before, after, near) for before, after in cells])
        children = self.blocks(old.children, new.children, near)
        return replace(old, children=children, runs=list(self.runs(old.runs, new.runs)))

    def paragraphs(self, old: list[Block], new: list[Block]) -> Iterator[Block]:
        """Those that were split or joined. Their ends are tracked like characters."""

        def joined(blocks: list[Block]) -> list[Run]:
            ends = [Run("end", position=each.runs[-1].position + len(each.runs[-1].text)) for each in blocks]
            return [run for block, end in zip(blocks, ends, strict=True) for run in (*block.runs, end)][:-1]

        runs: list[Run] = []
        for run in (*self.runs(joined(old), joined(new)), Run("end")):
            if run.kind == "end":
                yield Block("paragraph", Token("paragraph_open", "p", 1), runs=runs, change=run.change)
                runs = []
            else:
                runs.append(run)

    def runs(self, old: list[Run], new: list[Run]) -> Iterator[Run]:
        old, new = old[::-1], new[::-1]
        while old or new:
            if old and new and _identity(old[-1]) == _identity(new[-1]):
                new.pop()
                yield old.pop()
            elif old and (not new or old[-1].position <= new[-1].position):
                yield (run := old.pop())._replace(change=self.change("deletion", run.position))
            else:
                yield (run := new.pop())._replace(change=self.change("insertion", run.position))

    def whole(self, block: Block, kind: Kind, near: int) -> Block:
        for each in all_blocks([block]):
            near = next(_positions([each]), near)
            each.change = self.change(kind, near)
            each.runs = [run._replace(change=self.change(kind, run.position)) for run in each.runs]
            if kind == "insertion":
                each.token.attrs.pop("id", None)
        return block


def _identity(run: Run) -> tuple[object, ...]:
    return run.position, run.kind, run.text, run.styles, run.token.attrs if run.token else None


def _shape(block: Block) -> tuple[object, ...]:
    """What Word cannot track a change of, but by removing the block and adding another."""
    columns = len(block.children[0].children) if block.kind == "table" else 0
    level = block.token.tag if block.kind == "heading" else ""
    return block.kind, level, columns, block.token.attrs.get("start"), _label(block)


def _label(block: Block) -> str | None:
    """Of a footnote."""
    return block.token.meta.get("label")


def _positions(blocks: Sequence[Block]) -> Iterator[int]:
    return (run.position for each in all_blocks(blocks) for run in each.runs)


def _clusters(old: list[Block], new: list[Block]) -> Iterator[tuple[list[Block], list[Block]]]:
    """The old and the new blocks that belong together, in order."""
    homes = {position: index for index, block in enumerate(new) for position in _positions([block])}
    # Each is the first and last old block, and then new block, that are linked by runs in common.
    spans: list[list[int]] = []
    for index, block in enumerate(old):
        if shared := [homes[position] for position in _positions([block]) if position in homes]:
            if spans and min(shared) <= spans[-1][3]:
                spans[-1][1], spans[-1][3] = index, max(spans[-1][3], *shared)
            else:
                spans.append([index, index, min(shared), max(shared)])
    old_done = new_done = 0
    for old_first, old_last, new_first, new_last in spans:
        yield from _paired(old[old_done:old_first], new[new_done:new_first])
        old_done, new_done = old_last + 1, new_last + 1
        yield old[old_first:old_done], new[new_first:new_done]
    yield from _paired(old[old_done:], new[new_done:])


def _paired(old: list[Block], new: list[Block]) -> Iterator[tuple[list[Block], list[Block]]]:
    """Blocks with no run in common. One whose words were all replaced is still the same block."""
    if list(map(_shape, old)) == list(map(_shape, new)):
        yield from (([before], [after]) for before, after in zip(old, new, strict=True))
    else:
        yield from (([each], []) for each in old)
        yield from (([], [each]) for each in new)


def _add_comments(
    blocks: list[Block], threads: list[Thread], merger: Merger, notes: list[WordComment]
) -> None:
    if not threads:
        return
    if not any(each.runs for each in all_blocks(blocks) if each.kind != "hr"):
        blocks.append(Block("paragraph", Token("paragraph_open", "p", 1), runs=[Run("text")]))
    leaves = [each for each in all_blocks(blocks) if each.runs and each.kind != "hr"]
    runs = [run for leaf in leaves for run in leaf.runs]
    positions = list(accumulate((run.position for run in runs), max))
    before, after = defaultdict[int, list[Run]](list), defaultdict[int, list[Run]](list)
    for start, end, remarks in threads:
        last = max(bisect_right(positions, merger.from_old(end - 1)) - 1, 0)
        first = min(bisect_left(positions, merger.from_old(start)), last)
        opening = FIRST_COMMENT + len(notes)
        for remark in remarks:
            number = FIRST_COMMENT + len(notes)
            notes.append(note := WordComment(number, *remark, parent=None if number == opening else opening))
            (before[first] if start < end else after[last]).append(Run("comment-start", note=note))
            after[last].append(Run("comment-end", note=note))
    indexes = count()
    for leaf in leaves:
        numbered = [(next(indexes), run) for run in leaf.runs]
        leaf.runs = [each for index, run in numbered for each in (*before[index], run, *after[index])]
