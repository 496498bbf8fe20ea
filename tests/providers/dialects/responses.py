from tests.providers.dialects.chat_completions import Compatible, check_strict, openai_error
from tests.providers.server import READ, SIGNATURE, TOOL, WRITTEN, halves, sse

MEMBERS = {
    "model",
    "input",
    "stream",
    "store",
    "include",
    "max_output_tokens",
    "tools",
    "text",
    "temperature",
}


class Responses:
    """OpenAI behind a gateway, with a model that only the Responses API serves."""

    provider, name, variable = "openai", "gpt-5.5-pro", "openai"
    root, path, key_header = "/v1", "/v1/responses", "Authorization"
    content_type, thought_name = "text/event-stream", None
    finishes = {"length": "max_output_tokens", "filter": "content_filter"}
    errors = {name: error for name, error in Compatible.errors.items() if name != "tools"}
    detours = {
        "/v1/chat/completions": openai_error(
            404, "This model is only supported in v1/responses and not in v1/chat/completions."
        )
    }
    failure = {"code": "server_error", "message": "The server had an error."}

    def check(self, request):
        assert request["stream"] and request["model"] == self.name and request.keys() <= MEMBERS
        assert request["store"] is False and request["max_output_tokens"] >= 16
        items = request["input"]
        asked = [item["call_id"] for item in items if item["type"] == "function_call"]
        assert asked == [item["call_id"] for item in items if item["type"] == "function_call_output"]
        for item, following in zip(items, [*items[1:], {}], strict=True):
            if item["type"] == "reasoning":
                assert item.keys() == {"type", "id", "summary", "encrypted_content"}
                assert item["encrypted_content"] == SIGNATURE
                assert following.get("type") == "function_call" or following.get("role") == "assistant"
            else:
                # Nothing is stored, so an id would not be found.
                assert "id" not in item
        # A strict tool must have all its parameters.
        assert all(tool["strict"] is False for tool in request.get("tools", []))
        if schema := self.settings(request)[2]:
            check_strict(schema)

    def event(self, kind, **members):
        return sse({"type": f"response.{kind}", "sequence_number": 0, **members}, f"response.{kind}")

    def response(self, status, **members):
        head = {"id": "resp_1", "object": "response", "created_at": 1, "model": self.name, "output": []}
        return {**head, "status": status, **members}

    def items(self, reply, request):
        """Each item as it starts, its deltas, and what it has at its end."""
        if reply.thought:
            sealed = (
                {"encrypted_content": SIGNATURE}
                if "reasoning.encrypted_content" in request["include"]
                else {}
            )
            yield {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "part"}, [], sealed
        if reply.text:
            phase = "commentary" if reply.calls else "final_answer"
            message = {"type": "message", "id": "msg_1", "role": "assistant", "content": [], "phase": phase}
            content = [{"type": "output_text", "text": "".join(reply.text), "annotations": []}]
            yield message, [("output_text.delta", part) for part in reply.text], {"content": content}
        for index, arguments in enumerate(reply.calls):
            call = {"type": "function_call", "id": f"fc_{index}", "call_id": f"call_Ab{index}", "name": TOOL}
            deltas = [("function_call_arguments.delta", part) for part in halves(arguments)]
            yield {**call, "arguments": ""}, deltas, {"arguments": "".join(halves(arguments))}

    def start(self, reply, request):
        yield self.event("created", response=self.response("in_progress"))
        for index, (item, deltas, whole) in enumerate(self.items(reply, request)):
            yield self.event("output_item.added", output_index=index, item=item)
            for kind, delta in deltas:
                yield self.event(kind, output_index=index, content_index=0, item_id=item["id"], delta=delta)
            yield self.event("output_item.done", output_index=index, item=item | whole)

    def end(self, reply, request):
        output = [item | whole for item, _, whole in self.items(reply, request)]
        usage = {"input_tokens": READ, "output_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
        status, details = "completed", {}
        if reply.finish == "error":
            status, details = "failed", {"error": self.failure}
        elif reply.finish != "stop":
            status, details = "incomplete", {"incomplete_details": {"reason": self.finishes[reply.finish]}}
        yield self.event(status, response=self.response(status, output=output, usage=usage, **details))

    def settings(self, request):
        schema = request.get("text", {}).get("format", {}).get("schema")
        return request["max_output_tokens"], request.get("temperature"), schema

    def tools(self, request):
        return [tool["name"] for tool in request.get("tools", []) if tool["parameters"]]

    def image(self, request):
        return request["input"][-1]["content"][1]["image_url"].removeprefix("data:image/png;base64,")

    def got_back(self, request, thought):
        kinds = ["reasoning", *["function_call"] * 2, *["function_call_output"] * 2]
        return [item["type"] for item in request["input"][-5:]] == kinds


class AzureResponses(Responses):
    """A deployment with its model's name, which is not tried on Chat Completions first."""

    provider, name, variable = "azure", "gpt-6-sol", "azure_openai"
    root, path, key_header = "/", "/openai/v1/responses", "api-key"
    detours = {}
