"""Another server's tool, in a form that every provider takes. One schema that a provider refuses would fail each turn."""

import re
from collections.abc import Container, Iterable
from contextlib import suppress
from functools import reduce
from itertools import chain, count
from typing import Any

from pydantic_core import from_json

from agents.mcp.models import LONGEST_ALIAS, PREFIX
from cocreate.llm.tokens import estimate_json
from cocreate.text.plain import storable

TYPES = ("string", "integer", "number", "boolean", "array", "object")
# What both Anthropic and Gemini take.
PROPERTY_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]{0,63}")
# References can be circular, or multiply at each level.
DEEPEST, MOST_PARTS = 6, 300
LONGEST_DESCRIPTION = 1024
# OpenAI refuses a request with more than 128, the agent's own included.
MOST_OFFERED = 100
# Gemini refuses an object without properties, so the model gives one as a string.
AS_TEXT = "(A JSON object, written as a string.)"


def alias_for(server: str, tool: str, *, taken: Container[str]) -> str:
    words = [re.sub("[^A-Za-z0-9]+", "_", each).strip("_") for each in (server[:16].lower(), tool)]
    stem = (PREFIX + ("_".join(filter(None, words)) or "tool"))[: LONGEST_ALIAS - 5]
    return next(each for each in chain([stem], (f"{stem}_{n}" for n in count(2))) if each not in taken)


def description_of(text: object) -> str:
    return storable(text)[:LONGEST_DESCRIPTION] if isinstance(text, str) else ""


def portable(schema: dict[str, Any]) -> dict[str, Any]:
    """Only types, descriptions, choices of strings and required names stay. The server checks the rest itself."""
    parts = count()

    def simplified(given: Any, depth: int) -> dict[str, Any]:
        node = _resolved(given, schema, DEEPEST)
        kind = "object" if depth == 0 else _type_of(node)
        simple: dict[str, Any] = {"type": kind}
        if depth and (description := description_of(node.get("description"))):
            simple["description"] = description
        if kind == "string" and (choices := _choices(node)):
            simple["enum"] = choices
        if kind == "array":
            simple["items"] = (
                simplified(node.get("items"), depth + 1) if depth < DEEPEST else {"type": "string"}
            )
        if kind == "object":
            simple["properties"] = properties = {
                name: simplified(each, depth + 1)
                for name, each in _as(dict, node.get("properties")).items()
                if PROPERTY_NAME.fullmatch(name) and depth < DEEPEST and next(parts) < MOST_PARTS
            }
            if required := [name for name in properties if name in _as(list, node.get("required"))]:
                simple["required"] = required
            if depth and not properties:
                return {"type": "string", "description": f"{simple.get('description', '')} {AS_TEXT}".strip()}
        return simple

    return simplified(schema, 0)


def fitting(tools: Iterable[dict[str, Any]], window: int) -> list[dict[str, Any]]:
    """As many as fit in an eighth of a model's window."""
    kept, room = [], window // 8
    for tool in tools:
        if (size := estimate_json(tool)) <= room:
            kept.append(tool)
            room -= size
    return kept[:MOST_OFFERED]


def restored(value: Any, schema: dict[str, Any]) -> Any:
    """A model's arguments as the server wants them, with the objects that `portable` asked for as strings."""
    if isinstance(value, dict):
        return {
            name: restored(each, schema.get("properties", {}).get(name, {})) for name, each in value.items()
        }
    if isinstance(value, list):
        return [restored(each, schema.get("items", {})) for each in value]
    if isinstance(value, str) and schema.get("description", "").endswith(AS_TEXT):
        # What cannot be stored in a proposal stays a string, and the server says what is wrong with it.
        with suppress(ValueError):
            return value if "\\u0000" in value else from_json(value, allow_inf_nan=False)
    return value


def _as(kind: type, value: Any) -> Any:
    return value if isinstance(value, kind) else kind()


def _resolved(given: Any, root: dict[str, Any], steps: int) -> dict[str, Any]:
    """With what it refers to and what it is made of. Of alternatives, the first that is not null counts."""
    node: dict[str, Any] = dict(_as(dict, given))
    options = [*_as(list, node.get("anyOf")), *_as(list, node.get("oneOf"))]
    bases = [each for each in options if _as(dict, each).get("type") != "null"][:1]
    bases += _as(list, node.get("allOf"))[:3]
    if (reference := _as(str, node.get("$ref"))).startswith("#"):
        bases.append(reduce(lambda found, key: _as(dict, found).get(key), reference.split("/")[1:], root))
    for base in (_resolved(each, root, steps - len(bases)) for each in bases if steps > 0):
        properties = _as(dict, base.get("properties")) | _as(dict, node.get("properties"))
        required = _as(list, base.get("required")) + _as(list, node.get("required"))
        node = base | node | {"properties": properties, "required": required}
    if options and all("const" in _as(dict, each) for each in options):
        node["enum"] = [each["const"] for each in options]
    return node


def _type_of(node: dict[str, Any]) -> str:
    named = _as(list, node.get("type")) or [node.get("type")]
    implied = "object" if node.get("properties") else "array" if "items" in node else "string"
    return next((each for each in named if each in TYPES), implied)


def _choices(node: dict[str, Any]) -> list[str]:
    listed = _as(list, node.get("enum")) or [node.get("const")]
    choices = list(dict.fromkeys(each for each in listed if each and each == description_of(each)))
    return choices if len(choices) <= 100 else []
