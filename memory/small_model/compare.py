"""How a new statement stands to those that memory holds. A memory goes only if three questions agree."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from cocreate.llm.chat_model import Model
from cocreate.llm.structured import TEXT, garbled, one_of, picked
from cocreate.llm.tokens import estimate, head
from cocreate.text.prompts import prompt
from memory.model_calls import ask_json
from memory.similarity import shortlist
from memory.small_model.grounding import Fact
from memory.small_model.terms import (
    NUMBER_WORDS,
    are_a_word,
    is_negative,
    numbers,
    shares_a_word,
    telling_words,
    terms,
)

# A note that only withdraws a rule says nothing once that rule is gone.
WITHDRAWAL = re.compile(
    r"(no longer (applies|holds)|不再适用|(\b(rule|cap|limit)\b|规[则矩定]|限制|上限).*"
    r"(can go|(is|are|be|been) (scrapped|dropped|cancell?ed|lifted|removed)|no longer \w+|作废|取消了?))\W*$",
    re.IGNORECASE,
)
# A word in more memories than this, such as "book", says nothing about the subject.
COMMONPLACE = 6
MOST_ALIKE = 6
# In tokens: the memories among which one that shares no word is looked for.
LONGEST_LIST = 1000
NUMBER = rf"\d\d?(?!\d)|[一二三四五六七八九十]+|(?:{'|'.join(NUMBER_WORDS)})\b"
# A sentence that opens as in "Chapter 3", "In lesson two" or "第三章".
LABEL = re.compile(rf"(?:\w{{1,3}} )?(?P<name>[^\W\d]{{4,}}(?= )|第)\s?(?P<number>{NUMBER})")
RELATIONS = one_of(["same", "changed", "dropped", "separate"])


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


class NoteVerdict(BaseModel):
    note: Literal["right", "wrong", "dropped"]


def spelled_alike(new: str, known: Sequence[str]) -> list[str]:
    """The few that share a word with it, those with the rarest words first."""
    spread, wanted = Counter(term for old in known for term in terms(old)), terms(new)
    shared = {old: {term for term in terms(old) & wanted if spread[term] <= COMMONPLACE} for old in known}
    alike = [old for old in known if are_a_word(shared[old])]
    return sorted(alike, key=lambda old: -sum(1 / spread[term] for term in shared[old]))[:MOST_ALIKE]


async def counterparts(model: Model, fact: Fact, known: Sequence[str]) -> dict[str, Relation]:
    """The known texts that the new one repeats, changes or withdraws."""
    if fact.memory in known:
        return {fact.memory: Relation.SAME}
    relations: dict[str, Relation] = {}
    for number, old in enumerate(spelled_alike(fact.memory, known)):
        # Only a change, such as a new name, bears on more than the two that are most alike.
        if number < 2 or Relation.CHANGED in relations.values():
            relations[old] = await compare(model, old, fact.memory, said=fact.quote)
    others = [old for old in known if old not in relations]
    if others and set(relations.values()) <= {Relation.SEPARATE}:
        nearest = await _closest(
            model, fact.memory, shortlist(fact.memory, others, key=str, tokens=LONGEST_LIST)
        )
        relations[nearest] = await compare(model, nearest, fact.memory, said=fact.quote)
    return {old: relation for old, relation in relations.items() if relation is not Relation.SEPARATE}


async def _closest(model: Model, new: str, texts: list[str]) -> str:
    """Spelling finds no paraphrase."""
    if len(texts) == 1:
        return texts[0]
    answer = await ask_json(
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
    """`said` is the writer's own wording of `new`."""
    if old == new:
        return Relation.SAME
    # In English whatever the notes' language: the built-in model judges Chinese notes better that way.
    question = f"Old: {old}\nNew: {new}"
    first = await ask_json(model, prompt(__file__, "relate"), question, Judgement, cap=50, relation=RELATIONS)
    is_alike = shares_a_word(old, new)
    # A withdrawal names what it withdraws.
    if first.relation is Relation.SEPARATE or (first.relation is Relation.DROPPED and not is_alike):
        return Relation.SEPARATE
    has_other_subject = names_another_subject(old, new) or names_another_subject(old, said)
    if first.relation is Relation.SAME and not (has_other_subject or numbers(new) - numbers(old)):
        return Relation.SAME
    # That quick answer retires too much. Made to name both subjects first, the model errs the other way.
    second = await ask_json(
        model,
        prompt(__file__, "confirm"),
        question,
        Judgement,
        cap=150,
        old=TEXT,
        new=TEXT,
        relation=RELATIONS,
    )
    has_one_subject = bool(second.old) and second.old == second.new
    if second.relation is Relation.SEPARATE and not has_one_subject:
        return Relation.SEPARATE
    if has_other_subject:
        return Relation.IN_DOUBT
    if second.relation is Relation.SAME and not numbers(new) - numbers(old):
        return Relation.SAME
    # It rarely calls a note right, so that answer is worth having.
    question, standings = f"Writer: {head(said, 150)}\nOld note: {old}", one_of(["right", "wrong", "dropped"])
    third = await ask_json(model, prompt(__file__, "holds"), question, NoteVerdict, cap=50, note=standings)
    if third.note == "right":
        # A ban on something that the old note does not name is that rule put the other way round.
        is_restated = has_one_subject and is_negative(new) != is_negative(old) and not is_alike
        return Relation.SAME if is_restated else Relation.IN_DOUBT
    if WITHDRAWAL.search(new):
        # "Scrap the old rule" does not say which.
        return Relation.DROPPED if is_alike else Relation.IN_DOUBT
    # Each opens with something that the other never names, so they may be about two things.
    if not (_opening(old) <= terms(f"{new} {said}") or _opening(new) <= terms(old)):
        return Relation.IN_DOUBT
    signs = [is_alike, shares_a_word(second.old, second.new), third.note == "wrong"]
    return Relation.CHANGED if sum(signs) >= 2 else Relation.IN_DOUBT


def _opening(text: str) -> set[str]:
    """Its first telling word, which in Chinese is two characters."""
    words = telling_words(text)
    return terms(" ".join(words[: 2 if words and len(words[0]) == 1 else 1]))


def names_another_subject(old: str, new: str) -> bool:
    """Whether they read like the same statement about two things, as of chapters 3 and 5. A model overlooks that."""
    first, second = telling_words(old), telling_words(new)
    for text, other in [(old, new), (new, old)]:
        if label := LABEL.match(text.casefold()):
            numbered = re.findall(rf"{re.escape(label['name'])}\s?({NUMBER})", other.casefold())
            if numbered and label["number"] not in numbered:
                return True
    # They open with different words, go on alike, and then differ again.
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    differing = [block for block in blocks if block[0] == "replace"]
    if len(differing) < 2:
        return False
    _, start, end, new_start, new_end = differing[0]
    is_exchanged = set(first[start:end]).isdisjoint(second) and set(second[new_start:new_end]).isdisjoint(
        first
    )
    return start < 3 and end - start < 4 and is_exchanged
