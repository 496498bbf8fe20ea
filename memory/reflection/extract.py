"""Finding what is worth keeping in a user's message."""

import re
from functools import partial
from typing import Literal

from pydantic import BaseModel

from cocreate.llm.choice import Model
from cocreate.llm.structured import list_of, one_of
from cocreate.llm.tokens import batches, estimate
from cocreate.prompts import prompt
from cocreate.text import is_chinese
from memory.asking import consult
from memory.reflection.grounding import Fact, sourced
from memory.reflection.own_words import HENCEFORTH, is_courtesy, statements
from memory.reflection.uptake import taken_up

KEPT, PASSING = ["rule", "fact", "taste"], ["task", "chat"]
UPTAKE = {"": "You had said: {}\nThe writer: {}", ".zh": "你之前说：{}\n作者：{}"}
# In a longer passage the built-in model overlooks a rule amid small talk.
SMALL_PASSAGE = 100
# Beside a task or small talk, the built-in model overlooks even these words, so it is not left the choice.
FOR_GOOD = re.compile(
    rf"{HENCEFORTH.pattern}|\b(changed my mind|fan of|my favou?rite)\b|\bI\b[^.]*\b(any ?more|no longer)\b"
    r"|\bused to (\w+ ){0,3}(like|love|prefer|enjoy|hate|dislike|into)"
    r"|\bI ((really|actually|absolutely|truly|just|much) )*(love|like|prefer|enjoy|dislike|hate|adore|can['’]t stand)d? "
    r"(?!(how|that|this|it|you|your|the way|our|to|them|the (idea|sound|new|second|first))\b)"
    r"|改主意",
    re.IGNORECASE,
)
# It also calls plain statements and general rules tasks, unless they concern the text at hand.
NO_TASK = re.compile(
    r"(^|\. )(I['’]m|I am|My|Our|We|The|It is|All)\b|\b([Ee]very|[Ee]ach|always|never)\b|^我们?的|每|一律"
)
AT_HAND = re.compile(
    r"\b(this|these|here|too|needs?|please|want|like|paragraph|sentence|draft)\b|[:：]|这|请", re.IGNORECASE
)


class Notes(BaseModel):
    kind: Literal["rule", "fact", "taste", "task", "chat"]
    notes: list[str] = []


def passages_of(sentences: list[str], model: Model) -> list[list[str]]:
    """Filled from the end, where a rule most often stands, so that it keeps the sentences that lead to it."""
    budget = SMALL_PASSAGE if model.is_builtin else min(model.window // 8, model.output_limit // 4)
    return [passage[::-1] for passage in batches(sentences[::-1], budget)][::-1]


async def extract_facts(model: Model, message: str, *, reply_before: str = "") -> list[Fact]:
    facts: list[Fact] = []
    passages = passages_of(statements(message), model)
    while passages:
        sentences = passages.pop(0)
        words = " ".join(sentences)
        language = ".zh" if is_chinese(words) else ""
        accepted = taken_up(words, reply_before)
        if not accepted and is_courtesy(words):
            continue
        question = UPTAKE[language].format(accepted, words) if accepted else words
        read = partial(
            _read, model, prompt(__file__, f"extract{language}"), question, most=len(sentences) + 2
        )
        answer = await read(KEPT if model.is_builtin and FOR_GOOD.search(words) else KEPT + PASSING)
        if model.is_builtin and answer.kind == "task" and NO_TASK.search(words) and not AT_HAND.search(words):
            answer = await read([*KEPT, "chat"])
        notes = answer.notes if answer.kind in KEPT else []
        if len(sentences) > 1 and any(is_chinese(note) != is_chinese(question) for note in notes):
            # A note in another language can be traced only to a sentence that is read alone.
            passages[:0] = [[sentence] for sentence in sentences]
        else:
            facts += [fact for note in notes if (fact := sourced(note, sentences, accepted))]
    return list({fact.memory: fact for fact in facts}.values())


async def _read(model: Model, lesson: str, question: str, kinds: list[str], *, most: int) -> Notes:
    notes = list_of({"type": "string"}, most=most)
    return await consult(
        model, lesson, question, Notes, cap=200 + 3 * estimate(question), kind=one_of(kinds), notes=notes
    )
