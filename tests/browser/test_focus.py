"""Where the keyboard and the notices go when a menu, a dialog or a version closes."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import editor
from tests.browser.steps import click


@pytest.mark.slow
def test_a_menu_closes_on_a_choice_and_has_the_keyboard_after_the_dialog(studio):
    page = studio()
    click(page, "[data-dialog='#shortcuts']")
    expect(page.locator("#shortcuts")).to_be_visible()
    expect(page.locator(".menu[open]")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(page.get_by_label("Settings", exact=True)).to_be_focused()


@pytest.mark.slow
def test_news_shows_in_front_of_a_dialog_and_outlasts_it(studio, context):
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page = studio()
    page.get_by_role("button", name="Share", exact=True).click()
    page.get_by_role("button", name="Make a link").click()
    click(page, "[data-copy-invitation]")
    expect(page.locator("dialog[open] #news")).to_have_text("The link is copied.")
    assert page.evaluate("navigator.clipboard.readText()") == page.locator("#invitation").input_value()
    page.keyboard.press("Escape")
    expect(page.locator("#notices #news")).to_be_attached()


@pytest.mark.slow
def test_closing_a_version_gives_the_keyboard_back_to_the_page(studio, project):
    page = studio()
    page.get_by_role("button", name="Versions").click()
    expect(page.locator("#no-versions")).to_be_visible()
    document = project.add_document("Essay", "Words.")
    click(page, f"#open-{document['id']}")
    page.locator("#versions button").press("Enter")
    expect(page.locator("#no-versions")).to_be_hidden()
    expect(page.locator("[data-close-version]")).to_be_focused()
    page.keyboard.press("Enter")
    expect(editor(page)).to_be_focused()
