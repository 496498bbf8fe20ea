"""The nodes at the end of a turn. They only queue jobs, which nobody waits for."""

from langgraph.graph import END
from langgraph.runtime import Runtime

from agents.graph.state import DEFAULT_INPUTS, State
from agents.turns.context import Turn
from cocreate.conversations.models import Run
from cocreate.conversations.summaries import fullness
from cocreate.db.threads import in_db
from cocreate.documents.actions import documents_in
from cocreate.jobs import queue
from memory.job_queue import queue_check
from memory.project_settings import checks_drafts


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


async def after_clean_state(state: State, runtime: Runtime[Turn]) -> str:
    """The first exchange is the first that is neither stopped nor failed."""
    conversation = runtime.context.run.conversation
    if not conversation.title and not await in_db(conversation.runs.filter(status=Run.Status.SUCCESS).exists):
        return "generateTitle"
    return "summarizer" if fullness(state["_messages"], runtime.context.model) > 1 else END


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
