"""Memory's model calls: small questions, each taught by examples and answered in JSON."""

from typing import TYPE_CHECKING, Any

from cocreate.llm.choice import Model
from cocreate.llm.request import Request
from cocreate.llm.structured import Shape, ask_for_json, object_schema

if TYPE_CHECKING:
    from langchain_core.messages import AnyMessage


def _as_turns(lesson: str, last_question: str) -> list["AnyMessage"]:
    """A prompt file is an instruction, a line `---`, and examples whose answer follows `=>`."""
    # The server comes up without LangChain.
    from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

    instruction, _, examples = lesson.partition("\n---\n")
    turns: list[AnyMessage] = [SystemMessage(instruction)]
    for example in filter(None, examples.split("\n\n")):
        question, answer = example.split("\n=> ")
        turns += [HumanMessage(question), AIMessage(answer)]
    return [*turns, HumanMessage(last_question)]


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
    request = Request(_as_turns(lesson, question), cap=cap, background=background)
    return await ask_for_json(model, request, shape=shape, schema=object_schema(**fields))
