"""What an operator relies on: probes, metrics, the log, failed jobs, the doctor and a gentle stop."""

import json
import logging
import logging.config
import signal
import socket
from io import StringIO
from unittest.mock import Mock

import httpx
import pytest
from django.core.management import call_command
from django.db import IntegrityError, OperationalError
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from cocreate.config.logs import JsonFormatter, log_settings
from cocreate.documents.models import Image
from cocreate.errors import StartupError
from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.operations import doctor
from cocreate.operations.service_checks import sole_server
from tests.clients import joined, read_to, received, until
from tests.scripted_model import Hold, calls, fails, says


def add_job(status):
    return Job.objects.create(
        kind="ping", lane="a", status=status, attempts=3, due_at=timezone.now(), error="Broke"
    )


def test_probes_answer_at_any_address_and_pages_do_not(client, db):
    for path in ("/health", "/ready"):
        assert client.get(path, headers={"Host": "a-pod:8000"}).json() == {"status": "ok"}
    assert client.get("/sign-in", headers={"Host": "a-pod:8000"}).status_code == 400


def test_metrics_need_their_token_and_count_what_happened(project, model, configure, client):
    def scrape():
        text = client.get("/metrics", headers={"Authorization": "Bearer sesame"}).content.decode()
        families = text_string_to_metric_families(text)
        return {
            (each.name, *each.labels.values()): each.value for family in families for each in family.samples
        }

    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    configure(cocreate_metrics_token="sesame")
    assert (
        client.get("/metrics", headers={"Authorization": project.api.headers["Authorization"]}).status_code
        == 401
    )
    before = scrape()
    add_job("failed")
    model.will(says("One", hold := Hold()))
    with project.stream("Thanks.") as events:
        hold.wait()
        assert scrape()["cocreate_active_runs",] == 1
        hold.release()
        list(events)
    after = scrape()
    for counter in [
        ("cocreate_run_seconds_count", "success"),
        ("cocreate_request_seconds_count", "api/v1/projects/<project_id>/chat", "200"),
        ("cocreate_jobs", "failed"),
    ]:
        assert after[counter] == before.get(counter, 0) + 1


@pytest.mark.parametrize("name", ["cocreate.api", "django.request", "pypdfium2"])
def test_a_json_line_names_an_error_and_its_place_but_quotes_nothing(name):
    try:
        raise IntegrityError("Key (content)=(my diary) already exists")
    except IntegrityError as error:
        record = logging.LogRecord(name, logging.ERROR, "", 1, "Failed: %s", (error,), (None, error, None))
    line = JsonFormatter().format(record)
    assert "diary" not in line
    assert json.loads(line)["error"] == "IntegrityError"
    assert json.loads(line)["stack"][0].startswith("tests.test_operations:")


@pytest.mark.parametrize("name", ["cocreate.api", "django.request", "pypdfium2"])
def test_the_default_log_shows_where_an_error_came_from_and_only_the_full_one_quotes_it(name):
    text = "my diary"
    with pytest.raises(IntegrityError) as caught:
        try:
            int(text)
        except ValueError as cause:
            raise IntegrityError(text) from cause
    error = caught.value
    record = logging.LogRecord(name, logging.ERROR, "", 1, "Failed: %s", (error,), (None, error, None))

    def logged(form):
        config = log_settings(form)
        return (
            logging.config.DictConfigurator(config)
            .configure_formatter(config["formatters"][form])
            .format(record)
        )

    assert text in logged("full") and text not in logged("text")
    assert all(part in logged("text") for part in ("ValueError", "int(text)", "IntegrityError"))


def test_the_owner_sees_why_a_job_failed_and_retries_it(client, owner):
    job = add_job("failed")
    client.force_login(owner)
    assert "Broke" in client.get("/admin/jobs/job/?status__exact=failed").text
    client.post("/admin/jobs/job/", {"action": "retry", "_selected_action": job.pk})
    assert list(Job.objects.values_list("status", "attempts")) == [("queued", 0)]


def test_a_job_s_end_hands_out_only_its_own_lane_and_a_wordless_error_is_named(db, monkeypatch):
    sent = []
    monkeypatch.setattr(queue.app, "send_task", lambda name, args: sent.extend(args))
    jobs = [queue.enqueue(kind="ping", lane=lane, arguments={}).pk for lane in "aba"]
    queue.finish_attempt(queue.claim(jobs[0]), queue.GiveUp())
    assert (sent, Job.objects.first().error) == ([jobs[2]], "GiveUp")


