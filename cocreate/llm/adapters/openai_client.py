"""What OpenAI's two APIs share: the client, and the limits on a schema."""

from typing import Any

import openai

from cocreate.llm.adapters.base import with_schema_changed
from cocreate.llm.chat_model import Model
from cocreate.llm.providers import AZURE

# Beyond this many, OpenAI limits the length of an enum's values, and then their number.
MOST_VALUES = 250


def is_at_openai(model: Model) -> bool:
    return model.host.endswith(".openai.com")


def is_first_party(model: Model) -> bool:
    """Not a gateway or another server, whose models' names say nothing about its API."""
    return is_at_openai(model) or model.provider is AZURE or model.host.endswith(".openai.azure.com")


def client_settings(model: Model, key: str, http: dict[str, Any], *, version: str = "") -> dict[str, Any]:
    """For LangChain's class. `version` is that of Azure's API."""
    # llama.cpp may close an idle connection just as the next request goes out on it.
    headers = {"Connection": "close"} if model.is_builtin else {}

    # With an async key LangChain builds no second, synchronous client, which would read the proxy variables.
    async def async_key() -> str:
        return key

    return {
        "model": model.name or "builtin",
        "api_key": async_key,
        "http_async_client": openai.DefaultAsyncHttpxClient(**http, headers=headers),
        "http_socket_options": (),
        "openai_proxy": None,
        "timeout": http["timeout"],
        # Its own time-out uses wait_for, which on Python 3.11 can swallow a Stop.
        "stream_chunk_timeout": None,
        "max_retries": 0,
        **(_azure_route(model, key, version) if model.provider is AZURE else {"base_url": model.base_url}),
    }


def _azure_route(model: Model, key: str, version: str) -> dict[str, Any]:
    dated = version not in ("", "v1", "preview")
    return {
        "base_url": f"{model.base_url}/openai/" + (f"deployments/{model.name}" if dated else "v1"),
        "default_query": {"api-version": version} if dated else None,
        "default_headers": {"api-key": key},
    }


def within_strict_limits(body: dict[str, Any]) -> dict[str, Any]:
    """An enum that OpenAI would refuse, such as one of a writer's sentences, becomes a plain string."""

    def loosened(schema: dict[str, Any]) -> dict[str, Any]:
        values = schema.get("enum", [])
        if len(values) > MOST_VALUES or any(mark in str(value) for value in values for mark in '"\n\t'):
            del schema["enum"]
        return schema

    return with_schema_changed(body, loosened)
