"""A manuscript as a Word file whose headings, lists, tables and links are Word's own."""

import re
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any
from urllib.parse import unquote

import PIL.Image
import PIL.ImageOps
from django.utils.translation import gettext as _
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Emu, Inches, Pt
from docx.text.paragraph import Paragraph
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from cocreate.documents.exporting.docx_styles import (
    DEEPEST_LEVEL,
    INDENT,
    TEXT_HEIGHT,
    TEXT_WIDTH,
    blank_file,
    element,
    new_numbering,
)
from cocreate.documents.exporting.manuscript import Manuscript, plain_text
from cocreate.documents.files.images import bytes_of

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
ALIGNMENTS = {"text-align:center": WD_ALIGN_PARAGRAPH.CENTER, "text-align:right": WD_ALIGN_PARAGRAPH.RIGHT}
PIXEL = Inches(1 / 96)


@dataclass(frozen=True)
class Place:
    """How deep in lists and quotations a block stands."""

    lists: int = 0
    quotes: int = 0


def to_docx(manuscript: Manuscript) -> bytes:
    writer = Writer(manuscript)
    if manuscript.contents:
        writer.contents(manuscript)
    for chapter in manuscript.chapters:
        writer.new_page = bool(manuscript.contents)
        for node in SyntaxTreeNode(chapter.tokens).children:
            writer.block(node, Place())
    output = BytesIO()
    writer.file.save(output)
    return output.getvalue()


