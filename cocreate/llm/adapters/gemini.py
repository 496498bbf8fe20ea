"""Google's Gemini API."""

from typing import Any

import httpx
from google.genai import Client
from google.genai.types import HttpOptions
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_google_genai import ChatGoogleGenerativeAI

from cocreate.llm.adapters.base import (
    Adapter,
    Kept,
    Piece,
    ending,
    only,
    thought_in_blocks,
    with_schema_changed,
)
from cocreate.llm.chat_model import Model

# Where LangChain puts the signatures of tool calls, by id, and looks for them again.
SIGNATURES = "__gemini_function_call_thought_signatures__"


class GeminiAdapter(Adapter[ChatGoogleGenerativeAI]):
    usage_adds_up = True

    def connect(self, model: Model, key: str, http: dict[str, Any]) -> ChatGoogleGenerativeAI:
        unused = {"trust_env": False}
        chat = ChatGoogleGenerativeAI(
            model=model.name,
            api_key=key,
            vertexai=False,
            use_interactions_api=False,
            temperature=None,
            # It counts attempts.
            max_retries=1,
            client_args=unused,
        )
        # Left to itself, the SDK takes aiohttp wherever that is installed, with other errors and proxy rules.
        options = HttpOptions(
            base_url=model.base_url,
            api_version="v1beta",
            client_args=unused,
            httpx_async_client=httpx.AsyncClient(**http),
        )
        chat.client = Client(api_key=key, vertexai=False, http_options=options)
        return chat

    def options(self, model: Model, cap: int, body: dict[str, Any]) -> dict[str, Any]:
        body = with_schema_changed(body, _bound_in_words)
        options = {"max_output_tokens": cap, **only(body, "tools", "response_format", "temperature")}
        # One call is one request, within its cap.
        options |= {"automatic_continuation": False, "automatic_function_calling": {"disable": True}}
        if (self.chat.profile or {}).get("reasoning_output"):
            options["include_thoughts"] = True
        return options

    def with_kept(self, message: AIMessage, kept: Kept) -> AIMessage:
        return super().with_kept(message, {SIGNATURES: kept})

    def read(self, chunk: AIMessageChunk) -> Piece:
        metadata = chunk.response_metadata
        blocked = metadata.get("prompt_feedback", {}).get("block_reason")
        finish = "content_filter" if blocked else ending(metadata.get("finish_reason"))
        return Piece(chunk, thought_in_blocks(chunk), chunk.additional_kwargs.get(SIGNATURES, {}), finish)


def _bound_in_words(schema: dict[str, Any]) -> dict[str, Any]:
    """Gemini unrolls a bounded array into its grammar, and refuses the request if that grows too large."""
    if (most := schema.pop("maxItems", None)) is not None:
        schema["description"] = f"{schema.get('description', '')} At most {most} items.".lstrip()
    return schema
