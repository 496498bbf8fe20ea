"""A run of the `agent` graph: its input opens an ordinary turn, and that turn's events are translated."""

from collections.abc import Mapping
from functools import partial
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents import runner
from agents.protocol.artifact_stream import WRITERS, ArtifactStream
from agents.protocol.artifacts import artifact_of, document_of, take_artifact
from agents.protocol.assistants import FoundAssistant
from agents.protocol.highlights import selection_of
from agents.protocol.inputs import ACTION_KEYS, RUN_KEYS, AgentInput, ArtifactIn, Extras, MessageIn
from agents.protocol.messages import about_client, id_of, model_messages, shown_messages, take_messages
from agents.protocol.model_settings import model_settings
from agents.protocol.models import Thread, ThreadRun
from agents.protocol.schemas import Json, parsed
from agents.protocol.state import values_of
from agents.protocol.store_namespaces import action_key
from agents.protocol.stream_events import EventStream, Work
from agents.protocol.threads import conversation_for
from agents.turns.chat_input import ChatIn
from agents.turns.retry import reopen_turn
from agents.turns.start import start_turn
from cocreate.conversations.actions import drop_summaries_of
from cocreate.conversations.models import Conversation, Message, Run
from cocreate.conversations.run_events import Observer
from cocreate.db.threads import in_db
from cocreate.documents.files.attachments import attaching
from cocreate.documents.models import Document, Draft
from cocreate.errors import Refusal
from cocreate.projects.roles import EDITOR, require_role
from cocreate.server.events import Event


def _keys(thread: Thread, input: AgentInput) -> Json:
    keys = input.model_dump(include={*ACTION_KEYS, "next", "webSearchEnabled"}, exclude_none=True)
    if input.customQuickActionId:
        keys["customQuickActionId"] = action_key(thread.user, input.customQuickActionId)
    return {name: value for name, value in keys.items() if value and value != "replyToGeneralInput"}


def _settings(thread: Thread, assistant: FoundAssistant, configurable: Json) -> Json:
    """The run's choice of model comes first, then the thread's, then the assistant's."""
    own = assistant.row.config.get("configurable", {}) if assistant.row else {}
    requests = (
        each
        for each in (configurable, thread.metadata, own)
        if each.get("customModelName") or each.get("modelConfig")
    )
    settings = model_settings(next(requests, {}))
    mode, conversation = assistant.mode, thread.conversation
    if mode and conversation and conversation.mode_id != mode.pk and not thread.metadata.get("mode"):
        settings["mode"] = mode.name
    return settings


def check_turn(thread: Thread, assistant: FoundAssistant, input: AgentInput, configurable: Json) -> None:
    """What can be refused before the run waits for its turn."""
    parsed(ChatIn, _keys(thread, input))
    _settings(thread, assistant, configurable)
    if configurable.get("systemPrompt") not in (None, "", assistant.mode and assistant.mode.system_prompt):
        raise Refusal(_("A run cannot set systemPrompt. Create an assistant with it."))
    if not (input.messages or input.for_model or input.run_keys() or thread.conversation):
        raise Refusal(_("The message is empty."))


def prepare_turn(run: ThreadRun, assistant: FoundAssistant, input: AgentInput) -> Work:
    thread = run.thread
    conversation = conversation_for(thread, assistant)
    artifact = _take_artifact(thread, conversation, input)
    said = take_messages(conversation, input, run_id=run.pk, hold_last=True)
    is_bare = not said and not input.run_keys().keys() - {"webSearchEnabled"}
    said = _take_unanswered(conversation) if is_bare else said
    if is_bare and not said and (last := conversation.runs.last()) and last.status != Run.Status.SUCCESS:
        turn = reopen_turn(user=thread.user, run_id=last.pk, queued=run.studio_run)
    else:
        turn = _open(run, conversation, input, artifact, said, brought_by=None if is_bare else run.pk)
    if settings := _settings(thread, assistant, run.configurable):
        turn.input = turn.request.model_copy(update={"settings": settings}).stored()
        turn.save(update_fields=["input"])
    run.metadata |= {"model": settings["model"]} if "model" in settings else {}
    return partial(_take_turn, ArtifactStream(thread, input, artifact))


def _take_artifact(thread: Thread, conversation: Conversation, input: AgentInput) -> ArtifactIn | None:
    """A client that sends no artifact works on the one in the thread's state."""
    served = None if input.artifact else artifact_of(thread)
    artifact = ArtifactIn.model_validate(served) if served else input.artifact
    if artifact and (not served or artifact.currentIndex < len(artifact.contents)):
        take_artifact(thread, conversation, artifact, for_run=True)
    return artifact


def _take_unanswered(conversation: Conversation) -> MessageIn | None:
    """A run with no message answers the last one, if a state update added that."""
    row = conversation.messages.standing().last()
    if not row or row.role != Message.Role.USER or row.runs.exists():
        return None
    kwargs = row.extra.get("client", {}).get("kwargs", {})
    said = parsed(
        MessageIn, {"role": "user", "content": row.content, "id": id_of(row), "additional_kwargs": kwargs}
    )
    drop_summaries_of(row)
    row.delete()
    return said


