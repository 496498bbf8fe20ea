"""Streams from servers that keep to the format of Chat Completions only roughly."""

import json
from dataclasses import replace

import pytest

from cocreate.llm.adapters import completion_stream
from cocreate.llm.errors import ModelError
from cocreate.llm.probe import TOOL
from tests.clients import joined
from tests.providers.dialects.chat_completions import Compatible
from tests.providers.server import Says, sse
from tests.scripted_model import Hold, says

DONE = "data: [DONE]\n\n"
A, B = '{"name": "A"}', '{"name": "B"}'


class Verbatim(Compatible):
    def start(self, reply, request):
        return reply.text


def frame(finish=None, **delta):
    return sse({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})


def call(arguments, name="open_document", **members):
    return {**members, "function": {"name": name, "arguments": arguments}}


@pytest.fixture
def answer_to(serve, ask, settings):
    settings.MODEL_RETRY_SECONDS = []
    server = serve(Verbatim)

    def answer(*frames, guided=False):
        server.will(Says(frames, finish="cut"))
        capabilities = replace(server.model.capabilities, needs_guidance=guided)
        return ask(replace(server.model, capabilities=capabilities), tools=[TOOL], cap=50)

    return answer


@pytest.mark.parametrize(
    "ending",
    [
        [DONE],
        ["data:[DONE]"],
        [frame(""), frame("null"), DONE],
        [frame("stop")],
        *([frame(reason), DONE] for reason in ("STOP", "eos", "eos_token", "end_turn", "stop_sequence")),
    ],
)
def test_a_whole_answer_is_taken(answer_to, ending):
    assert answer_to(frame(content="The moon."), *ending).content == "The moon."


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ([], "broke off"),
        ([frame(content="data: [DONE]")], "broke off"),
        *(([frame(reason), DONE], "output limit") for reason in ("model_length", "MAX_TOKENS")),
        *(([frame(reason), DONE], f"broke off.*{reason}") for reason in ("repetition", "abort", "novel")),
        ([frame("content_filter: PROHIBITED_CONTENT"), DONE], "content filter"),
        ([frame(refusal="No."), frame("stop"), DONE], "content filter"),
        ([frame("length"), frame("stop"), DONE], "output limit"),
        ([sse({"choices": [{"finish_reason": "length"}]}), DONE], "output limit"),
        (
            [sse({"choices": [{"finish_reason": "stop", "native_finish_reason": "MAX_TOKENS"}]})],
            "output limit",
        ),
        (
            [sse({"choices": [{"finish_reason": "stop", "native_finish_reason": "repetition"}]})],
            "broke off.*repetition",
        ),
        ([sse({"usage": {"prompt_tokens": 9, "completion_tokens": 50}}), DONE], "output limit"),
        ([frame(content="on and " * 50), DONE], "output limit"),
        ([frame(tool_calls=[call(A[:5], index=0)]), DONE], "broke off"),
        ([sse({"object": "error", "message": "Out of memory."}), DONE], "Out of memory"),
        ([sse({"detail": "Out of memory."}, "error"), DONE], "Out of memory"),
        (['error: {"message": "Out of memory."}\n\n', DONE], "Out of memory"),
        ([sse({"error": {"message": "<400> InvalidParameter"}}), DONE], "HTTP 400.*InvalidParameter"),
    ],
)
def test_any_other_ending_is_an_error(answer_to, ending, cause):
    with pytest.raises(ModelError, match=cause):
        answer_to(frame(content="The mo"), *ending)


def test_an_empty_stream_is_no_answer(answer_to):
    with pytest.raises(ModelError, match="broke off"):
        answer_to(frame(role="assistant"), DONE)


@pytest.mark.parametrize(
    "frames",
    [
        [[call(A, id="a"), call(B, id="b")]],
        [[call(A)], [call(B)]],
        [[call(A, id="a")], [call(B, id="a")]],
        [[call(A, index=0)], [call(B, index=0)]],
        [[call(json.loads(A))], [call(json.loads(B))]],
        [[call("")], [call(A[:5], None)], [call(A[5:], None)], [call("")], [call(B, None)]],
        [[call(A[:5], id="a"), call(B[:5], id="b")], [call(A[5:], None, id="a"), call(B[5:], None, id="b")]],
        [[call(A[:5], id="a")], [call(A[5:], id="a")], [call(A, id="a")], [call(B, id="b")]],
        [[{"index": 0, "id": "a"}], [call("{}", index=0)], [call(A, None, index=0)], [call(B, index=1)]],
    ],
)
def test_tool_calls_are_told_apart_whatever_is_missing(answer_to, frames):
    made = answer_to(*(frame(tool_calls=each) for each in frames), DONE).tool_calls
    assert [(each["name"], json.dumps(each["args"])) for each in made] == [
        ("open_document", A),
        ("open_document", B),
    ]
    assert made[0]["id"] != made[1]["id"]


