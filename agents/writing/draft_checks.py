"""Whether the writer should see a draft before it is applied.

Code notices the signs that a draft may have gone wrong. Only then is the model asked whether it has.
"""

import re
import unicodedata
from collections import Counter
from typing import Literal, get_args

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel

from agents.graph.state import State
from agents.prompting.tags import tagged
from agents.turns.context import Turn
from agents.writing.write_request import WriteRequest
from cocreate.documents.models import Draft
from cocreate.llm.calls import Request
from cocreate.llm.errors import ModelError
from cocreate.llm.structured import ask_for_json, object_schema, one_of
from cocreate.llm.tokens import estimate, head, tail
from cocreate.text.prompts import prompt

PROMPT_TAG = re.compile(r"</?(before|after|passage|so_far|context)>")
# A line that is all in brackets, or opens with an ellipsis, after any marks of emphasis or of a comment.
SET_APART = re.compile(r"\W*([\[(（【][^\[\]()（）【】]+[\])）】]\W*$|\.\.\.|…)")
# A citation has digits, and a link ends in round brackets.
ENDS_IN_BRACKETS = re.compile(r"\s[\[【][^\[\]【】\d]{4,}[\]】]\W*$")
SHORT_LINE = 120
# In tokens. Below it, a phrase can halve or share nothing with its source for ordinary reasons.
SENTENCE = 10
# In bytes: six Latin letters, or two Chinese characters.
RUN = 6

Verdict = Literal["refusal", "placeholder", "echo", "cut", "language", "fine"]
HOLDS = {
    "refusal": Draft.Hold.SHRUNK,
    "placeholder": Draft.Hold.SHRUNK,
    "echo": Draft.Hold.ECHO,
    "cut": Draft.Hold.SHRUNK,
    "language": Draft.Hold.LANGUAGE,
    "fine": "",
}


class Judgement(BaseModel):
    verdict: Verdict


async def reason_to_hold(turn: Turn, state: State, draft: Draft, write_request: WriteRequest) -> str:
    doubtful = [
        (source, text, signs)
        for source, text in zip(draft.sources, draft.finished, strict=True)
        if (signs := _signs(source, text, write_request, is_code=draft.document.is_code))
    ]
    if not doubtful:
        return ""
    budget = min(turn.model.window // 4, 8000)
    parts = [_part(*each, tokens=budget // len(doubtful) // 2) for each in doubtful]
    question = "\n\n".join([_asked(state, write_request, budget), *parts])
    messages = [SystemMessage(prompt(__file__, "checker")), HumanMessage(question)]
    try:
        judgement = await ask_for_json(
            turn.model,
            Request(messages, cap=300, aside=True, on_progress=turn.show_progress),
            shape=Judgement,
            schema=object_schema(reason={"type": "string"}, verdict=one_of(get_args(Verdict))),
        )
    except ModelError:
        return Draft.Hold.UNCHECKED
    hold = HOLDS[judgement.verdict]
    return Draft.Hold.EMPTY if hold and not "".join(draft.finished).strip() else hold


def has_new_tags(source: str, text: str) -> bool:
    return len(PROMPT_TAG.findall(text)) > len(PROMPT_TAG.findall(source))


def _signs(source: str, text: str, write_request: WriteRequest, *, is_code: bool) -> list[str]:
    """In words for the model, which may be shown only the ends of a long text."""
    signs = ["It has tags like a prompt's."] if has_new_tags(source, text) else []
    if not source.strip():
        return signs
    old, new = estimate(source.strip()), estimate(text.strip())
    if not new or old > max(3 * SENTENCE, (10 if write_request.may_shrink else 2) * new):
        signs.append(f"It is {100 * new // old}% as long as the text.")
    if not write_request.may_change_language:
        if not is_code and is_in_other_script(source, text):
            signs.append("Much of it is in another script.")
        # As a refusal does, or a translation that keeps the alphabet.
        elif min(old, new) >= SENTENCE and _shares_little(source, text):
            signs.append("It has almost no words in common with the text.")
    return signs + [f"It has this new line: {line}" for line in _new_notes(source, text, is_code)[:5]]


def _new_notes(source: str, text: str, is_code: bool) -> list[str]:
    """Lines that have the look of a note where text is left out."""
    known = {line.strip() for line in source.splitlines()}
    return [
        line[-SHORT_LINE:]
        for line in map(str.strip, text.splitlines())
        if line not in known
        and (
            (len(line) <= SHORT_LINE and SET_APART.match(line))
            or (not is_code and ENDS_IN_BRACKETS.search(line[-SHORT_LINE:]))
        )
    ]


def _scripts(text: str) -> Counter[str]:
    """The letters, by the first word of their Unicode names: LATIN, CJK, HIRAGANA and so on."""
    counted: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if character.isalpha():
            counted[unicodedata.name(character, "").partition(" ")[0]] += count
    return counted


def is_in_other_script(source: str, text: str) -> bool:
    old, new = _scripts(source), _scripts(text)
    common = sum(min(old[name] / old.total(), new[name] / new.total()) for name in old & new)
    return bool(old and new) and common < 0.6


def _shares_little(source: str, text: str) -> bool:
    old, new = (
        {data[at : at + RUN] for at in range(len(data) - RUN + 1)}
        for data in (source.casefold().encode(), text.casefold().encode())
    )
    return len(old & new) < min(len(old), len(new)) / 10


def _asked(state: State, write_request: WriteRequest, budget: int) -> str:
    """The end of the conversation too, since the writer may only have said yes to an offer."""
    spoken = [each for each in state["_messages"] if each.type != "tool" and each.text][-5:]
    talk = "\n".join(
        f"{'Writer' if each.type == 'human' else 'Assistant'}: {_ends(each.text, budget // 10)}"
        for each in spoken
    )
    parts = {
        "standing_wishes": tail(state.get("memory_context") or "", budget // 4),
        "conversation": talk,
        "instruction": _ends(write_request.instruction, budget // 4),
    }
    return "\n\n".join(tagged(tag, text) for tag, text in parts.items() if text)


def _part(source: str, text: str, signs: list[str], *, tokens: int) -> str:
    noticed = f"Noticed in this draft: {' '.join(signs)}"
    return "\n".join([tagged("text", _ends(source, tokens)), tagged("draft", _ends(text, tokens)), noticed])


def _ends(text: str, tokens: int) -> str:
    if estimate(text) <= tokens:
        return text
    return f"{head(text, tokens // 2)}\n<middle_not_shown_to_you/>\n{tail(text, tokens // 2)}"
