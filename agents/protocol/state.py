"""A thread's state and its history, read from the conversation and the document."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from uuid import UUID, uuid5

from django.db import transaction
from django.utils.translation import gettext as _

from agents.protocol import runs
from agents.protocol.artifacts import artifact_of, take_artifact
from agents.protocol.assistants import BUILT_IN, FoundAssistant, assistants_of
from agents.protocol.inputs import RUN_KEYS, Input
from agents.protocol.messages import model_messages, shown_messages, take_messages
from agents.protocol.models import Thread
from agents.protocol.schemas import Json, contains, unsupported
from agents.protocol.threads import conversation_for, created_at, locked, metadata_of, touch, updated_at
from cocreate.conversations.models import Message
from cocreate.db.transactions import restartable
from cocreate.errors import Conflict, Refusal


class NoGraph(Refusal):
    status = 400


def _rows(thread: Thread) -> list[Message]:
    return list(thread.conversation.messages.filter(replaced_by=None)) if thread.conversation else []


def values_of(
    thread: Thread, rows: Sequence[Message] | None = None, *, until: datetime | None = None
) -> Json:
    if not (conversation := thread.conversation):
        return dict(thread.values)
    rows = _rows(thread) if rows is None else rows
    phase = conversation.project.current_phase
    return {
        **thread.values,
        **dict.fromkeys(RUN_KEYS),
        "messages": shown_messages(conversation, rows),
        "_messages": model_messages(rows),
        "artifact": artifact_of(thread, until=until),
        "project_id": str(conversation.project_id),
        "mode": conversation.mode.name,
        "current_phase": phase.name if phase else None,
    }


@transaction.atomic
def keep_values(thread: Thread, values: Json) -> Thread:
    """A conversation's messages are never kept twice."""
    thread = locked(thread.pk)
    thread.values |= {
        name: each for name, each in values.items() if not (thread.conversation and "messages" in name)
    }
    thread.state_updates += 1
    return touch(thread, "values", "state_updates")


def record_of(thread: Thread, *, with_values: bool = True) -> Json:
    status, error = runs.status_of(thread)
    changed = updated_at(thread).isoformat()
    return {
        "thread_id": str(thread.pk),
        "metadata": metadata_of(thread),
        "status": status,
        "config": {},
        "values": (values_of(thread) or None) if with_values else None,
        "error": error or None,
        "interrupts": {},
        "created_at": created_at(thread).isoformat(),
        "updated_at": changed,
        "state_updated_at": changed,
    }


def _checkpoint_id(thread: Thread, last_message: UUID | None) -> str:
    return str(uuid5(thread.pk, str(last_message or thread.state_updates)))


def _newest_id(thread: Thread) -> str | None:
    if not (conversation := thread.conversation):
        return _checkpoint_id(thread, None) if thread.values else None
    return _checkpoint_id(thread, conversation.messages.standing().values_list("pk", flat=True).last())


def _address(thread: Thread, id: str | None) -> Json | None:
    return {"thread_id": str(thread.pk), "checkpoint_ns": "", "checkpoint_id": id} if id else None


@dataclass(frozen=True)
class Checkpoint:
    """The conversation up to a message. Nothing is stored for it."""

    thread: Thread
    id: str
    step: int
    parent: str | None
    rows: Sequence[Message]
    # None for the newest, which is the thread as it is now.
    at: datetime | None

    def metadata(self) -> Json:
        last = self.rows[-1] if self.rows else None
        run = self.thread.runs.filter(studio_run=last.run_id).first() if last and last.run_id else None
        source = "loop" if not last or last.run_id else "input" if last.runs.exists() else "update"
        about = {"step": self.step, "source": source, "run_id": str(run.pk) if run else None}
        return {**metadata_of(self.thread), **about}

    def fits(self, metadata: Json) -> bool:
        return not metadata or contains(self.metadata(), metadata)

    def state(self) -> Json:
        return {
            **EMPTY,
            "values": values_of(self.thread, self.rows, until=self.at),
            "metadata": self.metadata(),
            "created_at": (self.at or updated_at(self.thread)).isoformat(),
            "checkpoint": _address(self.thread, self.id),
            "checkpoint_id": self.id,
            "parent_checkpoint": _address(self.thread, self.parent),
            "parent_checkpoint_id": self.parent,
        }


EMPTY: Json = {
    **{"values": {}, "next": [], "tasks": [], "interrupts": [], "metadata": {}},
    **dict.fromkeys(
        ["created_at", "checkpoint", "checkpoint_id", "parent_checkpoint", "parent_checkpoint_id"]
    ),
}


def checkpoints_of(thread: Thread) -> list[Checkpoint]:
    """The newest first: one after each of the user's messages, and one after each answer."""
    if not (thread.conversation or thread.values):
        return []
    rows = _rows(thread)
    # A summary arrives in the background, and must not change an id that a client holds.
    spoken = [(index, row) for index, row in enumerate(rows) if row.role != Message.Role.SUMMARY]
    turning = [
        (index + 1, row)
        for (index, row), (_next, after) in pairwise(spoken)
        if Message.Role.USER in (row.role, after.role)
    ]
    ends, newest = [end for end, row in turning], spoken[-1][1].pk if spoken else None
    ids = [_checkpoint_id(thread, last) for last in [*(row.pk for end, row in turning), newest]]
    parents = [None, *ids]
    return [
        Checkpoint(
            thread, ids[step], step - 1, parents[step], rows[:end], rows[end - 1].created_at if end else None
        )
        for step, end in enumerate([*ends, None])
    ][::-1]


def state_of(thread: Thread) -> Json:
    return checkpoints[0].state() if (checkpoints := checkpoints_of(thread)) else EMPTY


def refuse_time_travel(thread: Thread, checkpoint_id: str | None) -> None:
    if checkpoint_id and checkpoint_id != _newest_id(thread):
        raise Refusal(_("Time travel is not supported: a thread goes on from its newest checkpoint only."))


def _last_assistant(thread: Thread) -> FoundAssistant:
    named = (
        each for each in assistants_of(thread.user) if str(each.id) == thread.metadata.get("assistant_id")
    )
    return next(named, BUILT_IN["agent"])


@restartable
def update_state(thread: Thread, input: Input) -> Json:
    """Gives the new checkpoint."""
    thread = locked(thread.pk)
    if not (
        thread.conversation or thread.metadata.get("graph_id") == "agent" or thread.metadata.get("project_id")
    ):
        raise NoGraph(
            _("This thread has no graph yet. Run the agent on it, or create it with the graph_id agent.")
        )
    if runs.is_running(thread):
        raise Conflict(_("This conversation is still answering. Wait, or stop the reply."))
    if any(each.additional_kwargs.get("documents") for each in input.messages):
        raise unsupported("documents")
    conversation = conversation_for(thread, _last_assistant(thread))
    take_messages(conversation, input)
    if input.artifact:
        take_artifact(thread, conversation, input.artifact, for_run=False)
    newest = _newest_id(touch(thread))
    address = _address(thread, newest)
    return {"checkpoint": address, "configurable": address, "checkpoint_id": newest}
