import base64
import json

from tests.providers.server import READ, SIGNATURE, TOOL, WRITTEN, schemas_in, sse


def google_error(code, status, message, *details):
    return code, {"error": {"code": code, "message": message, "status": status, "details": details}}


def google_quota(period, delay):
    violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    details = {"violations": [violation]}, {"retryDelay": delay}
    return google_error(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", *details)


class Gemini:
    provider, name, variable = "gemini", "gemini-3.8-flash", "gemini"
    root, path, key_header = "", f"/v1beta/models/{name}:streamGenerateContent?alt=sse", "x-goog-api-key"
    content_type, thought_name = "text/event-stream", "thought"
    finishes = {
        "stop": "STOP",
        "length": "MAX_TOKENS",
        "filter": "SAFETY",
        "malformed": "MALFORMED_FUNCTION_CALL",
    }
    errors = {
        "key": google_error(400, "INVALID_ARGUMENT", "API key not valid.", {"reason": "API_KEY_INVALID"}),
        "limit": google_quota("Minute", "0s"),
        "overload": google_error(503, "UNAVAILABLE", "The model is overloaded."),
        "long": google_error(400, "INVALID_ARGUMENT", "It exceeds the maximum number of tokens allowed (8)."),
        "quota": google_quota("Day", "36s"),
        "tools": google_error(400, "INVALID_ARGUMENT", "Function calling is not enabled for models/gemma"),
    }

    def check(self, request):
        # Its budget for them is not published, and has changed.
        assert not any("maxItems" in each for each in schemas_in(self.settings(request)[2] or {}))
        contents = request["contents"]
        for content, following in zip(contents, [*contents[1:], {"parts": []}], strict=True):
            calls = [part for part in content["parts"] if "functionCall" in part]
            assert len(calls) == sum("functionResponse" in part for part in following["parts"])
        if "functionResponse" in contents[-1]["parts"][0]:
            assert next(part for part in contents[-2]["parts"] if "functionCall" in part)["thoughtSignature"]

    def chunk(self, parts, written=None, **more):
        usage = {"promptTokenCount": READ, "totalTokenCount": READ + (written or 0)}
        if written:
            usage |= {"candidatesTokenCount": written - 5, "thoughtsTokenCount": 5}
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0, **more}
        return sse({"candidates": [candidate], "usageMetadata": usage, "modelVersion": self.name})

    def start(self, reply, request):
        if "true" in json.dumps(request["generationConfig"].get("thinkingConfig")):
            yield from (self.chunk([{"text": part, "thought": True}]) for part in reply.thought)
        yield from (self.chunk([{"text": part}]) for part in reply.text)
        if calls := [{"functionCall": {"name": TOOL, "args": arguments}} for arguments in reply.calls]:
            yield self.chunk([{**calls[0], "thoughtSignature": SIGNATURE}, *calls[1:]], WRITTEN - 2)

    def end(self, reply, request):
        if reply.finish == "error":
            yield sse(self.errors["overload"][1])
        elif reply.finish == "filter" and not reply.text:
            yield sse({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})
        else:
            yield self.chunk([{"text": ""}], WRITTEN, finishReason=self.finishes[reply.finish])

    def settings(self, request):
        config = request["generationConfig"]
        return config["maxOutputTokens"], config.get("temperature"), config.get("responseJsonSchema")

    def tools(self, request):
        return [each["name"] for tool in request.get("tools", []) for each in tool["functionDeclarations"]]

    def image(self, request):
        data = request["contents"][-1]["parts"][1]["inlineData"]["data"]
        return base64.b64encode(base64.urlsafe_b64decode(data)).decode()

    def got_back(self, request, thought):
        signatures = [part.get("thoughtSignature") for part in request["contents"][-2]["parts"]]
        return signatures == [SIGNATURE, None]
