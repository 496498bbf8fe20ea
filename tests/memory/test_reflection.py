"""Reflection as a job: what it hands on, and how it meets a model that fails."""

import pytest

from cocreate.jobs.models import Job
from tests.clients import until
from tests.memory.conftest import FIVE
from tests.scripted_model import Hold, change, changes, fails, notes, says, text_of


def test_a_memory_keeps_its_source_and_reaches_every_mode(project, model, tell):
    project.add_document("Syllabus")
    tell(
        "Thanks. The syllabus stays short.",
        changes(change("add", "The Syllabus stays short.", quote="The syllabus stays short.")),
        mode="reader",
    )
    (memory,) = project.memory_items()
    assert (memory["source_mode"], memory["quote"], memory["related_blocks"]) == (
        "reader",
        "The syllabus stays short.",
        ["Syllabus"],
    )
    for mode in project.api.items("/modes"):
        tell("Hi", mode=mode["name"])
        assert (
            "The Syllabus stays short. (told to reader; about: Syllabus)"
            in model.requests[-1]["messages"][0]["content"]
        )


def test_one_endpoint_serves_chat_and_memory_and_the_small_model_does_the_background(
    project, model, configure, tell
):
    configure(cocreate_small_model="openai:tiny")
    tell(FIVE, notes(FIVE))
    assert project.memories() == [FIVE]
    assert (model.requests[0]["model"], model.background_requests[0]["model"]) == ("scripted", "tiny")


def test_what_was_just_said_holds_in_another_mode_before_reflection_ends(project, model, tell):
    hold = Hold()
    tell("No jargon.", says(hold, *notes().pieces))
    hold.wait()
    assert project.api.ok("GET", f"{project.path}/memories")["pending"] == 1
    tell("Review it.", mode="critic")
    assert "to assistant: No jargon." in text_of(model.requests[1])
    hold.release()


def test_a_failed_turn_is_still_reflected_on(project, model):
    model.will(fails(500))
    model.will_reflect(notes(FIVE))
    project.chat(FIVE)
    assert project.memories() == [FIVE]


def test_a_server_that_rejects_json_schemas_still_yields_memories(project, model, tell):
    def no_schemas(request):
        return fails(400, "response_format is unavailable") if "response_format" in request else notes(FIVE)

    tell(FIVE, no_schemas, no_schemas)
    assert project.memories() == [FIVE]
    assert not any("tool_choice" in request for request in model.background_requests)


def test_fenced_json_parses(project, tell):
    tell(FIVE, says("Here it is:\n```json\n", *notes(FIVE).pieces, "\n```"))
    assert project.memories() == [FIVE]


@pytest.mark.parametrize(
    "garbage", ["I cannot do that.", '{"changes": 3}', says(*notes("The course.").pieces, finish=None)]
)
def test_garbage_changes_nothing_and_is_retried(project, tell, garbage):
    tell(FIVE, garbage, notes(FIVE))
    assert project.memories() == [FIVE]
    assert Job.objects.get(kind="reflection").attempts == 2


def test_a_job_that_keeps_failing_gives_up_and_does_not_block_the_next(project, tell):
    tell("First.", "x", "x", "x")
    project.memories()
    tell(FIVE, notes(FIVE))
    assert project.memories() == [FIVE]
    assert list(Job.objects.filter(kind="reflection").values_list("status", "attempts")) == [
        ("failed", 3),
        ("done", 1),
    ]


def test_a_refused_key_pauses_reflection_visibly_until_the_model_answers_again(
    project, model, client, writer
):
    model.will(fails(401), "Hello.")
    model.will_reflect(fails(401), notes(FIVE))
    project.chat(FIVE)
    until(lambda: Job.objects.get(kind="reflection").status == "paused")
    client.force_login(writer)
    assert "Remembering is paused" in client.get(f"{project.path}/memories").text
    project.chat("Hi?")
    assert project.memories() == [FIVE]
