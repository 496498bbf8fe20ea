"""Reading and rearranging pandoc's tree. pandoc-types' `Text.Pandoc.Definition` describes its nodes."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from cocreate.documents.importing.conversion import ANCHOR, PLACEHOLDER, RESERVED, Conversion, Node

WIDEST_SPAN = 50
BLOCKS = {"Para", "Plain", "Header", "Div", "HorizontalRule", "ListItem", "InQuote", "CodeBlock"}
# Its attributes, alignment, rows, columns and blocks.
Cell = list[Any]


def nodes_in(tree: Any, *kinds: str) -> Iterator[Node]:
    """In the order of the text."""
    pending = [tree]
    while pending:
        part = pending.pop()
        if isinstance(part, list):
            pending += reversed(part)
        elif isinstance(part, dict):
            if part.get("t") in kinds:
                yield part
            pending.append(part.get("c"))


def plain_text(tree: Any) -> str:
    words = (
        node["c"] if node["t"] == "Str" else node["c"][1] if node["t"] in ("Code", "Math") else " "
        for node in nodes_in(tree, "Str", "Code", "Math", "Space", "SoftBreak", "LineBreak", "Para")
    )
    return " ".join(RESERVED.sub("", "".join(words)).split())


def embedded_blocks(block: Node, conversion: Conversion) -> list[Node] | None:
    """Those that a paragraph stands for."""
    if block["t"] not in ("Para", "Plain") or [each["t"] for each in block["c"][:2]] != ["Str"]:
        return None
    found = PLACEHOLDER.fullmatch(block["c"][0]["c"])
    nodes = conversion.nodes_of(found[1]) if found else []
    return nodes if nodes and nodes[0]["t"] in BLOCKS else None


def nested(blocks: Iterable[Node]) -> list[Node]:
    """In Word, a list or a quotation is a row of paragraphs. Each block that follows a `ListItem` or an `InQuote`
    goes into one here. It takes further such markers along, for when the inside is nested in its turn."""
    result: list[Node] = []
    open_lists: dict[int, Node] = {}
    quote: Node = {"c": []}
    place = result
    for block in blocks:
        if block["t"] == "ListItem" and place is not quote["c"]:
            place = _place_of_item(result, open_lists, *block["c"])
        elif place is not result:
            place.append(block)
            place = place if block["t"] in ("ListItem", "InQuote") else result
        elif block["t"] == "InQuote":
            open_lists.clear()
            if not result or result[-1] is not quote:
                result.append(quote := {"t": "BlockQuote", "c": []})
            place = quote["c"]
        else:
            open_lists.clear()
            result.append(block)
    return result


def _items(block: Node) -> list[list[Node]]:
    items: list[list[Node]] = block["c"][1] if block["t"] == "OrderedList" else block["c"]
    return items


def _place_of_item(
    result: list[Node], open_lists: dict[int, Node], level: int, number: int | None, goes_on: bool
) -> list[Node]:
    for deeper in [each for each in open_lists if each > level]:
        del open_lists[deeper]
    if not goes_on and level in open_lists and _next_number(open_lists[level]) != number:
        del open_lists[level]
    place = _items(open_lists[max(open_lists)])[-1] if open_lists else result
    if goes_on:
        return place
    if level not in open_lists:
        open_lists[level] = (
            {"t": "BulletList", "c": []} if number is None else {"t": "OrderedList", "c": [[number], []]}
        )
        place.append(open_lists[level])
    _items(open_lists[level]).append([])
    return _items(open_lists[level])[-1]


def _next_number(block: Node) -> int | None:
    return block["c"][0][0] + len(block["c"][1]) if block["t"] == "OrderedList" else None


def grid_of(table: list[Any]) -> tuple[list[list[Cell | None]], bool]:
    """Each cell at its first row and column, and whether any covers several."""
    _attributes, _caption, _columns, head, bodies, foot = table
    rows = [row[1] for row in (*head[1], *(row for body in bodies for row in body[2] + body[3]), *foot[1])]
    grid: list[dict[int, Cell | None]] = [{} for _row in rows]
    is_merged = False
    # Such a table may have been given spare columns.
    is_tall = any(cell[2] > 1 for cells in rows for cell in cells)
    for top, cells in enumerate(rows):
        left = 0
        for cell in cells:
            height, width = (min(max(span, 1), WIDEST_SPAN) for span in cell[2:4])
            is_merged = is_merged or (height * width > 1 and bool(cell[4]))
            while left in grid[top]:
                left += 1
            for covered in grid[top : top + height]:
                covered.update(dict.fromkeys(range(left, left + width)))
            grid[top][left] = cell
    filled = [at for places in grid for at, cell in places.items() if cell and (cell[4] or not is_tall)]
    columns = max(filled, default=0) + 1
    return [
        [places.get(at) for at in range(min(max(places) + 1, columns))] for places in grid if places
    ], is_merged


def without_anchors(blocks: list[Node]) -> list[Node]:
    cleaned: list[Node] = json.loads(ANCHOR.sub("", json.dumps(blocks, ensure_ascii=False)))
    return cleaned
