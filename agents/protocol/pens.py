"""The ways in which Open Canvas's client lets a text be drawn. Each can only add to what it has sent."""

import json
from uuid import uuid4

from agents.protocol.narrator import Narrator, Span
from agents.protocol.wire import Json

GENERATE, REWRITE, IN_BLOCK = "generateArtifact", "rewriteArtifact", "updateHighlightedText"
# A highlight of which the client keeps nothing.
ALL_OF_IT = {"highlightedText": {"fullMarkdown": ".", "markdownBlock": ".", "selectedText": "."}}


class Pen:
    """Draws a new entry, in which the client keeps `before` and `after` of the old one."""

    def __init__(self, narrator: Narrator, node: str, meta: Json, before: str = "", after: str = "") -> None:
        self.narrator, self.node, self.meta, self.before, self.after = narrator, node, meta, before, after
        self.call: Span | None = None
        self._sent: list[str] = []

    @property
    def text(self) -> str:
        return "".join([self.before, *self._sent, self.after])

    def add(self, text: str) -> None:
        self.call = self.call or self._begin()
        if text:
            self._sent.append(text)
            self._put(self.call, text)

    def reach(self, text: str, *, is_whole: bool) -> bool:
        """Sends what is missing of the text, or of its beginning. False if what was sent does not fit it."""
        begun, after = "".join([self.before, *self._sent]), self.after if is_whole else ""
        if not (text.startswith(begun) and text[len(begun) :].endswith(after)):
            return False
        self.add(text[len(begun) :].removesuffix(after))
        return True

    def _begin(self) -> Span:
        name = "model"
        if self.node == REWRITE:
            span, name = Span("optionally_update_artifact_meta", REWRITE), "rewrite_artifact_model_call"
            self.narrator.event("on_chain_start", span, input={})
            self.narrator.event("on_chain_end", span, output=self.meta)
        call = self.narrator.begin_call(str(uuid4()), name=name)
        # The client discards the first chunk of `updateArtifact`, and needs one to draw an empty text.
        self._put(call, "")
        return call

    def _put(self, call: Span, text: str) -> None:
        self.narrator.chunk(call, text)


class CallPen(Pen):
    """Replaces the whole artifact, through the arguments of a tool call.

    The client joins all such chunks of a run into one JSON object, where a repeated key wins. The object is
    therefore left open until the run's end, and a later pen goes on with the `earlier` one's.
    """

    def __init__(self, narrator: Narrator, meta: Json, earlier: Pen | None = None) -> None:
        super().__init__(narrator, GENERATE, meta)
        self.earlier = earlier.call if isinstance(earlier, CallPen) else None

    def _begin(self) -> Span:
        call = self.narrator.begin_call(self.earlier.message_id if self.earlier else str(uuid4()))
        members = json.dumps({**self.meta, "artifact": ""})[1:-2]
        if self.earlier:
            self._arguments(call, f'", {members}')
        else:
            self._arguments(call, "{" + members, name="generate_artifact", id=call.message_id)
        return call

    def _put(self, call: Span, text: str) -> None:
        self._arguments(call, json.dumps(text, ensure_ascii=False)[1:-1])

    def close(self) -> None:
        if self.call:
            self._arguments(self.call, '"}')

    def _arguments(self, call: Span, piece: str, name: str | None = None, id: str | None = None) -> None:
        chunk = {"type": "tool_call_chunk", "index": 0, "name": name, "id": id, "args": piece}
        self.narrator.chunk(call, "", tool_call_chunks=[chunk])
