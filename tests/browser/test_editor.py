"""Writing by hand."""

import base64
import io
import json
import re
from pathlib import Path

import pypdfium2
import pytest
from PIL import Image
from playwright.sync_api import expect

from cocreate.documents.models import LANGUAGES
from tests.browser.conftest import editor
from tests.browser.network import cut_off
from tests.browser.test_canvas import button, select_last
from tests.clients import until

PAGE_MODULE = "import('/static/js/studio/page.js')"
AWKWARD = "---\ntitle: x\n---\n\nTitle\n=====\n* <kbd>K</kbd>  \n+ b\\*\n\n|a|b|\n|-|-|\n|1|**2**|\n\n\n\t[l](http://127.0.0.1:1) end"


def paste(page, **types):
    editor(page).evaluate(
        """(element, types) => {
            const data = new DataTransfer();
            for (const [type, text] of Object.entries(types)) {
                if (type !== "png") data.setData(`text/${type}`, text);
                else data.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt())], "a.png", { type: "image/png" }));
            }
            element.dispatchEvent(new ClipboardEvent("paste", { clipboardData: data, bubbles: true, cancelable: true }));
        }""",
        types,
    )


def test_the_preview_never_reformats_the_source(studio, project):
    project.add_document("Doc", AWKWARD)
    page = studio()
    expect(page.locator(".md-cell .md-strong")).to_have_text("2")
    page.locator(".md-cell .md-strong").click()
    button(page, "Edit as Markdown").click()
    expect(editor(page)).to_contain_text("|1|**2**|")
    editor(page).press("Control+End")
    page.keyboard.type("!")
    until(lambda: project.texts()["Doc"] == AWKWARD + "!")


@pytest.mark.slow
def test_marks_hide_until_the_cursor_is_there_and_a_remote_image_waits_for_a_click(studio, project):
    project.add_document(
        "Doc", "# Head\n\n- **bold** [link](http://127.0.0.1:1/)\n\n![x](http://127.0.0.1:1/a.png)\n\n."
    )
    page = studio()
    expect(page.locator("#editors .cm-line")).to_have_text(
        ["Head", "", "• bold link", "", "Load the image from 127.0.0.1:1", "", "."]
    )
    page.locator("#editors .md-strong").click()
    expect(editor(page)).to_contain_text("**bold** link")


@pytest.mark.slow
def test_emphasis_beside_chinese_punctuation_is_read_alike_in_the_editor_and_the_chat(studio):
    cases = json.loads((Path(__file__).parents[1] / "files/emphasis.json").read_text("utf-8"))
    found = studio().evaluate(
        """async (cases) => {
            const { prose } = await import("/static/js/editor/appearance.js");
            const { renderMarkdown } = await import("/static/js/editor/render.js");
            return cases.map(({ source }) => {
                const chat = new DOMParser().parseFromString(renderMarkdown(source), "text/html");
                const rendered = (tag) => [...chat.querySelectorAll(tag)].map((each) => each.textContent);
                const parsed = { StrongEmphasis: [], Emphasis: [] };
                prose.language.parser.parse(source).iterate({
                    enter: ({ name, from, to }) => void parsed[name]?.push(source.slice(from, to).replaceAll("*", "")),
                });
                return [rendered("strong"), rendered("em"), parsed.StrongEmphasis, parsed.Emphasis];
            });
        }""",
        cases,
    )
    assert found == [[case["strong"], case["em"]] * 2 for case in cases]


@pytest.mark.slow
def test_a_reply_that_is_nested_very_deep_is_drawn_whole(studio):
    words = [f"level{depth}." for depth in range(120)]
    texts = [
        "\n".join(f"{mark * depth}- {word}" for depth, word in enumerate(words)) + "\n\nThe end."
        for mark in ("  ", "> ")
    ]
    drawn = studio().evaluate(
        """async (texts) => texts.map((await import("/static/js/editor/render.js")).renderMarkdown)""", texts
    )
    assert [re.findall(r"level\d+\.|The end", each) for each in drawn] == [[*words, "The end"]] * 2


