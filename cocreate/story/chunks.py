"""The unread passages of a document, in chunks that the model reads at once, and what it answers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel

from cocreate.documents.models import Document
from cocreate.llm.tokens import estimate, tail
from cocreate.story.model_calls import tagged
from cocreate.story.passages import Passage, one_line

# In tokens: how much is shown of what comes before a passage, to tell who "he" is.
LEAD_IN = 200


class ReportedFact(NamedTuple):
    # The fullest first.
    names: list[str]
    kind: str
    text: str
    quote: str


class Answer(BaseModel):
    synopsis: str = ""

    def reported(self) -> Iterator[ReportedFact]:
        raise NotImplementedError


@dataclass(frozen=True)
class Chunk:
    document: Document
    passages: Sequence[Passage]
    # What the answer is to do about the document's synopsis.
    synopsis: Literal["write", "revise", ""]
    old_synopsis: str
    # The subjects that it names, and the notes on its passages from before they were edited.
    known: Sequence[str]
    earlier: Sequence[str]

    def ranges(self) -> list[tuple[int, int]]:
        """The ranges of neighbouring passages."""
        found: list[tuple[int, int]] = []
        for passage in self.passages:
            if found and not self.document.text[found[-1][1] : passage.start].strip():
                found[-1] = found[-1][0], passage.end
            else:
                found.append((passage.start, passage.end))
        return found

    def for_prompt(self) -> str:
        text, blocks, shown_to = self.document.text, [], 0
        for start, end in self.ranges():
            if before := one_line(tail(text[max(shown_to, start - 3 * LEAD_IN) : start], LEAD_IN)):
                blocks.append(tagged("before", before))
            blocks.append(tagged("text", text[start:end]))
            shown_to = end
        return tagged("document", "\n".join(blocks), self.document.name)


def split_evenly(text: str, unread: Sequence[Passage], size: int) -> list[list[Passage]]:
    """In chunks of about equal length, within `size` tokens."""
    costs, last = [], 0
    for passage in unread:
        gap = len(text[last : passage.start].strip())
        costs.append(estimate(passage.text) + 1 + min(gap, LEAD_IN))
        last = passage.end
    share = sum(costs) / math.ceil(sum(costs) / size) if costs else 0
    chunks: list[list[Passage]] = []
    used = 0
    for passage, cost in zip(unread, costs, strict=True):
        if not chunks or used >= share or used + cost > size:
            chunks.append([])
            used = 0
        chunks[-1].append(passage)
        used += cost
    return chunks
