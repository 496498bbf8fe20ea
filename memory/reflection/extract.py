"""Finding what is worth keeping in a user's message."""

import re
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from cocreate.llm.choice import Model
from cocreate.llm.structured import list_of, one_of
from cocreate.llm.tokens import batches, estimate
from cocreate.prompts import prompt
from cocreate.text import is_chinese
from memory.asking import consult
from memory.models import MAX_LENGTH
from memory.reflection.own_words import HENCEFORTH, is_courtesy, statements
from memory.reflection.uptake import taken_up
from memory.terms import is_negative, numbers, share, terms

KEPT, PASSING = ["rule", "fact", "taste"], ["task", "chat"]
UPTAKE = {"": "You had said: {}\nThe writer: {}", ".zh": "你之前说：{}\n作者：{}"}
# In a longer passage the built-in model overlooks a rule amid small talk.
SMALL_PASSAGE = 100
# Beside a task or small talk, the built-in model overlooks even these words, so it is not left the choice.
FOR_GOOD = re.compile(
    rf"{HENCEFORTH.pattern}|\b(changed my mind|fan of|my favou?rite)\b|\bI\b[^.]*\b(any ?more|no longer)\b"
    r"|\bused to (\w+ ){0,3}(like|love|prefer|enjoy|hate|dislike|into)"
    r"|改主意",
    re.IGNORECASE,
)
LAPSED = re.compile(r"no longer appl|不再适用", re.IGNORECASE)
GIVES_UP = re.compile(
    r"\b(drop|scrap|forget|ditch|cancel|lift|ignore|remove|never mind|no longer|any ?more|can go|rule|need)"
    r"|取消|作废|撤|忘|不用管|不必|不再|不算|算了|规[矩则定]",
    re.IGNORECASE,
)
# In such a sentence, a quoted word may be the one that is given up.
CONTRAST = re.compile(r"\b(instead|rather than)\b|, not\b|改|换|太", re.IGNORECASE)


@dataclass(frozen=True)
class Fact:
    memory: str
    quote: str


class Notes(BaseModel):
    kind: Literal["rule", "fact", "taste", "task", "chat"]
    notes: list[str] = []


def passages_of(sentences: list[str], model: Model) -> list[list[str]]:
    """Filled from the end, where a rule most often stands, so that it keeps the sentences that lead to it."""
    budget = SMALL_PASSAGE if model.is_builtin else min(model.window // 8, model.output_limit // 4)
    return [passage[::-1] for passage in batches(sentences[::-1], budget)][::-1]


async def extract_facts(model: Model, message: str, *, reply_before: str = "") -> list[Fact]:
    facts = []
    for sentences in passages_of(statements(message), model):
        words = " ".join(sentences)
        language = ".zh" if is_chinese(words) else ""
        accepted = taken_up(words, reply_before)
        if not accepted and is_courtesy(words):
            continue
        answer = await consult(
            model,
            prompt(__file__, f"extract{language}"),
            UPTAKE[language].format(accepted, words) if accepted else words,
            Notes,
            cap=200 + 3 * estimate(words),
            kind=one_of(KEPT if model.is_builtin and FOR_GOOD.search(words) else KEPT + PASSING),
            notes=list_of({"type": "string"}, most=len(sentences) + 2),
        )
        if answer.kind in KEPT:
            facts += [fact for note in answer.notes if (fact := sourced(note, sentences, accepted))]
    return list({fact.memory: fact for fact in facts}.values())


def sourced(note: str, sentences: list[str], accepted: str = "") -> Fact | None:
    """Code finds the quote, so it is always the user's. A note that their words do not bear out is dropped."""
    note, source = " ".join(note.split()), " ".join([*sentences, accepted])
    if is_chinese(note) != is_chinese(source):
        return Fact(sentences[0], sentences[0]) if len(sentences) == 1 and not accepted else None
    if share(note, found_in=source) < 0.5:
        return None
    quoted = _bearing_out(note, sentences)
    quote = " ".join(quoted)
    own_is_safer = not accepted and _strays(note, quoted, source)
    return Fact((quote if own_is_safer else note)[:MAX_LENGTH], quote)


def _strays(note: str, quoted: list[str], source: str) -> bool:
    quote = " ".join(quoted)
    spelled_out = [] if CONTRAST.search(quote) else re.findall(r'["“]([^"“”]+)["”]', quoted[-1])
    omitted = terms(quote) - terms(note)
    return bool(
        numbers(note) - numbers(source)
        or any(each not in note for each in spelled_out)
        or (LAPSED.search(note) and not GIVES_UP.search(source))
        # The same sentence with one word exchanged, or with its sense reversed.
        or (len(omitted) == 1 and terms(note) - terms(source) and not numbers(quote))
        or (not omitted and is_negative(quote) and not is_negative(note) and not CONTRAST.search(quote))
    )


def _bearing_out(note: str, sentences: list[str]) -> list[str]:
    """The sentence that has most of the note's terms, and another if it has more of them."""
    wanted = terms(note)
    best = max(reversed(sentences), key=lambda each: len(wanted & terms(each)))
    missing = wanted - terms(best)
    second = max(reversed(sentences), key=lambda each: len(missing & terms(each)))
    return [
        each
        for each in dict.fromkeys(sentences)
        if each == best or (each == second and missing & terms(each))
    ]
