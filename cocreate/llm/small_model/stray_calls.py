"""Tool calls that a small model writes slightly out of form, so that its server passes them on as text."""

import json
import re
from collections.abc import Collection
from typing import Any

from cocreate.llm.thinking_tags import END, ends_reasoning

OPENINGS = ("<tool_call>", "</tool_call>", "</think>", '{"name"', '{\n  "name"')
OPENING = re.compile("|".join(map(re.escape, OPENINGS)))
TAGS = re.compile(r"</?tool_call>|</think>")
DECODER = json.JSONDecoder(strict=False)


class StrayCallFilter:
    """Holds a stream back from where a call seems to start, since only its end shows whether it is one."""

    def __init__(self, tools: Collection[object]) -> None:
        self._tools = tools
        self._shown: list[str] = []
        self._held = ""

    def feed(self, text: str) -> str:
        if not self._tools:
            return text
        text = self._held + text
        if found := OPENING.search(text):
            cut = found.start()
        else:
            ends = range(len(text) + 1)
            cut = next(at for at in ends if any(opening.startswith(text[at:]) for opening in OPENINGS))
        self._held = text[cut:]
        self._shown.append(text[:cut])
        return text[:cut]

    def rest(self) -> tuple[str, list[dict[str, Any]]]:
        """When the stream has ended: the held text that is no call after all, and the calls."""
        text, calls = TAGS.sub("", self._held), []
        while True:
            try:
                call, end = DECODER.raw_decode(text.lstrip())
            except ValueError:
                break
            # A tool that it has made up is called too, so that the model hears which ones there are.
            if not (isinstance(call, dict) and isinstance(call.get("name"), str) and "arguments" in call):
                break
            calls.append(call)
            text = text.lstrip()[end:]
        after = self._held.removeprefix(END)
        spoken_of = after != self._held and after.strip() and not ends_reasoning("".join(self._shown), after)
        if spoken_of and not calls:
            return self._held, []
        # Words after a call were written before its result, and may claim what has not happened.
        return ("" if calls else text), calls
