"""The edit of a document's Markdown that gives a guest's plain wording, and keeps the marks around it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.utils.translation import gettext as _

from cocreate.errors import Refusal
from cocreate.links.pieces import Piece, parser, pieces_of, shown_by
from cocreate.links.rendering import Page
from cocreate.links.selections import CUTTABLE, source_range
from cocreate.text.diff import Change, changes, splice

# What could begin or end markup, anywhere or at the start of a line.
MARKS = re.compile(r"[\\`*_~\[\]<>$|&#]|!$|^[-+=]|(?<=\d)[.)](?= |$)", re.MULTILINE)
MARGIN = re.compile(r"(?:[ \t>]|[-*+] |\d+[.)] )+")
BARE_MARKER = re.compile(r"^[ \t>]*(?:[-*+]|\d+[.)]|#+) +$\n?", re.MULTILINE)


@dataclass
class Part:
    """A piece, or a cut of one, while it is being edited. Without `source` it is the guest's words."""

    kind: str
    shown: str
    source: str | None = None
    tag: str = ""


def rewording(page: Page, start: int, end: int, wording: str) -> Change:
    """The edit of the source after which that passage of the page reads as `wording`, in the same styles."""
    edits = [
        Change(start + each.start, start + each.end, each.text)
        for each in changes(page.text[start:end], wording)
    ]
    if not edits:
        raise Refusal(_("The new text is the same as the old, so nothing was changed."))
    begins, ends = source_range(page, start, end)
    if not page.blocks:
        return Change(begins, ends, wording)
    after = bisect_left(page.blocks, ends)
    begins = page.blocks[bisect_right(page.blocks, begins) - 1]
    ends = page.blocks[after] if after < len(page.blocks) else len(page.source)
    old = page.source[begins:ends]
    first = bisect_left(page.pieces, begins, key=lambda piece: piece.start)
    last = bisect_left(page.pieces, ends, key=lambda piece: piece.start)
    while page.pieces[first].kind == "gap":
        first += 1
    while page.pieces[last - 1].kind == "gap":
        last -= 1
    parts = _tidied(_styled_by_paragraph(_edited(page, range(first, last), edits, selected_from=start)))
    head, tail = page.source[begins : page.pieces[first].start], page.source[page.pieces[last - 1].end : ends]
    text = page.text[page.starts[first] : start] + wording + page.text[end : page.starts[last]]
    styles = [part.tag for part in parts if part.kind == "open"]
    wanted = _reading(page, old)._replace(letters="".join(text.split()), styles=styles)
    # As typed if that reads the same, since the writer has to live with each backslash.
    for escaped in ("none", "typed", "all"):
        new = _written(head, parts, escaped=escaped) + tail
        if _reading(page, new) == wanted and (made := changes(old, new := _without_emptied(page, old, new))):
            kept = len(old) - made[-1].end
            return Change(begins + made[0].start, ends - kept, new[made[0].start : len(new) - kept])
    # A heading or a cell has no room for the line that Enter has left at its end.
    if wording != wording.strip():
        return rewording(page, start, end, wording.strip())
    raise Refusal(
        _("That change would break the formatting around it. Select less, or describe it in a comment.")
    )


def _without_emptied(page: Page, old: str, new: str) -> str:
    """A paragraph, a heading or an item of a list goes with the last of its words."""
    shorter = new if BARE_MARKER.search(old) else BARE_MARKER.sub("", new)
    if shorter != new and _reading(page, shorter).letters != _reading(page, new).letters:
        return new
    return shorter if shorter.strip() else ""


def _edited(page: Page, among: range, edits: Sequence[Change], *, selected_from: int) -> list[Part]:
    """New words take the style of the first that they replace, or else of the selected ones beside them."""
    added: dict[int, list[Change]] = {}
    removed: dict[int, list[Change]] = {}
    for edit in edits:
        is_appended = edit.start == edit.end and edit.start > selected_from
        added.setdefault(page.piece_at(edit.start - is_appended), []).append(edit)
        if edit.start < edit.end:
            for index in range(page.piece_at(edit.start), page.piece_at(edit.end - 1) + 1):
                removed.setdefault(index, []).append(edit)
    parts: list[Part] = []
    for index in among:
        own = sorted({*added.get(index, []), *removed.get(index, [])})
        piece, offset = page.pieces[index], page.starts[index]
        cuts = [
            Change(
                max(edit.start - offset, 0),
                min(edit.end - offset, len(piece.shown)),
                edit.text if edit in added.get(index, []) else "",
            )
            for edit in own
        ]
        parts += _cut(piece, page.source[piece.start : piece.end], cuts)
    return parts


