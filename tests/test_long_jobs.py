"""One person's big job holds nobody else up. These count the work in write transactions; `make bench` times it."""

import re
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from unittest.mock import Mock

import pytest
from django.core.files.storage import FileSystemStorage
from django.db import OperationalError, connection, connections
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from cocreate.accounts.models import User
from cocreate.conversations.models import Conversation, Message
from cocreate.db import transactions
from cocreate.documents.editing.saving import save_text
from cocreate.documents.editing.versions import Author
from cocreate.documents.models import Attachment, Document, Image, Version
from cocreate.documents.planning import outline_parser
from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.project_templates.actions import save_as_template
from cocreate.project_templates.models import Template, TemplateDocument
from cocreate.projects.actions import create_project
from cocreate.projects.models import Project
from cocreate.text import diff
from cocreate.user_data import deletion
from tests.bench.stock import stock
from tests.clients import until
from tests.conftest import PASSWORD
from tests.scripted_model import Hold, says
from tests.teams.stock import PICTURE

TEXT = "Rye is dense.\n\nOats are mild.\n\nSpelt is sweet."
REWRITTEN = "Rye is very dark.\n\nOats are mild.\n\nSpelt is nutty."


@pytest.fixture
def document(project):
    document = project.add_document("Post", TEXT)
    start = TEXT.index("Oats")
    project.api.ok(
        "POST", f"/documents/{document['id']}/comments", text="Are they?", start=start, end=start + 4
    )
    return document


def commented(page):
    return [page["text"][each["start"] : each["end"]] for each in page["comments"]]


@pytest.fixture
def before(monkeypatch):
    """Gives a mock that is called, on the server's thread, whenever a function is about to be."""

    def watch(owner, name):
        hook, function = Mock(), getattr(owner, name)

        def watched(*args, **kwargs):
            hook(in_transaction=connection.in_atomic_block)
            return function(*args, **kwargs)

        monkeypatch.setattr(owner, name, watched)
        return hook

    return watch


@pytest.fixture
def before_comparing(before):
    return before(diff, "_differing")


def ran_only_outside_transactions(hook):
    return {call.kwargs["in_transaction"] for call in hook.call_args_list} == {False}


def save(project, document, model):
    project.save(document, REWRITTEN)


def merge(project, document, model):
    project.save(document, TEXT.replace("sweet", "nutty"))
    stale = {"text": TEXT.replace("dense", "very dark"), "base_revision": 1, "base_text": TEXT}
    project.api.ok("PUT", f"/documents/{document['id']}", **stale)


def restore(project, document, model):
    project.save(document, REWRITTEN)
    project.save(document, TEXT)
    project.api.ok("POST", f"/versions/{project.versions(document)[1]['id']}/restore")


def undo(project, document, model):
    project.save(document, REWRITTEN.replace("nutty", "sweet"))
    project.save(document, f"Title\n\n{REWRITTEN.replace('nutty', 'sweet')}")
    project.save(document, f"Title\n\n{REWRITTEN}")
    project.api.ok("POST", f"/versions/{project.versions(document)[1]['id']}/undo")


def finish_a_draft(project, document, model):
    model.will(says(hold := Hold(), TEXT.replace("dense", "very dark")), "Done.")
    with project.stream("Darker.", document_id=document["id"], next="rewriteArtifact") as events:
        hold.wait()
        project.save(document, TEXT.replace("sweet", "nutty"))
        hold.release()
        assert list(events)[-1]["status"] == "success"


def keep_a_draft(project, document, model):
    model.will(says(REWRITTEN, finish="length"))
    project.chat("Darker.", document_id=document["id"], next="rewriteArtifact")
    project.api.ok("POST", f"/drafts/{project.page(document)['drafts'][0]}/keep")


def regenerate(project, document, model):
    model.will(TEXT.replace("dense", "heavy"), "Done.", REWRITTEN, "Done.")
    project.chat("Darker.", document_id=document["id"], next="rewriteArtifact")
    asked = project.api.items(f"{project.path}/messages?mode=assistant")[0]
    project.api.ok("POST", f"/messages/{asked['id']}/resend", stream=False)


def send_an_artifact(project, document, model):
    model.will("Yes.")
    project.chat("Good?", document_id=document["id"])
    entry = {"index": 1, "type": "text", "title": "Post", "fullMarkdown": REWRITTEN}
    address = f"{project.api.site}/threads/{project.conversation()['id']}/state"
    project.api.ok("POST", address, values={"artifact": {"currentIndex": 1, "contents": [entry]}})


