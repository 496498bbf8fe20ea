"""The `thread_title` graph, which names a conversation."""

from dataclasses import dataclass
from typing import Annotated, TypedDict

from django.utils.text import Truncator
from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage
from langgraph.graph import START, StateGraph, add_messages
from langgraph.runtime import Runtime

from cocreate.conversations.actions import announce_conversation
from cocreate.conversations.models import Conversation
from cocreate.conversations.small_model.titles import in_chinese
from cocreate.db.threads import in_db
from cocreate.llm.calls import Request, ask
from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import head
from cocreate.text.prompts import prompt


@dataclass(frozen=True)
class Setting:
    """The runtime context of the graphs that work on a conversation in the background."""

    conversation: Conversation
    model: Model


class State(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    title: str


async def title(state: State, runtime: Runtime[Setting]) -> State:
    """Reads `messages`. Writes `title`, which the conversation takes unless the writer has named it meanwhile."""
    asked, *answers = [str(each.text) for each in state["messages"] if each.type != "tool" and each.text] or [
        ""
    ]
    question = _question(runtime.context.model, head(asked, 200), head(" ".join(answers), 100))
    messages = [SystemMessage(prompt(__file__, "namer")), HumanMessage(question)]
    answer = await ask(runtime.context.model, Request(messages, cap=30, may_be_cut=True, background=True))
    line = answer.text.strip().partition("\n")[0].removeprefix("Title:").removeprefix("标题：")
    name = Truncator(line.strip(' #*"“”《》.。')).chars(80)
    await in_db(_name, runtime.context.conversation, name)
    return {"title": name}


def _question(model: Model, asked: str, answer: str) -> str:
    guided = in_chinese(asked, answer) if model.capabilities.needs_guidance else ""
    return guided or prompt(__file__, "title", asked=asked, answer=answer)


def _name(conversation: Conversation, name: str) -> None:
    if Conversation.objects.filter(pk=conversation.pk, title="").update(title=name):
        announce_conversation(conversation)


thread_title = (
    StateGraph(State, context_schema=Setting)
    .add_sequence([title])
    .add_edge(START, "title")
    .compile(name="thread_title")
)
