"""Bringing a client's canvas to the stored text during a run.

Open Canvas never reloads, and adds at most one entry in a run. So the run's first draft is drawn as it is
written, and whatever else has changed by the end is drawn then.
"""

from dataclasses import dataclass
from uuid import UUID

from agents.protocol.artifacts import Screen, document_of, remember_screen
from agents.protocol.highlights import kept_around
from agents.protocol.inputs import AgentInput, ArtifactIn
from agents.protocol.models import Thread
from agents.protocol.narrator import Narrator
from agents.protocol.pens import ALL_OF_IT, GENERATE, IN_BLOCK, REWRITE, CallPen, Pen
from agents.protocol.tracing import Tracer
from agents.protocol.wire import Json
from cocreate.documents.models import Document, Draft, Version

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
class Shown:
    document_id: UUID
    title: str
    text: str
    count: int


def _meta(document: Document, language: str = "") -> Json:
    if document.is_code:
        return {"type": "code", "language": language or document.language, "title": document.name}
    return {"type": "text", "language": "other", "title": document.name}


class Canvas:
    def __init__(self, thread: Thread, input: AgentInput, artifact: ArtifactIn | None) -> None:
        self.thread, self.input = thread, input
        self.shown: Shown | None = None
        if artifact and (document := document_of(thread)):
            self.shown = Shown(
                document.pk, artifact.current.title, artifact.current.as_sent, len(artifact.contents)
            )
        self._at_first = self.shown
        # The last pen that has drawn, and the draft that is being followed.
        self._used: Pen | None = None
        self.tracer: Tracer | None = None

    def begin_draft(self, narrator: Narrator, node: str, draft: Draft) -> str:
        """Gives the name under which the client is to see the node."""
        if self._used:
            return node
        self.tracer = Tracer(draft, self._pen_for(narrator, node, draft))
        return self.tracer.pen.node

    def _pen_for(self, narrator: Narrator, node: str, draft: Draft) -> Pen:
        document, base, shown = draft.document, draft.base_text, self.shown
        meta = _meta(document, draft.new_language)
        if not shown or shown.document_id != document.pk or not base.strip():
            return CallPen(narrator, meta)
        if node == GENERATE or IS_CODE.get(node, document.is_code) != document.is_code:
            return Pen(narrator, REWRITE, meta)
        if node not in RANGE_NODES:
            return Pen(narrator, node, meta)
        around = kept_around(self.input, on_screen=shown.text, is_code=document.is_code)
        if around and base[: draft.start].startswith(around[0]) and base[draft.end :].endswith(around[1]):
            return Pen(narrator, node, meta, *around)
        return Pen(narrator, REWRITE, meta)

    def end_draft(self, stored: Document | None) -> None:
        """`stored` is the draft's document as it is now, or None if the run broke off."""
        if tracer := self.tracer:
            self.tracer = None
            if stored and (tracer.pen.call or stored.text != tracer.draft.base_text):
                tracer.pen.reach(stored.text, is_whole=True)
            self._note(tracer.pen, tracer.draft.document)

    def to_show(self, turn_id: UUID) -> Document | None:
        """The document that the turn wrote last, or else the thread's, if the client lacks its text."""
        written = Version.objects.filter(run_id=turn_id, document__binned=False).order_by("created_at").last()
        document, shown = written.document if written else document_of(self.thread), self.shown
        if not document or (shown and (shown.document_id, shown.text) == (document.pk, document.text)):
            return None
        return document if document.text or self._adds_an_entry(document) else None

    def _adds_an_entry(self, document: Document) -> bool:
        return not self._used and self.shown is not None and self.shown.document_id == document.pk

    def draw(self, narrator: Narrator, document: Document) -> None:
        """In a step of its own, which the caller closes."""
        pen = self._last_pen(narrator, document)
        narrator.open(pen.node, ALL_OF_IT if pen.node == IN_BLOCK else {})
        pen.add(document.text)
        self._note(pen, document)

    def _last_pen(self, narrator: Narrator, document: Document) -> Pen:
        """The client joins a range's chunks apart from a rewrite's, so either can replace the other's text.

        Where neither is free, the whole artifact is replaced, and the client lacks its older entries until it
        reads the thread again.
        """
        used, meta = self._used, _meta(document)
        if self.shown and self.shown.document_id == document.pk and not isinstance(used, CallPen):
            if not used or used.node in RANGE_NODES:
                return Pen(narrator, REWRITE, meta)
            if not document.is_code:
                return Pen(narrator, IN_BLOCK, meta)
        return CallPen(narrator, meta, used)

    def close(self) -> None:
        if isinstance(self._used, CallPen):
            self._used.close()

    def _note(self, pen: Pen, document: Document) -> None:
        if not pen.call:
            return
        title, count = document.name, 1
        if self.shown and pen.node != GENERATE:
            count = self.shown.count + (not self._used)
            title = title if pen.node == REWRITE and not self._used else self.shown.title
        self._used, self.shown = pen, Shown(document.pk, title, pen.text, count)

    def record(self) -> None:
        """Save what the client now has, as the base of its next edit."""
        shown, first = self.shown, self._at_first
        if not (self._used and shown and (document := Document.objects.filter(pk=shown.document_id).first())):
            return
        # A first draft that broke off cannot be wiped. If the client sends it back, it is the writer's text.
        text = "" if document.is_empty else shown.text
        if self._used.node == GENERATE and not document.is_code:
            # The client does this to new Markdown, which must not come back as the writer's edit.
            text = text.replace("\\n", "\n")
        left = first.text if first and first.document_id != shown.document_id else None
        remember_screen(self.thread, document, Screen(shown.count, shown.count, shown.title, text, left=left))