def test_offsets_convert_between_code_points_and_the_browsers_units(studio):
    text = "a😀𠮷b👩‍👩‍👧好"
    units = [len(text[:index].encode("utf-16-le")) // 2 for index in range(len(text) + 1)]
    assert studio().evaluate(
        """async ([text, units]) => {
            const { toUnits, toCodePoints } = await import("/static/js/editor/offsets.js");
            return [units.map((_, index) => toUnits(text, index)), units.map((unit) => toCodePoints(text, unit))];
        }""",
        [text, units],
    ) == [units, list(range(len(units)))]


@pytest.mark.slow
def test_formatting_find_and_replace_the_outline_and_the_count(studio, project):
    project.add_document("Doc", "It’s a well-known cat, 3.5 只小猫 cat")
    page = studio()
    expect(page.locator("#count")).to_have_text("9 words")
    select_last(page, 4)
    for keys in ("Control+b", "Control+i", "Control+i"):
        page.keyboard.press(keys)
    page.get_by_label("Heading or text").click()
    button(page, "Heading 1").click()
    button(page, "Outline").click()
    expect(page.locator("#outline span")).to_have_text("It’s a well-known cat, 3.5 只小猫 cat")
    button(page, "Find and replace").click()
    page.get_by_role("textbox", name="Find", exact=True).fill("cat")
    page.get_by_role("textbox", name="Replace with").press_sequentially("dog")
    button(page, "Replace all").click()
    until(lambda: project.texts()["Doc"] == "# It’s a well-known dog, 3.5 只小猫 **dog**")


@pytest.mark.slow
def test_pasted_html_becomes_markdown_and_a_pasted_image_is_stored(studio, project):
    project.add_document("Doc")
    page = studio()
    paste(page, html="<h2>Head</h2><p>Some <b>bold</b></p>", plain="Head\r\nSome bold")
    until(lambda: project.texts()["Doc"] == "## Head\n\nSome **bold**")
    png = io.BytesIO()
    Image.new("RGB", (7, 5)).save(png, "PNG")
    paste(page, png=base64.b64encode(png.getvalue()).decode())
    expect(page.locator(".md-image img")).to_have_js_property("naturalWidth", 7)
    until(lambda: "**bold**![](/api/v1/images/" in project.texts()["Doc"])


@pytest.mark.slow
def test_every_language_is_highlighted(studio, project):
    samples = {
        "html": '<a b="s">',
        "xml": '<a b="s"/>',
        "php": '<?php $a = "s";',
        "sql": "select 's'",
        "json": '["s"]',
    }
    page = studio()
    for language in LANGUAGES:
        project.add_document(language, samples.get(language, 'f("s");'), kind="code", language=language)
        button(page, language).click()
        expect(page.get_by_label("Programming language")).to_have_value(language)
        expect(editor(page).locator(".code-string")).to_have_count(0 if language == "other" else 1)


@pytest.mark.slow
def test_documents_are_renamed_duplicated_reordered_binned_and_restored(studio, project):
    project.add_document("One", "text")
    page = studio()
    listed = page.locator("#documents [data-open]")
    page.get_by_label("Name of the document").fill("First")
    page.keyboard.press("Enter")
    for action, names in [
        ("Duplicate", ["First", "First (copy)"]),
        ("Move up", ["First (copy)", "First"]),
        ("Move to bin", ["First"]),
    ]:
        expect(page.locator("#documents [aria-current=true]")).to_have_text(
            "First" if action == "Duplicate" else "First (copy)"
        )
        page.get_by_label("More for this document").click()
        button(page, action).click()
        expect(listed).to_have_text(names)
    page.get_by_text("Bin (1)").click()
    button(page, "Restore").click()
    expect(listed).to_have_count(2)
    listed.last.drag_to(listed.first)
    expect(listed).to_have_text(["First", "First (copy)"])


@pytest.mark.slow
def test_files_are_imported_together_and_exported(studio, project, context, faults):
    page = studio()
    files = {
        "初稿.TXT": "初稿𠮷，这是第一章的开头。".encode("gb18030"),
        "old.doc": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600),
    }
    page.locator("#import-file").set_input_files(
        [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    )
    expect(editor(page)).to_have_text("初稿𠮷，这是第一章的开头。")
    expect(page.locator("#problem")).to_contain_text("old.doc")
    page.evaluate(
        """() => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(["# Dropped"], "notes.md"));
            document.querySelector("#documents").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }"""
    )
    expect(editor(page)).to_have_text("Dropped")

    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_label("More for this document").click()
    button(page, "Copy as rich text").click()
    expect(page.locator("#news")).to_contain_text("Copied")
    read = "navigator.clipboard.read({unsanitized: ['text/html']})"
    copied = page.evaluate(f"async () => (await (await {read})[0].getType('text/html')).text()")
    rich = project.api.get(f"/documents/{project.documents()['notes']['id']}/export?format=rich").text
    assert re.search('<h1 id="dropped" style="[^"]+"', rich.replace("&quot;", "'"))[0] in copied.replace(
        "&quot;", "'"
    )
    # Chromium reports the styles as blocked while it parses them for the clipboard, where they arrive all the same.
    faults[:] = [each for each in faults if "Applying inline style" not in str(each)]
    page.get_by_label("More for the project").click()
    button(page, "Export several…").click()
    page.get_by_role("checkbox", name="notes").uncheck()
    with page.expect_download() as download:
        button(page, "Markdown").click()
    exported = download.value.path().read_text("utf-8")
    assert ("初稿𠮷" in exported, "Dropped" in exported) == (True, False)


def test_two_tabs_merge_separate_changes(studio, project, context):
    project.add_document("Doc", "Top.\n\nBottom.")
    first, second = studio(), studio(context.new_page())
    context.set_offline(True)
    for tab, keys, text in [(first, "Control+Home", "One "), (second, "Control+End", " Two")]:
        editor(tab).press(keys)
        tab.keyboard.type(text)
    context.set_offline(False)
    for tab in (first, second):
        expect(editor(tab)).to_have_text("One Top.Bottom. Two")


@pytest.mark.parametrize("reaches_server", [False, True])
@pytest.mark.slow
def test_typing_outlives_closed_tabs_whose_saves_went_unanswered(studio, project, context, reaches_server):
    project.add_document("Doc", "Top.\n\nBottom.")
    tabs = [studio(), studio(context.new_page())]

    def lose(route):
        if reaches_server and route.request.method == "POST" and route.request.frame.page is tabs[0]:
            route.fetch()
        route.abort()

    for tab, keys, text in zip(tabs, ["Control+Home", "Control+End"], ["One ", " Two"], strict=True):
        cut_off(tab, lose)
        editor(tab).press(keys)
        tab.keyboard.insert_text(text)
        expect(tab.locator("#save-state")).to_have_text("Not saved yet")
    for tab in tabs:
        tab.goto("/health")
    context.unroute_all()
    expect(editor(studio(context.new_page()))).to_have_text("One Top.Bottom. Two")
    until(lambda: project.texts()["Doc"] == "One Top.\n\nBottom. Two")


@pytest.mark.parametrize(
    ("text", "keys", "result"),
    [
        ("A ", ["Control+End", "Control+b", "b", "Control+b", "!"], "A **b**!"),
        ("# Title\n\n- one", ["Control+a", "Control+b"], "# **Title**\n\n- **one**"),
        ("**one** and **two**", ["Control+a", "Control+b"], "**one and two**"),
        ("**one**", ["Control+a", "Control+b"], "one"),
    ],
)
@pytest.mark.slow
def test_bold_writes_valid_markdown(studio, project, text, keys, result):
    project.add_document("Doc", text)
    page = studio()
    for key in keys:
        editor(page).press(key)
    until(lambda: project.texts()["Doc"] == result)


def test_a_change_from_elsewhere_waits_for_the_input_method(studio, project, context):
    document = project.add_document("Doc", "首段。次段。")
    page = studio()
    editor(page).press("End")
    ime = context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "ni", "selectionStart": 2, "selectionEnd": 2})
    until(lambda: project.texts()["Doc"].endswith("ni"))
    project.save(document, "开头。次段。ni")
    page.wait_for_function(
        "page => page.currentEditor().saver.isBehind", arg=page.evaluate_handle(PAGE_MODULE)
    )
    expect(editor(page)).to_have_text("首段。次段。ni")
    ime.send("Input.insertText", {"text": "你好"})
    expect(editor(page)).to_have_text("开头。次段。你好")


