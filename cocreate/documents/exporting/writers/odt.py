"""A manuscript as an OpenDocument text."""

from collections.abc import Mapping

from django.template.loader import render_to_string
from lxml import etree

from cocreate.documents.converters.archives import (
    DUBLIN_CORE,
    Parts,
    editing,
    parsed,
    set_dates,
    set_text,
    stock_parts,
    unzipped,
    zipped,
)
from cocreate.documents.converters.pandoc_tree import node
from cocreate.documents.exporting.tree import Tree, clean, title_page
from cocreate.documents.models import ExportSettings

OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
META = "{urn:oasis:names:tc:opendocument:xmlns:meta:1.0}"
FORMAT = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}"
PAGES = {"a4": ("210mm", "297mm"), "letter": ("8.5in", "11in")}


def to_odt(tree: Tree, settings: ExportSettings, properties: Mapping[str, str] | None = None) -> bytes:
    manuscript = tree.manuscript
    tree.style_figures_and_tables()
    if manuscript.book:
        contents = clean(render_to_string("files/odt_contents.xml", {"manuscript": manuscript}))
        tree.blocks[:0] = [*title_page(tree, settings), node("RawBlock", ["opendocument", contents])]
    tree.use_placeholders()
    files = {"styles.odt": _reference_file(tree, settings)}
    language = settings.language or (manuscript.language if manuscript.language == "en" else "")
    parts = unzipped(tree.write("--to=odt", "--reference-doc=styles.odt", files=files, lang=language))
    tree.pictures.put_back(parts)
    _finish_content(parts)
    set_dates(parts, "meta.xml")
    with editing(parts, "meta.xml") as root:
        about = root.find(OFFICE + "meta")
        set_text(about, DUBLIN_CORE + "title", clean(manuscript.title))
        set_text(about, META + "initial-creator", clean(settings.author))
        for name, value in (properties or {}).items():
            etree.SubElement(about, META + "user-defined", {META + "name": name}).text = value
    return zipped(parts)


def _reference_file(tree: Tree, settings: ExportSettings) -> bytes:
    """pandoc's own, with our page and our styles in place of those of the same name."""
    width, height = PAGES[settings.paper]
    sizes = {1: 20, 2: 15, 3: 13, 4: 12, 5: 11, 6: 11}
    context = {"manuscript": tree.manuscript, "width": width, "height": height, "sizes": sizes}
    parts = stock_parts("reference.odt")
    with editing(parts, "styles.xml") as root:
        for group in parsed(render_to_string("files/odt_styles.xml", context)):
            stock = root.find(group.tag)
            names = {(each.tag, each.get(STYLE + "name")) for each in group}
            kept = [each for each in stock if (each.tag, each.get(STYLE + "name")) not in names]
            stock[:] = [*kept, *group]
    return zipped(parts, compress=False)


def _finish_content(parts: Parts) -> None:
    with editing(parts, "content.xml") as root:
        # LibreOffice reads a list's first number from its first item.
        for numbered in root.iter(TEXT + "list"):
            if start := numbered.attrib.pop(TEXT + "start-value", None):
                numbered[0].set(TEXT + "start-value", start)
        # pandoc writes the look of a table into the content, where no style reaches it.
        for cell in root.iter(STYLE + "table-cell-properties"):
            cell.attrib.update({FORMAT + "border": "0.5pt solid #bbbbbb", FORMAT + "padding": "1.5mm"})
            if "Header" in cell.getparent().get(STYLE + "name"):
                cell.set(FORMAT + "background-color", "#f4f3ee")
        for table in root.iter(STYLE + "table-properties"):
            table.attrib.update({FORMAT + "margin-top": "3mm", FORMAT + "margin-bottom": "4mm"})
