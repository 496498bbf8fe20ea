"""What Regenerate and removing a message do to memory, and what they must leave alone."""

import pytest

from tests.memory.conftest import FIVE, SEVEN, history
from tests.scripted_model import calls, fails, notes, replaces, text_of


def last_message(project):
    return [each for each in project.api.items(f"{project.path}/messages") if each["role"] == "user"][-1][
        "id"
    ]


def resend(project, **body):
    return project.api.ok("POST", f"/messages/{last_message(project)}/resend", stream=False, **body)


def state(project):
    project.settle()
    listed = project.memory_items() + project.api.items("/memories")
    return [(each["content"], each["pinned"], each["project_id"]) for each in listed]


def erase(project, memory):
    project.api.ok("DELETE", f"/memories/{memory['id']}")
    project.api.ok("POST", f"/memories/{memory['id']}/erase")


BY_HAND = {
    "edit": lambda project, memory: project.api.ok("PATCH", f"/memories/{memory['id']}", content="Be brief."),
    "pin": lambda project, memory: project.api.ok("PATCH", f"/memories/{memory['id']}", pinned=True),
    "move": lambda project, memory: project.api.ok("POST", f"/memories/{memory['id']}/move", project_id=None),
    "undo": lambda project, memory: project.api.ok(
        "POST", f"/memory-changes/{history(project, memory)[-1]['id']}/undo"
    ),
    "erase": erase,
}


@pytest.mark.parametrize("what", BY_HAND)
def test_regenerating_does_not_overrule_what_the_writer_did_since(project, model, tell, what):
    tell(SEVEN, notes(SEVEN))
    BY_HAND[what](project, *project.memory_items())
    chosen = state(project)
    for _ in range(2):
        model.will(calls("manage_memory", action="remember", content=SEVEN), "Noted.")
        model.will_reflect(notes(SEVEN))
        resend(project)
        assert state(project) == chosen


def test_editing_a_message_takes_back_only_what_the_writer_has_not_touched(api, project, model, tell):
    tell("Seven, and brief.", notes(SEVEN, "Be brief."))
    BY_HAND["pin"](project, project.memory_items()[0])
    model.will("Noted.", "Noted.")
    resend(project)
    assert project.memories() == [SEVEN, "Be brief."]
    resend(project, message="Never mind.")
    assert project.memories() == [SEVEN]


def test_removing_a_message_takes_back_what_was_remembered_from_it(api, project, model):
    project.remember(FIVE)
    model.will(fails(400))
    model.will_reflect(replaces(FIVE, SEVEN))
    project.chat(SEVEN)
    assert project.memories() == [SEVEN]
    api.ok("DELETE", f"/messages/{last_message(project)}")
    assert (project.memories(), project.messages()) == ([FIVE], [])


@pytest.mark.parametrize("is_read", [True, False])
@pytest.mark.parametrize("body", [{}, {"message": "Six, I mean."}])
def test_removing_a_failed_attempt_brings_back_the_good_one_with_its_memory(
    api, project, model, corrected, body, is_read
):
    before = project.messages()
    model.will(fails(400))
    model.will_reflect(*[replaces(FIVE, "Six." if body else SEVEN)] * is_read)
    assert resend(project, **body)["status"] == "error"
    project.settle()
    project.remember("Be brief.")
    api.ok("DELETE", f"/messages/{last_message(project)}")
    assert (project.messages(), project.memories()) == (before, [SEVEN, "Be brief."])


@pytest.mark.parametrize(("typed", "left"), [("", "It is grim."), (" Mine.", "It is grim. Mine.")])
def test_removing_a_failed_attempt_brings_back_the_writing_and_keeps_what_was_typed(
    api, project, model, typed, left
):
    story = project.add_document("Story", "It is fine.")
    model.will(
        calls("edit_field", name="Story", edits=[{"find": "fine", "replace": "grim"}], apply=True),
        "Done.",
        fails(400),
    )
    project.chat("Darker")
    resend(project)
    project.save(story, f"It is fine.{typed}")
    api.ok("DELETE", f"/messages/{last_message(project)}")
    assert (project.texts(), project.messages()[-1]) == ({"Story": left}, ("assistant", "Done."))


def test_removing_two_messages_in_turn_takes_back_both(api, project, tell):
    tell(FIVE, notes(FIVE))
    tell(SEVEN, replaces(FIVE, SEVEN))
    for left in ([SEVEN], [FIVE]):
        assert project.memories() == left
        api.ok("DELETE", f"/messages/{last_message(project)}")
    assert project.memories() == []


def test_regenerating_during_a_pause_forgets_nothing(api, project, model, corrected):
    api.ok("PATCH", f"{project.path}/memory-settings", paused=True)
    model.will("Again.")
    resend(project)
    assert project.memories() == [SEVEN]


def test_a_retry_does_not_overrule_an_edit(api, project, model):
    model.will(fails(400), calls("manage_memory", action="remember", content=SEVEN), "Noted.")
    model.will_reflect(notes(SEVEN))
    run = project.chat(SEVEN)["run_id"]
    BY_HAND["edit"](project, *project.memory_items())
    api.ok("POST", f"/runs/{run}/retry", stream=False)
    assert project.memories() == ["Be brief."]


@pytest.mark.parametrize("switch", ["paused", "conversation_paused"])
def test_words_said_while_memory_was_paused_are_never_read(api, project, model, tell, switch):
    api.ok("PATCH", f"{project.path}/memory-settings", **{switch: True})
    tell("I am ill.", reply="Get well.")
    api.ok("PATCH", f"{project.path}/memory-settings", **{switch: False})
    model.will(calls("manage_memory", action="remember", content="The writer is ill."), "Get well soon.")
    resend(project)
    tell("Back to work.")
    model.will(calls("read_mode_history", mode_name="assistant"), "Read.")
    project.chat("What was said?", mode="critic")
    assert project.memories() == []
    read = "".join(map(text_of, [model.requests[-1], *model.background_requests]))
    assert ("Back to work." in text_of(model.requests[-1]), " ill." in read, "Get well" in read) == (
        True,
        False,
        False,
    )
