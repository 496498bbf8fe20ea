"""What one provider demands, or words in its own way."""

import json
from dataclasses import replace

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from pydantic import BaseModel

from agents.review.critique import REMARKS_SCHEMA
from agents.review.judging import SCORE_SCHEMA
from cocreate.llm import calls
from cocreate.llm.adapters.chat_completions import ChatCompletionsAdapter
from cocreate.llm.adapters.responses import ResponsesAdapter
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.probe import TOOL
from cocreate.llm.providers import PROVIDERS
from cocreate.llm.structured import ask_for_json, list_of, object_schema, one_of
from memory.reflection.changes import CHANGE
from tests.providers.conftest import QUESTION
from tests.providers.dialects import DIALECTS
from tests.providers.dialects.anthropic import Anthropic
from tests.providers.dialects.chat_completions import Azure, Compatible, DeepSeek, Groq, OpenAI, openai_error
from tests.providers.dialects.gemini import Gemini
from tests.providers.dialects.responses import AzureResponses, Responses
from tests.providers.server import Refuses, Says
from tests.providers.test_adapters import CALLS, HELLO, stored_and_answered

NO_TOOLS_HERE = openai_error(
    400,
    "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
)


def like(dialect, **members):
    return type(dialect.__name__, (dialect,), members)


@pytest.fixture(autouse=True)
def one_more_try(settings):
    settings.MODEL_RETRY_SECONDS = [0]


@pytest.mark.parametrize(
    ("dialect", "path", "refusal"),
    [
        (like(Responses, name="gpt-5.6"), OpenAI.path, NO_TOOLS_HERE),
        (like(AzureResponses, name="mine"), Azure.path, NO_TOOLS_HERE),
        (
            like(AzureResponses, name="mine"),
            Azure.path,
            openai_error(400, "The chatCompletion operation does not work with the specified model."),
        ),
    ],
)
def test_a_server_that_asks_for_the_responses_api_gets_it_from_then_on(serve, ask, dialect, path, refusal):
    server = serve(like(dialect, detours={path: refusal}))
    server.will(replace(CALLS, text=["One moment."]), HELLO)
    history = [*QUESTION, *stored_and_answered(ask(server.model, tools=[TOOL]))]
    assert ask(server.model, history, tools=[TOOL], cap=5).content == "Hello 你好"
    reasoning, words, *_ = server.requests[1]["input"][2:]
    assert (reasoning["type"], words["phase"], server.detoured) == ("reasoning", "commentary", [path])


@pytest.mark.parametrize("name", ["gpt-6-sol", "gpt-5.5-pro", "my-codex"])
@pytest.mark.parametrize("dialect", [OpenAI, Compatible])
def test_another_server_gets_chat_completions_whatever_its_model_is_named(serve, ask, dialect, name):
    server = serve(like(dialect, name=name))
    server.will(HELLO)
    assert ask(server.model, tools=[TOOL]).content == "Hello 你好"


def test_a_gateway_without_the_responses_api_gives_its_first_refusal_and_still_chats(serve, ask):
    server = serve(like(OpenAI, detours={"/v1/responses": openai_error(404, "Not found")}))
    server.will(Refuses(*NO_TOOLS_HERE), HELLO)
    with pytest.raises(ModelError, match="Function tools with reasoning_effort"):
        ask(server.model, tools=[TOOL])
    assert ask(server.model).content == "Hello 你好"


def test_at_openai_the_name_picks_the_api_and_nothing_is_stored(serve):
    # No request is made.
    model = replace(serve(OpenAI).model, base_url=PROVIDERS["openai"].base_url)
    for name, better in {
        "gpt-6-sol": ResponsesAdapter,
        "gpt-5.5-pro": ResponsesAdapter,
        "gpt-5.4": None,
    }.items():
        adapter = ChatCompletionsAdapter(named := replace(model, name=name))
        assert adapter.better_for(named) is better
    assert adapter.options(model, 9, {}) == {"extra_body": {"max_completion_tokens": 9, "store": False}}


def test_azure_serves_responses_under_v1_whatever_version_is_set(serve, ask, configure):
    configure(openai_api_version="2024-10-21")
    server = serve(AzureResponses)
    server.will(HELLO)
    assert ask(server.model).content == "Hello 你好"


def test_reasoning_from_the_responses_api_is_not_sent_to_chat_completions(serve, ask):
    first, second = serve(Responses), serve(like(OpenAI, name=Responses.name))
    first.will(CALLS)
    second.will(HELLO)
    history = [*QUESTION, *stored_and_answered(ask(first.model, tools=[TOOL]))]
    assert ask(second.model, history, tools=[TOOL]).content == "Hello 你好"


def test_reasoning_that_was_encrypted_for_another_account_is_left_out(serve, ask):
    server = serve(Responses)
    refusal = openai_error(400, "The encrypted content could not be verified.", "invalid_encrypted_content")
    server.will(CALLS, Refuses(*refusal), HELLO)
    ask(server.model, [*QUESTION, *stored_and_answered(ask(server.model, tools=[TOOL]))], tools=[TOOL])
    assert ["rs_1" in str(request) for request in server.requests] == [False, True, False]


def test_a_response_that_fails_names_its_cause(serve, ask):
    server = serve(like(Responses, failure={"code": "context_length_exceeded", "message": "Too much input."}))
    server.will(Says(finish="error"))
    with pytest.raises(ModelError, match=r"It said: Too much input\.$") as caught:
        ask(server.model)
    assert (caught.value.fault, len(server.requests)) == (Fault.TOO_LONG, 1)


