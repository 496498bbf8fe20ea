"""A Word file's tracked changes and comments.

pandoc reads neither replies, nor changes to rows or to formatting. So each change gets anchors, and the file is read
twice: with all changes accepted, and with all rejected.
"""

from django.utils.translation import gettext as _

from cocreate.documents.converters.archives import Element
from cocreate.documents.converters.word_xml import W14, W15, M, W
from cocreate.documents.importing.conversion import ANCHOR, Conversion, FileComment, TrackedChange, date_of
from cocreate.documents.importing.readers.archive import replace
from cocreate.documents.importing.readers.docx.elements import (
    content_of,
    has_content,
    is_on,
    prepend,
    run_of,
    text_in,
)

ADDED = (W + "ins", W + "moveTo", W + "cellIns")
REMOVED = (W + "del", W + "moveFrom", W + "cellDel")
REFORMATTED = (W + "rPrChange", W + "pPrChange")
MOVES = (W + "moveFromRangeStart", W + "moveToRangeStart")
COMMENT_MARKS = (W + "commentRangeStart", W + "commentRangeEnd", W + "commentReference")


def has_changes(part: Element) -> bool:
    return next(part.iter(*ADDED, *REMOVED, *REFORMATTED), None) is not None


def anchor_changes(part: Element, conversion: Conversion) -> None:
    move = ""
    for element in list(part.iter(*ADDED, *REMOVED, *REFORMATTED, *MOVES)):
        if element.tag in MOVES:
            move = element.get(W + "name", "")
            continue
        change = TrackedChange(element.get(W + "author", ""), date_of(element.get(W + "date")))
        change.move = move if element.tag in (W + "moveFrom", W + "moveTo") else ""
        start, end = map(run_of, conversion.anchors(change))
        changed = _subject_of(element)
        if changed.tag in (W + "p", W + "tr", W + "tc"):
            for paragraph in [*changed.iter(W + "p")][:1]:
                if element.tag in REFORMATTED or changed is not paragraph:
                    prepend(paragraph, [start, end])
                else:
                    paragraph.extend([start, end])
        else:
            changed = _outside_formula(changed)
            changed.addprevious(start)
            changed.addnext(end)


def _subject_of(change: Element) -> Element:
    """What is changed: the runs inside it, or that whose properties it stands in."""
    element = change
    while element.getparent().tag.endswith("Pr") and element.getparent().getparent() is not None:
        element = element.getparent()
    return change if element is change else element.getparent()


def _outside_formula(element: Element) -> Element:
    return [element, *element.iterancestors(M + "oMath", M + "oMathPara")][-1]


def resolve_changes(part: Element, *, accept: bool) -> None:
    kept, dropped = (ADDED, REMOVED) if accept else (REMOVED, ADDED)
    joined = set()
    for change in list(part.iter(*dropped)):
        changed = _subject_of(change) if change.getparent() is not None else change
        if change.getparent() is not None and change.getparent().tag == W + "numPr":
            replace(change.getparent())
        elif changed.tag == W + "p":
            joined.add(changed)
        elif changed.tag in (W + "tr", W + "tc"):
            replace(changed)
        else:
            replace(
                changed, [run for run in changed.iter(W + "r") if ANCHOR.match(run.findtext(W + "t") or "")]
            )
    for change in list(part.iter(*kept)):
        replace(change, [] if change.getparent().tag.endswith("Pr") else change)
    for text in part.iter(W + "delText", W + "delInstrText"):
        text.tag = W + ("t" if text.tag == W + "delText" else "instrText")
    for change in list(part.iter(*REFORMATTED)):
        properties = change.getparent()
        properties.remove(change)
        if not accept:
            properties[:] = [each for earlier in change for each in earlier]
    _join_paragraphs([paragraph for paragraph in part.iter(W + "p") if paragraph in joined])


def _join_paragraphs(paragraphs: list[Element]) -> None:
    """Each has lost its end, so the next one goes on from it. The first that has any text keeps its style."""
    ended = set(paragraphs)
    for first in paragraphs:
        if first not in ended:
            continue
        row = [first]
        while row[-1] in ended:
            ended.remove(row[-1])
            following = next(row[-1].itersiblings(W + "p", W + "tbl"), None)
            if following is not None and following.tag == W + "p":
                row.append(following)
        kept = next(filter(has_content, row), row[-1])
        kept.extend([child for paragraph in row for child in content_of(paragraph)])
        for paragraph in row:
            if paragraph is not kept:
                replace(paragraph)


def anchor_comments(
    parts: list[Element], comments: Element, threads: Element | None, conversion: Conversion
) -> None:
    """`threads` is the part that says which comment answers which, by the id of each one's last paragraph."""
    about = {} if threads is None else {each.get(W15 + "paraId"): each for each in threads}
    found: dict[str, FileComment] = {}
    answers: dict[str, str] = {}
    by_paragraph: dict[str, str] = {}
    for comment in comments.iter(W + "comment"):
        key, paragraphs = comment.get(W + "id", ""), list(comment.iter(W + "p"))
        text = "\n".join(map(text_in, paragraphs)).strip()
        found[key] = FileComment(comment.get(W + "author", ""), text, date_of(comment.get(W + "date")))
        for name in filter(None, (paragraph.get(W14 + "paraId") for paragraph in paragraphs)):
            by_paragraph[name] = key
            if name in about:
                found[key].resolved = is_on(about[name].get(W15 + "done"))
                answers[key] = about[name].get(W15 + "paraIdParent", "")
    opening: dict[str, str] = {}
    anchors = {}
    for key, comment in found.items():
        if (parent := by_paragraph.get(answers.get(key, ""))) in opening:
            opening[key] = opening[parent]
            found[opening[key]].replies.append(comment)
        else:
            opening[key], anchors[key] = key, conversion.anchors(comment)
    marks = {(mark.get(W + "id"), mark.tag): mark for part in parts for mark in part.iter(*COMMENT_MARKS)}
    for key, (start, end) in anchors.items():
        known = [marks[key, tag] for tag in COMMENT_MARKS if (key, tag) in marks]
        if known:
            _place(run_of(start), known[0], is_end=False)
            _place(run_of(end), known[:2][-1], is_end=True)
    if next(comments.iter(W + "drawing", W + "pict"), None) is not None:
        conversion.warn(_("Pictures in comments were left out."))


def _place(anchor: Element, mark: Element, *, is_end: bool) -> None:
    if next(mark.iterancestors(W + "p"), None) is not None:
        mark = _outside_formula(mark.getparent() if mark.getparent().tag == W + "r" else mark)
        (mark.addnext if is_end else mark.addprevious)(anchor)
        return
    # It stands between paragraphs, rows or cells.
    for block in mark.itersiblings(preceding=is_end):
        if paragraphs := list(block.iter(W + "p")):
            paragraphs[-1].append(anchor) if is_end else prepend(paragraphs[0], [anchor])
            return
