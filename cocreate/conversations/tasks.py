"""The handlers of conversations' jobs, and the sweep for lapsed runs."""

from cocreate.celery import app
from cocreate.conversations.actions import model_of
from cocreate.conversations.models import Conversation
from cocreate.conversations.runs import active_runs, interrupt_lapsed
from cocreate.db.threads import in_db
from cocreate.llm.model_choice import model_for_job


async def _load(conversation_id: str) -> Conversation | None:
    return await in_db(Conversation.objects.filter(pk=conversation_id).select_related("mode").first)


async def name_conversation(conversation_id: str) -> None:
    from cocreate.conversations.history import from_row
    from cocreate.conversations.titles import Setting, thread_title

    conversation = await _load(conversation_id)
    if (
        conversation
        and not conversation.title
        and (rows := await in_db(lambda: list(conversation.messages.standing()[:6])))
    ):
        async with model_for_job(conversation.user_id, conversation.project_id) as model:
            await thread_title.ainvoke(
                {"messages": list(map(from_row, rows))}, context=Setting(conversation, model)
            )


async def summarize_conversation(conversation_id: str) -> None:
    from cocreate.conversations.history import from_row, since_summary
    from cocreate.conversations.summaries import fullness, old_turns, summarizer, without_early_imports
    from cocreate.conversations.titles import Setting

    if not (conversation := await _load(conversation_id)):
        return
    messages = await in_db(lambda: [from_row(row) for rows in since_summary(conversation) for row in rows])
    async with model_for_job(conversation.user_id, conversation.project_id) as model:
        reader = await in_db(model_of, conversation)
        if fullness(messages, reader) > 1 and (old := old_turns(messages, reader)):
            old = without_early_imports(old, reader)
            await summarizer.ainvoke({"messages": old}, context=Setting(conversation, model))


@app.task
def sweep() -> None:
    interrupt_lapsed(active_runs())
