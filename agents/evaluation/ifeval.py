"""Checks for IFEval's writing constraints, by its instruction ids."""

import operator
import re
from collections.abc import Callable

from cocreate.llm.tokens import sentences_of

RELATIONS = {"less than": operator.lt, "at least": operator.ge}


def _postscript(text: str, postscript_marker: str) -> bool:
    marker = r"\.\s?".join(re.escape(part) for part in postscript_marker.rstrip(".").split("."))
    return bool(re.search(rf"(?<![\w.]){marker}\b", text, re.IGNORECASE))


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"\b{re.escape(word)}\b", text, re.IGNORECASE))


CHECKS: dict[str, Callable[..., bool]] = {
    "change_case:english_capital": lambda text: text.isupper(),
    "change_case:english_lowercase": lambda text: text.islower(),
    "detectable_content:postscript": _postscript,
    "detectable_format:number_bullet_lists": lambda text, num_bullets: (
        len(re.findall(r"(?m)^\s*[-*] ", text)) == num_bullets
    ),
    "detectable_format:title": lambda text: bool(re.search(r"<<[^\n<>]*\w[^\n<>]*>>", text)),
    "keywords:existence": lambda text, keywords: all(each.casefold() in text.casefold() for each in keywords),
    "keywords:forbidden_words": lambda text, forbidden_words: (
        not any(_has_word(text, each) for each in forbidden_words)
    ),
    "length_constraints:number_sentences": lambda text, relation, num_sentences: RELATIONS[relation](
        len(sentences_of(text)), num_sentences
    ),
    "length_constraints:number_words": lambda text, relation, num_words: RELATIONS[relation](
        len(re.findall(r"\w+", text)), num_words
    ),
    "punctuation:no_comma": lambda text: "," not in text,
    "startend:end_checker": lambda text, end_phrase: (
        text.strip('"').casefold().endswith(end_phrase.strip().casefold())
    ),
    "startend:quotation": lambda text: len(text) > 1 and text[0] == text[-1] == '"',
}
