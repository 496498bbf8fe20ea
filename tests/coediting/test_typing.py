"""Typing as Yjs updates, and the text in the database, which stays the record."""

import asyncio
import json
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from io import BytesIO
from zipfile import ZipFile

import pytest

from agents.graph.nodes import writing
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.live import consumer, tasks
from cocreate.documents.models import Document, DocumentUpdate, Version
from tests.clients import ProjectApi, read_to, received, until
from tests.coediting.typist import Typist
from tests.scripted_model import calls, text_of
from tests.test_long_jobs import before, before_comparing, ran_only_outside_transactions  # noqa: F401


@pytest.fixture
def left_pending(monkeypatch):
    """As if each server were killed straight after it had acknowledged."""
    monkeypatch.setattr(consumer, "save_soon", lambda document_id: None)


@pytest.fixture
def sweep(monkeypatch):
    monkeypatch.setattr(tasks, "KEPT_APART", timedelta())
    return tasks.sweep


def test_two_type_in_one_paragraph_and_the_text_follows_by_itself(project, editor):
    document = project.add_document("Doc", "😀 潮水 tide")
    with Typist(project, document) as ada, Typist(editor, document) as ed, project.socket() as socket:
        ada.edit(4, 4, "来了𠮷")
        ed.edit(5, 9, "ebb")
        ed.edit(0, 1, "🌊")
        ada.send(), ed.send()
        for typist in (ada, ed):
            typist.hears("🌊 潮水来了𠮷 ebb")
        assert read_to(received(socket), "document")[-1]["edited"]
    until(lambda: Document.objects.values_list("text", "revision").get() == ("🌊 潮水来了𠮷 ebb", 3))


def test_whatever_reads_a_text_gets_all_that_was_acknowledged(project, api, model, left_pending):
    document = project.add_document("Doc", ".")
    path = f"/documents/{document['id']}"

    def prompt():
        model.will("Fine.")
        project.chat("Is it good?", document_id=document["id"])
        return text_of(model.requests[-1])

    def account():
        archive = ZipFile(BytesIO(api.get("/account/export").content))
        return archive.read("data/document.jsonl").decode()

    readers = [
        *(f"{path}{rest}" for rest in ("", "/export", "/versions")),
        *(f"{project.path}/{rest}" for rest in ("documents", "export", "search?q=WORD")),
        lambda: api.get(f"/versions/{Version.objects.filter(document=document['id'])[0].pk}").text,
        lambda: api.post(f"{path}/duplicate").text,
        prompt,
        account,
    ]
    with Typist(project, document) as ada:
        for number, reader in enumerate(readers):
            ada.type(0, f"word{number}x ")
            word = f"word{number}x"
            assert word in (reader() if callable(reader) else api.get(reader.replace("WORD", word)).text), (
                reader
            )


def test_a_put_from_before_the_typing_is_refused_or_merged_and_reaches_the_page_as_a_small_edit(
    project, api, left_pending
):
    base = "好 The cat sat.\n\n" + "Far below. " * 50
    document = project.add_document("Doc", base)
    put = {"text": base.replace("cat", "cats"), "base_revision": 1}
    with Typist(project, document) as ada:
        ada.type(0, "很")
        stale = api.put(f"/documents/{document['id']}", json=put)
        assert (stale.status_code, stale.json()["text"], stale.json()["revision"]) == (409, "很" + base, 2)
        ada.edit(9, 9, "!")
        api.ok("PUT", f"/documents/{document['id']}", **put, base_text=base)
        ada.send()
        ada.hears(project.page(document)["text"])
        assert ada.text.startswith("很好 The ca!ts sat.")
        (outside,) = [each for each in ada.events if each["type"] == "update" and not each["typed"]]
        assert len(b64decode(outside["update"])) < 30


def test_a_text_that_is_too_large_for_the_socket_is_announced_and_fetched(project):
    document = project.add_document("Doc", "Start.")
    with Typist(project, document) as ada:
        project.save(document, "Start." + "长" * 500_000)
        assert (event := ada.hear())["revision"] == 2 and event["update"] is None
        assert len(ada.fetch()) == 500_006


