"""The agent's state. Its keys are Open Canvas's, camelCase included, because clients depend on them."""

from itertools import takewhile
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolCall, ToolMessage
from langgraph.graph import add_messages

from cocreate.conversations.summaries import add_model_messages
from cocreate.documents.models import Document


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
    # The `query` that was searched for, and any `problem`.
    webSearchOutcome: dict[str, str] | None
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
    "webSearchOutcome": None,
}


def artifact_of(document: Document) -> Artifact:
    return {"id": str(document.pk), "name": document.name}


def newest_message(state: State) -> HumanMessage:
    return next(message for message in reversed(state["_messages"]) if isinstance(message, HumanMessage))


def adding_messages(*messages: AnyMessage) -> State:
    """The update that adds messages for people and for the model."""
    return {"messages": list(messages), "_messages": list(messages)}


def steps_since_message(state: State) -> list[AnyMessage]:
    """What has happened since the writer's message, apart from what was looked up ahead."""
    messages = state["_messages"]
    steps = messages[
        max(index for index, each in enumerate(messages) if isinstance(each, HumanMessage)) + 1 :
    ]
    while steps[1:] and (getattr(steps[1], "artifact", None) or {}).get("ahead"):
        steps = steps[2:]
    return steps


def unsaid_remarks(state: State) -> str:
    """What the model wrote around the drafts that it has just made. Its next message begins with that."""
    results = list(takewhile(lambda each: isinstance(each, ToolMessage), reversed(state["_messages"])))
    return "\n\n".join(filter(None, (each.additional_kwargs.get("remarks") for each in reversed(results))))


def was_not_applied(state: State) -> bool:
    """Of the draft that has just been written."""
    return getattr(state["_messages"][-1], "artifact", {}).get("status") in ("offered", "error")


def open_call(state: State) -> ToolCall | None:
    """The first of the agent's latest tool calls that has no answer yet."""
    for answers, message in enumerate(reversed(state["_messages"])):
        if not isinstance(message, ToolMessage):
            calls = message.tool_calls if isinstance(message, AIMessage) else []
            return calls[answers] if answers < len(calls) else None
    return None
