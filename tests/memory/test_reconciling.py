"""How a new statement meets the memories that there are."""

import pytest

from memory.models import MemoryItem
from tests.memory.conftest import FIVE, SEVEN, history
from tests.scripted_model import Hold, answers, calls, notes, relates, says


@pytest.mark.parametrize(
    ("relation", "expected"), [("changed", [SEVEN]), ("same", [SEVEN]), ("separate", [FIVE, SEVEN])]
)
def test_another_number_is_never_taken_for_a_duplicate(project, tell, relation, expected):
    first = project.remember(FIVE)
    tell(SEVEN, notes(SEVEN), relates(relation))
    assert project.memories() == expected
    assert MemoryItem.objects.get(pk=first["id"]).changes.first().content == FIVE


def test_the_same_words_again_need_no_second_call(project, model, tell):
    project.remember(FIVE)
    tell(FIVE, notes(FIVE))
    assert (project.memories(), len(model.background_requests)) == ([FIVE], 1)


@pytest.mark.parametrize(
    ("change", "expected"), [({"content": "Six."}, ["Six."]), ({"status": "forgotten"}, [])]
)
def test_reflection_does_not_undo_what_the_user_did_meanwhile(project, tell, change, expected):
    memory, hold = project.remember(FIVE), Hold()
    tell(SEVEN, notes(SEVEN), says(hold, *relates("changed").pieces))
    hold.wait()
    project.api.ok("PATCH", f"/memories/{memory['id']}", **change)
    hold.release()
    assert project.memories() == expected


def test_a_correction_that_the_agent_stored_itself_retires_the_old_memory(project, model):
    project.remember(FIVE)
    model.will(calls("manage_memory", action="remember", content=SEVEN), "Kept.")
    model.will_reflect(notes(SEVEN), relates("changed"))
    project.chat(SEVEN)
    (memory,) = project.memory_items()
    assert [each["content"] for each in history(project, memory)] == [FIVE, SEVEN]


def test_a_paraphrase_that_shares_no_word_is_already_known(project, tell):
    for content in (FIVE, "Avoid jargon."):
        project.remember(content)
    words = "No specialist terminology."
    tell(words, notes(words), answers(closest="Avoid jargon."), relates("same"))
    assert project.memories() == [FIVE, "Avoid jargon."]


def test_a_replacement_that_a_second_question_doubts_loses_nothing(project, tell):
    project.remember(FIVE)
    words = "A module lasts 2 hours."
    tell(words, notes(words), relates("changed"), answers(old="count", new="length", relation="separate"))
    assert project.memories() == [FIVE, words]


def test_a_correction_replaces_the_old_memory_and_keeps_it_as_history(project, tell):
    tell("Readers are students.", notes("Readers are students."))
    tell(
        "Scrap that, they are now teachers.",
        notes("They are teachers."),
        relates("changed"),
        relates("changed"),
        mode="critic",
    )
    (memory,) = project.memory_items()
    assert [(each["action"], each["content"], each["quote"]) for each in history(project, memory)] == [
        ("added", "Readers are students.", "Readers are students."),
        ("replaced", "They are teachers.", "Scrap that, they are now teachers."),
    ]


@pytest.mark.parametrize(
    ("note", "left"),
    [
        ("The rule about footnotes no longer applies.", []),
        ("The old rule no longer applies.", ["Put sources in footnotes."]),
        ("Never use footnotes.", ["Never use footnotes."]),
    ],
)
def test_a_retraction_forgets_the_memory_that_it_names(project, tell, note, left):
    project.remember("Put sources in footnotes.")
    tell(note, notes(note), relates("dropped"), relates("dropped"))
    assert project.memories() == left


def test_a_pinned_memory_is_not_overwritten_and_the_clash_shows(project, tell, client, writer):
    pinned = project.api.ok("PATCH", f"/memories/{project.remember(FIVE)['id']}", pinned=True)
    tell(SEVEN, notes(SEVEN), relates("changed"))
    assert [(each["content"], each["contradicts_id"]) for each in project.memory_items()] == [
        (FIVE, None),
        (SEVEN, pinned["id"]),
    ]
    client.force_login(writer)
    assert "This goes against" in client.get(f"{project.path}/thread").text


@pytest.mark.parametrize("erased", [False, True])
def test_a_late_job_does_not_bring_back_what_was_forgotten(api, project, tell, erased):
    memory, hold = project.remember(FIVE), Hold()
    tell(FIVE, says(hold, *notes(FIVE).pieces))
    hold.wait()
    api.ok("DELETE", f"/memories/{memory['id']}")
    if erased:
        api.ok("POST", f"/memories/{memory['id']}/erase")
    hold.release()
    assert project.memories() == []


def test_a_correction_of_one_part_keeps_the_rest(project, tell):
    project.remember("The course has 5 modules and costs $40.")
    whole = "The course has 7 modules and costs $40."
    tell(SEVEN, notes(SEVEN), *[relates("changed")] * 2, answers(keeps_to_it=False, sentence=whole))
    assert project.memories() == [whole]


def test_a_correction_retires_each_memory_that_it_contradicts(project, tell):
    for content in ("Readers are students.", "Write for students."):
        project.remember(content)
    words = "Readers are teachers, not students."
    tell(words, notes(words), *[relates("changed")] * 3)
    assert project.memories() == [words]


def test_a_pin_during_reflection_keeps_both(project, tell):
    memory, hold = project.remember(FIVE), Hold()
    tell(SEVEN, notes(SEVEN), says(hold, *relates("changed").pieces))
    hold.wait()
    project.api.ok("PATCH", f"/memories/{memory['id']}", pinned=True)
    hold.release()
    assert project.memories() == [FIVE, SEVEN]
