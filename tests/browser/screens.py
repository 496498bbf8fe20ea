"""Tours of every screen, in either language. Each stops at a screen and yields its name."""

from django.template.loader import render_to_string
from django.utils import translation
from playwright.sync_api import expect

from tests.batches.conftest import run
from tests.batches.test_citations import judged, keep
from tests.batches.test_instruction import BRITISH, british
from tests.clients import ProjectApi
from tests.conftest import PASSWORD
from tests.links.conftest import make_link
from tests.scripted_model import Hold, answers, calls, fails, notes, says
from tests.story.conftest import editor

IN_HIDDEN_TAB = "([css, tab]) => document.querySelector(css).closest(`#${tab}`)?.offsetParent === null"
WORDS = {
    "en": {
        "ask": "What is the weakest sentence? And from now on, sign off with “Warmly, the bakers”.",
        "reply": "The **last** one: “many other things” says nothing.\n\n1. Name one thing.\n2. Give its price.",
        "rule": "Sign off with “Warmly, the bakers”.",
        "quote": "Try it with butter and a sharp cheese.",
        "fix": "Try it with butter and old Gouda.",
        "problem": "Which cheese? Say what the shop sells.",
        "outline": "## Flour\nWhich to buy.\n\n## Water\nHow much.\n\n| Loaf | Days |\n|---|--:|\n| Rye | 2 |\n",
        "template": "course",
    },
    "zh-hans": {
        "ask": "哪句话最弱？另外，以后落款都写“街角面包店敬上”。",
        "reply": "是**最后一句**：“很多别的东西”等于什么都没说——读者记不住……\n\n1. 点出一样，如Gouda奶酪。\n2. 写上价格。",
        "rule": "落款写“街角面包店敬上”。",
        "quote": "配黄油和味道浓一点的奶酪正好。",
        "fix": "配黄油和陈年高达奶酪正好。",
        "problem": "哪种奶酪？写出店里有的。",
        "outline": "## 面粉\n买哪一种。\n\n## 水\n放多少。\n\n| 面包 | 天数 |\n|---|--:|\n| 黑麦 | 2 |\n",
        "template": "course-zh",
    },
}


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


def dialog(page, opener, name):
    click(page, opener)
    see(page, "dialog[open] h2")
    yield name
    page.keyboard.press("Escape")
    expect(page.locator("dialog[open]")).to_have_count(0)


def visit(page, *paths):
    for path in paths:
        page.goto(path)
        yield path


def submit(page, **fields):
    for name, value in fields.items():
        page.locator(f"main [name={name}]").first.fill(value)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def arriving(page, language):
    yield from visit(page, "/first-run")
    submit(page, username="ada", password1=PASSWORD, password2="another")
    yield "first run refused"
    submit(page, password1=PASSWORD, password2=PASSWORD)
    yield "no projects"
    page.context.clear_cookies()
    yield from visit(page, "/reset", "/reset/a/b", "/sign-up", "/join/none", "/sign-in")
    page.context.clear_cookies()
    submit(page, username="ada", password=PASSWORD)
    yield "expired form"
    page.goto("/sign-in")
    submit(page, username="ada", password="wrong")
    yield "sign-in refused"
    submit(page, password=PASSWORD)
    yield from visit(page, "/settings/model?provider=builtin", "/settings/model?provider=openai")
    yield from visit(page, "/settings/search", "/settings/mcp", "/settings/account", "/settings/tokens")
    page.locator("#token-name").fill("Laptop")
    page.keyboard.press("Enter")
    see(page, "#token")
    yield "new token"
    yield from visit(page, "/nowhere")
    with translation.override(language):
        failures = {status: render_to_string(f"{status}.html") for status in ("400", "500")}
    page.route(
        "**/fails/*",
        lambda route: route.fulfill(body=failures[route.request.url[-3:]], content_type="text/html"),
    )
    yield from visit(page, "/fails/400", "/fails/500")
    yield from visit(page, "/admin/", "/admin/modes/agentmode/")
    with page.expect_navigation():
        click(page, "#result_list tbody a")
    yield "a mode in the admin"
    yield from visit(page, "/admin/prompt-preview/")


def open_sample(page):
    page.goto("/")
    submit(page, username="ada", password=PASSWORD)
    click(page, "[action='/sample'] button")
    see(page, "#connection[data-state=online]")
    see(page, "#editors .cm-content")
    expect(page.locator(".thread .empty")).to_be_attached()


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


def dialogs(page, language, model):
    open_sample(page)
    model.will(WORDS[language]["reply"])
    send(page, WORDS[language]["ask"])
    see(page, "[data-regenerate]")
    for end in (
        "edit",
        "conversations",
        "modes",
        "brief",
        "phase",
        "profiles",
        "personas",
        "template",
        "usage",
    ):
        yield from dialog(page, f"[data-window$='/{end}']", end)
    yield from dialog(page, "[data-window*='/conversation/settings']", "conversation settings")
    for name in ("actions-dialog", "export-dialog", "shortcuts"):
        yield from dialog(page, f"[data-dialog='#{name}']", name)
    click(page, ".bar [data-panel=review]")
    yield from dialog(page, "[data-window$='/judges']", "judges")
    click(page, ".bar [data-panel=memory]")
    yield from dialog(page, "[data-dialog='#guide-dialog']", "style guide")
    click(page, "#memory-panel [data-panel='']")
    click(page, "[data-window$='/modes']")
    click(page, "#window summary.tinted")
    yield "new mode"
    page.keyboard.press("Escape")
    click(page, "#project > header summary")
    yield "project menu"
    click(page, "#project [data-window$='/sharing']")
    click(page, ".inviting .primary")
    link = page.locator("#invitation").input_value()
    yield "sharing"
    page.goto("/")
    click(page, ".cards summary")
    yield "projects"
    click(page, ".bar summary")
    yield "settings menu"
    page.context.clear_cookies()
    page.goto(link)
    yield "invitation"
    page.goto("/sign-up")
    yield "sign-up"


