import json
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from cocreate.text.commonmark import parser, screen_parser
from cocreate.text.counts import count_words
from cocreate.text.formatted_diff import compare
from cocreate.text.notation import Cited, cited_works

CASES = json.loads(Path(__file__).with_name("emphasis.json").read_text("utf-8"))
NOTATION = json.loads(Path(__file__).with_name("notation.json").read_text("utf-8"))
COUNTED = (
    "---\ntitle: Not counted\n---\n\n"
    "Pay $5 or $10 for $a + b$ [see @doe, p. 3].[^1] 好\n\n$$\nx = y\n$$\n\n"
    "```mermaid\ngraph LR\n\n  a --> b\n```\n\nTwo words \\[sic\\]\n\n[^1]: A note."
)


def notation_in(html):
    for tag in BeautifulSoup(html, "html.parser").select(
        "tex-math, mermaid-diagram, cited-works, sup, .footnote"
    ):
        if tag.name == "tex-math":
            yield ["display" if tag.has_attr("display") else "math", tag.text]
        elif tag.name == "cited-works":
            yield ["citation", " ".join(work.key for work in cited_works(tag.text[1:-1]))]
        else:
            kind = {"mermaid-diagram": "diagram", "sup": "mark", "div": "footnote"}[tag.name]
            yield [kind, tag.get("data-label", tag.text.strip())]


@pytest.mark.parametrize("case", NOTATION, ids=range(len(NOTATION)))
def test_footnotes_maths_diagrams_and_citations_are_told_from_money_and_brackets(case):
    assert list(notation_in(screen_parser().render(case["source"]))) == case["found"]


def test_front_matter_formulas_diagrams_citations_and_marks_are_not_words():
    assert count_words(COUNTED) == 11


def test_a_changed_formula_or_diagram_is_shown_whole_as_it_was_and_as_it_is():
    text = "So $x^{}$.[^a]\n\n```mermaid\npie {}\n```\n\n[^a]: See [@doe]."
    page = BeautifulSoup(compare(text.format(2, "a"), text.format(3, "b")).html, "html.parser")
    assert list(notation_in(str(page("del")))) == [["math", "x^2"], ["diagram", "pie a"]]
    assert list(notation_in(str(page("ins")))) == [["math", "x^3"], ["diagram", "pie b"]]
    assert page.select_one(".footnote[data-label=a] cited-works").text == "[@doe]"


def test_a_citation_has_its_prefix_and_page():
    (citation,) = parser().parseInline("[see @a, p. 3; -@b]")[0].children
    assert citation.meta["works"] == [Cited("a", "see", ", p. 3"), Cited("b", suppress_author=True)]


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_emphasis_works_beside_chinese_punctuation_and_is_otherwise_commonmark(case):
    page = BeautifulSoup(parser().render(case["source"]), "html.parser")
    found = {name: [tag.text for tag in page(name)] for name in ("strong", "em")}
    assert {"source": case["source"], **found} == case


def test_strikethrough_works_beside_chinese_punctuation():
    assert parser().renderInline("~~删除。~~保留，约~3天") == "<s>删除。</s>保留，约~3天"


def test_raw_html_is_text():
    assert parser().renderInline("<kbd>K</kbd>") == "&lt;kbd&gt;K&lt;/kbd&gt;"


def test_br_is_a_line_break_only_in_a_tables_cell():
    page = BeautifulSoup(parser().render("a<br>b\n\n| c<br>d | \\<br> `<br>` |\n|-|-|"), "html.parser")
    assert [tag.decode_contents() for tag in page(["p", "th"])] == [
        "a&lt;br&gt;b",
        "c<br/>\nd",
        "&lt;br&gt; <code>&lt;br&gt;</code>",
    ]
