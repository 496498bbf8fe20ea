import json
import re

from tests.providers.server import READ, SIGNATURE, TOOL, WRITTEN, halves, schemas_in, sse


def anthropic_error(status, kind, message):
    return status, {"type": "error", "error": {"type": kind, "message": message}}


class Anthropic:
    provider, name, variable = "anthropic", "claude-sonnet-5-5", "anthropic"
    root, path, key_header = "", "/v1/messages", "Authorization"
    content_type, thought_name = "text/event-stream", "thinking"
    finishes = {"stop": "end_turn", "length": "max_tokens", "filter": "refusal"}
    errors = {
        "key": anthropic_error(401, "authentication_error", "invalid x-api-key"),
        "limit": anthropic_error(429, "rate_limit_error", "This request would exceed your rate limit."),
        "overload": anthropic_error(529, "overloaded_error", "Overloaded"),
        "long": anthropic_error(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"),
        "quota": anthropic_error(400, "invalid_request_error", "Your credit balance is too low."),
        "signature": anthropic_error(
            400, "invalid_request_error", "Invalid `signature` in `thinking` block."
        ),
    }

    def __init__(self):
        self.cache, self.read_from_cache = set(), []

    def use_cache(self, request):
        """A prompt is written at each mark, and looked for at each mark and the 20 blocks before it."""
        prompt, blocks = json.dumps(request.get("tools")), []
        for number, message in enumerate([{"content": request.get("system", [])}, *request["messages"]]):
            content = message["content"]
            for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
                prompt += json.dumps({**block, "cache_control": None}, sort_keys=True)
                blocks.append((prompt, number, "cache_control" in block))
                assert not ("cache_control" in block and "thinking" in block["type"])
        marks = [at for at, (_, _, marked) in enumerate(blocks) if marked]
        assert len(marks) <= 4
        seen = [block for at in marks for block in blocks[max(at - 20, 0) : at + 1]]
        self.read_from_cache.append(
            max((number for text, number, _ in seen if text in self.cache), default=0)
        )
        self.cache |= {blocks[at][0] for at in marks}

    def check(self, request):
        assert request["stream"] and request["model"] == self.name and request["max_tokens"]
        assert {message["role"] for message in request["messages"]} <= {"user", "assistant"}
        blocks = [b for m in request["messages"] if isinstance(m["content"], list) for b in m["content"]]
        asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
        assert asked == [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        assert len(set(asked)) == len(asked) and all(re.fullmatch(r"[\w-]+", each) for each in asked)
        assert all(block["text"].strip() for block in blocks if block["type"] == "text")
        assert all(block["signature"] == SIGNATURE for block in blocks if block["type"] == "thinking")
        assert not any("index" in block for block in blocks)
        assert not any("maxItems" in each for each in schemas_in(self.settings(request)[2] or {}))
        self.use_cache(request)

    def event(self, kind, **members):
        return sse({"type": kind, **members}, kind)

    def start(self, reply, request):
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.name, "content": []}
        yield self.event(
            "message_start", message={**message, "usage": {"input_tokens": 1, "output_tokens": 1}}
        )
        yield self.event("ping")
        blocks = []
        if reply.thought:
            shown = reply.thought if request.get("thinking", {}).get("display") == "summarized" else ()
            deltas = [{"type": "thinking_delta", "thinking": part} for part in shown]
            deltas.append({"type": "signature_delta", "signature": SIGNATURE})
            blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
            blocks.append(({"type": "redacted_thinking", "data": "c2VhbGVk"}, []))
        if reply.text:
            blocks.append(
                ({"type": "text", "text": ""}, [{"type": "text_delta", "text": t} for t in reply.text])
            )
        for index, arguments in enumerate(reply.calls):
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in halves(arguments)]
            blocks.append(({"type": "tool_use", "id": f"toolu_0{index}", "name": TOOL, "input": {}}, deltas))
        for index, (block, deltas) in enumerate(blocks):
            yield self.event("content_block_start", index=index, content_block=block)
            yield from (self.event("content_block_delta", index=index, delta=delta) for delta in deltas)
            yield self.event("content_block_stop", index=index)

    def end(self, reply, request):
        if reply.finish == "error":
            yield sse(self.errors["overload"][1], "error")
            return
        delta = {"stop_reason": "tool_use" if reply.calls else self.finishes[reply.finish]}
        usage = {"input_tokens": 1, "cache_read_input_tokens": READ - 1, "output_tokens": WRITTEN}
        yield self.event("message_delta", delta=delta, usage=usage)
        yield self.event("message_stop")

    def settings(self, request):
        schema = request.get("output_config", {}).get("format", {}).get("schema")
        return request["max_tokens"], request.get("temperature"), schema

    def tools(self, request):
        return [tool["name"] for tool in request.get("tools", []) if tool["input_schema"]]

    def image(self, request):
        return request["messages"][-1]["content"][1]["source"]["data"]

    def got_back(self, request, thought):
        return request["messages"][-2]["content"][:2] == [
            {"type": "thinking", "thinking": thought, "signature": SIGNATURE},
            {"type": "redacted_thinking", "data": "c2VhbGVk"},
        ]
