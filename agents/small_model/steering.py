"""Helping a small model choose between answering and calling a tool, which larger models do unaided.

Its choice follows the prompt's layout more than the request. With the context and the writer's words in
one turn it calls a tool, and meets even thanks by rewriting the open document. With a turn for each it
talks well, but only claims to have edited. So a short call labels the message, and that picks the layout.
It also picks the wrong tool often, so where a wrong label can do little harm, we dictate how the call begins.

That takes a grammar and our chat template, which only the built-in engine is sure to have. On any other
server the model is instead offered just the one tool, or none.
"""

import json
import re
from dataclasses import dataclass

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from agents.graph.state import State, newest_message, steps_since_message
from agents.prompting.guidance import Steering
from agents.turns.context import Turn
from cocreate.llm.builtin.slots import agent_options
from cocreate.llm.calls import Request, ask
from cocreate.llm.chat_model import Model
from cocreate.llm.small_model.language import writes_chinese
from cocreate.llm.tokens import head, tail
from cocreate.text.prompts import prompt


@dataclass(frozen=True)
class Wording:
    prompt: str
    # The first is for a new text.
    work: tuple[str, ...]
    # The second is for a question, which may need something looked up.
    talk: tuple[str, ...]
    go_ahead: str
    # In an interview, what the model is shown to have promised, and the grammar that holds it to that.
    will_ask: str
    question: str


ENGLISH = Wording(
    "intent",
    ("write", "edit", "forget"),
    ("tell", "ask", "chat"),
    "Go ahead.",
    "Go ahead. I will then ask you the next question of the interview, on something that you have not told me yet.",
    'root ::= ("Who" | "What" | "Which" | "How") " " [^\\n?.]+ "?"',
)
CHINESE = Wording(
    "intent.zh",
    ("写作", "修改", "忘记"),
    ("告知", "提问", "闲聊"),
    "好的。请说。",
    "请说。之后我会接着访谈，问一个你还没有告诉我的问题。",
    'root ::= "请问" [^\\n？。]+ "？"',
)
# `StrayCallFilter` reads what starts like this as a call.
CALL = '{"name": "%s", "arguments": {%s'
# Each is a tool, and how its arguments begin.
NEW_DOCUMENT = ("generate_field_content", '"name": "')
SMALL_EDIT = ("edit_field", '"apply": true, "name": "')
# Left to itself, the model rewrites a whole document to change one word.
SWAP = re.compile(
    r"\b(change|replace|swap) .{1,60} (to|with|for) |把[^它].{0,30}(改成|换成|改为|替换)", re.IGNORECASE
)
# Short requests that can mean only one tool. Under a label, each would be taken for writing or for talk.
ASKED_FOR = {
    r"(go|move|advance)( on)? to the next phase|next phase\W*$|(进入|进行|开始)下一个?阶段": (
        "advance_to_phase",
        "}}",
    ),
    r"(go|move|advance|switch)( on| back)? to .{1,40} phase|进入.{1,12}阶段": (
        "advance_to_phase",
        '"name": "',
    ),
    r"(?=.*\b(everywhere|throughout|(all|every|whole) (the )?(chapter|document|book|project|manuscript)))"
    r"(rename|replace|change) (?!all\b|every\b|the (whole|tone|tense|spelling)).{1,40} (to|with|as) "
    r"|rename the character |(?=.*(全书|全部章节|所有章节|所有文档|整本书))(.{0,8}把|将).{1,20}(改名|改成|换成|改为|替换)": (
        "replace_text",
        '"whole_word": true, "find": "',
    ),
    r"split .{0,40}(outline|lessons|chapters|documents)|(?=.*(纲|课|章节|文档))(把.{0,10})?拆(成|分)": (
        "manage_structure",
        '"action": "split", "name": "',
    ),
    r"(make|create|save|add|build) .{0,30}personas?\b|(创建|保存|添加|做|建).{0,12}画像": (
        "manage_persona",
        '"action": "save", "name": "',
    ),
    r"save .{0,40} as an? (custom )?(action|skill)|(把.{0,20})?(存|保存)(为|成).{0,12}(操作|技能)": (
        "manage_skill",
        '"action": "save", "title": "',
    ),
    r"(have|let|ask|run) the (review )?panel|(请|让)?评审团": ("run_evaluation", '"name": "'),
    r"search (the web|online)|上网(搜|查)": ("run_research", '"query": "'),
}
POLITE = r"((ok(ay)?|now|please|good|let['’]s|can you|好的?|现在|请|我们|帮我)\W*)*"
# Labelled as a request to write, this would skip the interview, and the model would invent the answers.
PLAN = re.compile(
    r"(I|we)( want| would like|['’]d like| plan|( am| are|['’]m|['’]re) (going|planning)) to "
    r"(make|create|build|write|teach|start|run|launch) |我们?(想|打算|准备|计划)要?(做|写|开|教|推出|发布)",
    re.IGNORECASE,
)
MOST_QUESTIONS = 3
# It rules out the start of a call, which a statement, a greeting or a question with its sources never needs.
PROSE = "root ::= [^{<`\\n ] .*"
# Tokens read from each end of a long message: the request comes before or after what was pasted.
END = 100


