"""Checking a document against the memories. Each breach becomes a suggestion that cites its memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import BaseModel
from rapidfuzz import fuzz

from cocreate.accounts.models import User
from cocreate.documents.editing.saving import announce_document
from cocreate.documents.feedback.suggestions import Edit, open_suggestions, suggest_for_memory
from cocreate.documents.models import Document, Suggestion
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import INTEGER, TEXT, list_of, object_schema
from cocreate.llm.tokens import batches, head, pages
from cocreate.text.counts import describe_counts
from cocreate.text.plain import join_sentences
from cocreate.text.prompts import prompt
from memory.actions import ACTIVE
from memory.model_calls import ask_json, by_number, tagged, with_scope
from memory.models import MemoryItem
from memory.outdated_documents import ChangedMemory
from memory.recall import MOST, applicable, binds
from memory.similarity import shortlist, verbatim

# In tokens. In a longer part, models overlook more.
LARGEST_PART = 16_000


@dataclass(frozen=True)
class Breach:
    memory: MemoryItem
    # Empty for a fault of the whole.
    quote: str
    # None if no replacement would mend it.
    fix: str | None
    problem: str = ""


class ReportedBreach(BaseModel):
    memory: int
    quote: str = ""
    problem: str = ""
    fix: str | None = None


class Answer(BaseModel):
    breaches: list[ReportedBreach]


def what_to_check(
    model: Model, user: User, document: Document, *, asked: bool
) -> tuple[list[ChangedMemory], str]:
    """The memories, and the text that needs no check. Unasked, the work is bounded by what has just been written."""
    memories = [
        each for each in applicable(user, document.project) if not each.is_view and binds(each, document)
    ]
    if asked:
        return [ChangedMemory(each, []) for each in memories], ""
    others = [each for each in memories if not each.pinned]
    near = shortlist(
        document.text, others, key=lambda each: each.content, tokens=model.window // 5, most=MOST
    )
    before = document.versions.values_list("text", flat=True)[1:2].first()
    return [ChangedMemory(each, []) for each in memories if each.pinned or each in near], before or ""


async def find_breaches(
    model: Model, rules: Sequence[ChangedMemory], document: Document, *, checked: str = ""
) -> list[Breach]:
    """A part whose lines all stand in `checked` is passed over."""
    parts = pages(document.text, min(model.prompt_room // 3, LARGEST_PART))
    lines = [
        f"{number}. {with_scope(each.memory)}" + "".join(f" [it used to say: {text}]" for text in each.former)
        for number, each in enumerate(rules, 1)
    ]
    old, breaches = set(checked.splitlines()), []
    facts = f"Name: {document.name}\nCounted in the whole document: {head(describe_counts(document.text), model.prompt_room // 12)}"
    for number, part in enumerate(parts, 1):
        if parts[1:] and old.issuperset(part.splitlines()):
            continue
        place = f"\nThis is part {number} of {len(parts)}, so do not report what another part may hold."
        for listed in batches(lines, model.prompt_room // 3):
            answer = await ask_json(
                model,
                prompt(__file__, "check"),
                "\n\n".join(
                    [
                        tagged("memories", "\n".join(listed)),
                        facts + place * bool(parts[1:]),
                        tagged("document", part),
                    ]
                ),
                Answer,
                cap=None,
                breaches=list_of(
                    object_schema(memory=INTEGER, quote=TEXT, problem=TEXT, fix={"type": ["string", "null"]})
                ),
            )
            for each in answer.breaches:
                rule, quote = by_number(rules, each.memory), verbatim(each.quote, part)
                if rule and (quote or not each.quote.strip()):
                    breaches.append(Breach(rule.memory, quote, each.fix if quote else None, each.problem))
    return breaches


def _opening(document: Document) -> str:
    """Where a remark on the whole stands."""
    return document.text.strip().partition("\n")[0]


def leave_suggestions(document: Document, rules: Sequence[ChangedMemory], breaches: Sequence[Breach]) -> int:
    """Gives how many are new. A remark on the whole outlasts any edit, so it goes when a check no longer makes it."""
    kept = {each.memory for each in rules} - {each.memory for each in breaches if each.fix is None}
    opening = _opening(document)
    remarks = open_suggestions(document).filter(old=opening, new=opening)
    mended = {memory.pk for memory in kept} & set(remarks.values_list("memory_id", flat=True))
    if remarks.filter(memory_id__in=mended).update(status=Suggestion.Status.STALE):
        announce_document(document, "suggestion")
    return sum(_suggest_fix(document, breach) for breach in breaches)


@transaction.atomic
def _suggest_fix(document: Document, breach: Breach) -> int:
    """One without a fix proposes the words that are there, and is a remark."""
    memory = breach.memory
    if not MemoryItem.objects.filter(pk=memory.pk, status=ACTIVE, content=memory.content).exists():
        return 0
    passage = breach.quote or _opening(document)
    fix = passage if breach.fix is None else breach.fix
    # A rejected passage stays rejected when the writer touches it up, or the model quotes more or less of it.
    raised = document.suggestions.filter(memory_id=memory.pk)
    rejected = raised.filter(status=Suggestion.Status.REJECTED).values_list("old", flat=True)
    if any(fuzz.partial_ratio(old, passage) >= 90 for old in rejected):
        return 0
    reason = _("Memory: %(memory)s") % {"memory": memory.content}
    edit = Edit(passage, fix, join_sentences(breach.problem, reason) if fix == passage else reason)
    private_to = None if memory.is_shared else memory.owner_id
    return suggest_for_memory(document=document, edit=edit, memory_id=memory.pk, private_to=private_to)
