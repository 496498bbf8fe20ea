"""The parts of a Word file, and the drawings and other files that its text refers to."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from django.utils.translation import gettext as _

from cocreate.documents.converters.archives import Element
from cocreate.documents.converters.pandoc_tree import Node, node
from cocreate.documents.converters.word_xml import MC, R, W
from cocreate.documents.importing.conversion import Conversion, image
from cocreate.documents.importing.readers.archive import Archive, replace, resolve_path
from cocreate.documents.importing.readers.docx.elements import DRAWINGS, paragraph_of, text_element

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
OFFICE = "{urn:schemas-microsoft-com:office:office}"
RULE = node("HorizontalRule")


class Relationship(NamedTuple):
    kind: str
    # A member of the archive, unless it is external.
    target: str
    is_external: bool


def relationships_of(archive: Archive, name: str) -> dict[str, Relationship]:
    listing = archive.xml(resolve_path(name, f"_rels/{name.rpartition('/')[2]}.rels"))
    found = {}
    for each in [] if listing is None else listing:
        target, is_external = each.get("Target", ""), each.get("TargetMode") == "External"
        kind = each.get("Type", "").rpartition("/")[2]
        found[each.get("Id")] = Relationship(
            kind, target if is_external else resolve_path(name, target), is_external
        )
    return found


def choose_alternatives(part: Element) -> None:
    """Word writes a text box twice, and an emoji as a code with its character as the fallback."""
    for alternatives in reversed(list(part.iter(MC + "AlternateContent"))):
        choice, fallback = alternatives.find(MC + "Choice"), alternatives.find(MC + "Fallback")
        readable = (W + "t", W + "delText", A + "blip", "{*}oMath", "{*}relIds")
        is_readable = choice is not None and next(choice.iter(*readable), None) is not None
        chosen = choice if is_readable or fallback is None or not len(fallback) else fallback
        replace(alternatives, [] if chosen is None else chosen)


class References:
    """Replaces what one part refers to, so that pandoc gets no relationship to follow."""

    def __init__(
        self, archive: Archive, name: str, conversion: Conversion, read_chunk: Callable[[bytes], list[Node]]
    ) -> None:
        self.archive, self.conversion, self.read_chunk = archive, conversion, read_chunk
        self.relationships = relationships_of(archive, name)
        self.words_in = cache(self._words_in)

    def _member(self, key: str | None) -> str:
        found = self.relationships.get(key or "")
        return found.target if found and not found.is_external else ""

    def resolve(self, part: Element) -> None:
        for link in part.iter(W + "hyperlink"):
            place = link.attrib.pop(W + "anchor", "")
            if found := self.relationships.get(link.attrib.pop(R + "id", "")):
                link.set(W + "anchor", self.conversion.count_text(found.target + (place and f"#{place}")))
            else:
                link.set(W + "anchor", place)
        for chunk in list(part.iter(W + "altChunk")):
            blocks = self.read_chunk(self.archive.get(self._member(chunk.get(R + "id"))) or b"")
            text = self.conversion.placeholder(node("Div", [[], blocks])) if blocks else ""
            replace(chunk, [paragraph_of(text or self.conversion.lost_object())])
        for drawing in reversed(list(part.iter(*DRAWINGS))):
            self._replace_drawing(drawing)

    def _replace_drawing(self, drawing: Element) -> None:
        """Its pictures stay in the line, and its words follow the paragraph."""
        blocks = [block for box in drawing.iter("{*}txbxContent") for block in box]
        blocks += (
            paragraph_of(each.get("string", "")) for each in drawing.iter("{*}textpath") if each.get("string")
        )
        blocks += (
            paragraph_of("".join(each.itertext(A + "t"))) for each in drawing.iterfind(f".//{A}p[{A}r]")
        )
        for diagram in drawing.iter("{*}relIds"):
            blocks += map(paragraph_of, self.words_in(self._member(diagram.get(R + "dm"))))
        if any(each.get(OFFICE + "hr") for each in drawing):
            blocks.append(paragraph_of(self.conversion.placeholder(RULE)))
        text = "".join(self._picture(each, drawing) for each in drawing.iter(A + "blip", "{*}imagedata"))
        is_line = any(
            each.get("prst") in ("line", "straightConnector1") for each in drawing.iter(A + "prstGeom")
        )
        if not (text or blocks or is_line):
            text = self.conversion.lost_object()
        if (paragraph := next(drawing.iterancestors(W + "p"), None)) is not None:
            for block in reversed(blocks):
                paragraph.addnext(block)
        replace(drawing, [text_element(text)])

    def _picture(self, picture: Element, drawing: Element) -> str:
        key = picture.get(R + "embed") or picture.get(R + "id") or picture.get(R + "link")
        if not key:
            return ""
        about = next(drawing.iter("{*}docPr"), picture.getparent())
        description = about.get("descr") or about.get("alt") or ""
        if (found := self.relationships.get(key)) and found.is_external and found.target.startswith("http"):
            return self.conversion.placeholder(image(found.target, description))
        return self.conversion.picture(self.archive.get(self._member(key)) or b"", description)

    def _words_in(self, name: str) -> list[str]:
        """Of SmartArt."""
        data = self.archive.xml(name)
        lines = [] if data is None else ["".join(each.itertext(A + "t")) for each in data.iter(A + "p")]
        if not (paragraphs := [node("Para", [node("Str", line)]) for line in lines if line.strip()]):
            return []
        self.conversion.warn(_("A SmartArt diagram came in as its words alone."))
        return [self.conversion.placeholder(*paragraphs)]
