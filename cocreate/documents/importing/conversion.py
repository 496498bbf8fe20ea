"""What the readers of all formats share: pandoc's tree, and what travels beside it.

pandoc has no place for some of what a file holds. A reader puts a marker into the file's text instead, which comes
through pandoc like a word. An anchor marks one end of a tracked change or a comment. A placeholder stands for a node
that the reader has made itself.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from cocreate.documents.converters import pandoc
from cocreate.documents.converters.child_process import TooMuchMemory
from cocreate.documents.converters.pandoc_tree import Node, attributes, node, nodes_in
from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.errors import Refusal

MOST_TREE_BYTES = 48 * 1024 * 1024
# Markers are written in the code points that Unicode sets aside for a program's own use.
ANCHOR = re.compile("\ufdd0([\ufde0-\ufde9]{1,9})")
PLACEHOLDER = re.compile("\ufdd1([\ufde0-\ufde9]{1,9})")
RESERVED = re.compile("[\ufdd0-\ufdef]")
# Stands for a space on the way through pandoc, which would make two nodes of each word and exhaust the memory on a book.
JOINER = "\ufdd4"
INNER_SPACE = re.compile(r"""(?<=[^\s"']) (?=\S)""")
TAG_OR_FORMULA = re.compile(r"(<(?:\w+:)?math\b.*?(?:</(?:\w+:)?math>|\Z)|<[^<>]*>)", re.DOTALL)
DIGITS = "".join(map(chr, range(0xFDE0, 0xFDEA)))
TO_MARKER, FROM_MARKER = str.maketrans("0123456789", DIGITS), str.maketrans(DIGITS, "0123456789")


def number_of(marker_digits: str) -> int:
    return int(marker_digits.translate(FROM_MARKER))


def date_of(text: str | None) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text or "")
    return None


@dataclass
class TrackedChange:
    author: str
    date: datetime | None = None
    # Both halves of a move have the same.
    move: str = ""


@dataclass
class FileComment:
    author: str
    text: str
    date: datetime | None = None
    resolved: bool = False
    replies: list["FileComment"] = field(default_factory=list)


class Trees(NamedTuple):
    """A file's blocks with its tracked changes accepted and, if it has any, with them rejected."""

    accepted: list[Node]
    rejected: list[Node] | None = None


@dataclass
class Conversion:
    """One file, or one paste, on its way to Markdown."""

    # How a message names it.
    what: str
    # Whether its tracked changes and comments are wanted.
    with_markup: bool = False
    # The most characters that its text may have.
    longest: int = MAX_LENGTH
    # Someone who pastes sees the result at once, and need not hear of each colour.
    is_paste: bool = False
    warnings: list[str] = field(default_factory=list)
    # By the address that an image has in the tree.
    pictures: dict[str, bytes] = field(default_factory=dict)
    # The anchors 2n and 2n + 1 enclose the passage of the nth.
    markup: list[TrackedChange | FileComment] = field(default_factory=list)
    embedded: list[list[Node]] = field(default_factory=list)
    # The custom properties of a Word or OpenDocument file, and who saved it last.
    properties: dict[str, str] = field(default_factory=dict)
    saved_by: str = ""
    text_length: int = 0

    def warn(self, message: str, *, is_minor: bool = False) -> None:
        if message not in self.warnings and not (is_minor and self.is_paste):
            self.warnings.append(message)

    def anchors(self, markup: TrackedChange | FileComment) -> tuple[str, str]:
        number = 2 * len(self.markup)
        self.markup.append(markup)
        return "\ufdd0" + str(number).translate(TO_MARKER), "\ufdd0" + str(number + 1).translate(TO_MARKER)

    def placeholder(self, *nodes: Node) -> str:
        """For inlines, or for blocks if it is given a paragraph to itself."""
        self.embedded.append(list(nodes))
        return "\ufdd1" + str(len(self.embedded) - 1).translate(TO_MARKER)

    def nodes_of(self, placeholder_digits: str) -> list[Node]:
        number = number_of(placeholder_digits)
        return self.embedded[number] if number < len(self.embedded) else []

    def count_text(self, text: str) -> str:
        """Counts text that is made again for each reference to it, or a small file could fill the memory."""
        self.text_length += len(text)
        if self.text_length > MOST_TREE_BYTES:
            raise TooMuchMemory
        return text

    def picture(self, data: bytes, description: str) -> str:
        """A placeholder for an image that the file holds."""
        address = f"embedded:{len(self.pictures)}"
        self.pictures[address] = data
        return self.placeholder(image(address, description))

    def list_item(self, level: int, number: int | None, *, continues: bool = False) -> str:
        """For a paragraph of its own, before a block that begins an item or `continues` with one."""
        return self.placeholder(node("ListItem", [level, number, continues]))

    def in_quote(self, depth: int) -> str:
        """For a paragraph of its own, before a block in so many quotations."""
        return self.placeholder(*[node("InQuote")] * depth)

    def lost_object(self) -> str:
        """The note that takes its place."""
        self.warn(
            _("A chart, a drawing or an embedded object could not be imported. A note marks each place.")
        )
        return _("[An object that could not be imported]")

    def lost_formatting(self) -> None:
        self.warn(_("Underlining, highlighting and colours were left out."), is_minor=True)

    def lost_hidden_text(self) -> None:
        self.warn(_("Hidden text was left out."), is_minor=True)

    def lost_headers(self) -> None:
        self.warn(_("Page headers and footers were left out."))

    def require_length(self, length: int) -> None:
        """Before pandoc spends its time on a text that is too long."""
        if length > self.longest:
            message = _("%(what)s has %(length)d characters; the limit is %(limit)d.")
            raise Refusal(message % {"what": self.what, "length": length, "limit": self.longest})


def join_words(text: str) -> str:
    """`read_tree` undoes it."""
    return INNER_SPACE.sub(JOINER, text)


def join_words_in_html(html: str) -> str:
    parts = TAG_OR_FORMULA.split(html)
    parts[::2] = map(join_words, parts[::2])
    return "".join(parts)


def read_tree(format: str, data: bytes) -> Node:
    output = pandoc.run([f"--from={format}", "--to=json", "--preserve-tabs"], data)
    # A macro, or a note with many references, can make a large tree of a small file.
    if len(output) > MOST_TREE_BYTES:
        raise TooMuchMemory
    tree: Node = json.loads(output.replace(JOINER.encode(), b" "))
    return tree


def image(address: str, description: str = "") -> Node:
    return node("Image", [attributes(), [node("Str", description)], [address, ""]])


def bracketed_reading(reading: str) -> str:
    """A phonetic guide, to follow the characters that it stood above."""
    return f"（{reading}）" if reading.strip() else ""


def plain_text(tree: Any) -> str:
    words = (
        each["c"] if each["t"] == "Str" else each["c"][1] if each["t"] in ("Code", "Math") else " "
        for each in nodes_in(tree, "Str", "Code", "Math", "Space", "SoftBreak", "LineBreak", "Para")
    )
    return " ".join(RESERVED.sub("", "".join(words)).split())


def without_anchors(blocks: list[Node]) -> list[Node]:
    cleaned: list[Node] = json.loads(ANCHOR.sub("", json.dumps(blocks, ensure_ascii=False)))
    return cleaned


def without_markers(blocks: list[Node]) -> list[Node]:
    """For a file that pandoc has read as it was, and whose own text could pass for a marker."""
    for word in nodes_in(blocks, "Str"):
        word["c"] = RESERVED.sub("", word["c"])
    return blocks


def join_surrogates(text: str) -> str:
    """RTF and PDF have a character beyond U+FFFF, such as an emoji, as two halves."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
