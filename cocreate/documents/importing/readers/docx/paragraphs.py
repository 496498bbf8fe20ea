"""Gives each paragraph of a Word file a style that pandoc knows, and markers for its list and quotation."""

import re
from copy import deepcopy

from lxml import etree

from cocreate.documents.converters import word_xml
from cocreate.documents.converters.archives import Element
from cocreate.documents.converters.pandoc_tree import node
from cocreate.documents.converters.word_xml import W
from cocreate.documents.importing.conversion import Conversion
from cocreate.documents.importing.readers.archive import replace
from cocreate.documents.importing.readers.docx.elements import (
    VAL,
    add,
    content_of,
    has_content,
    is_on,
    paragraph_of,
    prepend,
    run_of,
    value_of,
)
from cocreate.documents.importing.readers.docx.numbering import Numbered, Numbering, indent_of
from cocreate.documents.importing.readers.docx.relationships import RULE
from cocreate.documents.importing.readers.docx.styles import CODE, QUOTE_DEPTHS, Styles, name_of
from cocreate.text.numerals import PLAIN_NUMBER

# An export puts such a bookmark on each block of code. It ends with the language's bytes.
FENCE = re.compile(r"_Code[0-9]+_((?:[2-7][0-9a-f])*)")
BOXES = {"☐": "☐", "❏": "☐", "☑": "☒", "☒": "☒", "\uf0fe": "☒"}


class Paragraphs:
    def __init__(self, styles: Styles, numbering: Numbering, conversion: Conversion) -> None:
        self.styles, self.numbering, self.conversion = styles, numbering, conversion
        # The items that the next paragraph may belong to, the outermost first.
        self.open_items: list[Numbered] = []
        self.last_kind = ""
        self.is_list_quoted = False

    def simplify(self, text: Element) -> None:
        for paragraph in list(text.iter(W + "p")):
            self.styles.simplify_runs(paragraph, self.conversion)
            holders = self.styles.holders(paragraph)
            if not self._join_drop_cap(paragraph, holders):
                self._simplify(paragraph, holders)

    def _join_drop_cap(self, paragraph: Element, holders: list[Element]) -> bool:
        frames = (frame for holder in holders for frame in holder.iterfind(f"{W}pPr/{W}framePr"))
        if not any(is_on(frame.get(W + "dropCap")) for frame in frames):
            return False
        if (rest := next(paragraph.itersiblings(W + "p"), None)) is not None:
            # That the letter is bold is its look, and would part it from its word.
            word = next(filter(has_content, rest.iter(W + "r")), word_xml.element("r"))
            for run in paragraph.iter(W + "r"):
                etree.strip_elements(run, W + "rPr")
                run[:0] = deepcopy(word.findall(W + "rPr"))
            prepend(rest, content_of(paragraph))
            replace(paragraph)
        return rest is not None

    def _simplify(self, paragraph: Element, holders: list[Element]) -> None:
        kind, is_empty = self.styles.kind(paragraph), not has_content(paragraph)
        is_hidden = is_empty and is_on(value_of(paragraph, "pPr", "rPr", "vanish"))
        item = None if is_hidden else self.numbering.count(paragraph)
        before = paragraph.getprevious()
        if before is None or before.tag == W + "tbl":
            self.open_items, self.last_kind = [], ""
        opens_fence = kind == CODE and self._open_fence(paragraph)
        if kind.startswith("Heading") and item and item.label and not item.is_bullet:
            # A chapter's heading may be nothing but its number.
            self.open_items = []
            prepend(paragraph, [run_of(item.label + " ")])
        elif is_empty and kind != CODE:
            if _is_rule(holders):
                paragraph.addprevious(paragraph_of(self.conversion.placeholder(RULE)))
        elif kind.startswith("Heading"):
            self.open_items = []
        elif opens_fence or not (kind == self.last_kind == CODE and not (item and item.label)):
            for marker in self._markers(paragraph, holders, item, QUOTE_DEPTHS.get(kind, 0)):
                if marker and not is_empty:
                    paragraph.addprevious(paragraph_of(marker))
        self.last_kind = kind
        alignment = value_of(paragraph, "pPr", "jc") if paragraph.getparent().tag == W + "tc" else None
        for old in paragraph.findall(W + "pPr"):
            replace(old)
        paragraph.insert(0, properties := word_xml.element("pPr"))
        if kind and kind not in QUOTE_DEPTHS:
            add(properties, "pStyle", kind)
        if alignment:
            add(properties, "jc", alignment.replace("end", "right"))

    def _open_fence(self, paragraph: Element) -> bool:
        names = (FENCE.fullmatch(each.get(W + "name", "")) for each in paragraph.iter(W + "bookmarkStart"))
        if found := next(filter(None, names), None):
            fence = node("Fence", bytes.fromhex(found[1]).decode())
            prepend(paragraph, [run_of(self.conversion.placeholder(fence))])
        return bool(found)

    def _markers(
        self, paragraph: Element, holders: list[Element], item: Numbered | None, quotes: int
    ) -> tuple[str, str]:
        """For the list and the quotations that it stands in, the outer first."""
        quoted = self.conversion.in_quote(quotes) if quotes else ""
        if item and item.label:
            self.is_list_quoted = bool(quotes)
            listed = self._begin_item(paragraph, item)
        else:
            listed = self._continue_item(holders, item)
        return (quoted, listed) if self.is_list_quoted else (listed, quoted)

    def _begin_item(self, paragraph: Element, item: Numbered) -> str:
        while self.open_items and not _is_inside(item, self.open_items[-1]):
            self.open_items.pop()
        level = len(self.open_items)
        self.open_items.append(item)
        if item.is_bullet:
            if item.label in BOXES:
                prepend(paragraph, [run_of(BOXES[item.label] + " ")])
            return self.conversion.list_item(level, None)
        if number := PLAIN_NUMBER.fullmatch(item.label):
            return self.conversion.list_item(level, int(number[1]))
        prepend(paragraph, [run_of(item.label + " ")])
        return self.conversion.list_item(level - 1, None, continues=True)

    def _continue_item(self, holders: list[Element], item: Numbered | None) -> str:
        """A paragraph without a label belongs to the item whose text it lines up with."""
        is_listed = item or any(
            name_of(style).startswith(("listparagraph", "listcont")) for style in holders[1:]
        )
        indent = (item.indent if item else indent_of(holders)) if is_listed else None
        while self.open_items and (not indent or indent < self.open_items[-1].indent):
            self.open_items.pop()
        depth = len(self.open_items)
        return self.conversion.list_item(depth - 1, None, continues=True) if depth else ""


def _is_inside(item: Numbered, outer: Numbered) -> bool:
    """Word's "List Bullet 2" is the first level of a list of its own, and only its indent shows where it belongs."""
    if item.level == outer.level and item.list_id != outer.list_id:
        return item.indent > outer.indent
    return item.level > outer.level


def _is_rule(holders: list[Element]) -> bool:
    """Word makes one of three hyphens, as an empty paragraph with a line under it."""
    if any(name_of(style) == "horizontalline" for style in holders[1:]):
        return True
    borders = holders[0].findall(f"{W}pPr/{W}pBdr/*") or [
        each for holder in holders[1:2] for each in holder.findall(f"{W}pPr/{W}pBdr/*")
    ]
    drawn = {each.tag for each in borders if each.get(VAL) not in ("nil", "none")}
    return drawn in ({W + "bottom"}, {W + "top"})
