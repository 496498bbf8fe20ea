import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.browser.conftest import editor, say, sign_in
from tests.clients import until
from tests.conftest import PASSWORD
from tests.scripted_model import Hold, calls, fails, notes, says, text_of


def test_the_main_job_from_first_run(page, model, configure):
    configure(cocreate_model="")
    page.goto("/")
    page.get_by_label("Username").fill("ada")
    for field in page.get_by_label("Password").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()

    page.get_by_role("link", name="OpenAI").click()
    page.get_by_label("Address").fill(model.url)
    model.will(calls("open_document", name="Outline"))
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text("It works")).to_be_visible()
    page.get_by_role("button", name="Use this model").click()
    page.get_by_label("Name of the new project").fill("Bread letters")
    page.get_by_role("button", name="New project").click()
    expect(page.locator("#connection")).to_have_text("Connected")

    hold = Hold()
    model.will(calls("generate_field_content", name="Welcome", instruction="A welcome"))
    model.will(says("Dear baker, ", hold, "welcome!"), "It is on the page.")
    say(page, "Write a welcome email")
    expect(page.locator("#draft")).to_have_text("Dear baker,")
    hold.release()
    expect(editor(page)).to_have_text("Dear baker, welcome!")
    expect(page.locator("#thread")).to_contain_text("It is on the page.")

    page.get_by_role("button", name="Memory", exact=True).click()
    expect(page.locator("#memories")).to_contain_text("Nothing yet")
    until(lambda: model.background_requests)
    model.will("Understood.")
    model.will_reflect(notes("Never use exclamation marks."))
    say(page, "No exclamation marks.")
    expect(page.locator(".memory > p")).to_have_text("Never use exclamation marks.")

    page.get_by_role("radio", name="Critic").check()
    expect(page.locator(".thread .empty")).to_contain_text("Critic")
    model.will("The last word **shouts**.")
    say(page, "Review it")
    expect(page.locator("#thread .reply strong")).to_have_text("shouts")
    assert all(words in text_of(model.requests[-1]) for words in ("Never use exclamation marks.", "welcome!"))
    page.reload()
    expect(page.locator("#thread .message")).to_have_text(["Review it", "The last word shouts."])
    page.get_by_role("radio", name="Assistant").check()
    expect(page.locator("#thread")).to_contain_text("Understood.")


def test_typing_is_saved_and_write_becomes_rewrite_with_versions_to_restore(studio, project, model):
    page = studio()
    page.get_by_role("button", name="Start a document").click()
    expect(page.get_by_role("button", name="Write", exact=True)).to_be_visible()
    editor(page).press_sequentially("My words.")
    model.will("Better words.", "Done.")
    page.get_by_role("button", name="Rewrite").click()
    expect(editor(page)).to_have_text("Better words.")
    assert "My words." in text_of(model.requests[0])
    page.get_by_role("button", name="Versions").click()
    page.locator("#versions button", has_text="ada").first.click()
    expect(page.locator(".version-text:visible")).to_have_text("My words.")
    page.get_by_role("button", name="Restore this version").click()
    expect(editor(page)).to_have_text("My words.")
    assert project.texts() == {"Untitled": "My words."}


@pytest.mark.slow
def test_the_memory_panel_adds_edits_and_forgets(studio, project):
    page = studio()
    page.get_by_role("button", name="Memory", exact=True).click()
    page.get_by_label("New memory").fill("<img src=x> stays text")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator(".memory > p")).to_have_text("<img src=x> stays text")
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Text of the memory").fill("Be brief.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".memory > p")).to_have_text("Be brief.")
    page.get_by_role("button", name="Forget").click()
    expect(page.locator("#memories")).to_contain_text("Nothing yet")
    assert project.memories() == []


def test_enter_during_ime_composition_sends_nothing(studio, model):
    page = studio()
    box = page.get_by_label("Message", exact=True)
    page.evaluate("addEventListener('submit', () => { window.submitted = true })")
    box.focus()
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "ni", "selectionStart": 2, "selectionEnd": 2})
    ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    ime.send("Input.insertText", {"text": "你"})
    box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    assert not page.evaluate("window.submitted")
    model.will("好。")
    box.press("Enter")
    expect(page.locator("#thread .message")).to_have_text(["你", "好。"])


