"""Reading the elements of a Word file's text, and making the few that the reader adds."""

from lxml import etree

from cocreate.documents.converters import word_xml
from cocreate.documents.converters.archives import Element
from cocreate.documents.converters.word_xml import M, W
from cocreate.documents.importing.conversion import ANCHOR

VAL = W + "val"
OFF = ("0", "false", "off", "none")
DRAWINGS = (W + "drawing", W + "pict", W + "object")
NOT_TEXT = (*DRAWINGS, M + "oMath", W + "sym", W + "footnoteReference", W + "endnoteReference")


def value_of(element: Element | None, *path: str) -> str | None:
    """The `val` of a descendant. It is "" if that has none."""
    found = None if element is None else element.find("/".join(W + name for name in path))
    return None if found is None else str(found.get(VAL, ""))


def is_on(value: str | None) -> bool:
    return value is not None and value not in OFF


def add(parent: Element, name: str, value: str | None = None) -> Element:
    return etree.SubElement(parent, W + name, {} if value is None else {VAL: value})


def text_element(text: str) -> Element:
    element = etree.Element(W + "t", {"{http://www.w3.org/XML/1998/namespace}space": "preserve"})
    element.text = text
    return element


def run_of(text: str) -> Element:
    return word_xml.element("r", text_element(text))


def paragraph_of(text: str) -> Element:
    return word_xml.element("p", run_of(text))


def prepend(paragraph: Element, runs: list[Element]) -> None:
    start = int(len(paragraph) > 0 and paragraph[0].tag == W + "pPr")
    paragraph[start:start] = runs


def content_of(paragraph: Element) -> list[Element]:
    return [child for child in paragraph if child.tag != W + "pPr"]


def text_in(element: Element) -> str:
    parts = element.iter(W + "t", W + "br", W + "cr", W + "noBreakHyphen")
    return "".join(
        each.text or "" if each.tag == W + "t" else "-" if "Hyphen" in each.tag else "\n" for each in parts
    )


def has_content(element: Element) -> bool:
    """Anchors and spaces are none."""
    return next(element.iter(*NOT_TEXT), None) is not None or any(
        ANCHOR.sub("", text.text or "").strip() for text in element.iter(W + "t")
    )