def planning(page, language, api):
    words = WORDS[language]
    page.goto("/")
    submit(page, username="ada", password=PASSWORD)
    submit(page, name="Rye")
    see(page, "#connection[data-state=online]")
    if page.locator("[data-show=page]").is_visible():
        click(page, "[data-show=page]")
    see(page, "#no-document")
    yield "blank project"
    code = ProjectApi(api, page.url.rpartition("/")[2]).add_document(
        "rise.py", 'def rise(days=2):\n    return "rye"  # slowly', kind="code", language="python"
    )
    click(page, f"#open-{code['id']}")
    see(page, ".code-keyword")
    yield "code"

    course = api.project("Sourdough", template=words["template"])
    outline = course.add_document("Plan", words["outline"])
    page.goto(course.path)
    click(page, "#documents [data-open]")
    see(page, ".brief")
    yield "brief"
    click(page, ".phase summary")
    yield "phases"
    page.keyboard.press("Escape")
    click(page, f"#open-{outline['id']}")
    see(page, ".md-cell")
    yield from dialog(page, "header [data-window$='/split']", "split")
    other = page.context.new_page()
    other.goto(course.path)
    other.locator("#editors .cm-content:visible").press("Shift+End")
    see(page, ".other-caret")
    yield "another's cursor"
    other.close()
    click(page, "#open-manuscript")
    see(page, "[data-card]")
    yield "manuscript"
    yield from dialog(page, "#manuscript [data-dialog]", "replace")
    click(page, "#close-manuscript")
    click(page, "#search")
    page.keyboard.insert_text(words["outline"][3:5])
    see(page, "#passages mark")
    yield "search"
    click(page, "#composer textarea")
    page.keyboard.type("@")
    see(page, "#mentions")
    yield "mentions"


def visiting(page, language, api):
    words, project = WORDS[language], api.project("Rye")
    text = f"{words['quote']}[^1] [rye](https://example.org) $x^2$\n\n{words['outline']}\n> {words['rule']}"
    document = project.add_document("Plan", f"{text}\n\n- [x] `rye`\n\n[^1]: {words['fix']}")
    reading, commenting = (make_link(project, document, role)["url"] for role in ("read", "comment"))
    page.goto("/")
    submit(page, username="ada", password=PASSWORD)
    page.goto(project.path)
    click(page, f"#open-{document['id']}")
    see(page, "#editors .cm-content")
    yield from dialog(page, "[data-window$='/links']", "links for guests")
    page.context.clear_cookies()
    yield from visit(page, "/shared/none")
    page.goto(reading)
    yield "a guest reads"
    page.goto(commenting)
    for kind, field in (("comment", "text"), ("suggestion", "wording")):
        page.locator("article [data-block]").first.select_text()
        see(page, "#selected")
        yield "a guest selects"
        page.locator(f"[data-begin={kind}]").click()
        page.locator(f"[name={field}]").fill(words["fix"])
        page.locator("[name=name]").fill("Mei")
        yield f"a guest's {kind}"
        page.keyboard.press("Enter")
        expect(page.locator("#composer")).to_be_hidden()
    yield "a guest has sent"
    page.locator("#show-own").click()
    yield "a guest's own"


def checking(page, language, api, model):
    project = api.project("Rye")
    keep(project, "Rye makes a dense loaf.")
    one = project.add_document("One", "Ann has grey eyes. Rye is dense [1].")
    two = project.add_document("Two", "Ann has blue eyes. A color.\n\nBo has red hair.")
    model.story.usual = editor
    page.goto(project.path)
    submit(page, username="ada", password=PASSWORD)
    see(page, "#connection[data-state=online]")
    see(page, "#editors .cm-content")
    click(page, ".bar [data-panel=story]")
    see(page, "#story-status .primary")
    yield "story before a reading"
    click(page, "[data-story-tab=continuity]")
    click(page, "#story-list .primary")
    see(page, ".contradiction")
    see(page, "#story-list .primary")
    yield "continuity"
    click(page, "[data-story-tab=synopses]")
    see(page, "#story-list [data-open]")
    yield "synopses"
    api.ok("PATCH", f"/notes/{api.items(f'{project.path}/story/notes')[-1]['id']}", pinned=True)
    project.save(two, "Ann has blue eyes. A color.")
    click(page, "[data-story-tab=notes]")
    click(page, "#detached-notes summary")
    yield "subjects"
    click(page, "#story-list .subject")
    click(page, "#story-list .note [data-correct]")
    yield "story notes"
    click(page, "#story-panel [data-panel='']")

    click(page, "[data-window$='/instruction']")
    page.locator("#window textarea").fill(BRITISH)
    yield "one instruction for many"
    click(page, "#window .primary")
    see(page, "#start-batch")
    yield "a batch's cost"
    model.will(british, british)
    click(page, "#start-batch")
    see(page, "#window .settle")
    yield "a batch that is done"
    page.keyboard.press("Escape")
    click(page, f"#open-{one['id']}")
    yield from dialog(page, "[data-window$='/translation']", "translation")
    model.will(judged(("supported", "Rye makes a dense loaf.")))
    run(project, kind="citations")
    click(page, "[data-panel=citations]")
    see(page, "#citations-panel blockquote")
    yield "citations"
