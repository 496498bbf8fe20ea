"""Groq's Chat Completions."""

from typing import Any

import httpx
from groq import AsyncGroq, omit
from langchain_groq import ChatGroq

from cocreate.llm.adapters.base import Adapter
from cocreate.llm.chat_model import Model


class GroqAdapter(Adapter[ChatGroq]):
    def connect(self, model: Model, key: str, http: dict[str, Any]) -> ChatGroq:
        completions = AsyncGroq(
            api_key=key, base_url=model.base_url, max_retries=0, http_client=httpx.AsyncClient(**http)
        ).chat.completions
        # Given no `client`, LangChain builds a synchronous one, which would read the proxy variables.
        return ChatGroq(model_name=model.name, api_key=key, client=completions, async_client=completions)

    def options(self, model: Model, cap: int, body: dict[str, Any]) -> dict[str, Any]:
        # LangChain's own defaults would overrule the model's and the account's.
        defaults = dict.fromkeys(
            ("temperature", "service_tier", "reasoning_format", "reasoning_effort"), omit
        )
        return {**defaults, "extra_body": {"max_completion_tokens": cap, **body}}
