"""Data of earlier releases is opened, and data of later ones is left alone."""

import json
import sqlite3
from contextlib import closing
from importlib import import_module
from types import SimpleNamespace
from uuid import uuid4
from zipfile import ZipFile

import pytest
from django.apps import apps
from langgraph_sdk import get_sync_client

from agents.protocol.assistants import BUILT_IN
from cocreate.documents.models import Document
from tests.coediting.typist import Typist
from tests.processes import Installation, one_line
from tests.protocol.conftest import ask, said
from tests.releases.sample import FOLDER, SAMPLES, Sample
from tests.scripted_model import ScriptedModel
from tests.test_erasure import in_files, leave_a_stray_copy

MIGRATIONS = "SELECT app, name FROM django_migrations"
PERMISSIONS = (
    "SELECT p.id, codename FROM auth_permission p JOIN django_content_type t ON t.id = content_type_id"
    " WHERE model = 'invitation' AND app_label = ? ORDER BY p.id"
)
FAILURE = {"error": "Refusal", "message": "No engine."}
SCHEMA = [
    'SELECT m.name, c.name, lower(c.type), c."notnull", c.dflt_value, c.pk FROM sqlite_master m, pragma_table_info(m.name) c',
    'SELECT m.name, k."from", k."table", k."to" FROM sqlite_master m, pragma_foreign_key_list(m.name) k',
    'SELECT m.name, i."unique", i.partial, (SELECT group_concat(name) FROM pragma_index_info(i.name)) FROM sqlite_master m, pragma_index_list(m.name) i',
    "SELECT name FROM sqlite_master WHERE type = 'trigger'",
    MIGRATIONS,
]


def schema_of(folder):
    with closing(sqlite3.connect(folder / "cocreate.sqlite3")) as database:
        return {row for query in SCHEMA for row in database.execute(query)}


@pytest.fixture(scope="module")
def new_schema(tmp_path_factory):
    """A new database is made from the models, and not by the migrations."""
    with Installation(tmp_path_factory.mktemp("new")) as installation:
        installation.forks = True
        assert installation.run("migrate").stdout == "Created the tables.\n"
        return schema_of(installation.folder / "data")


@pytest.mark.parametrize(
    "path",
    [*(pytest.param(each, marks=pytest.mark.slow) for each in SAMPLES[:2]), *SAMPLES[2:]],
    ids=lambda path: path.stem,
)
def test_a_release_s_data_is_copied_before_it_is_upgraded_and_then_served(
    path, installation, scripted, new_schema
):
    sample = Sample(path, installation, scripted)
    before = sample.sql(MIGRATIONS)
    sample.require_whole(server := installation.serve())
    assert schema_of(sample.folder) == new_schema
    project = sample.project(server)
    document = project.documents()["第一章"]
    with Typist(project, document) as one, Typist(project, document) as other:
        one.edit(0, 0, "😀 ")
        other.edit(len(other.text), len(other.text), "完")
        one.send(), other.send()
        one.hears(f"😀 {document['text']}完")
    assert project.page(document)["text"] == one.text
    copies = []
    for copy in sample.folder.glob("backups/*"):
        with closing(sqlite3.connect(copy)) as database:
            copies.append(database.execute(MIGRATIONS).fetchall())
    assert copies == ([] if sample.sql(MIGRATIONS) == before else [before])


def add_runs(sample):
    """One in each state. Gives their thread and their ids."""
    [(thread,)] = sample.sql("SELECT id FROM protocol_thread")
    turn = sample.sql("SELECT id FROM conversations_run WHERE status = 'success'")[0][0]
    then = "2020-01-01 00:00:00"
    kwargs = {"config": {}, "input": ask("Still there?"), "stream_mode": [], "stream_resumable": False}
    states = [
        {"status": "success", "turn_id": turn},
        {"status": "error", "graph_id": "web_search", "error": json.dumps(FAILURE)},
        {"status": "running", "graph_id": "summarizer"},
        {"status": "pending", "lease_until": None},
    ]
    ids = [uuid4() for _state in states]
    for number, (id, state) in enumerate(zip(ids, states, strict=True)):
        row = {
            **{"id": id.hex, "thread_id": thread, "number": number, "assistant_id": BUILT_IN["agent"].id.hex},
            **{"graph_id": "agent", "metadata": "{}", "kwargs": json.dumps(kwargs), "error": "{}"},
            **{"multitask_strategy": "enqueue", "stop": ""},
            **dict.fromkeys(["created_at", "updated_at", "due_at", "lease_until"], then),
            **state,
        }
        columns, marks = ", ".join(row), ", ".join("?" * len(row))
        sample.sql(f"INSERT INTO protocol_threadrun ({columns}) VALUES ({marks})", *row.values())
    return thread, ids


def add_style_rules(sample):
    note = (f"memories.{sample.about['project']}", '{"styleRules": ["Write briefly.", "No zebras."]}')
    sample.sql("UPDATE protocol_storeitem SET namespace = ?, key = 'reflection', value = ?", *note)
    leave_a_stray_copy(sample.folder, "No zebras.")


