"""Streams of Chat Completions, from servers that keep to the format only roughly."""

import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, TypeVar

import openai
from openai._streaming import ServerSentEvent, SSEDecoder

from cocreate.llm.errors import StreamError

T = TypeVar("T")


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
        async for chunk in self._iterator:
            yield _regular(chunk)
        if self.decoder.done:
            yield {"done": True}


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