def test_anthropic_reads_the_conversation_from_its_cache_though_the_context_changes(serve, ask):
    server = serve(Anthropic)
    history = [SystemMessage("Be brief.")]
    for turn in range(4):
        question, steps = HumanMessage(f"<context>{turn}</context> Go on."), []
        # More blocks than Anthropic looks back over.
        for said in (Says(calls=[{"name": "Outline"}] * 11, thought=["Hmm."]), HELLO):
            server.will(said)
            steps += stored_and_answered(ask(server.model, [*history, question, *steps], tools=[TOOL]))
        history += [HumanMessage("Go on."), *steps]
    # In messages: each step reads all of the step before, and each turn all but the last turn.
    assert server.dialect.read_from_cache == [0, 1, 0, 5, 4, 9, 8, 13]

    server.will(HELLO)
    ask(server.model)
    assert json.dumps(server.requests[-1]).count("cache_control") == 1


@pytest.mark.parametrize(("name", "refusals"), [("deepseek-flash", 0), ("an-alias", 1)])
def test_deepseek_gets_the_reasoning_of_every_reply_back(serve, ask, name, refusals):
    server = serve(like(DeepSeek, name=name))
    history = [*QUESTION, AIMessage("Another model's reply."), HumanMessage("Go on.")]
    server.will(CALLS, replace(HELLO, thought=["Both are open."]), HELLO)
    for _ in range(2):
        history += stored_and_answered(ask(server.model, history, tools=[TOOL]))
    ask(server.model, [*history, HumanMessage("Thanks.")], tools=[TOOL])
    replies = [each for each in server.requests[-1]["messages"] if each["role"] == "assistant"]
    assert [each["reasoning_content"] for each in replies] == ["", "I should open both.", "Both are open."]
    assert len(server.requests) == 3 + refusals


def test_qwens_spent_minute_is_waited_for(serve, ask):
    server = serve(Compatible)
    words = "You exceeded your current quota, please check your plan and billing details."
    link = " For details, see: https://help.aliyun.com/zh/model-studio/error-code#token-limit"
    for provider, said in (("qwen", words), ("compatible", words + link)):
        server.will(Refuses(*openai_error(429, said, "insufficient_quota")), HELLO)
        assert ask(replace(server.model, provider=PROVIDERS[provider])).content == "Hello 你好"


@pytest.mark.parametrize(
    ("status", "words", "code", "cause"),
    [
        (429, "Free allocated quota exceeded.", "insufficient_quota", "out of credit"),
        (403, "The free tier has been exhausted.", "AllocationQuota.FreeTierOnly", "out of credit"),
        (400, "<400> InvalidParameter: Range of input length should be [1, 9]", None, r"window.*\[1, 9\]"),
        (400, "<400> InvalidParameter: Range of max_tokens should be [1, 9]", None, "Range of max_tokens"),
        (400, "<html><h1>Bad request</h1></html>", None, r"\(HTTP 400\)\.$"),
        (
            403,
            "Country, region, or territory not supported",
            "unsupported_country_region_territory",
            "serve the region",
        ),
        (400, "User location is not supported for the API use.", None, "serve the region"),
        (403, "This model is not available in your region.", None, "serve the region"),
        (403, "Request not allowed", None, "denied access.*region.*Request not allowed"),
        (403, "Your API key was reported as leaked.", None, "refused the API key"),
    ],
)
def test_a_refusal_is_put_down_to_its_true_cause(serve, ask, status, words, code, cause):
    server = serve(Compatible)
    server.will(Refuses(*openai_error(status, words, code)))
    with pytest.raises(ModelError, match=cause):
        ask(replace(server.model, provider=PROVIDERS["qwen"]))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("dialect", "malformed"),
    [
        (Gemini, Says(thought=["I should open it."], finish="malformed")),
        (Groq, Refuses(*openai_error(400, "Failed to call a function.", "tool_use_failed"))),
    ],
)
def test_a_malformed_tool_call_is_asked_for_again_and_then_named(serve, ask, dialect, malformed):
    server = serve(dialect)
    server.will(malformed, CALLS, malformed, malformed)
    assert len(ask(server.model, tools=[TOOL]).tool_calls) == 2
    with pytest.raises(ModelError, match="tool call that was not valid"):
        ask(server.model, tools=[TOOL])
    assert len(server.requests) == 4


def test_words_before_a_malformed_call_are_not_said_twice(serve, ask):
    server = serve(Gemini)
    server.will(Says(["One moment."], finish="malformed"))
    with pytest.raises(ModelError, match="tool call that was not valid"):
        ask(server.model, tools=[TOOL])
    assert len(server.requests) == 1


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_kind_of_schema_that_is_sent_is_taken(serve, run, dialect):
    class Summary(BaseModel):
        summary: str

    schema = object_schema(
        findings=REMARKS_SCHEMA,
        score=SCORE_SCHEMA,
        changes=list_of(CHANGE, most=200),
        fix={"type": ["string", "null"]},
        sentences=list_of(one_of(['She said "no".', "He left."]), most=3),
        summary={"type": "string"},
    )
    before = json.dumps(schema)
    server = serve(dialect)
    server.will(Says(['{"summary": "Fine."}']))
    run(ask_for_json(server.model, calls.Request(QUESTION), shape=Summary, schema=schema))
    [request] = server.requests
    assert list(server.dialect.settings(request)[2]["properties"]) == list(schema["properties"])
    assert json.dumps(schema) == before
