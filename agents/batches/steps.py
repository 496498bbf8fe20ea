"""What the kinds of batch share. Each does its work on a document in steps of about one call of the model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import NamedTuple, Protocol, cast
from uuid import UUID

from agents.batches.models import Batch, BatchItem
from cocreate.accounts.models import User
from cocreate.documents.feedback.suggestions import add_suggestions, open_suggestions
from cocreate.documents.models import Document, Suggestion
from cocreate.llm.chat_model import Model
from cocreate.projects.models import Project
from cocreate.text.diff import Change
from cocreate.text.prompts import prompt
from memory.recall import Recalled, as_lines, load_memories, within_budget

# By name, because the server comes up without LangChain.
MODULES = {
    Batch.Kind.INSTRUCTION: "agents.batches.instruction",
    Batch.Kind.TRANSLATION: "agents.translation.updating",
    Batch.Kind.CITATIONS: "agents.research.citation_check",
}

# Runs in a transaction, on the item and its locked document. It sets the item's `progress`, to 1 at the end.
Save = Callable[[BatchItem, Document], None]


class Tokens(NamedTuple):
    input: int = 0
    output: int = 0


@dataclass(frozen=True)
class BatchContext:
    user: User
    project: Project
    model: Model
    instruction: str = ""

    @cached_property
    def memories(self) -> Sequence[Recalled]:
        known = load_memories(self.user, self.project)
        return known.foremost if known else []

    def system_text(self, document: Document) -> str:
        """With the memories that bind the document. Not for the event loop."""
        binding = within_budget([each for each in self.memories if each.binds(document)], self.model)
        memories = prompt(__file__, "memories", memories=as_lines(binding)) if binding else ""
        return f"{prompt(__file__, 'system')}\n\n{memories}".strip()


class KindModule(Protocol):
    """The module of a kind."""

    def estimate_tokens(self, context: BatchContext, document: Document) -> Tokens:
        """No tokens mean that the document needs no work."""

    async def step(self, context: BatchContext, item: BatchItem, document: Document) -> Save: ...


def module_of(kind: str) -> KindModule:
    return cast(KindModule, import_module(MODULES[Batch.Kind(kind)]))


def leave_suggestions(
    item: BatchItem, document: Document, changes: Iterable[tuple[Change, UUID | None]], *, reason: str
) -> None:
    """Each change comes with its group, if it has one. One that is suggested already is not suggested twice."""
    standing = open_suggestions(document).filter(by_person=False)
    known = {(each.start, each.old, each.new): each for each in standing}
    suggestions = [
        known.get((start, old := document.text[start:end], new))
        or Suggestion(start=start, old=old, new=new, reason=reason, group=group)
        for (start, end, new), group in changes
    ]
    if suggestions:
        add_suggestions(document, [each for each in suggestions if each._state.adding])
        item.suggestions.add(*suggestions)
