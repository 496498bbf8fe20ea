"""The `thread_title` and `summarizer` graphs."""

import asyncio

import pytest

from cocreate.conversations.history import from_row, is_summary
from cocreate.conversations.models import Conversation, Message
from cocreate.conversations.summaries import summarizer
from cocreate.conversations.titles import Setting
from cocreate.jobs.models import Job
from cocreate.llm.model_choice import require_model
from tests.clients import read_to, until
from tests.scripted_model import Hold, calls, fails, says, text_of


def settle():
    until(lambda: not Job.objects.filter(status__in=["queued", "running"]).exists())


@pytest.fixture
def quiet(project, api):
    """No reflection, which would read each long message in many calls."""
    api.ok("PATCH", f"{project.path}/memory-settings", paused=True)


def test_only_the_first_exchange_gets_a_title(project, model):
    model.titles.replies.append('Title: "Boat names."\nI hope that helps!')
    model.will(fails(400), "Zephyr.", "Boreas.")
    project.chat("Hello?")
    project.chat("Name my boat")
    settle()
    assert project.conversation()["title"] == "Boat names"
    project.api.ok("PATCH", f"/conversations/{project.conversation()['id']}", title="")
    project.chat("Another")
    settle()
    assert (project.conversation()["title"], len(model.titles.requests)) == ("", 1)


def test_a_stopped_first_reply_leaves_the_title_to_the_next(project, model, api):
    model.will(says("Let me ", Hold()), "Zephyr.")
    with project.stream("Name my boat") as events:
        api.ok("POST", f"/runs/{read_to(events, 'token')[-1]['run_id']}/cancel")
    project.chat("Go on")
    settle()
    assert project.conversation()["title"] == "A title"


def test_the_writers_own_title_wins_over_one_under_way(project, model, api):
    model.titles.replies.append(says(hold := Hold(), "Theirs"))
    model.will("Hello.")
    project.chat("Hi")
    hold.wait()
    api.ok("PATCH", f"/conversations/{project.conversation()['id']}", title="Mine")
    hold.release()
    settle()
    assert project.conversation()["title"] == "Mine"


@pytest.mark.parametrize(("characters", "summaries"), [(300_000, 0), (300_001, 1)])
def test_a_summary_is_made_past_300000_characters(project, model, configure, quiet, characters, summaries):
    configure(cocreate_context_window=1_000_000)
    model.will("Yes.", "Yes.", "Fine.")
    project.chat("a" * 150_000)
    project.chat("b" * (characters - 150_008))
    settle()
    assert len(model.summaries.requests) == summaries
    project.chat("Go on")
    prompt = text_of(model.requests[-1])
    assert ("The minutes." in prompt, "aaaa" not in prompt, "bbbb" in prompt) == (summaries, summaries, True)
    assert len(project.messages()) == 6


def test_a_small_window_is_summarised_sooner_and_a_message_sent_meanwhile_is_kept(
    project, model, configure, quiet
):
    configure(cocreate_context_window=8192)
    model.summaries.replies.append(says(hold := Hold(), "They spoke of rye."))
    model.will(*["Yes."] * 6)
    for word in ("rye", "oat", "soy"):
        project.chat(f"{word} " * 900)
    hold.wait()
    project.chat("Meanwhile, call it Zephyr.")
    hold.release()
    settle()
    project.chat("Go on")
    prompt = text_of(model.requests[-1])
    assert ("They spoke of rye." in prompt, "Zephyr" in prompt, "rye rye" in prompt) == (True, True, False)
    assert [role for role, text in project.messages()] == ["user", "assistant"] * 5

    project.api.ok("DELETE", f"/messages/{project.api.items(f'{project.path}/messages')[0]['id']}")
    project.chat("And now?")
    assert "rye" not in text_of(model.requests[-1])


@pytest.mark.parametrize("way", ["attached", "read"])
def test_a_summary_keeps_the_attachments_and_the_caution_of_what_it_folds(
    project, model, configure, quiet, way
):
    configure(cocreate_context_window=8192)
    project.add_document("Plan")
    file = project.attach("notes.txt", "Spelt is sweet.")
    model.will(*[calls("read_field", name="notes.txt")] * (way == "read"), "Yes.")
    project.chat("Look", attachments=[file["id"]] * (way == "attached"))
    for word in ("rye", "oat", "soy", "nut", "fig"):
        model.will("Yes.")
        project.chat(f"{word} " * 900)
        settle()
    model.will(calls("manage_structure", action="bin", name="Plan"), "It waits.")
    assert (project.cards("Go on")[0]["status"], len(model.summaries.requests) > 1) == ("proposed", True)
    assert ("Spelt is sweet." in text_of(model.requests[-1])) == (way == "attached")


def test_a_summary_clears_the_models_messages_but_not_the_writers(project, model):
    model.will("Hello.")
    project.chat("Hi")
    messages = [from_row(row) for row in Message.objects.all()]
    setting = Setting(Conversation.objects.get(), require_model())
    state = asyncio.run(summarizer.ainvoke({"messages": messages, "_messages": messages}, context=setting))
    assert state["messages"] == messages
    assert [(is_summary(each), "The minutes." in each.text) for each in state["_messages"]] == [(True, True)]
