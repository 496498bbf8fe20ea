"""Memory's model calls: small questions, each taught by examples and answered in JSON."""

from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from cocreate.llm.calls import Request
from cocreate.llm.choice import Model
from cocreate.llm.structured import Shape, ask_for_json, object_schema


def _as_turns(lesson: str) -> list[AnyMessage]:
    """A prompt file is an instruction, a line `---`, and examples whose answer follows `=>`."""
    instruction, _, examples = lesson.partition("\n---\n")
    turns: list[AnyMessage] = [SystemMessage(instruction)]
    for example in filter(None, examples.split("\n\n")):
        question, answer = example.split("\n=> ")
        turns += [HumanMessage(question), AIMessage(answer)]
    return turns


async def consult(
    model: Model,
    lesson: str,
    question: str,
    shape: type[Shape],
    *,
    cap: int | None,
    background: bool = True,
    **fields: dict[str, Any],
) -> Shape:
    request = Request([*_as_turns(lesson), HumanMessage(question)], cap=cap, background=background)
    return await ask_for_json(model, request, shape=shape, schema=object_schema(**fields))
