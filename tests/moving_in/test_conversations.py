import re
import socket
from datetime import timedelta
from urllib.parse import urlsplit

from django.core.files.storage import default_storage
from django.db.models import F

from cocreate.accounts.models import User
from cocreate.conversation_import import uploads
from cocreate.conversation_import.models import KeptUpload
from cocreate.conversations.models import Message
from cocreate.jobs.models import Job
from cocreate.server import request_bodies
from cocreate.story import tasks as story_tasks
from tests.clients import ProjectApi, until
from tests.moving_in.exports import DAY, MARCH, bring, canvas, chatgpt, claude, node, send, text, zipped
from tests.scripted_model import calls, text_of

LETTER = canvas("create", "1", name="Letter", type="document", content="Dear Jo")


def listed(project):
    return {each["title"]: each for each in project.api.items(f"{project.path}/conversations")}


def messages(project, conversation):
    return project.api.items(f"/conversations/{conversation['id']}/messages")


def open_up(project, title):
    project.api.ok("PATCH", f"/conversations/{listed(project)[title]['id']}", current=True)


def test_conversations_arrive_private_with_their_dates_and_call_no_model(
    project, editor, model, client, writer
):
    pasted = {
        "text": "Read this",
        "attachments": [{"file_name": "notes.txt", "extracted_content": "Tide tables"}],
    }
    export = [
        chatgpt("a", node("user", "Always be brief."), *LETTER, node("assistant", "Done.")),
        claude("c", pasted, "Yes."),
        5,
    ]
    report = bring(project, zipped({"conversations.json": export}), "export.zip")
    assert (report["imported"], report["messages"], report["documents"], len(report["unreadable"])) == (
        2,
        4,
        1,
        1,
    )
    harbour = listed(project)["Harbour"]
    assert harbour["used_at"].startswith("2024-03-01T12:00:04") and not harbour["current"]
    assert [(each["content"], each["created_at"][:19]) for each in messages(project, harbour)] == [
        ("Always be brief.", "2024-03-01T12:00:00"),
        ("Done.", "2024-03-01T12:00:03"),
    ]
    assert editor.texts() == {"Letter": "Dear Jo"} and not listed(editor)
    assert not editor.api.items(f"{editor.path}/attachments")
    assert editor.api.get(f"/conversations/{harbour['id']}/messages").status_code == 404
    assert not Job.objects.exists() and not model.requests + model.background_requests
    open_up(project, "Harbour")
    client.force_login(writer)
    assert "Letter" in client.get(f"{project.path}/thread").text
    assert bring(editor, export, documents="false")["imported"] == 2 and list(editor.texts()) == ["Letter"]


def test_the_least_that_an_export_may_hold_is_taken_at_once(project):
    def bare(role, words):
        return {"author": {"role": role}, "content": {"parts": [words]}}

    tree = {"1": {"message": bare("user", "Q"), "children": ["2"]}, "2": {"message": bare("assistant", "A")}}
    turns = [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}]
    blocks = [{"sender": "human", "text": "Q"}, {"sender": "assistant", "text": "A", "content": [text("")]}]
    for title, export in {
        "ChatGPT": [{"title": "ChatGPT", "mapping": tree}],
        "Claude": {"name": "Claude", "chat_messages": blocks},
        "WebUI": [{"chat": {"title": "WebUI", "messages": turns}}],
    }.items():
        assert [bring(project, export, "upload")["imported"] for _again in range(2)] == [1, 0]
        assert [
            {name: each[name] for name in turns[0]} for each in messages(project, listed(project)[title])
        ] == turns


def test_a_large_import_is_not_read_for_story_notes_on_a_paid_model(project, model, settings):
    project.api.ok("PATCH", f"{project.path}/story", automatic=True)
    book = canvas("create", "1", name="Book", type="document", content="The tide turns.\n\n" * 10_000)
    bring(project, [chatgpt("a", "Write", *book)])
    settings.STORY_QUIET_SECONDS = 0
    story_tasks.sweep()
    assert not Job.objects.exists() and not model.background_requests


def test_importing_again_adds_only_what_is_new(project, model):
    first = [
        node("user", "One"),
        *LETTER,
        *canvas("create", "2", name="Mine", content="Old"),
        node("assistant", "Two"),
    ]
    bring(project, [chatgpt("a", *first), chatgpt("b", "Left")], conversation=["a"])
    again = bring(project, [chatgpt("a", *first)], conversation=["a", "lost"])
    assert (again["imported"], again["unchanged"], again["documents"]) == (0, 1, 0)
    assert [each["id"] for each in again["unreadable"]] == ["lost"]
    project.save(project.documents()["Mine"], "Edited here")
    open_up(project, "Harbour")
    model.will("Here too.")
    project.chat("Here")
    rewrite = {"updates": [{"pattern": ".*", "replacement": "New"}]}
    later = [
        node("user", "Three"),
        *canvas("update", "1", **rewrite),
        *canvas("update", "2", **rewrite),
        node("assistant", "Four"),
    ]
    grown = bring(project, [chatgpt("a", *first, *later)])
    assert (grown["updated"], grown["messages"], grown["documents"]) == (1, 2, 1)
    assert "“Mine” has changed in the export" in grown["warnings"][0]["reason"]
    bring(project, [chatgpt("a", *first)])
    assert [words for _role, words in project.messages()] == [
        "One",
        "Two",
        "Here",
        "Here too.",
        "Three",
        "Four",
    ]
    assert project.texts() == {"Letter": "New", "Mine": "Edited here"}


