"""One request to a model's server, on whichever wire it speaks."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import lru_cache
from typing import Any

from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from langchain_core.exceptions import IncompleteStreamError
from langchain_core.messages import AIMessageChunk

from cocreate.llm.answer import Answer
from cocreate.llm.choice import Model
from cocreate.llm.diagnosis import explain, proxy_variables
from cocreate.llm.errors import Fault, ModelError, not_installed
from cocreate.llm.providers import Provider
from cocreate.llm.replay import replayed
from cocreate.llm.wires.base import Wire

NO_SUCH_ROUTE = (404, 405, 501)
_wires: dict[str, type[Wire[Any]]] = {}


def load_wire(provider: Provider) -> None:
    """Import the provider's package, which takes seconds."""
    try:
        _wires[provider.wire] = import_string(provider.wire)
    except ImportError as error:
        if not provider.needs:
            raise
        raise not_installed(provider) from error


@lru_cache(maxsize=16)
def _wire(model: Model, loop: asyncio.AbstractEventLoop) -> Wire[Any]:
    """One for each model and loop, since each holds a pool of connections."""
    if not model.base_url:
        message = _("%(model)s has no address. Set %(variable)s.")
        raise ModelError(
            message % {"model": model, "variable": model.provider.address_variables[0]}, Fault.SETUP
        )
    try:
        wire = _wires[model.provider.wire](model)
        return better(model) if (better := wire.better_for(model)) else wire
    except Exception as error:
        if not (proxies := proxy_variables(model)):
            raise
        message = _("The proxy in %(names)s cannot be used. Correct or unset it, then restart Cocreate.")
        raise ModelError(message % {"names": proxies}, Fault.SETUP) from error


async def stream_into(answer: Answer, *, cap: int, body: dict[str, Any]) -> None:
    model = answer.model
    if model.provider.wire not in _wires:
        await asyncio.to_thread(load_wire, model.provider)
    wire = _wire(model.identity, asyncio.get_running_loop())
    wire = wire.successor or wire
    try:
        await _stream(answer, wire, cap, body)
        return
    except ModelError as error:
        if answer.started or not (other := wire.asked_for(error)):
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
    wire.successor = successor


async def _stream(answer: Answer, wire: Wire[Any], cap: int, body: dict[str, Any]) -> None:
    model, seconds = answer.model, wire.timeout(answer.model)
    messages = replayed(answer.request.messages, model, wire)
    answer.keeps_all_reasoning = wire.wants_all_reasoning
    try:
        async with aclosing(wire.chat.astream(messages, **wire.options(model, cap, body))) as chunks:
            while chunk := await _next(chunks, model, seconds, with_tools="tools" in body):
                answer.add(wire.read(chunk), usage_adds_up=wire.usage_adds_up)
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
        # The missing finish reason says the same, on every wire.
        return None
    except TimeoutError as error:
        raise ModelError(_("The model was silent for %(seconds)g seconds.") % {"seconds": seconds}) from error
    except Exception as error:
        raise explain(error, model, with_tools=with_tools) from error
