"""Runs as things that outlive their clients: rejoining, the socket, leases."""

import json
import threading
from datetime import timedelta
from http.client import HTTPConnection
from unittest.mock import Mock

import pytest
from django.core.signals import request_finished
from django.utils import timezone

from agents import api, runner
from cocreate.conversations import runs, tasks
from cocreate.conversations.models import Run
from tests.clients import events_of, joined, read_to, rebuilt, received, until
from tests.scripted_model import Hold, notes, says

CHUNKS = [f"chunk{number} " for number in range(10)]


@pytest.fixture
def held(project, model):
    """A run that has said three of ten chunks, and whose client has gone."""
    hold = Hold()
    model.will(says(*CHUNKS[:3], hold, *CHUNKS[3:]))
    with project.stream("Count", request_id="first") as events:
        seen = []
        while joined(seen) != "".join(CHUNKS[:3]):
            seen.append(next(events))
    hold.run_id = seen[0]["run_id"]
    return hold


@pytest.mark.parametrize("saved", [False, True])
def test_a_client_that_rejoins_gets_every_chunk_once(project, held, saved):
    until(lambda: not saved or "chunk2" in str(Run.objects.get().snapshot))
    with project.api.stream("GET", f"/runs/{held.run_id}/events") as response:
        events = events_of(response)
        first = next(events)
        held.release()
        assert rebuilt([first, *events]) == "".join(CHUNKS)
    assert project.messages()[1] == ("assistant", "".join(CHUNKS))


@pytest.mark.parametrize("start", ["start_turn", "reopen_turn", "resend"])
def test_a_turn_is_run_though_its_client_hangs_up_while_it_is_saved(project, model, monkeypatch, start):
    model.will(says(""), "Here.")
    failed = project.events("Hi")[0]
    path = {
        "start_turn": f"{project.path}/chat",
        "reopen_turn": f"/runs/{failed['run_id']}/retry",
        "resend": f"/messages/{failed['message_id']}/resend",
    }[start]
    save, saving, hung_up = getattr(api, start), threading.Event(), threading.Event()

    def save_late(**arguments):
        saving.set()
        assert hung_up.wait(30)
        return save(**arguments)

    def note_end(**signal):
        hung_up.set()

    monkeypatch.setattr(api, start, save_late)
    client = HTTPConnection(project.api.base_url.netloc.decode())
    headers = {"Authorization": project.api.headers["Authorization"], "Content-Type": "application/json"}
    client.request("POST", f"/api/v1{path}", '{"message": "Hi"}', headers)
    assert saving.wait(30)
    request_finished.connect(note_end)
    client.close()
    until(Run.objects.filter(status=Run.Status.SUCCESS).exists)
    assert project.messages()[-1] == ("assistant", "Here.")


def test_a_run_does_not_save_its_snapshot_again_while_the_model_is_silent(held, monkeypatch):
    until(lambda: "chunk2" in str(Run.objects.get().snapshot))
    monkeypatch.setattr(runner, "CHECKPOINT_SECONDS", 0.01)
    monkeypatch.setattr(runs, "save_progress", heartbeat := Mock(wraps=runs.save_progress))
    Run.objects.update(snapshot={"untouched": True})
    until(lambda: heartbeat.call_count > 1)
    assert Run.objects.get().snapshot == {"untouched": True}


def test_a_busy_conversation_refuses_and_another_mode_does_not(project, model, held):
    assert project.api.post(f"{project.path}/chat", json={"message": "More"}).status_code == 409
    model.will("Free.")
    assert project.chat("Hi", mode="reader")["reply"] == "Free."
    assert project.messages() == [("user", "Count")]


def test_a_repeated_request_rejoins_the_first_run(project, model, held):
    held.release()
    for _ in range(2):
        result = project.chat("Count", request_id="first")
        assert (result["run_id"], result["reply"]) == (held.run_id, "".join(CHUNKS))
    assert len(model.requests) == 1


def test_a_stop_recorded_by_another_process_ends_the_run(project, held):
    Run.objects.update(stop_requested=True)
    assert held.aborted.wait(10)
    until(lambda: project.messages()[1:] == [("assistant", "".join(CHUNKS[:3]))])


def test_a_lapsed_run_is_interrupted_and_can_write_nothing_more(project, model):
    document, hold = project.add_document("Essay", "Mine."), Hold()
    model.will(says("Late.", hold), "Free again.")
    model.will_reflect(notes("Write briefly."))
    with project.stream("Be brief.", document_id=document["id"], next="rewriteArtifact") as events:
        hold.wait()

        def lapse():
            Run.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
            tasks.sweep()
            return Run.objects.get().status == "interrupted"

        until(lapse)
        hold.release()
        assert list(events)[-1]["status"] == "interrupted"
    assert project.texts() == {"Essay": "Mine."}
    assert project.memories() == ["Write briefly."]
    assert project.chat("Hi")["reply"] == "Free again."


def test_the_socket_takes_a_turn_and_a_second_tab_sees_it(project, model):
    model.will(says("Over ", "the wire."))
    with project.socket() as first, project.socket() as second:
        first.send(json.dumps({"type": "chat", "message": "Hi", "mode": "reader"}))
        events = read_to(received(first), "done")
        assert (events[0]["type"], events[0]["mode"], joined(events)) == ("run", "reader", "Over the wire.")
        assert rebuilt(read_to(received(second), "done")) == "Over the wire."


def test_a_new_socket_rejoins_a_run_and_can_stop_it(project, held):
    with project.socket() as socket:
        assert next(received(socket))["type"] == "snapshot"
        socket.send(json.dumps({"type": "cancel", "run_id": held.run_id}))
        assert read_to(received(socket), "done")[-1]["status"] == "interrupted"


def test_the_socket_tells_of_documents_and_memories(project):
    with project.socket() as socket:
        document = project.add_document("Big", "x" * 1_500_000)
        project.remember("A fact.")
        events = read_to(received(socket), "memory")
    assert [(e["type"], e.get("document_id") or e["content"]) for e in events] == [
        ("document", document["id"]),
        ("memory", "A fact."),
    ]


def test_a_bad_socket_message_is_answered_and_the_socket_stays_open(project):
    bad = [
        "{",
        "[]",
        b"x",
        '{"type": "dance"}',
        '{"type": "chat", "message": 3}',
        '{"type": "cancel", "run_id": {}}',
    ]
    with project.socket() as socket:
        for message in bad:
            socket.send(message)
            assert next(received(socket))["type"] == "error"