def _cut(piece: Piece, source: str, cuts: Sequence[Change]) -> Iterator[Part]:
    kept = Part(piece.kind, piece.shown, source, piece.tag)
    if not cuts or piece.kind in ("open", "close"):
        yield kept
    elif piece.kind in CUTTABLE:
        done = 0
        for cut in cuts:
            yield Part(piece.kind, source[done : cut.start], source[done : cut.start])
            yield Part(piece.kind, cut.text)
            done = cut.end
        yield Part(piece.kind, source[done:], source[done:])
    elif piece.kind == "gap" and piece.tag != "p":
        yield from (Part("text", "".join(cut.text for cut in cuts).strip("\n")), kept)
    else:
        now = splice(piece.shown, cuts)
        before, found, after = now.partition(piece.shown) if piece.shown else (now, "", "")
        is_removed = sum(cut.end - cut.start for cut in cuts) == len(piece.shown)
        if piece.kind == "whole" and not (found or is_removed):
            raise Refusal(
                _(
                    "A formula, a citation, an address, a footnote's mark or a picture can only be removed whole. Describe the change in a comment."
                )
            )
        yield from (Part("text", before), *([kept] if found else []), Part("text", after))


def _styled_by_paragraph(parts: Sequence[Part]) -> list[Part]:
    """A style or a link cannot go on past a paragraph's end, so it is closed there and opened again."""
    done: list[Part] = []
    opened: list[int] = []
    for part in parts:
        if part.kind == "open":
            opened.append(len(done))
        elif part.kind == "close":
            first = opened.pop()
            inside, opening = done[first + 1 :], done[first]
            del done[first + 1 :]
            for each in inside:
                done += [part, each, opening] if each.kind == "gap" else [each]
        elif opened and part.kind == "text" and part.source is None:
            for index, words in enumerate(re.split(r"(\n\s*\n)", part.shown)):
                done.append(Part("gap" if index % 2 else "text", words))
            continue
        done.append(part)
    return done


def _tidied(parts: Sequence[Part]) -> list[Part]:
    """Without the marks of a style that has lost its words. Emphasis cannot begin or end with a space."""
    done: list[Part] = []
    for part in parts:
        if part.kind == "close":
            spaces = _trailing_spaces(done) if part.tag != "code" else []
            if done[-1].kind == "open":
                done.pop()
            else:
                done.append(part)
            done += spaces
        elif part.kind == "open" and done and done[-1] == replace(part, kind="close"):
            # What lay between two runs of one style is gone.
            done.pop()
        elif part.kind in ("text", "space") and done and done[-1].kind == "open":
            spaces, rest = _split(part, len(part.shown) - len(part.shown.lstrip()))
            at = len(done)
            while at and done[at - 1].kind == "open":
                at -= 1
            done[at:at] = spaces
            done += rest
        elif part.shown or part.source:
            done.append(part)
    return done


def _trailing_spaces(parts: list[Part]) -> list[Part]:
    """Takes them off."""
    spaces: list[Part] = []
    while parts[-1].kind in ("text", "space") and not parts[-1].shown[-1:].strip():
        last = parts.pop()
        words, blank = _split(last, len(last.shown.rstrip()))
        parts += words
        spaces[:0] = blank
    return spaces


def _split(part: Part, at: int) -> tuple[list[Part], list[Part]]:
    if part.kind == "space":
        return ([part], []) if at else ([], [part])
    first, second = (
        [Part(part.kind, shown, None if part.source is None else shown)] if shown else []
        for shown in (part.shown[:at], part.shown[at:])
    )
    return first, second


def _written(head: str, parts: Sequence[Part], *, escaped: str) -> str:
    text = head
    for part in parts:
        words = part.shown if part.source is None else part.source
        if part.kind == "text" and escaped in (("typed", "all") if part.source is None else ("all",)):
            words = MARKS.sub(r"\\\g<0>", words)
        # A new line stays in its list or quotation.
        if part.source is None and (margin := MARGIN.match(text, text.rfind("\n") + 1)):
            words = words.replace("\n", "\n" + re.sub(r"[^\s>]", " ", margin[0]))
        text += words
    return text


class Reading(NamedTuple):
    letters: str
    styles: list[str]
    # Apart from paragraphs, which a guest may join and split.
    blocks: list[str]


def _reading(page: Page, source: str) -> Reading:
    tokens = parser().parse(source, deepcopy(page.definitions))
    blocks = [each.type for each in tokens if each.type != "inline" and each.tag != "p"]
    pieces = pieces_of(source, tokens)
    styles = [piece.tag for piece in pieces if piece.kind == "open"]
    return Reading("".join(shown_by(pieces).split()), styles, blocks)
