"""Footnotes, formulas, diagrams and citations, on the page and in the chat."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import editor, say
from tests.citations.conftest import SAMPLES, import_sample
from tests.clients import until
from tests.files.test_commonmark import COUNTED, NOTATION
from tests.scripted_model import Hold, says

TEXT = (
    "Pay $5 or $10 for $\\vec{x}^2$ [@doe2020, p. 3; @nobody].[^1]\n\n$$\n\\frac{a}{\n$$\n\n"
    "```mermaid\nflowchart LR\n  A --> B\n```\n\n[^1]: A note.\n\nEnd"
)
READ_ALL = """async (cases) => {
    const { prose } = await import("/static/js/editor/appearance.js");
    const { citationAt } = await import("/static/js/editor/notation.js");
    const { notationAt } = await import("/static/js/editor/notation_preview.js");
    const { renderMarkdown } = await import("/static/js/editor/render.js");
    const { EditorState } = await import("/static/vendor/editor.js");
    const described = (tag, source, display) => ({
        "tex-math": () => [display ? "display" : "math", source],
        "mermaid-diagram": () => ["diagram", source.trim()],
        "cited-works": () => ["citation", citationAt(source, 0).works.map(({ key }) => key).join(" ")],
        sup: () => ["mark", source],
        div: () => ["footnote", source],
    })[tag]();
    return cases.map(({ source }) => {
        const chat = new DOMParser().parseFromString(renderMarkdown(source), "text/html");
        const inChat = [...chat.querySelectorAll("tex-math, mermaid-diagram, cited-works, sup, .footnote")].map(
            (each) => described(each.localName, each.dataset.label ?? each.textContent, each.hasAttribute("display")),
        );
        const [state, onPage] = [EditorState.create({ doc: source }), []];
        prose.language.parser.parse(source).iterate({
            enter(node) {
                const widget = notationAt(state, node, () => false)?.ranges[0].value.spec.widget;
                const tag = widget?.tag ?? (node.name === "FootnoteMark" ? "sup" : "div");
                if (widget) onPage.push(described(tag, widget.source ?? widget.label, widget.display));
            },
        });
        return [inChat, onPage];
    });
}"""


def test_notation_is_read_as_on_the_server_drawn_only_when_used_and_cited_from_a_menu(studio, project, page):
    import_sample(project, "endnote.ris")
    document = project.add_document("Doc", COUNTED.replace("$a + b$", "").replace("$$\nx = y\n$$", ""))
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    studio()
    assert page.evaluate(READ_ALL, NOTATION) == [[case["found"]] * 2 for case in NOTATION]
    expect(page.locator("#count")).to_have_text("11 words")
    assert not [url for url in requested if "katex" in url]

    project.save(document, TEXT)
    expect(page.locator("#editors .katex annotation")).to_have_text("\\vec{x}^2")
    expect(page.locator("#editors tex-math.failed")).to_contain_text("\\frac{a}{ Unexpected end of input")
    expect(page.locator("#editors mermaid-diagram img")).to_be_visible()
    expect(page.locator("#editors cited-works")).to_have_text("(Doe & Müller 2020, p. 3; @nobody?)")
    page.locator("#editors mermaid-diagram").click()
    expect(editor(page)).to_contain_text("A --> B")

    page.keyboard.press("Control+End")
    page.keyboard.type(" [@潮")
    expect(page.get_by_role("option")).to_contain_text(["潮汐学"])
    page.keyboard.press("Enter")
    page.keyboard.press("Control+Alt+f")
    page.keyboard.type("More.")
    until(lambda: project.texts()["Doc"] == TEXT + " [@张三2019][^2]\n\n[^2]: More.")


@pytest.mark.slow
def test_a_reply_is_typeset_while_it_streams_and_can_fetch_nothing(studio, model):
    page = studio()
    links = "$\\includegraphics{http://127.0.0.1:1/a.png} \\href{http://127.0.0.1:1/}{b}$"
    model.will(
        says(
            f"So \\(x^2\\) and {links}.\n\n```mermaid\nflowchart LR\n  A --> B\n",
            hold := Hold(),
            "```\n\nDone.",
        )
    )
    say(page, "Draw it")
    expect(page.locator("#live .katex")).to_have_count(2)
    expect(page.locator("#live pre")).to_contain_text("A --> B")
    hold.release()
    expect(page.locator("#thread mermaid-diagram img")).to_be_visible()
    expect(page.locator("#thread .katex")).to_have_count(2)
    expect(page.locator("#thread tex-math :is(a, img)")).to_have_count(0)


@pytest.mark.slow
def test_references_are_imported_added_and_corrected_in_the_studio(studio, project):
    project.add_document("Doc", "Tides [@doe2020] and [@lost].")
    page = studio()
    page.get_by_role("button", name="Sources").click()
    page.get_by_role("button", name="References and citation style").click()
    page.locator("#reference-file").set_input_files(SAMPLES / "endnote.ris")
    expect(page.locator("#imported-references")).to_have_text("Added: 2. Updated: 0. Already here: 0.")
    page.get_by_role("button", name="@lost").click()
    page.locator(".reference-form").get_by_label("Title").fill("Found")
    page.get_by_label("Authors").fill("Roe, Jo")
    page.get_by_role("button", name="Save").click()
    page.locator("#reference-list").get_by_role("button", name="Correct").first.click()
    page.get_by_label("Year or date").fill("2021")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#editors cited-works")).to_have_text(["(Doe & Müller 2021)", "(Roe)"])
    page.get_by_label("Style in exports").select_option("mla")
    until(lambda: project.api.ok("GET", f"{project.path}/citation-style")["name"] == "mla")


@pytest.mark.slow
def test_the_slash_menu_inserts_each_and_a_chinese_bracket_opens_a_citation(studio, project):
    import_sample(project, "endnote.ris")
    project.add_document("Doc", "")
    page = studio()
    editor(page).click()
    for typed, option, then in (
        ("见【@doe", "Tides", "\n\n"),
        ("/cit", "Citation", ""),
        ("张", "潮汐学", "\n\n"),
        ("/formula", "Formula", "x^2"),
    ):
        page.keyboard.type(typed)
        expect(page.get_by_role("option")).to_contain_text([option])
        page.keyboard.press("Enter")
        page.keyboard.type(then)
    expect(page.locator("#editors .md-block .katex")).to_be_visible()
    until(lambda: project.texts()["Doc"] == "见[@doe2020]\n\n[@张三2019]\n\n$$\nx^2\n$$\n")
