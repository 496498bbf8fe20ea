import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import editor, say
from tests.memory.conftest import FIVE, SEVEN
from tests.scripted_model import answers, replaces


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def test_a_change_of_mind_shows_as_a_chip_that_updates_documents_and_can_be_undone(studio, project, model):
    project.remember(FIVE)
    project.add_document("Plan", "There are five modules.")
    page = studio()
    model.will("Noted.")
    model.searches.replies.append(answers(passages=[{"memory": 1, "paragraph": 1, "quote": "five modules"}]))
    model.will_reflect(
        replaces(FIVE, SEVEN), answers(breaches=[{"memory": 1, "quote": "five", "fix": "seven"}])
    )
    say(page, SEVEN)
    chip = page.locator(".chip")
    expect(button(chip, "Plan")).to_be_visible()
    tokens = page.get_by_text("Tokens in this turn").filter(visible=True)
    expect(tokens).to_have_count(0)
    button(page, "Details").click()
    expect(tokens).to_have_count(1)
    expect(page.locator(".given li")).to_have_text([FIVE])
    button(chip, "Update all").click()
    expect(page.locator("#suggestion-reason")).to_have_text(f"Memory: {SEVEN}")
    expect(button(chip, "Update all")).to_have_count(0)
    expect(page.locator(".given li")).to_have_text([FIVE])
    button(page, "Accept").click()
    expect(editor(page)).to_have_text("There are seven modules.")
    button(chip, "Undo").click()
    expect(chip).to_contain_text("Undone")
    assert project.memories() == [FIVE]


@pytest.mark.slow
def test_the_panel_searches_pins_moves_restores_erases_and_pauses(studio, project, api, model):
    project.remember("Be brief.")
    api.ok("PATCH", f"/memories/{project.remember(FIVE)['id']}", content=SEVEN)
    page = studio()
    button(page, "Memory").click()
    page.get_by_text("Search and settings").click()
    page.get_by_label("Search memories").fill("modules")
    expect(page.locator(".memory > p")).to_have_text([SEVEN])
    button(page, "History").click()
    expect(page.locator(".story li p")).to_have_text([SEVEN, FIVE])
    for name in ("Pin", "Use in all projects"):
        button(page, name).click()
        expect(button(page, name)).to_have_attribute("aria-pressed", "true")
    assert [each["pinned"] for each in api.items("/memories")] == [True]

    page.once("dialog", lambda dialog: dialog.accept())
    for verdict in ("Restore", "Erase"):
        page.locator("#memory-status").select_option("active")
        button(page, "Forget").click()
        expect(page.locator("#memories")).to_contain_text("No memory matches")
        page.locator("#memory-status").select_option("forgotten")
        button(page, verdict).click()
        expect(page.locator("#memories")).to_contain_text("No memory matches")
    assert api.items("/memories") == api.items("/memories?status=forgotten") == []
    page.get_by_label("Pause in this conversation").click()
    expect(page.locator(".thread")).to_contain_text("Memory is paused in this conversation")
    model.will("Hello.")
    project.chat("Hi")
    api.ok("POST", f"{project.path}/conversations", mode="assistant")
    expect(page.get_by_label("Pause in this conversation")).not_to_be_checked()
    expect(page.locator("#memories")).not_to_contain_text("paused")


@pytest.mark.slow
def test_a_guide_is_approved_and_the_page_is_checked_against_it(studio, project, model):
    rule = "Never use exclamation marks."
    project.add_document("Post", "Welcome aboard!")
    page = studio()
    model.will_reflect(
        answers(rules=[{"text": rule, "quote": rule}]),
        answers(breaches=[{"memory": 1, "quote": "Welcome aboard!", "fix": "Welcome aboard."}]),
    )
    button(page, "Memory").click()
    page.get_by_label("More for memory").click()
    button(page, "Learn from a style guide").click()
    page.get_by_label("The style guide").fill(rule)
    button(page, "Propose memories").click()
    button(page, "Approve").click()
    expect(button(page, "Pin")).to_be_visible()
    page.get_by_label("More for this document").click()
    button(page, "Check against memory").click()
    expect(page.locator("#suggestion-reason")).to_have_text(f"Memory: {rule}")
    page.locator("#memory-file").set_input_files({"name": "m.md", "mimeType": "", "buffer": b"- Be brief."})
    expect(page.locator(".memory > p")).to_have_text(["Be brief.", rule])


@pytest.mark.slow
def test_the_writer_says_which_holds_is_shown_a_newer_edit_and_takes_up_a_remark(studio, project, api, model):
    path = f"/memories/{project.remember(FIVE)['id']}"
    api.ok("PATCH", path, pinned=True)
    project.add_document("Plan", "Our plan\n\nModule one. Module two.")
    page = studio()
    model.will("Noted.")
    model.will_reflect(replaces(FIVE, SEVEN))
    say(page, SEVEN)
    button(page, "Memory").click()
    expect(page.locator("#memories")).to_contain_text("Which holds?")
    button(page.locator(".chip"), "The new one").click()
    expect(page.locator(".memory > p")).to_have_text([SEVEN])

    button(page.locator(".memory"), "Edit").click()
    page.get_by_label("Text of the memory").fill("It has six modules.")
    api.ok("PATCH", path, content="It has eight modules.")
    button(page.locator(".memory"), "Save").click()
    expect(page.get_by_text("now says “It has eight modules.”")).to_be_visible()
    expect(page.locator("[name=base_content]")).to_have_value("It has eight modules.")
    button(page.locator(".memory"), "Save").click()
    expect(page.locator(".memory > p")).to_have_text(["It has six modules."])

    model.will_reflect(answers(breaches=[{"memory": 1, "problem": "Four modules are missing.", "fix": None}]))
    page.get_by_label("More for this document").click()
    button(page, "Check against memory").click()
    button(page.locator("#suggestions"), "Ask the agent").click()
    expect(button(page, "Accept")).to_be_hidden()
    expect(page.locator("#composer textarea")).to_have_value(re.compile("^> Four modules are missing."))
