"""The wire to OpenAI, Azure, the built-in model and every other server that speaks Chat Completions."""

import json
from dataclasses import dataclass
from typing import Any

import openai
from django.conf import settings
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai.chat_models.base import BaseChatOpenAI

from cocreate.llm.choice import Model
from cocreate.llm.providers import AZURE
from cocreate.llm.wires.base import Kept, Piece, Wire, thought_in_blocks

REASONING_FIELDS = ("reasoning_content", "reasoning")


@dataclass(frozen=True)
class PlainCompletions:
    """Gives chunks as dictionaries. The SDK would make each a typed object, for LangChain to turn straight back."""

    client: openai.AsyncOpenAI

    async def create(self, *, extra_body: dict[str, Any], **body: Any) -> openai.AsyncStream[object]:
        return await self.client.post(
            "/chat/completions",
            body=body | extra_body,
            cast_to=object,
            stream=True,
            stream_cls=openai.AsyncStream[object],
            options={"security": {"bearer_auth": True}},
        )


class Chat(BaseChatOpenAI):
    """Keeps what the stock class drops: reasoning, and llama.cpp's progress through the prompt."""

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: dict[str, Any] | None
    ) -> ChatGenerationChunk | None:
        converted = super()._convert_chunk_to_generation_chunk(
            chunk, default_chunk_class, base_generation_info
        )
        if converted:
            delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
            extra = converted.message.additional_kwargs
            if field := next((name for name in REASONING_FIELDS if isinstance(delta.get(name), str)), None):
                extra["reasoning"] = {field: delta[field]}
            # OpenRouter's signatures. As text, or LangChain would try to merge them from chunk to chunk.
            if details := delta.get("reasoning_details"):
                extra["details"] = json.dumps(details)
            if progress := chunk.get("prompt_progress"):
                # As a list, because LangChain cannot merge dictionaries of numbers from chunk to chunk.
                extra["progress"] = [
                    progress["processed"] - progress["cache"],
                    progress["total"] - progress["cache"],
                ]
        return converted

    def _get_request_payload(self, input_: Any, **kwargs: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, **kwargs)
        # Some servers refuse a tool call that comes back without the reasoning that led to it.
        for message, sent in zip(input_, payload["messages"], strict=True):
            sent.update(message.additional_kwargs.get("reasoning", {}))
        if any("reasoning_content" in sent for sent in payload["messages"]) or "deepseek" in self.model_name:
            for sent in payload["messages"]:
                if "tool_calls" in sent:
                    sent.setdefault("reasoning_content", "")
        return payload


class OpenAIWire(Wire[Chat]):
    def connect(self, model: Model, key: str, http: dict[str, Any]) -> Chat:
        # llama.cpp may close an idle connection just as the next request goes out on it.
        headers = {"Connection": "close"} if model.is_builtin else {}

        # With an async key LangChain builds no second, synchronous client, which would read the proxy variables.
        async def async_key() -> str:
            return key

        chat = Chat(
            model=model.name or "builtin",
            api_key=async_key,
            http_async_client=openai.DefaultAsyncHttpxClient(**http, headers=headers),
            http_socket_options=(),
            openai_proxy=None,
            timeout=http["timeout"],
            # Its own time-out uses wait_for, which on Python 3.11 can swallow a Stop.
            stream_chunk_timeout=None,
            max_retries=0,
            stream_usage=True,
            use_responses_api=False,
            **(_azure_route(model, key) if model.provider is AZURE else {"base_url": model.base_url}),
        )
        chat.async_client = PlainCompletions(chat.root_async_client)
        return chat

    def options(self, model: Model, cap: int, body: dict[str, Any]) -> dict[str, Any]:
        # OpenAI's newer models refuse the old name, and most other servers ignore the new one.
        new = model.provider is AZURE or model.host.endswith(("openai.com", "openai.azure.com"))
        return {"extra_body": {"max_completion_tokens" if new else "max_tokens": cap, **body}}

    def with_kept(self, message: AIMessage, kept: Kept) -> AIMessage:
        return super().with_kept(message, {"reasoning": kept})

    def read(self, chunk: AIMessageChunk) -> Piece:
        kept = dict(chunk.additional_kwargs.get("reasoning", {}))
        thought = "".join(kept.values()) + thought_in_blocks(chunk)
        if details := chunk.additional_kwargs.get("details"):
            kept["reasoning_details"] = json.loads(details)
        return Piece(chunk, thought, kept, chunk.response_metadata.get("finish_reason") or "")


def _azure_route(model: Model, key: str) -> dict[str, Any]:
    version = settings.CONFIG.openai_api_version
    dated = version not in ("", "v1", "preview")
    return {
        "base_url": f"{model.base_url}/openai/" + (f"deployments/{model.name}" if dated else "v1"),
        "default_query": {"api-version": version} if dated else None,
        "default_headers": {"api-key": key},
    }
