"""The `reflection` graph: from one turn to changes in memory."""

import re
from dataclasses import dataclass, replace
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from cocreate.conversations.models import Message
from cocreate.db import in_db
from cocreate.documents.mentions import named_in
from cocreate.documents.models import Document
from cocreate.llm.choice import Model
from memory.actions import ACTIVE, memories_around
from memory.dates import made_absolute
from memory.mending import mended
from memory.models import MAX_LENGTH, MemoryItem
from memory.reflection.compare import Relation, counterparts
from memory.reflection.extract import extract_facts
from memory.reflection.findings import findings_in
from memory.reflection.grounding import Fact
from memory.reflection.occasion import GENERAL, Occasion, occasion_of
from memory.reflection.storing import Verdict, store_all
from memory.terms import numbers, share, shares_a_word


@dataclass(frozen=True)
class Setting:
    message: Message
    model: Model


class State(TypedDict, total=False):
    text: str
    occasion: Occasion
    facts: list[Fact]
    findings: list[str]
    verdicts: list[Verdict]


async def extract(state: State, runtime: Runtime[Setting]) -> State:
    """Reads `text`. Writes `occasion`, the user's `facts` and a critic's or reader's `findings`."""
    model, occasion = runtime.context.model, await in_db(occasion_of, runtime.context.message)
    facts = await extract_facts(model, state["text"], reply_before=occasion.reply_before)
    return {
        "occasion": occasion,
        "facts": [replace(fact, memory=made_absolute(fact.memory, today=occasion.day)) for fact in facts],
        "findings": await findings_in(model, occasion.review) if occasion.reviewed else [],
    }


async def reconcile(state: State, runtime: Runtime[Setting]) -> State:
    """Reads `facts` and `occasion`. Writes `verdicts`: how each fact stands to the memories that there are."""
    message, model, occasion = runtime.context.message, runtime.context.model, state["occasion"]
    if not state["facts"] and not await in_db(MemoryItem.objects.filter(message=message).exists):
        return {"verdicts": []}
    known = await in_db(_known, message)
    by_tool = [each for each in known if each.message_id == message.pk and each.status == ACTIVE]
    earlier = [each for each in known if each not in by_tool]

    async def judge(fact: Fact, among: list[MemoryItem]) -> Verdict:
        scope = set(occasion.bound_by(fact.quote))
        # A decision about one document leaves the general rule standing.
        peers = {each.content: each for each in among if _may_meet(each, scope, fact, occasion)}
        found = await counterparts(model, fact.memory, list(peers))
        if not found:
            return Verdict(fact)
        # One that already says it comes first, so that the fact is not kept twice.
        old, *others = sorted(found, key=lambda text: list(Relation).index(found[text]))
        if found[old] is Relation.CHANGED:
            fact = replace(fact, memory=await _with_the_rest(model, old, fact.memory))
        outdated = tuple(peers[text].pk for text in others if found[text] is not Relation.SAME)
        return Verdict(fact, found[old], peers[old].pk, also_outdated=outdated)

    verdicts = [
        replace(await judge(Fact(each.content, each.quote), earlier), stored=each.pk) for each in by_tool
    ]
    for fact in state["facts"]:
        if (await judge(fact, by_tool)).relation is Relation.SEPARATE:
            verdicts.append(await judge(fact, earlier))
    return {"verdicts": verdicts}


async def store(state: State, runtime: Runtime[Setting]) -> State:
    """Reads `verdicts`, `findings` and `occasion`, and makes all their changes or none."""
    await in_db(store_all, runtime.context.message, state["occasion"], state["verdicts"], state["findings"])
    return {}


async def _with_the_rest(model: Model, old: str, new: str) -> str:
    """A correction of one part of a memory keeps its other parts."""
    parts = re.split(r",? and |; |[，；]", old)
    untouched = [part for part in parts if not shares_a_word(part, new)]
    if len(untouched) in (0, len(parts)):
        return new
    whole = await mended(model, old, note=new)
    is_sound = numbers(new) <= numbers(whole) and all(
        share(each, found_in=whole) > 0.6 for each in [new, *untouched]
    )
    return whole if is_sound and len(whole) <= MAX_LENGTH else new


def _known(message: Message) -> list[MemoryItem]:
    """Memories forgotten since the message are among them, so that it does not bring them back."""
    memories = memories_around(message.conversation.user, message.conversation.project).filter(is_view=False)
    known = memories.filter(status=ACTIVE) | memories.filter(stated_at__gte=message.created_at)
    return list(known.exclude(status=MemoryItem.Status.PROPOSED).prefetch_related("related_blocks"))


def _may_meet(memory: MemoryItem, scope: set[Document], fact: Fact, occasion: Occasion) -> bool:
    linked = set(memory.related_blocks.all())
    if scope:
        return bool(linked & scope) and (memory.binds_only or not GENERAL.search(memory.content))
    at_hand = {*named_in(fact.quote, occasion.documents), occasion.open_document}
    return not memory.binds_only or (bool(linked & at_hand) and not GENERAL.search(fact.quote))


reflection = (
    StateGraph(State, context_schema=Setting)
    .add_sequence([extract, reconcile, store])
    .add_edge(START, "extract")
    .compile(name="reflection")
)
