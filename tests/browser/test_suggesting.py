"""People's suggestions, as they are typed."""

import random

import pytest
from playwright.sync_api import expect

from cocreate.projects.models import Membership
from tests.browser.conftest import editor
from tests.browser.test_coediting import browser_of  # noqa: F401
from tests.clients import until
from tests.teams.conftest import join  # noqa: F401

TEXT = "We walked out far. Gulls cried."
PASTE = """(node) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", "Terns");
  clipboardData.setData("text/html", "<b>Terns</b>");
  node.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def suggested(project, document, expected):
    def found():
        return [(each["old"], each["new"]) for each in project.page(document)["suggestions"]]

    try:
        until(lambda: found() == expected, 10)
    finally:
        assert found() == expected


def test_a_viewer_suggests_by_typing_and_loses_nothing(studio, project, writer, join, context):  # noqa: F811
    other, document = join("ed", "editor"), project.add_document("Essay", TEXT)
    Membership.objects.filter(user=writer).update(role="viewer")
    page = studio()
    page.get_by_role("button", name="Suggesting").click()
    press(page, "Home", *["Shift+ArrowRight"] * 2)
    ime = context.new_cdp_session(page)
    for letters in ("w", "wo", "wo'men"):
        ime.send(
            "Input.imeSetComposition",
            {"text": letters, "selectionStart": len(letters), "selectionEnd": len(letters)},
        )
    other.save(document, TEXT.replace("walked", "strode"))
    ime.send("Input.insertText", {"text": "我们"})
    expect(editor(page)).to_have_text("We我们 strode out far. Gulls cried.")
    press(page, "End", *["Backspace"] * 3, "Control+z", "Control+z", "Control+z", "End")
    page.keyboard.type(" Nigt")
    press(page, "ArrowLeft", "h", "Home", *["ArrowRight"] * 21, *["Shift+ArrowRight"] * 5)
    editor(page).evaluate(PASTE)
    suggested(other, document, [("We", "我们"), ("Gulls", "**Terns**"), ("", " Night")])
    assert other.texts() == {"Essay": TEXT.replace("walked", "strode")}

    # It is accepted while the writer, cut off, types on in it.
    context.route("**/suggestions", lambda route: route.abort())
    editor(page).press("End")
    page.keyboard.type(" fell")
    expect(page.locator("#save-state")).to_have_text("Not saved yet")
    other.api.ok("POST", f"/suggestions/{other.page(document)['suggestions'][-1]['id']}/accept")
    context.unroute_all()
    suggested(other, document, [("We", "我们"), ("Gulls", "**Terns**"), ("", " fell")])
    expect(editor(page)).to_contain_text("cried. Night fell")

    context.route("**/suggestions", lambda route: route.abort())
    page.keyboard.type(" fast.")
    page.goto("/health")
    context.unroute_all()
    studio()
    expect(editor(page)).to_contain_text("cried. Night fell fast.")
    editor(page).press("Home")
    expect(page.locator("#suggestion-reason")).to_have_text("Suggested by ada")
    page.get_by_role("button", name="Withdraw").click()
    expect(editor(page)).not_to_contain_text("我们")
    page.get_by_role("button", name="Suggesting").click()
    expect(editor(page).locator("ins")).to_have_text(["**Terns**", " fell fast."])
    accepted = other.api.ok("POST", f"/documents/{document['id']}/suggestions/accept")
    assert accepted["text"] == "We strode out far. **Terns** cried. Night fell fast."


@pytest.mark.slow
def test_what_one_command_suggests_is_settled_as_a_whole(studio, project):
    document = project.add_document("Essay", "Go far.\n\n| a |\n| --- |\n| 1 |")
    page = studio()
    page.get_by_role("button", name="Suggesting").click()
    press(page, "Control+Home", "Shift+End", "Control+b")
    page.keyboard.press("End")
    expect(page.locator("#attached-selection strong")).to_have_text("Cursor")
    expect(page.locator("#attached-selection span")).to_have_text("Go far.")
    page.locator(".md-cell").last.click()
    page.locator("#table-toolbar summary", has_text="Column").click()
    page.get_by_role("button", name="Add a column to the right").click()
    page.keyboard.type("2")
    suggested(project, document, [("", "**"), ("", "**"), ("", "  |"), ("", " --- |"), ("", " 2 |")])
    expect(page.locator("#suggestion-place")).to_have_text("2 / 2")
    page.get_by_role("button", name="Accept", exact=True).click()
    expect(page.locator("#suggestion-place")).to_have_text("1 / 1")
    assert project.texts() == {"Essay": "Go far.\n\n| a |  |\n| --- | --- |\n| 1 | 2 |"}
    page.get_by_role("button", name="Withdraw").click()
    suggested(project, document, [])


@pytest.mark.slow
def test_undo_leaves_a_rejected_suggestion_alone_and_change_suggests_too(studio, project, model):
    document = project.add_document("Essay", TEXT)
    page = studio()
    page.get_by_role("button", name="Suggesting").click()
    press(page, "Control+Home", "Delete", "Delete", "End")
    page.keyboard.type(" Night fell")
    press(page, "ArrowLeft", "Backspace", "Backspace", "Home", *["ArrowRight"] * 17, "Shift+ArrowRight", "!")
    suggested(project, document, [("We", ""), (".", "!"), ("", " Night fl")])
    for each in project.page(document)["suggestions"][1:]:
        project.api.ok("POST", f"/suggestions/{each['id']}/reject")
    expect(editor(page).locator("ins")).to_have_count(0)
    for _ in range(6):
        press(page, "Control+z")
        assert not editor(page).locator("ins").count()
    expect(editor(page).locator("ins, del")).to_have_count(0)
    suggested(project, document, [])
    press(page, *["Control+y"] * 6, "End", "a", "b", "ArrowLeft", "Backspace", "Control+z")
    suggested(project, document, [("We", ""), ("", "ab")])

    model.will("Terns")
    press(page, "Home", *["ArrowRight"] * 19, *["Shift+ArrowRight"] * 5, "Control+j")
    page.keyboard.type("Another bird\n")
    suggested(project, document, [("We", ""), ("Gulls", "Terns"), ("", "ab")])
    expect(editor(page).locator("ins")).to_have_text(["Terns", "ab"])
    assert project.texts() == {"Essay": TEXT}


@pytest.mark.slow
def test_accepting_all_gives_the_text_that_the_suggester_saw(studio, project, browser_of):  # noqa: F811
    document = project.add_document("Essay", "One two three.\n\n你好，🌊 four five.")
    page, other = studio(), browser_of("ed")()
    editor(other).press("Control+End")
    page.get_by_role("button", name="Suggesting").click()
    keys = ["a", "b", "Space", "Enter", "Backspace", "Delete", "Control+Backspace", "Control+z", "Control+y"]
    keys += ["ArrowLeft", "ArrowRight", "Control+ArrowRight", "Shift+ArrowLeft", "Control+Shift+ArrowRight"]
    chance = random.Random(1)
    for round in range(4):
        press(page, *chance.choices(keys, k=30))
        other.keyboard.type(f" {round}")
    expect(editor(page)).to_contain_text("3")
    expect(page.locator(".other-caret")).to_have_text("ed")
    expect(page.locator("#save-state")).to_have_text("Saved")
    seen = editor(page).evaluate(
        """(node) => [...node.querySelectorAll(".cm-line")].map((line) => {
          const copy = line.cloneNode(true);
          for (const struck of copy.querySelectorAll("del")) struck.remove();
          return copy.textContent;
        }).join("")"""
    )
    assert project.texts() == {"Essay": "One two three.\n\n你好，🌊 four five. 0 1 2 3"}
    expect(other.locator("#suggestion-reason")).to_have_text("Suggested by ada")
    editor(page).press("Control+a")
    page.keyboard.press("Control+Alt+m")
    page.keyboard.type("All of it.\n")
    (thread,) = until(lambda: project.api.items(f"/documents/{document['id']}/comments"))
    assert thread["quote"] == project.texts()["Essay"]
    other.get_by_role("button", name="Accept all").click()
    expect(editor(page).locator("ins, del")).to_have_count(0)
    assert project.texts()["Essay"].replace("\n", "") == seen == editor(page).text_content()
