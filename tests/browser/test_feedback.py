"""Naming members and modes in comments, and people's suggestions."""

from playwright.sync_api import expect

from tests.teams.conftest import join, viewer  # noqa: F401
from tests.teams.test_comments import TEXT, comment


def test_the_inbox_leads_to_a_thread_where_a_name_is_completed(studio, project, viewer):  # noqa: F811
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
