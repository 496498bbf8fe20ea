"""How a new statement stands to those that memory holds."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from pydantic import BaseModel

from cocreate.llm.choice import Model
from cocreate.llm.structured import garbled, one_of, picked
from cocreate.llm.tokens import batches, estimate
from cocreate.prompts import prompt
from memory.asking import TEXT, consult
from memory.small_model.grounding import Fact
from memory.small_model.terms import (
    are_a_word,
    is_negative,
    numbers,
    share,
    shares_a_word,
    terms,
    whole_words,
)

# A note that only withdraws a rule says nothing once that rule is gone.
WITHDRAWAL = re.compile(
    r"(no longer (applies|holds)|不再适用|(\b(rule|cap|limit)\b|规[则矩定]|限制|上限).*"
    r"(can go|(is|are|be|been) (scrapped|dropped|cancell?ed|lifted|removed)|no longer \w+|作废|取消了?))\W*$",
    re.IGNORECASE,
)
PROHIBITION = re.compile(
    r"^(no|never|do not|don['’]t|avoid)\b|不要|不再[使用写加]|(^|\W|以后)别", re.IGNORECASE
)
NO_MORE = re.compile(
    r"\b(no longer|any ?more|not|forget|drop\w*|scrap\w*|remove\w*|can go)\b|n['’]t\b|不再|不用|不必|取消",
    re.IGNORECASE,
)
# A word in more memories than this, such as "book", says nothing about the subject.
COMMONPLACE = 3
MOST_ALIKE = 2


class Relation(StrEnum):
    SAME = "same"
    CHANGED = "changed"
    DROPPED = "dropped"
    SEPARATE = "separate"
    IN_DOUBT = "in doubt"


class Closest(BaseModel):
    closest: str


class Judgement(BaseModel):
    old: str = ""
    new: str = ""
    relation: Relation


def spelled_alike(new: str, known: Sequence[str]) -> list[str]:
    """The few that share a word with it, those with the rarest words first."""
    spread = Counter(term for old in known for term in terms(old))
    shared = {old: {term for term in terms(old) & terms(new) if spread[term] <= COMMONPLACE} for old in known}
    alike = [old for old in known if are_a_word(shared[old])]
    return sorted(alike, key=lambda old: -sum(1 / spread[term] for term in shared[old]))[:MOST_ALIKE]


async def counterparts(model: Model, fact: Fact, known: Sequence[str]) -> dict[str, Relation]:
    """The known texts that the new one repeats, changes or withdraws."""
    new = fact.memory
    if new in known:
        return {new: Relation.SAME}
    relations = {old: await compare(model, old, new, said=fact.quote) for old in spelled_alike(new, known)}
    others = [old for old in known if old not in relations]
    if others and set(relations.values()) <= {Relation.SEPARATE}:
        nearest = await closest(model, new, others)
        relations[nearest] = await compare(model, nearest, new, said=fact.quote)
    return {old: relation for old, relation in relations.items() if relation is not Relation.SEPARATE}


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
        cap=150 + 2 * max(map(estimate, texts)),
        # Made to name the subject first, it picks far better from a long list.
        subject=TEXT,
        # By text, because a small model that names a memory by number often names its neighbour.
        closest=one_of(texts),
    )
    if found := picked(answer.closest, texts):
        return found
    raise garbled()


async def compare(model: Model, old: str, new: str, *, said: str) -> Relation:
    if old == new:
        return Relation.SAME
    # In English whatever the notes' language: the built-in model judges Chinese notes better that way.
    question, relations = f"Old: {old}\nNew: {new}", one_of(list(Relation)[:4])
    first = await consult(model, prompt(__file__, "relate"), question, Judgement, cap=50, relation=relations)
    relation = _borne_out(first.relation, old, new)
    if relation in (Relation.SAME, Relation.SEPARATE) or whole_words(old) <= whole_words(new):
        return relation
    # That quick answer retires too much. Made to name both subjects first, the model errs the other way.
    lesson = prompt(__file__, "confirm")
    second = await consult(
        model, lesson, question, Judgement, cap=150, old=TEXT, new=TEXT, relation=relations
    )
    if second.relation is Relation.SEPARATE and second.old and second.old == second.new:
        return relation
    if second.relation is Relation.DROPPED and relation is Relation.CHANGED:
        return relation if NO_MORE.search(new) or share(new, found_in=old) >= 0.5 else Relation.SEPARATE
    return relation if second.relation is Relation.CHANGED else _borne_out(second.relation, old, new)


def _borne_out(relation: Relation, old: str, new: str) -> Relation:
    """The model's answer, corrected where the wording speaks against it."""
    if relation is Relation.SAME and numbers(new) - numbers(old):
        return Relation.CHANGED
    bans, on_subject = PROHIBITION.search(new), shares_a_word(old, new)
    if relation is Relation.DROPPED or (relation is not Relation.SEPARATE and WITHDRAWAL.search(new)):
        # "Scrap the old rule" does not say which, and a ban is itself a rule to keep.
        if not on_subject or not (bans or NO_MORE.search(new) or WITHDRAWAL.search(new)):
            return Relation.SEPARATE
        return Relation.CHANGED if bans else Relation.DROPPED
    # A ban on something that the old note does not name is more often that rule put the other way round.
    if relation is Relation.CHANGED and bans and not on_subject and not is_negative(old):
        return Relation.SEPARATE
    return relation
