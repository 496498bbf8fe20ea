"""Accepting a request for a run, and saving its input when its turn has come."""

from django.db import OperationalError, transaction
from django.utils.translation import gettext as _

from agents.protocol import graphs, runs
from agents.protocol.assistants import assistant_named, find_assistant
from agents.protocol.inputs import INPUTS, AgentInput
from agents.protocol.messages import as_served
from agents.protocol.models import Thread, ThreadRun
from agents.protocol.narrator import Narrator, Work
from agents.protocol.reflecting import prepare_reflection, remembering_for
from agents.protocol.run_body import RunIn
from agents.protocol.state import refuse_time_travel
from agents.protocol.threads import create_thread, find_thread
from agents.protocol.turns import check_turn, prepare_turn
from agents.protocol.wire import parsed
from cocreate.accounts.models import User
from cocreate.db.transactions import restartable
from cocreate.errors import Forbidden

PREPARERS = {
    "thread_title": graphs.prepare_title,
    "summarizer": graphs.prepare_summary,
    "web_search": graphs.prepare_search,
}


@transaction.atomic
def accept(user: User, thread_id: str, body: RunIn) -> ThreadRun:
    """With no `thread_id`, the run gets a thread of its own."""
    assistant = assistant_named(user, body.assistant_id)
    thread = _thread(user, thread_id, body)
    input = parsed(INPUTS[assistant.graph_id], body.input)
    refuse_time_travel(thread, body.at)
    if isinstance(input, AgentInput):
        check_turn(thread, assistant, input, body.configurable)
    elif assistant.graph_id == "reflection":
        remembering_for(thread, assistant, body.configurable)
    else:
        graphs.target_of(thread, input, body.configurable)
    run = runs.create_run(thread, assistant, body)
    # So that the client hears 429 now. It is counted apart, since it is counted again when it starts.
    runs.count_run(run, of="accepted runs")
    return run


def _thread(user: User, thread_id: str, body: RunIn) -> Thread:
    if thread_id and body.if_not_exists == "reject":
        return find_thread(user, thread_id)
    place = {name: value for name, value in body.metadata.items() if name in ("project_id", "mode")}
    temporary = not thread_id and body.on_completion == "delete"
    return create_thread(user=user, thread_id=thread_id, metadata=place, reuse=True, temporary=temporary)


@restartable
def begin(run: ThreadRun) -> Work | None:
    """None if it is not the run's turn. If its input cannot be taken, none of it is, and the work says why."""
    if not runs.claim(run):
        return None
    try:
        with transaction.atomic():
            return _prepare(run)
    except OperationalError:
        raise
    except Exception as error:
        failure = error

    async def fail(narrator: Narrator) -> None:
        raise failure

    return fail


def _prepare(run: ThreadRun) -> Work:
    user = run.thread.user
    # While the run waited, its user may have lost their account or their place in the project.
    if not user.is_active:
        raise Forbidden(_("Send a Cocreate API token in x-api-key."))
    find_thread(user, str(run.thread_id))
    assistant = find_assistant(user, run.assistant_id)
    input = parsed(INPUTS[run.graph_id], run.kwargs["input"])
    if run.graph_id != "agent":
        runs.count_run(run)
    if isinstance(input, AgentInput):
        work = prepare_turn(run, assistant, input)
    elif run.graph_id == "reflection":
        work = prepare_reflection(run, assistant, input)
    else:
        work = PREPARERS[run.graph_id](run, input)
    # Open Canvas sends every version with every run. What was new in them is in the project now.
    bulky = ("artifact", "messages", "_messages", "highlightedText")
    rest = {name: value for name, value in run.kwargs["input"].items() if name not in bulky}
    run.kwargs["input"] = {**rest, "messages": [as_served(each, None) for each in input.messages[-1:]]}
    run.save(update_fields=["kwargs", "metadata", "turn"])
    return work
