"""A turn on the built-in model's path, with the scripted server in llama.cpp's place."""

from dataclasses import replace

import pytest

from agents.small_model.steering import CHINESE, ENGLISH, PROSE, _asked_for
from cocreate.llm.builtin import shared_engine
from cocreate.llm.request import Progress
from tests.scripted_model import text_of


@pytest.fixture(autouse=True)
def builtin(model, configure, monkeypatch):
    async def when_ready(chosen, on_progress):
        return replace(chosen, base_url=model.url)

    configure(cocreate_model="builtin")
    monkeypatch.setattr(shared_engine, "when_ready", when_ready)


@pytest.mark.parametrize(
    ("message", "label", "go_ahead"),
    [("Be brief.", "tell", "Go ahead."), ("少用成语。", "告知", "好的。请说。")],
)
def test_talk_is_parted_from_the_context_and_reflection_keeps_to_its_own_slot(
    project, model, message, label, go_ahead
):
    model.will(label, "Noted.")
    project.chat(message)
    project.memories()
    reply = model.requests[1]
    assert (reply["chat_template_kwargs"]["go_ahead"], reply["id_slot"], reply["grammar"]) == (
        go_ahead,
        0,
        PROSE,
    )
    assert model.background_requests[0]["id_slot"] == 1


def test_a_first_turn_shows_what_the_model_is_busy_with_until_it_is_ready(project, model, monkeypatch):
    waits = [Progress("Warming up the built-in model", 0.5)]

    async def when_ready(chosen, on_progress):
        while waits:
            on_progress(waits.pop())
        return replace(chosen, base_url=model.url)

    monkeypatch.setattr(shared_engine, "when_ready", when_ready)
    model.will("ask", "Fine.")
    with project.stream("How are you?") as events:
        shown = [event["text"] for event in events if event["type"] == "progress"]
    assert "Warming up the built-in model" in shown


def test_a_swap_of_words_is_made_to_begin_as_a_small_edit(project, model):
    project.add_document("Doc", "On 3 May.")
    call = '{"name": "edit_field", "arguments": {"apply": true, "name": "Doc", "edits": [{"find": "3", "replace": "4"}]}}'
    model.will("edit", call, "Changed.")
    assert project.chat("Change 3 May to 4 May")["reply"] == "Changed."
    assert ("edit_field" in model.requests[1]["grammar"], project.texts()["Doc"]) == (True, "On 4 May.")


@pytest.mark.parametrize("message", ["Good, let's move on to the next phase.", "好，进入下一阶段"])
def test_a_request_that_can_mean_only_one_tool_gets_that_tool(api, model, message):
    model.will('{"name": "advance_to_phase", "arguments": {}}', "Done.", "ask", "Research.")
    course = api.project(template="course")
    assert [card["status"] for card in course.cards(message)] == ["success"]
    course.chat("What happens when we move on to the next phase?")
    assert ["advance_to_phase" in each.get("grammar", "") for each in model.requests] == [
        True,
        False,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("message", "tool"),
    [
        ("Make a persona of a nurse.", "manage_persona"),
        ("Make it more personal.", None),
        ("把大纲拆成多篇文档", "manage_structure"),
        ("把这一段拆成两段", None),
        ("Rename Ann to Eve in the whole book.", "replace_text"),
        ("把全书的林夕改成林晚", "replace_text"),
        ("Change the spelling to British throughout.", None),
        ("Rename this document to Notes.", None),
    ],
)
def test_an_edit_that_sounds_like_a_request_for_a_tool_is_not_taken_for_one(message, tool):
    assert (_asked_for(message) or [None])[0] == tool


@pytest.mark.parametrize(
    ("message", "wording"), [("I'd like to make a course on bread.", ENGLISH), ("我想做一门面包课", CHINESE)]
)
def test_a_plan_that_opens_a_phased_project_is_met_with_three_questions(api, model, message, wording):
    project = api.project(template="course")
    model.will("For whom?", *[wording.talk[0], "What else?"] * 3)
    assert project.chat(message)["reply"] == "For whom?"
    for _ in range(3):
        project.chat(message)
    assert [each["grammar"] for each in model.requests[::2]] == [*[wording.question] * 3, PROSE]


def test_a_chinese_question_is_preceded_by_the_newest_memories(project, model):
    project.remember("读者是退休教师。")
    model.will("提问", "好。")
    project.chat("读者是谁？", mode="critic")
    assert "- 读者是退休教师。\n）\n\n读者是谁？" in model.requests[1]["messages"][-1]["content"]


def test_a_passage_is_shown_alone_and_an_echo_at_the_cursor_is_dropped(project, model):
    document = project.add_document("Doc", "Bring a jar. Class is on Monday.")
    model.will("We meet on Monday.", "Done.", "Bring a jar. Wash it first.", "Done.")
    project.chat("Reword it", document_id=document["id"], selection={"start": 13, "end": 32})
    assert "jar" not in text_of(model.requests[0])
    project.chat(document_id=document["id"], selection={"start": 12, "end": 12})
    assert project.texts()["Doc"] == "Bring a jar. Wash it first. We meet on Monday."


def test_a_document_with_a_brief_is_written_from_the_writers_words_alone(project, model):
    first, second = (project.add_document(name, brief="A lesson.") for name in ("One", "Two"))
    model.will("tell", "How long is it?", "Text.", "I have written it.", "More text.", "Done.")
    project.chat("It is for nurses.")
    project.chat("Make this one a poem.", document_id=first["id"], next="generateArtifact")
    project.chat(document_id=second["id"], next="generateArtifact")
    prompt = text_of(model.requests[-2])
    assert "Documents:" not in prompt
    assert "Do not copy its lines" in prompt
    assert [words in prompt for words in ("for nurses", "How long", "this one a poem", "I have written")] == [
        True,
        False,
        False,
        False,
    ]


def test_a_request_to_write_ends_with_the_newest_memories(project, model):
    project.remember("Never use commas.")
    model.will("Hello.", "Done.")
    project.chat(next="generateArtifact")
    assert model.requests[0]["messages"][-1]["content"].endswith("- Never use commas.")
