"""Reflection as small questions, each taught by examples: what is worth keeping, then how it stands to a memory."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from django.db.models import prefetch_related_objects
from pydantic import BaseModel

from cocreate.conversations.models import Message
from cocreate.db.threads import in_db
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import TEXT, list_of, one_of
from cocreate.llm.tokens import batches, estimate, sentences_of, tail
from cocreate.text.prompts import prompt
from memory.actions import document_names
from memory.model_calls import ask_json
from memory.models import MemoryItem
from memory.reflection.turn import Change, Outcome, Turn, is_exposed
from memory.similarity import share
from memory.small_model.compare import WITHDRAWAL, Relation, counterparts
from memory.small_model.dates import made_absolute
from memory.small_model.findings import findings_in
from memory.small_model.grounding import Fact, sourced
from memory.small_model.own_words import after_pasted, is_courtesy, statements
from memory.small_model.rewording import mended
from memory.small_model.scope import EVERYWHERE, bound_by, may_meet
from memory.small_model.secrets import names_secret
from memory.small_model.terms import numbers, script_of, shares_a_word, terms

KEPT, PASSING = ["rule", "fact", "taste"], ["task", "chat"]
SPEAKERS = {"": ("Partner: ", "Writer: "), ".zh": ("伙伴：", "作者：")}
# In tokens. In a longer passage a small model overlooks a rule amid small talk.
PASSAGE, REPLY = 100, 130
# Beside a task or small talk, it overlooks even these words, so it is not left the choice.
FOR_GOOD = re.compile(
    r"\b(from now on|going forward|in future|changed my mind|fan of|my favou?rite)\b"
    r"|\bI\b[^.]*\b(any ?more|no longer)\b|\bused to (\w+ ){0,3}(like|love|prefer|enjoy|hate|dislike|into)"
    r"|\bI ((really|actually|absolutely|truly|just|much) )*(love|like|prefer|enjoy|dislike|hate|adore|can['’]t stand)d? "
    r"(?!(how|that|this|it|you|your|the way|our|to|them|the (idea|sound|new|second|first))\b)"
    r"|(^|\W)(从今)?(以后|今后|往后)(?!再[说看聊])|改主意",
    re.IGNORECASE,
)
# One short sentence that ends in a colon, with a text of its own below it that is no list.
LEAD_IN = re.compile(r"[^\n.。!！?？]{1,150}[:：] *\n\s*+(?![-*•\d])")
CLAUSES = re.compile(r",? and |[,;] |[，；、]")


class Notes(BaseModel):
    kind: Literal["rule", "fact", "taste", "task", "chat"] = "rule"
    notes: list[str] = []


async def find_changes(model: Model, turn: Turn) -> Outcome:
    await in_db(prefetch_related_objects, turn.memories, document_names())
    message = turn.message
    last = next((each for each in turn.earlier[-1:] if each.role == Message.Role.ASSISTANT), None)
    reply = tail(" ".join(last.content.split()), REPLY) if last else ""
    saved = [
        each for each in turn.memories if each.message_id == message.pk and each.status == each.Status.ACTIVE
    ]
    older = [each for each in turn.memories if each not in saved]
    changes = []
    for memory in saved:
        found = await _changes_from(model, Fact(memory.content, memory.quote), older, turn)
        changes += [replace(each, text=memory.content) for each in found if each.target]
    for fact in [] if message.repeated else await facts_in(model, message.content, reply):
        dated = replace(fact, memory=made_absolute(fact.memory, today=turn.today))
        if not await counterparts(model, dated, [each.content for each in saved]):
            borrowed = bool(last and is_exposed(last)) and share(fact.memory, found_in=message.content) < 0.8
            found = await _changes_from(model, dated, older, turn)
            changes += [replace(each, needs_approval=borrowed) for each in found]
    replaced = {each.target for each in changes if each.op == "replace"}
    changes = [each for each in changes if not (each.op == "forget" and each.target in replaced)]
    return Outcome(changes, await findings_in(model, turn.review) if turn.reviewed else [])


def _passages(sentences: list[str]) -> list[list[str]]:
    """Filled from the end, where a rule most often stands, so that it keeps the sentences that lead to it."""
    return [passage[::-1] for passage in batches(sentences[::-1], PASSAGE)][::-1]


async def facts_in(model: Model, message: str, reply: str) -> list[Fact]:
    # Read with what follows it, a request to work on a text is overlooked, and the text taken for the writer's.
    if (lead_in := LEAD_IN.match(message)) and (await _read(model, lead_in[0].strip())).kind == "task":
        message = after_pasted(message[lead_in.end() :])
    facts: list[Fact] = []
    for number, sentences in enumerate(_passages(statements(message))):
        # An answer or a reference stands at the start of a message.
        found = await _facts_of(model, sentences, "" if number else reply)
        # Of two statements side by side, it often notes only one.
        passed_over = [each for each in sentences if all(each not in fact.quote for fact in found)]
        facts += found
        if found and passed_over:
            facts += await _facts_of(model, passed_over)
    return list({fact.memory: fact for fact in facts if not names_secret(fact.memory)}.values())


async def _facts_of(model: Model, sentences: list[str], reply: str = "") -> list[Fact]:
    words = " ".join(sentences)
    if is_courtesy(words) and not reply.endswith(("?", "？")):
        return []
    answer = await _read(model, words, reply)
    # A question may ask for a rule, but it states no fact.
    is_stated = answer.kind == "rule" or not all(each.endswith(("?", "？")) for each in sentences)
    notes = answer.notes if answer.kind in KEPT and is_stated else []
    return [fact for note in notes if (fact := sourced(note, sentences, reply))]


async def _read(model: Model, words: str, reply: str = "") -> Notes:
    language = ".zh" if script_of(words) == "han" else ""
    partner, writer = SPEAKERS[language]
    question = f"{partner}{reply}\n{writer}{words}" if reply else writer + words
    return await ask_json(
        model,
        prompt(__file__, f"extract{language}"),
        question,
        Notes,
        cap=200 + 3 * estimate(question),
        kind=one_of(KEPT if FOR_GOOD.search(words) else KEPT + PASSING),
        notes=list_of(TEXT, most=4),
    )


async def _changes_from(model: Model, fact: Fact, memories: Sequence[MemoryItem], turn: Turn) -> list[Change]:
    scope = bound_by(fact.quote, turn)
    peers = {each.content: each for each in memories if may_meet(each, scope, fact.quote, turn)}
    found = await counterparts(model, fact, list(peers))
    new = Change(
        "add", fact.memory, fact.quote, only_for=tuple(scope), everywhere=bool(EVERYWHERE.search(fact.quote))
    )
    changes = []
    for old, relation in found.items():
        change = replace(new, op="replace", target=peers[old], in_doubt=relation is Relation.IN_DOUBT)
        if relation is Relation.DROPPED or (change.in_doubt and WITHDRAWAL.search(fact.memory)):
            changes.append(replace(change, op="forget"))
        elif relation is Relation.CHANGED:
            whole = await _with_the_rest(model, old, fact.memory, one_of_several=len(found) > 1)
            changes.append(replace(change, text=whole or fact.memory, in_doubt=not whole))
        elif change.in_doubt and not any(each.in_doubt for each in changes):
            changes.append(change)
    # A note that only withdraws a rule says nothing without that rule.
    return changes if found or WITHDRAWAL.search(fact.memory) else [new]


async def _with_the_rest(model: Model, old: str, new: str, *, one_of_several: bool) -> str:
    """A correction of one part of a memory keeps its other parts. Empty if they could not be kept."""
    parts = CLAUSES.split(old)
    untouched = [part for part in parts if not shares_a_word(part, new)]
    if not one_of_several and (len(parts) == 1 or not untouched):
        return new
    whole = await mended(model, old, note=new)
    lost, gained = terms(old) - terms(whole), terms(whole) - terms(old)
    is_sound = (
        gained & terms(new) and numbers(whole) <= numbers(f"{old} {new}") and 2 * len(lost) <= len(terms(old))
    )
    return whole if is_sound else ""


async def rules_in_guide(model: Model, guide: str, known: Sequence[MemoryItem]) -> list[Change]:
    by_content, changes = {each.content: each for each in known}, []
    for sentences in _passages([each for each in sentences_of(guide) if not names_secret(each)]):
        text, notes = "\n".join(sentences), list_of(TEXT, most=2 * len(sentences))
        answer = await ask_json(
            model, prompt(__file__, "guide"), text, Notes, cap=200 + 3 * estimate(text), notes=notes
        )
        for fact in filter(None, (sourced(note, sentences) for note in answer.notes)):
            found = await counterparts(model, fact, list(by_content))
            if Relation.SAME not in found.values():
                changes.append(Change("add", fact.memory, fact.quote, next(map(by_content.get, found), None)))
    return changes