def test_typing_outlives_a_tab_that_is_closed_before_its_save(studio, project, context):
    project.add_document("Doc")
    page = studio()
    cut_off(page, lambda route: None)
    editor(page).fill("Last words")
    page.close()
    context.unroute_all(behavior="ignoreErrors")
    expect(editor(studio(context.new_page()))).to_have_text("Last words")
    until(lambda: project.texts()["Doc"] == "Last words")


@pytest.mark.slow
def test_undo_and_redo_leave_what_another_tab_and_the_agent_wrote(studio, project, context, model):
    document = project.add_document("Doc", "Top.\n\n尾。")
    first, second = studio(), studio(context.new_page())
    editor(first).press("Control+End")
    first.keyboard.insert_text("我写的")
    expect(editor(second)).to_have_text("Top.尾。我写的")
    editor(second).press("Control+End")
    second.keyboard.insert_text("你也写了")
    expect(editor(first)).to_have_text("Top.尾。我写的你也写了")
    editor(first).press("Control+z")
    until(lambda: project.texts()["Doc"] != "Top.\n\n尾。我写的你也写了")
    assert project.texts()["Doc"] == "Top.\n\n尾。你也写了"

    model.will("Summit.", "Done.")
    selection = {"start": 0, "end": 4, "revision": project.page(document)["revision"]}
    project.chat("Grander", document_id=document["id"], selection=selection)
    expect(editor(first)).to_have_text("Summit.尾。你也写了")
    editor(first).press("Control+z")
    editor(first).press("Control+y")
    expect(editor(first)).to_contain_text("我写的")
    expect(editor(first)).to_contain_text("Summit.")
    expect(editor(first)).to_contain_text("你也写了")