def test_a_reload_mid_stream_shows_every_chunk_once(studio, model):
    chunks, hold, end = [f"part{number} " for number in range(10)], Hold(), Hold()
    model.will(says(*chunks[:3], hold, *chunks[3:], end))
    page = studio()
    say(page, "Count")
    expect(page.locator("#live")).to_have_text("".join(chunks[:3]))
    page.reload()
    expect(page.locator("#live")).to_have_text("".join(chunks[:3]))
    hold.release()
    expect(page.locator("#live")).to_have_text("".join(chunks))
    end.release()
    expect(page.locator("#thread .reply")).to_have_text("".join(chunks))
    expect(page.locator("#live")).to_be_empty()


@pytest.mark.slow
def test_streaming_follows_the_end_until_the_reader_scrolls_up(studio, model):
    hold = Hold()
    model.will(says("Line.\n\n" * 60, hold, "More.\n\n" * 30, "The end."))
    page = studio()
    say(page, "Go on")
    expect(page.locator("#live p").nth(59)).to_be_in_viewport()
    page.locator("#scroller").evaluate("element => { element.scrollTop = 200 }")
    hold.release()
    expect(page.locator("#thread")).to_contain_text("The end.")
    assert page.locator("#scroller").evaluate("element => element.scrollTop") == 200


@pytest.mark.slow
def test_switching_mode_or_document_mid_reply_leaves_the_text_with_its_own(studio, project, model):
    project.add_document("First")
    project.add_document("Second", "Untouched.")
    draft, reply = Hold(), Hold()
    model.will(says("New ", draft, "text."), says("All ", reply, "done."))
    page = studio()
    page.get_by_role("button", name="Write", exact=True).click()
    expect(page.locator("#draft")).to_have_text("New")
    page.get_by_role("button", name="Second", exact=True).click()
    page.get_by_role("radio", name="Reader").check()
    draft.release()
    reply.wait()
    expect(editor(page)).to_have_text("Untouched.")
    expect(page.locator(".thread .empty")).to_be_visible()
    expect(page.locator("#live")).to_be_empty()
    page.get_by_role("radio", name="Assistant").check()
    expect(page.locator("#live")).to_have_text("All")
    reply.release()
    page.get_by_role("button", name="First", exact=True).click()
    expect(editor(page)).to_have_text("New text.")
    assert project.texts() == {"First": "New text.", "Second": "Untouched."}


@pytest.mark.slow
def test_an_error_and_a_stop_each_offer_retry(studio, model):
    model.will(fails(500), says("Partly", Hold()), "<script>x</script> ![a](http://127.0.0.1:1/a.png)")
    page = studio()
    say(page, "Hello")
    expect(page.locator(".outcome")).to_contain_text("server failed")
    page.get_by_role("button", name="Retry").click()
    expect(page.locator("#live")).to_have_text("Partly")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".outcome")).to_contain_text("Stopped.")
    page.get_by_role("button", name="Retry").click()
    expect(page.locator("#thread .message")).to_have_text(["Hello", "<script>x</script> !a"])


@pytest.mark.slow
def test_an_expired_login_loses_neither_the_message_nor_the_typing(studio, project):
    project.add_document("Essay")
    page = studio()
    Session.objects.all().delete()
    editor(page).press_sequentially("Typed late.")
    say(page, "A long thought")
    page.get_by_role("link", name="Sign in again").click()
    sign_in(page)
    expect(page.get_by_label("Message", exact=True)).to_have_value("A long thought")
    expect(editor(page)).to_have_text("Typed late.")
    expect(page.locator("#save-state")).to_have_text("Saved")
    assert project.texts() == {"Essay": "Typed late."}


def test_a_change_in_the_same_place_as_offline_typing_keeps_both(studio, project, context):
    document = project.add_document("Essay", "Title\n\nEnd")
    page = studio()
    context.set_offline(True)
    for key in ("End", "Control+End"):
        editor(page).press(key)
        editor(page).press_sequentially(" mine")
    expect(page.locator("#save-state")).to_have_text("Not saved yet")
    project.save(document, "Title theirs\n\nEnd theirs")
    context.set_offline(False)
    expect(page.locator("#save-state")).to_have_text("Saved")
    lines = project.texts()["Essay"].split("\n")
    assert [sorted(line.split()) for line in lines] == [
        ["Title", "mine", "theirs"],
        [],
        ["End", "mine", "theirs"],
    ]
    expect(editor(page).locator(".cm-line")).to_have_text(lines)
