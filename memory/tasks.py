"""The handlers of memory's jobs, and its schedule. Each picks the plain or the guided way to ask the model."""

from collections.abc import Sequence
from uuid import UUID

from cocreate.accounts.models import User
from cocreate.celery import app
from cocreate.conversations.models import Message
from cocreate.db.threads import in_db
from cocreate.documents.actions import documents_in
from cocreate.documents.models import Document
from cocreate.jobs.queue import GiveUp
from cocreate.llm.chat_model import Model
from cocreate.llm.model_choice import model_for_job
from cocreate.projects.models import Project
from memory import consolidation, draft_check, outdated_documents
from memory.actions import ACTIVE, document_names
from memory.job_queue import announce_outcome
from memory.models import Consolidation, MemoryItem
from memory.outdated_documents import ChangedMemory, SearchResult
from memory.project_settings import stored_settings
from memory.proposals import style_guide
from memory.small_model import consolidation as guided_consolidation
from memory.small_model import draft_check as guided_check
from memory.small_model import reflection as guided_reflection


async def reflect_on_message(message_id: str) -> None:
    from memory.reflection.graph import ReflectionContext, reflection

    unread = Message.objects.filter(pk=message_id, awaits_reflection=True)
    related = ["conversation__project__current_phase", "conversation__user", "conversation__mode"]
    message = await in_db(unread.select_related(*related).first)
    if message is None:
        return
    try:
        async with model_for_job(message.conversation.user_id, message.conversation.project_id) as model:
            state = await reflection.ainvoke({}, context=ReflectionContext(message, model))
    except GiveUp:
        # Left unread, the message would go into other modes' prompts and be refused there too.
        await in_db(unread.update, awaits_reflection=False)
        raise
    if state["changed"]:
        await in_db(consolidation.start_if_due, message.conversation.project, scheduled=False)


def _last_author(project: Project) -> UUID | None:
    """Work that nobody asked for counts against the allowance of whoever stated a memory last."""
    return project.memories.order_by("-stated_at").values_list("owner", flat=True).first()


async def consolidate(consolidation_id: str, user_id: str = "") -> None:
    planning = Consolidation.objects.filter(pk=consolidation_id, status=Consolidation.Status.PLANNING)
    if not (found := await in_db(planning.select_related("project").first)):
        return
    if (await in_db(stored_settings, found.project)).paused:
        await in_db(planning.delete)
        return
    memories, examined = await in_db(consolidation.what_to_examine, found.project)
    payer = UUID(user_id) if user_id else await in_db(_last_author, found.project)
    async with model_for_job(payer, found.project_id) as model:
        way = guided_consolidation if model.capabilities.needs_guidance else consolidation
        plan = await way.make_plan(model, memories, examined)
    count = await in_db(consolidation.save_plan, found, plan)
    if user_id and not found.preview:
        await in_db(announce_outcome, UUID(user_id), "tidied", count)


async def _check(
    model: Model, rules: Sequence[ChangedMemory], document: Document, *, checked: str = ""
) -> int:
    way = guided_check if model.capabilities.needs_guidance else draft_check
    breaches = await way.find_breaches(model, rules, document, checked=checked)
    return await in_db(draft_check.leave_suggestions, document, rules, breaches)


async def check_draft(user_id: str, document_id: str, asked: str = "") -> None:
    user = await in_db(User.objects.get, pk=user_id)
    documents = Document.objects.filter(pk=document_id, binned=False).select_related("project")
    if document := await in_db(documents.first):
        async with model_for_job(user.pk, document.project_id) as model:
            rules, checked = await in_db(draft_check.what_to_check, model, user, document, asked=bool(asked))
            count = await _check(model, rules, document, checked=checked)
        if count or asked:
            await in_db(announce_outcome, user.pk, "checked", count)


async def search_for_outdated(project_id: str, user_id: str) -> None:
    project = await in_db(Project.objects.filter(pk=project_id).first)
    while project and not (await in_db(stored_settings, project)).paused:
        changed, documents = await in_db(outdated_documents.due_in, project)
        if not changed:
            return
        async with model_for_job(await in_db(_last_author, project), project.pk) as model:
            way = guided_check if model.capabilities.needs_guidance else outdated_documents
            found = await way.find_outdated(model, changed, documents)
        await in_db(outdated_documents.save_found, [each.memory for each in changed], found)


async def update_documents(user_id: str, memory_id: str) -> None:
    memories = MemoryItem.objects.filter(pk=memory_id, status=ACTIVE).select_related("project")
    memory = await in_db(memories.prefetch_related(document_names()).first)
    if memory and (project := memory.project):
        rule, count = ChangedMemory(memory, await in_db(outdated_documents.former_texts, memory)), 0
        async with model_for_job(UUID(user_id), project.pk) as model:
            for document in await in_db(lambda: list(documents_in(project).exclude(digest=""))):
                count += await _check(model, [rule], document)
        await in_db(outdated_documents.save_found, [memory], SearchResult([]))
        await in_db(announce_outcome, UUID(user_id), "checked", count)


async def read_style_guide(user_id: str, project: str, guide: str) -> None:
    user, row = await in_db(lambda: (User.objects.get(pk=user_id), Project.objects.get(pk=project)))
    async with model_for_job(user.pk, row.pk) as model:
        way = guided_reflection if model.capabilities.needs_guidance else style_guide
        changes = await way.rules_in_guide(model, guide, await in_db(style_guide.known_memories, user, row))
    await in_db(
        announce_outcome,
        user.pk,
        "proposed",
        await in_db(style_guide.propose, changes, user=user, project=row),
    )


@app.task
def sweep() -> None:
    for project in Project.objects.filter(status=Project.Status.ACTIVE, memories__status=ACTIVE).distinct():
        consolidation.start_if_due(project, scheduled=True)
