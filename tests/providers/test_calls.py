"""What holds for every provider alike: the choice of model, reasoning in tags, waiting, and usage."""

import asyncio
import sys
import time
import uuid
from dataclasses import replace

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from pydantic import BaseModel

from cocreate.llm import calls, streaming, usage
from cocreate.llm.builtin import shared_engine
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.model_choice import available_models, choose, model_named, save_profile
from cocreate.llm.models import ModelProfile, Usage
from cocreate.llm.probe import TOOL
from cocreate.llm.structured import ask_for_json, object_schema, one_of
from cocreate.llm.tokens import estimate_messages
from tests.providers.conftest import QUESTION
from tests.providers.dialects.chat_completions import Compatible, openai_error
from tests.providers.server import READ, WRITTEN, Refuses, Says
from tests.providers.test_adapters import HELLO, PICTURE


@pytest.fixture
def endpoint(serve):
    return serve(Compatible)


def test_the_default_comes_first_then_all_else_that_is_set_up(db, configure):
    assert available_models() == []
    configure(
        gemini_api_key="g",
        groq_api_key="q",
        groq_base_url="http://localhost",
        azure_openai_api_key="but no endpoint",
    )
    save_profile(ModelProfile(provider="groq", name="big", small_name="small", base_url="http://localhost"))
    choose(ModelProfile(provider="ollama", name="qwen3:8b", base_url="http://localhost:11434/v1"))
    names = ["ollama:qwen3:8b", "groq:big", "groq:small", "gemini:gemini-3.8-flash"]
    assert list(map(str, available_models())) == names
    assert [model.capabilities.images for model in available_models()] == [False, False, False, True]
    with pytest.raises(ModelError, match=", ".join(names)) as caught:
        model_named("builtin")
    assert caught.value.fault is Fault.SETUP
    save_profile(ModelProfile(provider="builtin"))
    assert model_named("builtin").is_builtin and str(model_named("")) == names[0]

    tuned = model_named("groq:small", temperature=0, output_limit=300)
    assert (tuned.api_key, tuned.temperature, tuned.output_limit) == ("q", 0, 300)
    assert model_named("", output_limit=10**6).output_limit == 4096


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("0.0.0.0", "http://localhost:11434"),
        (":8000", "http://localhost:8000"),
        ("box:8000", "http://box:8000"),
        ("https://box/v1/", "https://box"),
    ],
)
def test_ollamas_host_is_read_as_ollama_reads_it(configure, host, address):
    configure(cocreate_model="ollama:qwen3:8b", ollama_host=host)
    assert model_named("").base_url == address


def test_what_is_missing_is_named(configure, ask, monkeypatch):
    configure(cocreate_model="azure:mine")
    with pytest.raises(ModelError, match="Set AZURE_OPENAI_ENDPOINT"):
        ask(model_named(""))
    configure(cocreate_model="groq:any", groq_base_url="http://127.0.0.1:1")
    monkeypatch.setattr(streaming, "_adapters", {})
    monkeypatch.delitem(sys.modules, "cocreate.llm.adapters.groq", raising=False)
    monkeypatch.setitem(sys.modules, "langchain_groq", None)
    with pytest.raises(ModelError, match=r"pip install .*\[groq\]") as caught:
        ask(model_named(""))
    assert caught.value.fault is Fault.SETUP


def test_the_built_in_model_is_not_stopped_under_a_conversation_that_picked_it(db, monkeypatch):
    stops = []
    monkeypatch.setattr(shared_engine.engine, "stop", lambda: stops.append(1))
    with shared_engine.gate.reply():
        shared_engine.start_or_stop()
    assert not stops
    shared_engine.start_or_stop()
    assert stops


@pytest.mark.parametrize(
    ("text", "thought"),
    [
        (["<th", "ink>\nA long and se", "cret plan</th", "ink>\n\nText."], "A long and secret plan"),
        (["A plan", "</think>\n\nText."], "A plan"),
        (["<think>\n\n</think>\n\nText."], None),
    ],
)
def test_reasoning_in_tags_is_passed_on_as_reasoning(endpoint, ask, text, thought):
    endpoint.will(Says(text))
    deltas = []
    reply = ask(endpoint.model, on_reasoning=deltas.append)
    assert (reply.content, reply.additional_kwargs.get("thought")) == ("Text.", thought)
    assert "".join(deltas) == (thought or "")


def test_an_image_counts_and_a_thought_does_not():
    assert estimate_messages([PICTURE]) == estimate_messages([HumanMessage(PICTURE.text)]) + 1500
    thoughtful = AIMessage("Yes.", additional_kwargs={"thought": "Hmm. " * 99})
    assert estimate_messages([thoughtful]) == estimate_messages([AIMessage("Yes.")])


def test_a_refused_temperature_is_dropped_from_then_on(endpoint, ask):
    endpoint.will(Refuses(*openai_error(400, "Unsupported value: 'temperature'.")), HELLO, HELLO)
    ask(replace(endpoint.model, temperature=0.2))
    ask(model_named("", temperature=0.9, output_limit=40))
    assert [request.get("temperature") for request in endpoint.requests] == [0.2, None, None]