@pytest.mark.parametrize(
    "change", [save, merge, restore, undo, finish_a_draft, keep_a_draft, regenerate, send_an_artifact]
)
def test_no_texts_are_compared_while_the_database_is_held(project, document, model, before_comparing, change):
    change(project, document, model)
    page = project.page(document)
    assert (page["text"], commented(page)) == (REWRITTEN, ["Oats"])
    assert ran_only_outside_transactions(before_comparing)


@pytest.mark.parametrize("keys", [1, 1000], ids=["once", "without end"])
def test_what_another_saves_during_a_long_merge_is_kept(project, document, writer, before_comparing, keys):
    typed = []

    def type_a_key():
        current, author = Document.objects.get(pk=document["id"]), Author(writer)
        save_text(document=current, text=f"{current.text}!", base_revision=current.revision, author=author)
        connections.close_all()

    def interrupt(in_transaction):
        if not in_transaction and len(typed) < keys:
            before_comparing.side_effect = None
            with ThreadPoolExecutor() as other:
                typed.append(other.submit(type_a_key).result())
            before_comparing.side_effect = interrupt

    project.save(document, f"{TEXT}\n\nEnd")
    before_comparing.side_effect = interrupt
    mine = f"Title\n\n{TEXT}"
    page = project.api.ok("PUT", f"/documents/{document['id']}", text=mine, base_revision=1, base_text=TEXT)
    assert 0 < len(typed) < 100
    assert (page["text"], commented(page)) == (f"{mine}\n\nEnd{'!' * len(typed)}", ["Oats"])


def test_no_outline_is_parsed_and_no_file_stored_while_the_database_is_held(project, before):
    parsing, storing = before(outline_parser, "_entries"), before(FileSystemStorage, "_save")
    outline = project.add_document("Outline", "# Chapter 1\n\nRain.\n\n# Chapter 2\n\nSun.")
    first, _second = project.api.ok("POST", f"/documents/{outline['id']}/split")
    project.api.ok("PATCH", f"/documents/{first['id']}", brief="Hail.")
    project.api.ok("POST", f"/documents/{first['id']}/up-to-date")
    page = f'<p>A map</p><img src="data:image/png;base64,{b64encode(PICTURE).decode()}">'
    project.api.post(f"{project.path}/documents/import", files={"file": ("Map.html", page)})
    assert str(Image.objects.get().pk) in project.texts()["Map"]
    conversation = project.api.ok("POST", f"{project.path}/conversations", mode="assistant")["id"]
    project.attach("map.png", PICTURE, conversation_id=conversation)
    project.api.ok("POST", f"{project.api.site}/threads/{conversation}/copy")
    assert Image.objects.count() == 3
    assert ran_only_outside_transactions(parsing) and ran_only_outside_transactions(storing)


@pytest.fixture
def pauses(transactional_db, monkeypatch):
    """Each step is a batch. Gives what another writer finds between two: the numbers of documents, versions and messages."""
    found = []

    def look(seconds):
        assert not connection.in_atomic_block
        found.append(tuple(table.objects.count() for table in (Document, Version, Message)))

    monkeypatch.setattr(transactions, "BATCH_SECONDS", 0)
    monkeypatch.setattr(transactions, "time", Mock(monotonic=lambda: 0, sleep=look))
    return found


def largest_step(*left):
    return max(more - fewer for more, fewer in pairwise(left))


def test_templates_and_deletions_let_others_write_between_their_steps(project, writer, pauses):
    stock(Project.objects.get(), writer, memories=0, documents=3, turns=101, versions=10)
    template = project.api.ok("POST", f"{project.path}/template", with_text=True)
    assert len(pauses) == 3
    assert project.api.project(template=template["id"]).texts() == project.texts()
    assert {documents for documents, _, _ in pauses} == {3, 4, 5, 6}
    project.api.ok("DELETE", f"/conversations/{project.conversation()['id']}")
    assert largest_step(202, *(messages for _, _, messages in pauses), 0) == 20
    pauses.clear()
    project.api.ok("POST", "/account/delete", username="ada", password=PASSWORD)
    assert largest_step(15, *(versions for _, versions, _ in pauses), 0) == 5
    assert not (User.objects.exists() or Project.objects.exists() or Job.objects.filter(kind="deletion"))


