"""A Word file as pandoc's tree. pandoc gets a plainer file, in which all that it would miss is ordinary text."""

import re
from collections.abc import Callable
from copy import deepcopy

from lxml import etree

from cocreate.documents.converters import word_xml
from cocreate.documents.converters.archives import Damaged, Element, zipped
from cocreate.documents.converters.pandoc_tree import Node
from cocreate.documents.converters.word_xml import M, W
from cocreate.documents.importing.conversion import Conversion, Trees, join_words, read_tree
from cocreate.documents.importing.readers.archive import Archive, replace, whole_number
from cocreate.documents.importing.readers.docx.elements import (
    VAL,
    add,
    has_content,
    is_on,
    text_element,
    text_in,
    value_of,
)
from cocreate.documents.importing.readers.docx.fields import flatten_fields, flatten_rubies
from cocreate.documents.importing.readers.docx.numbering import Numbering
from cocreate.documents.importing.readers.docx.paragraphs import Paragraphs
from cocreate.documents.importing.readers.docx.relationships import (
    References,
    choose_alternatives,
    relationships_of,
)
from cocreate.documents.importing.readers.docx.styles import Styles, known_styles
from cocreate.documents.importing.readers.docx.tracked_changes import (
    anchor_changes,
    anchor_comments,
    has_changes,
    resolve_changes,
)

WRAPPERS = [W + name for name in ("sdt", "sdtContent", "smartTag", "customXml", "dir", "bdo")]
UNREAD = [W + name + "Pr" for name in ("sdt", "sdtEnd", "smartTag", "customXml", "sect")]
UNREAD += [W + "proofErr", W + "lastRenderedPageBreak"]
# Word allows no more.
MOST_COLUMNS = 63
# In twentieths of a point. A column below this holds no letter, and only shows that two rows do not line up.
NARROWEST_COLUMN = 150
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
        members = {
            "_rels/.rels": RELATIONSHIPS,
            "word/styles.xml": etree.tostring(known_styles(), encoding="utf-8"),
        }
        for kind, text in texts.items():
            resolve_changes(text, accept=accept)
            flatten_fields(text, conversion)
            flatten_rubies(text)
            _simplify_formulas(text)
            _complete_grids(text)
            Paragraphs(styles, Numbering(numbering, styles), conversion).simplify(text)
            for words in text.iter(W + "t"):
                words.text = join_words(words.text or "")
            members[f"word/{kind}.xml"] = etree.tostring(text, encoding="utf-8")
        blocks: list[Node] = read_tree("docx", zipped(members, compress=False))["blocks"]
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
                own.addprevious(word_xml.element("r", word_xml.element("br")))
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
            table.insert(0, grid := word_xml.element("tblGrid"))
        for _column in range(len(grid), min(max(widths), MOST_COLUMNS)):
            add(grid, "gridCol").set(W + "w", "1000")
