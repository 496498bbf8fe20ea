import pytest
from playwright.sync_api import expect

from cocreate.llm.model_choice import chosen_model
from tests.conftest import PASSWORD
from tests.providers.test_lookup import OPENROUTER, ROUTER, lister  # noqa: F401


@pytest.mark.slow
def test_a_model_is_picked_from_its_servers_list(page, owner, lister, configure):  # noqa: F811
    configure(cocreate_model="")
    lister.answers = {
        "/v1/models": {"data": [OPENROUTER, ROUTER, {"id": "mystery"}, {"id": "claude-sonnet-4-5"}]}
    }
    page.goto("/settings/model?provider=compatible")
    page.get_by_label("Username").fill("owner")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("API key").fill("sk-typed")
    page.get_by_label("Address").fill(f"{lister.url}/v1")
    page.get_by_role("button", name="List the server’s models").click()
    page.get_by_role("button", name="mystery").click()
    expect(page.get_by_text("Its context window is not known")).to_be_visible()
    page.get_by_role("button", name="maker/novelist").click()
    expect(page.locator(".known-model")).to_contain_text("131,072")
    page.get_by_role("button", name="Use this model").click()
    expect(page.get_by_label("Name of the new project")).to_be_visible()
    assert (chosen_model().name, chosen_model().window) == ("maker/novelist", 131_072)
