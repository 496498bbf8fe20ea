"""Starts, shares and stops this process's one built-in model."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.db import connection
from django.template.defaultfilters import filesizeformat
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from cocreate.llm.builtin.engine import Engine, Status
from cocreate.llm.builtin.priority import PriorityGate
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.model_choice import configured_model, require_model
from cocreate.llm.request import Progress

engine = Engine(settings.MODELS_DIR)
gate = PriorityGate()
_calls: set[object] = set()


def _warm_up() -> dict[str, Any]:
    try:
        prefix: dict[str, Any] = import_string(settings.BUILTIN_WARM_UP)()
        return prefix
    finally:
        connection.close()


def _start(model: Model) -> None:
    engine.start(model.name, _warm_up)


def start_or_stop() -> None:
    """Start the built-in model if it is the default. If not, free its memory unless it is at work."""
    for model in (configured_model(), configured_model(small=True)):
        if model and model.is_builtin:
            return _start(model)
    return None if _calls or gate.is_busy else engine.stop()


def replying(model: Model) -> AbstractContextManager[None]:
    """Holds back the background work that would compete with this reply for the processor."""
    return gate.reply() if model.is_builtin else nullcontext()


def model_for_asides(replier: Model) -> Model:
    """The background model, unless that would mix a hosted model with the slow built-in one."""
    small = require_model(small=True)
    return replier if replier.is_builtin or small.is_builtin else small


def describe(status: Status) -> Progress:
    fraction = status.done / status.total if status.total else None
    if status.state == "downloading" and status.total:
        sizes = {"done": filesizeformat(status.done), "total": filesizeformat(status.total)}
        return Progress(_("Downloading the built-in model: %(done)s of %(total)s") % sizes, fraction)
    texts = {
        "absent": _("The built-in model is not running."),
        "downloading": _("Starting the download of the built-in model"),
        "converting": _("Converting the built-in model, once only"),
        "loading": _("Loading the built-in model"),
        "warming": _("Warming up the built-in model"),
        "ready": _("The built-in model is ready."),
        "failed": status.error,
    }
    return Progress(texts[status.state], fraction)


@asynccontextmanager
async def serving(model: Model, on_progress: Callable[[Progress], None]) -> AsyncIterator[Model]:
    """Keeps the built-in model running for one call, whatever the default is."""
    _calls.add(call := object())
    try:
        yield await when_ready(model, on_progress)
    finally:
        _calls.remove(call)


async def when_ready(model: Model, on_progress: Callable[[Progress], None]) -> Model:
    """The built-in model with its address and key, once it has loaded."""
    _start(model)
    while (endpoint := engine.endpoint()) is None:
        status = engine.status()
        if status.state in ("failed", "absent"):
            raise ModelError(describe(status).text, Fault.SETUP)
        on_progress(describe(status))
        await asyncio.sleep(0.5)
    return replace(model, base_url=endpoint.base_url, api_key=endpoint.api_key)
