"""The works that an export cites, and their style.

A file that may come back from an editor carries them in its properties. It is compared with a second export of the
same text, in which a reference that has been corrected since would otherwise pass for the editor's change.
"""

import base64
import json
import zlib
from collections.abc import Container, Mapping
from itertools import count, takewhile
from typing import NamedTuple, Self

from cocreate.documents.citations.references import is_key
from cocreate.documents.citations.styles import Name, style_of
from cocreate.documents.citations.works import Work, cleaned
from cocreate.projects.models import Project

PROPERTY = "cocreate-references-{}"
# Word cuts a longer value short.
LONGEST_VALUE = 250
MOST_BYTES = 4 * 1024 * 1024


class CitedWorks(NamedTuple):
    style: Name
    works: dict[str, Work]

    @classmethod
    def in_project(cls, project: Project, keys: Container[str]) -> Self:
        works = {key: work for key, work in project.references.values_list("key", "work") if key in keys}
        for work in works.values():
            work.pop("abstract", None)
        return cls(Name(style_of(project).name), works)

    @classmethod
    def from_properties(cls, properties: Mapping[str, str]) -> Self | None:
        """None unless the file has them whole."""
        parts = takewhile(bool, (properties.get(PROPERTY.format(number), "") for number in count(1)))
        try:
            style, works = json.loads(
                zlib.decompressobj().decompress(base64.b64decode("".join(parts)), MOST_BYTES)
            )
            return cls(Name(style), {key: cleaned(work) for key, work in works.items() if is_key(key)})
        except (ValueError, TypeError, AttributeError, RecursionError, zlib.error):
            return None

    def as_properties(self) -> dict[str, str]:
        text = base64.b64encode(zlib.compress(json.dumps(self, ensure_ascii=False).encode())).decode()
        starts = enumerate(range(0, len(text), LONGEST_VALUE), 1)
        return {PROPERTY.format(number): text[start : start + LONGEST_VALUE] for number, start in starts}
