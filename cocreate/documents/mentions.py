import re
from collections.abc import Iterable
from typing import TypeVar

from cocreate.documents.models import Attachment, Document

Named = TypeVar("Named", Document, Attachment)


def named_in(text: str, documents: Iterable[Named], *, prefix: str = "") -> list[Named]:
    """The documents whose names stand in the text, each after `prefix`.

    The longest name wins, so "Part 10" does not name "Part 1". Chinese needs no space after a name.
    """
    text = text.casefold().replace("＠", "@")
    if prefix not in text:
        return []
    found = []
    for document in sorted(documents, key=lambda document: -len(document.name)):
        name = f"{prefix}{document.name}".casefold()
        if name in text:
            before = "(?<![a-z0-9])" if name[0].isascii() else ""
            after = "(?![a-z0-9])" if name[-1].isascii() else ""
            text, count = re.subn(before + re.escape(name) + after, " ", text)
            if count:
                found.append(document)
    return found
