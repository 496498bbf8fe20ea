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
    model.will("Fine.")
    edit(project, darker, "Lighter")
    assert state(project)[1:] == ({"Story": "It is fine. Mine."}, ["Be mine."])
    assert choose(project, darker) == (messages, {"Story": "It is grim and wet. Mine."}, ["Be mine."])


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
    project.save(story, "It is sunnier.")
    for attempt, is_marked in [(darker, True), (lighter, False)]:
        assert choose(project, attempt)[1] == {"Story": "It is sunnier."}
        thread = client.get(f"{project.path}/thread").text
        assert ("not brought back" in thread) == ("“Story” keeps what another attempt" in thread) == is_marked
    project.save(story, "It is sunny.")
    assert choose(project, darker)[1] == {"Story": "It is grim."}
    assert "not brought back" not in client.get(f"{project.path}/thread").text


def test_the_arrows_swap_all_but_the_paragraphs_in_which_a_person_changed_the_agents_words(
    project, model, client, writer
):
    client.force_login(writer)
    story = project.add_document("Story", "One is fine.\n\n二很好。\n\nThree is fine.")
    model.will("One is grim.\n\n二很糟。\n\nThree is grim.", "Done.")
    project.chat("Darker", document_id=story["id"], next="rewriteArtifact")
    (darker,) = asked(project)
    model.will("One is sunny.\n\n二很棒。\n\nThree is sunny.", "Done.")
    edit(project, darker, "Lighter")
    (lighter,) = asked(project)
    project.save(story, "Mine.\n\nOne is sunny.\n\n二很棒。\n\nThree is sunnier.")
    for _ in range(2):
        assert choose(project, darker)[1] == {
            "Story": "Mine.\n\nOne is grim.\n\n二很糟。\n\nThree is sunnier."
        }
        thread = client.get(f"{project.path}/thread").text
        assert "except in the paragraphs" in thread and "“Story” keeps what another attempt" in thread
        assert choose(project, lighter)[1] == {
            "Story": "Mine.\n\nOne is sunny.\n\n二很棒。\n\nThree is sunnier."
        }

    # What a person took back by hand does not return with its attempt.
    project.save(story, "Mine.\n\nOne is fine.\n\n二很棒。\n\nThree is sunnier.")
    choose(project, darker)
    assert choose(project, lighter)[1] == {"Story": "Mine.\n\nOne is fine.\n\n二很棒。\n\nThree is sunnier."}


def test_suggestions_and_new_documents_go_and_come_with_their_attempt(project, model):
    story = project.add_document("Story", "It is fine.")

    def attempt(word):
        suggests = calls("edit_field", name="Story", edits=[{"find": "fine", "replace": word}])
        return (
            suggests,
            calls("generate_field_content", name="Poem", instruction="A poem"),
            f"So {word}.",
            "Done.",
        )

    model.will(*attempt("grim"), *attempt("sunny"))
    project.chat("Darker")
    (darker,) = asked(project)
    edit(project, darker, "Lighter")
    (lighter,) = asked(project)
    project.save(story, "Mine. It is fine.")
    for chosen, word in [(lighter, "sunny"), (darker, "grim"), (lighter, "sunny")]:
        assert choose(project, chosen)[1] == {"Story": "Mine. It is fine.", "Poem": f"So {word}."}
        assert project.suggestions(story) == [("fine", word)]

    project.save(project.documents()["Poem"], "So sunny. Mine.")
    choose(project, darker)
    accepted = project.api.ok("POST", f"/documents/{story['id']}/suggestions/accept")["text"]
    assert project.texts() == {"Story": accepted, "Poem": "So sunny. Mine.", "Poem 2": "So grim."}
    assert choose(project, lighter)[1] == {"Story": "Mine. It is grim.", "Poem": "So sunny. Mine."}
    assert project.suggestions(story) == []
