"""Calls that answer in JSON."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import json_repair
from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError
from rapidfuzz import fuzz, process

from cocreate.llm.chat_model import Model, capabilities_now, learn, refuses_as_such
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.request import Request

Shape = TypeVar("Shape", bound=BaseModel)

# What servers call the feature when they refuse it.
SCHEMAS = r"response[_ ]format|json[_ ](schema|mode)|structured outputs?|output_(config|format)"
TEXT, INTEGER = {"type": "string"}, {"type": "integer"}


def object_schema(**properties: dict[str, Any]) -> dict[str, Any]:
    """A JSON schema in the strict form that OpenAI demands."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def one_of(values: Sequence[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(dict.fromkeys(values))}


def picked(answer: str, values: Sequence[str]) -> str | None:
    """The value that was meant, since a server that takes no schema lets a copy stray a little."""
    match = process.extractOne(answer, values, scorer=fuzz.ratio, score_cutoff=90)
    return match[0] if match else None


def list_of(item: dict[str, Any], *, most: int | None = None) -> dict[str, Any]:
    return {"type": "array", "items": item} | ({} if most is None else {"maxItems": most})


async def ask_for_json(
    model: Model, request: Request, *, shape: type[Shape], schema: dict[str, Any]
) -> Shape:
    """The prompt must describe the format too, since not every server takes `schema`."""
    # The server comes up without LangChain.
    from cocreate.llm.calls import ask

    plain = replace(request, body={"temperature": 0}) if model.capabilities.needs_guidance else request
    response_format = {
        "type": "json_schema",
        "json_schema": {"name": "answer", "strict": True, "schema": schema},
    }
    answer = None
    if capabilities_now(model).json_schema:
        try:
            answer = await ask(model, replace(plain, body={**plain.body, "response_format": response_format}))
        except ModelError as error:
            if error.fault is not Fault.REJECTED:
                raise
            if refuses_as_such(SCHEMAS, str(error)):
                learn(model, json_schema=False)
    if answer is None:
        answer = await ask(model, plain)
    try:
        return shape.model_validate(json_repair.loads(answer.text))
    except ValidationError as error:
        raise garbled() from error


async def ask_in_background(
    model: Model,
    system: str,
    task: str,
    *,
    shape: type[Shape],
    schema: dict[str, Any],
    cap: int | None = None,
) -> Shape:
    """One question in JSON, for which no reply waits."""
    from langchain_core.messages import HumanMessage, SystemMessage

    request = Request([SystemMessage(system), HumanMessage(task)], cap=cap, background=True)
    return await ask_for_json(model, request, shape=shape, schema=schema)


def garbled() -> ModelError:
    return ModelError(_("The model did not answer in the JSON format that was asked for."), Fault.GARBLED)
