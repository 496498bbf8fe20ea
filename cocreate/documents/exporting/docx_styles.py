"""The blank Word file that an export starts from: its page, styles and numbering."""

from typing import Any

import docx
from django.utils import timezone
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Mm, Pt, RGBColor

TEXT_WIDTH = Cm(16)
TEXT_HEIGHT = Cm(23)
INDENT = Pt(24)
DEEPEST_LEVEL = 8


def element(name: str, /, *children: Any, **attributes: object) -> Any:
    """For the parts of the format that python-docx has no class for."""
    made = OxmlElement(f"w:{name}", {qn(f"w:{key}"): str(value) for key, value in attributes.items()})
    made.extend(children)
    return made


def blank_file(title: str) -> WordFile:
    file = docx.Document()
    about = file.core_properties
    about.title, about.author, about.comments = title, "", ""
    about.created = about.modified = timezone.now()
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.5)
    styles: Any = file.styles
    # Word picks the font for Chinese characters by these languages, and the stock file names Japanese.
    for language in (*styles.element.iter(qn("w:lang")), *file.settings.element.iter(qn("w:themeFontLang"))):
        language.set(qn("w:eastAsia"), "zh-CN")
    styles["Normal"].paragraph_format.space_after = Pt(8)
    styles["Title"].font.color.rgb = RGBColor(0, 0, 0)
    for level, size in enumerate((20, 16, 13, 12, 11, 11), 1):
        heading = styles[f"Heading {level}"]
        heading.font.size, heading.font.bold, heading.font.color.rgb = Pt(size), True, RGBColor(0, 0, 0)
        heading.paragraph_format.space_before, heading.paragraph_format.space_after = Pt(size), Pt(6)
    styles["Quote"].paragraph_format.left_indent = INDENT

    def add(name: str, kind: WD_STYLE_TYPE = WD_STYLE_TYPE.PARAGRAPH, *, builtin: bool = False) -> Any:
        style = styles.add_style(name, kind, builtin)
        style.base_style = styles["Normal"] if kind == WD_STYLE_TYPE.PARAGRAPH else None
        return style

    code = add("Source Code")
    code.element.get_or_add_pPr().append(element("shd", val="clear", color="auto", fill="F4F3EE"))
    for style in (code, add("Verbatim Char", WD_STYLE_TYPE.CHARACTER)):
        style.font.name, style.font.size = "Courier New", Pt(9.5)
    link = add("Hyperlink", WD_STYLE_TYPE.CHARACTER, builtin=True)
    link.font.underline, link.font.color.rgb = True, RGBColor(0x22, 0x65, 0x5B)
    cell = add("Table Text").paragraph_format
    cell.space_before = cell.space_after = Pt(3)
    add("toc 1", builtin=True)
    add("toc 2", builtin=True).paragraph_format.left_indent = INDENT
    return file


def new_numbering(file: WordFile, *, ordered: bool, start: int) -> int:
    """Each numbered list needs its own, or it would go on counting from the list before."""
    numbering = file.part.numbering_part.element
    levels = [
        element(
            "lvl",
            element("start", val=start),
            element("numFmt", val="decimal" if ordered else "bullet"),
            element("lvlText", val=f"%{level + 1}." if ordered else "•◦▪"[level % 3]),
            element("pPr", element("ind", left=INDENT.twips * (level + 1), hanging=360)),
            ilvl=level,
        )
        for level in range(DEEPEST_LEVEL + 1)
    ]
    definition_id = len(numbering)
    # Word ignores a definition that stands after the first use of any.
    numbering.find(qn("w:num")).addprevious(element("abstractNum", *levels, abstractNumId=definition_id))
    return int(numbering.add_num(definition_id).numId)