def test_keeping_both_loses_neither_side_of_an_overlap(project):
    base = "A red fox. 红狐。End"
    document = project.add_document("Doc", base)
    project.save(document, "A grey fox. 灰狐。End of")
    merged = project.api.ok(
        "PUT",
        f"/documents/{document['id']}",
        text="A quick fox. 快狐。End of it",
        base_revision=1,
        base_text=base,
        keep="both",
    )
    assert merged["text"] == "A grey quick fox. 灰快狐。End of it"


def test_a_version_names_everyone_who_typed_in_it(project, editor):
    document = project.add_document("Doc", "." * 1000)
    with Typist(project, document) as ada, Typist(editor, document) as ed:
        for typist, at in [(ada, 0), (ada, 1), (ed, 900), (ada, 2), (ed, 901), (ada, 3)]:
            typist.type(at, "x")
            project.page(document)
    together, alone, _created = project.versions(document)
    assert (alone["author"], alone["usernames"], alone["text"].count("x")) == ("ada", ["ada"], 2)
    assert (together["author"], together["usernames"]) == ("ed, ada", ["ed", "ada"])
    assert together["text"] == project.page(document)["text"]
    exported = ZipFile(BytesIO(project.api.get("/account/export").content)).read("data/version.jsonl")
    assert together["id"] in exported.decode()
    editor.api.ok("POST", "/account/delete", username="ed", password="a quiet harbour")
    assert project.versions(document)[0]["usernames"] == ["ada"]


def test_a_large_deletion_leaves_the_text_before_it_in_a_version(project):
    document = project.add_document("Doc")
    ada = Typist(project, document)
    ada.type(0, "word " * 100)
    ada.edit(0, 450)
    ada.send()
    assert [len(each["text"]) for each in project.versions(document)] == [50, 500]


def test_suggestions_comments_and_selections_follow_the_typing(project, api, model, left_pending):
    document = project.add_document("Doc", "😀 one cat, two dogs")
    path = f"/documents/{document['id']}"
    model.will(calls("edit_field", edits=[{"find": "cat", "replace": "fox", "reason": "Wild"}]), "See.")
    project.chat("Review", document_id=document["id"])
    with Typist(project, document) as ada:
        ada.type(0, "好𠮷")
        assert (
            api.ok("POST", f"{path}/comments", text="Why?", start=15, end=19, revision=1)["quote"] == "dogs"
        )
        model.will("three", "Done.")
        ada.type(0, "很")
        project.chat("More", document_id=document["id"], selection={"start": 11, "end": 14, "revision": 1})
        ada.type(0, "真")
        api.ok("POST", f"{path}/suggestions/accept")
        ada.hears("真很好𠮷😀 one fox, three dogs")
        refusal = api.refusal("POST", f"{path}/comments", text="And?", start=6, end=9, revision=1)
    assert "Select it again" in refusal
    page = project.page(document)
    assert [page["text"][each["start"] : each["end"]] for each in page["comments"]] == ["dogs"]


def test_a_selection_is_followed_through_what_is_typed_while_its_run_starts(project, model, monkeypatch):
    document = project.add_document("Doc", "One. Two.")
    ada, write = Typist(project, document), writing._write

    async def after_some_typing(*arguments):
        await asyncio.to_thread(ada.type, 4, " 好")
        return await write(*arguments)

    monkeypatch.setattr(writing, "_write", after_some_typing)
    model.will("Three.", "Done.")
    project.chat("More", document_id=document["id"], selection={"start": 5, "end": 9, "revision": 1})
    assert project.texts()["Doc"] == "One. 好 Three."


def test_typing_is_saved_without_comparing_under_the_lock_and_looked_for_in_one_statement(
    project,
    left_pending,
    before_comparing,  # noqa: F811
    django_assert_num_queries,
):
    document = project.add_document("Doc", "Rye is dense.")
    project.api.ok("POST", f"/documents/{document['id']}/comments", text="Is it?", start=7, end=12)
    with Typist(project, document) as ada:
        ada.type(0, "Old ")
        project.save(document, "Old rye is very dense.")
    assert ran_only_outside_transactions(before_comparing)
    with django_assert_num_queries(1):
        save_typing(project.id)


