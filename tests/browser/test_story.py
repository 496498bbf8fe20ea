"""The story notes panel, and links to passages."""

from playwright.sync_api import expect

from tests.browser.conftest import editor, say
from tests.story.conftest import story  # noqa: F401


def test_reading_correcting_following_a_link_and_fixing_a_contradiction(studio, story, project, model):  # noqa: F811
    project.add_document("One", "It rained.\n\nSo, Ann Reed has grey eyes.")
    project.add_document("Two", "🌊 The tide was out.\n\nSo, Ann has blue eyes.")
    page = studio()
    page.get_by_role("button", name="Story notes").click()
    panel = page.locator("#story-panel")
    expect(panel).to_contain_text("The model's price is not known.")
    panel.get_by_role("button", name="Read the project").click()
    panel.get_by_role("button", name="Ann 2").click()
    panel.get_by_role("button", name="Edit", exact=True).first.click()
    panel.get_by_role("textbox", name="Text of the note").fill("grey eyes, like slate")
    panel.get_by_role("button", name="Save").click()
    expect(panel.locator(".note").first).to_contain_text("Corrected")
    expect(panel.get_by_label("Keep up to date")).to_be_checked()

    model.will(f"In [Two](#passage-{story.notes()[1]['anchor']}).")
    say(page, "Where are her eyes blue?")
    page.locator(".reply").get_by_role("link", name="Two").click()
    expect(editor(page).filter(has_text="The tide")).to_be_focused()
    assert page.evaluate("getSelection().toString()") == "Ann has blue eyes"

    panel.get_by_role("button", name="Continuity", exact=True).click()
    panel.get_by_role("button", name="Check continuity").click()
    expect(panel.locator(".contradiction q")).to_have_text(["Ann Reed has grey eyes", "Ann has blue eyes"])
    panel.get_by_role("button", name="Suggest the fix").click()
    page.get_by_role("button", name="Accept all").click()
    expect(editor(page)).to_contain_text("So, Ann has grey eyes.")
    expect(panel).to_contain_text("No contradiction is open.")