async def steering(turn: Turn, state: State) -> Steering:
    model = turn.model
    newest = newest_message(state)
    wording = CHINESE if writes_chinese(newest.text) else ENGLISH
    if steps_since_message(state):
        return _free(model)
    if state["_messages"][-1] is newest and (call := _asked_for(newest.text)):
        return _calling(model, *call)
    interviews = _is_interview(state)
    opens = interviews and len(state["_messages"]) == 1
    label = wording.talk[0] if opens else await _label(turn, newest.text, wording)
    if interviews and label == wording.talk[0]:
        return _talking(model, "interview", wording.question, go_ahead=wording.will_ask)
    if label == wording.talk[1] and state["_messages"][-1] is newest:
        return _free(model, go_ahead=wording.go_ahead)
    if label in wording.talk:
        return _talking(model, "answer", PROSE, go_ahead=wording.go_ahead)
    if label == wording.work[0]:
        return _calling(model, *NEW_DOCUMENT)
    return _calling(model, *SMALL_EDIT) if SWAP.search(newest.text) else _free(model)


def _is_interview(state: State) -> bool:
    """Left to itself, the model guesses at the answers instead of asking for them."""
    messages = state["_messages"]
    return (
        bool(state.get("current_phase") and PLAN.match(messages[0].text))
        and len(messages) < 2 * MOST_QUESTIONS
        and not any(isinstance(message, ToolMessage) for message in messages)
    )


def _asked_for(message: str) -> tuple[str, str] | None:
    found = (
        call for words, call in ASKED_FOR.items() if re.match(f"{POLITE}({words})", message, re.IGNORECASE)
    )
    return next(found, None)


def _free(model: Model, *, go_ahead: str = "") -> Steering:
    return Steering(body=agent_options(go_ahead=go_ahead)) if model.is_builtin else Steering()


def _calling(model: Model, tool: str, arguments: str) -> Steering:
    if not model.is_builtin:
        # Not `tool_choice`, which many such servers ignore and some refuse.
        return Steering(tool=tool)
    opening = CALL % (tool, arguments)
    return _starting(f"root ::= {json.dumps(opening)}" + ("" if opening.endswith("}") else " .*"))


def _talking(model: Model, task: str, grammar: str, *, go_ahead: str) -> Steering:
    return (
        _starting(grammar, go_ahead=go_ahead) if model.is_builtin else Steering(task=prompt(__file__, task))
    )


def _starting(grammar: str, *, go_ahead: str = "") -> Steering:
    # llama.cpp takes a grammar of ours only if it need not make one for the tools, which stay in the prompt.
    return Steering(body={**agent_options(go_ahead=go_ahead), "tool_choice": "none", "grammar": grammar})


async def _label(turn: Turn, message: str, wording: Wording) -> str:
    """Empty if the model, held by no grammar, answers with something else.

    As a turn's first call, this is the one that waits while the built-in model downloads and warms up.
    """
    start = head(message, END)
    end = tail(message[len(start) :], END)
    labels = wording.work + wording.talk
    grammar = "root ::= " + " | ".join(f'"{label}"' for label in labels)
    request = Request(
        _question(start + end, wording),
        cap=10,
        may_be_cut=True,
        aside=True,
        body={"grammar": grammar} if turn.model.is_builtin else {"temperature": 0},
        on_progress=turn.show_progress,
    )
    answer = (await ask(turn.model, request)).text.strip().lstrip("=>*\"' ").lower()
    return next((label for label in labels if answer.startswith(label)), "")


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
