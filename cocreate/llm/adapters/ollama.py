"""Ollama's own API. Its OpenAI-compatible one cannot set the window, and silently cuts what does not fit."""

from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_ollama import ChatOllama

from cocreate.llm.adapters.base import Adapter, Piece, ending, only
from cocreate.llm.chat_model import Model


class OllamaChat(ChatOllama):
    def _chat_params(
        self, messages: list[BaseMessage], stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        params = super()._chat_params(messages, stop, **kwargs)
        # LangChain passes reasoning on only if it also demands it, which a model that cannot think refuses.
        params["think"] = None
        # The SDK drops ids, so only a name tells the model which call a result answers.
        names: dict[str, str] = {}
        for sent in params["messages"]:
            names |= {call["id"]: call["function"]["name"] for call in sent.get("tool_calls", [])}
            if sent["role"] == "tool":
                sent["tool_name"] = names.get(sent["tool_call_id"])
        return params


class OllamaAdapter(Adapter[OllamaChat]):
    def connect(self, model: Model, key: str, http: dict[str, Any]) -> OllamaChat:
        # Without this header, the SDK would send OLLAMA_API_KEY to any address.
        headers = {"Authorization": f"Bearer {key}"}
        return OllamaChat(
            model=model.name,
            base_url=model.base_url,
            reasoning=True,
            client_kwargs={**http, "headers": headers},
        )

    def options(self, model: Model, cap: int, body: dict[str, Any]) -> dict[str, Any]:
        options = {"num_ctx": model.window, "num_predict": cap, **only(body, "temperature")}
        return {"options": options, **only(body, "tools", "response_format")}

    def read(self, chunk: AIMessageChunk) -> Piece:
        metadata = chunk.response_metadata
        finish = ending(metadata.get("done_reason") or "error") if metadata.get("done") else ""
        return replace(super().read(chunk), finish=finish)
