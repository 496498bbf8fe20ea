"""A small model behind a server that is not llama.cpp."""

import pytest

from agents.small_model.draft_checks import allowing
from agents.writing.write_request import WriteRequest
from tests.clients import until
from tests.scripted_model import calls, says, text_of
from tests.test_drafts import ESSAY, JAPANESE, offer, rewrite

# `key` is the scripted server's own note.
STANDARD = {"model", "messages", "stream", "stream_options", "max_tokens", "tools", "temperature", "key"}


@pytest.fixture(autouse=True)
def guided(model, configure):
    configure(cocreate_model_needs_guidance=True)
    yield
    assert {member for request in model.requests for member in request} <= STANDARD
    assert model.verdicts.requests == []


def tools_of(request):
    return [tool["function"]["name"] for tool in request.get("tools", [])]


def test_talk_is_offered_no_tool_and_a_request_to_write_only_that_one(project, model):
    stray = '<tool_call>{"name": "generate_field_content", "arguments": {"name": "Ode", "instruction": "x"}}'
    model.will("Tell.", "Noted.", says("write: it asks", finish="length"), stray, "O rye.", "Done.")
    project.chat("Be brief.")
    project.chat("An ode to rye, please")
    assert (tools_of(model.requests[1]), tools_of(model.requests[3])) == ([], ["generate_field_content"])
    assert "confirm that in one sentence" in text_of(model.requests[1])
    assert "Instruction: x\nAn ode to rye, please" in text_of(model.requests[4])
    assert project.texts() == {"Ode": "O rye."}


def test_an_answer_that_is_no_label_leaves_every_tool_on_offer(project, model):
    project.add_document("Doc", "Text.")
    model.will("Sure, here", calls("read_field", name="Doc"), "Read.")
    assert project.chat("Look at Doc")["reply"] == "Read."
    assert len(tools_of(model.requests[1])) == len(tools_of(model.requests[2])) > 10


@pytest.mark.parametrize(("mode", "is_reminded"), [("critic", True), ("assistant", False)])
def test_the_critic_gets_the_memories_again_beside_the_message(project, model, mode, is_reminded):
    project.remember("The readers are engineers.")
    model.will("ask", "Engineers.")
    project.chat("Who are my readers?", mode=mode)
    system, *_, asked = model.requests[-1]["messages"]
    assert "are engineers" in system["content"]
    assert ("are engineers" in asked["content"]) == is_reminded


def test_a_plan_opens_an_interview(api, model):
    model.will("For whom?")
    assert api.project(template="course").chat("I want to make a course on bread.")["reply"] == "For whom?"
    assert (tools_of(model.requests[0]), "next question" in text_of(model.requests[0])) == ([], True)


@pytest.mark.parametrize(
    ("text", "is_chinese"), [("这句话很重要。", True), (JAPANESE, False)], ids=["zh", "ja"]
)
def test_only_chinese_gets_the_hints_to_write_chinese(project, model, text, is_chinese):
    model.will(f"{text}!", "Done.")
    rewrite(project, project.add_document("Essay", text), text[:20])
    task, title = text_of(model.requests[0]), text_of(until(lambda: model.titles.requests)[0])
    assert ["in Chinese" in task, "请用中文" in task, "中文标题" in title] == [is_chinese] * 3


@pytest.mark.parametrize(
    ("message", "output", "hold"),
    [
        ("Warmer", " ", "empty"),
        ("Warmer", f"{ESSAY}\n</before>", "echo"),
        ("Warmer", "I cannot help with that.", "shrunk"),
        ("Make it shorter", ESSAY[:600] + "\n\n[rest unchanged]", "shrunk"),
        ("写得更热情一些", "这句话对文章很重要。" * 20, "language"),
        ("Make it shorter", "I'm sorry, I can't help with that. " * 4, "shrunk"),
        ("Polish it, don't cut anything", ESSAY[:200], "shrunk"),
        ("润色一下，不要删内容", ESSAY[:200], "shrunk"),
        ("Make it shorter", ESSAY[:199].strip(), None),
        ("Warmer", "Это предложение важно для эссе. " * 20, "language"),
        ("翻译成中文", "这句话对文章很重要。" * 20, None),
    ],
    ids=range(11),
)
def test_a_rewrite_that_was_not_asked_for_is_offered_instead_of_applied(
    project, model, message, output, hold
):
    document = project.add_document("Essay", ESSAY.strip())
    model.will(output, "Done.")
    assert rewrite(project, document, message)["reply"] == ("" if hold else "Done.")
    assert project.texts()["Essay"] == (ESSAY.strip() if hold else output)
    if hold:
        assert offer(project, document)["hold"] == hold
        project.api.ok("DELETE", f"/drafts/{offer(project, document)['id']}")
    assert project.page(document)["drafts"] == []


@pytest.mark.parametrize(
    ("wish", "shrinks", "translates"),
    [
        ("Not bad! Now shorten it", True, False),
        ("特别是开头要精简", True, False),
        ("别删内容", False, False),
        ("Make it a brief outline", True, False),
        ("Follow the brief and the outline", False, False),
        ("按大纲重写", False, False),
        ("改成中文大纲", True, True),
        ("修改文中语病，润色其中文字", False, False),
    ],
    ids=range(8),
)
def test_only_a_real_wish_for_less_or_for_another_language_lifts_the_guard(wish, shrinks, translates):
    order = allowing(WriteRequest(""), wish)
    assert (order.may_shrink, order.may_change_language) == (shrinks, translates)
