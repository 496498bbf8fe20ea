"""The model page's Test button."""

from django.utils.translation import gettext as _
from langchain_core.messages import HumanMessage

from cocreate.llm.calls import Request, ask
from cocreate.llm.choice import Model
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.structured import object_schema
from cocreate.prompts import prompt

TOOL = {
    "type": "function",
    "function": {
        "name": "open_document",
        "description": "Open a document by its name.",
        "parameters": object_schema(name={"type": "string"}),
    },
}


async def probe(model: Model) -> bool:
    """Whether the model can call tools. If it cannot even answer, a ModelError says what is wrong."""
    question = [HumanMessage(prompt(__file__, "probe"))]
    try:
        answer = await ask(model, Request(question, tools=[TOOL]))
    except ModelError as error:
        if error.fault is not Fault.NO_TOOLS:
            raise
        await ask(model, Request(question, cap=100, may_be_cut=True))
        return False
    if not answer.tool_calls:
        message = _(
            "The model answered, but in text instead of with a tool call: “%(text)s”. Choose one that can call tools."
        )
        raise ModelError(message % {"text": answer.text[:120]})
    if not any(call["name"] == "open_document" and call["args"].get("name") for call in answer.tool_calls):
        raise ModelError(_("The model made a tool call, but with a wrong name or broken arguments."))
    return True
