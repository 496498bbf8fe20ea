"""Word's XML: its namespaces, making its elements, and adding parts to a file."""

from lxml import etree

from cocreate.documents.converters.archives import Element, Parts, editing

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
W15 = "{http://schemas.microsoft.com/office/word/2012/wordml}"
MC = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml"


def element(name: str, /, *children: Element, **attributes: object) -> Element:
    made = etree.Element(W + name, {W + key: str(value) for key, value in attributes.items()})
    made.extend(children)
    return made


def child(parent: Element, name: str, *, after: str = "", before: str = "") -> Element:
    """Added if there is none. Word refuses a file whose elements are out of order.

    So it goes last but before those named in `before`, or without any, first but after those in `after`.
    """
    if (found := parent.find(W + name)) is not None:
        return found
    neighbours = {W + each for each in (before or after).split()}
    places = [index for index, each in enumerate(parent) if each.tag in neighbours]
    parent.insert(
        min(places, default=len(parent)) if before else max(places, default=-1) + 1, found := element(name)
    )
    return found


def add_part(parts: Parts, kind: str, relationship: str, content: bytes) -> str:
    """Gives the id by which the document refers to it."""
    name, identifier = f"{kind}.xml", f"rId-{kind}"
    parts[f"word/{name}"] = content
    with editing(parts, "[Content_Types].xml") as types:
        about = {"PartName": f"/word/{name}", "ContentType": CONTENT_TYPE.format(kind.rstrip("1"))}
        etree.SubElement(types, types.tag.replace("}Types", "}Override"), about)
    with editing(parts, "word/_rels/document.xml.rels") as links:
        etree.SubElement(links, links.tag.removesuffix("s"), Id=identifier, Type=relationship, Target=name)
    return identifier
