"""From a template to a reviewed lesson, and the conversation's controls."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import editor, say, sign_in
from tests.scripted_model import Hold, answers, calls, says, text_of

OUTLINE = (
    "## Lesson 1: Flour\n**Which** <b>to</b> buy.\n\n## Lesson 2: Water\nHow much.\n\n## Lesson 3: Salt\nWhy."
)


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


@pytest.mark.slow
def test_a_course_goes_from_its_template_to_a_reviewed_lesson(page, writer, owner, model):
    page.goto("/")
    sign_in(page)
    page.get_by_label("Name of the new project").fill("Sourdough")
    page.get_by_role("radio", name="Course").check()
    press(page, "New project")
    expect(page.locator(".phase[aria-current] h3")).to_have_text("Intent")
    expect(page.locator(".brief")).to_contain_text("under 200 words")
    editor(page).fill("Bread for nurses.")
    press(page, "Next phase")
    expect(page.locator(".phase[aria-current] h3")).to_have_text("Audience research")
    expect(page.locator("#document-name")).to_have_value("Audience")

    press(page.locator("#documents"), "Outline")
    expect(page.locator("#document-name")).to_have_value("Outline")
    editor(page).fill(OUTLINE)
    press(page.locator("#plan"), "Split into documents…")
    expect(page.locator("#window")).to_contain_text("Which <b>to</b> buy.")
    page.get_by_label("Lesson 3: Salt").uncheck()
    press(page, "Make the documents")
    model.will("Buy any flour. It is all the same.", "Weigh the water.")
    press(page, "Write all (2)")
    expect(editor(page)).to_have_text("Buy any flour. It is all the same.")
    press(page.locator("#thread"), "Write the rest (1)")
    expect(editor(page)).to_have_text("Weigh the water.")

    page.get_by_label("Search the project").fill("the same")
    page.locator("#passages mark").click()
    expect(page.locator("#document-name")).to_have_value("Lesson 1: Flour")
    page.get_by_label("Search the project").fill("")
    editor(page).press("Control+Home")
    page.keyboard.insert_text("Mix.\n\n" * 30)
    page.keyboard.press("Control+Home")
    finding = {
        "quote": "It is all the same.",
        "problem": "Untrue.",
        "severity": "serious",
        "fix": "Strong flour rises best.",
    }
    model.will(*[answers(score=4, summary="Thin.", findings=[finding])] * 3)
    order = {"quote": "Mix.", "until": "any flour.", "problem": "It mixes before it buys."}
    model.will(answers(score=4, summary="Thin.", findings=[order, {"problem": "Kneading is missing."}]))
    press(page, "Review")
    page.get_by_label("Sales").uncheck()
    press(page, "Review this document")
    desk = page.viewport_size
    page.set_viewport_size({"width": 390, "height": 800})
    press(page, "Suggest the fix")
    expect(page.locator(".suggested.current").first).to_be_in_viewport()
    expect(page.locator("#count")).to_have_text("5 / 38 words")
    page.set_viewport_size(desk)
    press(page, "Accept")
    expect(editor(page)).to_contain_text("Buy any flour. Strong flour rises best.")

    findings = page.locator(".findings li")
    press(findings.filter(has_text="before it buys"), "Show")
    expect(page.locator("#count")).to_have_text("4 / 37 words")
    press(findings.filter(has_text="The whole text"), "Ask the agent")
    expect(page.get_by_label("Message", exact=True)).to_have_value(
        "> Kneading is missing.\n\nWork on this finding of the review. "
    )
    page.get_by_label("Edit the panel").click()
    press(page.locator("#review"), "Personas…")
    page.locator("#window").get_by_label("Name").fill("Mia")
    press(page.locator("#window"), "Save")
    page.locator("#window summary", has_text="Mia").click()
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        press(page.locator("#window"), "Delete")
    assert "for good" in asked.value.message
    press(page.locator("#window"), "Close")
    expect(page.locator("#review").get_by_label("Mia")).to_be_visible()

    press(page.locator("#documents"), "Outline")
    expect(page.locator("#document-name")).to_have_value("Outline")
    editor(page).press_sequentially("New. ")
    expect(page.get_by_role("img", name="May be out of date")).to_have_count(2)
    press(page.locator("#documents"), "Lesson 2: Water")
    press(page, "It is still right")
    expect(page.get_by_role("img", name="May be out of date")).to_have_count(1)


@pytest.mark.slow
def test_names_complete_after_an_at_sign_and_a_proposal_takes_a_click(studio, project, model):
    for name in ("Launch plan", "Launch email", "第一章 初见"):
        project.add_document(name, f"Text of {name}.")
    page = studio()
    box = page.get_by_label("Message", exact=True)
    box.press_sequentially("Mail me@la or @launch e")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["Launch email"])
    box.press("Enter")
    page.keyboard.insert_text("看＠初")
    page.get_by_role("option", name="第一章 初见").click()
    expect(box).to_have_value("Mail me@la or @Launch email 看@第一章 初见 ")

    page.locator("#attach-file").set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": b"Bin the plan."}
    )
    model.will(calls("manage_structure", action="bin", name="Launch plan"), "It waits for you.")
    box.press("Enter")
    expect(page.locator("#thread")).to_contain_text("It waits for you.")
    assert all(words in text_of(model.requests[0]) for words in ("Bin the plan.", "Text of 第一章 初见."))
    expect(page.locator("#attached")).to_be_empty()
    press(page, "Confirm")
    expect(page.locator("#documents [data-open]")).to_have_count(2)


@pytest.mark.slow
def test_a_reply_is_regenerated_a_message_edited_and_conversations_switched(studio, model):
    page = studio()
    model.will(says({"reasoning_content": "Winds."}, hold := Hold(), "Zephyr."), "Boreas.", "Rex.", "Hello.")
    say(page, "Name my boat")
    page.get_by_text("Reasoning").click()
    expect(page.get_by_text("Winds.")).to_be_visible()
    hold.release()
    press(page, "Regenerate")
    expect(page.locator(".thread > .reply")).to_have_text(["Boreas."])
    press(page, "Edit and send again")
    page.get_by_label("Your message").fill("Name my dog")
    press(page, "Send again")
    expect(page.locator(".thread > .reply")).to_have_text(["Rex."])
    for way, place, reply in [("Previous", "2 / 3", "Boreas."), ("Next", "3 / 3", "Rex.")]:
        press(page, f"{way} attempt")
        expect(page.locator(".attempts")).to_have_text(place)
        expect(page.locator(".thread > .reply")).to_have_text([reply])

    press(page, "Start a new conversation")
    expect(page.locator(".thread > .empty")).to_be_visible()
    say(page, "Hi")
    expect(page.locator("#thread")).to_contain_text("Hello.")
    page.get_by_title("All conversations").click()
    page.get_by_label("Search conversations").fill("dog")
    expect(page.locator(".conversation")).to_have_count(1)
    page.locator(".conversation .stacked").click()
    expect(page.locator(".thread > .reply")).to_have_text(["Rex."])


@pytest.mark.slow
def test_a_mode_is_made_used_and_deleted_in_the_studio(studio, model):
    page = studio()
    press(page, "Your own modes")
    page.get_by_text("New mode").click()
    page.get_by_role("textbox", name="Name", exact=True).fill("Fact checker")
    page.get_by_role("textbox", name="Who the agent is in this mode").fill("You doubt every figure.")
    press(page, "Save")
    expect(page.locator("#window summary", has_text="Fact checker")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("radio", name="Fact checker").check()
    model.will("Checked.")
    say(page, "Check it")
    expect(page.locator("#thread")).to_contain_text("Checked.")
    assert "You doubt every figure." in text_of(model.requests[0])
    press(page, "Your own modes")
    page.locator("#window summary", has_text="Fact checker").click()
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    expect(page.locator(".modes [value=assistant]")).to_be_checked()


@pytest.mark.slow
def test_on_a_phone_a_panel_takes_the_place_of_the_documents(studio, project, page):
    project.add_document("Doc", "Text.")
    studio().set_viewport_size({"width": 390, "height": 800})
    press(page, "Sources")
    expect(page.locator("#documents")).to_be_hidden()
    press(page, "Documents")
    expect(page.locator("#documents")).to_be_visible()
