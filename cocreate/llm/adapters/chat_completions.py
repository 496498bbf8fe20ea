"""The adapter to OpenAI, Azure, the built-in model and every other server that speaks Chat Completions."""

import json
import re
from typing import Any

from django.conf import settings
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai.chat_models.base import BaseChatOpenAI

from cocreate.llm.adapters.base import Adapter, Kept, Piece, ending, only, thought_in_blocks
from cocreate.llm.adapters.completion_stream import PlainCompletions
from cocreate.llm.adapters.openai_client import (
    client_settings,
    is_at_openai,
    is_first_party,
    within_strict_limits,
)
from cocreate.llm.adapters.responses import ResponsesAdapter
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError

REASONING_FIELDS = ("reasoning_content", "reasoning")
# In OpenAI's words and in Azure's.
WANTS_RESPONSES = re.compile(
    r"v1/responses|responses (api|endpoint)|not a chat model"
    r"|chatCompletion operation does not work|requested operation is unsupported",
    re.IGNORECASE,
)
# R1 takes none back, and is often run in a small window.
WANTS_REASONING_BY_NAME = re.compile(r"deepseek(?!.*-r1)", re.IGNORECASE)
WANTS_REASONING = re.compile(
    r"reasoning_content.*(passed back|missing)|missing.*reasoning_content", re.IGNORECASE
)
BAD_ENDINGS = ("length", "bad_call", "content_filter", "repetition", "error")


def _is_plain_reply(message: BaseMessage) -> bool:
    return isinstance(message, AIMessage) and isinstance(message.content, str) and bool(message.content)


class CompletionsChat(BaseChatOpenAI):
    """Keeps what the stock class drops: reasoning, and llama.cpp's progress through the prompt."""

    wants_all_reasoning: bool = False

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: dict[str, Any] | None
    ) -> ChatGenerationChunk | None:
        converted = super()._convert_chunk_to_generation_chunk(
            chunk, default_chunk_class, base_generation_info
        )
        if converted:
            choice = (chunk.get("choices") or [{}])[0]
            delta, extra = choice.get("delta", {}), converted.message.additional_kwargs
            # OpenRouter calls some bad endings "stop", and gives the model's own word beside it.
            if (native := ending(choice.get("native_finish_reason"))) in BAD_ENDINGS:
                extra["finish"] = native
            if delta.get("refusal"):
                extra["finish"] = "content_filter"
            if chunk.get("done"):
                extra["done"] = True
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
        # LangChain looks through a reply's text for audio one character at a time, so it is not shown the text.
        texts = {at: each.content for at, each in enumerate(input_) if _is_plain_reply(each)}
        emptied = [
            each.model_copy(update={"content": ""}) if at in texts else each for at, each in enumerate(input_)
        ]
        payload = super()._get_request_payload(emptied, **kwargs)
        for at, text in texts.items():
            payload["messages"][at]["content"] = text
        # Some servers refuse a tool call that comes back without the reasoning that led to it.
        for message, sent in zip(input_, payload["messages"], strict=True):
            sent.update(message.additional_kwargs.get("reasoning", {}))
        if self.wants_all_reasoning or any("reasoning_content" in sent for sent in payload["messages"]):
            everywhere = self.wants_all_reasoning and "tools" in payload["extra_body"]
            for sent in payload["messages"]:
                if "tool_calls" in sent or (everywhere and sent["role"] == "assistant"):
                    sent.setdefault("reasoning_content", "")
        return payload


class ChatCompletionsAdapter(Adapter[CompletionsChat]):
    def connect(self, model: Model, key: str, http: dict[str, Any]) -> CompletionsChat:
        chat = CompletionsChat(
            **client_settings(model, key, http, version=settings.CONFIG.openai_api_version),
            stream_usage=True,
            use_responses_api=False,
            wants_all_reasoning=self.wants_all_reasoning,
        )
        chat.async_client = PlainCompletions(chat.root_async_client)
        return chat

    def better_for(self, model: Model) -> type[Adapter[Any]] | None:
        if WANTS_REASONING_BY_NAME.search(f"{model.name} {model.host}"):
            return DeepSeekAdapter
        # As for a request with tools, so that all of a conversation goes one way.
        chooser = self.chat.model_copy(update={"use_responses_api": None})
        if is_first_party(model) and chooser._use_responses_api({"tools": [{"type": "function"}]}):
            return ResponsesAdapter
        return None

    def asked_for(self, error: ModelError) -> type[Adapter[Any]] | None:
        if WANTS_RESPONSES.search(str(error)):
            return ResponsesAdapter
        return (
            DeepSeekAdapter if WANTS_REASONING.search(str(error)) and not self.wants_all_reasoning else None
        )

    def options(self, model: Model, cap: int, body: dict[str, Any]) -> dict[str, Any]:
        # OpenAI's newer models refuse the cap's old name, and most other servers ignore the new one.
        if not is_first_party(model):
            return {"extra_body": {"max_tokens": cap, **body}}
        # OpenAI stores a new account's completions unless told not to. Azure's older versions refuse the word.
        unstored = {"store": False} if is_at_openai(model) else {}
        return {"extra_body": {"max_completion_tokens": cap, **unstored, **within_strict_limits(body)}}

    def with_kept(self, message: AIMessage, kept: Kept) -> AIMessage:
        # The same model may have answered through the Responses API before.
        return super().with_kept(message, {"reasoning": only(kept, *REASONING_FIELDS, "reasoning_details")})

    def read(self, chunk: AIMessageChunk) -> Piece:
        extra = chunk.additional_kwargs
        kept = dict(extra.get("reasoning", {}))
        thought = "".join(kept.values()) + thought_in_blocks(chunk)
        if details := extra.get("details"):
            kept["reasoning_details"] = json.loads(details)
        finish = extra.get("finish") or ending(chunk.response_metadata.get("finish_reason"))
        return Piece(chunk, thought, kept, finish, done=extra.get("done", False))


class DeepSeekAdapter(ChatCompletionsAdapter):
    """DeepSeek refuses a request with tools unless every earlier reply comes with its reasoning."""

    wants_all_reasoning = True