def test_a_temperature_out_of_range_is_dropped_for_that_call_alone(endpoint, ask):
    endpoint.will(Refuses(*openai_error(400, "temperature must be between 0 and 1")), HELLO, HELLO)
    ask(replace(endpoint.model, temperature=1.5))
    ask(replace(endpoint.model, temperature=0.5))
    assert [request.get("temperature") for request in endpoint.requests] == [1.5, None, 0.5]


class Quote(BaseModel):
    quote: str


@pytest.mark.parametrize(
    ("words", "takes_schemas"),
    [
        ("This response_format type is unavailable now", False),
        (
            "Invalid parameter: 'response_format' of type 'json_schema' is not supported with this model.",
            False,
        ),
        ("This model does not support response format `json_schema`.", False),
        ("output_config: Extra inputs are not permitted", False),
        (
            "Invalid schema for response_format 'answer': In context=('properties', 'quote'), "
            '" is not allowed in string literals for structured outputs (strict=true).',
            True,
        ),
        ("output_config.format.schema: For 'array' type, property 'maxItems' is not supported", True),
        ("The provided JSON schema contains features not supported by xgrammar.", True),
        ("Unsupported JSON schema fields in schema with keys: dict_keys(['maxItems'])", True),
        ("Bad request", True),
    ],
)
def test_only_a_refusal_of_schemas_as_such_turns_them_off(endpoint, run, words, takes_schemas):
    endpoint.will(Refuses(*openai_error(400, words)), *[Says(['{"quote": "Yes"}'])] * 2)
    schema = object_schema(quote=one_of(['She said "no".', "Yes"]))
    for _ in range(2):
        answer = run(ask_for_json(endpoint.model, calls.Request(QUESTION), shape=Quote, schema=schema))
        assert answer.quote == "Yes"
    assert ["response_format" in request for request in endpoint.requests] == [True, False, takes_schemas]


@pytest.mark.parametrize(
    ("status", "words", "takes_tools"),
    [
        (500, "tools param requires --jinja flag", False),
        (404, "No endpoints found that support tool use.", False),
        (400, "Unrecognized request argument supplied: tools", False),
        (400, "`tool_use` ids were found without `tool_result` blocks", True),
        (400, "Invalid schema for function 'x': 'format' is not permitted.", True),
        (400, "tools.0.parameters: the keyword 'default' is not supported", True),
        (400, "Unsupported parameter: 'tools[0].function.strict'", True),
        (400, "This model does not support parallel tool calls", True),
    ],
)
def test_only_a_refusal_of_tools_as_such_turns_them_off(endpoint, ask, status, words, takes_tools):
    endpoint.will(Refuses(*openai_error(status, words)))
    with pytest.raises(ModelError):
        ask(endpoint.model, tools=[TOOL])
    assert calls.takes_tools(endpoint.model) == takes_tools


def test_retry_after_is_honoured_and_stop_ends_the_wait(endpoint, ask, run, settings):
    async def stopped():
        request = calls.Request(QUESTION, on_progress=lambda progress: task.cancel())
        task = asyncio.create_task(calls.ask(endpoint.model, request))
        await asyncio.wait([task], timeout=10)
        return task.cancelled()

    settings.MODEL_RETRY_SECONDS = [0]
    limit = Compatible.errors["limit"]
    endpoint.will(Refuses(*limit, "50"), Refuses(*limit, "1"), HELLO)
    assert run(stopped())
    start = time.monotonic()
    ask(endpoint.model)
    assert time.monotonic() - start >= 1


def test_usage_is_charged_also_for_a_call_that_fails_or_is_stopped(
    transactional_db, endpoint, writer, owner, client, django_assert_num_queries
):
    project, first, second = (uuid.uuid4() for _ in range(3))

    async def attempt(run_id, *, stop=False, **more):
        request = calls.Request(QUESTION, on_text=lambda text: stop and task.cancel(), **more)
        with usage.charged_to(user_id=writer.pk, project_id=project, run_id=run_id):
            task = asyncio.create_task(calls.ask(endpoint.model, request))
        await asyncio.gather(task, return_exceptions=True)

    async def work():
        await attempt(first, background=True)
        await attempt(first)
        await attempt(second, stop=True)
        await attempt(second)
        await calls.ask(endpoint.model, calls.Request(QUESTION))

    endpoint.will(HELLO, replace(HELLO, finish="length"), Says(["Twelve bytes"], finish="hang"), "key", HELLO)
    asyncio.run(work())
    prompt = estimate_messages(QUESTION)
    with django_assert_num_queries(2):
        assert usage.by_run([first, second]) == {
            first: (2 * READ, 2 * WRITTEN, False, None, 2),
            second: (prompt, 4, True, None, 1),
        }
        assert usage.totals(user=writer, project_id=project) == (
            2 * READ + prompt,
            2 * WRITTEN + 4,
            True,
            None,
            3,
        )
    assert usage.totals(user=owner) == (0, 0, False, None, 0)
    assert (Usage.objects.count(), Usage.objects.filter(background=True).count()) == (3, 1)
    client.force_login(owner)
    assert "compatible:local-model" in client.get("/admin/llm/usage/").text
    assert client.get("/admin/llm/usage/add/").status_code == 403