def test_the_doctor_passes_a_sound_studio_and_names_each_mend(project, model, monkeypatch):
    monkeypatch.setattr(doctor, "LEAST_FREE", 0)
    model.will(calls("open_document", name="Draft"), fails(401, "Incorrect API key"))
    with sole_server():
        call_command("doctor", stdout=(report := StringIO()))
    assert "ok      Worker: It ran a job." in report.getvalue()
    assert "ok      Model: openai:scripted answers and calls tools." in report.getvalue()

    add_job("failed")
    Image.objects.create(project_id=project.id, file="images/on-another-machine.png")
    monkeypatch.setattr(doctor, "_key_digest", iter(["the doctor's", "the worker's"]).__next__)
    with sole_server(), pytest.raises(StartupError, match=r"To mend: Images, Worker, Jobs, Model\."):
        call_command("doctor", stdout=(report := StringIO()))
    for mend in ("FILES_DIR", "SECRET_KEY", "/admin/jobs/job/", "Incorrect API key. Check the settings"):
        assert mend in report.getvalue()


def test_a_client_that_stops_reading_is_cut_off_and_one_that_reads_gets_everything(project, monkeypatch):
    document = project.add_document("Tome", "一" * 2_000_000)
    assert len(project.page(document)["text"]) == 2_000_000
    monkeypatch.setattr("cocreate.server.launcher.STALL_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.connect(("127.0.0.1", project.api.base_url.port))
        login = f"Host: localhost\r\nAuthorization: {project.api.headers['Authorization']}"
        deaf.sendall(f"GET /api/v1/documents/{document['id']} HTTP/1.1\r\n{login}\r\n\r\n".encode())
        assert until(lambda: deaf.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))


def test_sigterm_lets_a_reply_finish_and_the_json_log_names_its_run_but_no_text(migrated, scripted):
    migrated.use(scripted)
    server = migrated.serve(COCREATE_LOG_FORMAT="json", OPENAI_API_KEY="sk-sesame")
    project = migrated.api(server, 90).project()
    scripted.will(fails(400, "Refused: my diary, sk-sesame"), says("My diary", hold := Hold(), " ends."))
    assert project.chat("My diary.")["status"] == "error"

    def is_closed():
        with socket.socket() as newcomer:
            return newcomer.connect_ex(("127.0.0.1", httpx.URL(server.url).port))

    with project.socket() as tab, project.stream("Read my diary.") as stream:
        events = read_to(stream, "token")
        server.process.send_signal(signal.SIGTERM)
        until(is_closed)
        tab.send(json.dumps({"type": "chat", "message": "One more.", "mode": "critic"}))
        assert read_to(received(tab), "error")[-1]["status"] == 503
        hold.release()
        events += stream
        assert read_to(received(tab), "done")[-1]["status"] == "success"
    assert (joined(events), events[-1]["status"]) == ("My diary ends.", "success")
    assert server.process.wait(30) == 0
    server.reader.join()
    ended = [line for line in map(json.loads, server.log) if line["message"] == "Run ended"]
    assert [line["status"] for line in ended] == ["error", "success"]
    assert ended[1]["run_id"] == events[0]["run_id"]
    assert not [line for line in server.log if "diary" in line or "sesame" in line]


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(OperationalError, 503, "out of reach"), (KeyError, 500, "log has the details")],
)
def test_a_page_says_when_the_database_is_out(site, monkeypatch, error, status, words):
    monkeypatch.setattr("django.contrib.auth.get_user", Mock(side_effect=error))
    page = httpx.get(site, trust_env=False)
    assert (page.status_code, words in page.text) == (status, True)


@pytest.mark.slow
def test_a_reset_link_names_the_port_that_the_server_took(migrated):
    server = migrated.serve()
    migrated.api(server)
    link = migrated.run("reset_link", "ada").stdout.strip()
    assert link.startswith(f"{server.url}/reset/")
    assert "new_password1" in httpx.get(link, follow_redirects=True, trust_env=False).text


def test_a_backup_into_a_new_folder_makes_the_folder(transactional_db, tmp_path):
    call_command("backup", f"{tmp_path}/new/", stdout=(printed := StringIO()), stderr=StringIO())
    assert list(map(str, tmp_path.glob("new/cocreate-*.zip"))) == [printed.getvalue().strip()]
    with pytest.raises(StartupError, match=r"Cannot make the folder .*No such file"):
        call_command("backup", f"{tmp_path}/not/mounted/")
