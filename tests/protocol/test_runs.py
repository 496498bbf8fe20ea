"""Streams, background runs, and what happens on a busy thread."""

import json
import re

import pytest
from django.utils import timezone

from agents.protocol.models import Thread, ThreadRun
from cocreate.conversations.models import Run
from cocreate.llm.models import ModelProfile
from memory.models import MemoryItem
from tests.clients import events_of, rebuilt, until
from tests.protocol.conftest import ask, refusal, said
from tests.scripted_model import Hold, calls, fails, notes, says


def held_run(sdk, thread, model, text="First", **options):
    model.will(says("So", hold := Hold(), " far."))
    run = sdk.runs.create(thread, "agent", input=ask(text), **options)["run_id"]
    hold.wait()
    return run, hold


def test_every_stream_mode_tells_the_same_turn(sdk, thread, model, project):
    model.will(calls("generate_field_content", name="Post", instruction="On rye"), says("Rye ", "is dense."))
    model.will(says("It is ", "written."))
    modes = ["values", "updates", "messages-tuple", "events"]
    parts = list(
        sdk.runs.stream(thread, "agent", input=ask("Write", webSearchEnabled=False), stream_mode=modes)
    )
    by_name = {name: [part.data for part in parts if part.event == name] for name, *_ in parts}
    state = sdk.threads.get_state(thread)["values"]
    assert (parts[0].event, set(by_name)) == (
        "metadata",
        {"metadata", "values", "updates", "messages", "events"},
    )
    assert (said(by_name["values"][0]), by_name["values"][-1]) == (["Write"], state)
    assert [name for update in by_name["updates"] for name in update][:5] == [
        *("generatePath", "replyToGeneralInput", "generateArtifact", "replyToGeneralInput", "reflect")
    ]
    assert by_name["updates"][2]["generateArtifact"]["artifact"] == state["artifact"]

    chunks = [chunk for chunk, about in by_name["messages"]]
    reply = state["messages"][-1]
    assert "".join(chunk["content"] for chunk in chunks if chunk["id"] == reply["id"]) == "It is written."
    drawn = json.loads("".join(call["args"] for chunk in chunks for call in chunk["tool_call_chunks"]))
    assert {drawn["title"]: drawn["artifact"]} == project.texts() == {"Post": "Rye is dense."}
    assert (by_name["events"][0]["name"], by_name["events"][-1]["data"]["output"]) == ("agent", state)
    assert [each["type"] for each in state["_messages"]] == ["human", "ai", "tool", "ai"]
    assert said(state) == ["Write", "It is written."]


def test_a_runs_keys_are_in_its_state_until_it_ends(sdk, thread, model):
    model.will("Un", "Done.")
    artifact = {
        "currentIndex": 1,
        "contents": [{"index": 1, "type": "text", "title": "A", "fullMarkdown": "One"}],
    }
    parts = sdk.runs.stream(thread, "agent", input={"artifact": artifact, "language": "french"})
    values = [part.data for part in parts if part.event == "values"]
    assert (values[0]["language"], values[-1]["language"], values[-1]["next"]) == ("french", None, None)
    assert said(values[-1]) == ["Done."]
    assert said(values[-1], "_messages")[0] == "Translate into French"


def test_a_background_run_is_joined_and_the_next_waits_its_turn(sdk, thread, model):
    first, hold = held_run(sdk, thread, model)
    second = sdk.runs.create(thread, "agent", input=ask("Second"))["run_id"]
    assert [run["status"] for run in sdk.runs.list(thread)] == ["pending", "running"]
    assert sdk.threads.get(thread)["status"] == "busy"
    assert refusal(sdk.runs.create, thread, "agent", input=ask(), multitask_strategy="reject")[0] == 409
    assert (
        refusal(sdk.threads.update_state, thread, ask())[0]
        == refusal(sdk.runs.delete, thread, first)[0]
        == 409
    )
    model.will("Then.")
    hold.release()
    assert said(sdk.runs.join(thread, second)) == ["First", "So far.", "Second", "Then."]
    assert (sdk.threads.get(thread)["status"], list(sdk.runs.join_stream(thread, first))) == ("idle", [])
    assert refusal(sdk.runs.cancel, thread, first) == (404, "This run has ended.")
    sdk.runs.delete(thread, first)
    assert [run["run_id"] for run in sdk.runs.list(thread)] == [second]


