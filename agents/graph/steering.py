"""Helping the built-in model choose between answering and calling a tool, which larger models do unaided.

Its choice follows the prompt's layout more than the request. With the context and the writer's words in
one turn it calls a tool, and meets even thanks by rewriting the open document. With a turn for each it
talks well, but only claims to have edited. So a short call labels the message, and that picks the layout.
It also picks the wrong tool often, so where a wrong label can do little harm, we dictate how the call begins.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from agents.graph.context import writes_chinese
from agents.graph.state import State, steps_of
from cocreate.llm.builtin.options import ASIDE, agent_options
from cocreate.llm.calls import Request, ask
from cocreate.llm.choice import Model
from cocreate.llm.tokens import head, tail
from cocreate.prompts import prompt


@dataclass(frozen=True)
class Wording:
    prompt: str
    # The first is for a new text.
    work: tuple[str, ...]
    talk: tuple[str, ...]
    go_ahead: str


ENGLISH = Wording("intent", ("write", "edit", "forget"), ("tell", "ask", "chat"), "Go ahead.")
CHINESE = Wording("intent.zh", ("写作", "修改", "忘记"), ("告知", "提问", "闲聊"), "好的。请说。")
# `StrayCallFilter` reads what starts like this as a call.
NEW_DOCUMENT = '{"name": "generate_field_content", "arguments": {"name": "'
SMALL_EDIT = '{"name": "edit_field", "arguments": {"apply": true, "name": "'
# Left to itself, the model rewrites a whole document to change one word.
SWAP = re.compile(
    r"\b(change|replace|swap) .{1,60} (to|with|for) |把[^它].{0,30}(改成|换成|改为|替换)", re.IGNORECASE
)
# Tokens read from each end of a long message: the request comes before or after what was pasted.
END = 100


async def steering(model: Model, state: State) -> dict[str, Any]:
    """Members for the body of the agent's next request."""
    if not model.is_builtin:
        return {}
    newest = next(message for message in reversed(state["_messages"]) if isinstance(message, HumanMessage))
    wording = CHINESE if writes_chinese(newest.text) else ENGLISH
    label = await _label(model, newest.text, wording) if not steps_of(state) else ""
    if label not in wording.work:
        return agent_options(go_ahead=wording.go_ahead if label else "")
    opening = NEW_DOCUMENT if label == wording.work[0] else SMALL_EDIT if SWAP.search(newest.text) else ""
    if not opening:
        return agent_options()
    # llama.cpp takes a grammar of ours only if it need not make one for the tools, which stay in the prompt.
    return {**agent_options(), "tool_choice": "none", "grammar": f"root ::= {json.dumps(opening)} .*"}


async def _label(model: Model, message: str, wording: Wording) -> str:
    start = head(message, END)
    end = tail(message[len(start) :], END)
    grammar = "root ::= " + " | ".join(f'"{label}"' for label in wording.work + wording.talk)
    request = Request(
        _question(start + end, wording),
        cap=10,
        body={"grammar": grammar, **ASIDE},
    )
    return (await ask(model, request)).text


def _question(message: str, wording: Wording) -> list[AnyMessage]:
    """The model follows English examples best as a list, and Chinese ones only as turns."""
    text = prompt(__file__, wording.prompt)
    if wording is ENGLISH:
        return [SystemMessage(text), HumanMessage(f"{message} =>")]
    instruction, examples = text.split("\n\n")
    turns: list[AnyMessage] = []
    for line in examples.splitlines():
        example, label = line.split(" => ")
        turns += [HumanMessage(example), AIMessage(label)]
    return [SystemMessage(instruction), *turns, HumanMessage(message)]