def test_a_file_dropped_on_code_is_imported_and_the_code_stays(studio, project):
    project.add_document("rise.py", "days = 2", kind="code", language="python")
    page = studio()
    editor(page).press("Control+a")
    editor(page).evaluate(
        """(element) => {
            const data = new DataTransfer();
            data.items.add(new File(["# Dropped"], "notes.md"));
            const { x, y } = element.querySelector(".cm-line").getBoundingClientRect();
            const common = { bubbles: true, cancelable: true };
            element.dispatchEvent(new ClipboardEvent("paste", { clipboardData: data, ...common }));
            element.dispatchEvent(new DragEvent("drop", { dataTransfer: data, clientX: x + 9, clientY: y + 9, ...common }));
        }"""
    )
    expect(editor(page)).to_have_text("Dropped")
    expect(page.locator("#save-state")).to_have_text("Saved")
    assert project.texts() == {"rise.py": "days = 2", "notes": "# Dropped"}


@pytest.mark.slow
def test_the_browsers_own_print_gives_the_whole_document_and_not_the_studio(studio, project):
    project.add_document("Doc", "\n\n".join(f"Paragraph **{number}**." for number in range(120)))
    printed = pypdfium2.PdfDocument(studio().pdf())
    text = " ".join(sheet.get_textpage().get_text_range() for sheet in printed)
    assert text.split() == [word for number in range(120) for word in ("Paragraph", f"{number}.")]
