"""What a Word file's styles mean. pandoc follows neither their inheritance nor their outline levels, and takes any
indented paragraph for a quotation. So each paragraph and run is given one of the few styles that it reads rightly."""

import re
from functools import cache

from lxml import etree

from cocreate.documents.converters import word_xml
from cocreate.documents.converters.archives import Element
from cocreate.documents.converters.word_xml import W
from cocreate.documents.importing.conversion import ANCHOR, RESERVED, Conversion
from cocreate.documents.importing.readers.archive import replace, whole_number
from cocreate.documents.importing.readers.docx.elements import (
    VAL,
    add,
    is_on,
    text_element,
    text_in,
    value_of,
)

QUOTE, CODE, INLINE_CODE = "Quote", "SourceCode", "VerbatimChar"
QUOTE_DEPTHS = {QUOTE: 1, "Quote2": 2, "Quote3": 3}
# The names that Word, LibreOffice and pandoc use, in lower case and without spaces.
PARAGRAPH_STYLES = {
    "title": "Heading1",
    **{f"heading{level}": f"Heading{min(level, 6)}" for level in range(1, 10)},
    **dict.fromkeys(["quote", "intensequote", "blocktext", "footnoteblocktext"], QUOTE),
    **dict.fromkeys(["quotations", "blockquotation", "blockquote"], QUOTE),
    "blocktext2": "Quote2",
    "blocktext3": "Quote3",
    **dict.fromkeys(["sourcecode", "preformattedtext", "htmlpreformatted", "code"], CODE),
}
RUN_STYLES = {
    **dict.fromkeys(["emphasis", "subtleemphasis", "intenseemphasis"], "i"),
    **dict.fromkeys(["strong", "strongemphasis"], "b"),
    **dict.fromkeys(["verbatimchar", "sourcetext", "htmlcode"], "code"),
}
KNOWN = {
    **{f"Heading{level}": f"heading {level}" for level in range(1, 7)},
    CODE: "Source Code",
    INLINE_CODE: "Verbatim Char",
}
MOST_ANCESTORS = 20
# In these an m is a μ, or a þ a ticked box. pandoc has a table for each.
SYMBOL_FONTS = re.compile(r"(symbol|wingdings(?: [23])?|webdings)(?: ?mt)?", re.IGNORECASE)
# Few fonts have the characters that it gives for these.
WINGDINGS = {0xFE: "☑", 0xFD: "☒", 0x78: "☒", 0xA8: "☐", 0x6F: "☐", 0xFB: "✘", 0xDF: "←", 0xE0: "→"}
# Word stores a symbol under its own code, or under that plus this.
PRIVATE = 0xF000
Properties = dict[str, str]


def known_styles() -> Element:
    styles = etree.Element(W + "styles", nsmap={"w": W[1:-1]})
    for key, name in KNOWN.items():
        kind = "character" if key == INLINE_CODE else "paragraph"
        styles.append(word_xml.element("style", word_xml.element("name", val=name), styleId=key, type=kind))
    return styles


def name_of(style: Element) -> str:
    return re.sub(r"[ _]|,.*", "", (value_of(style, "name") or style.get(W + "styleId", "")).lower())


def _run_properties(element: Element | None) -> Properties:
    found = {} if element is None else {each.tag.removeprefix(W): each.get(VAL, "") for each in element}
    if "rFonts" in found:
        fonts = element.find(W + "rFonts")  # type: ignore[union-attr]
        if font := fonts.get(W + "ascii") or fonts.get(W + "hAnsi") or fonts.get(W + "asciiTheme"):
            found["font"] = font
    return found


