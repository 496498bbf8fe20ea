import pytest
from playwright.sync_api import expect

from cocreate.documents.models import Suggestion
from tests.browser.conftest import editor, sign_in


@pytest.mark.slow
def test_a_new_user_tries_the_sample_and_finds_the_shortcuts(page, writer, owner):
    page.goto("/")
    sign_in(page)
    page.get_by_role("button", name="Try a sample project").click()
    expect(editor(page)).to_contain_text("This project is a sample.")
    page.locator("#documents").get_by_role("button", name="March issue", exact=True).click()
    page.get_by_role("button", name="Accept", exact=True).click()
    expect(editor(page)).not_to_contain_text("AMAZING")

    shortcuts = page.get_by_role("dialog", name="Keyboard shortcuts")
    page.get_by_label("Message", exact=True).press("?")
    expect(shortcuts).to_be_hidden()
    page.get_by_role("button", name="Memory", exact=True).press("?")
    expect(shortcuts).to_be_visible()


@pytest.mark.parametrize(("language", "name"), [("en", "Sample: "), ("zh-CN", "示例：")])
@pytest.mark.slow
def test_the_sample_is_in_the_users_language_and_offered_until_they_have_a_project(
    client, writer, language, name
):
    client.force_login(writer)
    assert 'action="/sample"' in client.get("/").text
    client.post("/sample", headers={"Accept-Language": language})
    page = client.get("/").text
    assert (name in page, 'action="/sample"' in page, Suggestion.objects.count()) == (True, False, 2)
