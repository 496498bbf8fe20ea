import json

from tests.providers.server import KEY, READ, TOOL, WRITTEN, Refuses, halves, schemas_in, sse


def openai_error(status, message, code=None):
    return status, {"error": {"message": message, "type": "invalid_request_error", "code": code}}


def check_strict(schema):
    """OpenAI's rules for a strict schema."""
    for each in schemas_in(schema):
        assert each["type"] != "array" or each["items"]
        if each["type"] == "object":
            assert each["additionalProperties"] is False and each["required"] == list(each["properties"])
        assert not any('"' in str(value) or "\n" in str(value) for value in each.get("enum", []))


class Compatible:
    provider, name, variable = "compatible", "local-model", "openai_compatible"
    root, path, key_header = "/v1", "/v1/chat/completions", "Authorization"
    content_type = "text/event-stream"
    cap_name, thought_name = "max_tokens", "reasoning_content"
    finishes = {"stop": "stop", "length": "length", "filter": "content_filter"}
    errors = {
        "key": openai_error(401, f"Incorrect API key provided: {KEY}.", "invalid_api_key"),
        "limit": openai_error(429, "Rate limit reached.", "rate_limit_exceeded"),
        "overload": openai_error(503, "The engine is currently overloaded."),
        "long": openai_error(400, "This model's maximum context length is 8192 tokens."),
        "quota": openai_error(429, "You exceeded your current quota.", "insufficient_quota"),
        "tools": openai_error(400, '"auto" tool choice requires --enable-auto-tool-choice to be set'),
    }

    def check(self, request):
        assert request["stream"] and request["model"] == self.name
        messages = request["messages"]
        asked = [call["id"] for message in messages for call in message.get("tool_calls", [])]
        assert asked == [message["tool_call_id"] for message in messages if message["role"] == "tool"]
        assert len(set(asked)) == len(asked) and all(len(each) <= 40 for each in asked)
        known = {"role", "content", "tool_calls", "tool_call_id", self.thought_name}
        assert all(message.keys() <= known for message in messages)

    def chunk(self, delta, finish=None, **more):
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
        head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": self.name}
        return sse({**head, "choices": choices, **more})

    def call_id(self, index):
        # As Kimi's models write them: the same in every turn, and not in Anthropic's alphabet.
        return f"functions.{TOOL}:{index}"

    def start(self, reply, request):
        yield self.chunk({"role": "assistant", "content": ""})
        yield from (self.chunk({self.thought_name: part}) for part in reply.thought if self.thought_name)
        yield from (self.chunk({"content": part}) for part in reply.text)
        for index, arguments in enumerate(reply.calls):
            first, rest = halves(arguments)
            call = {"index": index, "id": self.call_id(index), "type": "function"}
            yield self.chunk({"tool_calls": [{**call, "function": {"name": TOOL, "arguments": first}}]})
            yield self.chunk({"tool_calls": [{"index": index, "function": {"arguments": rest}}]})

    def end(self, reply, request):
        if reply.finish == "error":
            yield sse({"error": {"message": "The server had an error.", "type": "server_error"}})
            return
        usage = {"prompt_tokens": READ, "completion_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
        yield from self.last("tool_calls" if reply.calls else self.finishes[reply.finish], usage, request)
        yield "data: [DONE]\n\n"

    def last(self, finish, usage, request):
        yield self.chunk({}, finish)
        if request.get("stream_options", {}).get("include_usage"):
            yield self.chunk(None, usage=usage)

    def settings(self, request):
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
        return request[self.cap_name], request.get("temperature"), schema

    def tools(self, request):
        return [tool["function"]["name"] for tool in request.get("tools") or []]

    def image(self, request):
        return request["messages"][-1]["content"][1]["image_url"]["url"].removeprefix(
            "data:image/png;base64,"
        )

    def got_back(self, request, thought):
        return request["messages"][-3].get("reasoning_content") == thought


class DeepSeek(Compatible):
    def check(self, request):
        super().check(request)
        replies = [message for message in request["messages"] if message["role"] == "assistant"]
        if "tools" in request and not all("reasoning_content" in reply for reply in replies):
            words = "The `reasoning_content` in the thinking mode must be passed back to the API."
            return Refuses(*openai_error(400, words))
        return None


class OpenAI(Compatible):
    """Chat Completions shows no reasoning."""

    provider, name, variable = "openai", "gpt-5.4-mini", "openai"
    thought_name = None

    def call_id(self, index):
        return f"call_Ab{index}"

    def got_back(self, request, thought):
        return thought not in json.dumps(request)


class Azure(OpenAI):
    provider, name, variable = "azure", "my-deployment", "azure_openai"
    root, path, key_header = "/", "/openai/v1/chat/completions", "api-key"
    cap_name = "max_completion_tokens"

    def check(self, request):
        super().check(request)
        if schema := self.settings(request)[2]:
            check_strict(schema)

    def start(self, reply, request):
        verdicts = [{"prompt_index": 0, "content_filter_results": {"hate": {"filtered": False}}}]
        yield self.chunk(None, prompt_filter_results=verdicts)
        yield from super().start(reply, request)


class Fireworks(Compatible):
    provider, name, variable = "fireworks", "accounts/fireworks/models/deepseek-v4p1-flash", "fireworks"
    root, path = "/inference/v1", "/inference/v1/chat/completions"
    errors = {
        **Compatible.errors,
        "long": openai_error(400, "The prompt is too long: 9000, model maximum context length: 8191"),
        "quota": openai_error(402, "Payment required."),
    }


class Groq(OpenAI):
    provider, name, variable = "groq", "openai/gpt-oss-120b", "groq"
    root, path = "", "/openai/v1/chat/completions"
    cap_name, thought_name = "max_completion_tokens", "reasoning"
    finishes = {"stop": "stop", "length": "length"}
    errors = {
        **Compatible.errors,
        "long": openai_error(413, "Request too large for model on tokens per minute", "rate_limit_exceeded"),
        "tools": openai_error(400, "`tool calling` is not supported with this model"),
    }

    def last(self, finish, usage, request):
        yield self.chunk({}, finish, x_groq={"id": "req_1", "usage": usage})
