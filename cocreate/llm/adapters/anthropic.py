"""Anthropic's Messages API."""

from typing import Any

import anthropic
import httpx2
from langchain_anthropic import ChatAnthropic, convert_to_anthropic_tool
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage

from cocreate.llm.adapters.base import Adapter, Kept, Piece, blocks_of, ending, only, thought_in_blocks
from cocreate.llm.chat_model import Model


class AnthropicChat(ChatAnthropic):
    """Marks what to cache. Anthropic caches a prompt only up to a mark, and takes four of them."""

    def _get_request_payload(self, input_: Any, **kwargs: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, **kwargs)
        if payload.get("system"):
            payload["system"] = _marked(payload["system"])
        messages = payload["messages"]
        questions = [at for at, message in enumerate(messages) if at and _is_question(message)]
        # The newest question holds context that is gone from it in the next turn, so what lasts ends before it.
        places = [at - 1 for at in questions]
        # After a tool call, the next request begins with all of this one.
        if payload.get("tools"):
            turn = range(questions[-1] if questions else 0, len(messages))
            places += [at for at in turn if messages[at]["role"] == "user"][-2:]
        # Earlier requests' marks are repeated, since Anthropic looks back only 20 blocks from each.
        for at in places[-3:]:
            messages[at] = {**messages[at], "content": _marked(messages[at]["content"])}
        return payload


def _is_question(message: dict[str, Any]) -> bool:
    content = message["content"]
    return message["role"] == "user" and (
        isinstance(content, str) or any(block["type"] != "tool_result" for block in content)
    )


def _marked(content: str | list[dict[str, Any]]) -> str | list[dict[str, Any]]:
    if not content:
        return content
    *blocks, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [*blocks, {**last, "cache_control": {"type": "ephemeral"}}]


class AnthropicAdapter(Adapter[AnthropicChat]):
    def connect(self, model: Model, key: str, http: dict[str, Any]) -> AnthropicChat:
        client = anthropic.AsyncAnthropic(
            api_key=key, base_url=model.base_url, max_retries=0, http_client=httpx2.AsyncClient(**http)
        )
        return AnthropicChat(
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
        return [
            each.model_copy(update={"content": each.text})
            if at < newest and isinstance(each, AIMessage)
            else each
            for at, each in enumerate(messages)
        ]

    def read(self, chunk: AIMessageChunk) -> Piece:
        blocks = blocks_of(chunk, "thinking", "redacted_thinking")
        finish = ending(chunk.response_metadata.get("stop_reason"))
        return Piece(chunk, thought_in_blocks(chunk), {"blocks": blocks} if blocks else {}, finish)
