"""How a new statement stands to those that memory holds."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from cocreate.llm.choice import Model
from cocreate.llm.structured import garbled, one_of, picked
from cocreate.llm.tokens import batches, estimate
from cocreate.prompts import prompt
from memory.asking import consult
from memory.terms import numbers, share, shares_a_word

# A note that only withdraws a rule says nothing once that rule is gone.
WITHDRAWAL = re.compile(
    r"(no longer (applies|holds)|不再适用|(\b(rule|cap|limit)\b|规[则矩定]|限制|上限).*"
    r"((is|are|been) (scrapped|dropped|cancell?ed|lifted|removed)|no longer \w+|作废|取消了?))\W*$",
    re.IGNORECASE,
)
PROHIBITION = re.compile(r"^(never|do not|don['’]t|avoid)\b|不要|不再[使用写加]|(^|\W|以后)别", re.IGNORECASE)


class Relation(StrEnum):
    SAME = "same"
    CHANGED = "changed"
    DROPPED = "dropped"
    SEPARATE = "separate"


class Closest(BaseModel):
    closest: str


class Judgement(BaseModel):
    relation: Relation


class Opinion(BaseModel):
    verdict: Literal["agree", "clash", "unrelated"]


async def counterpart(model: Model, new: str, known: Sequence[str]) -> tuple[str, Relation]:
    """The known text that the new one repeats, changes or withdraws. One that is spelled alike is tried first."""
    if not known:
        return "", Relation.SEPARATE
    alike = max(known, key=lambda old: (old == new, share(new, found_in=old) + share(old, found_in=new)))
    withdraws = re.search("no longer|不再", new) and shares_a_word(alike, new)
    if alike == new or withdraws or share(new, found_in=alike) + share(alike, found_in=new) >= 1:
        if (relation := await relate(model, alike, new)) is not Relation.SEPARATE or len(known) == 1:
            return alike, relation
        known = [old for old in known if old != alike]
    old = await closest(model, new, known)
    return old, await relate(model, old, new)


async def closest(model: Model, new: str, known: Sequence[str]) -> str:
    """Every text is shown, as spelling finds no paraphrase. Too many for one call meet in rounds."""
    texts = list(dict.fromkeys(known))
    while len(texts) > 1:
        lists = batches(texts, min(model.window // 4, 4000), at_least=2)
        texts = [await _pick(model, new, each) if len(each) > 1 else each[0] for each in lists]
    return texts[0]


async def _pick(model: Model, new: str, texts: list[str]) -> str:
    answer = await consult(
        model,
        prompt(__file__, "closest"),
        # With the new note after the list, the built-in model picks almost at random.
        f"New: {new}\nOld:" + "".join(f"\n- {text}" for text in texts),
        Closest,
        cap=100 + 2 * max(map(estimate, texts)),
        # By text, because a small model that names a memory by number often names its neighbour.
        closest=one_of(texts),
    )
    if found := picked(answer.closest, texts):
        return found
    raise garbled()


async def relate(model: Model, old: str, new: str) -> Relation:
    if old == new:
        return Relation.SAME
    # In English whatever the notes' language: the built-in model judges Chinese notes better that way.
    lesson, question = prompt(__file__, "relate"), f"Old: {old}\nNew: {new}"
    relation = (
        await consult(model, lesson, question, Judgement, cap=50, relation=one_of(list(Relation)))
    ).relation
    if relation is Relation.DROPPED or (relation is not Relation.SEPARATE and WITHDRAWAL.search(new)):
        # "Scrap the old rule" does not say which, and a ban is itself a rule to keep.
        if not shares_a_word(old, new):
            return Relation.SEPARATE
        return Relation.CHANGED if PROHIBITION.search(new) else Relation.DROPPED
    if relation is Relation.SAME and numbers(new) - numbers(old):
        return Relation.CHANGED
    if relation is Relation.CHANGED and not shares_a_word(old, new):
        # Nothing in the wording bears this out, so unless a second question agrees, both stay.
        verdicts = one_of(["agree", "clash", "unrelated"])
        second = await consult(
            model, prompt(__file__, "confirm"), f"A: {old}\nB: {new}", Opinion, cap=50, verdict=verdicts
        )
        return relation if second.verdict == "clash" else Relation.SEPARATE
    return relation
