import json
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from cocreate.text.commonmark import parser

CASES = json.loads(Path(__file__).with_name("emphasis.json").read_text("utf-8"))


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
