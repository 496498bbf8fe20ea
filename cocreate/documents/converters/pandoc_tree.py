"""Making and walking pandoc's syntax tree. pandoc-types' `Text.Pandoc.Definition` describes its nodes."""

from collections.abc import Callable, Iterator
from typing import Any

Node = dict[str, Any]


def node(kind: str, content: Any = None) -> Node:
    return {"t": kind} if content is None else {"t": kind, "c": content}


def attributes(*classes: str, identifier: str = "", **values: str) -> list[Any]:
    return [identifier, list(classes), [[key.replace("_", "-"), value] for key, value in values.items()]]


def items_of(block: Node) -> list[list[Node]]:
    """Of a list of either kind."""
    items: list[list[Node]] = block["c"][1] if block["t"] == "OrderedList" else block["c"]
    return items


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


def rewritten(value: Any, visit: Callable[[Node], list[Node] | None]) -> Any:
    """A copy, in which each node is what `visit` gives for it, if anything. It sees a node's children first."""
    if isinstance(value, dict):
        return {"t": value["t"], "c": rewritten(value["c"], visit)} if "c" in value else value
    if not isinstance(value, list):
        return value
    result: list[Any] = []
    for item in value:
        item = rewritten(item, visit)
        replacement = visit(item) if isinstance(item, dict) and "t" in item else None
        result += [item] if replacement is None else replacement
    return result
