"""Consolidation as one small question for each pair of memories that are spelled alike."""

import re
from collections.abc import Sequence
from typing import Literal

from django.utils import timezone
from pydantic import BaseModel

from cocreate.llm.chat_model import Model
from cocreate.llm.structured import TEXT, one_of
from cocreate.llm.tokens import estimate
from cocreate.text.prompts import prompt
from memory.consolidation import GRACE, GROWN, Plan, Proposal, may_meet
from memory.model_calls import ask_json
from memory.models import MemoryItem
from memory.similarity import nearest
from memory.small_model.compare import Relation, compare
from memory.small_model.dates import last_date
from memory.small_model.terms import is_negative, numbers, shares_a_word, whole_words


class Overlap(BaseModel):
    relation: Literal["overlap", "conflict", "separate"]
    merged: str = ""


class Expiry(BaseModel):
    still_matters: bool


async def make_plan(model: Model, memories: Sequence[MemoryItem], examined: Sequence[MemoryItem]) -> Plan:
    last_days = {
        memory: last_date(memory.content, said_on=timezone.localdate(memory.stated_at))
        for memory in examined[-GROWN:]
    }
    proposals: list[Proposal | None] = []
    for memory, day in last_days.items():
        if day and day <= timezone.localdate() - GRACE and not await _still_matters(model, memory):
            proposals.append(Proposal("expire", [memory]))
            continue
        peers = [each for each in memories[: memories.index(memory)] if may_meet(each, memory)]
        for older in nearest(memory.content, peers, key=lambda each: each.content)[:1]:
            if shares_a_word(older.content, memory.content):
                proposals.append(await _pairing(model, older, memory))
    return Plan(list(filter(None, proposals)), last_days)


async def _still_matters(model: Model, memory: MemoryItem) -> bool:
    instruction = prompt(__file__, "expiry")
    answer = await ask_json(
        model, instruction, memory.content, Expiry, cap=50, still_matters={"type": "boolean"}
    )
    return answer.still_matters


async def _pairing(model: Model, older: MemoryItem, newer: MemoryItem) -> Proposal | None:
    answer = await ask_json(
        model,
        prompt(__file__, "overlap"),
        f"A: {older.content}\nB: {newer.content}",
        Overlap,
        cap=100 + 2 * estimate(older.content + newer.content),
        relation=one_of(["overlap", "conflict", "separate"]),
        merged=TEXT,
    )
    if answer.relation == "overlap" and _loses_nothing(answer.merged, older.content, newer.content):
        return Proposal("merge", [older, newer], answer.merged)
    # Nobody watches this, so a memory goes only if further questions agree.
    if answer.relation == "conflict":
        relation = await compare(model, older.content, newer.content, said=newer.content)
        if relation in (Relation.CHANGED, Relation.DROPPED):
            return Proposal("settle", [older, newer])
    return None


def _loses_nothing(merged: str, first: str, second: str) -> bool:
    """It has every telling word of both, each number with what it counts, and no other number or sense."""
    both = f"{first} {second}"
    rival_figures = numbers(first) - numbers(second) and numbers(second) - numbers(first)
    counted = all(each in merged for each in re.findall(r"\d+ ?[^\W\d]", f"{first}\n{second}"))
    whole = whole_words(both) <= whole_words(merged) and numbers(both) == numbers(merged) and counted
    return whole and is_negative(first) == is_negative(second) == is_negative(merged) and not rival_figures
