import json

import pytest
from playwright.sync_api import expect

from cocreate.conversation_import.models import KeptUpload
from tests.clients import until
from tests.moving_in.exports import DAY, MARCH, bring, chatgpt, zipped
from tests.scripted_model import change, changes


def as_file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def test_conversations_are_picked_from_one_upload_and_read_for_memories(studio, project, model):
    titles = ["Tides in May", *(f"Recipe {number}" for number in range(150)), "Tides in June"]
    export = [
        chatgpt(title, "I teach sailing.", "Good.", title=title, start=MARCH + at * DAY)
        for at, title in enumerate(titles)
    ]
    page = studio()
    page.get_by_label("More for the project").click()
    page.get_by_role("button", name="Import conversations…").click()
    dialog = page.locator("#conversations-dialog")
    dialog.locator("[type=file]").set_input_files(as_file("user.json", b"{}"))
    expect(dialog).to_contain_text("No conversation could be read from “user.json”")
    dialog.locator("[type=file]").set_input_files(as_file("conversations.json", json.dumps(export).encode()))
    dialog.get_by_label("Recipe 149").check()
    dialog.get_by_label("Search the titles").fill("tides")
    dialog.get_by_label("Select all (2)").check()
    dialog.get_by_role("button", name="Import", exact=True).click()
    expect(dialog).to_contain_text("Conversations imported: 3.")
    expect(page.locator("#problem")).to_be_hidden()
    titles = [each["title"] for each in project.api.items(f"{project.path}/conversations")]
    assert titles == ["Tides in June", "Recipe 149", "Tides in May"]
    until(lambda: not KeptUpload.objects.exists())

    dialog.get_by_role("button", name="Propose memories…").click()
    expect(page.locator("#window")).to_contain_text("will read 3 messages of yours")
    model.will_reflect(changes(change("add", "Teaches sailing.", quote="I teach sailing", message=1)))
    page.locator("#window").get_by_role("button", name="Propose memories").click()
    expect(page.locator("#window")).to_contain_text("Messages read: 3 of 3. Proposals: 1.")
    page.locator("#pasted-memories textarea").fill("Lives in Cork.")
    page.get_by_role("button", name="Propose these").click()
    expect(page.locator("#all-proposals")).to_contain_text("Proposals: 2")
    page.get_by_role("button", name="Approve all").click()
    until(lambda: project.memories() == ["Teaches sailing.", "Lives in Cork."])


@pytest.mark.slow
def test_a_link_between_imported_notes_opens_the_other(studio, project):
    notes = zipped({"A.md": "Start\n\nSee [[Ebb & 海|the ebb]].", "Ebb & 海.md": "Low water."})
    bring(project, notes, "notes.zip", route="documents/import")
    page = studio()
    page.locator(".md-link").click(modifiers=["ControlOrMeta"])
    expect(page.locator("#document-name")).to_have_value("Ebb & 海")


@pytest.mark.slow
def test_a_project_is_exported_whole_and_imported_from_the_list_of_projects(studio, project):
    project.add_document("Tides", "The tide turns.")
    page = studio()
    page.get_by_label("More for the project").click()
    page.get_by_role("button", name="Export the whole project").click()
    page.get_by_label("Also my private memories").check()
    with page.expect_download() as download, page.expect_request("**/archive?private=true"):
        page.locator("#archive-dialog").get_by_role("button", name="Export").click()
    assert download.value.suggested_filename == "Newsletter.cocreate.zip"
    page.goto("/")
    page.locator("#project-file").set_input_files(download.value.path())
    expect(page.locator("#documents")).to_contain_text("Tides")
    assert project.id not in page.url
