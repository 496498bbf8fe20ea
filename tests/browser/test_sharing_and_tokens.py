import pytest
from playwright.sync_api import expect

from cocreate.accounts.models import User


def click_twice(page, button, *, between):
    """A double click so slow that the first one's answer is there."""
    button.click()
    expect(between).to_be_visible()
    button.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


@pytest.mark.slow
def test_the_share_window_makes_one_link_and_follows_the_members(studio, project, api_of):
    page = studio()
    page.get_by_role("button", name="Share", exact=True).click()
    window, link = page.locator("#window"), page.get_by_label("Invitation link")
    click_twice(page, page.get_by_role("button", name="Make a link"), between=link)
    expect(window).to_contain_text("works only on this computer")
    shown = link.input_value()
    assert len(project.api.items(f"{project.path}/invitations")) == 1

    other = project.api.ok("POST", f"{project.path}/invitations", role="viewer")
    expect(window.locator(".invited")).to_have_count(2)
    api_of(User.objects.create_user("vi")).ok("POST", "/join", secret=other["secret"])
    page.get_by_label("Role of vi").select_option("editor")
    expect(window.locator("option[selected]", has_text="Editor")).to_be_attached()
    expect(link).to_have_value(shown)
    api_of(User.objects.create_user("ed")).ok("POST", "/join", secret=shown.rpartition("/")[2])
    expect(page.get_by_label("Role of ed")).to_have_value("editor")
    expect(link).to_have_count(0)


@pytest.mark.slow
def test_a_new_token_is_copied_and_made_once_and_the_browser_names_its_zone(studio, page, writer):
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    writer.tokens.update(created_at="2030-03-01T20:00Z")
    studio().goto("/settings/tokens")
    page.context.grant_permissions(["clipboard-read"])
    expect(page.locator(".cards")).to_contain_text("March 2, 2030")
    page.get_by_label("Name of the token").fill("Script")
    click_twice(page, page.get_by_role("button", name="Create token"), between=page.locator("#token"))
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == page.locator("#token").input_value()
    page.reload()
    expect(page.locator(".cards strong")).to_have_text(["Script", "tests"])
