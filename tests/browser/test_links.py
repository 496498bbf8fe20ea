"""A link, from the owner's window to a guest's phone and back."""

import pytest
from playwright.sync_api import expect

from cocreate.links.rendering import render
from tests.citations.conftest import import_sample
from tests.clients import until
from tests.links.conftest import make_link
from tests.links.test_links import add_image
from tests.links.test_selections import EVERYTHING, WRAPPED

TEXT = "🌊 The tide was **very low** that day.[^1] We walked out far.\n\n潮水退了。The tide came back.\n\n[^1]: In May."
# As a phone's handles do, which a test cannot drag.
SELECT = """([from, to]) => {
    const walker = document.createTreeWalker(document.querySelector("article"), NodeFilter.SHOW_TEXT), nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    const [first, last] = [from, to].map((words) => nodes.findLast((node) => node.data.includes(words)));
    getSelection().setBaseAndExtent(first, first.data.indexOf(from), last, last.data.indexOf(to) + to.length);
}"""
MARKED = "[...CSS.highlights.get('own')].map((range) => [range.startContainer.data, String(range)])"
READ = """async () => {
    const { PageText } = await import("/static/js/guest/page_text.js");
    return new PageText(document.querySelector("article")).text;
}"""


@pytest.fixture
def phone(chromium, site, faults):
    with chromium.new_context(
        viewport={"width": 375, "height": 700}, is_mobile=True, has_touch=True
    ) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on(
            "request", lambda request: request.url.startswith((site, "data:")) or faults.append(request.url)
        )
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
        )
        yield context.new_page()
    assert not faults


def test_a_guest_comments_and_suggests_from_a_phone_and_the_owner_accepts(studio, project, phone):
    document = project.add_document("Essay", TEXT)
    page = studio()
    page.get_by_label("More for this document").click()
    page.get_by_role("button", name="Links for guests").click()
    page.get_by_label("What guests can do").select_option("comment")
    page.get_by_label("How long it works").select_option(label="For a week")
    page.get_by_role("button", name="Make a link").click()
    phone.goto(page.locator("#window").get_by_label("Address of the link").input_value())
    page.keyboard.press("Escape")

    phone.evaluate(SELECT, ["The tide", "The tide"])
    phone.get_by_role("button", name="Comment", exact=True).tap()
    phone.get_by_role("textbox", name="Your comment").fill("Which tide?")
    phone.get_by_label("Your name").fill("Mei")
    text = project.save(document, f"Dawn. {TEXT}")["text"]
    phone.get_by_role("button", name="Send").tap()
    expect(page.locator("#comment-count")).to_have_text("1")
    assert project.page(document)["comments"][0]["start"] == text.rindex("The tide")
    expect(phone.locator("#news")).to_contain_text("Sent")
    assert phone.evaluate(MARKED) == [["潮水退了。The tide came back.", "The tide"]]

    phone.evaluate(SELECT, ["low", "that day"])
    phone.get_by_role("button", name="Suggest a change").tap()
    expect(phone.get_by_label("Change it to")).to_have_value("low that day")
    phone.get_by_label("Change it to").fill("high that night")
    project.save(document, text.replace("that day", "that morning"))
    phone.get_by_role("button", name="Send").tap()
    expect(phone.get_by_role("alert")).to_contain_text("Select it again")
    phone.reload()
    phone.get_by_role("button", name="Unsent").tap()
    expect(phone.get_by_label("Change it to")).to_have_value("high that night")
    phone.get_by_role("button", name="Close").tap()
    phone.evaluate(SELECT, ["low", "that morning"])
    phone.get_by_role("button", name="Suggest a change").tap()
    expect(phone.locator("#earlier")).to_contain_text("high that night")
    phone.get_by_label("Change it to").fill("high that night")
    phone.get_by_role("button", name="Send").tap()
    expect(phone.locator("#show-own")).to_contain_text("2")

    expect(page.locator(".unread-count")).to_have_text("2")
    page.locator("#inbox summary").click()
    page.locator("#inbox a", has_text="Mei (guest)").first.click()
    page.get_by_role("button", name="Accept", exact=True).click()
    until(lambda: "**very high** that night.[^1]" in project.texts()["Essay"])

    phone.reload()
    phone.get_by_role("button", name="Yours").tap()
    expect(phone.locator("#own")).to_contain_text("Accepted")
    phone.once("dialog", lambda dialog: dialog.accept())
    phone.get_by_role("button", name="Withdraw").tap()
    expect(page.locator("#comment-count")).to_have_text("")


@pytest.mark.slow
def test_the_browser_reads_the_same_text_as_the_server_and_nothing_is_wider_than_a_phone(project, phone):
    import_sample(project, "zotero.bib")
    more = f"![A buoy]({add_image(project)['url']}) ![Far](https://example.org/a.png) [@doe_tides_2020]"
    for text in (f"{EVERYTHING}\n{more}\n\n```mermaid\nflowchart LR\n  A --> B\n```", WRAPPED):
        phone.goto(make_link(project, project.add_document(text[:3], text))["url"])
        expect(phone.locator(":is(tex-math, mermaid-diagram):not(.drawn)")).to_have_count(0)
        assert phone.evaluate(READ) == render(text).text
        assert phone.evaluate("document.documentElement.scrollWidth") == 375
