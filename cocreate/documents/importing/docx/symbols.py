"""Characters in a font of symbols, where an m is a μ and a þ a ticked box."""

import re

from lxml import etree

from cocreate.documents.importing.archives import Element, replace
from cocreate.documents.importing.conversion import RESERVED
from cocreate.documents.importing.docx.names import W, text_element

# pandoc has a table for each.
FONTS = re.compile(r"(symbol|wingdings(?: [23])?|webdings)(?: ?mt)?", re.IGNORECASE)
# Few fonts have the characters that it gives for these.
WINGDINGS = {0xFE: "☑", 0xFD: "☒", 0x78: "☒", 0xA8: "☐", 0x6F: "☐", 0xFB: "✘", 0xDF: "←", 0xE0: "→"}
# Word stores a symbol under its own code, or under that plus this.
PRIVATE = 0xF000


def spell_symbols(run: Element, font: str) -> None:
    """Leaves each as plain text, or as a `sym` that pandoc knows."""
    for element in list(run):
        if element.tag == W + "sym" and re.fullmatch("[0-9A-Fa-f]{1,4}", code := element.get(W + "char", "")):
            replace(element, [_symbol(RESERVED.sub(" ", chr(int(code, 16))), element.get(W + "font", font))])
        elif element.tag == W + "t" and FONTS.fullmatch(font):
            replace(element, [_symbol(each, font) for each in element.text or ""])


def _symbol(character: str, font: str) -> Element:
    code = ord(character)
    own = code - PRIVATE if PRIVATE <= code <= PRIVATE + 0xFF else code
    known = FONTS.fullmatch(font)
    name = known[1].title() if known else ""
    if name == "Wingdings" and own in WINGDINGS:
        return text_element(WINGDINGS[own])
    if not (name and 0x20 < own <= 0xFF):
        is_text = own >= 0x20 and not 0xD800 <= own <= 0xDFFF and own < 0xFFFE
        return text_element(chr(own) if is_text else " ")
    return etree.Element(W + "sym", {W + "font": name, W + "char": f"{PRIVATE + own:04X}"})
