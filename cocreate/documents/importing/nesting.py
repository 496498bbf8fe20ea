"""Lists, quotations and tables in pandoc's tree, in the shape that Markdown gives them."""

from collections.abc import Iterable
from typing import Any

from cocreate.documents.converters.pandoc_tree import Node, items_of, node
from cocreate.documents.importing.conversion import PLACEHOLDER, Conversion

WIDEST_SPAN = 50
BLOCKS = {"Para", "Plain", "Header", "Div", "HorizontalRule", "ListItem", "InQuote", "CodeBlock"}
# Its attributes, alignment, rows, columns and blocks.
Cell = list[Any]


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
    quote = node("BlockQuote", [])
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
                result.append(quote := node("BlockQuote", []))
            place = quote["c"]
        else:
            open_lists.clear()
            result.append(block)
    return result


def _place_of_item(
    result: list[Node], open_lists: dict[int, Node], level: int, number: int | None, continues: bool
) -> list[Node]:
    for deeper in [each for each in open_lists if each > level]:
        del open_lists[deeper]
    if not continues and level in open_lists and _next_number(open_lists[level]) != number:
        del open_lists[level]
    place = items_of(open_lists[max(open_lists)])[-1] if open_lists else result
    if continues:
        return place
    if level not in open_lists:
        open_lists[level] = (
            node("BulletList", []) if number is None else node("OrderedList", [[number, node("Decimal")], []])
        )
        place.append(open_lists[level])
    items_of(open_lists[level]).append([])
    return items_of(open_lists[level])[-1]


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
