"""Lists, quotations and code in a Word file: what pandoc writes too slowly, or in a form that does not come back."""

from collections.abc import Iterator

from cocreate.documents.converters.archives import Element, Parts, editing
from cocreate.documents.converters.pandoc_tree import Node, attributes, items_of, node
from cocreate.documents.converters.word_xml import W, element
from cocreate.documents.exporting.tree import DEEPEST_LIST, styled

LISTS = ("BulletList", "OrderedList")
# Above the ids that pandoc and a template use.
FIRST_ID, FIRST_KIND = 2000, 1_000_000
SECOND, THIRD = "Block Text 2", "Block Text 3"
# Of a language's name in bytes, since that of a bookmark has at most 40 characters.
LONGEST_LANGUAGE = 13


class Lists:
    """Numbers the lists. pandoc's own way costs the square of their number."""

    def __init__(self) -> None:
        # The first number of each numbering. None is for bullets, which all lists can share.
        self.starts: list[int | None] = [None]

    def mark(self, each: Node) -> list[Node] | None:
        """pandoc gives all lists of the style `Example` one numbering. A marker before each item names its own."""
        if each["t"] not in LISTS:
            return None
        items, number = items_of(each), 0
        if each["t"] == "OrderedList":
            number = len(self.starts)
            self.starts.append(each["c"][0][0])
        marker = node("RawBlock", ["openxml", f'<item list="{FIRST_ID + number}"/>'])
        # An item that opens with a list needs a paragraph for its own bullet.
        blank = node("Plain", [node("Str", "")])
        marked = [[marker, *([blank] if not item or item[0]["t"] in LISTS else []), *item] for item in items]
        return [node("OrderedList", [[1, node("Example"), node("Period")], marked])]

    def apply(self, root: Element) -> None:
        for marker in list(root.iter("item")):
            following = marker.getnext()
            if following is not None and (number := following.find(f"{W}pPr/{W}numPr/{W}numId")) is not None:
                number.set(W + "val", marker.get("list"))
            marker.getparent().remove(marker)

    def define(self, parts: Parts) -> None:
        kinds = {start: FIRST_KIND + index for index, start in enumerate(dict.fromkeys(self.starts))}
        with editing(parts, "word/numbering.xml") as numbering:
            # Word ignores a definition that stands after the first use of any.
            first_use = numbering.find(W + "num")
            for start, identifier in kinds.items():
                levels = (_level(level, start) for level in range(DEEPEST_LIST))
                first_use.addprevious(element("abstractNum", *levels, abstractNumId=identifier))
            for identifier, start in enumerate(self.starts, FIRST_ID):
                # Or it would go on counting from the list before.
                restarts = (
                    element("lvlOverride", element("startOverride", val=start), ilvl=level)
                    for level in range(0 if start is None else DEEPEST_LIST)
                )
                kind = element("abstractNumId", val=kinds[start])
                first_use.addprevious(element("num", kind, *restarts, numId=identifier))


def _level(level: int, start: int | None) -> Element:
    return element(
        "lvl",
        element("start", val=1 if start is None else start),
        element("numFmt", val="bullet" if start is None else "decimal"),
        element("lvlText", val="•◦▪"[level % 3] if start is None else f"%{level + 1}."),
        element("pPr", element("ind", left=720 * (level + 1), hanging=360)),
        ilvl=level,
    )


def mark_quotes_and_code(each: Node) -> list[Node] | None:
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