@pytest.mark.slow
def test_a_backup_has_the_last_key_and_its_restore_ends_the_epoch(migrated, tmp_path):
    server = migrated.serve()
    project = migrated.api(server).project()
    document = project.add_document("Doc", "Start.")
    with Typist(project, document) as ada:
        ada.type(0, "Kept. ")
        server.kill()
    backup = tmp_path / migrated.run("backup").stdout.strip()
    migrated.run("restore", backup, "--replace").check_returncode()
    project = ProjectApi(migrated.api(migrated.serve()), project.id)
    ada.edit(0, 0, "Late. ")
    assert project.api.post(ada.path, json=ada.body()).status_code == 409
    assert Typist(project, document).text == project.texts()["Doc"] == "Kept. Start."


def test_pages_that_open_a_document_at_once_share_one_first_state(project):
    document = project.add_document("Doc", "Once.")
    with ThreadPoolExecutor(4) as threads:
        typists = list(threads.map(lambda _: Typist(project, document), range(4)))
    assert len({each.epoch for each in typists}) == 1
    assert typists[0].fetch() == "Once."


def test_an_update_that_is_sent_again_counts_once(project):
    document = project.add_document("Doc", "ab")
    ada = Typist(project, document)
    ada.edit(0, 1, "X")
    answers = [project.api.ok("POST", ada.path, **ada.body()) for _ in range(2)]
    assert answers == [{"revision": 2, "is_new": True}, {"revision": 2, "is_new": False}]
    ada.edit(2, 2, "Y")
    ada.send()
    assert project.texts() == {"Doc": "XbY"}


def test_the_sweep_saves_what_a_killed_server_left_and_drops_deleted_words(project, left_pending, sweep):
    document = project.add_document("Doc", "Ours. ")
    away = Typist(project, document)
    away.edit(0, 0, "Late. ")
    with Typist(project, document) as ada:
        ada.type(6, "hunter2 kept")
        ada.edit(6, 14)
        ada.send()
    assert b"hunter2" not in b64decode(project.api.ok("GET", ada.path)["state"])
    with Typist(project, document) as ada:
        ada.type(10, "!")
    sweep()
    assert Document.objects.get().text == "Ours. kept!"
    (row,) = DocumentUpdate.objects.all()
    assert b"hunter2" not in bytes(row.data) and row.changes is row.user is None
    away.send()
    assert away.fetch() == project.texts()["Doc"] == "Late. Ours. kept!"


def test_a_state_that_has_outgrown_its_text_is_made_afresh(project, sweep, monkeypatch):
    monkeypatch.setattr(tasks, "SMALL_STATE", 0)
    document = project.add_document("Doc", "Short.")
    ada = Typist(project, document)
    for _ in range(50):
        ada.edit(0, 0, "x")
    ada.edit(0, 50)
    ada.send()
    sweep()
    ada.edit(0, 0, "Old epoch. ")
    assert project.api.post(ada.path, json=ada.body()).status_code == 409
    assert Typist(project, document).text == "Short."
    assert len(DocumentUpdate.objects.get().data) < 30


def test_the_text_is_the_record_if_the_two_ever_differ(project):
    document = project.add_document("Doc", "One.")
    Typist(project, document)
    Document.objects.update(text="Two.")
    assert Typist(project, document).text == "Two."
    Document.objects.update(text="Three.")
    project.save(document, "Three, four.")
    assert Typist(project, document).text == "Three, four."


def test_cursors_carry_the_name_that_the_server_knows_and_go_with_their_socket(project, viewer):
    document = project.add_document("Doc", "Words.")
    cursor = {"type": "cursor", "document_id": document["id"], "anchor": "AAAB", "head": "AAAC"}
    with Typist(project, document) as ada:
        with Typist(viewer, document) as vi:
            vi.socket.send(json.dumps({**cursor, "name": "ada"}))
            heard = ada.hear()
            assert heard.items() >= {**cursor, "name": "vi"}.items()
        assert ada.hear().items() >= {"sender": heard["sender"], "document_id": None}.items()
