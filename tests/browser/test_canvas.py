"""The agent on the page: selections, suggestions, drafts and history."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import editor, say
from tests.clients import until
from tests.scripted_model import Hold, calls, fails, says, text_of


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def select_last(page, characters):
    editor(page).press("Control+End")
    for _ in range(characters):
        page.keyboard.press("Shift+ArrowLeft")


@pytest.mark.slow
def test_a_keyboard_selection_is_changed_while_the_writer_types_elsewhere(studio, project, model):
    project.add_document("Doc", "😀𠮷 Same.\n\nSame.")
    hold = Hold()
    model.will(says("Other", hold, "."), "Done.")
    page = studio()
    select_last(page, 5)
    expect(button(page, "Change")).to_be_visible()
    page.keyboard.press("Control+j")
    page.keyboard.type("Vary it\n")
    expect(page.locator(".passage-draft")).to_have_text("Other")
    editor(page).press("Control+Home")
    page.keyboard.type("Typed ")
    hold.release()
    expect(page.locator(".passage-draft")).to_have_count(0)
    until(lambda: project.texts()["Doc"] == "Typed 😀𠮷 Same.\n\nOther.")
    expect(page.locator(".user blockquote")).to_have_text("Same.")

    button(page, "Changes").click()
    expect(page.locator("#version ins")).to_have_text("Other")
    button(page, "Back to the page").click()
    button(page, "Undo").click()
    expect(editor(page)).to_have_text("Typed 😀𠮷 Same.Same.")


@pytest.mark.slow
def test_a_mouse_selection_takes_an_action_or_a_question_and_a_reply_goes_onto_the_page(
    studio, project, model
):
    project.add_document("Doc", "Hello world")
    model.will("Bonjour", "Done.", "It means *planet*.")
    page = studio()
    page.locator("#editors .cm-line").dblclick(position={"x": 10, "y": 15})
    page.get_by_text("Actions", exact=True).click()
    button(page, "French").click()
    expect(editor(page)).to_have_text("Bonjour world")
    expect(page.locator("#thread")).to_contain_text("Done.")

    select_last(page, 5)
    button(page, "Ask").click()
    page.keyboard.type("Meaning?\n")
    expect(page.locator("#thread")).to_contain_text("It means planet.")
    assert "\nworld\n</selection>\n\nMeaning?" in text_of(model.requests[-1])
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    expect(button(page, "Copy")).to_have_count(2)
    button(page, "Copy").last.click()
    expect(page.locator("#news")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == "It means *planet*."
    button(page, "Put on the page").last.click()
    button(page, "Make a new document of it").last.click()
    until(
        lambda: (
            project.texts()
            == {"Doc": "Bonjour world\n\nIt means *planet*.\n", "Untitled": "It means *planet*."}
        )
    )


@pytest.mark.slow
def test_a_custom_action_is_made_and_run(studio, project, model):
    project.add_document("Doc", "Old")
    model.will("New", "Done.")
    page = studio()
    page.get_by_text("Actions", exact=True).click()
    button(page, "Your own actions…").click()
    page.get_by_label("Title", exact=True).fill("Renew")
    page.get_by_label("Prompt").fill("Make it new.")
    page.get_by_label("Use the memories").uncheck()
    button(page, "Create action").click()
    expect(page.locator("#action-editor [data-id]")).to_have_count(1)
    page.keyboard.press("Escape")
    page.get_by_text("Actions", exact=True).click()
    button(page, "Renew").click()
    expect(editor(page)).to_have_text("New")
    assert project.api.items("/actions")[0]["include_memories"] is False


def test_suggestions_follow_typing_and_are_settled_by_keyboard(studio, project, model):
    project.add_document("Doc", "😀 one cat\n\ntwo dogs\n\n三只鸟\n\nfour fish")
    pairs = [
        ("one cat", "one fox"),
        ("two dogs", "two owls"),
        ("三只鸟", "三只鹅"),
        ("four fish", "four eels"),
    ]
    model.will(
        calls("edit_field", edits=[{"find": a, "replace": b, "reason": f"Why {b}"} for a, b in pairs]), "See."
    )
    page = studio()
    say(page, "Review")
    expect(page.locator("#editors del")).to_have_text(["cat", "dogs", "鸟", "fish"])
    editor(page).press("Control+End")
    page.keyboard.press("Backspace")
    page.keyboard.press("Control+Home")
    page.keyboard.type("Hi ")
    expect(page.locator("#editors ins")).to_have_text(["fox", "owls", "鹅"])
    page.keyboard.press("F8")
    expect(page.locator("#suggestion-reason")).to_have_text("Why two owls")
    page.keyboard.press("Alt+Shift+Enter")
    expect(page.locator("#suggestion-reason")).to_have_text("Why 三只鹅")
    page.keyboard.press("Alt+Enter")
    expect(page.locator("#suggestion-place")).to_have_text("1 / 1")
    button(page, "Accept all").click()
    expect(page.locator("#suggestions")).to_be_hidden()
    assert project.texts()["Doc"] == "Hi 😀 one fox\n\ntwo dogs\n\n三只鹅\n\nfour fis"
    editor(page).press("Control+z")
    expect(editor(page)).to_have_text("Hi 😀 one cattwo dogs三只鹅four fis")


@pytest.mark.slow
def test_a_suggestion_shows_a_change_to_marks_that_the_preview_hides(studio, project, model):
    pairs = [
        ("[map](http://127.0.0.1:1/old)", "[map](http://127.0.0.1:1/new)"),
        ("**firm**", "firm"),
        ("![](/before.png)", "![](/after.png)"),
        ("## Head", "Head"),
        ("Stop.\n\nGo.", "Stop. Go."),
    ]
    project.add_document("Doc", "\n\n".join(old for old, _ in pairs))
    model.will(
        calls("edit_field", edits=[{"find": a, "replace": b, "reason": "Why"} for a, b in pairs]), "See."
    )
    page = studio()
    say(page, "Review")
    expect(page.locator("#suggestion-place")).to_have_text("1 / 5")
    shown = {
        tag: "".join(page.locator(f"#editors {tag}").all_inner_texts()).split() for tag in ("del", "ins")
    }
    assert shown == {"del": ["old****before##", "¶¶"], "ins": ["newafter"]}


@pytest.mark.slow
def test_a_stopped_draft_stays_on_offer_across_a_reload(studio, project, model):
    project.add_document("Doc", "Mine.")
    late_marker = says("# A preface", hold := Hold(), "\n<studio_draft>\nA new start, and", Hold())
    model.will(late_marker, "and an end.", "Done.")
    page = studio()
    button(page, "Rewrite").click()
    expect(page.locator("#draft")).to_contain_text("A preface")
    hold.release()
    expect(page.locator("#draft")).to_have_text("A new start, and")
    button(page, "Stop writing").click()
    expect(button(page, "Keep")).to_be_visible()
    page.reload()
    expect(page.locator("#connection")).to_have_text("Connected")
    expect(editor(page)).to_have_text("Mine.")
    button(page, "Continue").click()
    expect(editor(page)).to_have_text("A new start, and an end.")
    expect(page.locator("#offer")).to_be_empty()


@pytest.mark.slow
def test_a_draft_does_not_take_the_keys_from_someone_typing(studio, project, model):
    project.add_document("Doc", "Start.")
    call, before, during = calls("modify_field", instruction="x"), Hold(), Hold()
    call.pieces.insert(0, before)
    model.will(call, says("New", during))
    page = studio()
    say(page, "Rewrite it")
    editor(page).press("End")
    before.release()
    expect(button(page, "Show the draft")).to_be_visible()
    page.keyboard.type(" Mine.")
    expect(editor(page)).to_have_text("Start. Mine.")


def test_keys_reach_the_text_under_a_draft(studio, project, model):
    project.add_document("Doc", "Start.")
    model.will(says("New", Hold()))
    page = studio()
    button(page, "Rewrite").click()
    expect(page.locator("#draft")).to_have_text("New")
    page.keyboard.type(" Mine?")
    expect(editor(page)).to_have_text("Start. Mine?")
    button(page, "Show the draft").click()
    page.locator("#draft .cm-line").click()
    page.keyboard.insert_text("好")
    expect(editor(page)).to_have_text("Start. Mine?好")


def test_what_keep_would_change_follows_the_text(studio, project, model):
    document = project.add_document("Doc", "Old one.\n\nEnd.")
    model.will(says("New one.", finish="length"))
    page = studio()
    editor(page).press("Shift+End")
    button(page, "Change").click()
    page.keyboard.press("Enter")
    expect(page.locator("#offer del")).to_have_text("Old")
    editor(page).press("Control+Home")
    page.keyboard.press("Control+Shift+ArrowRight")
    page.keyboard.type("Mine")
    expect(page.locator("#offer del")).to_have_text("Mine")
    project.save(document, "Theirs one.\n\nEnd.")
    expect(page.locator("#offer del")).to_have_text("Theirs")
    button(page, "Keep").click()
    expect(editor(page)).to_have_text("New one.End.")
    editor(page).press("Control+z")
    expect(editor(page)).to_have_text("Theirs one.End.")


@pytest.mark.slow
def test_a_phone_shows_the_progress_and_the_failure_of_write_all(studio, project, page, model):
    phase = project.api.ok("POST", f"{project.path}/phases", name="Lessons")
    for name in ("Flour", "Water"):
        project.add_document(name, brief="Explain it.", phase_id=phase["id"])
    model.will(says("Buy any flour.", hold := Hold()), fails(401))
    page.set_viewport_size({"width": 390, "height": 720})
    studio()
    button(page, "Documents").click()
    button(page, "Write all (2)").click()
    expect(page.get_by_text("Writing document 1 of 2.").filter(visible=True)).to_be_in_viewport()
    hold.wait()
    page.locator("#activity").get_by_role("button", name="Stop").click()
    expect(page.locator("#activity")).to_be_hidden()
    button(page, "Write all (2)").click()
    expect(page.locator("#problem")).to_be_visible()


@pytest.mark.slow
def test_versions_are_stepped_through_compared_and_named(studio, project):
    document = project.add_document("Doc", "red fox runs")
    project.save(document, "grey fox runs")
    project.save(document, "grey fox sleeps")
    page = studio()
    button(page, "Versions").click()
    page.locator("#versions button").first.click()
    expect(page.locator("#version ins")).to_have_text(["sleeps"])
    page.get_by_label("Compare with").select_option(label="Changes from version 1 (ada)")
    expect(page.locator("#version del")).to_have_text(["red", "runs"])
    button(page, "Previous version").click()
    expect(page.locator("#version ins")).to_have_text(["grey"])
    page.get_by_label("Name of this version").fill("Sent to Lin")
    button(page, "Name it").click()
    expect(page.locator("#versions button").nth(1)).to_contain_text("Sent to Lin")


def test_ctrl_z_takes_back_the_agents_change_whole(studio, project, model):
    project.add_document("Doc")
    model.will("At dawn the port lay silent.", "Done.")
    page = studio()
    editor(page).press_sequentially("The harbour was quiet.")
    button(page, "Rewrite").click()
    expect(editor(page)).to_have_text("At dawn the port lay silent.")
    editor(page).press("Control+z")
    expect(editor(page)).to_have_text("The harbour was quiet.")
