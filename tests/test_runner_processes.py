"""A busy server's further processes, here a real one beside the tests' server."""

import sys
from types import SimpleNamespace

import pytest
from django.db import connection
from kombu.exceptions import OperationalError

from agents import runner, runner_processes
from cocreate.jobs import queue
from tests.clients import Api, ProjectApi, joined, read_to, received, until
from tests.scripted_model import Hold, calls, notes, says


@pytest.fixture
def processes(site, model, configure, monkeypatch, tmp_path):
    if connection.vendor != "sqlite":
        pytest.skip("A cluster has more servers instead.")
    (tmp_path / "cocreate.sqlite3").symlink_to(connection.settings_dict["NAME"])
    environment = {
        "DJANGO_SETTINGS_MODULE": "cocreate.settings",
        "COCREATE_DATA_DIR": str(tmp_path),
        "COCREATE_MODEL": "openai:scripted",
        "COCREATE_CONTEXT_WINDOW": "32000",
        "OPENAI_BASE_URL": model.url,
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    # An earlier test's last runner would make the server look busy.
    until(lambda: not runner.runners)
    configure(cocreate_processes=2)
    monkeypatch.setattr(runner, "make_runner", runner_processes.runner_for)
    monkeypatch.setattr(runner_processes, "BUSY", 1)
    monkeypatch.setattr(runner_processes.RunnerProcess, "no_start_before", 0.0)
    yield runner_processes._processes
    for each in list(runner_processes._processes):
        each._process.kill()
    until(lambda: not runner_processes._processes)


def test_a_turn_in_another_process_is_like_any_other_and_ends_with_it(processes, project, model):
    model.will(says("Wait", hold := Hold()), "At once.")
    with project.stream("Hi") as events:
        read_to(events, "token")
        assert not processes
        assert project.chat("Hi", mode="critic")["reply"] == "At once."
        hold.release()
    until(lambda: processes[0].is_ready, 90)
    (process,) = processes

    model.will(
        calls("generate_field_content", name="Ode", instruction="Write."), "Lines.", says("It ", "is done.")
    )
    model.will_reflect(notes("Write briefly."))
    with project.socket() as socket:
        events = project.events("Write an ode, and be brief from now on.")
        assert read_to(received(socket), "document")[-1]["name"] == "Ode"
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert (events[0]["type"], joined(events), events[-1]["status"]) == ("run", "It is done.", "success")
    assert (project.texts(), project.memories()) == ({"Ode": "Lines."}, ["Write briefly."])

    project.api.ok("POST", "/memories", content="Everywhere.")
    limited = Api(
        project.api.site, project.api.ok("POST", "/tokens", name="x", project_id=project.id)["token"]
    )
    model.will(calls("manage_memory", action="forget", content="Everywhere."), "I could not.")
    assert "Nothing was forgotten" in ProjectApi(limited, project.id).cards("Forget it.")[0]["text"]
    assert [each["content"] for each in project.api.items("/memories")] == ["Everywhere."]

    model.will(says(""))
    answer = project.api.post(
        f"{project.path}/chat",
        json={"message": "你好", "stream": False},
        headers={"Accept-Language": "zh-hans"},
    )
    assert "模型" in answer.json()["error"]

    for words, end in (("Stopped", None), ("Cut off", process._process.stdin.close)):
        model.will(says(words, Hold()))
        with project.stream("More.") as events:
            run_id = read_to(events, "token")[0]["run_id"]
            assert len(process.runners) == 1
            if end:
                end()
            else:
                assert project.api.ok("POST", f"/runs/{run_id}/cancel")["reply"] == words
            assert read_to(events, "done")[-1]["status"] == "interrupted"
    assert not processes
    model.will("Back.")
    assert project.chat("Hello?")["reply"] == "Back."


@pytest.mark.parametrize("program", [sys.executable, "no-such-python"], ids=["dies", "cannot start"])
def test_a_process_that_fails_costs_no_turn_and_is_not_started_again_at_once(
    processes, project, model, monkeypatch, caplog, program
):
    monkeypatch.setattr(runner_processes, "BUSY", 0)
    monkeypatch.setattr(runner_processes, "ENTRY", "raise SystemExit(3)")
    monkeypatch.setattr(runner_processes, "sys", SimpleNamespace(executable=program, path=[]))
    for reply in ("One.", "Two."):
        model.will(reply)
        assert project.chat("Hi")["reply"] == reply
        until(lambda: not processes)
    assert caplog.text.count("A runner process failed") == 1


def test_a_process_is_still_heard_after_the_broker_has_refused_its_job(
    processes, project, model, monkeypatch
):
    def send_job(job_id, send=queue.send_job):
        if job_id == 0:
            raise OperationalError
        send(job_id)

    monkeypatch.setattr(queue, "send_job", send_job)
    monkeypatch.setattr(runner_processes, "BUSY", 0)
    entry = """print('["job", 0]'); print('["ready"]', flush=True); input()"""
    monkeypatch.setattr(runner_processes, "ENTRY", entry)
    model.will("Hello.")
    project.chat("Hi")
    until(lambda: processes[0].is_ready)
