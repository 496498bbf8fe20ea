from playwright.sync_api import expect

from tests.browser.conftest import editor
from tests.clients import until


def test_a_book_is_split_arranged_read_and_changed_as_one(studio, project):
    body = "Ann waited for the tide. " * 60
    project.add_document("Book", "".join(f"Chapter {number}\n\n{body}\n\n" for number in range(1, 5)))
    page = studio()

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def in_order(*numbers):
        names = [f"Chapter {number}" for number in numbers]
        until(lambda: list(project.texts()) == names)
        expect(cards.locator("[data-open]")).to_have_text(names)

    def join():
        for number in (2, 3):
            page.get_by_label(f"Choose to join: Chapter {number}").check()
        press("Join into one")
        in_order(1, 4, 2)

    page.get_by_label("More for this document").click()
    press("Split into documents…")
    press("Make the chapters")
    cards = page.locator("[data-card]")
    in_order(1, 2, 3, 4)
    # A redrawn card has no box.
    box = until(cards.first.bounding_box)
    cards.nth(3).hover()
    page.mouse.down()
    # Cards make way on dragover, which one jump of the pointer does not always fire.
    for step in range(3):
        page.mouse.move(box["x"] + box["width"] / 2 + step, box["y"] + box["height"] / 2)
    page.mouse.up()
    in_order(4, 1, 2, 3)
    cards.first.locator("[data-open]").press("Alt+ArrowDown")
    in_order(1, 4, 2, 3)
    expect(cards.nth(1).locator("[data-open]")).to_be_focused()
    join()
    press("Undo")
    in_order(1, 4, 2, 3)
    join()
    cards.nth(1).get_by_role("button", name="First draft").click()
    page.locator("#statuses [data-status=notes]").click()
    expect(page.locator("#board .progress")).to_contain_text("906 words")

    press("Read through")
    expect(page.locator("#scroll h1")).to_have_text(["Chapter 1", "Chapter 2", "Chapter 3"])
    press("Replace in all documents")
    page.get_by_label("Replace with").fill("Eve")
    page.get_by_label("Find", exact=True).fill("Ann")
    expect(page.locator("#replace-state")).to_have_text("240 matches in 3 documents")
    press("Replace all")
    expect(page.locator("#scroll p").first).to_contain_text("Eve waited")
    press("Undo")
    expect(page.locator("#scroll p").first).to_contain_text("Ann waited")
    page.keyboard.press("Escape")
    press("Open chapter: Chapter 2")
    expect(editor(page)).to_contain_text("Chapter 2")