class Styles:
    def __init__(self, part: Element | None) -> None:
        self.styles = (
            {} if part is None else {style.get(W + "styleId"): style for style in part.iter(W + "style")}
        )
        self.chain = cache(self._chain)
        self.kind_of = cache(self._kind_of)
        self.run_properties = cache(self._run_properties)

    def _chain(self, key: str | None) -> list[Element]:
        """The style, and then those that it is based on."""
        chain: list[Element] = []
        if key and key not in self.styles:
            return [word_xml.element("style", styleId=key)]
        while key in self.styles and len(chain) < MOST_ANCESTORS:
            chain.append(self.styles[key])
            key = value_of(chain[-1], "basedOn")
        return chain

    def holders(self, paragraph: Element) -> list[Element]:
        """Everything that may hold a property of the paragraph, the strongest first."""
        return [paragraph, *self.chain(value_of(paragraph, "pPr", "pStyle"))]

    def _kind_of(self, key: str | None) -> str:
        for style in self.chain(key):
            if name_of(style) in PARAGRAPH_STYLES:
                return PARAGRAPH_STYLES[name_of(style)]
            if name_of(style) in ("subtitle", "author", "date", "tocheading", "contentsheading"):
                break
            if (level := value_of(style, "pPr", "outlineLvl")) is not None:
                return _heading(level)
        return ""

    def kind(self, paragraph: Element) -> str:
        """One of the known styles, or ""."""
        kind = self.kind_of(value_of(paragraph, "pPr", "pStyle"))
        return kind or _heading(value_of(paragraph, "pPr", "outlineLvl") or "9")

    def _run_properties(self, paragraph_style: str | None, run_style: str | None) -> Properties:
        found: Properties = {}
        for style in reversed(self.chain(paragraph_style)):
            found |= _run_properties(style.find(W + "rPr"))
        # That a heading is bold, or a quotation in italics, is their look and no emphasis.
        found = {name: found[name] for name in ("font", "vanish", "strike", "dstrike") if name in found}
        for style in reversed(self.chain(run_style)):
            if name_of(style) in RUN_STYLES:
                found[RUN_STYLES[name_of(style)]] = ""
            own = _run_properties(style.find(W + "rPr"))
            found |= {name: value for name, value in own.items() if name not in ("u", "color")}
        return found

    def simplify_runs(self, paragraph: Element, conversion: Conversion) -> None:
        paragraph_style = value_of(paragraph, "pPr", "pStyle")
        is_code = self.kind_of(paragraph_style) == CODE
        for run in list(paragraph.iter(W + "r")):
            old = run.find(W + "rPr")
            own = _run_properties(old)
            found = self.run_properties(paragraph_style, own.get("rStyle")) | own
            if old is not None:
                run.remove(old)
            if abs(raised := whole_number(found.get("position"))) > 3 and _stands_in_a_word(run):
                found["vertAlign"] = "superscript" if raised > 0 else "subscript"
            if is_on(found.get("vanish")) and not ANCHOR.match(text := text_in(run)):
                if text.strip():
                    conversion.lost_hidden_text()
                replace(run)
            elif "webHidden" in found and re.fullmatch("[0-9ivxl]+", text_in(run)):
                # A page number in the table of contents.
                replace(run)
            elif found and not is_code:
                is_coloured = own.get("color", "auto") not in ("auto", "000000")
                is_marked = is_coloured or is_on(own.get("u")) or is_on(own.get("highlight"))
                if is_marked and run.getparent().tag != W + "hyperlink":
                    conversion.lost_formatting()
                run.insert(0, _simplified(found))
            _spell_symbols(run, found.get("font", ""))


def _stands_in_a_word(run: Element) -> bool:
    """Whole lines and drop caps are also moved up or down, but only to line them up."""
    before = run.getprevious()
    return (
        before is not None
        and text_in(before)[-1:].isalnum()
        and bool(re.fullmatch(r"[\w.,+−-]{1,8}", text_in(run), re.ASCII))
    )


def _simplified(found: Properties) -> Element:
    properties = word_xml.element("rPr")
    if "code" in found:
        add(properties, "rStyle", INLINE_CODE)
    for name, sources in (("b", "b"), ("i", "i"), ("strike", "strike dstrike")):
        if any(is_on(found.get(source)) for source in sources.split()):
            add(properties, name)
    if found.get("vertAlign") in ("superscript", "subscript"):
        add(properties, "vertAlign", found["vertAlign"])
    return properties


def _heading(outline_level: str) -> str:
    level = whole_number(outline_level, 9)
    return f"Heading{min(level + 1, 6)}" if 0 <= level < 9 else ""


def _spell_symbols(run: Element, font: str) -> None:
    """Leaves each as plain text, or as a `sym` that pandoc knows."""
    for element in list(run):
        if element.tag == W + "sym" and re.fullmatch("[0-9A-Fa-f]{1,4}", code := element.get(W + "char", "")):
            replace(element, [_symbol(RESERVED.sub(" ", chr(int(code, 16))), element.get(W + "font", font))])
        elif element.tag == W + "t" and SYMBOL_FONTS.fullmatch(font):
            replace(element, [_symbol(each, font) for each in element.text or ""])


def _symbol(character: str, font: str) -> Element:
    code = ord(character)
    own = code - PRIVATE if PRIVATE <= code <= PRIVATE + 0xFF else code
    known = SYMBOL_FONTS.fullmatch(font)
    name = known[1].title() if known else ""
    if name == "Wingdings" and own in WINGDINGS:
        return text_element(WINGDINGS[own])
    if not (name and 0x20 < own <= 0xFF):
        is_text = own >= 0x20 and not 0xD800 <= own <= 0xDFFF and own < 0xFFFE
        return text_element(chr(own) if is_text else " ")
    return word_xml.element("sym", font=name, char=f"{PRIVATE + own:04X}")
