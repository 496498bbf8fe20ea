"""Tables, edited in place."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import editor
from tests.browser.test_canvas import button
from tests.browser.test_editor import paste
from tests.clients import until

TABLE = "| Loaf | Days |\n|---|--:|\n| Rye | 2 |\n| Spelt |  |"

TAB_WHEN_PARSING_IS_SLOW = """async () => {
  const { view } = (await import("/static/js/studio/page.js")).currentEditor();
  const { now } = Date;
  let time = now();
  Date.now = () => (time += 100);
  view.dispatch(view.state.replaceSelection("!"));
  Date.now = now;
  view.contentDOM.dispatchEvent(new KeyboardEvent("keydown", { key: "Tab", bubbles: true, cancelable: true }));
}"""


def source(page):
    return page.evaluate("async () => (await import('/static/js/studio/page.js')).currentEditor().text")


def cell(page, text):
    return page.locator("#editors .md-cell", has_text=text)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def fill_cells(page, *texts):
    for index, text in enumerate(texts):
        if index:
            page.keyboard.press("Tab")
        page.keyboard.type(text)


def choose(page, menu, command):
    page.locator("#table-toolbar summary", has_text=menu).click()
    button(page, command).click()


def test_a_cell_is_edited_where_it_is_clicked_and_whatever_is_typed_stays_in_it(studio, project, context):
    document = project.add_document("Doc", f"Top.\n\n{TABLE}\n\nEnd.")
    page = studio()
    cell(page, "Days").click(position={"x": 85, "y": 15})
    fill_cells(page, " to rise", "|x y\n")
    paste(page, plain="a|b\nc", html="<p>a|b</p><p>c</p>")
    press(page, "Tab", "Backspace", "Backspace", "Delete", "Tab", "Tab")
    expect(cell(page, "Rye")).to_have_js_property("innerText", "Rye|x y\na|b\nc ")

    ime = context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "san", "selectionStart": 3, "selectionEnd": 3})
    ime.send("Input.imeSetComposition", {"text": "san tian", "selectionStart": 8, "selectionEnd": 8})
    ime.send("Input.insertText", {"text": "三天"})
    typed = "| Loaf | Days to rise |\n|---|--:|\n| Rye\\|x y<br>a\\|b<br>c |  |\n| Spelt | 三天 |"
    until(lambda: "三天" in project.texts()["Doc"])
    assert project.texts()["Doc"] == f"Top.\n\n{typed}\n\nEnd."

    theirs = typed.replace("| Spelt", "| Oat | 1 |\n| Spelt")
    project.save(document, f"A new top.\n\n{theirs}\n\nEnd.")
    expect(cell(page, "Oat")).to_be_visible()
    fill_cells(page, "!", "Wheat")
    press(page, "ArrowDown")
    page.keyboard.type("Below")
    expected = f"A new top.\n\n{theirs.replace('天', '天!')}\n| Wheat |  |\n\nBelow\nEnd."
    assert source(page) == expected
    until(lambda: project.texts()["Doc"] == expected)


@pytest.mark.slow
def test_rows_and_columns_are_added_and_removed_and_deleting_spares_the_tables_shape(studio, project):
    project.add_document("Doc", "a|b\n-|-\n1|2\n3\n\nEnd.")
    page = studio()
    page.locator("#editors .md-cell").last.click()
    page.keyboard.type("4")
    choose(page, "Column", "Add a column to the left")
    page.keyboard.type("x")
    choose(page, "Column", "Centre")
    press(page, "Alt+F10", "Enter", "ArrowDown", "Enter")
    page.keyboard.type("y")
    rows = page.locator("#editors .md-row:not(.md-divider)")
    expect(rows).to_have_text(["a b", "1 2", "y", "3 x 4"], use_inner_text=True)
    expect(cell(page, "x")).to_have_css("text-align", "center")
    choose(page, "Row", "Delete the row")
    choose(page, "Column", "Delete the column")
    assert source(page) == "| a|b |\n| -|- |\n| 1|2 |\n| 3 | 4 |\n\nEnd."

    cell(page, "b").click()
    press(page, "Home", "ArrowLeft", "ArrowDown")
    page.keyboard.type("\\")
    press(page, "End", "Control+Shift+End", "Shift+ArrowLeft", "Backspace")
    assert source(page) == "| a|b |\n| -|- |\n| \\1| |\n|  |  |\n\n."
    button(page, "Delete the table").click()
    assert source(page) == "."


@pytest.mark.slow
def test_a_table_can_be_typed_out_as_markdown_and_shows_its_comments(studio, project):
    project.add_document("Doc")
    page = studio()
    editor(page).press_sequentially(f"{TABLE}\n\nEnd.")
    assert source(page) == f"{TABLE}\n\nEnd."
    cell(page, "Rye").click(click_count=3)
    button(page, "Bold").click()
    button(page, "Comment").click()
    page.keyboard.type("Dark?\n")
    expect(page.locator(".md-cell .commented")).to_contain_text("Rye")
    button(page, "Edit as Markdown").click()
    expect(editor(page)).to_contain_text("| **Rye** | 2 |")
    button(page, "Edit as Markdown").click()
    expect(cell(page, "Rye")).to_be_visible()


@pytest.mark.slow
def test_two_people_type_in_one_row_and_each_undoes_only_their_own(studio, project, context):
    project.add_document("Doc", TABLE)
    first, second = studio(), studio(context.new_page())
    cell(first, "Rye").click()
    press(first, "End")
    ime = context.new_cdp_session(first)
    ime.send("Input.imeSetComposition", {"text": "hei", "selectionStart": 3, "selectionEnd": 3})
    expect(cell(second, "Ryehei")).to_be_visible()
    cell(second, "2").click()
    press(second, "End", "0")
    choose(second, "Column", "Add a column to the left")
    until(lambda: "|  | 20 |" in project.texts()["Doc"])
    ime.send("Input.insertText", {"text": "黑麦"})
    expect(cell(first, "20")).to_be_visible()
    first.keyboard.type("!")
    expect(cell(second, "Rye黑麦!")).to_be_visible()
    press(second, "Control+z")
    expected = TABLE.replace("Rye | 2", "Rye黑麦! | 20")
    until(lambda: source(first) == source(second) == expected)


@pytest.mark.slow
def test_while_suggesting_a_cells_change_and_a_new_row_are_only_proposed(studio, project):
    document = project.add_document("Doc", TABLE)
    page = studio()
    button(page, "Suggesting").click()
    cell(page, "Rye").click()
    press(page, "End", "Backspace")
    page.keyboard.type("|")
    until(lambda: [each["new"] for each in project.page(document)["suggestions"]] == ["\\|"])
    press(page, "Tab", "Tab", "Tab", "Tab")
    page.keyboard.type("Oat")
    until(lambda: "Oat" in project.page(document)["suggestions"][-1]["new"])
    expect(page.locator("#suggestion-place")).to_have_text("2 / 2")
    expect(page.locator(".md-row > .md-cell ins", has_text="Oat")).to_be_visible()
    assert project.texts()["Doc"] == TABLE
    button(page, "Accept all").click()
    until(lambda: project.texts()["Doc"] == TABLE.replace("Rye", "Ry\\|") + "\n| Oat |  |")


@pytest.mark.slow
def test_a_wide_table_scrolls_by_itself_and_follows_the_cursor(studio, project):
    header = "|".join(f" c{number} " for number in range(14))
    project.add_document("Doc", f"Top.\n\n|{header}|\n{'|-' * 14}|\n{'| ' * 14}|\n\nEnd.")
    page = studio()
    top = editor(page).get_by_text("Top.")
    place = top.bounding_box()
    cell(page, "c0").click()
    press(page, *["Tab"] * 13, "End")
    page.keyboard.type(" last")
    expect(cell(page, "c13 last")).to_be_in_viewport()
    expect(cell(page, "c0")).not_to_be_in_viewport()
    assert top.bounding_box() == place
    press(page, *["Tab"] * 14)
    page.keyboard.type("end")
    assert source(page).endswith("end|\n\nEnd.")
    page.mouse.wheel(-3000, 0)
    expect(cell(page, "c0")).to_be_in_viewport()
    page.evaluate(TAB_WHEN_PARSING_IS_SLOW)
    assert source(page).count("\n|") == 4
