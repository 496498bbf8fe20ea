"""A file that is attached in one's own conversation."""

from base64 import b64encode
from io import BytesIO
from zipfile import ZipFile

import PIL.Image
import pytest
from django.core.files.storage import default_storage

from cocreate.accounts.models import User
from cocreate.documents.models import Attachment, Image
from tests.scripted_model import calls, text_of
from tests.teams.stock import PICTURE

SECRET = "The advance is 9,000 euros."


def start(project, mode="assistant"):
    return project.api.ok("POST", f"{project.path}/conversations", mode=mode)["id"]


def names(project, query=""):
    return [each["name"] for each in project.api.items(f"{project.path}/attachments{query}")]


def exported(project):
    archive = ZipFile(BytesIO(project.api.get("/account/export").content))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def conversation(project):
    return start(project)


@pytest.fixture
def contract(project, conversation):
    return project.attach("contract.txt", SECRET, conversation_id=conversation)


@pytest.fixture
def photo(project, conversation):
    PIL.Image.new("RGB", (8, 8)).save(picture := BytesIO(), "PNG")
    return project.attach("photo.png", picture.getvalue(), conversation_id=conversation)


def look_for_it(project, model, **fields):
    """All that the model is sent when it tries every way to the file."""
    asked = len(model.requests)
    model.will(calls("read_field", calls("search_fields", query="advance"), name="contract.txt"), "So.")
    project.chat("What does @contract.txt say?", **fields)
    return text_of(model.requests[asked + 1])


def test_only_its_own_conversation_can_read_it(project, editor, model, conversation, contract, photo):
    assert names(project, f"?conversation_id={conversation}") == ["contract.txt", "photo.png"]
    seen = look_for_it(project, model)
    assert (seen.count(SECRET), "Attachments: contract.txt" in seen) == (3, True)
    for other, mode in ((project, "critic"), (editor, "assistant")):
        seen = look_for_it(other, model, mode=mode)
        assert (SECRET in seen, "Attachments:" in seen) == (False, False)
        assert names(other) == other.api.items(f"{project.path}/search?q=advance") == []
        sent = other.api.post(
            f"{project.path}/chat", json={"message": "Hi", "mode": mode, "attachments": [contract["id"]]}
        )
        assert sent.status_code == 404


def test_another_member_finds_no_trace_of_it(project, editor, client, conversation, contract, photo):
    file, image = f"/attachments/{contract['id']}", f"/images/{photo['image_id']}"
    theirs = f"{project.path}/attachments?conversation_id={conversation}"
    assert [project.api.get(path).status_code for path in (file, image, theirs)] == [200] * 3
    tries = [
        *map(editor.api.get, (file, image, theirs)),
        editor.api.delete(file),
        editor.api.post(f"{file}/share"),
        editor.api.post(f"{file}/move", json={"conversation_id": start(editor)}),
        editor.api.post(theirs, files={"file": ("a.txt", "Mine.")}),
        project.api.post(f"{file}/move", json={"conversation_id": start(editor)}),
    ]
    assert [each.status_code for each in tries] == [404] * 8
    client.force_login(User.objects.get(username="ed"))
    assert client.get(file).status_code == 404
    assert "contract" not in client.get(f"{project.path}/sources").text
    assert editor.attach("contract.txt", "Another.")["name"] == "contract.txt"
    for member, has_it in ((project, True), (editor, False)):
        files = exported(member)
        assert (SECRET.encode() in files["data/attachment.jsonl"]) == has_it
        assert any(photo["image_id"] in name for name in files) == has_it


def test_it_goes_with_its_conversation_unless_it_was_shared_or_moved(
    project, editor, api, conversation, contract, photo
):
    stored = Image.objects.get().file.name
    project.attach("contract.txt", "The public one.")
    kept = project.attach("photo.png", default_storage.open(stored).read(), conversation_id=conversation)
    moved = project.attach("notes.txt", "Notes.", conversation_id=conversation)
    critic = start(project, "critic")
    api.ok("POST", f"/attachments/{moved['id']}/move", conversation_id=critic)
    for shared in (contract, kept):
        assert api.ok("POST", f"/attachments/{shared['id']}/share")["conversation_id"] is None
    assert "shared" in api.refusal("POST", f"/attachments/{contract['id']}/move", conversation_id=critic)
    project.attach("gone.txt", "Gone.", conversation_id=conversation)

    api.ok("DELETE", f"/conversations/{conversation}")
    assert (Attachment.objects.count(), Image.objects.count(), default_storage.exists(stored)) == (
        4,
        1,
        False,
    )
    assert len(set(names(editor))) == 3
    assert names(project, f"?conversation_id={critic}")[-1] == "notes.txt"
    assert editor.api.ok("GET", f"/attachments/{contract['id']}")["text"] == SECRET
    assert editor.api.get(f"/images/{kept['image_id']}").status_code == 200


def test_an_image_that_is_deleted_in_the_admin_leaves_no_file(client, owner, photo):
    stored = Image.objects.get().file.name
    client.force_login(owner)
    client.post(f"/admin/documents/attachment/{photo['id']}/delete/", {"post": "yes"})
    assert not (Attachment.objects.exists() or Image.objects.exists() or default_storage.exists(stored))


def test_the_image_of_a_refused_message_leaves_no_file(project, conversation, photo):
    stored = default_storage.listdir("images")
    file = {"name": "map.png", "type": "image/png", "data": b64encode(PICTURE).decode()}
    damaged = {**file, "data": b64encode(PICTURE[:20]).decode()}
    message = {"role": "user", "content": "Look", "additional_kwargs": {"documents": [file, damaged]}}
    address = f"{project.api.site}/threads/{conversation}/runs/wait"
    answer = project.api.post(address, json={"assistant_id": "agent", "input": {"messages": [message]}})
    assert "map.png" in answer.text
    assert (Image.objects.count(), default_storage.listdir("images")) == (1, stored)
