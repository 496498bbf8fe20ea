"""Streams of Chat Completions, from servers that keep to the format only roughly."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakSet

import openai
from openai._streaming import ServerSentEvent, SSEDecoder

from cocreate.llm.errors import StreamError

T = TypeVar("T")

MANY_STREAMS = 10
BURST_SECONDS = 0.1

_open: WeakSet["Chunks[Any]"] = WeakSet()


class Decoder(SSEDecoder):
    """The SDK hides whether [DONE] came, and passes over an error that is not in OpenAI's form."""

    done = False

    def decode(self, line: str) -> ServerSentEvent | None:
        name, _, value = line.partition(":")
        # An older llama.cpp's, which still sends [DONE] afterwards.
        if name == "error":
            raise StreamError(value)
        self.done = self.done or (name == "data" and value.strip() == "[DONE]")
        event = super().decode(line)
        if event and event.event == "error":
            raise StreamError(event.data)
        return event


class Chunks(openai.AsyncStream[T]):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._decoder = self.decoder = Decoder()

    async def __aiter__(self) -> AsyncIterator[Any]:
        """Among many streams, each is read in bursts and its words are joined, since LangChain's cost is for each chunk."""
        words: list[str] = []
        reading: asyncio.Task[Any] | None = None
        _open.add(self)
        try:
            chunk: Any = await anext(self._iterator, None)
            while chunk is not None:
                yield _regular(chunk)
                if len(_open) < MANY_STREAMS or not _only_text(chunk):
                    chunk = await anext(self._iterator, None)
                    continue
                await asyncio.sleep(BURST_SECONDS)
                # A task, so that the words read so far go out even if the model then pauses or fails.
                reading = asyncio.create_task(self._read_burst(words))
                while words or not reading.done():
                    await asyncio.wait([reading], timeout=BURST_SECONDS)
                    if words:
                        yield _take_as_chunk(words)
                chunk = reading.result()
        finally:
            _open.discard(self)
            if reading:
                reading.cancel()
        if self.decoder.done:
            yield {"done": True}

    async def _read_burst(self, words: list[str]) -> Any:
        """Gives the next chunk, or None at the end. Any `words` that it leaves come before that."""
        due = time.monotonic() + BURST_SECONDS / 4
        async for chunk in self._iterator:
            if not (text := _only_text(chunk)):
                return chunk
            words.append(text)
            if time.monotonic() >= due:
                return _take_as_chunk(words)
        return None


def _only_text(chunk: Any) -> str:
    """Empty if the chunk says anything besides."""
    match chunk:
        case {"choices": [{"delta": {"content": str(text), **delta}, **choice}], **rest}:
            said = [*delta.values(), *(value for name, value in choice.items() if name != "index")]
            return "" if any(each not in (None, "assistant") for each in said) or rest.get("usage") else text
    return ""


def _take_as_chunk(words: list[str]) -> dict[str, Any]:
    text = "".join(words)
    words.clear()
    return {"choices": [{"index": 0, "delta": {"content": text}}]}


def _regular(chunk: Any) -> dict[str, Any]:
    """LangChain drops a chunk that has no delta, and every tool call of one in which a member is missing."""
    if not chunk.get("choices") and chunk.get("message"):
        raise StreamError(chunk)
    for choice in chunk.get("choices") or []:
        if choice.get("error"):
            raise StreamError(choice["error"])
        choice["delta"] = choice.get("delta") or {}
        for call in choice["delta"].get("tool_calls") or []:
            call.setdefault("index", None)
            function = call["function"] = call.get("function") or {}
            if isinstance(function.get("arguments"), dict):
                function["arguments"] = json.dumps(function["arguments"])
    return dict(chunk)


@dataclass(frozen=True)
class PlainCompletions:
    """Gives chunks as dictionaries. The SDK would make each a typed object, for LangChain to turn straight back."""

    client: openai.AsyncOpenAI

    async def create(self, *, extra_body: dict[str, Any], **body: Any) -> Chunks[object]:
        chunks: Chunks[object] = await self.client.post(
            "/chat/completions",
            body=body | extra_body,
            cast_to=object,
            stream=True,
            stream_cls=Chunks[object],
            options={"security": {"bearer_auth": True}},
        )
        return chunks
