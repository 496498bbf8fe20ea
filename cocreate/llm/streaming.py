"""One request to a model's server, on whichever adapter it speaks."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import lru_cache
from typing import Any

from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from langchain_core.exceptions import IncompleteStreamError
from langchain_core.messages import AIMessageChunk

from cocreate.llm.adapters.base import Adapter
from cocreate.llm.answer import Answer
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import Fault, ModelError, not_installed
from cocreate.llm.history import history_for
from cocreate.llm.provider_errors import proxy_variables, to_model_error
from cocreate.llm.providers import Provider

NO_SUCH_ROUTE = (404, 405, 501)
_adapters: dict[str, type[Adapter[Any]]] = {}


def load_adapter(provider: Provider) -> None:
    """Import the provider's package, which takes seconds."""
    try:
        _adapters[provider.adapter] = import_string(provider.adapter)
    except ImportError as error:
        if not provider.needs:
            raise
        raise not_installed(provider) from error


@lru_cache(maxsize=16)
def _adapter(model: Model, loop: asyncio.AbstractEventLoop) -> Adapter[Any]:
    """One for each model and loop, since each holds a pool of connections."""
    if not model.base_url:
        message = _("%(model)s has no address. Set %(variable)s.")
        raise ModelError(
            message % {"model": model, "variable": model.provider.address_variables[0]}, Fault.SETUP
        )
    try:
        adapter = _adapters[model.provider.adapter](model)
        return better(model) if (better := adapter.better_for(model)) else adapter
    except Exception as error:
        if not (proxies := proxy_variables(model)):
            raise
        message = _("The proxy in %(names)s cannot be used. Correct or unset it, then restart Cocreate.")
        raise ModelError(message % {"names": proxies}, Fault.SETUP) from error


async def stream_into(answer: Answer, *, cap: int, body: dict[str, Any]) -> None:
    model = answer.model
    if model.provider.adapter not in _adapters:
        await asyncio.to_thread(load_adapter, model.provider)
    adapter = _adapter(model.identity, asyncio.get_running_loop())
    adapter = adapter.successor or adapter
    try:
        await _stream(answer, adapter, cap, body)
        return
    except ModelError as error:
        if answer.started or not (other := adapter.asked_for(error)):
            raise
        refusal = error
    # Within the handler, a new error would be chained to the refusal, and explained by it.
    successor = other(model)
    try:
        await _stream(answer, successor, cap, body)
    except ModelError as error:
        # A gateway may pass on a demand for an API that it does not serve itself.
        if error.status in NO_SUCH_ROUTE:
            raise refusal from error
        raise
    adapter.successor = successor


async def _stream(answer: Answer, adapter: Adapter[Any], cap: int, body: dict[str, Any]) -> None:
    model, seconds = answer.model, adapter.timeout(answer.model)
    messages = history_for(answer.request.messages, model, adapter)
    answer.keeps_all_reasoning = adapter.wants_all_reasoning
    try:
        async with aclosing(adapter.chat.astream(messages, **adapter.options(model, cap, body))) as chunks:
            while chunk := await _next(chunks, model, seconds, with_tools="tools" in body):
                answer.add(adapter.read(chunk), usage_adds_up=adapter.usage_adds_up)
        answer.end(cap)
    except ModelError as error:
        # A second try would say these words again.
        if answer.text and error.fault is Fault.GARBLED:
            error.retry_after = None
        raise


async def _next(
    chunks: AsyncIterator[AIMessageChunk], model: Model, seconds: float, *, with_tools: bool
) -> AIMessageChunk | None:
    try:
        async with asyncio.timeout(seconds):
            return await anext(chunks, None)
    except IncompleteStreamError:
        # The missing finish reason says the same, on every adapter.
        return None
    except TimeoutError as error:
        raise ModelError(_("The model was silent for %(seconds)g seconds.") % {"seconds": seconds}) from error
    except Exception as error:
        raise to_model_error(error, model, with_tools=with_tools) from error
