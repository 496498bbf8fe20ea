"""The wire to an OpenAI-compatible server. It takes seconds to import, so import it on first use."""

import asyncio
import os
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from functools import lru_cache
from typing import Any

import openai
from django.utils.translation import gettext as _
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai.chat_models.base import BaseChatOpenAI

from cocreate.llm.choice import Model
from cocreate.llm.errors import Fault, ModelError, from_answer

REASONING_FIELDS = ("reasoning_content", "reasoning")
PROXY_VARIABLES = ("https_proxy", "http_proxy", "all_proxy")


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
            if message.additional_kwargs.get("model") == self.model_name:
                sent.update(message.additional_kwargs.get("reasoning", {}))
        if any("reasoning_content" in sent for sent in payload["messages"]) or "deepseek" in self.model_name:
            for sent in payload["messages"]:
                if "tool_calls" in sent:
                    sent.setdefault("reasoning_content", "")
        return payload


def _proxies(model: Model) -> str:
    names = [name for name, value in os.environ.items() if value and name.lower() in PROXY_VARIABLES]
    return "" if model.is_local else ", ".join(sorted(names))


@lru_cache(maxsize=16)
def _client(model: Model, loop: asyncio.AbstractEventLoop) -> Chat:
    """One for each model and loop, since each holds a pool of connections."""
    try:
        # llama.cpp may close an idle connection just as the next request goes out on it.
        headers = {"Connection": "close"} if model.is_builtin else {}
        http = openai.DefaultAsyncHttpxClient(trust_env=not model.is_local, headers=headers)
    except Exception as error:
        if not (proxies := _proxies(model)):
            raise
        message = _("The proxy in %(names)s cannot be used. Correct or unset it, then restart Cocreate.")
        raise ModelError(message % {"names": proxies}, Fault.SETUP) from error

    # With an async key LangChain builds no second, synchronous client, which would read the proxy variables.
    async def key() -> str:
        return model.api_key or "none"

    return Chat(
        model=model.name or "builtin",
        base_url=model.base_url,
        api_key=key,
        http_async_client=http,
        http_socket_options=(),
        openai_proxy=None,
        timeout=(min(model.timeout, 15), None, model.timeout, model.timeout),
        # Its own time-out uses wait_for, which on Python 3.11 can swallow a Stop.
        stream_chunk_timeout=None,
        max_retries=0,
        stream_usage=True,
        use_responses_api=False,
    )


async def stream(
    model: Model, messages: Sequence[BaseMessage], *, cap: int, body: dict[str, Any]
) -> AsyncGenerator[AIMessageChunk, None]:
    # OpenAI's newer models refuse the old name, and most other servers ignore the new one.
    cap_name = (
        "max_completion_tokens" if model.host.endswith(("openai.com", "openai.azure.com")) else "max_tokens"
    )
    chat = _client(model, asyncio.get_running_loop())
    try:
        async with aclosing(chat.astream(list(messages), extra_body={cap_name: cap, **body})) as chunks:  # type: ignore[type-var]
            while True:
                async with asyncio.timeout(model.timeout):
                    chunk = await anext(chunks, None)
                if chunk is None:
                    return
                yield chunk
    except Exception as error:
        raise _explain(error, model) from error


def _explain(error: Exception, model: Model) -> ModelError:
    if isinstance(error, TimeoutError):
        return ModelError(_("The model was silent for %(seconds)g seconds.") % {"seconds": model.timeout})
    if isinstance(error, openai.APIConnectionError):
        cause: BaseException = error
        while deeper := cause.__cause__ or cause.__context__:
            cause = deeper
        message = _("The connection to %(address)s failed (%(cause)s).")
        message %= {"address": model.base_url, "cause": str(cause) or type(cause).__name__}
        if proxies := _proxies(model):
            message += " " + _("Check the proxy in %(names)s.") % {"names": proxies}
        return ModelError(message)
    if isinstance(error, openai.APIError):
        status = getattr(error, "status_code", None)
        return from_answer(status, error.body, model_name=model.name, key=model.api_key)
    message = _("The answer from %(address)s broke off or is not in OpenAI's format (%(cause)s).")
    return ModelError(message % {"address": model.base_url, "cause": type(error).__name__})
