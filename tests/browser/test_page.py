"""The controls around the text: the selection's toolbar, the insert menu, the outline, the goal and the layout."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import editor, say
from tests.browser.test_canvas import button, select_last
from tests.browser.test_tables import fill_cells, press, source
from tests.scripted_model import calls


def test_the_toolbar_formats_the_selection_and_a_slash_inserts_only_on_an_empty_line(
    studio, project, context
):
    project.add_document("Doc", "Fresh rye")
    page = studio()
    toolbar, menu = page.get_by_role("toolbar", name="For the selection"), page.get_by_role("listbox")
    select_last(page, 3)
    press(page, "Tab", "ArrowRight", "Enter")
    expect(button(page, "Bold")).to_have_attribute("aria-pressed", "true")
    button(page, "Link").click()
    page.keyboard.type("example.org/a b)\n")
    expect(toolbar).to_be_hidden()
    assert source(page) == "Fresh **[rye](https://example.org/a%20b%29)**"
    press(page, "ArrowLeft", "Control+k")
    button(page, "Remove the link").click()
    press(page, "Control+a")
    page.get_by_label("Heading or text").click()
    button(page, "Heading 2").click()
    press(page, "Control+End")

    prose = "\n\nand/or 和、或 http://a/table /table\n/usr/bin\n\n"
    page.keyboard.type(f"{prose}/")
    expect(menu).to_be_visible()
    press(page, "Tab")
    expect(menu).to_be_focused()
    press(page, "Escape")
    expect(menu).to_be_hidden()
    page.keyboard.type("\n\n/quo")
    expect(menu).to_contain_text("Quotation")
    page.keyboard.type("\nSaid.")
    page.keyboard.insert_text("\n\n")
    ime = context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "、", "selectionStart": 1, "selectionEnd": 1})
    ime.send("Input.insertText", {"text": "、"})
    page.get_by_role("option", name="Table").click()
    fill_cells(page, "Loaf", "Days")
    assert source(page).startswith(f"## Fresh **rye**{prose}/\n\n> Said.\n\n| Loaf | Days |  |\n| --- |")


@pytest.mark.slow
def test_the_outline_the_goal_focus_mode_and_the_size_of_the_sides(studio, project):
    name = "A very long name, which the list of documents has no room for on one line"
    text = (
        "---\ntitle: x\n# y\n---\n\n## A [rye](/r) *loaf*\n\n黑麦面包\n\n```\n# no\n```\n\n### Flour\n\n"
        + "Word.\n\n" * 60
        + "Water\n---\n\nEnd"
    )
    document = project.add_document(name, text)
    page = studio()
    button(page, "Outline").click()
    expect(page.locator("#outline span")).to_have_text(["A rye loaf", "Flour", "Water"])
    expect(page.locator("#outline small")).to_have_text(["69", "61", "2"])
    front_matter = editor(page).locator(".md-front-matter")
    expect(front_matter).to_have_text(["---", "title: x", "# y", "---"])
    expect(editor(page).locator(".md-rule, .md-h1")).to_have_count(0)
    page.locator("#outline button").first.focus()
    press(page, "ArrowDown", "ArrowDown", "Enter")
    expect(page.locator("#outline [aria-current]")).to_contain_text("Water")
    expect(editor(page).get_by_text("End")).to_be_in_viewport()

    page.locator("#count").click()
    page.get_by_label("Word goal").fill("73")
    press(page, "Enter")
    expect(page.locator("#goal")).to_have_text("97%")
    assert project.page(document)["word_goal"] == 73
    press(page, "Control+Shift+F", "Control+End")
    expect(page.locator("#chat")).to_be_hidden()
    page.keyboard.insert_text("好吃")
    expect(page.locator("#goal.reached")).to_have_text("100%")
    expect(page.locator("#save-state")).to_be_in_viewport()
    press(page, "Escape")

    def widths():
        return [page.locator(part).bounding_box()["width"] for part in (".side", "#chat")]

    side, chat = widths()
    page.get_by_label("Width of the documents").press("ArrowLeft")
    page.get_by_label("Width of the conversation").hover()
    page.mouse.down()
    page.mouse.move(800, 300)
    page.mouse.up()
    resized = widths()
    assert resized == [side - 24, pytest.approx(600, abs=4)]
    studio()
    assert widths() == resized
    page.get_by_label("Width of the conversation").dblclick()
    assert widths() == [side - 24, chat]
    for title in ("#document-name", "#documents [data-open] span"):
        assert page.locator(title).evaluate(
            "e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 2"
        )


@pytest.mark.slow
def test_front_matter_is_known_once_the_text_above_it_is_deleted(studio, project):
    project.add_document("Doc", f"Prose.\n\n---\nsummary: {'long ' * 60}\n---\n\nText.")
    page = studio()
    front_matter = editor(page).locator(".md-front-matter")
    editor(page).press("Control+Home")
    press(page, "Shift+ArrowDown", "Shift+ArrowDown", "Backspace")
    expect(front_matter).to_have_count(3)
    press(page, "Control+z")
    expect(front_matter).to_have_count(0)


@pytest.mark.slow
def test_the_page_shows_the_new_document_of_whichever_attempt_stands(studio, project, model):
    project.add_document("Notes", "Mine.")
    page = studio()
    for name, begin in [("Rain", lambda: say(page, "A poem")), ("Sun", button(page, "Regenerate").click)]:
        writes = calls("generate_field_content", name=name, instruction="A poem")
        model.will(writes, f"{name} today.", "Done.")
        begin()
        expect(editor(page)).to_have_text(f"{name} today.")
    for way, name in [("Previous", "Rain"), ("Next", "Sun")]:
        expect(button(page, f"{way} attempt")).to_be_enabled()
        button(page, f"{way} attempt").click()
        expect(editor(page)).to_have_text(f"{name} today.")
        expect(page.locator("#documents [data-open]")).to_have_text(["Notes", name])