@pytest.mark.parametrize("what", ["conversation", "thread", "account", "account in a team"])
def test_private_files_and_templates_are_deleted_a_few_at_a_time(project, writer, pauses, what):
    conversation = project.api.ok("POST", f"{project.path}/conversations", mode="assistant")["id"]
    template = Template.objects.create(owner=writer, name="Mine")
    for number in range(12):
        Attachment.objects.create(conversation_id=conversation, name=f"{number}.txt")
        template.documents.create(name=str(number))
    if what == "account in a team":
        Project.objects.get().memberships.create(user=User.objects.create_user("ed"), role="owner")

    def count(seconds=0):
        left.append(Attachment.objects.count() + TemplateDocument.objects.filter(template=template).count())

    left = [24]
    transactions.time.sleep = count
    if what.startswith("account"):
        project.api.ok("POST", "/account/delete", username="ada", password=PASSWORD)
    else:
        project.api.ok("DELETE", f"{project.api.site if what == 'thread' else ''}/{what}s/{conversation}")
    count()
    assert (Attachment.objects.count(), largest_step(*left)) == (0, 5)


@pytest.mark.parametrize("way", ["its own page", "the list"])
@pytest.mark.parametrize(
    ("table", "parts", "most"),
    [(Document, Version, 5), (Conversation, Message, 20), (Template, TemplateDocument, 5)],
)
def test_the_admin_deletes_a_few_rows_at_a_time(writer, owner, client, pauses, way, table, parts, most):
    project = create_project(user=writer, name="Novel")
    stock(project, writer, memories=0, documents=6, turns=21, versions=11)
    save_as_template(user=writer, project=project)
    row = {Document: project.documents.get(position=1), Conversation: project.conversations.get()}.get(
        table, writer.templates.get()
    )
    own = parts.objects.filter(**{table._meta.model_name: row})
    left = [own.count()]
    transactions.time.sleep = lambda seconds: left.append(None if connection.in_atomic_block else own.count())
    client.force_login(owner)
    page = f"/admin/{table._meta.app_label}/{table._meta.model_name}/"
    if way == "the list":
        client.post(page, {"action": "delete_selected", "_selected_action": row.pk, "post": "yes"})
    else:
        client.post(f"{page}{row.pk}/delete/", {"post": "yes"})
    assert not table.objects.filter(pk=row.pk).exists()
    assert largest_step(*left, 0) == most < left[0]


def test_the_list_of_projects_deletes_a_template_a_few_documents_at_a_time(writer, client, pauses):
    template = Template.objects.create(owner=writer, name="Mine")
    for number in range(12):
        template.documents.create(name=str(number))
    left = [12]
    transactions.time.sleep = lambda seconds: left.append(template.documents.count())
    client.force_login(writer)
    client.post(f"/templates/{template.pk}/delete")
    assert (writer.templates.exists(), largest_step(*left, 0)) == (False, 5)


def test_a_project_is_listed_only_once_its_template_has_been_applied_whole(api, pauses):
    # What a crash in this pause would leave.
    transactions.time.sleep = lambda seconds: listed.append(Project.objects.filter(status="active").count())
    listed = []
    project = api.project(template="course")
    assert set(listed) == {0}
    assert [(each["id"], each["status"]) for each in api.items("/projects")] == [(project.id, "active")]


def test_a_deletion_that_is_cut_short_shuts_the_account_at_once_and_is_finished_later(project, monkeypatch):
    project.add_document("Diary", "Dear diary.")
    with monkeypatch.context() as outage:
        outage.setattr(deletion, "in_batches", Mock(side_effect=OperationalError))
        project.api.post("/account/delete", json={"username": "ada", "password": PASSWORD})
    assert (project.api.get("/projects").status_code, Document.objects.exists()) == (401, True)
    Job.objects.update(due_at=timezone.now())
    queue.dispatch()
    until(lambda: not (User.objects.exists() or Project.objects.exists()))


def test_the_admin_lists_a_documents_comments_without_loading_its_text_for_each(project, owner, client):
    document = Document.objects.get(pk=project.add_document("Book", "A long text.")["id"])
    document.comments.create(number=1, text="A remark.", start=0, end=1, quote="A")
    client.force_login(owner)
    with CaptureQueriesContext(connection) as queries:
        page = client.get(f"/admin/documents/document/{document.pk}/delete/")
    assert "Comment: A remark." in page.text
    joined = [each["sql"] for each in queries if 'FROM "documents_comment"' in each["sql"]]
    assert joined and not any('"documents_document"."text"' in sql for sql in joined)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps long texts apart from their rows")
def test_a_trigger_finds_a_documents_project_without_reading_its_row(db):
    with connection.cursor() as cursor:
        cursor.execute("SELECT sql FROM sqlite_master WHERE type = 'trigger'")
        triggers = " ".join(sql for (sql,) in cursor.fetchall())
        lookups = set(re.findall(r"SELECT \w+ FROM documents_document [^=]+=", triggers))
        plans = [cursor.execute(f"EXPLAIN QUERY PLAN {each} 'x'").fetchone()[-1] for each in lookups]
    assert plans and all("COVERING INDEX" in plan for plan in plans)
