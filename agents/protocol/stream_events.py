"""A run's nodes and model calls as the server-sent events of the stream modes that its client asked for.

They travel as the `translation` of the run's own events, in frames that are numbered so that a reader can tell if it
missed any.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from django.db import IntegrityError
from django.utils.translation import gettext as _

from agents.protocol.messages import message
from agents.protocol.models import Frame, ThreadRun
from agents.protocol.schemas import MODES, Json
from cocreate.conversations.run_events import Broadcast
from cocreate.db.threads import in_db, in_db_patiently
from cocreate.server.events import Event, to_json

HEARTBEAT = ": heartbeat\r\n\r\n"


@dataclass
class Span:
    """The graph, a node, or a model's call."""

    name: str
    node: str
    id: str = field(default_factory=lambda: str(uuid4()))
    # Of a call: its message.
    message_id: str = ""
    text: str = ""


class EventStream:
    def __init__(self, run: ThreadRun, broadcast: Broadcast) -> None:
        self.run, self.broadcast = run, broadcast
        self.modes = set(run.kwargs["stream_mode"])
        self.about = {**run.metadata, "run_id": str(run.pk), "thread_id": str(run.thread_id)}
        self.step = 0
        self.spans = [Span(run.graph_id, "", str(run.pk))]
        self.call: Span | None = None
        self._count = 0
        self._unsent: Json = {}
        broadcast.translation = self._take_unsent
        self._send_frame("metadata", {"run_id": str(run.pk), "attempt": 1})

    def _send_frame(self, event: str, data: object) -> None:
        self._count += 1
        id = f"{int(self.run.created_at.timestamp() * 1000)}-{self._count}" if self.run.is_resumable else ""
        self._unsent.setdefault("frames", []).append((self._count, _frame(event, data, id)))
        self.broadcast.woken.set()

    async def _take_unsent(self) -> Event | None:
        if not self._unsent:
            return None
        batch, self._unsent = {"frames": [], "count": self._count, **self._unsent}, {}
        if self.run.is_resumable:
            rows = [Frame(run_id=self.run.pk, number=number, text=text) for number, text in batch["frames"]]
            # The run may have been deleted with its thread.
            with suppress(IntegrityError):
                await in_db_patiently(Frame.objects.bulk_create, rows)
        return batch

    def send_error(self, error_type: str, message: str) -> None:
        self._send_frame("error", {"error": error_type, "message": message})

    def close(self, *, output: Json | None) -> None:
        """The last batch shows a reader whether it has lost any before."""
        self._unsent["output"] = output

    def wants(self, *modes: str) -> bool:
        return not self.modes.isdisjoint(modes)

    def send(self, mode: str, data: object) -> None:
        if mode in self.modes:
            self._send_frame(MODES[mode], data)

    def _metadata(self, node: str) -> Json:
        return {**self.about, "langgraph_node": node, "langgraph_step": self.step} if node else self.about

    def send_event(self, kind: str, span: Span, **data: object) -> None:
        parents = [each.id for each in self.spans if each is not span]
        about = {"name": span.name, "run_id": span.id, "tags": [], "parent_ids": parents}
        self.send("events", {"event": kind, **about, "metadata": self._metadata(span.node), "data": data})

    def start_graph(self, values: Json) -> None:
        self.send_event("on_chain_start", self.spans[0], input=self.run.kwargs["input"])
        self.send("values", values)

    def end_graph(self, values: Json) -> None:
        self.send_event("on_chain_end", self.spans[0], output=values)

    @property
    def node(self) -> str:
        return self.spans[-1].node

    @property
    def in_subgraph(self) -> bool:
        """Whether the open node is one of a subgraph."""
        return len(self.spans) > 2

    def start_node(self, node: str, input: Json) -> None:
        self.spans.append(Span(node, node))
        self.step += not self.in_subgraph
        self.send_event("on_chain_start", self.spans[-1], input=input)

    def end_node(self, update: Json, values: Json | None = None) -> None:
        self.end_call()
        span = self.spans[-1]
        self.send_event("on_chain_stream", span, chunk=update)
        self.send_event("on_chain_end", span, output=update)
        if not self.in_subgraph:
            self.send("updates", {span.node: update or None})
        if values is not None:
            self.send("values", values)
        self.spans.pop()

    def drop_open_nodes(self) -> None:
        """The nodes that were open when the run failed or was stopped get no end."""
        self.call, self.spans = None, self.spans[:1]

    def start_call(self, message_id: str, *, name: str = "model") -> Span:
        self.end_call()
        self.call = Span(name, self.node, message_id=message_id)
        self.send_event("on_chat_model_start", self.call, input={})
        return self.call

    def send_chunk(self, call: Span, content: str, **fields: object) -> None:
        chunk = message("AIMessageChunk", call.message_id, content, **{"tool_call_chunks": [], **fields})
        self.send("messages-tuple", [chunk, self._metadata(call.node)])
        self.send_event("on_chat_model_stream", call, chunk=chunk)

    def send_text(self, message_id: str, text: str) -> None:
        """Open Canvas would draw an empty chunk as an empty message."""
        if text:
            call = (
                self.call if self.call and self.call.message_id == message_id else self.start_call(message_id)
            )
            call.text += text
            self.send_chunk(call, text)

    def end_call(self) -> None:
        """A draft's output is empty, or Open Canvas would draw it twice for models that it takes not to stream."""
        if call := self.call:
            self.call = None
            self.send_event("on_chat_model_end", call, output=message("ai", call.message_id, call.text))


# What is left to do for a run once its input is saved. It fails by raising, and is stopped by being cancelled.
Work = Callable[[EventStream], Awaitable[None]]


def _frame(event: str, data: Any, id: str = "") -> str:
    return f"event: {event}\r\ndata: {to_json(data)}\r\n" + (f"id: {id}\r\n\r\n" if id else "\r\n")


async def frames_in(
    events: AsyncGenerator[Event, None], run: ThreadRun, *, after: int | None
) -> AsyncGenerator[str, None]:
    """From the one that follows the number `after` or, without that, from whichever comes next."""
    async with aclosing(events):
        async for event in events:
            frames = event.get("frames", [])
            preceding = event.get("count", 0) - len(frames)
            if after is None and event["type"] == "translation":
                after = preceding
            if after is not None and run.is_resumable and (preceding > after or not frames):
                frames = [*await in_db(_stored_frames, run, after), *frames]
            elif after is not None and preceding > after:
                message = _("Part of this stream was lost. The run goes on: read the thread's state.")
                yield _frame("error", {"error": "StreamBroken", "message": message})
                return
            for number, text in frames:
                if number > (after or 0):
                    after = number
                    yield text
            if event["type"] == "quiet":
                yield HEARTBEAT


def _stored_frames(run: ThreadRun, after: int) -> list[tuple[int, str]]:
    return list(Frame.objects.filter(run=run.pk, number__gt=after).values_list("number", "text"))