class Writer:
    def __init__(self, manuscript: Manuscript) -> None:
        self.file = blank_file(NOT_XML.sub("", manuscript.title))
        # python-docx searches every style, and every paragraph, each time that it adds one.
        self.style_ids = {style.name: style.style_id for style in self.file.styles}
        self.bullets = new_numbering(self.file, ordered=False, start=1)
        self.end = self.file.add_paragraph()
        self.new_page = self.after_table = False
        tokens = (token for chapter in manuscript.chapters for token in chapter.tokens)
        anchors = (token.attrs["id"] for token in tokens if token.type == "heading_open")
        self.bookmarks = {anchor: number for number, anchor in enumerate(anchors, 1)}

    def paragraph(self, style: str, place: Place | None = None) -> Paragraph:
        paragraph = self.end.insert_paragraph_before()
        paragraph._p.style = self.style_ids[style]
        if place and (depth := place.lists + place.quotes):
            # Any further, and the text would be pushed off the page.
            paragraph.paragraph_format.left_indent = Emu(INDENT * min(depth, DEEPEST_LEVEL + 1))
        if self.new_page:
            paragraph.paragraph_format.page_break_before = True
        if self.after_table and not style.startswith("Heading"):
            paragraph.paragraph_format.space_before = Pt(12)
        self.new_page = self.after_table = False
        return paragraph

    def contents(self, manuscript: Manuscript) -> None:
        """A field, so that Word adds the page numbers when the reader updates it."""
        self.run(self.paragraph("Title"), manuscript.title)
        self.run(self.paragraph("TOC Heading"), _("Contents"))
        entries = []
        for level, text, anchor in manuscript.contents:
            entries.append(entry := self.paragraph(f"toc {level}"))
            self.link(entry, f"#{anchor}").append(self.run(entry, text)._r)
        instruction = element("instrText")
        instruction.text = r'TOC \o "1-2" \h'
        parts = (
            element("fldChar", fldCharType="begin"),
            instruction,
            element("fldChar", fldCharType="separate"),
        )
        entries[0]._p[1:1] = [element("r", part) for part in parts]
        entries[-1]._p.append(element("r", element("fldChar", fldCharType="end")))

    def block(self, node: SyntaxTreeNode, place: Place) -> None:
        match node.type:
            case "heading":
                paragraph = self.paragraph(f"Heading {node.tag[1]}", place)
                number = self.bookmarks[node.attrs["id"]]
                paragraph._p.append(element("bookmarkStart", id=number, name=f"_Ref{number}"))
                self.inline(paragraph, node)
                paragraph._p.append(element("bookmarkEnd", id=number))
            case "paragraph":
                self.inline(self.paragraph("Quote" if place.quotes else "Normal", place), node)
            case "blockquote":
                for child in node.children:
                    self.block(child, replace(place, quotes=place.quotes + 1))
            case "bullet_list" | "ordered_list":
                self.list(node, place)
            case "footnote_reference":
                for child in node.children:
                    self.block(child, place)
            case "fence" | "code_block" | "math_block":
                self.run(self.paragraph("Source Code", place), node.content.removesuffix("\n"))
            case "table":
                self.table(node)
            case "hr":
                rule = element("pBdr", element("bottom", val="single", sz=6, space=1, color="BBBBBB"))
                self.paragraph("Normal")._p.get_or_add_pPr().insert_element_before(rule, "w:spacing")

    def list(self, node: SyntaxTreeNode, place: Place) -> None:
        numbering = self.bullets
        if node.type == "ordered_list":
            numbering = new_numbering(self.file, ordered=True, start=int(node.attrs.get("start", 1)))
        inside = replace(place, lists=place.lists + 1)
        for item in node.children:
            paragraph = self.paragraph("List Paragraph", inside if place.quotes else None)
            properties: Any = paragraph._p.get_or_add_pPr()
            marker = properties.get_or_add_numPr()
            marker.get_or_add_ilvl().val = min(place.lists, DEEPEST_LEVEL)
            marker.get_or_add_numId().val = numbering
            for index, child in enumerate(item.children):
                if index == 0 and child.type == "paragraph":
                    self.inline(paragraph, child)
                else:
                    self.block(child, inside)

    def table(self, node: SyntaxTreeNode) -> None:
        # Word makes one table of two that touch.
        if self.after_table:
            self.paragraph("Normal")
        rows = [row.children for part in node.children for row in part.children]
        table = self.file.add_table(len(rows), len(rows[0]), "Table Grid")
        self.end._p.addprevious(table._tbl)
        table.rows[0]._tr.get_or_add_trPr().append(element("tblHeader"))
        for row, sources in zip(table.rows, rows, strict=True):
            for cell, source in zip(row.cells, sources, strict=True):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = self.style_ids["Table Text"]
                paragraph.alignment = ALIGNMENTS.get(str(source.attrs.get("style")))
                self.inline(paragraph, source, width=TEXT_WIDTH * 0.9 / len(sources))
        self.after_table = True

    def inline(self, paragraph: Paragraph, node: SyntaxTreeNode, width: float = TEXT_WIDTH) -> None:
        depth = {"strong": int(node.type == "th"), "em": 0, "s": 0}
        link = None
        for token in node.children[0].to_tokens()[0].children or []:
            if token.tag in depth:
                depth[token.tag] += token.nesting
            elif token.tag == "a":
                link = self.link(paragraph, str(token.attrs["href"])) if token.nesting > 0 else None
            elif token.content or token.type != "text":
                run = self.run(paragraph, {"br": "\n", "img": ""}.get(token.tag, token.content))
                if token.type == "image":
                    _add_picture(run, token, width)
                elif token.type == "code_inline" or link is not None:
                    run._r.style = self.style_ids["Verbatim Char" if token.tag == "code" else "Hyperlink"]
                for tag, name in (("strong", "bold"), ("em", "italic"), ("s", "strike")):
                    if depth[tag]:
                        setattr(run.font, name, True)
                if link is not None:
                    link.append(run._r)

    def run(self, paragraph: Paragraph, text: str) -> Any:
        return paragraph.add_run(NOT_XML.sub("", text))

    def link(self, paragraph: Paragraph, address: str) -> Any:
        if not address.startswith("#"):
            link = element("hyperlink")
            link.set(
                qn("r:id"), self.file.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
            )
        elif number := self.bookmarks.get(unquote(address[1:])):
            link = element("hyperlink", anchor=f"_Ref{number}")
        else:
            return None
        paragraph._p.append(link)
        return link


def _add_picture(run: Any, token: Token, width: float) -> None:
    """Encoded anew, because python-docx reads no WebP and Word ignores a photo's rotation tag."""
    image, encoded = token.meta["image"], BytesIO()
    picture = PIL.ImageOps.exif_transpose(PIL.Image.open(BytesIO(bytes_of(image))))
    if image.content_type == "image/jpeg":
        picture.convert("RGB").save(encoded, "JPEG", quality=92)
    else:
        picture.save(encoded, "PNG")
    scale = min(PIXEL, width / picture.width, TEXT_HEIGHT / picture.height)
    shape = run.add_picture(encoded, Emu(int(picture.width * scale)), Emu(int(picture.height * scale)))
    # LibreOffice pads a picture that does not state its margins.
    shape._inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
    shape._inline.docPr.set("descr", NOT_XML.sub("", plain_text(token)))
