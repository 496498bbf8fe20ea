"""Asking a server which models it has, and what it knows of them."""

import asyncio
import logging
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from django.conf import settings

from cocreate.llm.catalog_lookup import price_of
from cocreate.llm.chat_model import SAFE_WINDOW, Facts, Model, first_known

if TYPE_CHECKING:
    from httpx import AsyncClient

logger = logging.getLogger(__name__)

# In the lists of OpenRouter (two), vLLM, llama.cpp, Groq, Mistral, Anthropic and Gemini.
WINDOWS = (
    "top_provider.context_length",
    "context_length",
    "max_model_len",
    "meta.n_ctx",
    "context_window",
    "max_context_length",
    "max_input_tokens",
    "inputTokenLimit",
)
OUTPUT_LIMITS = (
    "top_provider.max_completion_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "max_tokens",
    "outputTokenLimit",
)
PRICES = {
    "prompt": "input_mtok",
    "completion": "output_mtok",
    "input_cache_read": "cache_read_mtok",
    "input_cache_write": "cache_write_mtok",
}
# Ollama reserves memory for the whole window at once, and all of a model's can take tens of gigabytes.
OLLAMA_BYTES = 2 * 2**30
OLLAMA_WINDOW = 32_768
# A server may be started after the studio, or again with another window.
RETRY_SECONDS, REFRESH_SECONDS = 20, 600


class LookupFailed(Exception):
    """Says why, in a few words that cannot hold the key."""


async def list_models(model: Model, *, seconds: float, only_this: bool = False) -> dict[str, Facts]:
    """The models at this one's address, by name."""
    import httpx

    provider = model.provider
    key = model.api_key if provider.key_header != "Authorization" else f"Bearer {model.api_key}"
    headers = dict(provider.headers) | ({provider.key_header: key} if model.api_key else {})
    try:
        async with (
            asyncio.timeout(seconds),
            httpx.AsyncClient(headers=headers, trust_env=not model.is_local, timeout=None) as client,
        ):
            if provider.allocates_window:
                return await _ollamas_models(client, model, only_this)
            return await _listed_models(client, model)
    except httpx.HTTPStatusError as error:
        raise LookupFailed(f"HTTP {error.response.status_code}") from error
    # Whatever a server or a proxy does here, the model may still answer.
    except Exception as error:
        raise LookupFailed(type(error).__name__) from error


def facts_of(model: Model, served: dict[str, Facts]) -> Facts:
    # OpenRouter lists a model once, and takes it with endings such as ":nitro". Ollama's name other models.
    plain = model.name if model.provider.allocates_window else model.name.partition(":")[0]
    return served.get(model.name) or served.get(plain, Facts())


async def _listed_models(client: "AsyncClient", model: Model) -> dict[str, Facts]:
    body = (await client.get(model.base_url + model.provider.models_path)).raise_for_status().json()
    entries = body if isinstance(body, list) else body["data" if "data" in body else "models"]
    found = {
        str(entry.get("id") or entry["name"].removeprefix("models/")): _facts_in(entry)
        for entry in entries
        if "generateContent" in entry.get("supportedGenerationMethods", ["generateContent"])
    }
    if len(entries) == 1 and entries[0].get("owned_by") == "llamacpp":
        # It answers to any name.
        facts = first_known(*found.values(), await _llama_cpps_settings(client, model))
        return dict.fromkeys(filter(None, [*found, model.name]), facts)
    return found


async def _llama_cpps_settings(client: "AsyncClient", model: Model) -> Facts:
    """An older one lists only the window that the model was trained for, and not the one that it runs with."""
    request = client.build_request("GET", model.base_url.removesuffix("/v1") + "/props")
    if model.key_from and model.base_url.endswith("/v1"):
        # This is outside the address that the environment's key is for.
        del request.headers[model.provider.key_header]
    with suppress(ValueError):
        body = (await client.send(request)).json()
        images = _at(body, "modalities.vision")
        return Facts(_count(body, "default_generation_settings.n_ctx"), images=_flag(images))
    return Facts()


