"""Tours of the page and the chat."""

from playwright.sync_api import expect

from tests.browser.steps import click, see, send, submit
from tests.browser.tours.common import WORDS, open_sample
from tests.conftest import PASSWORD
from tests.scripted_model import Hold, answers, calls, fails, notes, says


def writing(page, language, model):
    words = WORDS[language]
    open_sample(page)
    yield "sample"
    click(page, "#documents li:nth-child(2) [data-open]")
    see(page, "#suggestions")
    yield "suggestions"
    click(page, "#actions > summary")
    yield "actions"
    click(page, "#open-document > header summary")
    yield "document menu"
    click(page, "[data-command=find]")
    yield "find"
    page.keyboard.press("Escape")
    page.keyboard.press("Control+End")
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "mian bao", "selectionStart": 8, "selectionEnd": 8})
    yield "input method"
    ime.send("Input.insertText", {"text": "面包"})
    expect(page.locator("#editors .cm-line:visible").last).to_have_text("面包")

    click(page, ".modes [value=critic]")
    model.will(says(words["reply"], hold := Hold()))
    model.will_reflect(notes(words["rule"]))
    send(page, words["ask"])
    see(page, "#live .reply")
    yield "streaming"
    hold.release()
    see(page, ".chip")
    click(page, "[data-given]")
    see(page, ".given li")
    yield "reply"
    click(page, ".bar [data-panel=memory]")
    click(page, "#memory-options > summary")
    click(page, "[data-story]")
    see(page, ".story li")
    yield "memory"

    finding = {key: words[key] for key in ("quote", "problem", "fix")} | {"severity": "serious"}
    model.will(*[answers(score=6, summary=words["problem"], findings=[finding])] * 5)
    click(page, ".bar [data-panel=review]")
    see(page, ".pills")
    click(page, "#review .primary")
    see(page, ".findings form")
    yield "review"
    click(page, ".findings button")
    see(page, "#write[data-state=selection]")
    yield "suggested fix"
    click(page, "#comment-on")
    page.keyboard.insert_text(words["problem"])
    page.keyboard.press("Enter")
    see(page, "#comments .comment")
    yield "comments"
    click(page, "[data-verdict=accept][data-all]")
    expect(page.locator("#suggestions")).to_be_hidden()
    for name in ("sources", "outline", "versions"):
        click(page, f".bar [data-panel={name}]")
        see(page, f"#{name}-panel :is(.empty:not([hidden]), .entry, .level-1)")
        yield name
    click(page, "#versions button")
    see(page, ".version-text:visible")
    yield "a version"
    click(page, "[data-close-version]")
    click(page, ".bar [data-panel=versions]")

    model.will(says(words["fix"], Hold()))
    click(page, "#write > button")
    see(page, "#draft .cm-line")
    yield "draft"
    click(page, "#stop-draft")
    see(page, "#offer .verdict")
    yield "draft on offer"
    click(page, "#offer [data-api^=DELETE]")
    click(page, ".modes [value=reader]")
    model.will(calls("edit_field", edits=[{"find": words["fix"], "replace": words["quote"], "reason": ""}]))
    model.will(fails(500))
    send(page, words["problem"])
    see(page, ".outcome.error")
    yield "a tool and an error"

    click(page, "#documents li:nth-child(2) [data-open]")
    page.context.set_offline(True)
    page.locator("#editors .cm-content:visible").press("Control+Home")
    page.keyboard.press("End")
    page.keyboard.insert_text(" 1")
    see(page, "#save-state[data-state=failed]")
    yield "offline"
    page.context.set_offline(False)
    see(page, "#save-state[data-state=saved]")


