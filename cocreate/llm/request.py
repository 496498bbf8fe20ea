"""What a caller asks of a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from cocreate.llm.tokens import estimate_json, estimate_messages

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage


@dataclass(frozen=True)
class Progress:
    text: str
    fraction: float | None = None


def ignore(value: object) -> None:
    pass


@dataclass(frozen=True)
class Request:
    messages: Sequence["BaseMessage"]
    tools: Sequence[dict[str, Any]] = ()
    # The most tokens that the answer may have. By default, all that the model allows.
    cap: int | None = None
    may_be_cut: bool = False
    background: bool = False
    # A short question that a reply waits for, and that shares no prefix with the conversation.
    aside: bool = False
    # In OpenAI's format. Every provider gets response_format and temperature.
    body: dict[str, Any] = field(default_factory=dict)
    on_text: Callable[[str], None] = ignore
    on_progress: Callable[[Progress], None] = ignore
    on_reasoning: Callable[[str], None] = ignore

    @property
    def tokens(self) -> int:
        return estimate_messages(self.messages) + estimate_json(self.tools)
