"""Every provider, against a server that speaks its format."""

import asyncio
import json
from dataclasses import replace
from importlib import import_module

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from pydantic import BaseModel

from agents.tools.toolset import SCHEMAS
from cocreate.llm import calls
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.probe import TOOL
from cocreate.llm.providers import PROVIDERS
from cocreate.llm.structured import ask_for_json, object_schema
from tests.providers.conftest import QUESTION
from tests.providers.dialects import DIALECTS
from tests.providers.dialects.anthropic import Anthropic
from tests.providers.dialects.chat_completions import Azure, Compatible, openai_error
from tests.providers.dialects.gemini import Gemini, google_quota
from tests.providers.dialects.responses import Responses
from tests.providers.server import KEY, READ, WRITTEN, Refuses, Says

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
PICTURE = HumanMessage(
    [{"type": "text", "text": "What is it?"}, {"type": "image", "base64": PNG, "mime_type": "image/png"}]
)
HELLO = Says(["Hel", "lo 你好"])
CALLS = Says(thought=["I should ", "open both."], calls=[{"name": "Outline"}, {"name": "大纲"}])


@pytest.fixture(params=DIALECTS, ids=lambda dialect: dialect.__name__)
def provider(request, serve, settings):
    settings.MODEL_RETRY_SECONDS = [0, 0]
    return serve(request.param)


def stored_and_answered(reply):
    row = json.loads(json.dumps([reply.content, reply.tool_calls, reply.additional_kwargs], sort_keys=True))
    results = [ToolMessage("It is open.", tool_call_id=call["id"]) for call in reply.tool_calls]
    return [AIMessage(row[0], tool_calls=row[1], additional_kwargs=row[2]), *results]


def test_text_and_reasoning_stream_apart_and_tokens_are_counted(provider, ask):
    provider.will(replace(HELLO, thought=["A secret ", "plan."]), HELLO)
    text, thought = [], []
    reply = ask(provider.model, cap=300, on_text=text.append, on_reasoning=thought.append)
    assert (reply.content, text) == ("Hello 你好", HELLO.text)
    assert thought == (["A secret ", "plan."] if provider.dialect.thought_name else [])
    assert reply.additional_kwargs == ({"thought": "A secret plan."} if thought else {})
    assert (reply.usage_metadata["input_tokens"], reply.usage_metadata["output_tokens"]) == (READ, WRITTEN)
    assert provider.dialect.settings(provider.requests[0]) == (300, None, None)

    ask(provider.model, [*QUESTION, reply, HumanMessage("More.")])
    assert "Be brief." in str(provider.requests[1]) and "secret" not in str(provider.requests[1])


def test_tool_calls_go_back_with_what_the_model_needs(provider, ask):
    provider.will(CALLS, HELLO)
    reply = ask(provider.model, tools=[TOOL, *SCHEMAS])
    assert [(call["name"], call["args"]) for call in reply.tool_calls] == [
        ("open_document", arguments) for arguments in CALLS.calls
    ]
    assert reply.usage_metadata["output_tokens"] == WRITTEN
    assert provider.dialect.tools(provider.requests[0]) == [t["function"]["name"] for t in [TOOL, *SCHEMAS]]
    ask(provider.model, [*QUESTION, *stored_and_answered(reply)], tools=[TOOL])
    assert provider.dialect.got_back(provider.requests[1], "I should open both.")


def test_a_conversation_goes_on_after_every_other_provider_even_amid_a_turn(serve, ask):
    servers = [serve(dialect) for dialect in DIALECTS]
    history = list(QUESTION)
    for server in servers * 2:
        server.will(replace(CALLS, thought=[f"Thought of {type(server.dialect).__name__}."]))
        history += stored_and_answered(ask(server.model, history, tools=[TOOL]))
    for server in servers:
        server.will(HELLO)
        assert ask(server.model, history, tools=[TOOL]).content == "Hello 你好"
        sent = json.dumps(server.requests[-1])
        assert sent.count("It is open.") == 4 * len(servers)
        assert not any(
            f"of {type(other.dialect).__name__}." in sent for other in servers if other is not server
        )


def test_an_image_reaches_only_a_model_that_sees(provider, ask):
    provider.will(HELLO, HELLO)
    ask(provider.model, [PICTURE])
    ask(replace(provider.model, capabilities=replace(provider.model.capabilities, images=False)), [PICTURE])
    assert provider.dialect.image(provider.requests[0]) == PNG
    assert PNG[:20] not in str(provider.requests[1]) and "cannot see" in str(provider.requests[1])


@pytest.mark.filterwarnings("ignore:.*uses fixed sampling")
def test_a_schema_and_a_temperature_are_sent_and_a_refused_schema_is_dropped(provider, run):
    class Verdict(BaseModel):
        kind: str

    schema, verdict = object_schema(kind={"type": "string"}), Says(['{"kind": ', '"rule"}'])
    provider.will(verdict, Refuses(*openai_error(400, "No such format.")), verdict)
    model, request = replace(provider.model, temperature=0.3), calls.Request(QUESTION, cap=100)
    for _ in range(2):
        assert run(ask_for_json(model, request, shape=Verdict, schema=schema)).kind == "rule"
    # These models take no temperature.
    temperature = None if type(provider.dialect) in (Anthropic, Gemini, Responses) else 0.3
    assert provider.dialect.settings(provider.requests[0]) == (100, temperature, schema)
    assert provider.dialect.settings(provider.requests[2]) == (100, temperature, None)


def test_an_answer_that_is_not_whole_is_an_error_and_is_not_asked_for_again(provider, ask):
    endings = {"length": "output limit", "cut": "broke off", "error": "server failed|broke off"}
    if "filter" in provider.dialect.finishes:
        endings["filter"] = "content filter"
    for finish, cause in endings.items():
        provider.will(replace(HELLO, finish=finish))
        with pytest.raises(ModelError, match=cause):
            ask(provider.model)
    assert len(provider.requests) == len(endings)


