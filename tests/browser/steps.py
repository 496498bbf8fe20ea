"""What a user does in the studio at any width, where a control may be behind a tab or in a menu."""

from playwright.sync_api import expect

IN_HIDDEN_TAB = "([css, tab]) => document.querySelector(css).closest(`#${tab}`)?.offsetParent === null"


def see(page, selector):
    expect(page.locator(selector).first).to_be_visible()


def click(page, selector):
    """As a user would: on a phone its tab comes first, and in a menu the menu."""
    target = page.locator(selector).first
    expect(target).to_be_attached()
    for tab in ("project", "page", "chat"):
        if page.evaluate(IN_HIDDEN_TAB, [selector, tab]):
            page.locator(f"[data-show={tab}]").click()
    menu = target.locator("xpath=ancestor::details[not(@open)]/summary")
    if menu.count() and not target.is_visible():
        menu.first.click()
    target.click()


def send(page, message):
    click(page, "#composer textarea")
    page.keyboard.insert_text(message)
    page.keyboard.press("Enter")


def submit(page, **fields):
    for name, value in fields.items():
        page.locator(f"main [name={name}]").first.fill(value)
    with page.expect_navigation():
        page.keyboard.press("Enter")
