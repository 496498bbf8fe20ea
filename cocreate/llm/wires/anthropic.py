"""Anthropic's Messages API."""

from typing import Any

import anthropic
import httpx2
from langchain_anthropic import ChatAnthropic, convert_to_anthropic_tool
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage, SystemMessage

from cocreate.llm.choice import Model
from cocreate.llm.wires.base import Kept, Piece, Wire, blocks_of, only, thought_in_blocks

FINISHES = {
    None: "",
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}


class AnthropicWire(Wire[ChatAnthropic]):
    def connect(self, model: Model, key: str, http: dict[str, Any]) -> ChatAnthropic:
        client = anthropic.AsyncAnthropic(
            api_key=key, base_url=model.base_url, max_retries=0, http_client=httpx2.AsyncClient(**http)
        )
        return ChatAnthropic(
            model=model.name,
            api_key=key,
            base_url=model.base_url,
            async_client=client,
            stream_chunk_timeout=None,
        )

    def options(self, model: Model, cap: int, body: dict[str, Any]) -> dict[str, Any]:
        options = {"max_tokens": cap, **only(body, "response_format")}
        if "tools" in body:
            options["tools"] = [convert_to_anthropic_tool(tool) for tool in body["tools"]]
        profile: dict[str, Any] = dict(self.chat.profile or {})
        if "xhigh" in profile.get("reasoning_effort_levels", ()):
            # These models decide when to think, hide it unless asked, and take no temperature.
            options["thinking"] = {"type": "adaptive", "display": "summarized"}
        elif "temperature" in body and profile.get("temperature", True):
            options["temperature"] = min(body["temperature"], 1)
        return options

    def with_kept(self, message: AIMessage, kept: Kept) -> AIMessage:
        signed = [block for block in kept.get("blocks", []) if block.get("signature") or block.get("data")]
        return message.model_copy(update={"content": [*signed, {"type": "text", "text": message.text}]})

    def arrange(self, messages: list[BaseMessage]) -> list[BaseMessage]:
        # A thinking block is signed for the prompt before it, and an earlier turn's prompt has changed since.
        newest = max((at for at, each in enumerate(messages) if isinstance(each, HumanMessage)), default=0)
        arranged = [
            each.model_copy(update={"content": each.text})
            if at < newest and isinstance(each, AIMessage)
            else each
            for at, each in enumerate(messages)
        ]
        # Anthropic caches a prompt only up to a mark.
        if isinstance(arranged[0], SystemMessage):
            block = {"type": "text", "text": arranged[0].text, "cache_control": {"type": "ephemeral"}}
            arranged[0] = SystemMessage([block])
        return arranged

    def read(self, chunk: AIMessageChunk) -> Piece:
        blocks = blocks_of(chunk, "thinking", "redacted_thinking")
        finish = FINISHES.get(chunk.response_metadata.get("stop_reason"), "error")
        return Piece(chunk, thought_in_blocks(chunk), {"blocks": blocks} if blocks else {}, finish)
