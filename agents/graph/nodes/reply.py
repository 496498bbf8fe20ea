"""The nodes that speak in the chat."""

import uuid

from django.utils.translation import gettext as _
from langchain_core.messages import AIMessage
from langgraph.runtime import Runtime

from agents.graph.nodes.tool_calls import is_dictated, next_call
from agents.graph.state import State, adding_messages, steps_since_message, unsaid_remarks, was_not_applied
from agents.prompting.assembly import prompt_for
from agents.prompting.guidance import Steering
from agents.prompting.guidance_choice import guidance_for
from agents.prompting.untrusted_content import sees_untrusted_content, sources_among
from agents.research.sources import cited_in
from agents.turns.context import Turn
from agents.writing.suggest_edits import propose_edits
from cocreate.conversations.requests import SuggestEdits
from cocreate.db.threads import in_db
from cocreate.llm.calls import Request, ask, takes_tools
from cocreate.llm.errors import Fault, ModelError
from cocreate.text.prompts import prompt

STEP_LIMIT = 10
FOLLOWUP_TOKENS = 250


async def reply_to_general_input(state: State, runtime: Runtime[Turn]) -> State:
    """The mode's agent, which answers or calls tools. Reads the context keys. Writes the messages."""
    turn, steps = runtime.context, steps_since_message(state)
    if is_dictated(turn, steps):
        call = await turn.write(lambda: next_call(turn))
        if unsaid_remarks(state):
            return adding_messages(await _only_remarks(turn, state, call))
        return adding_messages(call) if call else {}
    if isinstance(turn.request, SuggestEdits):
        if not steps:
            return adding_messages(await propose_edits(turn, state, turn.request))
        return adding_messages(
            await _generate_reply(turn, state, task=prompt(__file__, "suggested"), cap=FOLLOWUP_TOKENS)
        )
    if sum(isinstance(message, AIMessage) for message in steps) < STEP_LIMIT:
        try:
            return adding_messages(await _generate_reply(turn, state))
        except ModelError as error:
            if error.fault is not Fault.NO_TOOLS:
                raise
            return adding_messages(await _generate_reply(turn, state))
    reply = await _generate_reply(turn, state, task=prompt(__file__, "step_limit"))
    reply.additional_kwargs["unfinished"] = True
    return adding_messages(reply)


async def generate_followup(state: State, runtime: Runtime[Turn]) -> State:
    """A short word after a button's writing. Reads the context keys. Writes the messages."""
    if was_not_applied(state):
        return adding_messages(await _only_remarks(runtime.context, state))
    return adding_messages(
        await _generate_reply(runtime.context, state, task=prompt(__file__, "followup"), cap=FOLLOWUP_TOKENS)
    )


async def _only_remarks(turn: Turn, state: State, call: AIMessage | None = None) -> AIMessage:
    """Where the model is not asked to speak. They go with the next dictated call, if there is one."""
    message = call or AIMessage("", id=str(uuid.uuid4()))
    message.content = unsaid_remarks(state)
    if await in_db(sees_untrusted_content, turn, state["_messages"]):
        message.additional_kwargs["exposed"] = True
    turn.broadcast.emit("token", message_id=message.id, text=message.text)
    return message


async def _generate_reply(turn: Turn, state: State, *, task: str = "", cap: int | None = None) -> AIMessage:
    may_call = not task and takes_tools(turn.model)
    steering = await guidance_for(turn.model).steering(turn, state) if may_call else Steering()
    task = task or steering.task
    context = await in_db(prompt_for, turn.run.conversation, turn.model, state, task=task)
    message_id = str(uuid.uuid4())
    if remarks := unsaid_remarks(state):
        turn.broadcast.emit("token", message_id=message_id, text=f"{remarks}\n\n")
    request = Request(
        context.messages,
        tools=[tool for tool in context.tools if steering.tool in ("", tool["function"]["name"])],
        cap=cap,
        may_be_cut=cap is not None,
        body=steering.body,
        on_text=lambda text: turn.broadcast.emit("token", message_id=message_id, text=text),
        on_reasoning=lambda text: turn.broadcast.emit("reasoning", message_id=message_id, text=text),
        on_progress=turn.show_progress,
    )
    reply = await ask(turn.model, request)
    reply.id = message_id
    if task:
        reply.tool_calls = []
    if remarks:
        reply.content = f"{remarks}\n\n{reply.text}".strip()
    if not reply.text.strip() and not reply.tool_calls:
        raise ModelError(_("The model gave an empty answer."))
    notes = {
        "excerpted": context.excerpted,
        "unseen": context.unseen,
        "sources": cited_in(reply.text, sources_among(state["_messages"])),
        "exposed": context.exposed,
    }
    reply.additional_kwargs |= {name: note for name, note in notes.items() if note}
    return reply
