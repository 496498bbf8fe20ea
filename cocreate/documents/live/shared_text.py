"""A text as a Yjs document.

pycrdt counts UTF-8 bytes, Yjs UTF-16 units and the rest of Cocreate code points. Only this module converts.
"""

import re
import secrets
from collections.abc import Iterable, Sequence
from typing import Any

from pycrdt import Doc, Text
from rapidfuzz.distance import Postfix, Prefix

from cocreate.documents.live.encoding import ROOT, BadUpdate, Id, Update, read_state_vector, read_update
from cocreate.text.diff import Change, changes

FOUR_BYTE_CHARACTER = re.compile(rb"[\xf0-\xf4][\x80-\xbf]{3}")


def _new_doc(client: int | None = None) -> tuple["Doc[Text]", Text]:
    # pycrdt's own ids have 53 bits, and every later edit nearby would repeat them.
    doc: Doc[Text] = Doc(client_id=secrets.randbits(32) if client is None else client)
    return doc, doc.get(ROOT, type=Text)


def first_state(text: str) -> bytes:
    # Most edits refer to this client, and 0 takes one byte.
    doc, shared = _new_doc(client=0)
    shared += text
    return doc.get_update()


class SharedText:
    """After an exception from one of its methods, it may hold half of an update."""

    def __init__(self, stored: Iterable[bytes] = ()) -> None:
        self._doc, self._text = _new_doc()
        self._second_halves: set[Id] = set()
        # Kept from key to key, since reading a long text out of the document costs more than the key.
        self._bytes: bytearray | None = None
        self._clocks: dict[int, int] | None = None
        self.apply_stored(stored)

    def __str__(self) -> str:
        return str(self._text)

    @property
    def size(self) -> int:
        """In bytes, which are never fewer than the characters."""
        return len(self._text)

    def state(self) -> bytes:
        """All of it as one update. Of deleted text, that holds only the length."""
        return self._doc.get_update()

    def apply_stored(self, updates: Iterable[bytes]) -> None:
        with self._doc.transaction():
            for data in updates:
                self._bytes = self._clocks = None
                self._doc.apply_update(data)
                if FOUR_BYTE_CHARACTER.search(data):
                    self._second_halves |= read_update(data).second_halves

    def apply_checked(self, update: Update) -> list[Change] | None:
        """Gives what it changed in the text, or None if all of it was known."""
        before = self._clocks or read_state_vector(self._doc.get_state())
        after = before | {
            client: max(clocks.stop, before.get(client, 0)) for client, clocks in update.clocks.items()
        }
        self._second_halves |= update.second_halves
        if any(clocks.start > before.get(client, 0) for client, clocks in update.clocks.items()) or any(
            clock > after.get(client, 0) for client, clock in update.cuts
        ):
            raise BadUpdate("it builds on an update that is missing")
        resumed = [Id(client, before.get(client, 0)) for client in update.clocks]
        if not self._second_halves.isdisjoint(update.cuts + resumed):
            raise BadUpdate("it cuts a character in two")
        if self._bytes is None:
            self._bytes = bytearray(str(self), "utf-8")
        delta = self._apply(update.data)
        if read_state_vector(self._doc.get_state()) != after:
            raise BadUpdate("it builds on an update that is missing")
        self._clocks = after
        return _apply_delta(delta, self._bytes) if delta or after != before else None

    def _apply(self, data: bytes) -> list[dict[str, Any]]:
        delta: list[dict[str, Any]] = []
        # A subscription must end in the thread that made it.
        subscription = self._text.observe(lambda event: delta.extend(event.delta))  # type: ignore[attr-defined]
        try:
            self._doc.apply_update(data)
        except BaseException as error:
            # A panic in pycrdt's Rust is no Exception.
            raise BadUpdate("it cannot be applied") from error
        finally:
            self._text.unobserve(subscription)
        return delta

    def change_to(self, text: str, known: Sequence[Change] | None = None) -> tuple[bytes, list[Change]]:
        """Gives the update that does it with the least change, so that cursors and typing around it stay.

        `known` are the changes in order, which spares comparing the texts.
        """
        old, updates = str(self), []
        edits = [
            _narrowed(edit, old)
            for edit in known or changes(old, text)
            if edit.text != old[edit.start : edit.end]
        ]
        self._bytes = self._clocks = None
        position = offset = 0
        subscription = self._doc.observe(lambda event: updates.append(event.update))
        with self._doc.transaction():
            for start, end, new in edits:
                offset += len(old[position:start].encode())
                # Inserted first, it goes before the old words and before anything typed after them.
                if new:
                    self._text.insert(offset, new)
                    offset += len(new.encode())
                if start < end:
                    del self._text[offset : offset + len(old[start:end].encode())]
                position = end
        self._doc.unobserve(subscription)
        return updates[0], edits


def _narrowed(edit: Change, text: str) -> Change:
    """The diff replaces whole words, also where letters were only added or removed."""
    old, new = text[edit.start : edit.end], edit.text
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    if head + tail < min(len(old), len(new)):
        return edit
    return Change(edit.start + head, edit.end - tail, new[head : len(new) - tail])


def _apply_delta(delta: Sequence[dict[str, Any]], text: bytearray) -> list[Change]:
    """Changes `text`, and gives the changes in code points."""
    found: list[Change] = []
    position = offset = 0
    for step in delta:
        size = step.get("retain") or step.get("delete", 0)
        start, position = position, position + len(text[offset : offset + size].decode())
        if "retain" in step:
            offset += size
        else:
            text[offset : offset + size] = inserted = step.get("insert", "").encode()
            offset += len(inserted)
            last = found.pop() if found and found[-1].end == start else Change(start, start, "")
            found.append(Change(last.start, position, last.text + step.get("insert", "")))
    return found
