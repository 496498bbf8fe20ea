"""Tours of what surrounds the page: signing in, the settings, the dialogs and a guest's view."""

from django.template.loader import render_to_string
from django.utils import translation
from playwright.sync_api import expect

from tests.browser.steps import click, see, send, submit
from tests.browser.tours.common import WORDS, dialog, open_sample, visit
from tests.conftest import PASSWORD
from tests.links.conftest import make_link


def arriving(page, language):
    yield from visit(page, "/first-run")
    submit(page, username="ada", password1=PASSWORD, password2="another")
    yield "first run refused"
    submit(page, password1=PASSWORD, password2=PASSWORD)
    yield "no projects"
    page.context.clear_cookies()
    yield from visit(page, "/reset", "/reset/a/b", "/sign-up", "/join/none", "/sign-in")
    page.context.clear_cookies()
    submit(page, username="ada", password=PASSWORD)
    yield "expired form"
    page.goto("/sign-in")
    submit(page, username="ada", password="wrong")
    yield "sign-in refused"
    submit(page, password=PASSWORD)
    yield from visit(page, "/settings/model?provider=builtin", "/settings/model?provider=openai")
    yield from visit(page, "/settings/search", "/settings/mcp", "/settings/account", "/settings/tokens")
    page.locator("#token-name").fill("Laptop")
    page.keyboard.press("Enter")
    see(page, "#token")
    yield "new token"
    yield from visit(page, "/nowhere")
    with translation.override(language):
        failures = {status: render_to_string(f"{status}.html") for status in ("400", "500")}
    page.route(
        "**/fails/*",
        lambda route: route.fulfill(body=failures[route.request.url[-3:]], content_type="text/html"),
    )
    yield from visit(page, "/fails/400", "/fails/500")
    yield from visit(page, "/admin/", "/admin/modes/agentmode/")
    with page.expect_navigation():
        click(page, "#result_list tbody a")
    yield "a mode in the admin"
    yield from visit(page, "/admin/prompt-preview/")


def dialogs(page, language, model):
    open_sample(page)
    model.will(WORDS[language]["reply"])
    send(page, WORDS[language]["ask"])
    see(page, "[data-regenerate]")
    for end in (
        "edit",
        "conversations",
        "modes",
        "brief",
        "phase",
        "profiles",
        "personas",
        "template",
        "usage",
    ):
        yield from dialog(page, f"[data-window$='/{end}']", end)
    yield from dialog(page, "[data-window*='/conversation/settings']", "conversation settings")
    for name in ("actions-dialog", "export-dialog", "archive-dialog", "shortcuts"):
        yield from dialog(page, f"[data-dialog='#{name}']", name)
    click(page, ".bar [data-panel=review]")
    yield from dialog(page, "[data-window$='/judges']", "judges")
    click(page, ".bar [data-panel=memory]")
    yield from dialog(page, "[data-dialog='#guide-dialog']", "style guide")
    click(page, "#memory-panel [data-panel='']")
    click(page, "[data-window$='/modes']")
    click(page, "#window summary.tinted")
    yield "new mode"
    page.keyboard.press("Escape")
    click(page, "#project > header summary")
    yield "project menu"
    click(page, "#project [data-window$='/sharing']")
    click(page, ".inviting .primary")
    link = page.locator("#invitation").input_value()
    yield "sharing"
    page.goto("/")
    click(page, ".cards summary")
    yield "projects"
    click(page, ".bar summary")
    yield "settings menu"
    page.context.clear_cookies()
    page.goto(link)
    yield "invitation"
    page.goto("/sign-up")
    yield "sign-up"


def visiting(page, language, api):
    words, project = WORDS[language], api.project("Rye")
    text = f"{words['quote']}[^1] [rye](https://example.org) $x^2$\n\n{words['outline']}\n> {words['rule']}"
    document = project.add_document("Plan", f"{text}\n\n- [x] `rye`\n\n[^1]: {words['fix']}")
    reading, commenting = (make_link(project, document, role)["url"] for role in ("read", "comment"))
    page.goto("/")
    submit(page, username="ada", password=PASSWORD)
    page.goto(project.path)
    # The studio opens its only document, which on a phone also changes the tab.
    page.wait_for_selector(f"#open-{document['id']}[aria-current=true]", state="attached")
    click(page, f"#open-{document['id']}")
    see(page, "#editors .cm-content")
    yield from dialog(page, "[data-window$='/links']", "links for guests")
    page.context.clear_cookies()
    yield from visit(page, "/shared/none")
    page.goto(reading)
    yield "a guest reads"
    page.goto(commenting)
    for kind, field in (("comment", "text"), ("suggestion", "wording")):
        page.locator("article [data-block]").first.select_text()
        see(page, "#selected")
        yield "a guest selects"
        page.locator(f"[data-begin={kind}]").click()
        page.locator(f"[name={field}]").fill(words["fix"])
        page.locator("[name=name]").fill("Mei")
        yield f"a guest's {kind}"
        page.keyboard.press("Enter")
        expect(page.locator("#composer")).to_be_hidden()
    yield "a guest has sent"
    page.locator("#show-own").click()
    yield "a guest's own"
