import base64

import pytest

from cocreate.text.commonmark import parser
from tests.files.conftest import pasted, picture


def word_item(level, marker, text):
    return (
        f"<p class=MsoListParagraphCxSpMiddle style='text-indent:-18.0pt;\nmso-list:l0 level{level} lfo1'>"
        "<![if !supportLists]><span style='font-family:Symbol'><span\nstyle='mso-list:Ignore'>"
        f"{marker}<span style='font:7.0pt \"Times New Roman\"'>&nbsp;&nbsp; </span></span></span><![endif]>"
        f"{text}<o:p></o:p></p>\n"
    )


def test_from_word():
    html = f"""<html xmlns:o="urn:schemas-microsoft-com:office:office"><head><meta name=Generator content=Word>
<!--[if gte mso 9]><xml><w:WordDocument><w:View>Normal</w:View></w:WordDocument></xml><![endif]-->
<style><!-- p.MsoNormal {{margin:0cm;}} --></style></head><body lang=EN-GB><!--StartFragment-->
<p class=MsoTitle>Plan<o:p></o:p></p>
<p class=MsoNormal><b style='mso-bidi-font-weight:normal'><span lang=EN-US>Be</span></b><b>fore </b>the
storm<span style='mso-spacerun:yes'>&nbsp; </span>comes.<o:p></o:p></p>
<p class=MsoNormal><o:p>&nbsp;</o:p></p>
{word_item(1, "·", "Lamp")}{word_item(2, "o", "Oil")}{word_item(2, "o", "Wick")}{word_item(1, "·", "Rope")}
<p class=MsoNormal>Then:<![if !vml]><img src="file:///C:/Temp/msohtmlclip1/01/clip_image001.png"><![endif]></p>
{word_item(1, "3.", "Wake")}{word_item(2, "a.", "Cook")}{word_item(1, "4.", "Sail")}
<!--EndFragment--></body></html>"""
    assert pasted(html) == (
        "# Plan\n\n**Before** the storm comes.\n\n- Lamp\n  - Oil\n  - Wick\n- Rope\n\n"
        "Then:\n\n3. Wake\n\n   a. Cook\n\n4. Sail"
    )


def test_from_google_docs():
    def span(text, style="font-weight:400"):
        return f'<span style="font-style:normal;white-space:pre;white-space:pre-wrap;{style}">{text}</span>'

    html = (
        '<meta charset="utf-8"><b style="font-weight:normal;" id="docs-internal-guid-1">'
        f"<h2>{span('Plan', 'font-weight:700')}</h2>"
        f"<p>{span('Go ')}{span('now', 'font-weight:700')}{span(', ')}{span('fast', 'font-style:italic')}"
        f"{span(' later', 'text-decoration:line-through')}</p><br>"
        f'<ul><li aria-level="1"><p role="presentation">{span("Lamp")}</p></li>'
        f'<ul><li aria-level="2"><p>{span("Oil")}</p></li></ul><li><p>{span("Rope")}</p></li></ul>'
        '</b><br class="Apple-interchange-newline">'
    )
    assert pasted(html) == "## Plan\n\nGo **now**, *fast* ~~later~~\n\n- Lamp\n  - Oil\n- Rope"


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<i>他说<b>注意：</b>别走</i>", "*他说**注意：**别走*"),
        ("<b><p>One</p><p>Two</p></b>", "**One**\n\n**Two**"),
        (
            '<b>See <a href="https://example.com/a (b)">this</a></b>',
            "**See [this](https://example.com/a%20%28b%29)**",
        ),
        ('<a href="javascript:go()">Go</a><script>go()</script><span hidden>x</span>', "Go"),
        (
            '<h1><img alt="A [b]" src="https://example.com/a.png"></h1>',
            r"# ![A \[b\]](https://example.com/a.png)",
        ),
        ("C++ a = b, snake_case, 10<sup>3</sup>, H<sub>2</sub>O", "C++ a = b, snake_case, 10³, H₂O"),
        ('<pre><code class="language-md">```\n*a*<br>```</code></pre>', "````md\n```\n*a*\n```\n````"),
        (
            '<div style="white-space: pre"><div>if a:</div><div><br></div><div>  b</div></div>',
            "```\nif a:\n\n  b\n```",
        ),
        ('<p style="white-space: pre-wrap">One\nTwo</p>', "One  \nTwo"),
        ("<table><tr><td><p>One</p><p>Two</p></table>", "One\n\nTwo"),
        (
            "<table><col><tr><td rowspan=2><b>A</b><td colspan=2>B<tr><td><code>c|d</code><td>e<td>f</table>",
            "| A | B |  |  |\n| --- | --- | --- | --- |\n|  | `c\\|d` | e | f |",
        ),
        ("https://example.com", "https://example.com"),
        ("<meta charset=utf-8><article>Kept</article>", "Kept"),
        ("", ""),
        ("<p>涨了，\n出海 a\nb</p>", "涨了，出海 a b"),
        (
            '<span class="katex"><math><mi>x</mi></math><span class="katex-html">x</span></span> and '
            '<span style="display:none"><math><msup><mi>a</mi><mn>2</mn></msup></math></span>',
            "$x$ and $a^{2}$",
        ),
        (
            '<p>Said<a name="_ftnref1" href="#_ftn1">[1]</a><p><a name="_ftn1" href="#_ftnref1">[1]</a> Who?',
            "Said[^1]\n\n[^1]: Who?",
        ),
        ("<button aria-controls=a>Why?</button><div id=a hidden>So.</div>", "Why?\n\nSo."),
        ("<style>.c1{font-style:italic}</style><ol start=4><li><span class=c1>Four</span></ol>", "4. *Four*"),
        (
            "<h3><button>Why?</button></h3><p hidden><ruby>池<rt>chí</rt>塘<rt>táng</rt></ruby> "
            "<mjx-container><mjx-math>x</mjx-math><math><mi>x</mi></math></mjx-container>",
            "### Why?\n\n池塘（chí táng） $x$",
        ),
    ],
    ids=range(20),
)
def test_from_web_pages(html, markdown):
    assert pasted(html) == markdown


