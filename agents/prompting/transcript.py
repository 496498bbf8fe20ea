"""Shaping a conversation so that any server takes it and the window holds it."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from cocreate.llm.tokens import estimate_messages, tool_calls_of

Messages = list[AnyMessage]


def with_calls_answered(messages: Sequence[AnyMessage]) -> Messages:
    """Every tool call is followed by its result, also where a run was stopped in between."""
    whole: Messages = []
    for index, message in enumerate(messages):
        if isinstance(message, ToolMessage):
            continue
        whole.append(message)
        calls = tool_calls_of(message)
        results = list(messages[index + 1 : index + 1 + len(calls)])
        for call in calls:
            if results and isinstance(results[0], ToolMessage):
                whole.append(results.pop(0))
            else:
                whole.append(ToolMessage("Interrupted before it finished.", tool_call_id=call["id"]))
    return whole


def alternating(messages: Sequence[AnyMessage]) -> Messages:
    """No role twice in a row, and no user straight after a tool: some servers refuse either."""
    joined: Messages = []
    for message in messages:
        last = joined[-1] if joined else None
        if isinstance(message, HumanMessage) and isinstance(last, ToolMessage):
            joined.append(AIMessage("(Stopped here.)"))
        elif last and last.type == message.type != "tool":
            message = message.model_copy(update={"content": f"{joined.pop().text}\n\n{message.text}".strip()})
        joined.append(message)
    return joined


def without_tools(messages: Sequence[AnyMessage]) -> Messages:
    """For a call that offers no tools, where a model might otherwise imitate the earlier calls."""
    plain: Messages = []
    for message in messages:
        if isinstance(message, ToolMessage):
            plain.append(HumanMessage(f"<tool_result>\n{message.text}\n</tool_result>"))
        elif message.text:
            plain.append(AIMessage(message.text) if isinstance(message, AIMessage) else message)
    return plain


def with_images(messages: Messages, images: Sequence[dict[str, Any]]) -> Messages:
    """They go with the writer's last message."""
    if not images:
        return messages
    last = max(index for index, message in enumerate(messages) if isinstance(message, HumanMessage))
    return [
        *messages[:last],
        HumanMessage([{"type": "text", "text": messages[last].text}, *images]),
        *messages[last + 1 :],
    ]


def with_last_words(messages: Messages, words: str) -> Messages:
    """At the end of the last message's text, which images may follow."""
    last = messages[-1]
    text = f"{last.text}\n\n{words}"
    content = text if isinstance(last.content, str) else [{"type": "text", "text": text}, *last.content[1:]]
    return [*messages[:-1], last.model_copy(update={"content": content})]


def trimmed(messages: Sequence[AnyMessage], *, budget: int, step: int) -> Messages:
    """The newest whole turns within `budget`. The cut moves `step` tokens at a time, to keep prefix caches."""
    excess = estimate_messages(messages) - budget
    to_drop = -(-excess // step) * step
    starts = []
    dropped = 0
    for index, message in enumerate(messages):
        if isinstance(message, HumanMessage) and dropped >= excess:
            starts.append(index)
            if dropped >= to_drop:
                break
        dropped += estimate_messages([message])
    return list(messages[starts[-1] :]) if starts else []


def shortened(steps: Sequence[AnyMessage], *, budget: int) -> Messages:
    """This turn's tool calls within `budget`, if dropping the oldest results can do that."""
    kept = list(steps)
    for index, message in enumerate(kept[:-1]):
        if isinstance(message, ToolMessage) and estimate_messages(kept) > budget:
            kept[index] = ToolMessage("(Left out for lack of room.)", tool_call_id=message.tool_call_id)
    return kept


def before_open_calls(messages: Sequence[AnyMessage]) -> Messages:
    """Without the tool calls that are still to be answered, which would read as interrupted."""
    kept = list(messages)
    results: Messages = []
    while isinstance(kept[-1], ToolMessage):
        results.insert(0, kept.pop())
    if isinstance(caller := kept[-1], AIMessage) and caller.tool_calls:
        kept[-1] = caller.model_copy(update={"tool_calls": caller.tool_calls[: len(results)]})
        if not results:
            kept.pop()
    return kept + results
