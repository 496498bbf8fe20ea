"""Streaming a document's text in the forms that Open Canvas's client can draw.

The client never reloads, adds at most one entry in a run, and cannot take back a chunk. So the run's first draft
is streamed as it is written, and whatever else has changed by the end is sent then.
"""

import json
import re
from dataclasses import dataclass
from uuid import UUID, uuid4

from agents.protocol.artifacts import Screen, document_of, remember_screen
from agents.protocol.highlights import kept_around
from agents.protocol.inputs import AgentInput, ArtifactIn
from agents.protocol.models import Thread
from agents.protocol.schemas import Json
from agents.protocol.stream_events import EventStream, Span
from cocreate.documents.editing.splicing import unopened
from cocreate.documents.models import Document, Draft, Version

GENERATE, REWRITE, IN_BLOCK = "generateArtifact", "rewriteArtifact", "updateHighlightedText"
# A highlight of which the client keeps nothing.
WHOLE_TEXT = {"highlightedText": {"fullMarkdown": ".", "markdownBlock": ".", "selectedText": "."}}


class EntryWriter:
    """Draws a new entry, in which the client keeps `before` and `after` of the old one."""

    def __init__(self, stream: EventStream, node: str, meta: Json, before: str = "", after: str = "") -> None:
        self.stream, self.node, self.meta, self.before, self.after = stream, node, meta, before, after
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

    def extend_to(self, text: str, *, is_whole: bool) -> bool:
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
            self.stream.send_event("on_chain_start", span, input={})
            self.stream.send_event("on_chain_end", span, output=self.meta)
        call = self.stream.start_call(str(uuid4()), name=name)
        # The client discards the first chunk of `updateArtifact`, and needs one to draw an empty text.
        self._put(call, "")
        return call

    def _put(self, call: Span, text: str) -> None:
        self.stream.send_chunk(call, text)


class ToolCallWriter(EntryWriter):
    """Replaces the whole artifact, through the arguments of a tool call.

    The client joins all such chunks of a run into one JSON object, where a repeated key wins. The object is
    therefore left open until the run's end, and a later writer goes on with the `earlier` one's.
    """

    def __init__(self, stream: EventStream, meta: Json, earlier: EntryWriter | None = None) -> None:
        super().__init__(stream, GENERATE, meta)
        self.earlier = earlier.call if isinstance(earlier, ToolCallWriter) else None

    def _begin(self) -> Span:
        call = self.stream.start_call(self.earlier.message_id if self.earlier else str(uuid4()))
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
        self.stream.send_chunk(call, "", tool_call_chunks=[chunk])


# White space, and whatever may become a closing fence or tag.
UNSURE = re.compile(r"(?:\s|`|</?\w*>?)*\Z")
BARE_FENCE = re.compile(r"`{3,}[ \t]*\n")


class DraftStream:
    """Passes on a draft's raw tokens, holding back any that the saved text may not have."""

    def __init__(self, draft: Draft, writer: EntryWriter) -> None:
        self.draft, self.writer = draft, writer
        self._part, self._held, self._is_open, self._is_lost = -1, "", False, False

    def add(self, text: str) -> None:
        draft = self.draft
        # How a text is joined in at a cursor is known only at its end.
        if (
            self._is_lost
            or len(draft.finished) == len(draft.sources)
            or (draft.start == draft.end and draft.base_text)
        ):
            return
        if self._part != len(draft.finished):
            self._part, self._held, self._is_open = len(draft.finished), "", False
        self._held += text
        if self._is_open or self._open():
            sure = len(self._held) - len(UNSURE.findall(self._held[-200:])[0])
            self.writer.add(self._held[:sure])
            self._held = self._held[sure:]

    def give_up(self) -> None:
        """What was drawn is no part of the draft, so the stored text has to be drawn anew."""
        self._is_lost = True

    def _open(self) -> bool:
        """Once it is clear whether the model wraps this part, all that comes before it is drawn."""
        draft, head = self.draft, self._held.lstrip()
        source = draft.sources[self._part]
        body = unopened(self._held, source, is_code=draft.document.is_code)
        if not body.strip() or (head[0] in "`<" and "\n" not in head):
            return False
        # Whether a fence with no label wraps Markdown or is part of it shows only at the end.
        if body == self._held and BARE_FENCE.match(head) and not BARE_FENCE.match(source.lstrip()):
            return False
        self._held = source[: len(source) - len(source.lstrip())] + body.lstrip() if source.strip() else body
        self._is_open = self.writer.extend_to(
            draft.base_text[: draft.start] + "".join(draft.finished), is_whole=False
        )
        self._is_lost = not self._is_open
        return self._is_open


RANGE_NODES = ("updateArtifact", IN_BLOCK)
# The client takes the kind of entry from the names of these.
IS_CODE = {
    "rewriteArtifactTheme": False,
    "rewriteCodeArtifactTheme": True,
    "updateArtifact": True,
    IN_BLOCK: False,
}
WRITERS = (GENERATE, REWRITE, "customAction", *IS_CODE)


@dataclass(frozen=True)
class ClientEntry:
    document_id: UUID
    title: str
    text: str
    count: int


