"""What is erased or deleted leaves the bytes of the database's files."""

import random
import sqlite3
import subprocess
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone
from langgraph_sdk import get_sync_client

from cocreate.jobs.models import Job
from cocreate.operations import erasure
from tests.clients import until
from tests.scripted_model import fails, replaces, says
from tests.teams.stock import everything

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL's files are its own")


def in_files(folder, words, name="cocreate.sqlite3"):
    """Reads in another process. Closing a file here would drop the locks that SQLite holds on it."""
    assert (folder / name).exists()
    found = subprocess.run(
        ["grep", "-lsF", words, *folder.glob(f"{name}*")], capture_output=True, check=False
    )
    return bool(found.stdout)


def leave_a_stray_copy(folder, words, name="cocreate.sqlite3"):
    """As a release without `secure_delete` did."""
    with closing(sqlite3.connect(folder / name, isolation_level=None)) as database:
        database.execute("PRAGMA secure_delete=OFF")
        database.execute("CREATE TABLE stray AS SELECT ?", [words * 20_000])
        database.execute("DROP TABLE stray")


def move_and_delete_rows(path, words):
    """Until SQLite has left a copy of one behind in a page that is still in use, as it does now and then."""
    chance = random.Random(0)
    with closing(sqlite3.connect(path, isolation_level=None, timeout=20)) as database:
        database.execute("PRAGMA secure_delete=ON")
        database.execute("BEGIN IMMEDIATE")
        database.execute("CREATE TABLE moved (id INTEGER PRIMARY KEY, text)")
        for _ in range(3000):
            row = chance.randrange(600), chance.choice([words, "Kept."]) * chance.randrange(1, 80)
            database.execute("REPLACE INTO moved VALUES (?, ?)", row)
        database.execute("DELETE FROM moved WHERE text LIKE ?", [f"{words}%"])
        database.execute("COMMIT")
        return database.execute("SELECT * FROM moved").fetchall()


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
    move_and_delete_rows(folder / "cocreate.sqlite3", "No zebras.")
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
def test_the_copies_that_sqlite_leaves_go_from_a_large_file_while_others_write(
    transactional_db, tmp_path, monkeypatch
):
    path = tmp_path / "cocreate.sqlite3"
    monkeypatch.setattr(erasure, "_database_file", lambda: path)
    monkeypatch.setattr(erasure, "delete_quotations", lambda: None)
    monkeypatch.setattr(erasure, "PAUSE_SECONDS", 0.05)
    with closing(sqlite3.connect(path, isolation_level=None, timeout=20)) as writer:
        writer.execute("PRAGMA journal_mode=WAL")
        # Its pages go on with the byte that a table's page begins with.
        writer.execute("CREATE TABLE book AS SELECT ? AS text", [book := "\r" * 9_000_000])
        kept = move_and_delete_rows(path, "No okapis.")
        writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        assert in_files(tmp_path, "No okapis.")
        rounds = count()

        def are_gone_after_a_write():
            # It has these pages in its cache, and writes them back whole.
            writer.execute("UPDATE moved SET text = ? || substr(text, 2)", ["kK"[next(rounds) % 2]])
            return not in_files(tmp_path, "No okapis.")

        with erasure.erasing():
            erasure.note_deletion()
            until(are_gone_after_a_write)
        assert are_gone_after_a_write()
        assert writer.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert writer.execute("SELECT id, 'K' || substr(text, 2) FROM moved").fetchall() == kept
        assert writer.execute("SELECT text FROM book").fetchone() == (book,)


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


@pytest.mark.parametrize("way", ["API", "admin", "a message first"])
def test_memories_and_versions_outlive_a_conversation_without_its_words(project, model, client, owner, way):
    five, six, seven = (f"The course has {number} modules." for number in (5, 6, 7))
    document = project.add_document("Post", "Rye is dense.")
    project.remember(five)

    def tell(words, old, new, **fields):
        model.will("Noted.")
        model.will_reflect(replaces(old, new))
        project.chat(words, **fields)
        return project.memory_items()[0]

    def rewrite(words, *answers):
        model.will(*answers)
        project.chat(words, document_id=document["id"], next="rewriteArtifact")
        project.settle()

    tell("Make it 6 modules for the course.", five, six, mode="critic")
    memory = tell("Make it 7 modules for the quokka course.", six, seven)
    project.api.ok("PATCH", f"/memories/{memory['id']}", pinned=True)
    rewrite("For my quokka.", "Rye is dark.", "Done.")
    rewrite("As a quokka would.", says("Rye is heavy.", finish="length"))
    project.api.ok("POST", f"/drafts/{project.page(document)['drafts'][0]}/keep")
    rewrite("No quokka now.", says("Rye is good.", finish="length"))
    assert sum("quokka" in each["reason"] for each in project.versions(document)) == 2
    assert "quokka" in memory["quote"]

    conversation = project.conversation()["id"]
    if way == "a message first":
        for asked in project.api.items(f"{project.path}/messages?mode=assistant"):
            if asked["content"].endswith(("quokka course.", "my quokka.")):
                project.api.ok("DELETE", f"/messages/{asked['id']}")
    if way == "admin":
        client.force_login(owner)
        client.post(f"/admin/conversations/conversation/{conversation}/delete/", {"post": "yes"})
    else:
        project.api.ok("DELETE", f"/conversations/{conversation}")
    project.api.ok("POST", f"/drafts/{project.page(document)['drafts'][0]}/keep")
    assert "quokka" not in str(everything())
    assert (project.memories(), len(project.versions(document))) == ([seven], 4)
    history = project.api.items(f"/memories/{memory['id']}/history")
    assert {each["quote"] for each in history} == {"", "Make it 6 modules for the course."}
