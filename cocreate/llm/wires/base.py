"""What differs between providers. A wire's package takes seconds to import, so each is loaded on first use."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage

from cocreate.llm.choice import Model

if TYPE_CHECKING:
    # It brings LangSmith with it, which would add a second to every command.
    from langchain_core.language_models import BaseChatModel

Chat = TypeVar("Chat", bound="BaseChatModel")
# What a model wants back with its tool calls: texts, or lists of blocks, by name.
Kept = dict[str, Any]
# Connect, read, write, pool. The stream loop times a model's silence itself.
TIMEOUTS = (15, None, None, None)


@dataclass(frozen=True)
class Piece:
    chunk: AIMessageChunk
    thought: str
    kept: Kept = field(default_factory=dict)
    # In OpenAI's words: stop, length, content_filter, or error.
    finish: str = ""


class Wire(ABC, Generic[Chat]):
    # Otherwise each count replaces the one before.
    usage_adds_up = False

    def __init__(self, model: Model) -> None:
        # Without a key the SDKs raise errors of their own, though some servers need none.
        key = model.api_key or "none"
        self.chat = self.connect(model, key, {"trust_env": not model.is_local, "timeout": TIMEOUTS})

    @abstractmethod
    def connect(self, model: Model, key: str, http: dict[str, Any]) -> Chat:
        """A client that neither retries nor times out by itself. `http` is for its httpx client."""

    @abstractmethod
    def options(self, model: Model, cap: int, body: dict[str, Any]) -> dict[str, Any]:
        """The arguments of `astream`, from the members of a request in OpenAI's format."""

    def with_kept(self, message: AIMessage, kept: Kept) -> AIMessage:
        """The model's own earlier message, with what `Piece.kept` saved from it."""
        return message.model_copy(update={"additional_kwargs": kept})

    def arrange(self, messages: list[BaseMessage]) -> list[BaseMessage]:
        return messages

    def read(self, chunk: AIMessageChunk) -> Piece:
        thought = chunk.additional_kwargs.get("reasoning_content", "")
        kept = {"reasoning_content": thought} if thought else {}
        return Piece(chunk, thought, kept, chunk.response_metadata.get("finish_reason") or "")


def blocks_of(chunk: AIMessageChunk, *kinds: str) -> list[dict[str, Any]]:
    if isinstance(chunk.content, str):
        return []
    return [block for block in chunk.content if isinstance(block, dict) and block.get("type") in kinds]


def thought_in_blocks(chunk: AIMessageChunk) -> str:
    thoughts = (block.get("thinking") or "" for block in blocks_of(chunk, "thinking"))
    # Mistral nests a list of text blocks.
    return "".join(AIMessage(thought).text for thought in thoughts)


def only(body: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: body[name] for name in names if name in body}
