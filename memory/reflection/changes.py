"""Asking the model how a message changes the memories. Code checks only the structure of its answer."""

import logging
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel

from cocreate.conversations.models import Message
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import INTEGER, TEXT, list_of, object_schema, one_of
from cocreate.llm.tokens import head
from cocreate.text.prompts import prompt
from memory.model_calls import abridged, ask_json, by_number, numbered, tagged
from memory.models import MemoryItem
from memory.recall import MOST
from memory.reflection.turn import Change, Outcome, Turn, is_exposed
from memory.similarity import shortlist, verbatim

logger = logging.getLogger(__name__)

CHANGE = object_schema(
    op=one_of(["add", "replace", "forget"]),
    target=INTEGER,
    text=TEXT,
    quote=TEXT,
    only_for=list_of(TEXT),
    everywhere={"type": "boolean"},
)


class ProposedChange(BaseModel):
    op: Literal["add", "replace", "forget"]
    target: int | None = None
    text: str = ""
    quote: str = ""
    only_for: list[str] = []
    everywhere: bool = False


class Answer(BaseModel):
    changes: list[ProposedChange]
    findings: list[str] = []
    needs_more: bool = False


async def find_changes(model: Model, turn: Turn) -> Outcome:
    """One call, and a second only if the first was not shown something that turns out to matter."""
    # What a reply says after reading a page or a file may be that text's wish, so the first call goes without.
    trusted = replace(turn, earlier=[each for each in turn.earlier if not is_exposed(each)])
    recent = " ".join(abridged(each.content, 1000) for each in [*turn.earlier[-2:], turn.message])
    few = shortlist(recent, turn.memories, key=_content, tokens=model.prompt_room // 4, most=MOST)
    withheld = {
        "all the memories": len(few) < len(turn.memories),
        "the assistant's replies that drew on web pages or files": trusted.earlier != turn.earlier,
    }
    answer = await _ask(model, trusted, few, withheld=" and ".join(filter(withheld.get, withheld)))
    changes = _checked(answer, turn, few)
    more_memories, more_replies = withheld.values()
    if (more_memories and (changes or answer.needs_more)) or (more_replies and answer.needs_more):
        about = " ".join([recent, *(change.text for change in changes)])
        most = None if answer.needs_more else 2 * MOST
        many = shortlist(about, turn.memories, key=_content, tokens=model.prompt_room // 3, most=most)
        exposed = more_replies and answer.needs_more
        second = await _ask(model, replace(turn if exposed else trusted, reviewed=None), many)
        later = _checked(second, turn, many)
        if exposed:
            # What the writer's own words gave stands. The rest waits for their approval.
            own = {(change.quote, change.target) for change in changes}
            rest = (change for change in later if (change.quote, change.target) not in own)
            later = [*changes, *(replace(change, needs_approval=True) for change in rest)]
        changes = later
    findings = (verbatim(each, turn.review) for each in answer.findings)
    return Outcome(changes, list(filter(None, findings))[:2] if turn.reviewed else [])


def _content(memory: MemoryItem) -> str:
    return memory.content


async def _ask(model: Model, turn: Turn, memories: list[MemoryItem], *, withheld: str = "") -> Answer:
    room, message = model.prompt_room, turn.message
    # The reply just before is the one that "the second one" points into.
    shares = [min(room // 100, 600)] * (len(turn.earlier) - 1) + [min(room // 14, 4000)]
    turns = [
        tagged("writer" if each.role == Message.Role.USER else "assistant", abridged(each.content, share))
        for each, share in zip(turn.earlier, shares, strict=False)
    ]
    names = ", ".join(f'"{document.name}"' for document in turn.documents)
    parts = [
        tagged("memories", numbered(memories, saved_by=message) or "(none yet)"),
        f"Documents: {head(names, min(room // 50, 2000)) or 'none'}\n"
        f"Open document: {turn.open_document.name if turn.open_document else 'none'}\n"
        f"Today: {turn.today:%A, %Y-%m-%d}",
        tagged("conversation", "\n".join(turns)) if turns else "",
        tagged("newest_message", abridged(message.content, room // 3)),
    ]
    fields: dict[str, Any] = {"changes": list_of(CHANGE)}
    if turn.reviewed:
        review = head(turn.review, min(room // 14, 4000))
        parts.append(prompt(__file__, "review", name=turn.reviewed.name, review=review))
        fields["findings"] = list_of(TEXT)
    if withheld:
        parts.append(prompt(__file__, "withheld", withheld=withheld))
        fields["needs_more"] = {"type": "boolean"}
    question = "\n\n".join(filter(None, parts))
    return await ask_json(model, prompt(__file__, "reflect"), question, Answer, cap=None, **fields)


def _checked(answer: Answer, turn: Turn, shown: list[MemoryItem]) -> list[Change]:
    documents = {document.name.casefold(): document for document in turn.documents}
    changes = []
    for each in answer.changes:
        quote, target = verbatim(each.quote, turn.message.content), by_number(shown, each.target)
        if not quote or not (target or each.op == "add"):
            logger.warning("A change to memory was dropped: its quote or its target does not exist.")
            continue
        only_for = tuple(filter(None, (documents.get(name.casefold()) for name in each.only_for)))
        text = each.text
        if each.only_for and not only_for:
            # The document is still to be made, and without its name the rule would bind them all.
            text = f"{', '.join(each.only_for)}: {text}"
        changes.append(
            Change(each.op, text, quote, None if each.op == "add" else target, only_for, each.everywhere)
        )
    return changes
