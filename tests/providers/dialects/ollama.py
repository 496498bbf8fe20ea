import json

from tests.providers.dialects.chat_completions import Compatible
from tests.providers.server import READ, TOOL, WRITTEN


class Ollama(Compatible):
    provider, name, variable = "ollama", "qwen3:8b", "ollama"
    root, path = "/v1", "/api/chat"
    content_type, thought_name = "application/x-ndjson", "thinking"
    finishes = {"stop": "stop", "length": "length"}
    errors = {
        "key": (401, {"error": "unauthorized"}),
        "limit": (429, {"error": "too many requests"}),
        "overload": (503, {"error": "server busy, please try again.  maximum pending requests exceeded"}),
        "long": (400, {"error": "the input length exceeds the context length"}),
        "tools": (400, {"error": "registry.ollama.ai/library/gemma2:2b does not support tools"}),
    }

    def check(self, request):
        assert request["stream"] and request["model"] == self.name and not request.get("think")
        assert request["options"]["num_ctx"] == 16_000
        assert all(each["tool_name"] == TOOL for each in request["messages"] if each["role"] == "tool")

    def line(self, done=None, **members):
        message = {"role": "assistant", "content": "", **members}
        return json.dumps({"model": self.name, "message": message, "done": bool(done), **(done or {})}) + "\n"

    def start(self, reply, request):
        yield from (self.line(thinking=part) for part in reply.thought)
        yield from (self.line(content=part) for part in reply.text)
        for arguments in reply.calls:
            yield self.line(tool_calls=[{"function": {"name": TOOL, "arguments": arguments}}])

    def end(self, reply, request):
        if reply.finish == "error":
            yield json.dumps({"error": "an error was encountered while running the model"}) + "\n"
        else:
            yield self.line({"done_reason": reply.finish, "prompt_eval_count": READ, "eval_count": WRITTEN})

    def settings(self, request):
        return request["options"]["num_predict"], request["options"].get("temperature"), request.get("format")

    def image(self, request):
        return request["messages"][-1]["images"][0]

    def got_back(self, request, thought):
        return request["messages"][-3].get("thinking") == thought
