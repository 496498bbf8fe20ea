"""Numbers the lists of a Word file. pandoc's own way costs the square of their number."""

from cocreate.documents.exporting.archives import Element, Parts, editing
from cocreate.documents.exporting.tree import DEEPEST_LIST, Node, node
from cocreate.documents.exporting.word_xml import W, element

LISTS = ("BulletList", "OrderedList")
# Above the ids that pandoc and a template use.
FIRST_ID, FIRST_KIND = 2000, 1_000_000


class Lists:
    def __init__(self) -> None:
        # The first number of each numbering. None is for bullets, which all lists can share.
        self.starts: list[int | None] = [None]

    def mark(self, each: Node) -> list[Node] | None:
        """pandoc gives all lists of the style `Example` one numbering. A marker before each item names its own."""
        if each["t"] not in LISTS:
            return None
        items, number = each["c"], 0
        if each["t"] == "OrderedList":
            items, number = each["c"][1], len(self.starts)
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
