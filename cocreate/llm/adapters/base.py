"""What differs between providers. An adapter's package takes seconds to import, so each is loaded on first use."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage

from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError

if TYPE_CHECKING:
    # It brings LangSmith with it, which would add a second to every command.
    from langchain_core.language_models import BaseChatModel

ChatT = TypeVar("ChatT", bound="BaseChatModel")
# What a model wants back with its tool calls: texts, or lists of blocks, by name.
Kept = dict[str, Any]
# Connect, read, write, pool. The stream loop times a model's silence itself.
TIMEOUTS = (15, None, None, None)
# Servers pass on the word of whichever engine or provider is behind them.
WORDS_FOR_ENDINGS = {
    "": "null none finish_reason_unspecified",
    "stop": "stop stop_sequence end_turn end eos eos_token complete completed normal"
    " tool_calls tool_call tool_use function_call",
    "length": "length max_tokens max_output_tokens model_length model_context_window_exceeded continuation",
    "content_filter": "content_filter content_filtered refusal sensitive safety image_safety prohibited_content"
    " blocklist recitation spii guardrail_intervened",
    "bad_call": "malformed_function_call unexpected_tool_call function_call_filter malformed_tool_use",
}
ENDINGS = {word: name for name, words in WORDS_FOR_ENDINGS.items() for word in words.split()}


@dataclass(frozen=True)
class Piece:
    chunk: AIMessageChunk
    thought: str
    kept: Kept = field(default_factory=dict)
    # From `ending`.
    finish: str = ""
    # The server has said that the stream is at its end, which some do without giving a reason.
    done: bool = False


class Adapter(ABC, Generic[ChatT]):
    # Otherwise each count replaces the one before.
    usage_adds_up = False
    # Otherwise only the reasoning that led to a tool call goes back.
    wants_all_reasoning = False

    def __init__(self, model: Model) -> None:
        # Without a key the SDKs raise errors of their own, though some servers need none.
        key = model.api_key or "none"
        self.chat = self.connect(model, key, {"trust_env": not model.is_local, "timeout": TIMEOUTS})
        # The adapter that takes this model's requests instead.
        self.successor: Adapter[Any] | None = None

    @abstractmethod
    def connect(self, model: Model, key: str, http: dict[str, Any]) -> ChatT:
        """A client that neither retries nor times out by itself. `http` is for its httpx client."""

    @abstractmethod
    def options(self, model: Model, cap: int, body: dict[str, Any]) -> dict[str, Any]:
        """The arguments of `astream`, from the members of a request in OpenAI's format."""

    def better_for(self, model: Model) -> "type[Adapter[Any]] | None":
        """Another adapter, if this model is known to need it."""
        return None

    def asked_for(self, error: ModelError) -> "type[Adapter[Any]] | None":
        """Another adapter, if the server's refusal asks for it."""
        return None

    def timeout(self, model: Model) -> float:
        return model.timeout

    def with_kept(self, message: AIMessage, kept: Kept) -> AIMessage:
        """The model's own earlier message, with what `Piece.kept` saved from it."""
        return message.model_copy(update={"additional_kwargs": kept})

    def arrange(self, messages: list[BaseMessage]) -> list[BaseMessage]:
        return messages

    def read(self, chunk: AIMessageChunk) -> Piece:
        thought = chunk.additional_kwargs.get("reasoning_content", "")
        kept = {"reasoning_content": thought} if thought else {}
        return Piece(chunk, thought, kept, ending(chunk.response_metadata.get("finish_reason")))


def ending(reason: str | None) -> str:
    """stop, length, content_filter or bad_call. Any other reason stays as it is, and is no good ending."""
    # Gemini's Chat Completions adds a detail after a colon.
    word = str(reason or "").partition(":")[0].lower()
    return ENDINGS.get(word, word)


def blocks_of(chunk: AIMessageChunk, *kinds: str) -> list[dict[str, Any]]:
    if isinstance(chunk.content, str):
        return []
    return [block for block in chunk.content if isinstance(block, dict) and block.get("type") in kinds]


def thought_in_blocks(chunk: AIMessageChunk) -> str:
    thoughts = (block.get("thinking") or "" for block in blocks_of(chunk, "thinking"))
    # Mistral nests a list of text blocks.
    return "".join(AIMessage(thought).text for thought in thoughts)


def with_schema_changed(
    body: dict[str, Any], change: Callable[[dict[str, Any]], dict[str, Any]]
) -> dict[str, Any]:
    """`change` gets a copy of the answer's schema, and of each schema within it."""

    def changed(schema: dict[str, Any]) -> dict[str, Any]:
        schema = dict(schema)
        if "items" in schema:
            schema["items"] = changed(schema["items"])
        if "properties" in schema:
            schema["properties"] = {name: changed(each) for name, each in schema["properties"].items()}
        return change(schema)

    if not (asked := body.get("response_format", {}).get("json_schema")):
        return body
    asked = {**asked, "schema": changed(asked["schema"])}
    return {**body, "response_format": {"type": "json_schema", "json_schema": asked}}


def only(body: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: body[name] for name in names if name in body}