@pytest.mark.parametrize(
    "text",
    [
        "# one",
        "1. two",
        "- three",
        "&gt; four",
        "---",
        "*a* _b_ `c` ~~d~~ [e](f) \\* &amp;lt; &lt;http://g&gt;",
    ],
)
def test_text_that_looks_like_markdown_stays_text(text):
    assert parser().render(pasted(f"<p>{text}</p>")) == f"<p>{text}</p>\n"


def test_an_embedded_image_is_stored_and_the_projects_own_keeps_its_address(desk):
    text = desk.pasted(f'<img src="data:image/png;base64,{base64.b64encode(picture()).decode()}">')
    address = text.removeprefix("![](").removesuffix(")")
    assert desk.client.get(address).getvalue() == picture()
    assert desk.pasted(f'<img src="http://testserver{address}">') == text


def test_labels_that_markdown_cannot_count_stay_as_text():
    lists = {
        "<ol><li>One<ol type=a start=2><li>Bee<li><p>Sea</ol><li>Two</ol>": "1. One\n\n   b. Bee\n\n   c. Sea\n\n2. Two",
        "<ol style='list-style: upper-roman inside'><li>One<li value=9>Nine</ol>": "I. One\n\nIX. Nine",
        "<ol><li style='list-style-type:cjk-ideographic'>起</ol>": "一、起",
        "<style>ol.a{list-style-type:upper-latin}</style><ol class=a><li>Aye</ol>": "A. Aye",
        "<ol reversed><li>Two<li>One</ol>": "2\\. Two\n\n1\\. One",
        word_item(1, "1.2", "Fees") + word_item(1, "①", "Dues"): "1.2 Fees\n\n① Dues",
    }
    assert pasted("<hr>".join(lists)).split("\n\n---\n\n") == list(lists.values())


def test_overlapping_emphasis_is_kept_or_else_named(desk):
    overlaps = {
        "<b>one <i>two.</i></b><i>three</i>": "<strong>one <em>two</em></strong><em>.three</em>",
        '<b><i>"Go"</i>—<i>(now)</i></b>': "<strong><em>&quot;Go</em>&quot;—(<em>now)</em></strong>",
        'un<b><a href="https://a.example">done</a></b>': 'un<a href="https://a.example"><strong>done</strong></a>',
    }
    answer = desk.post(f"{desk.path}/markdown", html="<p>".join(overlaps))
    shown = parser().render(answer["text"]).splitlines()
    assert answer["warnings"] == []
    assert [line for line, each in zip(shown, overlaps.values(), strict=True) if each not in line] == []
    answer = desk.post(f"{desk.path}/markdown", html="<b>a<i>b</i></b><i>c</i> and <i>d</i>")
    assert answer == {
        "text": "**ab**c and *d*",
        "warnings": ["Some bold or italics inside a word could not be kept."],
    }