def _at(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _count(entry: Any, *paths: str) -> int | None:
    values = (_at(entry, path) for path in paths)
    return next((value for value in values if type(value) is int and value > 0), None)


def _flag(value: Any) -> bool | None:
    return value if isinstance(value, bool) else None


def _has(values: Any, name: str) -> bool | None:
    return name in values if values and isinstance(values, list) else None


def _facts_in(entry: dict[str, Any]) -> Facts:
    images = _has(_at(entry, "architecture.input_modalities"), "image")
    facts = Facts(
        _count(entry, *WINDOWS),
        _count(entry, *OUTPUT_LIMITS),
        _flag(_at(entry, "capabilities.image_input.supported")) if images is None else images,
        _has(entry.get("supported_parameters"), "tools"),
    )
    # Dollars for one token. A router whose price depends on its choice gives -1.
    given = {ours: str(_at(entry, f"pricing.{theirs}")) for theirs, ours in PRICES.items()}
    prices = {name: Decimal(each) * 10**6 for name, each in given.items() if re.fullmatch(r"0(\.\d+)?", each)}
    if {"input_mtok", "output_mtok"} <= set(prices):
        return replace(facts, price=price_of(str(entry.get("id")), **prices))
    return facts


async def _ollamas_models(client: "AsyncClient", model: Model, only_this: bool) -> dict[str, Facts]:
    async def show(name: str) -> Facts:
        response = await client.post(f"{model.base_url}/api/show", json={"model": name})
        if response.is_error and not only_this:
            return Facts()
        shown = response.raise_for_status().json()
        return _ollamas_facts(shown, in_cloud=bool(shown.get("remote_host")) or model.host == "ollama.com")

    names = [model.name]
    if not only_this:
        tags = (await client.get(f"{model.base_url}/api/tags")).raise_for_status().json()
        names = [entry["name"].removesuffix(":latest") for entry in tags["models"]]
        names += [model.name] if model.name.endswith(":latest") else []
    return dict(zip(names, await asyncio.gather(*map(show, names)), strict=True))


def _ollamas_facts(shown: dict[str, Any], *, in_cloud: bool) -> Facts:
    info = shown.get("model_info") or {}

    def size(name: str) -> int:
        value = info.get(f"{info.get('general.architecture')}.{name}")
        return value if isinstance(value, int) else 0

    largest = size("context_length")
    head = size("attention.key_length") or size("embedding_length") // max(size("attention.head_count"), 1)
    # A key and a value of two bytes each, for every head of every layer.
    token_bytes = 4 * head * size("attention.head_count_kv") * size("block_count")
    affordable = OLLAMA_BYTES // token_bytes // 4096 * 4096 if token_bytes else 0
    window = largest if in_cloud else min(max(affordable, SAFE_WINDOW), OLLAMA_WINDOW)
    if in_modelfile := re.search(r"(?m)^num_ctx\s+(\d+)", shown.get("parameters") or ""):
        window = int(in_modelfile[1])
    can = shown.get("capabilities")
    return Facts(
        min(window, largest) or None,
        images=_has(can, "vision"),
        tools=_has(can, "tools"),
        largest_window=largest or None,
    )


@dataclass
class _Lookup:
    # Nobody waits for the answer past this moment, so only a model's first use can be held up.
    deadline: float
    due: float = 0
    facts: Facts = field(default_factory=Facts)
    ended: threading.Event = field(default_factory=threading.Event)


_lookups: dict[Model, _Lookup] = {}
_lock = threading.Lock()


def can_ask(model: Model) -> bool:
    """A provider's own host is left alone until there is a key for it."""
    has_list = settings.MODEL_LOOKUP_SECONDS and model.provider.models_path and model.base_url
    return bool(has_list and (model.api_key or model.is_local or not model.is_at_own_host))


def ask_server(model: Model, *, wait: bool) -> None:
    """Have `cached_facts` brought up to date, in a thread of its own."""
    now = time.monotonic()
    with _lock:
        lookup = _lookups.setdefault(model.identity, _Lookup(now + settings.MODEL_LOOKUP_SECONDS))
        if lookup.due <= now:
            lookup.due = now + REFRESH_SECONDS
            threading.Thread(target=_look_up, args=[model, lookup], name="lookup", daemon=True).start()
    if wait:
        lookup.ended.wait(max(lookup.deadline - now, 0))


def _look_up(model: Model, lookup: _Lookup) -> None:
    try:
        lookup.facts = facts_of(model, asyncio.run(list_models(model, seconds=RETRY_SECONDS, only_this=True)))
    except LookupFailed as error:
        logger.debug("The server of %s gave no list of models (%s).", model, error)
        lookup.due = time.monotonic() + RETRY_SECONDS
    finally:
        lookup.ended.set()


def cached_facts(model: Model) -> Facts:
    """What its server last said, if it was asked."""
    lookup = _lookups.get(model.identity)
    return lookup.facts if lookup else Facts()


def forget(model: Model) -> None:
    _lookups.pop(model.identity, None)
