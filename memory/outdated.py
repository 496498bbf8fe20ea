"""Where documents still say what a memory said before it changed. Found by wording, without a model."""

import re
from dataclasses import dataclass

from cocreate.documents.actions import documents_in
from cocreate.documents.models import Document
from cocreate.llm.tokens import sentences_of
from memory.actions import ACTIVE, Action
from memory.models import MemoryItem
from memory.recall import binds
from memory.terms import are_a_word, numbers, terms


@dataclass(frozen=True)
class Passages:
    document: Document
    sentences: list[str]


def former_text(memory: MemoryItem) -> str:
    """What the memory said before the writer last changed their mind."""
    changed = memory.changes.filter(action__in=[Action.REPLACED, Action.EDITED], undone=False)
    latest = changed.filter(content=memory.content).last()
    before = (
        memory.changes.filter(pk__lt=latest.pk).exclude(content=memory.content).last() if latest else None
    )
    return before.content if before else ""


def _words(text: str) -> set[str]:
    return {term for term in terms(text) if not numbers(term) and not term.isdigit()}


class OldWording:
    def __init__(self, old: str, new: str) -> None:
        self.figures = numbers(old) - numbers(new)
        self.gone, self.subject = _words(old) - _words(new), _words(old) & _words(new)
        names = re.findall(r'(?<=\s)[A-Z]\w+|[“"《][^”"》]+', old)
        # A name, or the one word that changed, gives a sentence away whatever its subject.
        self.swapped = self.gone & _words(" ".join(names)) or (
            self.gone if len(self.gone) == 1 and old.isascii() else set()
        )

    def stands_in(self, text: str) -> bool:
        if self.figures and not self.figures & numbers(text):
            return False
        words = _words(text)
        on_subject = are_a_word(self.subject & words)
        if self.figures:
            return on_subject
        if self.swapped and self.swapped <= words:
            return True
        return on_subject and 3 * len(self.gone & words) >= 2 * len(self.gone) > 0


def outdated_passages(memory: MemoryItem) -> list[Passages]:
    """Without sentences that already have a suggestion for this memory, open or rejected."""
    if memory.is_view or not (memory.project and memory.status == ACTIVE and (old := former_text(memory))):
        return []
    wording = OldWording(old, memory.content)
    found = []
    for document in documents_in(memory.project):
        raised = document.suggestions.filter(memory_id=memory.pk, status__in=["open", "rejected"])
        lines = "\n".join(line for line in document.text.splitlines() if wording.stands_in(line))
        sentences = [each for each in dict.fromkeys(sentences_of(lines)) if wording.stands_in(each)]
        sentences = [each for each in sentences if not raised.filter(old=each).exists()]
        if sentences and binds(memory, document):
            found.append(Passages(document, sentences))
    return found
