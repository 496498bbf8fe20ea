"""A manuscript as a Word file."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import count

from django.template.loader import render_to_string

from cocreate.documents.converters.archives import (
    DUBLIN_CORE,
    Element,
    Parts,
    editing,
    set_dates,
    set_text,
    unzipped,
    zipped,
)
from cocreate.documents.converters.pandoc_tree import Node, attributes, node
from cocreate.documents.converters.word_xml import MC, W15, W, child, element
from cocreate.documents.exporting.blocks import WordComment
from cocreate.documents.exporting.tree import Tree, clean, opens_chapter, styled, title_page, words
from cocreate.documents.exporting.writers.docx import blocks, tracked_changes
from cocreate.documents.exporting.writers.docx.blocks import Lists
from cocreate.documents.exporting.writers.docx.styles import reference_file
from cocreate.documents.models import ExportSettings

# The settings that follow `compat` in a Word file.
AFTER_COMPAT = (
    "docVars rsids attachedSchema themeFontLang clrSchemeMapping doNotIncludeSubdocsInStats"
    " doNotAutoCompressPictures shapeDefaults decimalSymbol listSeparator"
)
FOR_WORD_ALONE = (
    f'<w:r><mc:AlternateContent xmlns:mc="{MC[1:-1]}" xmlns:w15="{W15[1:-1]}">'
    '<mc:Choice Requires="w15">{}</mc:Choice><mc:Fallback/></mc:AlternateContent></w:r>'
)


def to_docx(
    tree: Tree,
    settings: ExportSettings,
    properties: Mapping[str, str] | None = None,
    notes: Sequence[WordComment] = (),
) -> bytes:
    manuscript = tree.manuscript
    tree.style_figures_and_tables()
    if manuscript.book:
        tree.blocks = [*_front_pages(tree, settings), *(_with_page_break(each) for each in tree.blocks)]
    tree.rewrite(_for_word)
    tree.rewrite(tracked_changes.block_change)
    tree.rewrite(blocks.mark_quotes_and_code)
    tree.rewrite((lists := Lists()).mark)
    tree.use_placeholders()
    files = {"styles.docx": reference_file(manuscript, settings)}
    arguments = ["--to=docx+empty_paragraphs", "--reference-doc=styles.docx"]
    parts = unzipped(tree.write(*arguments, files=files, lang=settings.language))
    tree.pictures.put_back(parts)
    numbers = count(1_000_000)
    for name in ("word/document.xml", "word/footnotes.xml"):
        with editing(parts, name) as root:
            tracked_changes.finish_changes(root, numbers)
            lists.apply(root)
            blocks.name_fences(root, numbers)
            _finish_layout(root)
            _close_title_page(root)
            _add_page_references(root)
    lists.define(parts)
    if notes:
        tracked_changes.thread_comments(parts, notes)
    _set_properties(parts, manuscript.title, settings.author, properties or {})
    set_dates(parts, "docProps/core.xml")
    _leave_compatibility_mode(parts)
    return zipped(parts)


def _raw(xml: str) -> Node:
    return node("RawInline", ["openxml", xml])


def _field_part(kind: str, instruction: str = "") -> Node:
    """For Word alone. LibreOffice works out the page numbers by itself, but not inside this field."""
    parts = [f'<w:fldChar w:fldCharType="{kind}"/>']
    if kind == "begin":
        parts = [
            '<w:fldChar w:fldCharType="begin" w:dirty="true"/>',
            f'<w:instrText xml:space="preserve">{instruction}</w:instrText>',
            '<w:fldChar w:fldCharType="separate"/>',
        ]
    return _raw("".join(FOR_WORD_ALONE.format(each) for each in parts))


def _front_pages(tree: Tree, settings: ExportSettings) -> list[Node]:
    """Only a word processor knows where its pages break, so it fills in the numbers of the contents."""
    manuscript = tree.manuscript
    pages = title_page(tree, settings)
    if settings.cover:
        pages[1]["c"][1][0]["c"].append(_raw("<w:pageBreakBefore/>"))
    pages[-1]["c"][1][0]["c"].append(_raw("<w:sectPr/>"))
    entries = [
        [node("Link", [attributes(), [*words(text), _raw("<w:r><w:tab/></w:r>")], [f"#{anchor}", ""]])]
        for _, text, anchor in manuscript.contents
    ]
    if not entries:
        return pages
    entries[0].insert(0, _field_part("begin", r'TOC \o "1-2" \h \z \u'))
    entries[-1].append(_field_part("end"))
    heading = node("Para", [*words(manuscript.contents_title), _raw("<w:pageBreakBefore/>")])
    levels = (each.level for each in manuscript.contents)
    lines = (
        styled(f"toc {level}", node("Para", entry)) for level, entry in zip(levels, entries, strict=True)
    )
    return [*pages, styled("TOC Heading", heading), *lines]


def _with_page_break(block: Node) -> Node:
    if opens_chapter(block):
        block["c"][2].append(_raw("<w:pageBreakBefore/>"))
    return block


def _for_word(each: Node) -> list[Node] | None:
    match each["t"]:
        case "Header":
            # On the heading itself, pandoc would stretch the bookmark over the whole section.
            level, (anchor, _, _), content = each["c"]
            bookmark = node("Span", [attributes(identifier=anchor), content])
            return [node("Header", [level, attributes(), [bookmark]])]
        case "HorizontalRule":
            return [styled("Scene Break", node("Para", [_raw("<w:pBdr/>")]))]
        case "Div" if each["c"][0] == attributes(custom_style="Scene Break"):
            each["c"][1][0]["c"].append(_raw("<w:pBdr/>"))
        case "Para" if not each["c"]:
            return []
    return None


def _finish_layout(root: Element) -> None:
    """Moves the properties that were written inside a paragraph to their place."""
    for marker in list(root.iter(W + "pageBreakBefore", W + "pBdr")):
        properties = child(next(marker.iterancestors(W + "p")), "pPr")
        marker.getparent().remove(marker)
        if marker.tag == W + "pBdr":
            # Not by the style alone, since this is how other programs know a rule.
            line = element("bottom", val="single", sz=6, space=1, color="888888")
            child(properties, "pBdr", after="pStyle numPr").append(line)
        else:
            child(properties, "pageBreakBefore", after="pStyle")
    for shape in root.iter("{*}inline"):
        # LibreOffice pads a picture that does not state its margins.
        shape.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
    for table in root.iter(W + "tbl"):
        following = table.getnext()
        style = None if following is None else following.find(f"{W}pPr/{W}pStyle")
        if style is not None and style.get(W + "val") in ("BodyText", "FirstParagraph", "Compact"):
            child(style.getparent(), "spacing", before="ind jc rPr").set(W + "before", "240")


def _add_page_references(root: Element) -> None:
    """Only here are the bookmarks' names known, since pandoc changes those that Word would refuse."""
    for link in root.iterfind(f"{W}body/{W}p/{W}hyperlink[@{W}anchor]"):
        if len(link) and link[-1].find(W + "tab") is not None:
            link.append(element("fldSimple", element("r"), instr=rf"PAGEREF {link.get(W + 'anchor')} \h"))


