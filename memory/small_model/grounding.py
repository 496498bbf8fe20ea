"""Holding the model's notes against the words that they are meant to come from."""

import re
from dataclasses import dataclass

from cocreate.llm.tokens import sentences_of
from memory.models import MAX_LENGTH
from memory.small_model.terms import is_negative, numbers, same_script, share, terms

# A report that a task was carried out is no memory.
DONE = re.compile(
    r"\b(has|have) been (fixed|corrected|rewritten|shortened)\b|已经?(改正|修正|修改|改好|完成)",
    re.IGNORECASE,
)
LAPSED = re.compile(r"no longer appl|不再适用", re.IGNORECASE)
GIVES_UP = re.compile(
    r"\b(drop|scrap|forget|ditch|cancel|lift|ignore|remove|never mind|no longer|any ?more|can go|rule|need)"
    r"|取消|作废|撤|忘|不用管|不必|不再|不算|算了|规[矩则定]",
    re.IGNORECASE,
)
# A pattern or a phrase that is to be written just so.
LITERAL = re.compile(r"<+[^<>]+>+|`[^`]+`|(?:(?<=phrase: )|(?<=words: )).*\w")
# In such a sentence, a quoted word may be the one that is given up.
CONTRAST = re.compile(r"\b(instead|rather than)\b|, not\b|改|换|太", re.IGNORECASE)


@dataclass(frozen=True)
class Fact:
    memory: str
    quote: str


def sourced(note: str, sentences: list[str], reply: str = "") -> Fact | None:
    """Code finds the quote, so it is always the user's. A note that neither they nor the `reply` bear out is dropped."""
    note, own = " ".join(note.split()), " ".join(sentences)
    source = f"{own} {reply}"
    # Its examples lead the model into English. The writer's own words then serve, after any question that they answer.
    if not same_script(note, source) or (not terms(note) & terms(source) and not own.isascii()):
        asked = sentences_of(reply)[-1:] if reply.endswith(("?", "？")) else []
        return Fact(" ".join([*asked, own])[:MAX_LENGTH], own) if len(sentences) < 3 else None
    if share(note, found_in=source) < 0.5 or (DONE.search(note) and not DONE.search(source)):
        return None
    # A name in quotation marks that the writer never gave comes from the prompt's examples.
    if any(
        share(each, found_in=source) == 0
        for each in re.findall(r"(?<!\w)['\"“《‘]([^'\"”》’]{3,})", note)
        if terms(each)
    ):
        return None
    quoted = _bearing_out(note, sentences)
    quote = " ".join(quoted)
    own_is_safer = not (terms(note) - terms(own)) & terms(reply) and _strays(note, quoted, source)
    return Fact((quote if own_is_safer else note)[:MAX_LENGTH], quote)


def _strays(note: str, quoted: list[str], source: str) -> bool:
    quote = " ".join(quoted)
    spelled_out = [] if CONTRAST.search(quote) else re.findall(r'["“]([^"“”]+)["”]', quoted[-1])
    spelled_out += LITERAL.findall(quoted[-1])
    omitted = terms(quote) - terms(note)
    return bool(
        numbers(note) - numbers(source)
        or any(each not in note for each in spelled_out)
        or (LAPSED.search(note) and not GIVES_UP.search(source))
        # The same sentence without its opening, which may say where it holds.
        or re.fullmatch(rf"[\w ]+ {re.escape(note)}", quote, re.IGNORECASE)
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
