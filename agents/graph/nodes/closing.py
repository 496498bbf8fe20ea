"""The nodes at the end of a turn. They only queue jobs, which nobody waits for."""

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import END
from langgraph.runtime import Runtime

from agents.graph.state import DEFAULT_INPUTS, State
from agents.turn import Turn
from cocreate.conversations.history import is_summary
from cocreate.conversations.summaries import fullness
from cocreate.db import in_db
from cocreate.documents.actions import documents_in
from cocreate.jobs import queue
from memory.queue import queue_check
from memory.switches import checks_drafts


async def reflect(state: State, runtime: Runtime[Turn]) -> State:
    """Lets the reflection job fall due, and queues the draft check. Nobody waits for them. Reads and writes no key."""
    turn = runtime.context
    if job_id := turn.run.job_id:
        await in_db(queue.release, job_id)
    if turn.memories:
        await in_db(_queue_checks, turn)
    return {}


def _queue_checks(turn: Turn) -> None:
    if checks_drafts(turn.project):
        for document in (
            documents_in(turn.project).filter(versions__run_id=turn.run.pk, kind="markdown").distinct()
        ):
            queue_check(document, user=turn.user, asked=False)


def clean_state(state: State) -> State:
    """Resets `next`, the highlights, and all action and search keys."""
    return DEFAULT_INPUTS.copy()


def after_clean_state(state: State, runtime: Runtime[Turn]) -> str:
    messages = state["_messages"]
    newest = max(index for index, message in enumerate(messages) if isinstance(message, HumanMessage))
    if not runtime.context.run.conversation.title and not any(
        isinstance(each, AIMessage) or is_summary(each) for each in messages[:newest]
    ):
        return "generateTitle"
    return "summarizer" if fullness(messages, runtime.context.model) > 1 else END


async def generate_title(state: State, runtime: Runtime[Turn]) -> State:
    """Queues the `thread_title` graph. Reads and writes no key."""
    await _queue(runtime.context, "title")
    return {}


async def summarizer(state: State, runtime: Runtime[Turn]) -> State:
    """Queues the `summarizer` graph. Reads and writes no key."""
    await _queue(runtime.context, "summary")
    return {}


async def _queue(turn: Turn, kind: str) -> None:
    """In a lane of its own, so that memory's jobs do not delay it."""
    id = str(turn.run.conversation_id)
    await turn.write(lambda: queue.enqueue(kind=kind, lane=f"{kind}:{id}", arguments={"conversation_id": id}))