@pytest.mark.parametrize(
    ("strategy", "kept", "statuses"),
    [("interrupt", ["First"], ["success", "interrupted"]), ("rollback", [], ["success"])],
)
def test_a_new_run_stops_the_one_under_way(sdk, thread, model, strategy, kept, statuses):
    _, hold = held_run(sdk, thread, model)
    model.will("Then.")
    values = sdk.runs.wait(thread, "agent", input=ask("Second"), multitask_strategy=strategy)
    assert [text for text in said(values) if text != "So"] == [*kept, "Second", "Then."]
    assert [run["status"] for run in sdk.runs.list(thread)] == statuses
    assert hold.aborted.wait(10)


def test_an_interrupted_run_that_was_still_waiting_keeps_its_input(sdk, thread, model):
    held_run(sdk, thread, model)
    sdk.runs.create(thread, "agent", input=ask("Second"))
    model.will(*[lambda request: "Then."] * 2)
    values = sdk.runs.wait(thread, "agent", input=ask("Third"), multitask_strategy="interrupt")
    assert [each["content"] for each in values["messages"] if each["type"] == "human"] == [
        "First",
        "Second",
        "Third",
    ]


def test_a_rollback_takes_back_what_the_run_wrote(sdk, thread, model, project):
    project.add_document("Post", "Old text.")
    model.will(calls("edit_field", name="Post", edits=[{"find": "Old", "replace": "New"}], apply=True))
    run, _ = held_run(sdk, thread, model)
    assert project.texts() == {"Post": "New text."}
    sdk.runs.cancel(thread, run, wait=True, action="rollback")
    assert (project.texts(), project.messages(), sdk.runs.list(thread)) == ({"Post": "Old text."}, [], [])


def test_cancelling_keeps_the_message_and_a_run_with_no_input_takes_it_up_again(sdk, thread, model):
    run, _ = held_run(sdk, thread, model)
    sdk.runs.cancel(thread, run, wait=True)
    assert sdk.runs.get(thread, run)["status"] == sdk.threads.get(thread)["status"] == "interrupted"
    model.will("Again.", "Noted.")
    assert said(sdk.runs.wait(thread, "agent", input=None)) == ["First", "Again."]
    sdk.threads.update_state(thread, ask("Added"))
    assert said(sdk.runs.wait(thread, "agent", input=None))[2:] == ["Added", "Noted."]


def test_a_turn_in_the_studio_makes_the_thread_busy(sdk, project, model):
    thread = f"{project.id}:assistant"
    model.will(says("So", hold := Hold()), "Then.")
    with project.stream("In the studio"):
        hold.wait()
        assert refusal(sdk.runs.create, thread, "agent", input=ask(), multitask_strategy="reject")[0] == 409
        values = sdk.runs.wait(thread, "agent", input=ask(), multitask_strategy="rollback")
    assert [text for text in said(values) if text != "So"] == ["In the studio", "Hello", "Then."]


@pytest.mark.parametrize(("on_disconnect", "status"), [("cancel", "interrupted"), ("continue", "success")])
def test_a_dropped_connection_stops_a_run_only_if_asked(sdk, http, thread, model, on_disconnect, status):
    model.will(says("So", hold := Hold()))
    body = {"assistant_id": "agent", "input": ask(), "on_disconnect": on_disconnect}
    with http.stream("POST", f"/threads/{thread}/runs/stream", json=body) as response:
        run = response.headers["Content-Location"].rpartition("/")[2]
        hold.wait()
    if on_disconnect == "continue":
        hold.release()
    sdk.runs.join(thread, run)
    assert sdk.runs.get(thread, run)["status"] == status