def _meta(document: Document, language: str = "") -> Json:
    if document.is_code:
        return {"type": "code", "language": language or document.language, "title": document.name}
    return {"type": "text", "language": "other", "title": document.name}


class ArtifactStream:
    """Keeps the client's artifact equal to the stored text during one run."""

    def __init__(self, thread: Thread, input: AgentInput, artifact: ArtifactIn | None) -> None:
        self.thread, self.input = thread, input
        self.shown: ClientEntry | None = None
        if artifact and (document := document_of(thread)):
            self.shown = ClientEntry(
                document.pk, artifact.current.title, artifact.current.as_sent, len(artifact.contents)
            )
        self._at_first = self.shown
        # The last writer that has drawn, and the draft that is being followed.
        self._last_used: EntryWriter | None = None
        self.draft_stream: DraftStream | None = None

    def begin_draft(self, stream: EventStream, node: str, draft: Draft) -> str:
        """Gives the name under which the client is to see the node."""
        if self._last_used:
            return node
        self.draft_stream = DraftStream(draft, self._writer_for(stream, node, draft))
        return self.draft_stream.writer.node

    def _writer_for(self, stream: EventStream, node: str, draft: Draft) -> EntryWriter:
        document, base, shown = draft.document, draft.base_text, self.shown
        meta = _meta(document, draft.new_language)
        if not shown or shown.document_id != document.pk or not base.strip():
            return ToolCallWriter(stream, meta)
        if node == GENERATE or IS_CODE.get(node, document.is_code) != document.is_code:
            return EntryWriter(stream, REWRITE, meta)
        if node not in RANGE_NODES:
            return EntryWriter(stream, node, meta)
        around = kept_around(self.input, on_screen=shown.text, is_code=document.is_code)
        if around and base[: draft.start].startswith(around[0]) and base[draft.end :].endswith(around[1]):
            return EntryWriter(stream, node, meta, *around)
        return EntryWriter(stream, REWRITE, meta)

    def end_draft(self, stored: Document | None) -> None:
        """`stored` is the draft's document as it is now, or None if the run broke off."""
        if draft_stream := self.draft_stream:
            self.draft_stream = None
            if stored and (draft_stream.writer.call or stored.text != draft_stream.draft.base_text):
                draft_stream.writer.extend_to(stored.text, is_whole=True)
            self._mark_shown(draft_stream.writer, draft_stream.draft.document)

    def stale_document(self, turn_id: UUID) -> Document | None:
        """The document that the turn wrote last, or else the thread's, if the client lacks its text."""
        written = Version.objects.filter(run_id=turn_id, document__binned=False).order_by("created_at").last()
        document, shown = written.document if written else document_of(self.thread), self.shown
        if not document or (shown and (shown.document_id, shown.text) == (document.pk, document.text)):
            return None
        return document if document.text or self._adds_an_entry(document) else None

    def _adds_an_entry(self, document: Document) -> bool:
        return not self._last_used and self.shown is not None and self.shown.document_id == document.pk

    def draw(self, stream: EventStream, document: Document) -> None:
        """In a step of its own, which the caller closes."""
        writer = self._last_writer(stream, document)
        stream.start_node(writer.node, WHOLE_TEXT if writer.node == IN_BLOCK else {})
        writer.add(document.text)
        self._mark_shown(writer, document)

    def _last_writer(self, stream: EventStream, document: Document) -> EntryWriter:
        """The client joins a range's chunks apart from a rewrite's, so either can replace the other's text.

        Where neither is free, the whole artifact is replaced, and the client lacks its older entries until it
        reads the thread again.
        """
        used, meta = self._last_used, _meta(document)
        if self.shown and self.shown.document_id == document.pk and not isinstance(used, ToolCallWriter):
            if not used or used.node in RANGE_NODES:
                return EntryWriter(stream, REWRITE, meta)
            if not document.is_code:
                return EntryWriter(stream, IN_BLOCK, meta)
        return ToolCallWriter(stream, meta, used)

    def close(self) -> None:
        if isinstance(self._last_used, ToolCallWriter):
            self._last_used.close()

    def _mark_shown(self, writer: EntryWriter, document: Document) -> None:
        if not writer.call:
            return
        title, count = document.name, 1
        if self.shown and writer.node != GENERATE:
            count = self.shown.count + (not self._last_used)
            title = title if writer.node == REWRITE and not self._last_used else self.shown.title
        self._last_used, self.shown = writer, ClientEntry(document.pk, title, writer.text, count)

    def save_screen(self) -> None:
        """Save what the client now has, as the base of its next edit."""
        shown, first = self.shown, self._at_first
        if not (
            self._last_used and shown and (document := Document.objects.filter(pk=shown.document_id).first())
        ):
            return
        # A first draft that broke off cannot be wiped. If the client sends it back, it is the writer's text.
        text = "" if document.is_empty else shown.text
        if self._last_used.node == GENERATE and not document.is_code:
            # The client does this to new Markdown, which must not come back as the writer's edit.
            text = text.replace("\\n", "\n")
        left = first.text if first and first.document_id != shown.document_id else None
        remember_screen(self.thread, document, Screen(shown.count, shown.count, shown.title, text, left=left))
