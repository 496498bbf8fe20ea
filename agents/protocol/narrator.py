"""A run's steps in the shapes of the stream modes that its client asked for."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from uuid import uuid4

from agents.protocol.messages import message
from agents.protocol.models import ThreadRun
from agents.protocol.outlet import Outlet
from agents.protocol.run_body import MODES
from agents.protocol.wire import Json


@dataclass
class Span:
    """The graph, a node, or a model's call."""

    name: str
    node: str
    id: str = field(default_factory=lambda: str(uuid4()))
    # Of a call: its message.
    message_id: str = ""
    text: str = ""


class Narrator:
    def __init__(self, run: ThreadRun, outlet: Outlet) -> None:
        self.run, self.outlet = run, outlet
        self.modes = set(run.kwargs["stream_mode"])
        self.about = {**run.metadata, "run_id": str(run.pk), "thread_id": str(run.thread_id)}
        self.step = 0
        self.spans = [Span(run.graph_id, "", str(run.pk))]
        self.call: Span | None = None

    def wants(self, *modes: str) -> bool:
        return not self.modes.isdisjoint(modes)

    def send(self, mode: str, data: object) -> None:
        if mode in self.modes:
            self.outlet.send(MODES[mode], data)

    def _metadata(self, node: str) -> Json:
        return {**self.about, "langgraph_node": node, "langgraph_step": self.step} if node else self.about

    def event(self, kind: str, span: Span, **data: object) -> None:
        parents = [each.id for each in self.spans if each is not span]
        about = {"name": span.name, "run_id": span.id, "tags": [], "parent_ids": parents}
        self.send("events", {"event": kind, **about, "metadata": self._metadata(span.node), "data": data})

    def begin(self, values: Json) -> None:
        self.event("on_chain_start", self.spans[0], input=self.run.kwargs["input"])
        self.send("values", values)

    def end(self, values: Json) -> None:
        self.event("on_chain_end", self.spans[0], output=values)

    @property
    def node(self) -> str:
        return self.spans[-1].node

    @property
    def is_inside(self) -> bool:
        """Whether the open node is one of a subgraph."""
        return len(self.spans) > 2

    def open(self, node: str, input: Json) -> None:
        self.spans.append(Span(node, node))
        self.step += not self.is_inside
        self.event("on_chain_start", self.spans[-1], input=input)

    def close(self, update: Json, values: Json | None = None) -> None:
        self.end_call()
        span = self.spans[-1]
        self.event("on_chain_stream", span, chunk=update)
        self.event("on_chain_end", span, output=update)
        if not self.is_inside:
            self.send("updates", {span.node: update or None})
        if values is not None:
            self.send("values", values)
        self.spans.pop()

    def abandon(self) -> None:
        """The nodes that were open when the run failed or was stopped get no end."""
        self.call, self.spans = None, self.spans[:1]

    def begin_call(self, message_id: str, *, name: str = "model") -> Span:
        self.end_call()
        self.call = Span(name, self.node, message_id=message_id)
        self.event("on_chat_model_start", self.call, input={})
        return self.call

    def chunk(self, call: Span, content: str, **fields: object) -> None:
        chunk = message("AIMessageChunk", call.message_id, content, **{"tool_call_chunks": [], **fields})
        self.send("messages-tuple", [chunk, self._metadata(call.node)])
        self.event("on_chat_model_stream", call, chunk=chunk)

    def say(self, message_id: str, text: str) -> None:
        """Open Canvas would draw an empty chunk as an empty message."""
        if text:
            call = (
                self.call if self.call and self.call.message_id == message_id else self.begin_call(message_id)
            )
            call.text += text
            self.chunk(call, text)

    def end_call(self) -> None:
        """A draft's output is empty, or Open Canvas would draw it twice for models that it takes not to stream."""
        if call := self.call:
            self.call = None
            self.event("on_chat_model_end", call, output=message("ai", call.message_id, call.text))


# What is left to do for a run once its input is saved. It fails by raising, and is stopped by being cancelled.
Work = Callable[[Narrator], Awaitable[None]]
