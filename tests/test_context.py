"""What goes into a prompt, and that it fits."""

import json

import pytest

from agents.graph.nodes.jobs import clean_state
from agents.graph.state import DEFAULT_INPUTS
from cocreate.projects.models import Project
from modes.models import AgentMode
from tests.bench.stock import add_memories
from tests.scripted_model import calls, text_of


@pytest.fixture
def small_window(model, configure):
    configure(cocreate_context_window=8192)


def fits(request):
    """By a count of its own: a token for each Chinese character, and for three of any other."""
    text = json.dumps([request["messages"], request.get("tools")], ensure_ascii=False)
    return (
        sum(1 / 3 if character.isascii() else 1 for character in text) + request["max_tokens"] <= 8192 + 200
    )


def test_only_the_newest_message_carries_the_documents_so_the_prefix_repeats(project, model):
    document = project.add_document("Plan", "First text")
    project.add_document("第一章", "很久以前")
    model.will("One.", "Two.", "Three.")
    project.chat("Hi", document_id=document["id"])
    project.api.ok("PUT", f"/documents/{document['id']}", text="Second text", base_revision=1)
    project.chat("看看@第一章好吗", document_id=document["id"])
    project.chat("Bye")
    _, second, third = (request["messages"] for request in model.requests)
    assert "First text" not in str(second)
    assert '<document name="Plan">\nSecond text' in second[-1]["content"]
    assert '<document name="第一章">\n很久以前' in second[-1]["content"]
    assert third[:3] == second[:3]


def test_a_mode_without_a_prompt_gets_the_default_identity(project, model):
    AgentMode.objects.filter(name="critic").update(system_prompt=" ")
    model.will("Hm.")
    project.chat("Hi", mode="critic")
    assert "You are the writer's partner" in text_of(model.requests[0])


def test_a_long_chinese_project_fits_a_small_window(project, writer, model, small_window):
    document = project.add_document("长文", "".join(f"# 第{n}章\n{'春江花月夜' * 200}\n" for n in range(30)))
    add_memories(Project.objects.get(), writer, [f"第{n}条：{'要写得简洁明了' * 8}" for n in range(60)])
    for number in range(8):
        model.will(
            calls("read_field", name="长文", page=1), calls("read_field", name="长文", page=2), "好" * 300
        )
        assert project.chat(f"问题{number}" + "请" * 300, document_id=document["id"])["status"] == "success"
    project.memories()
    assert all(map(fits, model.requests + model.background_requests))
    last = text_of(model.requests[-3])
    assert "问题0" not in last
    assert all(words in last for words in ("问题7", "第59条", "read_field gives the rest"))


def test_old_turns_are_dropped_in_steps_and_not_one_by_one(project, model, small_window):
    for number in range(30):
        model.will("Fine. " * 60)
        project.chat(f"Turn {number}. " + "word " * 60)
    starts = [request["messages"][1]["content"][:8] for request in model.requests[1:]]
    assert 1 < len(set(starts)) <= 4


def test_a_message_past_the_window_is_refused_and_the_next_turn_works(project, model, small_window):
    assert "context window of 8192" in project.chat("字" * 9000)["error"]
    model.will("Yes.")
    assert project.chat("Shorter?")["reply"] == "Yes."


def test_clean_state_resets_every_input():
    assert clean_state({"next": "rewriteArtifact", "language": "french"}) == DEFAULT_INPUTS
    assert set(DEFAULT_INPUTS.values()) == {None}


def test_the_reader_learns_of_the_audience_whatever_its_document_is_called(project, model):
    project.add_document("Zielgruppe", "Pflegekräfte im Nachtdienst. " * 5 + "Sie haben keine Waage.")
    project.add_document("想定する人", "夜勤の看護師。" * 20 + "はかりを持っていない。")
    model.will("Ich bin Pflegerin.", "Gut.")
    for mode in ("reader", "critic"):
        project.chat("Wer bist du?", mode=mode)
    shown = [["keine Waage" in each, "はかり" in each] for each in map(text_of, model.requests)]
    assert shown == [[True, True], [False, False]]
