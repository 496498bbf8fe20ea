"""Message rows as LangChain's messages, and back."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from cocreate.conversations.actions import add_message
from cocreate.conversations.models import SUMMARY_FLAG, Conversation, Message, Run
from cocreate.db.prepared import prepared

STEP = 200


class Row(NamedTuple):
    """What the model needs of a message. Hundreds of model instances would hold up the reply."""

    pk: UUID
    sequence: int
    role: str
    content: str
    extra: dict[str, Any]
    tool_calls: list[Any]
    tool_call_id: str
    card: dict[str, Any]


@prepared
def _newest_summary(conversation: Conversation) -> QuerySet[Message]:
    return Message.objects.filter(conversation=conversation, role=Message.Role.SUMMARY).order_by("-covers")[
        :1
    ]


def _after(conversation: Conversation, sequence: int) -> QuerySet[Message]:
    return Message.objects.standing().filter(conversation=conversation, sequence__gt=sequence)


@prepared
def _newest_after(conversation: Conversation, sequence: int) -> QuerySet[Message, Any]:
    return _after(conversation, sequence).reverse().values_list(*Row._fields)[: 3 * STEP]


def since_summary(conversation: Conversation) -> tuple[list[Message], QuerySet[Message]]:
    """The newest summary, if there is one, and all that it does not cover."""
    summary = _newest_summary(conversation)
    return summary, _after(conversation, summary[0].covers if summary else 0)


def load_history(conversation: Conversation) -> list[AnyMessage]:
    """What the model is to see. Should summaries fail, the start moves in steps, to keep a provider's prefix cache."""
    summary = _newest_summary(conversation)
    newest = list(map(Row._make, _newest_after(conversation, summary[0].covers if summary else 0)))
    start = ((newest[0].sequence + 1) // STEP - 2) * STEP if newest else 0
    # Attempts that were set aside leave gaps in the sequence.
    kept = newest[: max(sum(each.sequence >= start for each in newest), 2 * STEP)]
    return [*map(from_row, summary), *map(from_row, reversed(kept))]


def is_summary(message: AnyMessage) -> bool:
    return bool(message.additional_kwargs.get(SUMMARY_FLAG))


def has_untrusted_messages(messages: Iterable[AnyMessage]) -> bool:
    """Fetched or attached text, or words that a model wrote after reading some."""
    return any(
        (each.artifact or {}).get("outside")
        if isinstance(each, ToolMessage)
        else each.additional_kwargs.get("attachments") or each.additional_kwargs.get("exposed")
        for each in messages
    )


def attachments_among(messages: Sequence[AnyMessage]) -> list[dict[str, str]]:
    """The `id` and `name` of each, the newest first."""
    files = (file for each in reversed(messages) for file in each.additional_kwargs.get("attachments", []))
    return list({file["id"]: file for file in files}.values())


def as_summary(text: str, extra: dict[str, Any], id: str | None = None) -> HumanMessage:
    content = f"<summary_of_earlier_messages>\n{text}\n</summary_of_earlier_messages>"
    return HumanMessage(content, id=id, additional_kwargs={**extra, SUMMARY_FLAG: True})


def from_row(row: Message | Row) -> AnyMessage:
    match row.role:
        case Message.Role.SUMMARY:
            return as_summary(row.content, row.extra, str(row.pk))
        case Message.Role.USER:
            return HumanMessage(row.content, id=str(row.pk), additional_kwargs=row.extra)
        case Message.Role.TOOL:
            return ToolMessage(row.content, id=str(row.pk), tool_call_id=row.tool_call_id, artifact=row.card)
    return AIMessage(row.content, id=str(row.pk), tool_calls=row.tool_calls, additional_kwargs=row.extra)


def save_output(run: Run, messages: list[AIMessage | ToolMessage]) -> None:
    for message in messages:
        if isinstance(message, ToolMessage):
            fields = {
                "role": Message.Role.TOOL,
                "tool_call_id": message.tool_call_id,
                "card": message.artifact,
            }
        else:
            fields = {
                "role": Message.Role.ASSISTANT,
                "tool_calls": message.tool_calls,
                "extra": message.additional_kwargs,
            }
        add_message(run.conversation.pk, id=message.id, run=run, content=message.text, **fields)