@pytest.mark.parametrize("guided", [False, True])
def test_a_closing_tag_that_is_spoken_of_stays_with_all_before_it(answer_to, guided):
    for text in (
        "It starts right after the </think> marker, on a new line.",
        "Look for </think>, then read on.",
        'Look for "</think>" or (</think>) or **</think>**.',
        "After </think> Qwen answers.",
        "Two tags matter. </think> is the second.",
        "Two tags matter:\n</think> ends the reasoning.",
        "The tag is </think>\n\nThe answer follows it.",
        "答案在</think>标签之后。",
        "答案在 </think> 之后。",
        "用</think>API来结束",
        "Parsers split on the tag\n</think>\nand keep the rest.",
        "Like this:\n\n    </think>\n\nSee?",
    ):
        pieces = [frame(content=text[at : at + 6]) for at in range(0, len(text), 6)]
        assert answer_to(*pieces, frame("stop"), guided=guided).content == text


@pytest.mark.parametrize(
    ("thought", "text"),
    [
        ("A plan.", "the text."),
        ("A plan", '{"kind": "rule"}'),
        ("想好了。", "正文。"),
        ("I must end with </think> soon.\n", "\n\nText."),
    ],
)
def test_a_closing_tag_between_two_texts_ends_reasoning(answer_to, thought, text):
    reply = answer_to(frame(content=f"{thought}</think>{text}"), frame("stop"))
    assert (reply.additional_kwargs["thought"], reply.content) == (thought, text.strip())


def test_a_call_without_an_index_edits_and_a_cut_off_rewrite_does_not(project, model):
    document = project.add_document("Draft", "The fair opens at nine.")
    edit = {"name": "Draft", "edits": [{"find": "nine", "replace": "ten"}], "apply": True}
    model.will(says({"tool_calls": [call(json.dumps(edit), "edit_field", id="c1")]}, finish="tool_calls"))
    model.will(says("Changed.", DONE.encode(), finish=None), says("The fair, and", finish="model_length"))
    assert project.chat("Change nine to ten.", document_id=document["id"])["reply"] == "Changed."
    assert project.chat("Livelier.", document_id=document["id"], next="rewriteArtifact")["status"] == "error"
    assert project.texts() == {"Draft": "The fair opens at ten."}


@pytest.mark.parametrize("ending", [[frame("stop", content="!")], [frame(content="!"), DONE]])
def test_among_many_streams_words_are_joined_and_nothing_else_is_lost(answer_to, monkeypatch, ending):
    monkeypatch.setattr(completion_stream, "MANY_STREAMS", 1)
    monkeypatch.setattr(completion_stream, "BURST_SECONDS", 0.01)
    words = [frame(role="assistant", content=f"{number} ") for number in range(9)]
    between = frame(content="and ", reasoning_content="Hm.", tool_calls=[call(A, index=0, id="a")])
    answer = answer_to(*words, between, *words, *ending)
    assert answer.content == "0 1 2 3 4 5 6 7 8 and 0 1 2 3 4 5 6 7 8 !"
    assert (answer.additional_kwargs["thought"], answer.tool_calls[0]["args"]) == ("Hm.", {"name": "A"})


def test_among_many_streams_no_word_waits_out_a_pause_or_is_lost_to_an_error(project, model, monkeypatch):
    monkeypatch.setattr(completion_stream, "MANY_STREAMS", 1)
    error = sse({"error": {"message": "Out of memory."}}).encode()
    model.will(says("One ", "two ", hold := Hold(), "three ", "four", error))
    with project.stream("Count") as events:
        seen = []
        while joined(seen).split() != ["One", "two"]:
            seen.append(next(events))
        hold.release()
        assert list(events)[-1]["status"] == "error"
    assert project.messages()[-1] == ("assistant", "One two three four")
