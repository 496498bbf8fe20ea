import pytest
from playwright.sync_api import expect

from cocreate.documents.models import Attachment
from tests.browser.conftest import say
from tests.scripted_model import text_of


@pytest.mark.slow
def test_a_file_is_private_follows_its_message_and_is_shared_or_left_out_with_a_click(studio, project, model):
    page = studio()
    files = [
        {"name": f"{name}.txt", "mimeType": "text/plain", "buffer": f"On {name}.".encode()}
        for name in ("rye", "oats")
    ]
    page.locator("#attach-file").set_input_files(files)
    expect(page.get_by_role("button", name="Leave it out")).to_have_count(2)
    page.get_by_role("button", name="Leave it out").last.click()
    expect(page.locator("#attached")).to_have_text("rye.txt×")
    assert list(Attachment.objects.values_list("name", "project")) == [("rye.txt", None)]

    page.get_by_role("radio", name="Critic").check()
    model.will("It is thin.")
    say(page, "Is it good?")
    expect(page.locator("#thread")).to_contain_text("It is thin.")
    assert "On rye." in text_of(model.requests[0])
    assert project.api.items(f"{project.path}/attachments") == []

    page.locator("#thread").get_by_role("button", name="rye.txt").click()
    page.get_by_role("button", name="Share with the project", exact=True).click()
    expect(page.locator("#window")).to_contain_text("Every member of the project can read this file.")
    assert [each["name"] for each in project.api.items(f"{project.path}/attachments")] == ["rye.txt"]


@pytest.mark.slow
def test_write_all_turns_to_the_assistant_and_an_action_makes_a_new_document(studio, project, model, api):
    api.ok("POST", f"{project.path}/phases", name="Lessons")
    for name in ("Flour", "Water"):
        project.add_document(name, brief=f"About {name}.")
    page = studio()
    page.get_by_role("radio", name="Critic").check()
    model.will("Buy strong flour.", "Buy flour.", "It is shorter.")
    page.get_by_role("button", name="Write all (2)").click()
    expect(page.locator("#thread")).to_contain_text("Wrote “Flour”")
    page.locator("#actions > summary").click()
    page.get_by_label("Save the result as a new document").check()
    page.get_by_role("button", name="Shorter", exact=True).click()
    expect(page.locator("#thread")).to_contain_text("It is shorter.")
    assert project.texts() == {"Flour": "Buy strong flour.", "Flour (Shorter)": "Buy flour.", "Water": ""}
