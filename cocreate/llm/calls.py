"""Calling a model. Every call streams, fits the window, has an output cap, and ends whole or raises."""

import math
import random
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _
from langchain_core.messages import AIMessage
from tenacity import AsyncRetrying, RetryCallState, stop_after_attempt

from cocreate.llm import usage
from cocreate.llm.answer import Answer
from cocreate.llm.builtin import shared_engine
from cocreate.llm.builtin.slots import ASIDE, request_options
from cocreate.llm.chat_model import Model, capabilities_now, learn, refuses_as_such
from cocreate.llm.errors import Fault, ModelError, filtered
from cocreate.llm.history import without_reasoning
from cocreate.llm.request import Progress, Request
from cocreate.llm.streaming import stream_into

__all__ = ["Request", "ask", "takes_tools", "too_long"]

# Added to a small cap for a model that has been seen to spend it on reasoning.
REASONING_ROOM = 4096


def takes_tools(model: Model) -> bool:
    return capabilities_now(model).tools


async def ask(model: Model, request: Request) -> AIMessage:
    if usage.is_metered(model):
        await usage.check_allowance()
    # One for each request that goes out, since those that come to nothing cost tokens too.
    answers: list[Answer] = []
    try:
        message = await (_ask_builtin if model.is_builtin else _ask)(model, request, answers)
    except ModelError as error:
        if error.fault is Fault.NO_TOOLS:
            learn(model, tools=False)
        raise
    finally:
        requests = [answer.spent for answer in answers]
        await usage.record(model, requests, background=request.background)
    if request.tools:
        learn(model, tools=True)
    if thought := "".join(part for answer in answers for part in answer.thought):
        message.additional_kwargs["thought"] = thought
    spent = reduce(usage.TokenCounts.plus, requests)
    message.usage_metadata = {
        "input_tokens": spent.input_tokens,
        "output_tokens": spent.output_tokens,
        "total_tokens": spent.input_tokens + spent.output_tokens,
    }
    return message


async def _ask_builtin(model: Model, request: Request, answers: list[Answer]) -> AIMessage:
    options = request_options(background=request.background) | (ASIDE if request.aside else {})
    request = replace(request, body=options | request.body)
    async with shared_engine.serving(model, request.on_progress) as served:
        if request.background:
            return await shared_engine.gate.background(lambda: _ask(served, request, answers))
        return await _ask(served, request, answers)


async def _ask(model: Model, request: Request, answers: list[Answer]) -> AIMessage:
    room = model.window - request.tokens
    if room < 64:
        raise too_long(model)
    most = min(model.output_limit, room)
    reasons = capabilities_now(model).reasoning
    cap = min(most, (request.cap or most) + (REASONING_ROOM if reasons else 0))
    answer = await _accepted_answer(model, request, cap, answers)
    if answer.spent_on_reasoning and cap < most and not reasons:
        learn(model, reasoning=True)
        if not answer.text or request.background:
            return await _ask(model, request, answers)

    if answer.finish_reason == "content_filter":
        raise filtered()
    if answer.finish_reason == "length" and not (request.may_be_cut and answer.text):
        raise ModelError(_("The model reached its output limit before it had finished."), Fault.CUT_OFF)
    return answer.message()


async def _accepted_answer(model: Model, request: Request, cap: int, answers: list[Answer]) -> Answer:
    """Asks again without a temperature or a signature that the server refuses."""
    body = _body(model, request)
    try:
        return await _whole_answer(model, request, cap, body, answers)
    except ModelError as error:
        if error.fault is not Fault.REJECTED or answers[-1].started:
            raise
        complaint = str(error).lower()
        signed = any(message.additional_kwargs.get("reasoning") for message in request.messages)
        if "temperature" in body and "temperature" in complaint:
            if refuses_as_such("temperature", complaint):
                learn(model, temperature=False)
            request = replace(request, body=request.body | {"temperature": None})
        elif signed and ("signature" in complaint or "encrypted" in complaint):
            # Anthropic signs reasoning for the prompt before it, which an edit or a new memory changes.
            # OpenAI encrypts it for one organisation, which a new key may not belong to.
            request = replace(request, messages=without_reasoning(request.messages))
        else:
            raise
    return await _accepted_answer(model, request, cap, answers)


def _body(model: Model, request: Request) -> dict[str, Any]:
    body = {"tools": list(request.tools), **request.body} if request.tools else dict(request.body)
    temperature = body.pop("temperature", model.temperature)
    if temperature is not None and capabilities_now(model).temperature:
        body["temperature"] = min(max(temperature, 0), 2)
    return body


async def _whole_answer(
    model: Model, request: Request, cap: int, body: dict[str, Any], answers: list[Answer]
) -> Answer:
    async for attempt in _attempts(started=lambda: answers[-1].started, on_progress=request.on_progress):
        with attempt:
            answers.append(answer := Answer(model, request))
            await stream_into(answer, cap=cap, body=body)
    return answers[-1]


def too_long(model: Model) -> ModelError:
    message = _("This is too long for the model's context window of %(window)d tokens. Send less at once.")
    return ModelError(message % {"window": model.window}, Fault.TOO_LONG)


# A writer would rather hear of the limit than wait longer than this.
LONGEST_WAIT = 60


def _attempts(*, started: Callable[[], bool], on_progress: Callable[[Progress], None]) -> AsyncRetrying:
    """Never once the answer has `started`, since its tokens were already passed on.

    A garbled tool call is the exception, as it leaves nothing behind but reasoning.
    """
    delays = settings.MODEL_RETRY_SECONDS

    def worth_it(state: RetryCallState) -> bool:
        asked = _asked_wait(state)
        return asked is not None and asked <= LONGEST_WAIT and (_is_garbled(state) or not started())

    def wait(state: RetryCallState) -> float:
        # It is also called after the last attempt.
        delay: float = [*delays, 0][state.attempt_number - 1]
        return max(delay * random.uniform(0.75, 1), _asked_wait(state) or 0)

    def tell(state: RetryCallState) -> None:
        message = (
            _("The model's tool call was not valid. Trying again in %(seconds)d s")
            if _is_garbled(state)
            else _("The model's server is busy. Trying again in %(seconds)d s")
        )
        on_progress(Progress(message % {"seconds": math.ceil(state.upcoming_sleep)}))

    stop = stop_after_attempt(len(delays) + 1)
    return AsyncRetrying(retry=worth_it, wait=wait, stop=stop, before_sleep=tell, reraise=True)


def _is_garbled(state: RetryCallState) -> bool:
    error = state.outcome.exception() if state.outcome else None
    return isinstance(error, ModelError) and error.fault is Fault.GARBLED


def _asked_wait(state: RetryCallState) -> float | None:
    error = state.outcome.exception() if state.outcome else None
    return error.retry_after if isinstance(error, ModelError) else None
