"""Where documents still say what a memory said before it changed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import F
from pydantic import BaseModel

from cocreate.documents.actions import documents_in
from cocreate.documents.models import Document
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import INTEGER, TEXT, list_of, object_schema
from cocreate.llm.tokens import pages
from cocreate.projects.models import Project
from cocreate.text.prompts import prompt
from memory.actions import ACTIVE, Action, announce_memory, document_names
from memory.job_queue import UNDER_WAY, jobs_of
from memory.model_calls import ask_json, by_number, tagged, with_scope
from memory.models import MemoryItem, OutdatedPassage
from memory.similarity import shortlist, verbatim

# In tokens. Nobody asks for this search, so it reads no more of a long project. Update all reads the whole.
MOST_READ = 30_000
MOST_MEMORIES, MOST_FORMER = 40, 3


@dataclass(frozen=True)
class ChangedMemory:
    memory: MemoryItem
    # What it said before, the latest first.
    former: list[str]


@dataclass(frozen=True)
class SearchResult:
    passages: list[OutdatedPassage]
    is_partial: bool = False


@dataclass(frozen=True)
class Passages:
    memory_id: UUID
    document: Document
    sentences: list[str]


class QuotedPassage(BaseModel):
    memory: int
    paragraph: int
    quote: str


class Answer(BaseModel):
    passages: list[QuotedPassage]


def former_texts(memory: MemoryItem) -> list[str]:
    """What it said before the writer changed their mind or undid a change. A merge only rewords it."""
    texts: list[str] = []
    # What is found is shown to all who see the memory, so what they could not see stays out.
    changes = (
        memory.changes.all()
        if memory.private
        else memory.changes.filter(project=memory.project_id, private=False)
    )
    for action, content in changes.values_list("action", "content"):
        texts = [content, *(texts[1:] if action == Action.MERGED else texts)]
    rival = memory.contradicts
    if rival and (memory.private or rival.is_shared) and (memory.overrides or rival.status != ACTIVE):
        texts.append(rival.content)
    return [text for text in dict.fromkeys(texts) if text != memory.content][:MOST_FORMER]


def due_in(project: Project) -> tuple[list[ChangedMemory], list[Document]]:
    due = project.memories.filter(search=MemoryItem.Search.DUE).select_related("contradicts")
    changed = [
        ChangedMemory(each, former_texts(each))
        for each in due.prefetch_related(document_names())[:MOST_MEMORIES]
    ]
    return changed, list(documents_in(project).exclude(digest="")) if changed else []


async def find_outdated(
    model: Model, changed: Sequence[ChangedMemory], documents: Sequence[Document]
) -> SearchResult:
    """One call for all the changes."""
    listed = "\n".join(
        f"{number}. Now: {with_scope(each.memory)}" + "".join(f"\n   Before: {text}" for text in each.former)
        for number, each in enumerate(changed, 1)
    )
    paragraphs = [
        (document, part)
        for document in documents
        for paragraph in document.text.split("\n\n")
        for part in pages(paragraph.strip(), 1000)
    ]
    room = min(model.prompt_room // 2, MOST_READ)
    shown = shortlist(listed, paragraphs, key=lambda each: each[1], tokens=room)
    if not shown:
        return SearchResult([])
    texts = defaultdict(list)
    for number, (document, text) in enumerate(shown, 1):
        texts[document.name].append(f"[{number}] {text}")
    parts = [tagged("document", "\n\n".join([f"Name: {name}", *each])) for name, each in texts.items()]
    answer = await ask_json(
        model,
        prompt(__file__, "outdated"),
        "\n\n".join([*parts, tagged("memories", listed)]),
        Answer,
        cap=None,
        passages=list_of(object_schema(memory=INTEGER, paragraph=INTEGER, quote=TEXT)),
    )
    passages = [
        OutdatedPassage(memory=each.memory, document=place[0], text=quote)
        for quoted in answer.passages
        if (each := by_number(changed, quoted.memory))
        and (place := by_number(shown, quoted.paragraph))
        and (quote := verbatim(quoted.quote, place[1]))
    ]
    return SearchResult(passages, is_partial=len(shown) < len(paragraphs))


@transaction.atomic
def save_found(memories: Sequence[MemoryItem], found: SearchResult) -> None:
    """A memory that has changed again meanwhile stays due."""
    search = MemoryItem.Search.PARTIAL if found.is_partial else ""
    for memory in memories:
        if MemoryItem.objects.filter(pk=memory.pk, content=memory.content).update(search=search):
            memory.outdated_passages.all().delete()
            own = (each for each in found.passages if each.memory == memory)
            OutdatedPassage.objects.bulk_create({(each.document, each.text): each for each in own}.values())
            announce_memory(memory)


def is_being_searched(memory: MemoryItem) -> bool:
    due = MemoryItem.objects.filter(pk=memory.pk, search=MemoryItem.Search.DUE)
    return bool(
        memory.project_id
        and due
        and jobs_of(memory.project_id).filter(kind="outdated_search", status__in=UNDER_WAY)
    )


def outdated_passages(memory_ids: Sequence[UUID | None]) -> dict[UUID | None, list[Passages]]:
    """By memory, without those that have been rewritten since."""
    rows = OutdatedPassage.objects.filter(
        memory__in=memory_ids,
        memory__status=ACTIVE,
        document__binned=False,
        document__text__contains=F("text"),
    )
    found: dict[UUID | None, list[Passages]] = {}
    for row in rows.select_related("document").defer("document__text").order_by("document__position", "pk"):
        groups = found.setdefault(row.memory_id, [])
        if not groups or groups[-1].document != row.document:
            groups.append(Passages(row.memory_id, row.document, []))
        groups[-1].sentences.append(row.text)
    return found
