"""A Word file as pandoc's tree. pandoc gets a plainer file, in which all that it would miss is ordinary text."""

import re
from collections.abc import Callable
from copy import deepcopy

from lxml import etree

from cocreate.documents.importing.conversion import Conversion, Node, Trees, read_tree
from cocreate.documents.importing.readers.archive import (
    Archive,
    Damaged,
    Element,
    packed,
    replace,
    serialised,
    whole_number,
)
from cocreate.documents.importing.readers.docx.elements import (
    VAL,
    M,
    W,
    add,
    content_of,
    has_content,
    is_on,
    paragraph_of,
    prepend,
    run_of,
    text_element,
    text_in,
    value_of,
)
from cocreate.documents.importing.readers.docx.fields import flatten_fields, flatten_rubies
from cocreate.documents.importing.readers.docx.numbering import Numbered, Numbering, indent_of
from cocreate.documents.importing.readers.docx.relationships import (
    RULE,
    References,
    choose_alternatives,
    relationships_of,
)
from cocreate.documents.importing.readers.docx.styles import CODE, QUOTE_DEPTHS, Styles, known_styles, name_of
from cocreate.documents.importing.readers.docx.tracked_changes import (
    anchor_changes,
    anchor_comments,
    has_changes,
    settle_changes,
)
from cocreate.text.numerals import PLAIN_NUMBER

WRAPPERS = [W + name for name in ("sdt", "sdtContent", "smartTag", "customXml", "dir", "bdo")]
UNREAD = [
    W + name
    for name in [
        "sdtPr",
        "sdtEndPr",
        "smartTagPr",
        "customXmlPr",
        "proofErr",
        "lastRenderedPageBreak",
        "sectPr",
    ]
]
# Word allows no more.
MOST_COLUMNS = 63
# In twentieths of a point. A column below this holds no letter, and only shows that two rows do not line up.
NARROWEST_COLUMN = 150
# An export puts such a bookmark on each block of code. It ends with the language's bytes.
FENCE = re.compile(r"_Code[0-9]+_((?:[2-7][0-9a-f])*)")
BOXES = {"☐": "☐", "❏": "☐", "☑": "☒", "☒": "☒", "\uf0fe": "☒"}
RELATIONSHIPS = (
    b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="a" '
    b'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" '
    b'Target="word/document.xml"/></Relationships>'
)


def read_docx(archive: Archive, conversion: Conversion, read_chunk: Callable[[bytes], list[Node]]) -> Trees:
    """`read_chunk` reads a file that Word would show as part of the text."""
    top = {each.kind: each.target for each in relationships_of(archive, "").values()}
    main = top.get("officeDocument", "word/document.xml")
    related = list(relationships_of(archive, main).values())
    names = {each.kind: each.target for each in related} | {"document": main}

    def part(kind: str) -> Element | None:
        return archive.xml(names.get(kind, f"word/{kind}.xml"))

    texts = {kind: text for kind in ("document", "footnotes", "endnotes") if (text := part(kind)) is not None}
    if "document" not in texts or texts["document"].find(W + "body") is None:
        raise Damaged
    for text in texts.values():
        choose_alternatives(text)
    conversion.require_length(
        sum(len(each.text or "") for text in texts.values() for each in text.iter(W + "t"))
    )
    _read_properties(archive, top, conversion)
    for name in {each.target for each in related if each.kind in ("header", "footer")}:
        if (margin := archive.xml(name)) is not None and re.search(r"[^\W\d]", text_in(margin)):
            conversion.lost_headers()
    if conversion.with_markup and (comments := part("comments")) is not None:
        anchor_comments(list(texts.values()), comments, part("commentsExtended"), conversion)
    for kind, text in texts.items():
        if conversion.with_markup:
            anchor_changes(text, conversion)
        _flatten_controls(text)
        References(archive, names.get(kind, f"word/{kind}.xml"), conversion, read_chunk).resolve(text)
    styles, numbering = Styles(part("styles")), part("numbering")

    def read(texts: dict[str, Element], *, accept: bool) -> list[Node]:
        members = {"_rels/.rels": RELATIONSHIPS, "word/styles.xml": serialised(known_styles())}
        for kind, text in texts.items():
            settle_changes(text, accept=accept)
            flatten_fields(text, conversion)
            flatten_rubies(text)
            _simplify_formulas(text)
            _complete_grids(text)
            _Paragraphs(styles, Numbering(numbering, styles), conversion).simplify(text)
            members[f"word/{kind}.xml"] = serialised(text)
        blocks: list[Node] = read_tree("docx", packed(members))["blocks"]
        return blocks

    is_tracked = conversion.with_markup and any(map(has_changes, texts.values()))
    rejected = read(deepcopy(texts), accept=False) if is_tracked else None
    return Trees(read(texts, accept=True), rejected)


def _read_properties(archive: Archive, names: dict[str, str], conversion: Conversion) -> None:
    if (custom := archive.xml(names.get("custom-properties", "docProps/custom.xml"))) is not None:
        conversion.properties = {each.get("name"): "".join(each.itertext()).strip() for each in custom}
    if (core := archive.xml(names.get("core-properties", "docProps/core.xml"))) is not None:
        conversion.saved_by = core.findtext("{*}lastModifiedBy") or ""