def editing(page, language, model):
    words = WORDS[language]
    open_sample(page)
    click(page, "[data-new-document=markdown]")
    expect(page.locator("#document-name")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.insert_text(f"{words['outline']}\n{words['quote']}")
    page.keyboard.press("Shift+Home")
    click(page, "#selection-toolbar [data-command=bold]")
    click(page, "#selection-toolbar summary")
    yield "toolbar"
    click(page, "#selection-toolbar [data-link]")
    yield "link"
    model.will(says(words["fix"], finish="length"))
    page.keyboard.press("Escape")
    click(page, "[data-change-here]")
    page.keyboard.press("Enter")
    see(page, "#offer .formatted")
    yield "formatted offer"
    click(page, "#offer [data-api^=DELETE]")
    click(page, "#editors .md-cell")
    click(page, "#table-toolbar summary")
    yield "table"
    page.keyboard.press("Control+End")
    page.keyboard.type("\n\n/")
    see(page, ".cm-tooltip-autocomplete")
    yield "insert menu"
    page.keyboard.press("Backspace")
    click(page, "#count")
    page.keyboard.type("40")
    yield "word goal"
    page.keyboard.press("Enter")
    see(page, "#goal")
    click(page, "#focus-mode")
    page.keyboard.insert_text(words["problem"])
    yield "focus mode"


def together(page, language, project, model, join):
    words = WORDS[language]
    columns = 9
    table = "\n".join("|".join(["", *[cell] * columns, ""]) for cell in (words["outline"][3:5], "-", "2"))
    text = f"---\ntitle: Rye\ndraft: true\n---\n\n{words['quote']}\n\n{table}\n\n{words['problem']}"
    document = project.add_document("Plan", text)
    page.goto(project.path)
    submit(page, username="ada", password=PASSWORD)
    see(page, "#editors .md-table")
    click(page, "#editors .md-header .md-cell:last-child")
    yield "front matter and a wide table"
    click(page, "#suggesting")
    page.keyboard.press("Control+End")
    page.keyboard.insert_text(f" {words['rule']}")
    see(page, "#withdraw")
    yield "suggesting"
    model.will(words["fix"])
    page.keyboard.press("Control+Home")
    for key in [*["ArrowDown"] * 5, "Home", "Shift+End"]:
        page.keyboard.press(key)
    click(page, "[data-change-here]")
    page.keyboard.insert_text(words["problem"])
    yield "change"
    page.keyboard.press("Enter")
    see(page, "#editors .suggested:visible")
    expect(page.locator("#suggestion-place")).to_have_text("1 / 2")
    yield "a change as a suggestion"
    click(page, "#suggesting")
    click(page, "[data-verdict=accept][data-all]")
    expect(page.locator("#suggestions")).to_be_hidden()

    page.locator("#editors .cm-line:visible", has_text=words["fix"]).click(click_count=3)
    click(page, "#comment-on")
    model.will(answers(answer=words["problem"], suggestion="rewrite", new_passage=words["quote"]))
    expect(page.locator("#mentionable option").first).to_be_attached()
    page.keyboard.type("@crit")
    see(page, "#mentions")
    yield "naming a mode in a comment"
    page.keyboard.type("ic ?\n")
    expect(page.locator("#comments")).to_contain_text(words["problem"])
    yield "the agent in a comment"
    click(page, "#comments-panel [data-panel='']")

    edits = [{"find": words["fix"], "replace": words["quote"]}]
    model.will(calls("edit_field", edits=edits, apply=True), words["reply"], words["problem"])
    click(page, "#composer textarea")
    see(page, "#attached-selection")
    yield "an attached selection"
    send(page, words["ask"])
    see(page, "[data-regenerate]")
    expect(page.locator("#thread .reply")).to_be_visible()
    project.save(document, project.texts()["Plan"].replace(words["quote"], words["rule"]))
    click(page, ".own:nth-last-child(1 of .own) [data-window$='/edit']")
    page.locator("#window textarea").fill(words["problem"])
    click(page, "#window .primary")
    see(page, ".attempts")
    see(page, "[data-regenerate]")
    yield "attempts"
    click(page, ".bar [data-panel=versions]")
    click(page, "#versions button")
    see(page, ".version-text:visible")
    yield "a version with front matter"
    named = {"text": f"@ada {words['problem']}", "start": 0, "end": 3}
    join("mei", "viewer").api.ok("POST", f"/documents/{document['id']}/comments", **named)
    click(page, "#inbox-menu summary")
    see(page, "#inbox-menu .unread")
    yield "inbox"
