"""Fireworks' Chat Completions."""

from typing import Any

import httpx
from fireworks import AsyncFireworks
from langchain_fireworks import ChatFireworks

from cocreate.llm.adapters.base import Adapter
from cocreate.llm.chat_model import Model


class FireworksAdapter(Adapter[ChatFireworks]):
    def connect(self, model: Model, key: str, http: dict[str, Any]) -> ChatFireworks:
        completions = AsyncFireworks(
            api_key=key, base_url=model.base_url, max_retries=0, http_client=httpx.AsyncClient(**http)
        ).chat.completions
        # Given no `client`, LangChain builds a synchronous one, which would read the proxy variables.
        return ChatFireworks(
            model_name=model.name, api_key=key, client=completions, async_client=completions, max_retries=0
        )

    def options(self, model: Model, cap: int, body: dict[str, Any]) -> dict[str, Any]:
        return {"max_tokens": cap, "extra_body": body}
