"""The handlers of memory's jobs, and its schedule."""

from uuid import UUID

from cocreate.accounts.models import User
from cocreate.celery import app
from cocreate.conversations.models import Message
from cocreate.db import in_db
from cocreate.documents.models import Document
from cocreate.events import announce, user_group
from cocreate.jobs.queue import GiveUp
from cocreate.llm.background import small_model
from cocreate.llm.choice import Model
from cocreate.projects.models import Project
from memory import consolidation, draft_check, proposals
from memory.actions import ACTIVE
from memory.models import Consolidation, MemoryItem
from memory.reflection.grounding import Fact
from memory.switches import switches_of


async def _tell(user_id: UUID, outcome: str, count: int) -> None:
    event = {"type": "memory", "memory_id": None, "outcome": outcome, "count": count}
    await in_db(announce, user_group(user_id), event)


async def reflect_on_message(message_id: str) -> None:
    from memory.reflection.graph import Setting, reflection

    unread = Message.objects.filter(pk=message_id, awaits_reflection=True)
    related = ["conversation__project__current_phase", "conversation__user", "conversation__mode"]
    message = await in_db(unread.select_related(*related).first)
    if message is None:
        return
    try:
        async with small_model(message.conversation.user_id, message.conversation.project_id) as model:
            await reflection.ainvoke({"text": message.content}, context=Setting(message, model))
    except GiveUp:
        # Left unread, the message would go into other modes' prompts and be refused there too.
        await in_db(unread.update, awaits_reflection=False)
        raise
    await in_db(consolidation.start_if_due, message.conversation.project, scheduled=False)


async def consolidate(consolidation_id: str, user_id: str = "") -> None:
    planning = Consolidation.objects.filter(pk=consolidation_id, status=Consolidation.Status.PLANNING)
    if found := await in_db(planning.select_related("project").first):
        if (await in_db(switches_of, found.project)).paused:
            await in_db(planning.delete)
            return
        # One that nobody asked for counts against the allowance of whoever gave it work last.
        authors = found.project.memories.order_by("-stated_at").values_list("owner", flat=True)
        payer = UUID(user_id) if user_id else await in_db(authors.first)
        async with small_model(payer, found.project_id) as model:
            steps = await consolidation.plan(model, found)
        if user_id and not found.preview:
            await _tell(UUID(user_id), "tidied", len(steps))


async def check_draft(user_id: str, document_id: str, asked: str = "") -> None:
    user = await in_db(User.objects.get, pk=user_id)
    if document := await in_db(
        Document.objects.filter(pk=document_id, binned=False).select_related("project").first
    ):
        async with small_model(user.pk, document.project_id) as model:
            count = await draft_check.check_document(model, user, document)
        if count or asked:
            await _tell(user.pk, "checked", count)


async def update_documents(user_id: str, memory_id: str) -> None:
    if memory := await in_db(MemoryItem.objects.filter(pk=memory_id, status=ACTIVE).first):
        async with small_model(UUID(user_id), memory.project_id) as model:
            await _tell(UUID(user_id), "checked", await draft_check.update_outdated(model, memory))


async def read_style_guide(user_id: str, project: str, guide: str) -> None:
    async with small_model(UUID(user_id), UUID(project)) as model:
        await _propose(model, await proposals.rules_in_guide(model, guide), user_id, project)


async def read_edits(user_id: str, project: str) -> None:
    edits = await in_db(
        lambda: proposals.edits_by(User.objects.get(pk=user_id), Project.objects.get(pk=project))
    )
    async with small_model(UUID(user_id), UUID(project)) as model:
        await _propose(model, await proposals.rules_in_edits(model, edits), user_id, project)


async def _propose(model: Model, facts: list[Fact], user_id: str, project_id: str) -> None:
    user, project = await in_db(lambda: (User.objects.get(pk=user_id), Project.objects.get(pk=project_id)))
    await _tell(user.pk, "proposed", await proposals.propose(model, facts, user=user, project=project))


@app.task
def sweep() -> None:
    for project in Project.objects.filter(status=Project.Status.ACTIVE, memories__status=ACTIVE).distinct():
        consolidation.start_if_due(project, scheduled=True)
