"""Several conversations, their settings, and taking a turn again."""

import pytest

from tests.clients import joined, until
from tests.scripted_model import Hold, calls, fails, notes, says, text_of


def resend(project, **fields):
    mine = [each for each in project.api.items(f"{project.path}/messages") if each["role"] == "user"]
    return project.api.ok("POST", f"/messages/{mine[-1]['id']}/resend", stream=False, **fields)


def test_conversations_are_started_listed_searched_renamed_exported_and_deleted(project, model, api):
    listing = f"{project.path}/conversations"
    model.will("九十九元。", "Hello.", "Again.")
    project.chat("课程定价多少？")
    first = project.conversation()
    second = api.ok("POST", listing)
    assert api.ok("POST", listing)["id"] == second["id"]
    project.chat("Hi")
    assert "定价" not in text_of(model.requests[1])
    assert [each["id"] for each in api.items(listing)] == [second["id"], first["id"]]
    assert [each["id"] for each in api.items(f"{listing}?q=九十九")] == [first["id"]]

    api.ok("PATCH", f"/conversations/{first['id']}", title="定价 *1*", current=True)
    project.chat("Once more")
    assert len(project.messages()) == 4
    export = api.get(f"/conversations/{first['id']}/export")
    assert export.text.startswith(
        "# 定价 \\*1\\*\n\n## You\n\n课程定价多少？\n\n## Assistant\n\n九十九元。\n"
    )
    assert "%E5%AE%9A%E4%BB%B7" in export.headers["Content-Disposition"]
    api.ok("DELETE", f"/conversations/{first['id']}")
    assert (project.messages(), len(api.items(listing))) == ([], 1)


def test_a_conversation_that_is_answering_can_be_left_but_not_deleted(project, model, api):
    model.will(says(hold := Hold(), "Late."), "Quick.")
    with project.stream("Slow") as events:
        hold.wait()
        slow = project.conversation()["id"]
        assert "still answering" in api.refusal("DELETE", f"/conversations/{slow}")
        api.ok("POST", f"{project.path}/conversations")
        assert project.chat("Fast")["reply"] == "Quick."
        hold.release()
        assert joined(events) == "Late."


def test_a_regenerated_reply_stays_viewable_but_is_in_no_later_prompt(project, model, api):
    model.will(
        "Call it Zephyr.",
        "Call it Boreas.",
        "Call it Notus.",
        "Good.",
        calls("read_mode_history", mode_name="assistant"),
        "Read.",
    )
    project.chat("Name my boat")
    resend(project)
    resend(project)
    project.chat("Thanks")
    project.chat("What did we say?", mode="critic")
    project.memories()
    later = "".join(map(text_of, model.requests[1:] + model.background_requests[-2:]))
    assert ("Notus" in later, "Zephyr" in later, "Boreas" in later) == (True, False, False)
    assert [text for role, text in project.messages()] == [
        "Name my boat",
        "Call it Notus.",
        "Thanks",
        "Good.",
    ]
    everything = api.items(f"/conversations/{project.conversation()['id']}/messages?replaced=true")
    assert [
        each["content"] for each in everything if each["replaced_by_id"] and each["role"] == "assistant"
    ] == ["Call it Zephyr.", "Call it Boreas."]
    assert "No such" in api.refusal("POST", f"/messages/{everything[0]['id']}/resend")


def test_editing_the_last_message_undoes_what_was_remembered_from_it(project, model):
    model.will("Noted.", "Noted.")
    model.will_reflect(notes("Readers are students."))
    project.chat("Readers are students.")
    assert project.memories() == ["Readers are students."]
    model.will_reflect(notes("Readers are teachers."))
    resend(project, message="Readers are teachers.")
    assert "students" not in text_of(model.requests[-1])
    assert project.memories() == ["Readers are teachers."]


def test_regenerating_keeps_what_the_writer_said_even_if_reflection_was_under_way(project, model):
    model.will("Noted.", "Got it.")
    fact = notes("Readers are students.")
    model.will_reflect(says(hold := Hold(), *fact.pieces), fact)
    project.chat("Readers are students.")
    hold.wait()
    resend(project)
    hold.release()
    assert project.memories() == ["Readers are students."]


