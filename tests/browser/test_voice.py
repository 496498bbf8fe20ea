from datetime import timedelta

import pytest
from playwright.sync_api import expect

from memory.proposals import habits
from tests.memory.test_habits import DRAFT, EDITED, RULE, finds


@pytest.mark.slow
def test_a_habit_is_noticed_and_a_voice_is_described(studio, api, project, model, monkeypatch):
    model.will(DRAFT, "Done.")
    project.save(project.chat(next="generateArtifact")["documents"][0], EDITED)
    project.add_document("Book", "Rye is dark. " * 5000)
    project.settle()
    page = studio()
    memory = page.get_by_role("button", name="Memory", exact=True)
    monkeypatch.setattr(habits, "QUIET", timedelta(0))
    model.will_reflect(finds())
    habits.sweep()
    expect(memory).to_have_attribute("data-proposals", "1")
    memory.click()
    expect(page.locator(".proposed > p")).to_have_text(RULE)
    expect(page.locator(".evidence ins")).to_have_text(["are", "is", "will"])
    page.get_by_role("button", name="Dismiss").click()
    expect(memory).not_to_have_attribute("data-proposals", "1")
    file = {"name": "mine.md", "mimeType": "", "buffer": b"Never use:\n- puns"}
    page.locator("#global-memory-file").set_input_files(file)
    expect(page.locator(".memory.global > p")).to_have_text("Never use: puns")

    page.locator("[data-window$='/profiles']").dispatch_event("click")
    page.get_by_label("Name", exact=True).fill("Me")
    page.get_by_role("button", name="Save and use").click()
    form = page.locator("[data-profile]")
    form.get_by_label("Voice", exact=True).fill("Typed, and not saved yet.")
    form.get_by_label("Add a document").select_option(label="Book")
    expect(form.locator(".samples")).to_contain_text("room for the first")
    form.locator("[type=file]").set_input_files(file)
    expect(form.locator(".samples > .row")).to_have_count(2)
    model.will("Short and dry.")
    form.get_by_role("button", name="Describe my voice").click()
    expect(form.get_by_label("Description of the voice")).to_have_value("Short and dry.")
    page.on("dialog", lambda question: question.accept())
    form.get_by_role("button", name="Remove").first.click()
    expect(form.locator(".samples > .row")).to_have_count(1)
    with page.expect_response("**/api/v1/profiles/*"):
        form.get_by_role("button", name="Save", exact=True).click()
    (profile,) = api.items("/profiles")
    assert (profile["voice"], profile["description"]) == ("Typed, and not saved yet.", "Short and dry.")
