"""OpenAI's Responses API, without which its newer models take no tools, and some do not answer at all."""

import json
import re
from collections.abc import AsyncIterator
from typing import Any

from django.conf import settings
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI

from cocreate.llm.adapters.base import Adapter, Kept, Piece, blocks_of, ending, only
from cocreate.llm.adapters.openai_client import client_settings, within_strict_limits
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import StreamError

SMALLEST_CAP = 16
# Nothing is streamed while the model reasons, which a pro model does for minutes.
SILENT_SECONDS = 900
MESSAGE = re.compile(r"""message=(['"])(.*?)\1[,)]""")


class ResponsesChat(ChatOpenAI):
    async def _astream(self, *args: Any, **kwargs: Any) -> AsyncIterator[ChatGenerationChunk]:
        try:
            async for chunk in self._astream_responses(*args, **kwargs):
                yield chunk
        except json.JSONDecodeError:
            raise
        except ValueError as error:
            # Of a failed response, LangChain passes on only the error's repr.
            found = MESSAGE.search(text := str(error))
            raise StreamError({"message": found[2] if found else text, "details": text}) from error


class ResponsesAdapter(Adapter[ResponsesChat]):
    def connect(self, model: Model, key: str, http: dict[str, Any]) -> ResponsesChat:
        # Azure serves it under v1, whichever dated version is set for Chat Completions.
        return ResponsesChat(
            **client_settings(model, key, http),
            use_responses_api=True,
            output_version="responses/v1",
            store=False,
            include=["reasoning.encrypted_content"],
        )

    def timeout(self, model: Model) -> float:
        return settings.CONFIG.cocreate_model_timeout or SILENT_SECONDS

    def options(self, model: Model, cap: int, body: dict[str, Any]) -> dict[str, Any]:
        # No summary of the reasoning is asked for: an organisation that is not verified would be refused.
        taken = only(within_strict_limits(body), "tools", "response_format", "temperature")
        return {"max_completion_tokens": max(cap, SMALLEST_CAP), **taken}

    def with_kept(self, message: AIMessage, kept: Kept) -> AIMessage:
        reasoning = [
            {"type": "reasoning", "id": item["id"], "summary": [], "encrypted_content": item["data"]}
            for item in kept.get("items", [])
        ]
        phase = kept["phases"][-1]["phase"] if "phases" in kept else None
        text = [{"type": "text", "text": message.text, "phase": phase}] if message.text else []
        return message.model_copy(update={"content": [*reasoning, *text]})

    def arrange(self, messages: list[BaseMessage]) -> list[BaseMessage]:
        # LangChain would put an empty message before the calls.
        return [
            each.model_copy(update={"content": []})
            if isinstance(each, AIMessage) and not each.content
            else each
            for each in messages
        ]

    def read(self, chunk: AIMessageChunk) -> Piece:
        kept = {
            "items": [
                {"id": block["id"], "data": block["encrypted_content"]}
                for block in blocks_of(chunk, "reasoning")
                if block.get("encrypted_content")
            ],
            "phases": [only(block, "phase") for block in blocks_of(chunk, "text") if block.get("phase")],
        }
        metadata = chunk.response_metadata
        reason = metadata.get("incomplete_details", {}).get("reason") or metadata.get("status")
        finish = "content_filter" if blocks_of(chunk, "refusal") else ending(reason)
        return Piece(chunk, "", {name: parts for name, parts in kept.items() if parts}, finish)
