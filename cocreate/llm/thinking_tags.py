"""Reasoning that a server leaves in the text, between tags, instead of in a field of its own."""

import re
from collections.abc import Callable, Iterable

from cocreate.text.cjk import UNSPACED

TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}
END = "</think>"
SENTENCE_END = re.compile(r"""[.!?…。！？]["'”’)）*`]*\s*$""")
# A heading, JSON, a fence or a tag.
STRUCTURE = re.compile(r"[#{\[]|```|<\w|\*\*\w")
CLOSING_MARKS = tuple(",.;:!?)]”’，。、；：！？）」』")


class ThinkingFilter:
    """Takes a block of reasoning off the start of a stream. Tags further on belong to the text."""

    def __init__(self, on_reasoning: Callable[[str], None]) -> None:
        self._on_reasoning = on_reasoning
        self._held = ""
        self._end: str | None = None
        self._passing = False

    def feed(self, text: str) -> str:
        if self._passing:
            return text
        self._held += text
        if self._end:
            thought, found, after = self._held.partition(self._end)
            if not found:
                self._on_reasoning(self._held[: -len(self._end)])
                self._held = self._held[-len(self._end) :]
                return ""
            self._on_reasoning(thought)
            self._held, self._end = "", None
            return self.feed(after)
        start = self._held.lstrip()
        for opening, end in TAGS.items():
            if start.startswith(opening):
                self._held, self._end = "", end
                return self.feed(start.removeprefix(opening))
        if any(opening.startswith(start) for opening in TAGS):
            return ""
        self._passing = True
        return self._held.lstrip("\r\n")

    def rest(self) -> str:
        """What was held back as the possible start of a tag, when the stream has ended."""
        if self._end:
            self._on_reasoning(self._held)
        return "" if self._passing or self._end else self._held.strip()


def split_unopened_reasoning(text: str, *, prompt: Iterable[str]) -> tuple[str, str]:
    """The reasoning and the answer, where a chat template opened the tag in the prompt and only its end shows.

    A tag that stands in code or within a sentence, or that the writer's own text has, is content.
    """
    if END not in text or any(END in message for message in prompt):
        return "", text
    for found in re.finditer(END, text):
        before, after = text[: found.start()], text[found.end() :]
        if ends_reasoning(before, after):
            return before, after.lstrip()
    return "", text


def ends_reasoning(before: str, after: str) -> bool:
    """Whether a closing tag between these stands where one text ends and another begins."""
    line, rest = before.rpartition("\n")[2], after.partition("\n")[0]
    in_code = before.count("```") % 2 or before.count("~~~") % 2 or line.replace("```", "").count("`") % 2
    if in_code or "<think>" in before or (line.startswith(("    ", "\t")) and line.isspace()):
        return False
    ended = not line.strip() or bool(SENTENCE_END.search(line))
    if not rest.strip():
        if not line.strip() and before.strip() and not SENTENCE_END.search(before[-80:]):
            return not after.lstrip()[:1].islower()
        return ended or (bool(after.strip()) and not line.endswith((" ", ":", "：")))
    # Among Chinese or Japanese characters, a capital begins a name and not a sentence.
    is_capital = rest.lstrip()[0].isupper() and not re.fullmatch(f"[{UNSPACED}]", line[-1:])
    begins = is_capital or bool(STRUCTURE.match(rest.lstrip()))
    if rest[0].isspace():
        return ended and begins
    return not rest.startswith(CLOSING_MARKS) if ended else begins and not line.endswith("*")
