"""The save indicator says "Saved" when the server has everything, and only then."""

import base64
import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.conftest import editor
from tests.browser.network import DOCUMENTS, cut_off, cut_socket, reconnect
from tests.browser.steps import click
from tests.browser.test_editor import paste
from tests.browser.test_interruptions import hold_answers
from tests.clients import until


def state(page):
    return page.locator("#save-state")


def test_a_save_without_an_answer_is_not_called_saved_and_is_sent_again(studio, project, page):
    project.add_document("Essay", "Words.")
    page.clock.install()
    studio()
    cut_socket(page)
    unanswered = []

    def answer_all_but_the_first_save(route):
        if route.request.method == "GET" or unanswered:
            return route.continue_()
        return unanswered.append(route.fetch())

    page.route(DOCUMENTS, answer_all_but_the_first_save)
    with page.expect_request(lambda request: request.method == "POST"):
        editor(page).press("x")
    until(lambda: page.evaluate("true") and project.texts()["Essay"] == "xWords.")
    page.keyboard.press("Backspace")
    assert state(page).inner_text() == "Saving…"
    page.clock.fast_forward(10_000)
    expect(state(page)).to_have_text("Not saved yet")
    page.clock.fast_forward(3_000)
    expect(state(page)).to_have_text("Saved")
    assert project.texts()["Essay"] == "Words."


def test_offline_typing_is_merged_on_return_while_another_document_is_open(studio, project):
    essay, other = project.add_document("Essay", "Title"), project.add_document("Other")
    page = studio()
    click(page, f"#open-{other['id']}")
    expect(page.locator("#document-name")).to_have_value("Other")
    click(page, f"#open-{essay['id']}")
    cut_off(page)
    editor(page).press("End")
    page.keyboard.insert_text(" mine")
    expect(state(page)).to_have_text("Not saved yet")
    project.save(essay, "Heading")
    click(page, f"#open-{other['id']}")
    reconnect(page)
    expect(state(page)).to_have_text("Saved")
    assert project.texts()["Essay"] == "Heading mine"


@pytest.mark.slow
def test_what_a_closed_tab_left_is_saved_without_opening_its_document(studio, project, context):
    project.add_document("Essay")
    notes = project.add_document("Notes")
    staying, leaving = studio(), studio(context.new_page())
    click(leaving, f"#open-{notes['id']}")
    expect(leaving.locator("#document-name")).to_have_value("Notes")
    cut_off(staying)
    cut_off(leaving)
    editor(leaving).fill("Last words")
    expect(state(leaving)).to_have_text("Not saved yet")
    leaving.goto("/health")
    expect(state(staying)).to_have_text("Not saved yet")
    reconnect(staying)
    expect(state(staying)).to_have_text("Saved")
    assert project.texts()["Notes"] == "Last words"
    expect(staying.locator("#document-name")).to_have_value("Essay")


@pytest.mark.slow
def test_typing_in_a_document_that_is_binned_meanwhile_is_shown_until_it_is_back(studio, project, api):
    essay = project.add_document("Essay")
    page = studio()
    cut_off(page)
    editor(page).fill("Last words")
    api.ok("DELETE", f"/documents/{essay['id']}")
    expect(page.locator("#no-document")).to_be_visible()
    reconnect(page)
    expect(state(page)).to_have_text("Not saved")
    expect(page.locator("#refused")).to_contain_text("Last words")
    api.ok("PATCH", f"/documents/{essay['id']}", binned=False)
    expect(state(page)).to_have_text("Saved")
    until(lambda: project.texts() == {"Essay": "Last words"})
    expect(page.locator("#refused")).to_be_empty()


def test_a_name_being_typed_and_an_image_on_its_way_are_not_called_saved(studio, project):
    project.add_document("Essay")
    page = studio()
    page.get_by_label("Name of the document").fill("Letter")
    expect(state(page)).to_have_text("Not saved yet")
    page.keyboard.press("Enter")
    expect(state(page)).to_have_text("Saved")
    assert list(project.texts()) == ["Letter"]

    release = hold_answers(page, "**/images")
    png = io.BytesIO()
    Image.new("RGB", (7, 5)).save(png, "PNG")
    paste(page, png=base64.b64encode(png.getvalue()).decode())
    until(lambda: page.evaluate("true") and "Uploading" in project.texts()["Letter"])
    page.evaluate("import('/static/js/studio/page.js').then(({ saveAll }) => saveAll())")
    assert state(page).inner_text() == "Saving…"
    release()
    expect(state(page)).to_have_text("Saved")
    assert project.texts()["Letter"].startswith("![](/api/v1/images/")