def add_invitation(sample):
    """Gives the permissions for invitations, and their rows."""
    sample.sql(
        "INSERT INTO teams_invitation (id, created_at, role, digest, expires_at, inviter_id, project_id)"
        " SELECT id, created_at, 'viewer', 'a digest', '2999-01-01', user_id, project_id"
        " FROM projects_membership LIMIT 1"
    )
    return sample.sql(PERMISSIONS, "teams"), sample.sql("SELECT * FROM teams_invitation")


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """Release 0.1.0 with rows that its sample lacks, upgraded and served. An upgrade is slow, so tests share it."""
    with Installation(tmp_path_factory.mktemp("upgraded")) as installation, closing(ScriptedModel()) as model:
        sample = Sample(FOLDER / "3-release-0.1.0.zip", installation, model)
        runs, invitations = add_runs(sample), add_invitation(sample)
        add_style_rules(sample)
        model.will("Still here.")
        with get_sync_client(url=installation.serve().url, api_key=sample.about["token"]) as client:
            yield SimpleNamespace(sample=sample, client=client, runs=runs, invitations=invitations)
        assert not model.complaints


def test_an_upgrade_leaves_no_deleted_words_and_no_copy_of_a_clients_style_rules(upgraded):
    assert not in_files(upgraded.sample.folder, "No zebras.")
    item = upgraded.client.store.get_item(["memories", upgraded.sample.about["project"]], "reflection")
    assert item["value"]["styleRules"] == ["Write briefly."]


def test_a_clients_runs_are_listed_after_an_upgrade_and_one_that_waited_goes_on(upgraded):
    client, (thread, ids) = upgraded.client, upgraded.runs
    assert said(client.runs.join(thread, str(ids[3]))) == ["Still there?", "Still here."]
    assert client.runs.join(thread, str(ids[1])) == {"__error__": FAILURE}
    listed = [(run["run_id"], run["status"]) for run in reversed(client.runs.list(thread))]
    assert listed == list(zip(map(str, ids), ["success", "error", "interrupted", "success"], strict=True))


def test_invitations_and_the_permissions_for_them_move_to_their_new_table(upgraded):
    sql = upgraded.sample.sql
    assert len(upgraded.invitations[0]) == 4
    assert (sql(PERMISSIONS, "projects"), sql("SELECT * FROM projects_invitation")) == upgraded.invitations


def test_a_part_that_was_renamed_before_the_upgrade_keeps_its_name_and_follows_its_outline(project):
    text = "# Chapter 1: Rain\n\nWet.\n\n# Chapter 2: Sun\n\nDry.\n\n# Chapter 3: Fog\n\nGrey."
    outline = project.add_document("Outline", text)
    parts = project.api.ok("POST", f"/documents/{outline['id']}/split")
    for part, name in zip(parts, ["Chapter 1: Mine", "My own"], strict=False):
        project.api.ok("PATCH", f"/documents/{part['id']}", name=name)
    Document.objects.update(split_from=None, split_name="")
    import_module("cocreate.documents.migrations.0010_outlines_of_split_documents").link_to_outlines(
        apps, None
    )

    project.save(outline, text.replace(".", "!").replace("Fog", "Mist"))
    now = [project.api.ok("POST", f"/documents/{part['id']}/up-to-date") for part in parts]
    assert [(each["name"], each["brief"]) for each in now] == [
        ("Chapter 1: Mine", "Wet!"),
        ("My own", "Dry!"),
        ("Chapter 3: Mist", "Grey!"),
    ]


def test_data_from_a_newer_release_is_refused_untouched(installation, scripted):
    sample = Sample(SAMPLES[0], installation, scripted)
    sample.sql(
        "INSERT INTO django_migrations (app, name, applied) VALUES ('memory', '9999_next', '2030-01-01')"
    )
    before = (sample.folder / "cocreate.sqlite3").read_bytes()
    assert "is from a newer release" in one_line(installation.run("--port", "0"))
    assert (sample.folder / "cocreate.sqlite3").read_bytes() == before


@pytest.mark.slow
def test_an_older_backup_replaces_a_studio_only_when_it_is_whole_and_that_was_asked_for(
    installation, scripted, tmp_path
):
    sample = Sample(SAMPLES[0], installation, scripted)
    backup = tmp_path / installation.run("backup").stdout.strip()
    assert backup.stat().st_mode & 0o077 == 0
    sample.sql("UPDATE documents_version SET text = 'Spoilt'")
    (sample.folder / "secret_key").write_text("another")
    next(sample.folder.glob("files/*/*")).unlink()
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-100])

    assert "is damaged" in one_line(installation.run("restore", "cut.zip", "--replace"))
    assert "Add --replace" in one_line(installation.run("restore", backup))
    restored = installation.run("restore", backup, "--replace")
    assert restored.returncode == 0, restored.stderr
    sample.require_whole(installation.serve())
    with ZipFile(next(sample.folder.glob("backups/before-restore-*"))) as kept:
        assert b"Spoilt" in kept.read("tables/documents_version.jsonl")
