"""Reading an update in Yjs's format, to see what it would do before pycrdt is given it.

pycrdt accepts updates that no editor of plain text makes, and after which it holds another text than the browsers.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

ROOT = "text"
# A browser's client ids have 32 bits. Clocks that are larger overflow in pycrdt.
LARGEST_NUMBER = 2**32 - 1
DELETED, STRING = 1, 4
HAS_LEFT, HAS_RIGHT = 0x80, 0x40
ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class BadUpdate(ValueError):
    pass


class Id(NamedTuple):
    """Each client counts the UTF-16 units that it has inserted."""

    client: int
    clock: int


@dataclass
class Update:
    data: bytes
    # Of each client, the clocks of what it inserts.
    clocks: dict[int, range] = field(default_factory=dict)
    # The units before which the update inserts, or begins or ends a deletion.
    cuts: list[Id] = field(default_factory=list)
    # The second halves of the surrogate pairs that it inserts.
    second_halves: set[Id] = field(default_factory=set)


class Reader:
    def __init__(self, data: bytes, *, most_parts: float = float("inf")) -> None:
        self.data, self.position, self.parts_left = data, 0, most_parts

    def take(self, size: int) -> bytes:
        self.position += size
        if self.position > len(self.data):
            raise BadUpdate("it ends too early")
        return self.data[self.position - size : self.position]

    def number(self) -> int:
        value = 0
        for shift in range(0, 35, 7):
            (byte,) = self.take(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80 and value <= LARGEST_NUMBER:
                return value
        raise BadUpdate("a number is too large")

    def parts(self) -> range:
        count = self.number()
        self.parts_left -= count
        if self.parts_left < 0:
            raise BadUpdate("it has too many parts")
        return range(count)

    def id(self) -> Id:
        return Id(self.number(), self.number())

    def string(self) -> str:
        try:
            return self.take(self.number()).decode()
        except UnicodeDecodeError:
            raise BadUpdate("its text is not UTF-8") from None


def read_update(data: bytes, *, most_parts: float = float("inf")) -> Update:
    reader, update = Reader(data, most_parts=most_parts), Update(data)
    for _ in reader.parts():
        items, (client, first) = reader.parts(), reader.id()
        clock = first
        for _ in items:
            clock += _read_item(reader, Id(client, clock), update)
        if client in update.clocks or not first < clock <= LARGEST_NUMBER // 2:
            raise BadUpdate("its clocks are out of range")
        update.clocks[client] = range(first, clock)
    for _ in reader.parts():
        client = reader.number()
        for _ in reader.parts():
            clock, length = reader.number(), reader.number()
            if not length:
                raise BadUpdate("it has an empty deletion")
            update.cuts += [Id(client, clock), Id(client, clock + length)]
    if reader.position < len(data):
        raise BadUpdate("it goes on after its end")
    return update


def _read_item(reader: Reader, id: Id, update: Update) -> int:
    """Gives its length."""
    (flags,) = reader.take(1)
    kind = flags & ~(HAS_LEFT | HAS_RIGHT)
    if kind not in (DELETED, STRING):
        raise BadUpdate("it holds something other than plain text")
    update.cuts.append(id)
    if flags & HAS_LEFT:
        left = reader.id()
        update.cuts.append(Id(left.client, left.clock + 1))
    if flags & HAS_RIGHT:
        update.cuts.append(reader.id())
    if flags == kind and (reader.number() != 1 or reader.string() != ROOT):
        raise BadUpdate(f"it changes something other than “{ROOT}”")
    length = reader.number() if kind == DELETED else _read_text(reader, id, update)
    if not length:
        raise BadUpdate("it has an empty insertion")
    return length


def _read_text(reader: Reader, id: Id, update: Update) -> int:
    text = reader.string()
    if "\r" in text or "\0" in text:
        raise BadUpdate("it holds U+000D or U+0000")
    pairs = [found.start() for found in ASTRAL.finditer(text)]
    update.second_halves.update(Id(id.client, id.clock + at + count) for count, at in enumerate(pairs, 1))
    return len(text) + len(pairs)


def read_state_vector(data: bytes) -> dict[int, int]:
    """Each client's next clock."""
    reader = Reader(data)
    return dict(reader.id() for _ in reader.parts())
