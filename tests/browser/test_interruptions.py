"""What the writer is in the middle of outlasts slow answers, redrawn parts and a lost connection."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import editor, say
from tests.browser.network import cut_socket
from tests.browser.steps import click
from tests.clients import until

COMPOSING = {"text": "ni", "selectionStart": 2, "selectionEnd": 2}


def hold_answers(page, pattern, method=None):
    """The server acts at once, but the page gets its answer only when the result is called."""
    held = []

    def hold(route):
        is_held = method in (None, route.request.method)
        return held.append((route, route.fetch())) if is_held else route.continue_()

    page.route(pattern, hold)

    def release():
        while not held:
            page.wait_for_timeout(20)
        route, response = held.pop()
        route.fulfill(response=response)

    return release


def test_typing_in_one_form_stays_when_another_is_saved(studio, project):
    project.add_document("Essay", "Words.")
    page = studio()
    click(page, "[data-dialog='#actions-dialog']")
    new, old = (page.locator(f"#action-editor form[data-api^={method}]") for method in ("POST", "PATCH"))
    new.get_by_label("Title").fill("List")
    new.get_by_label("Prompt").fill("Make it a list.")
    new.get_by_role("button").click()
    page.locator("#action-editor summary", has_text="List").click()
    page.get_by_text("New action").click()
    expect(new.get_by_label("Title")).to_have_value("")
    new.get_by_label("Title").fill("Half typed")
    old.get_by_label("Title").fill("Checklist")
    old.get_by_role("button", name="Save").click()
    expect(page.locator("#action-editor summary").first).to_have_text("Checklist")
    expect(new.get_by_label("Title")).to_be_visible()
    expect(new.get_by_label("Title")).to_have_value("Half typed")


def test_a_late_answer_clears_the_text_that_was_sent_and_no_other(studio, project, api):
    document = project.add_document("Essay", "We walked.")
    api.ok("POST", f"/documents/{document['id']}/comments", text="How far?", start=0, end=2, revision=1)
    page = studio()
    release = hold_answers(page, "**/replies")
    click(page, "[data-panel=comments]")
    reply = page.get_by_label("Reply", exact=True)
    reply.fill("A mile.")
    reply.press("Enter")
    expect(page.locator("#comments")).to_contain_text("A mile.")
    release()
    expect(reply).to_have_value("")

    release = hold_answers(page, "**/api/v1/**/memories")
    click(page, ".bar [data-panel=memory]")
    memory = page.get_by_label("New memory")
    memory.fill("Be brief.")
    memory.press("Enter")
    expect(page.locator(".memory > p")).to_have_text("Be brief.")
    memory.fill("Be kind.")
    release()
    expect(page.locator("form[aria-busy]")).to_have_count(0)
    expect(memory).to_have_value("Be kind.")


@pytest.mark.slow
def test_a_half_typed_comment_stays_with_its_document_and_passage(studio, project):
    essay, other = project.add_document("Essay", "We walked."), project.add_document("Other", "Rain.")
    page = studio()
    editor(page).press("Control+Shift+ArrowRight")
    click(page, "#comment-on")
    page.keyboard.type("Who")
    editor(page).press("Home")
    page.keyboard.type("Dawn. ")
    comment = page.get_by_label("Your comment")
    click(page, f"#open-{other['id']}")
    expect(comment).to_be_hidden()
    click(page, f"#open-{essay['id']}")
    expect(comment).to_have_value("Who")
    until(lambda: project.texts()["Essay"] == "Dawn. We walked.")
    page.reload()
    expect(comment).to_have_value("Who")
    release = hold_answers(page, "**/api/v1/**/comments")
    comment.press("Enter")
    expect(page.locator("#comments blockquote")).to_have_text("We")
    comment.press("End")
    page.keyboard.type("And why")
    release()
    expect(comment).to_have_value("And why")


@pytest.mark.slow
def test_a_half_typed_reply_outlasts_a_switch_a_reload_and_its_thread(studio, project, api):
    essay, other = project.add_document("Essay", "We walked."), project.add_document("Other")
    thread = api.ok("POST", f"/documents/{essay['id']}/comments", text="How far?", start=0, end=2)
    page = studio()
    click(page, "[data-panel=comments]")
    reply = page.get_by_label("Reply", exact=True)
    reply.fill("A mi")
    click(page, f"#open-{other['id']}")
    expect(reply).to_have_count(0)
    click(page, f"#open-{essay['id']}")
    expect(reply).to_have_value("A mi")
    page.reload()
    expect(reply).to_have_value("A mi")
    reply.press("End")
    api.ok("PATCH", f"/comments/{thread['id']}", resolved=True)
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()
    page.keyboard.type("l")
    api.ok("DELETE", f"/comments/{thread['id']}")
    expect(page.locator("#comments")).to_contain_text("thread was deleted")
    page.keyboard.type("e")
    expect(reply).to_have_value("A mile")
    page.get_by_role("button", name="Discard").click()
    expect(reply).to_have_count(0)


@pytest.mark.slow
def test_a_sent_message_leaves_its_box_only_once_the_input_method_is_done(studio, project, model):
    project.add_document("Essay")
    page = studio()
    cut_socket(page)
    release = hold_answers(page, "**/live", method="POST")
    editor(page).fill("A turn waits for this to be saved.")
    model.will("好。")
    say(page, "早")
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", COMPOSING)
    release()
    expect(page.locator("#thread .reply")).to_have_text("好。")
    ime.send("Input.insertText", {"text": "你"})
    expect(page.get_by_label("Message", exact=True)).to_have_value("你")


@pytest.mark.slow
def test_an_input_methods_enter_and_escape_do_nothing_else_on_the_page(studio, project):
    project.add_document("Essay", "早")
    page = studio()
    editor(page).press("End")
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", COMPOSING)
    ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    ime.send("Input.insertText", {"text": "你"})
    expect(editor(page).locator(".cm-line")).to_have_text(["早你"])

    click(page, "#other-language")
    language = page.get_by_label("Another language")
    language.dispatch_event("keydown", {"key": "Escape", "keyCode": 229})
    expect(language).to_be_visible()
    language.press("Escape")
    expect(page.locator("#actions > summary")).to_be_focused()


@pytest.mark.slow
def test_a_question_about_a_passage_outlasts_a_reload(studio, project):
    project.add_document("Essay", "We walked.")
    page = studio()
    editor(page).press("Control+a")
    page.get_by_role("button", name="Ask", exact=True).click()
    page.keyboard.type("Too plain?")
    expect(page.locator("#attached-selection")).to_contain_text("We walked.")
    page.reload()
    expect(page.get_by_label("Message", exact=True)).to_have_value("Too plain?")


@pytest.mark.slow
def test_a_message_being_edited_stays_open_when_a_turn_starts_elsewhere(studio, project, model):
    model.will("Zephyr.", "Too grand.")
    project.chat("Name my boat")
    page = studio()
    click(page, "[data-window$='/edit']")
    page.get_by_label("Your message").fill("Name my dog")
    project.chat("Is it good?")
    expect(page.locator("#thread")).to_contain_text("Too grand.")
    expect(page.get_by_label("Your message")).to_be_visible()


@pytest.mark.slow
def test_a_phone_that_is_cut_off_says_so_and_keeps_its_buttons_in_view(studio, project, page):
    project.add_document("Essay", "Words.")
    page.set_viewport_size({"width": 390, "height": 720})
    sockets = []

    def connect_once(route):
        sockets.append(route)
        return route.connect_to_server() if len(sockets) == 1 else route.close()

    page.route_web_socket(f"**/ws{project.path}", connect_once)
    studio()
    page.context.set_offline(True)
    sockets[0].close()
    editor(page).press("x")
    expect(page.locator(".state")).to_have_text(["Not saved yet", "Reconnecting…"])
    expect(page.get_by_label("Settings", exact=True)).to_be_in_viewport(ratio=1)
    click(page, "#project [data-window$='/sharing']")
    expect(page.locator("#problem")).to_contain_text("The server cannot be reached.")
