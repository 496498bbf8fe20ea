"""Token counts, estimated from bytes, since a real tokenizer would need a download for each model."""

import json
import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from sentencex import get_sentence_boundaries

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage, ToolCall

IMAGE_TOKENS = 1500
# In characters. On Chinese, sentencex's time grows with the square of what it is given.
SENTENCE_WINDOW = 4000


def estimate(text: str) -> int:
    """Errs on the high side: by about half for English prose, and slightly for Chinese."""
    if text.isascii():
        return math.ceil(len(text) / 3)
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / 3 + (len(text.encode("utf-8", "replace")) - plain) / 2.6)


def estimate_json(value: object) -> int:
    return estimate(json.dumps(value, ensure_ascii=False)) if value else 0


def _is_image(block: object) -> bool:
    return isinstance(block, dict) and block.get("type") in ("image", "image_url")


def count_images(message: "BaseMessage") -> int:
    return 0 if isinstance(message.content, str) else sum(map(_is_image, message.content))


def tool_calls_of(message: "BaseMessage") -> list["ToolCall"]:
    """Not by `getattr`: pydantic is slow to find that an attribute is missing."""
    calls: list[ToolCall] = vars(message).get("tool_calls", [])
    return calls


def estimate_messages(messages: Iterable["BaseMessage"]) -> int:
    return sum(
        6
        + estimate(message.content if isinstance(message.content, str) else message.text)
        + IMAGE_TOKENS * count_images(message)
        + estimate_json(tool_calls_of(message))
        + estimate_json(message.additional_kwargs.get("reasoning"))
        for message in messages
    )


def head(text: str, tokens: int) -> str:
    """The longest start of the text within `tokens`."""
    text = text[: max(tokens, 0) * 3]
    while (size := estimate(text)) > max(tokens, 0):
        text = text[: len(text) * tokens // size]
    return text


def tail(text: str, tokens: int) -> str:
    """The longest end of the text within `tokens`."""
    return head(text[: -3 * tokens - 1 : -1], tokens)[::-1]


def pages(text: str, tokens: int) -> list[str]:
    """The whole text in parts within `tokens` each, cut at line ends where there are some."""
    parts, start = [], 0
    while start < len(text):
        part = head(text[start : start + 3 * tokens], tokens) or text[start]
        if start + len(part) < len(text) and (line_end := part.rfind("\n")) > len(part) // 2:
            part = part[: line_end + 1]
        parts.append(part)
        start += len(part)
    return parts


def batches(texts: Iterable[str], tokens: int, *, at_least: int = 1) -> list[list[str]]:
    """Whole texts in order, in groups that stay within `tokens` once they have `at_least` members."""
    groups: list[list[str]] = []
    used = 0
    for text in texts:
        used += estimate(text) + 1
        if not groups or (used > tokens and len(groups[-1]) >= at_least):
            groups.append([])
            used = estimate(text) + 1
        groups[-1].append(text)
    return groups


def sentences_of(text: str) -> list[str]:
    """For a model to pick from. Each is a piece of the text, within 300 tokens."""
    found = (each.strip() for line in text.splitlines() for each in _sentences_in(line))
    return [part for sentence in found for part in pages(sentence, 300)]


def _sentences_in(line: str) -> Iterator[str]:
    start = 0
    while start < len(line):
        end = start + SENTENCE_WINDOW
        found = [each["text"] for each in get_sentence_boundaries("en", line[start:end])]
        # The window's end may have cut its last sentence, so the next one begins with that.
        if end < len(line) and len(found) > 1:
            end = line.rindex(found.pop(), start, end)
        yield from found
        start = end
