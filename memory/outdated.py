"""Where documents still say what a memory said before it changed. Found by wording, without a model."""

import re
from dataclasses import dataclass

from rapidfuzz.distance import Postfix, Prefix

from cocreate.documents.actions import documents_in
from cocreate.documents.models import Document
from cocreate.llm.tokens import sentences_of
from memory.actions import ACTIVE, Action
from memory.models import MemoryItem
from memory.recall import binds
from memory.terms import are_a_word, numbers, whole_words

# "Seven modules, not five" still names the old thing.
GIVEN_UP = re.compile(r"(, not|\binstead of|\brather than|而?不是)[^,.;，。；]*", re.IGNORECASE)
PRICE = re.compile(r"[$€£¥]\d[\d,.]*\d|[$€£¥]\d|\d[\d.]*[元%]")


@dataclass(frozen=True)
class Passages:
    document: Document
    sentences: list[str]


def _swapped_characters(old: str, new: str) -> str:
    """In Chinese, the word that was exchanged: the few characters that differ, and at least two."""
    start = Prefix.similarity(old, new)
    end = len(old) - Postfix.similarity(old[start:], new[start:])
    word = old[max(min(start, end - 2), 0) : end]
    return word if end > start and re.fullmatch(r"[\u3400-\u9fff]{2,4}", word) and not numbers(word) else ""


class OldWording:
    def __init__(self, old: str, new: str) -> None:
        new = GIVEN_UP.sub("", new)
        self.figures = numbers(old) - numbers(new)
        self.gone, self.subject = whole_words(old) - whole_words(new), whole_words(old) & whole_words(new)
        # A price, a name or the one word that changed gives a sentence away, whatever its subject.
        self.marks = [
            each for each in [*PRICE.findall(old), _swapped_characters(old, new)] if each not in new
        ]
        names = self.gone & whole_words(" ".join(re.findall(r'(?<=\s)[A-Z]\w+|[“"《][^”"》]+', old)))
        self.swapped = names or (self.gone if len(self.gone) == 1 and old.isascii() else set())

    def stands_in(self, text: str) -> bool:
        if any(re.search(rf"(?<!\d){re.escape(mark)}(?!\d)", text) for mark in self.marks):
            return True
        if self.figures:
            return bool(self.figures & numbers(text)) and are_a_word(self.subject & whole_words(text))
        words = whole_words(text)
        if self.swapped and self.swapped <= words:
            return True
        return are_a_word(self.subject & words) and 3 * len(self.gone & words) >= 2 * len(self.gone) > 0


def _former_texts(memory: MemoryItem) -> set[str]:
    """What it said before the writer changed their mind. A merge rewords it without doing so."""
    revised = memory.changes.filter(action__in=[Action.REPLACED, Action.EDITED], undone=False)
    befores = (change.before() for change in revised)
    return {before.content for before in befores if before} - {memory.content}


def outdated_passages(memory: MemoryItem) -> list[Passages]:
    """Without sentences that already have a suggestion for this memory, open or rejected."""
    if memory.is_view or not memory.project or memory.status != ACTIVE:
        return []
    wordings = [OldWording(old, memory.content) for old in _former_texts(memory)]

    def is_old(text: str) -> bool:
        return any(wording.stands_in(text) for wording in wordings)

    found = []
    for document in documents_in(memory.project) if wordings else []:
        raised = document.suggestions.filter(memory_id=memory.pk, status__in=["open", "rejected"])
        sentences = filter(
            is_old, dict.fromkeys(sentences_of("\n".join(filter(is_old, document.text.splitlines()))))
        )
        left = [each for each in sentences if not raised.filter(old=each).exists()]
        if left and binds(memory, document):
            found.append(Passages(document, left))
    return found