def test_a_live_run_is_joined_where_it_is_and_a_resumable_one_where_the_client_left_it(
    sdk, http, thread, model
):
    run, hold = held_run(sdk, thread, model, stream_mode=["messages-tuple", "values"])
    with http.stream("GET", f"/threads/{thread}/runs/{run}/stream?stream_mode=messages-tuple") as response:
        lines = response.iter_lines()
        next(line for line in lines if line == ": heartbeat")
        hold.release()
        assert [json.loads(line[6:])[0]["content"] for line in lines if line.startswith("data")] == [" far."]

    run, hold = held_run(sdk, thread, model, stream_mode="messages-tuple", stream_resumable=True)
    hold.release()
    whole = http.get(f"/threads/{thread}/runs/{run}/stream").text
    ids = re.findall(r"^id: (\S+)", whole, re.MULTILINE)
    assert [id.partition("-")[2] for id in ids] == ["1", "2", "3"]
    assert [part.data[0]["content"] for part in sdk.runs.join_stream(thread, run, last_event_id=ids[1])] == [
        " far."
    ]


def test_a_failure_is_an_error_event_and_an_error_of_the_thread(sdk, http, thread, model):
    model.will(*[fails(401, "Bad key.")] * 2)
    last = list(sdk.runs.stream(thread, "agent", input=ask()))[-1]
    assert (last.event, "key" in last.data["message"]) == ("error", True)
    waited = http.post(f"/threads/{thread}/runs/wait", json={"assistant_id": "agent", "input": ask()})
    record = sdk.threads.get(thread)
    assert (waited.json(), record["status"], record["error"]) == (
        {"__error__": last.data},
        "error",
        last.data,
    )


def test_an_input_that_cannot_be_taken_leaves_nothing_behind(sdk, thread, project):
    code = {"currentIndex": 1, "contents": [{"index": 1, "type": "code", "title": "a", "code": "x"}]}
    input = ask(artifact=code, highlightedCode={"startCharIndex": 0, "endCharIndex": 9})
    last = list(sdk.runs.stream(thread, "agent", input=input))[-1]
    assert (last.event, last.data["message"]) == (
        "error",
        "The selection is not within the document's 1 characters.",
    )
    assert (project.texts(), project.messages()) == ({}, [])


def test_a_run_without_a_thread_leaves_only_what_it_remembered(sdk, model):
    model.will("Noted.")
    model.will_reflect(notes("Never use emojis."))
    assert said(sdk.runs.wait(None, "agent", input=ask("Never use emojis."))) == [
        "Never use emojis.",
        "Noted.",
    ]
    until(lambda: not Thread.objects.exists())
    assert MemoryItem.objects.get().content == "Never use emojis."


@pytest.mark.parametrize("deleted", ["thread", "conversation"])
def test_a_clients_run_is_one_run_of_the_studio_and_goes_with_its_thread(
    sdk, thread, model, project, deleted
):
    model.will("Hi.")
    sdk.runs.wait(thread, "agent", input=ask())
    sdk.runs.wait(thread, "thread_title", input=ask())
    sdk.runs.create(thread, "agent", input=ask(), after_seconds=600)
    listed = {run["run_id"]: run["status"] for run in sdk.runs.list(thread)}
    assert list(listed.values()) == ["pending", "success", "success"]
    assert {str(run.pk): run.status for run in Run.objects.all()} == listed
    project.api.ok("DELETE", f"{project.api.site if deleted == 'thread' else ''}/{deleted}s/{thread}")
    assert not Run.objects.exists()


def test_the_studio_follows_a_clients_run_in_its_own_events(sdk, thread, model, project):
    run, hold = held_run(sdk, thread, model, stream_mode=["events", "values"])
    with project.api.stream("GET", f"/runs/{run}/events") as response:
        events = events_of(response)
        first = next(events)
        hold.release()
        seen = [first, *events]
    assert rebuilt(seen) == "So far."
    assert {event["type"] for event in seen} <= {"snapshot", "token", "done"}


