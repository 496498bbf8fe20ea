"""What a client may send to each graph, in Open Canvas's shapes."""

from typing import Any, Literal, Self, TypeVar

from django.utils.translation import gettext as _
from pydantic import AliasChoices, ConfigDict, Field, field_validator, model_validator

from agents.protocol.schemas import Body, ContextDocument, Json, Metadata, unsupported
from cocreate.conversations.requests import CODE_ACTIONS, TEXT_ACTIONS
from cocreate.errors import Refusal
from cocreate.text.plain import with_lf

T = TypeVar("T")

ACTION_KEYS = (*TEXT_ACTIONS, *CODE_ACTIONS, "customQuickActionId")
# The keys that hold for one run, and are null again after it.
RUN_KEYS = (
    "next",
    "highlightedCode",
    "highlightedText",
    *ACTION_KEYS,
    "webSearchEnabled",
    "webSearchResults",
)


def at_least_one(messages: list[T]) -> list[T]:
    if not messages:
        raise Refusal(_("There are no messages to work on."))
    return messages


class Extras(Body):
    model_config = ConfigDict(extra="allow")

    documents: list[ContextDocument] = []


class MessageIn(Body):
    role: Literal["user", "human", "assistant", "ai"] = Field(validation_alias=AliasChoices("role", "type"))
    content: str
    id: str | None = Field(None, max_length=200)
    additional_kwargs: Metadata = {}

    @model_validator(mode="before")
    @classmethod
    def _in_short(cls, data: Any) -> Any:
        """LangChain also takes a bare text or a pair, and its JS messages serialise as a constructor's call."""
        match data:
            case str():
                return {"role": "user", "content": data}
            case [role, content]:
                return {"role": role, "content": content}
            case {"type": "constructor", "id": [*_path, str(name)], "kwargs": dict(fields)}:
                return {**fields, "role": name.lower().partition("message")[0]}
        return data

    @field_validator("content", mode="before")
    @classmethod
    def _as_text(cls, content: Any) -> Any:
        if not isinstance(content, list):
            return content
        texts = [block.get("text") if isinstance(block, dict) else block for block in content]
        if not all(isinstance(text, str) for text in texts):
            raise ValueError(_("Only text is supported here."))
        return "\n".join(map(str, texts))

    @field_validator("additional_kwargs")
    @classmethod
    def _readable_files(cls, extras: Json) -> Json:
        Extras.model_validate(extras)
        return extras

    @property
    def is_human(self) -> bool:
        return self.role in ("user", "human")


class Entry(Body):
    index: int
    type: Literal["text", "code"]
    title: str = ""
    fullMarkdown: str = ""
    code: str = ""
    language: str = "other"

    @property
    def as_sent(self) -> str:
        return self.code if self.type == "code" else self.fullMarkdown

    @property
    def text(self) -> str:
        return with_lf(self.as_sent)


class ArtifactIn(Body):
    currentIndex: int
    contents: list[Entry] = Field(min_length=1)

    @model_validator(mode="after")
    def _has_current(self) -> Self:
        if all(entry.index != self.currentIndex for entry in self.contents):
            raise ValueError(_("No entry of contents has the index currentIndex."))
        return self

    @property
    def current(self) -> Entry:
        return next(entry for entry in self.contents if entry.index == self.currentIndex)


class CodeHighlight(Body):
    """In UTF-16 units."""

    startCharIndex: int = Field(ge=0)
    endCharIndex: int = Field(ge=0)


class TextHighlight(Body):
    fullMarkdown: str
    markdownBlock: str = Field(min_length=1)
    selectedText: str = ""


class Input(Body):
    model_config = ConfigDict(extra="allow")

    messages: list[MessageIn] = []
    for_model: list[MessageIn] = Field([], alias="_messages")
    artifact: ArtifactIn | None = None

    @field_validator("messages", mode="before")
    @classmethod
    def _as_list(cls, messages: Any) -> Any:
        return messages if isinstance(messages, list) else [messages]

    @field_validator("for_model", mode="before")
    @classmethod
    def _without_tools(cls, messages: Any) -> Any:
        """A client may send back the state that it read."""
        if not isinstance(messages, list):
            return [messages]
        return [each for each in messages if not (isinstance(each, dict) and each.get("type") == "tool")]

    @model_validator(mode="after")
    def _nothing_ignored(self) -> Self:
        echoed = ("project_id", "mode", "current_phase", "webSearchResults")
        if unknown := [
            name for name, value in (self.model_extra or {}).items() if value and name not in echoed
        ]:
            raise ValueError(str(unsupported(*unknown)))
        return self


class AgentInput(Input):
    """The chat route checks the values of the action keys."""

    next: str | None = None
    highlightedCode: CodeHighlight | None = None
    highlightedText: TextHighlight | None = None
    language: str | None = None
    artifactLength: str | None = None
    readingLevel: str | None = None
    regenerateWithEmojis: bool | None = None
    addComments: bool | None = None
    addLogs: bool | None = None
    fixBugs: bool | None = None
    portLanguage: str | None = None
    customQuickActionId: str | None = None
    webSearchEnabled: bool | None = None

    def run_keys(self) -> Json:
        return {name: value for name, value in self.model_dump(include=set(RUN_KEYS)).items() if value}


class SummarizerInput(Input):
    threadId: str | None = None


class SearchInput(Input):
    query: str = ""


INPUTS: dict[str, type[Input]] = {
    "agent": AgentInput,
    "reflection": Input,
    "thread_title": Input,
    "summarizer": SummarizerInput,
    "web_search": SearchInput,
}