def test_regenerating_takes_back_the_turns_writing_unless_the_writer_has_edited_it(project, model, api):
    document = project.add_document("Note", "Keep this. Dull words.")
    model.will("First try.", "Done.", "Second try.", "Done.")
    project.chat("Livelier", document_id=document["id"], selection={"start": 11, "end": 22})
    resend(project)
    assert project.texts() == {"Note": "Keep this. Second try."}
    assert "First try" not in text_of(model.requests[2])
    assert len(project.versions(document)) == 4

    blank = project.add_document("Blank")
    model.will("Theirs.", "Done.")
    project.chat(document_id=blank["id"], next="generateArtifact")
    project.save(blank, "Theirs. Mine.")
    with pytest.raises(AssertionError, match="already has text"):
        resend(project)
    assert (project.texts()["Blank"], project.messages()[-1]) == ("Theirs. Mine.", ("assistant", "Done."))


def test_regenerating_goes_back_to_the_earlier_phase_unless_the_writer_has_moved_on(project, model, api):
    _, second, _, last = (api.ok("POST", f"{project.path}/phases", name=name)["id"] for name in "ABCD")
    model.will(*[calls("advance_to_phase"), "Done."] * 2, "Stay.")
    project.chat("Next")
    resend(project)
    assert api.ok("GET", project.path)["current_phase_id"] == second
    api.ok("POST", f"{project.path}/advance", phase_id=last)
    resend(project)
    assert api.ok("GET", project.path)["current_phase_id"] == last


def test_the_model_and_its_settings_are_chosen_per_conversation_or_mode(project, model, api, configure):
    configure(cocreate_small_model="openai:tiny")
    assert [each["name"] for each in api.items("/models")] == ["openai:scripted", "openai:tiny"]
    assert "openai:tiny" in api.refusal("POST", f"{project.path}/conversations", model="openai:dear")
    conversation = api.ok(
        "POST", f"{project.path}/conversations", model="openai:tiny", temperature=0, output_limit=300
    )
    api.ok("POST", "/modes", name="thrifty", model="openai:tiny")
    model.will("One.", "Two.", "Three.")
    project.chat("Hi")
    api.ok("PATCH", f"/conversations/{conversation['id']}", model=None, temperature=None, output_limit=None)
    project.chat("Hi")
    project.chat("Hi", mode="thrifty")
    sent = [(each["model"], each.get("temperature"), each["max_tokens"]) for each in model.requests]
    assert sent == [("tiny", 0, 300), ("scripted", None, 4096), ("tiny", None, 4096)]


def test_reasoning_streams_apart_and_reaches_neither_a_document_nor_a_later_prompt(project, model, api):
    model.will(
        says({"reasoning_content": "Let me "}, {"reasoning_content": "ponder."}, "Yes."),
        "<think>Ponder more.</think>Text.",
        "Done.",
    )
    events = project.events("Well?")
    assert (joined(events, "reasoning"), joined(events)) == ("Let me ponder.", "Yes.")
    assert api.items(f"{project.path}/messages")[-1]["reasoning"] == "Let me ponder."
    assert project.chat("A note", next="generateArtifact")["documents"][0]["text"] == "Text."
    assert "ponder" not in str(model.requests).lower()


def test_a_server_without_tools_can_chat_write_and_run_actions(project, model):
    model.will(
        fails(400, "This model does not support tools"),
        "Hello.",
        "Some text.",
        "Done.",
        "Text.",
        "Done.",
        "Bye.",
    )
    assert project.chat("Hi")["reply"] == "Hello."
    [document] = project.chat("A note", next="generateArtifact")["documents"]
    assert project.chat(document_id=document["id"], artifactLength="short")["documents"][0]["text"] == "Text."
    assert project.chat("Thanks")["reply"] == "Bye."
    assert not any("tools" in each or "tool_calls" in str(each) for each in model.requests[1:])


def test_usage_is_counted_per_reply_and_per_project(project, model, api):
    model.will(calls("search_fields", query="x"), "Nothing.")
    reply = project.chat("Look")["usage"]
    project.memories()
    until(lambda: project.conversation()["title"])
    whole = api.ok("GET", f"{project.path}/usage")
    assert 0 < reply["output_tokens"] < reply["input_tokens"] < whole["input_tokens"]
    assert api.ok("GET", f"{api.project().path}/usage")["input_tokens"] == 0
