"""Trying a model, for the model page's Test button and for `cocreate doctor`."""

import asyncio

from django.utils.translation import gettext as _
from langchain_core.messages import HumanMessage

from cocreate.errors import StartupError
from cocreate.llm.builtin import shared_engine
from cocreate.llm.calls import Request, ask
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.structured import object_schema
from cocreate.text.plain import join_sentences
from cocreate.text.prompts import prompt

MODEL_SECONDS = 120
TOOL = {
    "type": "function",
    "function": {
        "name": "open_document",
        "description": "Open a document by its name.",
        "parameters": object_schema(name={"type": "string"}),
    },
}


async def _ask_without_tools(model: Model) -> None:
    await ask(model, Request([HumanMessage(prompt(__file__, "probe"))], cap=100, may_be_cut=True))


async def probe_background(model: Model) -> None:
    """Background work needs no tools."""
    try:
        await _ask_without_tools(model)
    except ModelError as error:
        raise ModelError(join_sentences(_("The model for background work failed."), str(error))) from error


async def probe(model: Model) -> bool:
    """Whether the model can call tools. If it cannot even answer, a ModelError says what is wrong."""
    try:
        answer = await ask(model, Request([HumanMessage(prompt(__file__, "probe"))], tools=[TOOL]))
    except ModelError as error:
        if error.fault is not Fault.NO_TOOLS:
            raise
        await _ask_without_tools(model)
        return False
    if not answer.tool_calls:
        message = _(
            "The model answered, but in text instead of with a tool call: “%(text)s”. Choose one that can call tools."
        )
        raise ModelError(message % {"text": answer.text[:120]})
    if not any(call["name"] == "open_document" and call["args"].get("name") for call in answer.tool_calls):
        raise ModelError(_("The model made a tool call, but with a wrong name or broken arguments."))
    return True


def health_of(model: Model) -> str:
    """What `cocreate doctor` found. A StartupError names the mend."""
    if model.is_builtin:
        # A second copy beside the server's would take gigabytes.
        if not shared_engine.engine.is_downloaded(model.name):
            raise StartupError(f"{model} is not downloaded. Start the server, and follow it under Model.")
        return f"{model} is downloaded; it was not run."
    try:
        takes_tools = asyncio.run(asyncio.wait_for(probe(model), MODEL_SECONDS))
    except ModelError as error:
        place = f"the settings that go with {model.chosen_by}" if model.chosen_by else "Model in the studio"
        raise StartupError(f"{model}: {str(error).rstrip('.')}. Check {place}.") from error
    except TimeoutError as error:
        raise StartupError(f"{model} gave no answer in {MODEL_SECONDS} s. Check its server.") from error
    return f"{model} answers" + (" and calls tools." if takes_tools else ", but cannot call tools.")
