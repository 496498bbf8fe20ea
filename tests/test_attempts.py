"""Editing an earlier message, and going back and forth between the attempts."""

from cocreate.conversations.actions import add_messages
from cocreate.conversations.models import Message
from tests.scripted_model import calls, fails, notes, replaces, text_of


def asked(project):
    return [each["id"] for each in project.api.items(f"{project.path}/messages") if each["role"] == "user"]


def edit(project, message_id, text):
    return project.api.ok("POST", f"/messages/{message_id}/resend", message=text, stream=False)


def choose(project, message_id):
    project.api.ok("POST", f"/messages/{message_id}/choose")
    return state(project)


def state(project):
    project.settle()
    return project.messages(), project.texts(), project.memories()


def rewords(old, new, name="Story"):
    return calls("edit_field", name=name, edits=[{"find": old, "replace": new}], apply=True), "Done."


def three_turns(project, model):
    project.add_document("Story", "It is fine.")
    model.will("Hello.", *rewords("fine", "grim"), *rewords("grim", "grim and wet"))
    project.chat("Hi")
    for message, reflection in [("Darker", notes("Be dark.")), ("Rainier", replaces("Be dark.", "Be wet."))]:
        project.settle()
        model.will_reflect(reflection)
        project.chat(message)
    return state(project)


def test_each_attempt_has_its_own_later_turns_writing_and_memories(project, model):
    original = three_turns(project, model)
    _, darker, rainier = asked(project)
    model.will(*rewords("fine", "sunny"), "Bye.")
    model.will_reflect(notes("Be light."))
    seen = len(model.requests), len(model.background_requests)
    edit(project, darker, "Lighter")
    project.settle()
    project.chat("Thanks")
    edited, lighter = state(project), asked(project)[1]
    assert edited[1:] == ({"Story": "It is sunny."}, ["Be light."])
    prompts = "".join(map(text_of, model.requests[seen[0] :]))
    assert "Hello." in prompts and not any(
        each in prompts for each in ("Darker", "Rainier", "grim", "Be wet")
    )
    assert [each["id"] for each in project.api.items(f"/messages/{lighter}/attempts")] == [darker, lighter]
    assert "Choose that attempt first" in project.api.refusal("POST", f"/messages/{rainier}/choose")

    reflections = len(model.background_requests)
    for _ in range(2):
        assert choose(project, darker) == original
        assert choose(project, lighter) == edited
    assert len(model.background_requests) == reflections

    choose(project, darker)
    model.will("No rain.", "Hey.")
    edit(project, rainier, "Drier")
    nested = state(project)
    assert nested[1:] == ({"Story": "It is grim."}, ["Be dark."])
    hi = asked(project)[0]
    edit(project, hi, "Hey")
    assert state(project) == ([("user", "Hey"), ("assistant", "Hey.")], {"Story": "It is fine."}, [])
    assert choose(project, hi) == nested
    assert choose(project, rainier) == original


def test_what_a_person_changed_since_stays_in_every_attempt(project, model):
    messages, *_ = three_turns(project, model)
    darker = asked(project)[1]
    project.save(project.documents()["Story"], "It is grim and wet. Mine.")
    project.api.ok("PATCH", f"/memories/{project.memory_items()[0]['id']}", content="Be mine.")
    kept = ({"Story": "It is grim and wet. Mine."}, ["Be mine."])
    model.will("Fine.")
    edit(project, darker, "Lighter")
    assert state(project)[1:] == kept
    assert choose(project, darker) == (messages, *kept)


def test_removing_a_failed_edit_brings_back_all_that_followed(project, model):
    original = three_turns(project, model)
    model.will(fails(400))
    assert edit(project, asked(project)[1], "Lighter")["status"] == "error"
    project.api.ok("DELETE", f"/messages/{asked(project)[-1]}")
    assert state(project) == original


def test_the_turns_before_an_edit_stay_in_the_prompt_however_many_were_set_aside(project, model):
    model.will("Boreas.", "Fine.", "Again.")
    project.chat("Name my boat")
    project.chat("Thanks")
    many = [Message(role=role, content="Filler") for role in ["user", "assistant"] * 320]
    add_messages(project.conversation()["id"], many)
    edit(project, asked(project)[1], "Another")
    assert "Boreas." in text_of(model.requests[-1]) and "Filler" not in text_of(model.requests[-1])


def test_writing_that_cannot_come_back_is_marked_and_comes_back_later(project, model, client, writer):
    client.force_login(writer)
    story = project.add_document("Story", "It is fine.")
    model.will(*rewords("fine", "grim"), *rewords("fine", "sunny"))
    project.chat("Darker")
    (darker,) = asked(project)
    edit(project, darker, "Lighter")
    (lighter,) = asked(project)
    project.save(story, "It is sunny. Mine.")
    for attempt, is_marked in [(darker, True), (lighter, False)]:
        assert choose(project, attempt)[1] == {"Story": "It is sunny. Mine."}
        assert ("not brought back" in client.get(f"{project.path}/thread").text) == is_marked
    project.save(story, "It is sunny.")
    assert choose(project, darker)[1] == {"Story": "It is grim."}
    assert "not brought back" not in client.get(f"{project.path}/thread").text