def test_a_long_one_can_be_continued_and_is_text_from_outside(project, model):
    project.remember("No adverbs.")
    words = [f"Message {number}. " + "tide " * 200 for number in range(700)]
    bring(
        project,
        [
            chatgpt(
                "a", node("assistant", "Welcome"), node("user", "x" * 200_001), *words, node("user", "Last")
            )
        ],
    )
    open_up(project, "Harbour")
    model.will(calls("manage_memory", action="forget", content="No adverbs."), "Shall I?")
    assert project.chat("Go on.")["reply"] == "Shall I?"
    assert "Last" in text_of(model.requests[0]) and "Message 3." not in text_of(model.requests[0])
    assert project.memories() == ["No adverbs."]
    assert len(project.api.items(f"/conversations/{project.conversation()['id']}/proposals")) == 1
    until(lambda: Message.objects.filter(role="summary").exists())
    read = "".join(map(text_of, model.summaries.requests))
    numbers = [int(each) for each in re.findall(r"Message (\d+)", read)]
    assert min(numbers) > 300 and max(numbers) > 600


def test_one_picks_from_an_upload_that_is_private_and_soon_deleted(project, editor, viewer, api_of):
    export = [
        chatgpt("a", "Hello there", title=None),
        chatgpt("b", node("user", "B"), *LETTER, start=MARCH + DAY),
    ]
    upload = bring(project, export, route="conversation-uploads")
    assert [(each["title"], each["documents"]) for each in upload["conversations"]] == [
        ("Harbour", 1),
        ("Hello there", 0),
    ]
    path, file = f"/conversation-uploads/{upload['id']}", KeptUpload.objects.get().file_name
    outsider = ProjectApi(api_of(User.objects.create_user("outsider")), project.id)
    for other in (editor, outsider):
        assert (
            other.api.post(f"{path}/import", json={}).status_code == other.api.delete(path).status_code == 404
        )
    assert [send(each, export).status_code for each in (viewer, outsider)] == [403, 404]
    assert not listed(project) and default_storage.exists(file)
    assert project.api.ok("POST", f"{path}/import", conversations=["b"])["imported"] == 1
    assert list(listed(project)) == ["Harbour"]

    upload = bring(project, export, route="conversation-uploads")
    assert [each["imported"] for each in upload["conversations"]] == [True, False]
    assert not default_storage.exists(file)
    file = KeptUpload.objects.get().file_name
    KeptUpload.objects.update(created_at=F("created_at") - timedelta(hours=1))
    assert "no longer kept" in project.api.refusal("POST", f"/conversation-uploads/{upload['id']}/import")
    uploads.sweep()
    assert not default_storage.exists(file) and not KeptUpload.objects.exists()


def test_only_an_import_by_someone_signed_in_may_be_large(project, settings, monkeypatch, client, writer):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100_000
    monkeypatch.setattr(request_bodies, "SLACK", 0)
    export = [{**chatgpt("a", "Hello"), "padding": "x" * 3_000_000}]
    assert bring(project, export)["imported"] == 1
    assert send(project, export, route="attachments").status_code == 413
    client.force_login(writer)
    site = urlsplit(project.api.site)

    def first_answer(credentials, size):
        """To the headers alone."""
        with socket.create_connection((site.hostname, site.port), timeout=30) as connection:
            head = f"POST /api/v1{project.path}/conversations/import HTTP/1.1\r\nHost: {site.netloc}\r\n"
            connection.sendall(f"{head}{credentials}\r\nContent-Length: {size}\r\n\r\n".encode())
            return connection.recv(1000).decode()

    for credentials in ("Accept: */*", "Authorization: Bearer wrong", "Cookie: cocreate_session=wrong"):
        assert first_answer(credentials, 3_000_000).startswith("HTTP/1.1 401")
    cookie = f"Cookie: cocreate_session={client.cookies['cocreate_session'].value}"
    # Without its CSRF token, so the refusal shows that the whole request has reached Django.
    signed_in = {"Authorization": "", "Cookie": cookie.removeprefix("Cookie: ")}
    files = {"file": ("a.json", b" " * 3_000_000)}
    assert (
        project.api.post(f"{project.path}/conversations/import", files=files, headers=signed_in).status_code
        == 403
    )
    assert "larger than 2048 MB" in first_answer(cookie, 3 * 2**30)
