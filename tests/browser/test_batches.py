import json

import pytest
from playwright.sync_api import expect

from tests.batches.test_citations import judged, keep
from tests.batches.test_instruction import BRITISH, COLOUR, british
from tests.browser.conftest import editor
from tests.scripted_model import Hold, answers, says


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def choose(page, menu, item):
    page.get_by_label(menu).click()
    press(page, item)


def test_an_instruction_is_priced_stopped_resumed_and_accepted(studio, project, model):
    project.add_document("One", "The color of the moor.")
    project.add_document("Two", "Another color.")
    page, hold = studio(), Hold()
    window = page.locator("#window")
    choose(page, "More for the project", "One instruction for many…")
    window.get_by_label("Instruction").fill(BRITISH)
    window.get_by_label("Two").uncheck()
    press(window, "Show the cost")
    expect(window).to_contain_text("will read about")
    assert not model.requests

    model.will(says(hold, json.dumps({"edits": COLOUR})), british)
    press(window, "Start")
    hold.wait()
    press(window, "Stop")
    assert hold.aborted.wait(30)
    press(window, "Resume")
    expect(page.locator("#batches")).to_contain_text("Done · 1 of 1 documents · 1 suggestion")
    press(window, "Accept all")
    expect(window).not_to_contain_text("is open")
    press(window, "Close")
    expect(editor(page)).to_have_text("The colour of the moor.")
    assert project.texts()["Two"] == "Another color."


@pytest.mark.slow
def test_a_translation_is_made_and_follows_its_original(studio, project, model):
    original = project.add_document("One", "Good morning.\n\nIt rains.")
    page = studio()
    window = page.locator("#window")
    model.will("Bonjour.\n\nIl pleut.", "Done.")
    choose(page, "More for this document", "Translation…")
    window.get_by_label("Translate this into a new document").fill("French")
    press(window, "Translate")
    expect(page.locator(".thread")).to_contain_text("Done.")
    page.locator("#documents").get_by_role("button", name="One (French)").click()
    project.save(original, "Good morning.\n\nIt snows.")
    press(page, "Translate the changes…")
    model.will(answers(edits=[{"action": "replace", "paragraph": 2, "text": "Il neige."}]))
    press(window, "Start")
    expect(window).to_contain_text("1 suggestion is open.")
    press(window, "Close")
    expect(editor(page).locator("ins")).to_have_text("neige")
    expect(page.locator("#plan")).not_to_contain_text("The original has changed")


@pytest.mark.slow
def test_citations_are_checked_and_sources_are_offered_after_an_at(studio, project, model):
    keep(project, "Rye makes a dense loaf.")
    project.attach("Rye notes.txt", b"Notes.")
    project.add_document("Essay", "Rye is dense [1].")
    page = studio()
    choose(page, "More for this document", "Check citations")
    press(page, "Check 1…")
    model.will(judged(("supported", "Rye makes a dense loaf.")))
    press(page.locator("#window"), "Start")
    expect(page.locator("#citations-panel blockquote")).to_have_text("Rye makes a dense loaf.")

    box = page.get_by_label("Message", exact=True)
    box.fill("See @rye")
    expect(page.locator("#mentions li")).to_have_text(["Rye notes.txtAttachment", "[1]Rye bread"])
    page.locator("#mentions li").last.click()
    expect(box).to_have_value("See @[1] ")
