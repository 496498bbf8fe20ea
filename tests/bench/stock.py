"""A project that has been in use for a long time, written straight to the tables."""

from django.db import transaction
from django.utils import timezone

from cocreate.conversations.actions import current_conversation
from cocreate.conversations.models import Message, Run
from cocreate.documents.models import Document, Version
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
