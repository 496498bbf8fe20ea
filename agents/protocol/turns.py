"""A run of the `agent` graph is a turn, like any in the studio."""

import asyncio
from functools import partial
from uuid import UUID

from django.utils.translation import gettext as _

from agents import runner
from agents.protocol.artifacts import artifact_of, document_of, take_artifact
from agents.protocol.assistants import Found
from agents.protocol.canvas import Canvas
from agents.protocol.choice import model_settings
from agents.protocol.highlights import selection_of
from agents.protocol.inputs import ACTION_KEYS, AgentInput, ArtifactIn, Extras, MessageIn
from agents.protocol.messages import about_client, id_of, take_messages
from agents.protocol.models import Thread, ThreadRun
from agents.protocol.narrator import Narrator, Work
from agents.protocol.shelves import action_key
from agents.protocol.state import values_of
from agents.protocol.telling import Telling
from agents.protocol.threads import conversation_for
from agents.protocol.wire import Json, parsed
from agents.turns.chat_input import ChatIn
from agents.turns.retry import reopen_turn
from agents.turns.start import open_turn
from cocreate.conversations.actions import drop_summaries_of
from cocreate.conversations.models import Conversation, Message, Run
from cocreate.db.threads import in_db
from cocreate.documents.files.attachments import attaching
from cocreate.errors import Refusal
from cocreate.projects.roles import EDITOR, require_role


class TurnFailed(Refusal):
    pass


def _keys(thread: Thread, input: AgentInput) -> Json:
    keys = input.model_dump(include={*ACTION_KEYS, "next", "webSearchEnabled"}, exclude_none=True)
    if input.customQuickActionId:
        keys["customQuickActionId"] = action_key(thread.user, input.customQuickActionId)
    return {name: value for name, value in keys.items() if value and value != "replyToGeneralInput"}


def _settings(thread: Thread, assistant: Found, configurable: Json) -> Json:
    """The run's wish for a model comes first, then the thread's, then the assistant's."""
    own = assistant.row.config.get("configurable", {}) if assistant.row else {}
    wishes = (
        each
        for each in (configurable, thread.metadata, own)
        if each.get("customModelName") or each.get("modelConfig")
    )
    settings = model_settings(next(wishes, {}))
    mode, conversation = assistant.mode, thread.conversation
    if mode and conversation and conversation.mode_id != mode.pk and not thread.metadata.get("mode"):
        settings["mode"] = mode.name
    return settings


def check_turn(thread: Thread, assistant: Found, input: AgentInput, configurable: Json) -> None:
    """What can be refused before the run waits for its turn."""
    parsed(ChatIn, _keys(thread, input))
    _settings(thread, assistant, configurable)
    if configurable.get("systemPrompt") not in (None, "", assistant.mode and assistant.mode.system_prompt):
        raise Refusal(_("A run cannot set systemPrompt. Create an assistant with it."))
    if not (input.messages or input.for_model or input.run_keys() or thread.conversation):
        raise Refusal(_("The message is empty."))


def prepare_turn(run: ThreadRun, assistant: Found, input: AgentInput) -> Work:
    thread = run.thread
    conversation = conversation_for(thread, assistant)
    artifact = _take_canvas(thread, conversation, input)
    said = take_messages(conversation, input, run_id=run.pk, hold_last=True)
    is_bare = not said and not input.run_keys().keys() - {"webSearchEnabled"}
    said = _take_unanswered(conversation) if is_bare else said
    if is_bare and not said and (last := conversation.runs.last()) and last.status != Run.Status.SUCCESS:
        turn = reopen_turn(user=thread.user, run_id=last.pk)
    else:
        turn = _open(run, conversation, input, artifact, said, brought_by=None if is_bare else run.pk)
    if settings := _settings(thread, assistant, run.configurable):
        turn.input["settings"] = settings
        turn.save(update_fields=["input"])
    run.turn = turn
    run.metadata |= {"model": settings["model"]} if "model" in settings else {}
    values = {**values_of(thread), **input.run_keys()} if "values" in run.kwargs["stream_mode"] else {}
    return partial(_take_turn, turn, Canvas(thread, input, artifact), values)


def _take_canvas(thread: Thread, conversation: Conversation, input: AgentInput) -> ArtifactIn | None:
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
        turn = open_turn(user=thread.user, project_id=project.pk, body=parsed(ChatIn, body))[0]

    about, message = about_client(said, brought_by), turn.message
    shown = "" if input.for_model and not input.messages else turn.input["typed"]
    message.extra = {
        **message.extra,
        "client": about if shown == message.content else {**about, "shown": shown},
    }
    message.save(update_fields=["extra"])
    return turn


async def _take_turn(turn: Run, canvas: Canvas, values: Json, narrator: Narrator) -> None:
    telling = Telling(narrator, canvas, turn)
    narrator.begin(values)
    task = runner.start(turn, telling)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        await runner.stop(turn)
    await telling.settle()
    status, error = await in_db(_outcome, turn.pk)
    if status == Run.Status.ERROR:
        raise TurnFailed(error)
    if status != Run.Status.SUCCESS:
        raise asyncio.CancelledError
    if narrator.wants("events"):
        narrator.end(await in_db(telling.values))
    telling.tell_of_held_draft()


def _outcome(turn_id: UUID) -> tuple[str, str]:
    return Run.objects.filter(pk=turn_id).values_list("status", "error").first() or ("", "")