def test_runs_that_a_dead_server_left_end_or_go_on(sdk, thread, model):
    dead, waiting = (sdk.runs.create(thread, "agent", input=ask(text), after_seconds=600) for text in "ab")
    past = timezone.now() - timezone.timedelta(minutes=1)
    Run.objects.filter(pk=dead["run_id"]).update(status="running", lease_until=past)
    # Under another id, so that this server has no task for it.
    copy = ThreadRun.objects.get(pk=waiting["run_id"])
    Run.objects.filter(pk=copy.pk).delete()
    copy.studio_run, copy.due_at = Run.objects.create(status="pending"), past
    copy.save()
    ThreadRun.objects.update(created_at=past)
    model.will("Late.")
    assert said(sdk.runs.join(thread, str(copy.pk))) == ["b", "Late."]
    assert sdk.runs.get(thread, dead["run_id"])["status"] == "interrupted"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"interrupt_before": ["tools"]}, "interrupt_before"),
        ({"command": {"resume": 1}}, "command"),
        ({"webhook": "/hook"}, "webhook"),
        ({"stream_mode": "debug"}, "“debug” is not supported"),
        ({"checkpoint_id": "older"}, "Time travel"),
        ({"input": {"question": "?"}}, "question"),
        ({"input": ask(artifactLength="huge")}, "artifactLength"),
        ({"input": {}}, "empty"),
        ({"config": {"configurable": {"systemPrompt": "Be brief."}}}, "systemPrompt"),
        ({"config": {"configurable": {"customModelName": "anthropic:absent"}}}, "is not set up"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(sdk, thread, options, cause):
    status, detail = refusal(sdk.runs.create, thread, "agent", **{"input": ask(), **options})
    assert (status, cause in detail, sdk.runs.list(thread)) == (422, True, [])


def test_crons_are_refused(sdk, thread):
    for call in (
        lambda: sdk.crons.create("agent", schedule="* * * * *"),
        lambda: sdk.crons.create_for_thread(thread, "agent", schedule="* * * * *"),
        sdk.crons.search,
    ):
        assert refusal(call) == (422, "Not supported: crons.")


def test_a_run_chooses_among_the_studios_models_and_changes_no_conversation(sdk, thread, model, project):
    ModelProfile.objects.create(
        provider="compatible", name="org/large", base_url=model.url, window=32_000, output_limit=4000
    )
    tuned = {"temperatureRange": {"current": 0.2}, "maxTokens": {"current": 900}}
    for name, provider in [("large", "openai"), ("gpt-4o", "openai"), ("claude-3", "anthropic")]:
        model.will("Hi.")
        configurable = {"customModelName": name, "modelConfig": {"provider": provider, **tuned}}
        sdk.runs.wait(thread, "agent", input=ask(), config={"configurable": configurable})
    asked = [(each["model"], each.get("temperature"), each["max_tokens"] == 900) for each in model.requests]
    assert asked == [("org/large", 0.2, True), ("scripted", 0.2, True), ("scripted", None, False)]
    assert not project.conversation()["model"]


def test_open_canvass_token_limit_counts_only_once_the_writer_has_moved_it(sdk, thread, model):
    ModelProfile.objects.create(
        provider="compatible", name="large", base_url=model.url, window=64_000, output_limit=16_000
    )
    for current in (4096, 5000):
        model.will("Hi.")
        slider = {"min": 1, "max": 16_384, "default": 4096, "current": current}
        configurable = {"customModelName": "large", "modelConfig": {"maxTokens": slider}}
        sdk.runs.wait(thread, "agent", input=ask(), config={"configurable": configurable})
    assert [each["max_tokens"] for each in model.requests] == [16_000, 5000]


def test_rolling_back_a_run_with_no_input_keeps_the_message_that_it_answered(sdk, thread, model, project):
    project.add_document("Post", "Old text.")
    checkpoint = sdk.threads.update_state(thread, ask("Added"))["checkpoint"]
    edit = calls("edit_field", name="Post", edits=[{"find": "Old", "replace": "New"}], apply=True)
    model.will(edit, says("So", hold := Hold()))
    run = sdk.runs.create(thread, "agent", checkpoint=checkpoint)["run_id"]
    hold.wait()
    sdk.runs.cancel(thread, run, wait=True, action="rollback")
    assert (project.texts(), project.messages()) == ({"Post": "Old text."}, [("user", "Added")])
