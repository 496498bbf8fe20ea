import pytest

from cocreate.llm.small_model.stray_calls import StrayCallFilter

CALL = '{"name": "read_field", "arguments": {"name": "大纲"}}'


def streamed(text, tools=("read_field",)):
    stray = StrayCallFilter(tools)
    shown = "".join(map(stray.feed, text))
    rest, calls = stray.rest()
    return shown + rest, [call["arguments"] for call in calls]


@pytest.mark.parametrize(
    "form", ["<tool_call>%s</tool_call>", "</think>\n%s", "%s", "%s\nDone.", "</tool_call>\n%s\n</tool_call>"]
)
@pytest.mark.parametrize("call", [CALL, CALL.replace("{", "{\n  ")])
def test_a_call_out_of_form_is_made_and_not_shown(form, call):
    assert streamed(form % call) == ("", [{"name": "大纲"}])


def test_words_before_a_call_are_shown():
    assert streamed(f"One moment.<tool_call>{CALL}") == ("One moment.", [{"name": "大纲"}])


@pytest.mark.parametrize("text", ['Use {"name": "Ada"} here.', "a < b", "Ends with <", "{x}", CALL[:-5]])
def test_other_text_passes_whole(text):
    assert streamed(text) == (text, [])


def test_without_tools_nothing_is_a_call():
    assert streamed(CALL, tools=()) == (CALL, [])
