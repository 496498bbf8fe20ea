"""Following a turn of the agent, for a client."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from agents.protocol.artifacts import artifact_of
from agents.protocol.canvas import WRITERS, Canvas
from agents.protocol.inputs import RUN_KEYS
from agents.protocol.messages import model_messages, shown_messages
from agents.protocol.narrator import Narrator
from agents.protocol.state import values_of
from agents.protocol.wire import Json
from cocreate.conversations.broadcast import Observer
from cocreate.conversations.models import Run
from cocreate.db.threads import in_db
from cocreate.documents.models import Document, Draft
from cocreate.server.events import Event


class Telling(Observer):
    def __init__(self, narrator: Narrator, canvas: Canvas, turn: Run) -> None:
        self.narrator, self.canvas, self.turn, self.thread = narrator, canvas, turn, canvas.thread
        self.keys = canvas.input.run_keys()
        self.drafts: list[Draft] = []
        # A writing node that the client has not heard of, since its draft decides under which name.
        self._unnamed = ""
        self._is_settled = False

    def hear(self, event: Event) -> None:
        match event["type"]:
            case "token":
                self.narrator.say(event["message_id"], event["text"])
            case "draft" if self.canvas.tracer and event.get("replace"):
                self.canvas.tracer.give_up()
            case "draft" if self.canvas.tracer:
                self.canvas.tracer.hear(event["text"])
            case "progress":
                self.narrator.send("custom", {name: event[name] for name in ("type", "text", "fraction")})

    async def step_began(self, node: str) -> None:
        if node == "reflect":
            await self.settle()
        if node in WRITERS:
            self._unnamed = node
        else:
            self.narrator.open(node, self.keys)

    def draft_began(self, draft: Draft) -> None:
        self.drafts.append(draft)
        self._name(self.canvas.begin_draft(self.narrator, self._unnamed, draft))

    def _name(self, node: str) -> None:
        self._unnamed = ""
        self.narrator.open(node, self.keys)

    async def step_ended(self, update: Mapping[str, Any]) -> None:
        narrator = self.narrator
        if narrator.is_inside:
            narrator.close({name: value for name, value in update.items() if name != "messages"})
            return
        if self._unnamed:
            self._name(self._unnamed)
        if tracer := self.canvas.tracer:
            self.canvas.end_draft(await in_db(Document.objects.filter(pk=tracer.draft.document_id).first))
            await in_db(self.canvas.record)
        for message in update.get("messages", []):
            if message.type == "ai":
                call = narrator.call
                said = call.text if call and call.message_id == message.id else ""
                narrator.say(message.id, message.text[len(said) :] if message.text.startswith(said) else "")
        await self._close(update)

    async def _close(self, update: Mapping[str, Any]) -> None:
        keys = {name: value for name, value in update.items() if name in RUN_KEYS}
        self.keys = {name: value for name, value in {**self.keys, **keys}.items() if value}
        is_news = update.keys() & {"messages", "artifact"} and self.narrator.wants("updates", "events")
        written = await in_db(self._written, update) if is_news else {}
        values = await in_db(self.values) if update and self.narrator.wants("values") else None
        self.narrator.close({**keys, **written}, values)

    def _written(self, update: Mapping[str, Any]) -> Json:
        written: Json = {"artifact": artifact_of(self.thread)} if "artifact" in update else {}
        if ids := [message.id for message in update.get("messages", [])]:
            conversation = self.turn.conversation
            rows = list(conversation.messages.filter(pk__in=ids))
            written |= {"messages": shown_messages(conversation, rows), "_messages": model_messages(rows)}
        return written

    def values(self) -> Json:
        return {**values_of(self.thread), **self.keys}

    async def settle(self) -> None:
        """Draw what the client lacks. After a failure too, since it would save a broken draft as an edit."""
        if self._is_settled:
            return
        self.canvas.end_draft(None)
        self.narrator.abandon()
        if document := await in_db(self.canvas.to_show, self.turn.pk):
            self.canvas.draw(self.narrator, document)
        self.canvas.close()
        self._is_settled = True
        await in_db(self.canvas.record)
        if document:
            await self._close({"artifact": None})

    def tell_of_held_draft(self) -> None:
        """Open Canvas shows nothing of a run but messages, the canvas and errors."""
        if (held := next((each for each in self.drafts if each.hold), None)) and self.narrator.wants(
            "events"
        ):
            message = f"{held.get_hold_display()} " + _("It waits in the studio, to be kept or discarded.")
            self.narrator.outlet.send("error", {"error": "DraftHeld", "message": message})
