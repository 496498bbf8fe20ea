"""Run through llama.cpp, whose own Jinja renders the template and derives the parser from it."""

import json

import pytest

from cocreate.llm.builtin.engine import Engine, request_options
from cocreate.llm.builtin.slots import agent_options
from tests.builtin.tiny_model import TOKENS
from tests.builtin.watching import post, settle

PARAMETERS = {
    "type": "object",
    "properties": {"name": {"enum": ["大纲"]}},
    "required": ["name"],
    "additionalProperties": False,
}
TOOLS = [
    {"type": "function", "function": {"name": "read_field", "description": "读", "parameters": PARAMETERS}}
]
QUESTION = {"role": "user", "content": "Who is the hero?"}


@pytest.fixture(scope="module")
def endpoint(tiny_gguf, tmp_path_factory):
    engine = Engine(tmp_path_factory.mktemp("models"))
    settle(engine, str(tiny_gguf))
    yield engine.endpoint()
    engine.stop()


def render(endpoint, *messages, system="Be kind.", tools=TOOLS):
    body = {"messages": [{"role": "system", "content": system}, *messages], "tools": tools}
    return post(endpoint, "/apply-template", body).json()["prompt"]


def stream(endpoint, **body):
    body |= {"messages": [QUESTION], "stream": True, "temperature": 0, "max_tokens": 400}
    response = post(endpoint, "/v1/chat/completions", body | request_options(background=False))
    return [json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: {")]


def deltas(chunks, key):
    return [delta[key] for chunk in chunks if (delta := chunk["choices"][0]["delta"]).get(key)]


def test_a_change_at_the_end_of_the_system_text_keeps_the_tools_and_the_rest_as_a_prefix(endpoint):
    prefix, _ = render(endpoint, QUESTION, system="Be kind. New memory.").split(" New memory.")

    assert render(endpoint, QUESTION).startswith(prefix)
    assert '"description": "读"' in prefix


def test_each_prompt_continues_the_last_with_its_calls_and_their_results(endpoint):
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "read_field", "arguments": '{"name": "大纲"}'},
    }
    turn = [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Mara"},
    ]

    assert render(endpoint, QUESTION, *turn) == render(endpoint, QUESTION) + (
        '<tool_call>\n{"name": "read_field", "arguments": {"name": "大纲"}}\n</tool_call><|im_end|>\n'
        "<|im_start|>user\n<tool_response>\nMara\n</tool_response><|im_end|>\n"
        "<|im_start|>assistant\n<think>\n\n</think>\n"
    )


def test_without_tools_none_are_mentioned(endpoint):
    assert "tool" not in render(endpoint, QUESTION, tools=[]).lower()


def test_later_system_messages_and_content_parts_are_kept(endpoint):
    parts = {"role": "user", "content": [{"type": "text", "text": "In parts."}]}

    prompt = render(endpoint, QUESTION, {"role": "system", "content": "Now a critic."}, parts)

    assert "Now a critic.<|im_end|>\n<|im_start|>user\nIn parts.<|im_end|>" in prompt


def test_a_streamed_call_arrives_as_a_tool_call(endpoint):
    # Random weights are steered to the tag and then, by never repeating a token, to the line break after it.
    # That sets off llama.cpp's grammar, which does the rest.
    bias = [[TOKENS.index("<tool_call>"), 50], ["\n", 45], [TOKENS.index("<|im_end|>"), 40], ['{}",:', 30]]
    steering = {"logit_bias": bias, "repeat_last_n": 1, "presence_penalty": 40}

    chunks = stream(endpoint, tools=TOOLS, **steering)

    pieces = [
        call["function"] for calls in deltas(chunks, "tool_calls") for call in calls if call["index"] == 0
    ]
    assert pieces[0]["name"] == "read_field"
    assert json.loads("".join(piece.get("arguments", "") for piece in pieces)) == {"name": "大纲"}
    assert not deltas(chunks, "content")


def test_a_schema_constrains_the_answer_after_progress_through_the_prompt(endpoint):
    bias = [[TOKENS.index("<|im_end|>"), 40], ["{}", 30], ['"', 30]]
    response_format = {"type": "json_schema", "json_schema": {"name": "choice", "schema": PARAMETERS}}

    chunks = stream(endpoint, response_format=response_format, logit_bias=bias)

    assert json.loads("".join(deltas(chunks, "content"))) == {"name": "大纲"}
    assert chunks[0]["prompt_progress"]["total"] > 0


def test_a_go_ahead_parts_the_context_from_the_writers_words(endpoint):
    message = {"role": "user", "content": "<context>\n大纲\n</context>\n\n你好"}
    body = {"messages": [message], **agent_options(go_ahead="请说。")}

    prompt = post(endpoint, "/apply-template", body).json()["prompt"]

    assert "</context><|im_end|>\n<|im_start|>assistant\n" in prompt
    assert "请说。<|im_end|>\n<|im_start|>user\n你好<|im_end|>" in prompt
    assert message["content"] in render(endpoint, message)
