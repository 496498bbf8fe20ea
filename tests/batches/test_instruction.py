import json

import pytest

from agents.batches.edits import Edit, placed
from agents.batches.models import Batch
from agents.review.critique import Span
from cocreate.jobs.models import Job
from cocreate.jobs.tasks import job_runner, sweep
from cocreate.llm.tokens import estimate
from cocreate.text.diff import splice
from tests.batches.conftest import ended, estimated, run, settle, start, within
from tests.clients import until
from tests.scripted_model import Hold, answers, fails, says, text_of

BRITISH = "British spelling throughout"
COLOUR = [{"find": "color", "replace": "colour"}]
LONG = "\n\n".join(
    f"Day {day} had the color of\nlead, {'and the rain went on ' * 12}till dark." for day in range(30)
)


def british(request):
    return answers(edits=COLOUR if "color" in within("document", request) else [])


@pytest.mark.parametrize(
    ("text", "edit", "expected"),
    [
        (
            "the color of\nthe gray sky",
            ("color of the gray", "colour of the grey"),
            "the colour of\nthe grey sky",
        ),
        ("a gray sky, a gray\nsky", ("gray sky", "grey sky"), "a grey sky, a grey\nsky"),
        (
            "“It’s my color,” he said.",
            ('"It\'s my color,"', '"It\'s my colour,"'),
            "“It’s my colour,” he said.",
        ),
        ("color, Colorado, colors", ("color", "colour"), "colour, Colorado, colors"),
        ("a check to check", ("check", "cheque", "a"), "a cheque to check"),
        ("It was very cold.", ("very", ""), "It was cold."),
        ("他的帐号已经\n登陆了。", ("已经登陆了", "已经登录了"), "他的帐号已经\n登录了。"),
    ],
)
def test_an_edit_keeps_the_lines_and_the_typography_of_its_text(text, edit, expected):
    edits = [Edit(**dict(zip(("find", "replace", "before"), edit, strict=False)))]
    found, unplaced = placed(edits, text, Span(0, len(text)))
    assert (splice(text, found), unplaced) == (expected, 0)


def test_the_cost_comes_first_and_all_its_suggestions_are_accepted_at_once(project, model):
    one = project.add_document("One", "The color of the moor. A color.")
    project.add_document("Two", "Nothing here.")
    project.add_document("Script", "color = 1", kind="code")
    project.remember("Sir Henry's letters keep American spelling.")
    project.api.ok("POST", f"/documents/{one['id']}/suggestions", start=17, old="moor", new="fen")
    batch = estimated(project, instruction=BRITISH)
    assert (batch["status"], [each["name"] for each in batch["documents"]]) == ("estimated", ["One", "Two"])
    assert batch["estimate"]["input_tokens"] > 0 and not model.requests

    model.will(british, british)
    batch = ended(project, start(project, batch))
    assert (batch["status"], batch["progress"]) == ("done", 1)
    assert [each["open_suggestions"] for each in batch["documents"]] == [2, 0]
    assert batch["spent"]["input_tokens"] > 0 == batch["estimate"]["input_tokens"]
    assert all("Sir Henry's letters" in text_of(each) and BRITISH in text_of(each) for each in model.requests)
    assert project.texts()["One"] == one["text"]

    assert settle(project, batch) == 2
    assert project.texts()["One"] == "The colour of the moor. A colour."
    assert project.suggestions(one) == [("moor", "fen")]


def test_a_long_chapter_is_stopped_typed_in_and_resumed_without_reading_anything_twice(
    project, model, configure
):
    configure(cocreate_context_window=4096)
    chapter, hold = project.add_document("Chapter", LONG), Hold()
    model.will(british, says(hold))
    batch = start(project, estimated(project, instruction=BRITISH))
    hold.wait()
    stopped = project.api.ok("POST", f"/batches/{batch['id']}/stop")
    assert stopped["status"] == "stopped" and 0 < stopped["progress"] < 1
    assert stopped["estimate"]["input_tokens"] < batch["estimate"]["input_tokens"]
    assert hold.aborted.wait(30)
    settle(project, batch)
    project.save(chapter, f"# Typed meanwhile\n\n{project.texts()['Chapter']}")

    model.will(*[british] * 5)
    assert ended(project, start(project, batch))["status"] == "done"
    parts = [within("document", each) for each in model.requests]
    assert "\n\n".join([parts[0], *parts[2:]]) == LONG
    assert all(estimate(text_of(each)) + each["max_tokens"] <= 4096 for each in model.requests)
    settle(project, batch)
    assert project.texts()["Chapter"] == "# Typed meanwhile\n\n" + LONG.replace("color", "colour")


def test_what_is_typed_while_the_model_reads_stays(project, model):
    note, hold = project.add_document("Note", "One color here.\n\nThe gray there."), Hold()
    edits = [*COLOUR, {"find": "gray", "replace": "grey"}, {"find": "not in it", "replace": "x"}]
    model.will(says(hold, json.dumps({"edits": edits})))
    batch = start(project, estimated(project, instruction=BRITISH))
    hold.wait()
    project.save(note, "New. One color here.\n\nThe blue there.")
    hold.release()
    assert ended(project, batch)["documents"][0]["left_out"] == 2
    assert settle(project, batch, "reject") == 1
    assert project.texts()["Note"] == "New. One color here.\n\nThe blue there."


