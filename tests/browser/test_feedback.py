"""Naming members and modes in comments, and people's suggestions."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import editor, say
from tests.scripted_model import Hold, says, text_of
from tests.teams.conftest import join, viewer  # noqa: F401
from tests.teams.test_asking_in_comments import REWRITES
from tests.teams.test_comments import TEXT, comment


@pytest.mark.slow
def test_naming_members_and_modes_and_asking_about_the_selection(studio, project, viewer, model):  # noqa: F811
    project.add_document("Notes", "First.")
    document = project.add_document("Essay", TEXT)
    page = studio()
    comment(viewer, document, "@ada is this too far?")
    expect(page.locator(".unread-count")).to_have_text("1")
    page.locator("#inbox summary").click()
    page.get_by_role("link", name="is this too far?").click()
    expect(page.locator(".comment.current")).to_contain_text("We walked out far.")
    expect(page.locator("#document-name")).to_have_value("Essay")
    expect(page.locator("#inbox summary")).to_have_text("Inbox")

    page.get_by_label("Reply", exact=True).press_sequentially("No, @v")
    page.keyboard.press("Enter")
    page.keyboard.type("see.\n")
    expect(page.locator(".comment.current")).to_contain_text("No, @vi see.")
    assert len(viewer.api.items("/notifications")) == 1

    model.will(says(hold := Hold(), *REWRITES.pieces), "A little.", "Hello.")
    page.get_by_label("Reply", exact=True).press_sequentially("@cri\nfair?\n")
    expect(page.locator(".comment.current").get_by_role("status")).to_have_text("Thinking")
    hold.release()
    page.get_by_role("button", name="Show the suggestion").click()
    expect(page.locator("#suggestion-reason")).to_contain_text("is vague")

    editor(page).press("End")
    expect(page.locator("#attached-selection")).to_contain_text("Cursor")
    for _ in "cried.":
        page.keyboard.press("Shift+ArrowLeft")
    expect(page.locator("#attached-selection")).to_have_text("Selectioncried.")
    say(page, "Too harsh?")
    expect(page.locator(".thread > .reply")).to_have_text(["A little."])
    expect(page.locator(".message.user blockquote")).to_have_text("cried.")
    page.locator("#attached-selection button").click()
    say(page, "Hi")
    expect(page.locator(".thread > .reply")).to_have_count(2)
    assert ["selected when" in text_of(each) for each in model.requests[1:]] == [True, False]
