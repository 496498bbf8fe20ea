"""What pandoc does not write of quotations and code, and a Word file needs to come back as it left."""

from collections.abc import Iterator

from cocreate.documents.exporting.archives import Element
from cocreate.documents.exporting.tree import Node, attributes, node, styled
from cocreate.documents.exporting.word_xml import W, element

SECOND, THIRD = "Block Text 2", "Block Text 3"
# Of a language's name in bytes, since that of a bookmark has at most 40 characters.
LONGEST_LANGUAGE = 13


def mark(each: Node) -> list[Node] | None:
    if each["t"] == "BlockQuote":
        return [node("BlockQuote", _quoted(each["c"]))]
    if each["t"] == "CodeBlock":
        language = "".join(each["c"][0][1][:1]).encode()
        digits = language.hex() if len(language) <= LONGEST_LANGUAGE else ""
        return [each, node("RawBlock", ["openxml", f'<fence language="{digits}"/>'])]
    return None


def _quoted(blocks: list[Node]) -> list[Node]:
    """pandoc gives a quotation's style to no item of a tight list, and one style to every depth."""
    quoted = []
    for block in blocks:
        match block["t"]:
            case "Plain":
                block = node("Para", block["c"])
            case "BulletList":
                block = node("BulletList", list(map(_quoted, block["c"])))
            case "OrderedList":
                block = node("OrderedList", [block["c"][0], list(map(_quoted, block["c"][1]))])
            case "BlockQuote":
                block = styled(SECOND, *_quoted(block["c"]))
            case "Div" if block["c"][0] == attributes(custom_style=SECOND):
                block = styled(THIRD, *block["c"][1])
        quoted.append(block)
    return quoted


def name_fences(root: Element, numbers: Iterator[int]) -> None:
    """Word shows no bookmark whose name begins with an underscore."""
    for marker in list(root.iter("fence")):
        code, number = marker.getprevious(), next(numbers)
        if code is not None and code.tag == W + "p":
            start = element("bookmarkStart", id=number, name=f"_Code{number}_{marker.get('language')}")
            code[1:1] = [start, element("bookmarkEnd", id=number)]
        marker.getparent().remove(marker)
