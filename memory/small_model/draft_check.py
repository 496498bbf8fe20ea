"""Checking documents sentence by sentence, and finding outdated ones by their wording, which costs a CPU nothing."""

import re
from collections.abc import Sequence

from pydantic import BaseModel
from rapidfuzz.distance import Postfix, Prefix

from cocreate.documents.models import Document
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import list_of, object_schema, one_of, picked
from cocreate.llm.tokens import batches, sentences_of
from cocreate.text.cjk import HAN
from cocreate.text.prompts import prompt
from memory.draft_check import Breach
from memory.model_calls import ask_json
from memory.models import OutdatedPassage
from memory.outdated_documents import ChangedMemory, SearchResult
from memory.recall import binds
from memory.small_model.rewording import mended
from memory.small_model.terms import are_a_word, numbers, whole_words

# In tokens. In a longer part a small model misses breaches.
PART, NOTES = 150, 1500
MOST_IN_A_PART = 12
# A mark that starts a heading, a list item or a quotation, which a suggestion leaves alone.
MARK = re.compile(r"^[ \t]*(#+|[-*+>]|\d+\.) +", re.MULTILINE)
# "Seven modules, not five" still names the old thing.
GIVEN_UP = re.compile(r"(, not|\binstead of|\brather than|而?不是)[^,.;，。；]*", re.IGNORECASE)
PRICE = re.compile(r"[$€£¥]\d[\d,.]*\d|[$€£¥]\d|\d[\d.]*[元%]")


class Pair(BaseModel):
    note: str
    sentence: str


class Pairs(BaseModel):
    breaches: list[Pair]


def _sentences(text: str) -> list[str]:
    return [each for each in dict.fromkeys(sentences_of(MARK.sub("", text))) if re.search(r"\w", each)]


async def find_breaches(
    model: Model, rules: Sequence[ChangedMemory], document: Document, *, checked: str = ""
) -> list[Breach]:
    suspects = [(rule.memory, each) for rule in rules for each in _still_saying(rule, document)]
    memories = {
        rule.memory.content: rule.memory for rule in rules if not rule.former and binds(rule.memory, document)
    }
    new = [each for each in _sentences(document.text) if each not in checked]
    for notes in batches(memories, min(model.window // 5, NOTES)):
        for sentences in batches(new, PART):
            suspects += [(memories[note], each) for note, each in await _pairs(model, notes, sentences)]
    # A second look at one sentence alone also weeds out what was wrongly called a breach.
    return [
        Breach(memory, sentence, fix)
        for memory, sentence in suspects
        if (fix := await mended(model, sentence, note=memory.content))
    ]


async def _pairs(model: Model, notes: list[str], sentences: list[str]) -> list[tuple[str, str]]:
    pair = object_schema(note=one_of(notes), sentence=one_of(sentences))
    answer = await ask_json(
        model,
        prompt(__file__, "breaches"),
        "Notes:\n{}\nText:\n{}".format("\n".join(f"- {note}" for note in notes), "\n".join(sentences)),
        Pairs,
        cap=None,
        breaches=list_of(pair, most=min(MOST_IN_A_PART, len(sentences))),
    )
    pairs = [(picked(each.note, notes), picked(each.sentence, sentences)) for each in answer.breaches]
    return list(dict.fromkeys((note, sentence) for note, sentence in pairs if note and sentence))


async def find_outdated(
    model: Model, changed: Sequence[ChangedMemory], documents: Sequence[Document]
) -> SearchResult:
    return SearchResult(
        [
            OutdatedPassage(memory=each.memory, document=document, text=sentence)
            for each in changed
            for document in documents
            for sentence in _still_saying(each, document)
        ]
    )


def _still_saying(changed: ChangedMemory, document: Document) -> list[str]:
    wordings = [
        OldWording(old, changed.memory.content) for old in changed.former if binds(changed.memory, document)
    ]

    def is_old(text: str) -> bool:
        return any(wording.stands_in(text) for wording in wordings)

    return list(filter(is_old, _sentences("\n".join(filter(is_old, document.text.splitlines())))))


def _swapped_characters(old: str, new: str) -> str:
    """In Chinese, the word that was exchanged: the few characters that differ, and at least two."""
    start = Prefix.similarity(old, new)
    end = len(old) - Postfix.similarity(old[start:], new[start:])
    word = old[max(min(start, end - 2), 0) : end]
    return word if end > start and re.fullmatch(f"[{HAN}]{{2,4}}", word) and not numbers(word) else ""


class OldWording:
    def __init__(self, old: str, new: str) -> None:
        new = GIVEN_UP.sub("", new)
        self.figures = numbers(old) - numbers(new)
        self.gone, self.subject = whole_words(old) - whole_words(new), whole_words(old) & whole_words(new)
        # A price, a name or the one word that changed gives a sentence away, whatever its subject.
        self.marks = [
            each for each in [*PRICE.findall(old), _swapped_characters(old, new)] if each not in new
        ]
        names = self.gone & whole_words(" ".join(re.findall(r'(?<=\s)[A-Z]\w+|[“"《][^”"》]+', old)))
        self.swapped = names or (self.gone if len(self.gone) == 1 and old.isascii() else set())

    def stands_in(self, text: str) -> bool:
        if any(re.search(rf"(?<!\d){re.escape(mark)}(?!\d)", text) for mark in self.marks):
            return True
        if self.figures:
            return bool(self.figures & numbers(text)) and are_a_word(self.subject & whole_words(text))
        words = whole_words(text)
        if self.swapped and self.swapped <= words:
            return True
        return are_a_word(self.subject & words) and 3 * len(self.gone & words) >= 2 * len(self.gone) > 0
