"""Imported messages one at a time, each read as reflection reads a new one."""

from collections.abc import Sequence
from dataclasses import replace

from cocreate.llm.chat_model import Model
from memory.models import MemoryItem
from memory.proposals.imported_messages import PastMessage
from memory.reflection.turn import Change
from memory.small_model.compare import WITHDRAWAL, Relation, counterparts
from memory.small_model.dates import made_absolute
from memory.small_model.reflection import PASSAGE, facts_in
from memory.small_model.secrets import names_secret

# In tokens: a question with its examples, and its answer.
QUESTION, ANSWER = 1800, 40


def part_size(model: Model) -> int:
    return 0


def tokens_for(model: Model, *, messages: int, tokens: int) -> tuple[int, int]:
    calls = messages + tokens // PASSAGE
    return tokens + calls * QUESTION, calls * ANSWER


async def changes_in(
    model: Model, messages: Sequence[PastMessage], known: Sequence[MemoryItem]
) -> list[tuple[PastMessage, Change]]:
    by_content, changes = {each.content: each for each in known}, []
    for message in messages:
        for fact in await facts_in(model, message.words, ""):
            if names_secret(fact.quote):
                continue
            fact = replace(fact, memory=made_absolute(fact.memory, today=message.at.date()))
            found = await counterparts(model, fact, list(by_content))
            new = Change("add", fact.memory, fact.quote)
            for old, relation in found.items():
                if relation in (Relation.CHANGED, Relation.DROPPED):
                    is_dropped = relation is Relation.DROPPED
                    change = replace(new, op="forget" if is_dropped else "replace", target=by_content[old])
                    changes.append((message, change))
            if set(found.values()) <= {Relation.IN_DOUBT} and not WITHDRAWAL.search(fact.memory):
                changes.append((message, new))
    return changes
