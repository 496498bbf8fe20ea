"""A conversation's rows as the protocol's messages, and a client's messages as rows.

`extra["client"]` holds what only the client needs back: its own `id`, its `kwargs`, the `run` that
brought the message, and the text `shown` to it where the studio shows another.
"""

from collections.abc import Sequence
from uuid import UUID

from agents.protocol.inputs import Input, MessageIn
from agents.protocol.schemas import Json
from agents.research.pages import Page
from agents.turns.start import clean_message
from cocreate.conversations.actions import add_message, add_messages, announce_conversation, drop_summaries_of
from cocreate.conversations.models import SUMMARY_FLAG, Conversation, Message
from memory.project_settings import is_paused

SEARCH_FLAG = "__oc_web_search_results_message"
Role = Message.Role


def id_of(row: Message) -> str:
    return str(row.extra.get("client", {}).get("id") or row.pk)


def message(kind: str, id: str | None, content: str, **fields: object) -> Json:
    common = {"type": kind, "id": id, "content": content, "name": None}
    of_ai: Json = {"tool_calls": [], "invalid_tool_calls": [], "usage_metadata": None}
    is_ai = kind in ("ai", "AIMessageChunk")
    return {**common, "additional_kwargs": {}, "response_metadata": {}, **(of_ai if is_ai else {}), **fields}


def _for_model(row: Message) -> Json:
    kwargs = row.extra.get("client", {}).get("kwargs", {})
    match row.role:
        case Role.SUMMARY:
            return message("human", id_of(row), row.content, additional_kwargs={SUMMARY_FLAG: True})
        case Role.TOOL:
            return message("tool", id_of(row), row.content, tool_call_id=row.tool_call_id)
        case Role.USER:
            return message("human", id_of(row), row.content, additional_kwargs=kwargs)
    return message("ai", id_of(row), row.content, additional_kwargs=kwargs, tool_calls=row.tool_calls)


def model_messages(rows: Sequence[Message]) -> list[Json]:
    """`_messages`: the newest summary and all that follows what it covers, tool calls and results included."""
    summary = sorted((row for row in rows if row.role == Role.SUMMARY), key=lambda row: row.covers)[-1:]
    covered = summary[0].covers if summary else 0
    rest = [row for row in rows if row.role != Role.SUMMARY and row.sequence > covered]
    return [_for_model(row) for row in [*summary, *rest]]


def shown_messages(conversation: Conversation, rows: Sequence[Message]) -> list[Json]:
    """`messages`: what was said, and the results of the search switch."""
    shown = []
    for row in rows:
        if row.role == Role.TOOL and row.card.get("ahead") and row.card["name"] == "run_research":
            shown.append(_search_results(conversation, row))
        elif row.role in (Role.USER, Role.ASSISTANT) and (
            text := row.extra.get("client", {}).get("shown", row.content)
        ):
            calls: Json = {"tool_calls": []} if row.role == Role.ASSISTANT else {}
            shown.append({**_for_model(row), "content": text, **calls})
    return shown


def _search_results(conversation: Conversation, row: Message) -> Json:
    numbers = [each["number"] for each in row.card.get("sources", [])]
    sources = conversation.project.sources.filter(number__in=numbers)
    results = [
        Page(each.url, each.title, each.text, each.author, each.published).as_result()
        for each in sorted(sources, key=lambda source: numbers.index(source.number))
    ]
    kwargs = {SEARCH_FLAG: True, "webSearchResults": results, "webSearchStatus": "done"}
    return message("ai", id_of(row), "", additional_kwargs=kwargs)


def as_served(given: MessageIn, fallback_id: str | None) -> Json:
    """For a graph that keeps no conversation."""
    kind = "human" if given.is_human else "ai"
    return message(kind, given.id or fallback_id, given.content, additional_kwargs=_kwargs(given))


def _kwargs(given: MessageIn) -> Json:
    return {name: value for name, value in given.additional_kwargs.items() if name != "documents"}


def about_client(given: MessageIn | None, run_id: UUID | None) -> Json:
    about = {"id": given and given.id, "kwargs": given and _kwargs(given), "run": run_id and str(run_id)}
    return {name: value for name, value in about.items() if value}


def take_messages(
    conversation: Conversation, input: Input, *, run_id: UUID | None = None, hold_last: bool = False
) -> MessageIn | None:
    """A known id replaces and a new one appends. With `hold_last`, a new last word of the user's is given back."""
    rows = conversation.messages.filter(replaced_by=None)
    # A client that sends its whole history must not bring back what the writer has replaced in the studio.
    replaced = {(id_of(row), row.content.strip()) for row in conversation.messages.exclude(replaced_by=None)}
    given = [
        each for each in input.messages or input.for_model if (each.id, each.content.strip()) not in replaced
    ]
    known = {id_of(row): row for row in rows} if any(each.id for each in given) else {}
    last = given[-1] if given else None
    held = (
        last
        if hold_last and last and last.is_human and last.id not in known and not _is_summary(last)
        else None
    )
    new, off_record = [], is_paused(conversation)
    for each in given:
        content, row = clean_message(each.content), known.get(each.id or "")
        if row and row._state.adding:
            row.content = content
        elif row and row.role in (Role.USER, Role.ASSISTANT):
            _replace(row, content)
        elif not row and each is not held and content and not _is_summary(each):
            about = about_client(each, run_id) | ({} if input.messages else {"shown": ""})
            role = Role.USER if each.is_human else Role.ASSISTANT
            new.append(Message(role=role, content=content, extra={"client": about}, off_record=off_record))
            known[id_of(new[-1])] = new[-1]
    if new:
        add_messages(conversation.pk, new)
    for each in filter(_is_summary, input.for_model):
        if all(id_of(row) != each.id for row in rows.filter(role=Role.SUMMARY)) and (end := rows.last()):
            fields = {"content": clean_message(each.content), "extra": {"client": about_client(each, run_id)}}
            add_message(conversation.pk, role=Role.SUMMARY, covers=end.sequence, **fields)
    announce_conversation(conversation)
    return held


def _is_summary(given: MessageIn) -> bool:
    return bool(given.additional_kwargs.get(SUMMARY_FLAG))


def _replace(row: Message, content: str) -> None:
    about = row.extra.get("client", {})
    if content not in (row.content.strip(), about.get("shown")):
        about.pop("shown", None)
        row.content = content
        row.save(update_fields=["content", "extra"])
        drop_summaries_of(row)
