"""The agent's state. Its keys are Open Canvas's, camelCase included, because clients depend on them."""

from typing import Annotated, Any, TypedDict, cast

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage
from langgraph.graph import add_messages

from agents.turn import Viewpoint
from cocreate.documents.models import Document
from memory.recall import Lines

SUMMARY_FLAG = "__oc_summarized_message"


def add_model_messages(old: list[AnyMessage], new: list[AnyMessage]) -> list[AnyMessage]:
    """A summary stands for everything before it."""
    messages = cast(list[AnyMessage], add_messages(cast(Any, old), cast(Any, new)))
    summaries = [
        index for index, message in enumerate(messages) if message.additional_kwargs.get(SUMMARY_FLAG)
    ]
    return messages[max(summaries, default=0) :]


class Artifact(TypedDict):
    """The open document. Its text is read for each model call, so that it is never stale."""

    id: str
    name: str


class State(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    _messages: Annotated[list[AnyMessage], add_model_messages]
    artifact: Artifact | None
    next: str | None
    highlightedCode: dict[str, int] | None
    highlightedText: dict[str, int] | None
    language: str | None
    artifactLength: str | None
    readingLevel: str | None
    regenerateWithEmojis: bool | None
    addComments: bool | None
    addLogs: bool | None
    fixBugs: bool | None
    portLanguage: str | None
    customQuickActionId: str | None
    webSearchEnabled: bool | None
    webSearchResults: list[dict[str, Any]] | None
    project_id: str
    current_phase: str | None
    creator_profile: str
    mode: str
    mode_prompt: str
    # None where memory is paused, or an action asks to go without it.
    memory_context: str | None


DEFAULT_INPUTS: State = {
    "next": None,
    "highlightedCode": None,
    "highlightedText": None,
    "language": None,
    "artifactLength": None,
    "readingLevel": None,
    "regenerateWithEmojis": None,
    "addComments": None,
    "addLogs": None,
    "fixBugs": None,
    "portLanguage": None,
    "customQuickActionId": None,
    "webSearchEnabled": None,
    "webSearchResults": None,
}


def artifact_of(document: Document) -> Artifact:
    return {"id": str(document.pk), "name": document.name}


def initial_state(
    view: Viewpoint, messages: list[AnyMessage], document: Document | None, memories: Lines | None
) -> State:
    phase = view.project.current_phase
    return {
        **DEFAULT_INPUTS,
        **said(*messages),
        "artifact": artifact_of(document) if document else None,
        "project_id": str(view.project.pk),
        "current_phase": phase.name if phase else None,
        "creator_profile": "",
        "mode": view.mode.name,
        "mode_prompt": view.mode.system_prompt,
        "memory_context": None if memories is None else "\n".join(memories.values()),
    }


def said(*messages: AnyMessage) -> State:
    """The update that adds messages for people and for the model."""
    return {"messages": list(messages), "_messages": list(messages)}


def open_call(state: State) -> ToolCall | None:
    """The first of the agent's latest tool calls that has no answer yet."""
    for answers, message in enumerate(reversed(state["_messages"])):
        if not isinstance(message, ToolMessage):
            calls = message.tool_calls if isinstance(message, AIMessage) else []
            return calls[answers] if answers < len(calls) else None
    return None
