"""Tours of work on a whole project: its plan, its manuscript and its checks."""

from tests.batches.conftest import run
from tests.batches.test_citations import judged, keep
from tests.batches.test_instruction import BRITISH, british
from tests.browser.steps import click, see, submit
from tests.browser.tours.common import WORDS, dialog
from tests.clients import ProjectApi
from tests.conftest import PASSWORD
from tests.story.conftest import editor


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