def _flatten_controls(text: Element) -> None:
    for control in text.iter(W + "sdt"):
        # Its sign can be any character of a picture font.
        if (box := control.find(f"{W}sdtPr/{{*}}checkbox")) is not None:
            is_ticked = any(is_on(next(iter(each.attrib.values()), "")) for each in box.iter("{*}checked"))
            holder = next(control.iter(W + "p"), control)
            sign = next(filter(has_content, holder.iter(W + "r")), None)
            (add(holder, "r") if sign is None else sign)[:] = [text_element("☒" if is_ticked else "☐")]
    etree.strip_elements(text, *UNREAD)
    etree.strip_tags(text, *WRAPPERS)
    for element in text.iter(W + "cr", W + "ptab"):
        element.attrib.clear()
        element.tag = W + ("br" if element.tag == W + "cr" else "tab")


def _simplify_formulas(text: Element) -> None:
    """pandoc runs the lines of a displayed formula together, and drops ordinary text inside one."""
    for display in list(text.iter(M + "oMathPara")):
        for line in reversed(display.findall(M + "oMath")[1:]):
            display.addnext(own := etree.Element(M + "oMathPara"))
            own.append(line)
            if display.getparent().tag == W + "p":
                own.addprevious(run := etree.Element(W + "r"))
                add(run, "br")
    for formula in text.iter(M + "oMath"):
        for run in list(formula.iter(W + "r")):
            words = text_in(run)
            run.clear()
            run.tag = M + "r"
            etree.SubElement(etree.SubElement(run, M + "rPr"), M + "nor")
            etree.SubElement(run, M + "t").text = words


def _drop_slivers(table: Element) -> None:
    columns = table.findall(f"{W}tblGrid/{W}gridCol")[:MOST_COLUMNS]
    slivers = {
        at for at, each in enumerate(columns) if 0 < whole_number(each.get(W + "w")) < NARROWEST_COLUMN
    }
    if 2 * len(slivers) > len(columns) or not slivers:
        return
    for row in table.iterfind(W + "tr"):
        left = 0
        spans = (cell.find(f"{W}tcPr/{W}gridSpan") for cell in row.iterfind(W + "tc"))
        for span in (*row.findall(f"{W}trPr/{W}gridBefore"), *spans):
            width = 1 if span is None else whole_number(span.get(VAL), 1)
            if span is not None:
                kept = width - sum(left <= at < left + width for at in slivers)
                span.set(VAL, str(max(kept, int(span.tag == W + "gridSpan"))))
            left += width
    for at in slivers:
        replace(columns[at])


def _complete_grids(text: Element) -> None:
    """pandoc drops the cells that a table's list of columns does not provide for."""
    for table in text.iter(W + "tbl"):
        _drop_slivers(table)
        widths = [0]
        for row in table.iterfind(W + "tr"):
            spans = (whole_number(value_of(cell, "tcPr", "gridSpan"), 1) for cell in row.iterfind(W + "tc"))
            widths.append(whole_number(value_of(row, "trPr", "gridBefore")) + sum(spans))
        if (grid := table.find(W + "tblGrid")) is None:
            table.insert(0, grid := etree.Element(W + "tblGrid"))
        for _column in range(len(grid), min(max(widths), MOST_COLUMNS)):
            add(grid, "gridCol").set(W + "w", "1000")


class _Paragraphs:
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
            word = next(filter(has_content, rest.iter(W + "r")), etree.Element(W + "r"))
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
            paragraph.remove(old)
        paragraph.insert(0, properties := etree.Element(W + "pPr"))
        if kind and kind not in QUOTE_DEPTHS:
            add(properties, "pStyle", kind)
        if alignment:
            add(properties, "jc", alignment.replace("end", "right"))

    def _open_fence(self, paragraph: Element) -> bool:
        names = (FENCE.fullmatch(each.get(W + "name", "")) for each in paragraph.iter(W + "bookmarkStart"))
        if found := next(filter(None, names), None):
            fence = {"t": "Fence", "c": bytes.fromhex(found[1]).decode()}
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
            listed = self._go_on(holders, item)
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
        return self.conversion.list_item(level - 1, None, goes_on=True)

    def _go_on(self, holders: list[Element], item: Numbered | None) -> str:
        """A paragraph without a label belongs to the item whose text it lines up with."""
        is_listed = item or any(
            name_of(style).startswith(("listparagraph", "listcont")) for style in holders[1:]
        )
        indent = (item.indent if item else indent_of(holders)) if is_listed else None
        while self.open_items and (not indent or indent < self.open_items[-1].indent):
            self.open_items.pop()
        return (
            self.conversion.list_item(len(self.open_items) - 1, None, goes_on=True) if self.open_items else ""
        )


def _is_inside(item: Numbered, outer: Numbered) -> bool:
    """Word's "List Bullet 2" is the first level of a list of its own, and only its indent shows where it belongs."""
    return (
        item.level > outer.level
        if item.level != outer.level or item.list_id == outer.list_id
        else item.indent > outer.indent
    )


def _is_rule(holders: list[Element]) -> bool:
    """Word makes one of three hyphens, as an empty paragraph with a line under it."""
    if any(name_of(style) == "horizontalline" for style in holders[1:]):
        return True
    borders = holders[0].findall(f"{W}pPr/{W}pBdr/*") or [
        each for holder in holders[1:2] for each in holder.findall(f"{W}pPr/{W}pBdr/*")
    ]
    drawn = {each.tag for each in borders if each.get(VAL) not in ("nil", "none")}
    return drawn in ({W + "bottom"}, {W + "top"})
