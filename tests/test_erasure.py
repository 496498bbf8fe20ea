"""What is erased or deleted leaves the bytes of the database's files."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone
from langgraph_sdk import get_sync_client

from cocreate.jobs.models import Job
from cocreate.operations import erasure
from tests.clients import until
from tests.scripted_model import fails
from tests.teams.stock import everything

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL's files are its own")


def in_files(folder, words, name="cocreate.sqlite3"):
    return any(words.encode() in path.read_bytes() for path in folder.glob(f"{name}*"))


def leave_a_stray_copy(folder, words, name="cocreate.sqlite3"):
    """As SQLite does now and then when it moves rows, and always without `secure_delete`."""
    with closing(sqlite3.connect(folder / name, isolation_level=None)) as database:
        database.execute("PRAGMA secure_delete=OFF")
        database.execute("CREATE TABLE stray AS SELECT ?", [words * 20_000])
        database.execute("DROP TABLE stray")


@on_sqlite
def test_erased_words_leave_the_files_while_the_server_runs(migrated, scripted):
    migrated.use(scripted)
    folder, server = migrated.folder / "data", migrated.serve()
    api = migrated.api(server, 90)
    project = api.project()

    def goes(words, method, path, **body):
        assert in_files(folder, words)
        api.ok(method, path, **body)
        until(lambda: not in_files(folder, words))

    with get_sync_client(url=server.url, api_key=api.headers["Authorization"].split()[1]) as client:
        client.store.put_item(["memories", project.id], "reflection", {"styleRules": ["No zebras."]})
    memory = f"/memories/{project.memory_items()[0]['id']}"
    api.ok("PATCH", memory, status="forgotten")
    leave_a_stray_copy(folder, "No zebras.")
    goes("No zebras.", "POST", f"{memory}/erase")

    scripted.will("Noted.")
    project.chat("My quokka is ill.")
    project.settle()
    goes("quokka", "DELETE", f"/conversations/{project.conversation()['id']}")
    goes("narwhal", "DELETE", f"/attachments/{project.attach('a.txt', 'A narwhal. ' * 5000)['id']}")
    project.add_document("Diary", "I saw an axolotl.")
    goes("axolotl", "POST", "/account/delete", username="ada")
    assert server.interrupt() == ""


@on_sqlite
def test_a_large_file_is_rebuilt_once_nobody_writes(transactional_db, monkeypatch):
    monkeypatch.setattr(erasure, "MOST_BYTES_TO_REBUILD", 0)
    monkeypatch.setattr(erasure, "PAUSE_SECONDS", 0.01)
    path = Path(connection.settings_dict["NAME"])
    with erasure.erasing():
        leave_a_stray_copy(path.parent, "No okapis.", path.name)
        assert in_files(path.parent, "No okapis.", path.name)
        erasure.note_deletion()
        until(lambda: not in_files(path.parent, "No okapis.", path.name))


@on_sqlite
def test_a_long_reader_only_puts_the_emptying_of_the_log_off(transactional_db, writer):
    path = connection.settings_dict["NAME"]
    log = Path(f"{path}-wal")
    with closing(sqlite3.connect(path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM accounts_user").fetchall()
        writer.save()
        erasure.empty_log()
        assert log.stat().st_size
        writer.save()
    erasure.empty_log()
    assert not log.stat().st_size


def test_no_job_and_no_line_of_the_admins_log_quotes_what_is_gone(project, model, client, owner):
    model.will("Noted.")
    model.titles.replies.extend([fails(400, "Cannot read: My quokka is ill.")] * 3)
    project.chat("My quokka is ill.")
    until(Job.objects.filter(status="failed", error__contains="quokka").exists)
    fields = {"kind": "style_guide", "lane": "a", "due_at": timezone.now()}
    Job.objects.create(status="done", arguments={"guide": "No quokkas."}, **fields)
    client.force_login(owner)
    diary = project.api.project("The quokka diary")
    client.post(f"/admin/projects/project/{diary.id}/delete/", {"post": "yes"})
    erasure.delete_quotations()
    assert Job.objects.filter(status="failed").exists()

    project.settle()
    project.api.ok("DELETE", f"/conversations/{project.conversation()['id']}")
    erasure.delete_quotations()
    assert "quokka" not in str(everything())