def _open(
    run: ThreadRun,
    conversation: Conversation,
    input: AgentInput,
    artifact: ArtifactIn | None,
    said: MessageIn | None,
    *,
    brought_by: UUID | None,
) -> Run:
    thread, project = run.thread, conversation.project
    body = {
        **_keys(thread, input),
        "conversation_id": conversation.pk,
        "message": said.content if said else "",
    }
    document = document_of(thread)
    if document and artifact and (input.next != "generateArtifact" or document.is_empty):
        body["document_id"] = document.pk
        body["selection"] = selection_of(input, on_screen=artifact.current.as_sent, stored=document.text)
    elif input.run_keys().keys() - {"next", "webSearchEnabled"}:
        raise Refusal(_("A highlight or an action needs an artifact."))
    files = [file for each in input.messages for file in parsed(Extras, each.additional_kwargs).documents]
    if files:
        require_role(thread.user, project.pk, EDITOR)
    with attaching(conversation, [file.upload() for file in files]) as attached:
        body["attachments"] = [each.pk for each in attached]
        chat = parsed(ChatIn, body)
        turn = start_turn(user=thread.user, project_id=project.pk, body=chat, queued=run.studio_run)[0]

    about, message = about_client(said, brought_by), turn.message
    shown = "" if input.for_model and not input.messages else turn.request.typed
    message.extra = {
        **message.extra,
        "client": about if shown == message.content else {**about, "shown": shown},
    }
    message.save(update_fields=["extra"])
    return turn


async def _take_turn(artifacts: ArtifactStream, stream: EventStream) -> None:
    turn = await in_db(runner.load_turn, stream.run.studio_run_id)
    translator = stream.broadcast.observer = TurnTranslator(stream, artifacts, turn)
    stream.start_graph(await in_db(translator.values) if stream.wants("values") else {})
    await runner.take_turn(turn, stream.broadcast)
    await translator.sync_artifact()
    if stream.wants("events"):
        stream.end_graph(await in_db(translator.values))
    translator.report_held_draft()


class TurnTranslator(Observer):
    """Turns the steps and events of a turn into the protocol's stream."""

    def __init__(self, stream: EventStream, artifacts: ArtifactStream, turn: Run) -> None:
        self.stream, self.artifacts, self.turn, self.thread = stream, artifacts, turn, artifacts.thread
        self.keys = artifacts.input.run_keys()
        self.drafts: list[Draft] = []
        # A writing node that the client has not heard of, since its draft decides under which name.
        self._unannounced = ""
        self._is_synced = False

    def on_event(self, event: Event) -> None:
        match event["type"]:
            case "token":
                self.stream.send_text(event["message_id"], event["text"])
            case "draft" if self.artifacts.draft_stream and event.get("replace"):
                self.artifacts.draft_stream.give_up()
            case "draft" if self.artifacts.draft_stream:
                self.artifacts.draft_stream.add(event["text"])
            case "progress":
                self.stream.send("custom", {name: event[name] for name in ("type", "text", "fraction")})

    async def step_began(self, node: str) -> None:
        if node == "reflect":
            await self.sync_artifact()
        if node in WRITERS:
            self._unannounced = node
        else:
            self.stream.start_node(node, self.keys)

    def draft_began(self, draft: Draft) -> None:
        self.drafts.append(draft)
        self._name(self.artifacts.begin_draft(self.stream, self._unannounced, draft))

    def _name(self, node: str) -> None:
        self._unannounced = ""
        self.stream.start_node(node, self.keys)

    async def step_ended(self, update: Mapping[str, Any]) -> None:
        stream = self.stream
        if stream.in_subgraph:
            stream.end_node({name: value for name, value in update.items() if name != "messages"})
            return
        if self._unannounced:
            self._name(self._unannounced)
        if draft_stream := self.artifacts.draft_stream:
            self.artifacts.end_draft(
                await in_db(Document.objects.filter(pk=draft_stream.draft.document_id).first)
            )
            await in_db(self.artifacts.save_screen)
        for message in update.get("messages", []):
            if message.type == "ai":
                call = stream.call
                said = call.text if call and call.message_id == message.id else ""
                stream.send_text(
                    message.id, message.text[len(said) :] if message.text.startswith(said) else ""
                )
        await self._close(update)

    async def _close(self, update: Mapping[str, Any]) -> None:
        keys = {name: value for name, value in update.items() if name in RUN_KEYS}
        self.keys = {name: value for name, value in {**self.keys, **keys}.items() if value}
        is_news = update.keys() & {"messages", "artifact"} and self.stream.wants("updates", "events")
        written = await in_db(self._written, update) if is_news else {}
        values = await in_db(self.values) if update and self.stream.wants("values") else None
        self.stream.end_node({**keys, **written}, values)

    def _written(self, update: Mapping[str, Any]) -> Json:
        written: Json = {"artifact": artifact_of(self.thread)} if "artifact" in update else {}
        if ids := [message.id for message in update.get("messages", [])]:
            conversation = self.turn.conversation
            rows = list(conversation.messages.filter(pk__in=ids))
            written |= {"messages": shown_messages(conversation, rows), "_messages": model_messages(rows)}
        return written

    def values(self) -> Json:
        return {**values_of(self.thread), **self.keys}

    async def run_ending(self) -> None:
        """After a failure too, or the client would save a broken draft as an edit."""
        await self.sync_artifact()

    async def sync_artifact(self) -> None:
        """Draw what the client lacks."""
        if self._is_synced:
            return
        self.artifacts.end_draft(None)
        self.stream.drop_open_nodes()
        if document := await in_db(self.artifacts.stale_document, self.turn.pk):
            self.artifacts.draw(self.stream, document)
        self.artifacts.close()
        self._is_synced = True
        await in_db(self.artifacts.save_screen)
        if document:
            await self._close({"artifact": None})

    def report_held_draft(self) -> None:
        """Open Canvas shows nothing of a run but messages, the canvas and errors."""
        if (held := next((each for each in self.drafts if each.hold), None)) and self.stream.wants("events"):
            message = f"{held.get_hold_display()} " + _("It waits in the studio, to be kept or discarded.")
            self.stream.send_error("DraftHeld", message)