def test_it_goes_on_after_its_worker_was_shut_down(project, model):
    note, hold = project.add_document("Note", "One color."), Hold()
    model.will(says(hold), british)
    batch = start(project, estimated(project, instruction=BRITISH))
    hold.wait()
    for attempt in list(job_runner._running):
        attempt.cancel()
    until(Job.objects.filter(kind="batch", status="queued").exists)
    sweep()
    assert ended(project, batch)["status"] == "done"
    assert project.suggestions(note) == [("color", "colour")]


def test_a_failed_document_is_named_and_tried_again_alone(project, model):
    for name in ("Good", "Bad"):
        project.add_document(name, f"{name} color.")
    model.will(*[lambda request: "No JSON." if "Bad color" in text_of(request) else british(request)] * 2)
    batch = run(project, instruction=BRITISH)
    good, bad = batch["documents"]
    assert (good["status"], bad["name"], bad["status"]) == ("done", "Bad", "failed") and "JSON" in bad[
        "error"
    ]

    model.will(fails(401, "Wrong key."))
    batch = ended(project, start(project, batch))
    assert batch["status"] == "stopped" and batch["error"]

    model.will(british)
    assert settle(project, ended(project, start(project, batch))) == 2 and len(model.requests) == 4


def test_a_part_with_more_edits_than_an_answer_holds_is_halved(project, model):
    project.add_document("Chapter", LONG[:1500])
    model.will(says('{"edits": [', finish="length"), *[british] * 3)
    settle(project, run(project, instruction=BRITISH))
    assert "color" not in project.texts()["Chapter"]


def test_a_small_model_picks_from_the_sentences(project, model, guided):
    project.add_document("Note", "The color of\nthe moor. It rained.")
    model.will(answers(edits=[{"find": "The color of the moor.", "replace": "The colour of the moor."}]))
    settle(project, run(project, instruction=BRITISH))
    assert '["The color of the moor.", "It rained."]' in json.dumps(model.requests[0]["response_format"])
    assert project.texts()["Note"] == "The colour of\nthe moor. It rained."


def test_a_batch_that_cannot_work_is_refused(project, api):
    path = f"{project.path}/batches"
    assert api.refusal("POST", path, instruction=" ") == "The instruction is empty."
    assert "has text" in api.refusal("POST", path, instruction=BRITISH)
    others = [api.project("Other").add_document("Theirs", "color")["id"]]
    assert api.refusal("POST", path, instruction=BRITISH, document_ids=others) == "No such document."


def test_an_estimate_for_one_model_starts_no_other_paid_one(project, model, configure):
    project.add_document("One", "A color.")
    path = f"/batches/{(batch := estimated(project, instruction=BRITISH))['id']}"
    configure(cocreate_model="openai:gpt-4o")
    assert "gpt-4o" in project.api.refusal("POST", f"{path}/start") and not model.requests
    model.will(british)
    project.api.ok("POST", f"{path}/start?model={project.api.ok('GET', path)['model']}")
    assert ended(project, batch)["status"] == "done"


def test_the_agent_can_point_to_it_in_a_project_of_many_documents(project, model):
    for name in "ABCD":
        project.add_document(name, "A color.")
    model.will("Use the menu.")
    project.chat(BRITISH)
    assert '"One instruction for many…" in the menu' in text_of(model.requests[0])


def test_documents_that_keep_failing_do_not_keep_the_rest_from_being_done(project, model):
    for name in "ABCDEFGHI":
        project.add_document(name, "Bad color.")
    project.add_document("Last", "A color.")
    model.will(*[lambda request: "No JSON." if "Bad color" in text_of(request) else british(request)] * 20)
    batch = run(project, instruction=BRITISH)
    assert batch["status"] == "stopped" and "JSON" in batch["error"]
    batch = ended(project, start(project, batch))
    assert [each["status"] for each in batch["documents"]] == ["failed"] * 9 + ["done"]


def test_chapters_that_were_joined_meanwhile_do_not_stop_it(project, model):
    first, *others = (project.add_document(name, "A color.")["id"] for name in "ABCDEFGHIJ")
    project.add_document("Last", "A color.")
    batch = estimated(project, instruction=BRITISH)
    project.api.ok("POST", f"/documents/{first}/join", document_ids=others)
    model.will(british, british)
    assert ended(project, start(project, batch))["status"] == "done" and settle(project, batch) == 11


def test_finished_checks_do_not_push_an_instruction_out_of_the_studios_list(project, writer, client):
    Batch.objects.create(
        project_id=project.id, user=writer, kind="instruction", instruction=BRITISH, status="stopped"
    )
    for _each in range(5):
        Batch.objects.create(project_id=project.id, user=writer, kind="citations", status="done")
    client.force_login(writer)
    listed = client.get(f"{project.path}/batches").text
    assert BRITISH in listed and "Check citations" not in listed
