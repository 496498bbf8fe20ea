"""Reasoning that a server leaves in the text, between tags, instead of in a field of its own."""

from collections.abc import Callable, Iterable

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

    A tag that stands in code, or that the writer's own text has, is content.
    """
    before, found, after = text.partition("</think>")
    in_code = before.count("```") % 2 or before.rpartition("\n")[2].replace("```", "").count("`") % 2
    if not found or in_code or "<think>" in before or any(found in message for message in prompt):
        return "", text
    return before, after.lstrip()