def _close_title_page(root: Element) -> None:
    """It becomes a section of its own, which has no page number."""
    if (marker := root.find(f"{W}body/{W}p/{W}sectPr")) is not None:
        page = root.find(f"{W}body/{W}sectPr")
        marker.extend(deepcopy(each) for each in page if each.tag in (W + "pgSz", W + "pgMar"))
        child(marker.getparent(), "pPr").append(marker)


def _set_properties(parts: Parts, title: str, author: str, properties: Mapping[str, str]) -> None:
    """Not as pandoc's metadata, which would print the title, and keep the properties of a template."""
    with editing(parts, "docProps/core.xml") as core:
        set_text(core, DUBLIN_CORE + "title", clean(title))
        set_text(core, DUBLIN_CORE + "creator", clean(author))
    custom = render_to_string("files/word_properties.xml", {"properties": properties})
    parts["docProps/custom.xml"] = custom.encode()


def _leave_compatibility_mode(parts: Parts) -> None:
    with editing(parts, "word/settings.xml") as settings:
        if (maths := settings.find("{*}mathPr")) is not None and settings.find(W + "compat") is None:
            first = next(settings.iterchildren(W + "docVars", W + "rsids"), maths)
            first.addprevious(element("compat"))
        compat = child(settings, "compat", before=AFTER_COMPAT)
        compat[:] = [each for each in compat if each.get(W + "name") != "compatibilityMode"]
        uri = "http://schemas.microsoft.com/office/word"
        compat.append(element("compatSetting", name="compatibilityMode", uri=uri, val=15))
