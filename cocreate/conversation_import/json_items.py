"""The items of a JSON list that is too large to read whole."""

import codecs
import json
import re
import string
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

BLOCK = 512 * 1024
# In characters and values. An item past either is skipped.
LARGEST_ITEM = 64 * 1024 * 1024
MOST_VALUES = 1_000_000
DEEPEST = 200
# The parser holds a text whole, and goes over it again with each block.
LONGEST_TEXT = 32 * 1024 * 1024
# Half an emoji, where a product has cut a text short. The parser would fail on it, or join it to the next character.
HALF_CHARACTER = re.compile(rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))")
# Python makes no integer of more digits, and the parser does not survive that.
MOST_DIGITS = 4000
AS_ZEROS = bytes.maketrans(string.digits.encode(), b"0" * 10)


class BrokenJson(Exception):
    """What comes after the last item cannot be read."""


class TextTooLong(BrokenJson):
    pass


class TooLargeItem:
    """Stands for an item that was skipped, with its short members."""

    def __init__(self, members: dict[str, Any]) -> None:
        self.members = members


class _Blocks:
    """The file as UTF-8 that the parser can take."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.rest = file, b""
        self.decoder: codecs.IncrementalDecoder | None = None
        # The bytes that were read since the parser last gave a value.
        self.pending = 0

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        if self.pending > LONGEST_TEXT:
            raise TextTooLong
        data = self.file.read(size)
        self.decoder = self.decoder or codecs.getincrementaldecoder(json.detect_encoding(data))()
        block = self.rest + self.decoder.decode(data, final=not data).encode()
        # No escape and no number goes on past a space or a comma.
        end = (max(block.rfind(b" "), block.rfind(b",")) + 1 if data else 0) or len(block)
        block, self.rest = block[:end], block[end:]
        self.pending += len(data)
        if b"0" * MOST_DIGITS in block.translate(AS_ZEROS):
            block = re.sub(rb"\d++", lambda found: found[0][: MOST_DIGITS // 2], block)
        if b"\\ud" in block or b"\\uD" in block:
            block = HALF_CHARACTER.sub(lambda found: rb"\ufffd" if found[1] else found[0], block)
        return block or (b" " if data else b"")


def items_in(file: IO[bytes]) -> Iterator[Any]:
    """One at a time. What is not a list is its own only item."""
    import ijson

    blocks = _Blocks(file)
    events = iter(ijson.basic_parse(blocks, buf_size=BLOCK))
    try:
        first = next(events)
        if first[0] != "start_array":
            yield _item(first, events, blocks)
            return
        for event in events:
            if event[0] != "end_array":
                yield _item(event, events, blocks)
    except (ijson.JSONError, UnicodeError, ArithmeticError, StopIteration) as error:
        raise BrokenJson from error


def _item(first: tuple[str, Any], events: Iterator[tuple[str, Any]], blocks: _Blocks) -> Any:
    """ijson's own `items` cannot pass over one that is too large."""
    blocks.pending = 0
    if first[0] not in ("start_map", "start_array"):
        return first[1]
    item: Any = {} if first[0] == "start_map" else []
    open_: list[Any] = []
    inner, key, size = item, "", 0
    # This runs for every value of the file, so the commonest kinds come first and do the least.
    for kind, value in islice(events, 2 * MOST_VALUES):
        if kind == "map_key":
            key = value
            if (size := size + len(key)) > LARGEST_ITEM:
                break
            continue
        blocks.pending = 0
        outer = inner
        if kind == "string":
            # Open WebUI keeps each picture in its message.
            if key == "url" and value.startswith("data:"):
                value = ""
            if (size := size + len(value)) > LARGEST_ITEM:
                break
        elif kind == "end_map" or kind == "end_array":
            if not open_:
                return item
            inner = open_.pop()
            continue
        elif kind == "start_map" or kind == "start_array":
            open_.append(outer)
            inner = value = {} if kind == "start_map" else []
            if len(open_) > DEEPEST:
                break
        if type(outer) is dict:
            outer[key] = value
        else:
            outer.append(value)
    members = item.items() if isinstance(item, dict) else []
    skipped = TooLargeItem({name: each[:1000] for name, each in members if isinstance(each, str)})
    _pass_over(events, blocks, depth=len(open_) + 1)
    return skipped


def _pass_over(events: Iterator[tuple[str, Any]], blocks: _Blocks, *, depth: int) -> None:
    for kind, _value in events:
        blocks.pending = 0
        depth += kind.startswith("start_") - kind.startswith("end_")
        if depth > MOST_VALUES:
            raise BrokenJson
        if not depth:
            return