def test_a_refusal_is_named_without_the_key_and_not_retried(provider, ask):
    refusals = {
        "key": (Fault.SETUP, "refused the API key"),
        "quota": (Fault.SETUP, "out of credit|quota .* is used up"),
        "long": (Fault.TOO_LONG, "context window|larger than"),
        "tools": (Fault.NO_TOOLS, "does not take tools"),
    }
    for name, (fault, cause) in refusals.items():
        if name in provider.dialect.errors:
            provider.will(name)
            with pytest.raises(ModelError, match=cause) as caught:
                ask(provider.model, tools=[TOOL])
            assert (caught.value.fault, KEY in str(caught.value)) == (fault, False)
            assert calls.takes_tools(replace(provider.model, temperature=1)) == (name != "tools")


def test_a_busy_server_is_asked_again_a_few_times(provider, ask):
    progress = []
    provider.will("limit", Says(finish="error"), HELLO, *["overload"] * 3)
    assert ask(provider.model, on_progress=progress.append).content == "Hello 你好"
    assert ["Trying again" in each.text for each in progress] == [True, True]
    with pytest.raises(ModelError, match="server failed"):
        ask(provider.model)
    assert len(provider.requests) == 6


def test_a_long_retry_after_is_not_waited_for(provider, ask):
    in_body = isinstance(provider.dialect, Gemini)
    provider.will(
        Refuses(*google_quota("Minute", "90s"))
        if in_body
        else Refuses(*provider.dialect.errors["limit"], "90")
    )
    with pytest.raises(ModelError, match="limiting requests") as caught:
        ask(provider.model)
    assert (caught.value.retry_after, len(provider.requests)) == (90, 1)


def test_stop_and_silence_both_close_the_connection(provider, ask, run, configure):
    async def stopped():
        request = calls.Request(QUESTION, on_text=lambda text: task.cancel())
        task = asyncio.create_task(calls.ask(provider.model, request))
        await asyncio.wait([task])
        return task.cancelled() and await asyncio.to_thread(provider.hung_up.wait, 5)

    provider.will(Says(["Hel"], finish="hang"), Says(finish="hang"))
    assert run(stopped())
    provider.hung_up.clear()
    configure(cocreate_model_timeout=0.3)
    # A pause of this process, as for a collection, can use up that time before the request is out.
    for _ in range(5):
        with pytest.raises(ModelError, match="silent"):
            ask(provider.model)
        # The loop must run meanwhile, as it does in a server.
        if hung_up := run(asyncio.to_thread(provider.hung_up.wait, 3)):
            break
        assert len(provider.requests) == 1
    assert hung_up


def test_loopback_is_reached_past_an_unusable_proxy(provider, ask, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks9://127.0.0.1:1")
    provider.will(HELLO)
    assert ask(provider.model).content == "Hello 你好"


def test_anthropic_gets_no_thinking_whose_prompt_has_changed(serve, ask):
    server = serve(Anthropic)
    server.will(CALLS, "signature", HELLO, HELLO)
    history = [*QUESTION, *stored_and_answered(ask(server.model, tools=[TOOL]))]
    reply = ask(server.model, history, tools=[TOOL])
    ask(server.model, [*history, reply, HumanMessage("Thanks.")], tools=[TOOL])
    assert ["signature" in str(request) for request in server.requests] == [False, True, False, False]


def test_an_older_claude_gets_a_temperature_within_its_range(serve, ask):
    server = serve(type("Haiku", (Anthropic,), {"name": "claude-haiku-4-5"}))
    server.will(HELLO)
    ask(replace(server.model, temperature=1.6))
    assert (server.requests[0]["temperature"], server.requests[0].get("thinking")) == (1, None)


def test_a_prompt_that_gemini_blocks_is_the_filters_doing(serve, ask):
    server = serve(Gemini)
    server.will(Says(finish="filter"))
    with pytest.raises(ModelError, match="content filter"):
        ask(server.model)


def test_azure_takes_the_dated_route_when_a_version_is_set(serve, ask, configure):
    path = "/openai/deployments/my-deployment/chat/completions?api-version=2024-10-21"
    configure(openai_api_version="2024-10-21")
    server = serve(type("Dated", (Azure,), {"path": path}))
    server.will(HELLO)
    assert ask(server.model).content == "Hello 你好"


def test_openrouters_signed_reasoning_goes_back_whole(serve, ask):
    block = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}

    class Router(Compatible):
        thought_name = "reasoning_details"

    server = serve(Router)
    parts = [{"text": "I should "}, {"text": "open both."}, {"text": "", "signature": "c2ln"}]
    server.will(replace(CALLS, thought=[[block | part] for part in parts]), HELLO)
    ask(server.model, [*QUESTION, *stored_and_answered(ask(server.model, tools=[TOOL]))], tools=[TOOL])
    whole = block | {"text": "I should open both.", "signature": "c2ln"}
    assert server.requests[1]["messages"][-3]["reasoning_details"] == [whole]


@pytest.mark.parametrize("name", ["openai", "anthropic", "gemini", "fireworks", "groq"])
def test_a_preset_agrees_with_langchains_table_of_models(name):
    preset = PROVIDERS[name]
    known = import_module(f"{preset.needs or 'langchain_openai'}.data._profiles")._PROFILES[preset.model]
    assert known["tool_calling"] and known.get("status") != "deprecated"
    assert preset.window <= known["max_input_tokens"] and preset.output_limit <= known["max_output_tokens"]
    assert preset.sees == known["image_inputs"]
