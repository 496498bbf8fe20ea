"""A project that has been in use for a long time, written straight to the tables."""

from django.db import transaction
from django.utils import timezone

from cocreate.conversations.actions import current_conversation
from cocreate.conversations.models import Message, Run
from cocreate.documents.models import Comment, Document, Draft, Suggestion, Version
from cocreate.jobs.models import Job
from memory.models import MemoryChange, MemoryItem
from modes.actions import find_mode
from tests.bench.workload import PARAGRAPH


def add_memories(project, user, contents, **fields):
    """As consolidated ones, so that they set no tidying off."""
    rows = MemoryItem.objects.bulk_create(
        MemoryItem(project=project, owner=user, sequence=number, content=content, consolidated=True, **fields)
        for number, content in enumerate(contents, MemoryItem.objects.count() + 1)
    )
    MemoryChange.objects.bulk_create(
        MemoryChange(memory=row, content=row.content, status=row.status, project=project, owner=user)
        for row in rows
    )
    return rows


@transaction.atomic
def stock(project, user, *, memories, documents, turns, versions):
    """Documents have 5 kB, and turns 0.8 kB. The first document has the versions."""
    mode = find_mode(user, "assistant")
    pages = [Document(project=project, name=f"Chapter {n}", position=n) for n in range(1, documents + 1)]
    for page in pages:
        page.set_text(f"# {page.name}\n\n" + f"{PARAGRAPH}\n\n" * 14)
    Document.objects.bulk_create(pages)
    Version.objects.bulk_create(
        Version(document=page, number=number + 1, text=page.text, user=user)
        for page in pages
        for number in range(versions if page is pages[0] else 1)
    )

    rules = [f"In scene {number} the harbour master speaks in short sentences." for number in range(memories)]
    rows = add_memories(project, user, rules, source_mode=mode)
    MemoryItem.related_blocks.through.objects.bulk_create(
        MemoryItem.related_blocks.through(memoryitem=row, document=pages[number % documents])
        for number, row in enumerate(rows[::10])
    )

    conversation = current_conversation(user=user, project=project, mode=mode)
    messages, runs = [], []
    for number in range(1, turns + 1):
        question = Message(conversation=conversation, sequence=2 * number - 1, role="user")
        question.content = f"What do you make of scene {number}? {PARAGRAPH[:70]}"
        run = Run(conversation=conversation, number=number, message=question, status="success")
        run.lease_until, run.input = timezone.now(), {"typed": question.content}
        answer = Message(conversation=conversation, sequence=2 * number, role="assistant", run=run)
        answer.content = PARAGRAPH * 2
        messages += [question, answer]
        runs.append(run)
    Message.objects.bulk_create(messages)
    Run.objects.bulk_create(runs)
    done = {"kind": "reflection", "lane": f"memory:{project.pk}", "status": "done", "due_at": timezone.now()}
    Job.objects.bulk_create(Job(**done) for _ in runs)


@transaction.atomic
def stock_book(project, user, *, text, draft, comments, suggestions, versions):
    """A document named Book, with its comments and suggestions spread evenly, and a rewrite on offer."""
    book = Document(project=project, name="Book")
    book.set_text(text)
    book.save()
    for number in range(1, versions + 1):
        book.versions.create(number=number, text=text, user=user)
    step = len(text) // comments
    Comment.objects.bulk_create(
        Comment(
            document=book, number=n, user=user, text="Why?", start=at, end=at + 40, quote=text[at : at + 40]
        )
        for n, at in enumerate(range(0, step * comments, step), 1)
    )
    step = len(text) // suggestions
    Suggestion.objects.bulk_create(
        Suggestion(document=book, number=n, start=at, old=text[at : at + 20], new="Other words")
        for n, at in enumerate(range(0, step * suggestions, step), 1)
    )
    whole = {"base_text": text, "start": 0, "end": len(text), "sources": [text], "finished": [draft]}
    book.drafts.create(user=user, hold=Draft.Hold.OVERLAP, reason="Rewrite", **whole)
    return book
