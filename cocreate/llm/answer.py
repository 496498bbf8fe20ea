"""One streamed answer, from its pieces to a message that can be stored and sent to any model."""

import json
import uuid
from collections import defaultdict
from typing import Any

from django.utils.translation import gettext as _
from langchain_core.messages import AIMessage, ToolCall, ToolCallChunk

from cocreate.llm.adapters.base import Piece
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import bad_call, broke_off
from cocreate.llm.request import Progress, Request
from cocreate.llm.small_model.stray_calls import StrayCallFilter
from cocreate.llm.thinking_tags import ThinkingFilter, split_unopened_reasoning
from cocreate.llm.tokens import estimate
from cocreate.llm.usage import TokenCounts
from cocreate.text.plain import UNSTORABLE, with_lf

STREAMED_MEMBERS = ("thinking", "text", "summary", "signature")


class NoFilter:
    """A capable model that shows a tool call in its text means to quote it."""

    def feed(self, text: str) -> str:
        return text

    def rest(self) -> tuple[str, list[dict[str, Any]]]:
        return "", []


class Answer:
    """The pieces are joined once, as adding chunks up is quadratic."""

    def __init__(self, model: Model, request: Request) -> None:
        self.model = model
        self.request = request
        self.finish_reason = ""
        self.done = False
        self.keeps_all_reasoning = False
        self.started = False
        self.counted = TokenCounts()
        self.thinking = ThinkingFilter(self.think)
        self.stray = StrayCallFilter(request.tools) if model.capabilities.needs_guidance else NoFilter()
        self.text: list[str] = []
        self.thought: list[str] = []
        self.kept: dict[str, list[Any]] = defaultdict(list)
        self.calls: list[dict[str, Any]] = []

    def add(self, piece: Piece, *, usage_adds_up: bool) -> None:
        chunk, text = piece.chunk, piece.chunk.text
        self.started = self.started or bool(text or piece.thought or chunk.tool_call_chunks)
        # Some gateways add a "stop" of their own after the model's bad ending.
        if piece.finish and self.finish_reason in ("", "stop"):
            self.finish_reason = piece.finish
        self.done = self.done or piece.done
        if usage := chunk.usage_metadata:
            counted = TokenCounts.of(usage)
            self.counted = self.counted.plus(counted) if usage_adds_up else counted
        self.think(piece.thought)
        self.say(self.stray.feed(self.thinking.feed(text)))
        for name, part in piece.kept.items():
            self.kept[name].append(part)
        done, total = chunk.additional_kwargs.get("progress", (0, 0))
        if total:
            self.request.on_progress(
                Progress(_("Reading"), done / total) if done < total else Progress(_("Thinking"))
            )
        for part in chunk.tool_call_chunks:
            self.add_to_call(part)

    def add_to_call(self, part: ToolCallChunk) -> None:
        """Some servers give every call the same index or id, or none. Some repeat them in every part."""
        index, id, name, args = part["index"], part["id"], part["name"], part["args"] or ""
        alike = [call for call in self.calls if call["index"] == index or index is None]
        call = next(
            (call for call in reversed(alike) if id and call["id"] == id), alike[-1] if alike else None
        )
        if call and name and call["name"] and (name != call["name"] or (id and id != call["id"])):
            call = None
        if call and args.lstrip().startswith("{") and _is_json(before := "".join(call["args"])):
            # Arguments that are whole are followed by a repeat, by the real ones after none, or by another call's.
            if before in (args, "{}"):
                call["args"] = []
            else:
                name, call = call["name"], None
        if call is None:
            call = {"index": index, "id": id, "name": "", "args": []}
            self.calls.append(call)
        call["name"] = name or call["name"]
        call["args"].append(args)

    def end(self, cap: int) -> None:
        """Raises unless `finish_reason` is then stop, length or content_filter."""
        self.say(self.stray.feed(self.thinking.rest()))
        text, calls = self.stray.rest()
        self.say(text)
        self.calls += [
            {"id": None, "name": call["name"], "args": [json.dumps(call["arguments"])]} for call in calls
        ]
        prompt = (message.text for message in self.request.messages)
        thought, text = split_unopened_reasoning("".join(self.text), prompt=prompt)
        self.think(thought)
        self.text = [text] if text else []
        if self.done and not self.finish_reason:
            self.finish_reason = self.apparent_ending(cap)
        if self.finish_reason == "bad_call":
            raise bad_call()
        if self.finish_reason not in ("stop", "length", "content_filter"):
            raise broke_off(self.finish_reason)

    def apparent_ending(self, cap: int) -> str:
        if (self.counted.output_tokens or estimate("".join(self.text))) >= cap:
            return "length"
        whole_calls = all(_is_json("".join(call["args"]) or "{}") for call in self.calls)
        return "stop" if (self.text or self.calls) and whole_calls else ""

    def say(self, text: str) -> None:
        if text := UNSTORABLE.sub("", text):
            self.text.append(text)
            self.request.on_text(text)

    def think(self, text: str) -> None:
        # A model that was told not to think still writes an empty block.
        if text := UNSTORABLE.sub("", text if self.thought else text.lstrip()):
            if not self.thought:
                self.request.on_progress(Progress(_("Thinking")))
            self.thought.append(text)
            self.request.on_reasoning(text)

    @property
    def spent_on_reasoning(self) -> bool:
        # OpenAI hides its models' reasoning, which then shows only as an empty answer at the cap.
        return self.finish_reason == "length" and not self.calls and (bool(self.thought) or not self.text)

    @property
    def spent(self) -> TokenCounts:
        """What the server counted, and an estimate of what it did not."""
        read, written = self.counted.input_tokens, self.counted.output_tokens
        if not (self.started or self.finish_reason) or (read and (written or not self.started)):
            return self.counted
        arguments = (part for call in self.calls for part in (call["name"], *call["args"]))
        output = "".join([*self.thought, *self.text, *arguments])
        return TokenCounts(read or self.request.tokens, written or estimate(output), estimated=True)

    def message(self) -> AIMessage:
        calls: list[ToolCall] = []
        for call in self.calls:
            usable = call["id"] and all(call["id"] != earlier["id"] for earlier in calls)
            id = call["id"] if usable else uuid.uuid4().hex[:9]
            calls.append(ToolCall(name=call["name"], args=_arguments("".join(call["args"])), id=id))
        goes_back = bool(calls) or self.keeps_all_reasoning
        extra: dict[str, Any] = {"model": str(self.model)} if goes_back else {}
        if goes_back and self.kept:
            extra["reasoning"] = _storable({name: _joined(parts) for name, parts in self.kept.items()})
        return AIMessage(with_lf("".join(self.text)), tool_calls=calls, additional_kwargs=extra)


def _joined(parts: list[Any]) -> str | list[dict[str, Any]]:
    """A text from its parts, or whole blocks from lists of their parts."""
    if isinstance(parts[0], str):
        return "".join(parts)
    blocks: list[dict[str, Any]] = []
    for block in (block for part in parts for block in part):
        last = blocks[-1] if blocks else None
        # Encrypted data comes whole.
        if (
            not last
            or "data" in block
            or any(block.get(name) != last.get(name) for name in ("type", "index"))
        ):
            blocks.append(dict(block))
            continue
        for name, value in block.items():
            if value:
                last[name] = (last.get(name) or "") + value if name in STREAMED_MEMBERS else value
    return blocks


def _storable(value: object) -> Any:
    return json.loads(UNSTORABLE.sub("", json.dumps(value, ensure_ascii=False)))


def _is_json(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except ValueError:
        return False
    return True


def _arguments(text: str) -> dict[str, Any]:
    """Broken JSON gives no arguments, so the tool tells the model which ones it needs."""
    try:
        arguments = _storable(json.loads(text, strict=False))
    except ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}
