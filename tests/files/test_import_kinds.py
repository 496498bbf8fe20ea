"""Each kind of content that word processors write, in the places and spellings in which it occurs."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from cocreate.documents.converters import pandoc
from cocreate.errors import Unavailable
from tests.files.conftest import converted, picture, sample
from tests.files.word_files import levels, list_of, members_of, p, r, table, word_file, zipped

FIELD = json.loads(sample("field/expected.json"))
STORED_FIELD_FILES = ["comment.docx", *(name for name, case in FIELD.items() if case["via"] == "word")]


def check_field_file(name, text):
    assert [each for each in FIELD[name]["must_contain"] if not re.search(each, text)] == [], text
    assert [each for each in FIELD[name]["must_not_contain"] if re.search(each, text)] == [], text


@pytest.mark.parametrize("name", [name for name in FIELD if name not in STORED_FIELD_FILES])
def test_files_of_the_kinds_that_converters_get_wrong(name):
    check_field_file(name, converted(name, sample(f"field/{name}")))


@pytest.mark.parametrize("name", STORED_FIELD_FILES)
def test_such_files_with_a_comment_or_a_trip_through_word(desk, name):
    document = desk.imported(name, sample(f"field/{name}"))
    if FIELD[name]["via"] == "word":
        document = desk.imported("back.docx", desk.export(document["id"], "docx").content)
    comments = desk.client.get(f"/api/v1/documents/{document['id']}/comments").json()["items"]
    check_field_file(name, "\n".join([document["text"], *(each["text"] for each in comments)]))


def style(key, inside, based_on=""):
    return (
        f'<w:style w:styleId="{key}"><w:name w:val="{key}"/><w:basedOn w:val="{based_on}"/>{inside}</w:style>'
    )


def field(instruction, result="", data=""):
    def mark(kind, inside=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inside}</w:fldChar></w:r>'

    shown = result and mark("separate") + r(result)
    return f"{mark('begin', data)}<w:r><w:instrText>{instruction}</w:instrText></w:r>{shown}{mark('end')}"


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def box(*blocks):
    return f"<w:txbxContent>{''.join(blocks)}</w:txbxContent>"


NOTE = '<w:r><w:footnoteReference w:id="7"/></w:r>'
RUBY = f"<w:r><w:ruby><w:rt>{r('hǎi')}</w:rt><w:rubyBase>{r('海')}</w:rubyBase></w:ruby></w:r>"
HALF = "<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>n</m:t></m:r></m:den></m:f></m:oMath>"
RESTART = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
WORD = {
    "in cells and notes": (
        table(
            ["A|B", p(RUBY, NOTE)],
            [
                p(f'<w:fldSimple w:instr="SEQ x">{r("4")}</w:fldSimple>', "<w:r><w:cr/></w:r>", "five"),
                p(HALF),
            ],
        ),
        {"footnotes": f'<w:footnote w:id="7">{p(RUBY, r("no", "<w:vanish/>"))}{p("More.")}</w:footnote>'},
        "| A\\|B | 海（hǎi）[^1] |\n| --- | --- |\n| 4<br>five | $\\frac{1}{n}$ |\n\n[^1]: 海（hǎi）\n\n    More.",
    ),
    "inherited styles": (
        p("Part", style="Part")
        + p("Level", properties='<w:outlineLvl w:val="2"/>')
        + p("Said", style="Verse")
        + p("5 ", r("m", '<w:rStyle w:val="Greek"/>'), "g", r(" secret", '<w:rStyle w:val="Key"/>'))
        + p("Gone", style="Answer")
        + p("Indented", properties='<w:ind w:left="1440"/>'),
        {
            "styles": style("Outline", '<w:pPr><w:outlineLvl w:val="1"/></w:pPr><w:rPr><w:b/></w:rPr>')
            + style("Part", "", "Outline")
            + style("Quote", "<w:rPr><w:i/></w:rPr>")
            + style("Verse", "", "Quote")
            + style("Greek", '<w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr>')
            + style("Answer", "<w:rPr><w:vanish/></w:rPr>")
            + style("Key", "", "Answer")
        },
        "## Part\n\n### Level\n\n> Said\n\n5 μg\n\nIndented",
    ),
    "numbered headings": (
        p("起航", style="heading 1")
        + p("Fees", style="heading 2")
        + p("归来", style="heading 1")
        + p("Dues", style="heading 2"),
        {
            "styles": style("heading 1", '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>')
            + style("heading 2", "", "heading 1"),
            "numbering": levels(
                1,
                ("chineseCountingThousand", "第%1章", '<w:start w:val="10"/><w:pStyle w:val="heading 1"/>'),
                ("decimal", "%1.%2", '<w:pStyle w:val="heading 2"/><w:isLgl/>'),
            ),
        },
        "# 第十章 起航\n\n## 10.1 Fees\n\n# 第十一章 归来\n\n## 11.1 Dues",
    ),
    "lists": (
        p("One", number=(1, 0))
        + p("Letter", number=(1, 1))
        + p("Two", number=(2, 0))
        + p("Letter", number=(2, 1))
        + p("Stop.")
        + p("Seven", number=(3, 0))
        + p("Dot", number=(4, 0))
        + p("Eight", number=(3, 0)),
        {
            "numbering": levels(1, ("decimal", "%1."), ("lowerLetter", "(%2)"))
            + list_of(2, 1)
            + list_of(3, 1, RESTART)
            + levels(4, ("bullet", "•"), indent=360)
        },
        "1. One\n\n   (a) Letter\n\n2. Two\n\n   (a) Letter\n\nStop.\n\n7. Seven\n   - Dot\n8. Eight",
    ),
    "fields": (
        p(field(' HYPERLINK "https://example.com/a" \\l "b" ', "here"), ", page ", field("PAGEREF x", "3"))
        + p(field("FORMCHECKBOX", data="<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"), " Yes")
        + p(
            field(r"EQ \* jc2 \o\ad(\s\up 9(hǎi),海)"), '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>'
        ),
        {},
        "[here](https://example.com/a#b), page 3\n\n☒ Yes\n\n海（hǎi）✔",
    ),
    "a table without its list of columns": (
        table(["A"], ['<w:trPr><w:gridBefore w:val="1"/></w:trPr>', "b", "c"]),
        {},
        "| A |  |  |\n| --- | --- | --- |\n|  | b | c |",
    ),
    "embedded files": (
        '<w:altChunk r:id="a"/><w:altChunk r:id="b"/>',
        {
            "related": [("a", "aFChunk", "/a.mht"), ("b", "aFChunk", "b.docx")],
            "files": {
                "a.mht": "MIME-Version: 1.0\nContent-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<p>Caf=C3=A9",
                "word/b.docx": word_file(table(["A", "B"], ["c", "d"])),
            },
        },
        "Café\n\n| A | B |\n| --- | --- |\n| c | d |",
    ),
    "text boxes": (
        p(
            "Before",
            f'<w:r><mc:AlternateContent><mc:Choice Requires="wps"><w:drawing>{box(p("Once"))}</w:drawing></mc:Choice>'
            f"<mc:Fallback><w:pict>{box(p('Once'))}</w:pict></mc:Fallback></mc:AlternateContent></w:r>",
            " after.",
        )
        + p("<w:r><w:drawing><a:graphic/></w:drawing></w:r>"),
        {},
        "Before after.\n\nOnce\n\n[An object that could not be imported]",
    ),
    "text that looks like marks": (
        p(r("Note:", "<w:b/>"), "this costs $5 and $10")
        + p("$a$ [ b ]")
        + p(
            "1",
            r("st", '<w:vertAlign w:val="superscript"/>'),
            " 10",
            r("0.3", '<w:vertAlign w:val="superscript"/>'),
        ),
        {},
        "**Note**:this costs $5 and $10\n\n\\$a\\$ [ b ]\n\n1st 10^(0.3)",
    ),
    "ordinary text gets no needless backslash": (
        p("It is 5 * 3 [sic], see [1] ____ too.") + p("* * *") + p("[x] [^a] [2](a)"),
        {},
        "It is 5 * 3 [sic], see [1] ____ too.\n\n* * *\n\n\\[x\\] \\[^a\\] \\[2\\](a)",
    ),
    "symbols": (
        p("25", r(" m", '<w:rFonts w:ascii="Symbol MT"/>'), "g ", symbol("Arial", "00B5"))
        + p(symbol("Wingdings", "F0FE"), " Yes ", r("¨", '<w:rFonts w:ascii="Wingdings"/>'), " No")
        + p("Done", number=(1, 0))
        + p("Open", number=(2, 0)),
        {"numbering": levels(1, ("bullet", "\uf0fe")) + levels(2, ("bullet", "☐"))},
        "25 μg µ\n\n☑ Yes ☐ No\n\n- [x] Done\n- [ ] Open",
    ),
    "a chapter with only its number, a bold drop cap and a guide on each character": (
        p(style="heading 1", number=(1, 0))
        + p(r("W", "<w:b/>"), properties='<w:framePr w:dropCap="drop"/>')
        + p("inter ", RUBY, RUBY, "。"),
        {"numbering": levels(1, ("cardinalText", "Chapter %1"))},
        "# Chapter One\n\nWinter 海海（hǎi hǎi）。",
    ),
    "contents": (
        p(f'<w:hyperlink w:anchor="_Toc1">{r("One")}{r("3", "<w:webHidden/>")}</w:hyperlink>')
        + p('<w:bookmarkStart w:id="1" w:name="_Toc1"/>', "One", style="heading 1"),
        {},
        "[One](#one)\n\n# One",
    ),
    "a link to the second of two headings of one name": (
        p(f'<w:hyperlink w:anchor="b">{r("See")}</w:hyperlink>')
        + p("Our notes", style="heading 1")
        + p('<w:bookmarkStart w:id="1" w:name="b"/>', "Our notes", style="heading 1"),
        {},
        "[See](#our-notes-1)\n\n# Our notes\n\n# Our notes",
    ),
    "formulas of two lines, and with ordinary text": (
        p(f"<m:oMathPara>{HALF}{HALF}</m:oMathPara>") + p("So ", f"<m:oMath>{r('all')}</m:oMath>"),
        {},
        "$$\\frac{1}{n}$$  \n$$\\frac{1}{n}$$\n\nSo $\\text{all}$",
    ),
    "a row that starts a hair late": (
        table(
            [f'<w:tcPr><w:gridSpan w:val="2"/></w:tcPr>{p("A")}', "B"],
            ['<w:trPr><w:gridBefore w:val="1"/></w:trPr>', "a", "b"],
        ).replace("<w:tblGrid>", '<w:tblGrid><w:gridCol w:w="8"/>'),
        {},
        "| A | B |\n| --- | --- |\n| a | b |",
    ),
    "embedded text, and a format that is not read": (
        '<w:altChunk r:id="a"/><w:altChunk r:id="b"/>',
        {
            "related": [("a", "aFChunk", "/a.txt"), ("b", "aFChunk", "/b.xml")],
            "files": {"a.txt": "If a <b then", "b.xml": "<?xml?><w:wordDocument/>"},
        },
        "If a \\<b then\n\n[An object that could not be imported]",
    ),
}


@pytest.mark.parametrize("kind", WORD)
def test_word_content(kind):
    body, parts, markdown = WORD[kind]
    assert converted("a.docx", word_file(body, **parts)) == markdown + "\n"


def test_a_strict_file_in_utf_16_with_other_names_gives_the_same():
    body, parts, markdown = WORD["in cells and notes"]
    members = {
        name.replace("document", "Document").replace("/", "\\"): re.sub(
            rb"schemas.openxmlformats.org/(\w+)/2006/", rb"purl.oclc.org/ooxml/\1/", data
        )
        .decode()
        .encode("utf-16" if "footnotes" in name else "utf-8-sig")
        for name, data in members_of(word_file(body, **parts)).items()
    }
    assert converted("a.DOCX", zipped(members)) == markdown + "\n"


def test_what_a_word_file_loses_is_named(desk):
    merged = f'<w:tcPr><w:gridSpan w:val="2"/></w:tcPr>{p("Both")}'
    body = p(r("Seen", '<w:u w:val="single"/>'), r("unseen", "<w:vanish/>"), "<w:r><w:object/></w:r>")
    data = word_file(body + table(["A", "B"], [merged]), related=[("h", "header", "hdr.xml")], hdr=p("Draft"))
    warnings = " ".join(desk.imported("a.docx", data)["warnings"])
    assert all(each in warnings for each in ("Underlining", "Hidden", "embedded object", "Merged", "headers"))
    assert desk.imported("a.docx", word_file(p("Plain")))["warnings"] == []


def test_an_attachment_and_a_sample_also_say_what_was_left_out(desk):
    data, profile = word_file(p("Seen", r("unseen", "<w:vanish/>"))), desk.post("/api/v1/profiles", name="Me")
    file = {"file": SimpleUploadedFile("a.docx", data)}
    for answer in (
        desk.imported("a.docx", data, route="attachments"),
        desk.client.post(f"/api/v1/profiles/{profile['id']}/samples/import", file).json(),
    ):
        assert answer["warnings"] == ["Hidden text was left out."]


@pytest.mark.parametrize("name", ["libreoffice.odt", "libreoffice.rtf", "pandoc.epub"])
def test_other_formats_keep_their_structure_and_images(desk, name):
    text = desk.imported(name, sample(name))["text"]
    for part in (
        "# The harbour\n\nThe tide came in **before dawn**, and the boats *rose with it*.",
        "[tide table](https://example.com/tides)",
        "\n\n## What to bring\n\n- A lamp\n- Rope\n  - Ten metres\n  - Tarred\n\n1. Wake the crew\n2. Cast off\n",
        "| Boat | Crew |\n| --- | --- |\n| Heron | 4 |\n| 海燕 | 6 |\n",
        "渔船一艘接一艘地出海。[^1]\n\n[^1]: Counted from the lighthouse.\n",
    ):
        assert part in text
    [address] = re.findall(r"!\[.*?\]\((.+?)\)", text)
    assert desk.client.get(address).getvalue().startswith(b"\x89PNG")


def epub_file(body):
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf"><metadata/><manifest><item id="a" href="a.xhtml" '
        'media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>'
    )
    container = (
        '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
        '<rootfiles><rootfile full-path="a.opf"/></rootfiles></container>'
    )
    page = f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{body}</body></html>'
    return zipped({"META-INF/container.xml": container, "a.opf": package, "a.xhtml": page})


def test_rtf_in_a_chinese_code_page():
    rtf = rb"{\rtf1\ansi\ansicpg936{\fonttbl{\f0\fcharset134 A;}{\f1\fcharset0 B;}}\f0 \'b3\'b1\'cb\'ae \f1 caf\'e9 \u-10179?\u-8704?\par}"
    assert converted("a.doc", rtf) == "潮水 café 😀\n"


def test_rtf_keeps_quotations_code_and_text_boxes():
    rtf = rb"""{\rtf1{\stylesheet{\s1\i0 Quote;}{\s2\f1 Source Code;}{\*\cs3 HTML Code;}}
\pard\s1 Said {\b so}\par\pard\s2 if a:\par\pard\s2\tab b\par
\pard Run {\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt\pard Boxed\par}}}{\cs3 ls} now.\par
\pard{\field{\*\fldinst SHAPE }{\fldrslt}}}"""
    assert converted("a.rtf", rtf) == (
        "> Said **so**\n\n```\nif a:\n\tb\n```\n\nRun `ls` now.\n\nBoxed\n\n[An object that could not be imported]\n"
    )


def test_quotations_code_and_cases_come_back_from_word_as_they_left(desk):
    text = (
        "> One\n>\n> > Two\n> >\n> > > Three\n>\n> 1. Listed\n>    - Deeper\n> 2. Again\n\n- Item\n\n  > Said\n\n"
        "```c++\na++;\n```\n\n```\nplain\n```\n\n$$\nf = \\begin{cases}\n1 & x \\\\\n0 & y\n\\end{cases}\n$$\n"
    )
    assert desk.imported("a.docx", desk.export(desk.write(text), "docx").content)["text"] == text


def test_code_in_an_odt_stays_code(desk):
    text = "> Said\n\n```\nif a:\n  b\n```\n"
    assert desk.imported("a.odt", desk.export(desk.write(text), "odt").content)["text"] == text


def test_latex(desk):
    source = r"""\documentclass{article}\title{Tides}\newcommand{\sea}{the sea}\begin{document}\maketitle
\section{Rise} \emph{Twice} a day \sea{} gains $h^2$\footnote{Roughly.} \cite[p. 3]{doe}. \aside{Unknown words}
\begin{align} a &= b \label{one} \\ c &= d \end{align}\end{document}"""
    document = desk.imported("a.tex", f"% A remark\n{source}".replace("\n", "\r").encode())
    assert document["text"] == (
        "# Tides\n\n# Rise\n\n*Twice* a day the sea gains $h^2$[^1] [@doe, p. 3]. "
        "$$\n\\begin{aligned}\na &= b  \\\\ c &= d\n\\end{aligned}\n$$\n\n[^1]: Roughly.\n"
    )
    assert (document["kind"], document["warnings"]) == (
        "markdown",
        ["These commands were left out, with their text: \\aside."],
    )
    assert desk.imported("a.tex", source.encode(), kind="code")["text"] == source


def test_a_lettered_list_in_a_book_keeps_its_letters_and_lost_underlining_is_named(desk):
    document = desk.imported("a.epub", epub_file('<ol type="a"><li>One</li><li><u>Two</u></li></ol>'))
    assert document["text"] == "a. One\n\nb. Two\n"
    assert document["warnings"] == ["Underlining, highlighting and colours were left out."]


@pytest.mark.slow
@pytest.mark.parametrize("format", ["docx", "epub"])
def test_a_book_that_is_too_long_for_one_document_comes_as_chapters(desk, format):
    body = ("Water rose over everything, " * 40_000).strip()
    if format == "docx":
        data = word_file("".join(p(title, style="heading 1") + p(body) for title in ("Ebb", "Flood")))
    else:
        data = epub_file("".join(f"<h1>{title}</h1><p>{body}</p>" for title in ("Ebb", "Flood")))
    first = desk.imported(f"a.{format}", data)
    assert [each["name"] for each in first["documents"]] == ["Ebb", "Flood"]
    assert first["text"].split() == ["#", "Ebb", *body.split()]


def pdf_of(*lines):
    """Each line has its left edge, its height and its words."""
    drawing = "".join(f"BT /F 10 Tf {left} {height} Td ({words}) Tj ET\n" for left, height, words in lines)
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 480 600]/Contents 4 0 R/Resources"
        "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>>>endobj\n"
        f"4 0 obj<</Length {len(drawing)}>>stream\n{drawing}endstream endobj\ntrailer<</Root 1 0 R>>"
    ).encode()


def test_columns_that_a_pdf_holds_row_by_row_come_in_reading_order():
    left = ["The tide came in before dawn,", "and all the boats rose on it,", "though nobody on the quay had"]
    right = ["slept, because the storm that", "had been promised for a week", "had still not come at all."]
    rows = [(x, 500 - 12 * row, side[row]) for row in range(3) for x, side in ((50, left), (250, right))]
    title = "A title that stands across both columns"
    text = converted("a.pdf", pdf_of(*rows, (120, 540, title)))
    assert text == f"{title}\n\n{' '.join(left + right)}\n"


@pytest.fixture
def listener():
    """A server on this machine, with the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_a_file_can_have_neither_a_file_read_nor_an_address_fetched(desk, listener, tmp_path_factory):
    (site, asked), folder = listener, tmp_path_factory.mktemp("private")
    (secret := folder / "secret.tex").write_text("SECRET")
    (photo := folder / "photo.png").write_bytes(picture())
    html = "<p>Words</p>" + "".join(
        f'<iframe src="{each}"></iframe><img src="{each}"/>' for each in (site, secret, photo.as_uri(), photo)
    )
    # Without a language, pandoc would spend a second on guessing one.
    latex = "Words " + " ".join(
        rf"\{command}{{{place}}}"
        for command in ("input", "include", "lstinputlisting[language=C]", "verbatiminput", "includegraphics")
        for place in (secret.as_posix(), photo.as_posix(), site)
    )
    book = members_of(sample("pandoc.epub"))
    chapter = next(name for name in book if "ch001" in name)
    book[chapter] = book[chapter].replace(b"</body>", html.encode() + b"</body>")
    places = {"a": site, "b": secret.as_uri(), "c": photo.as_uri(), "d": "../" * 20 + secret.as_posix()[1:]}
    body = "".join(
        p(f'<w:r><w:drawing><a:blip r:link="{key}"/></w:drawing></w:r>') + f'<w:altChunk r:id="{key}"/>'
        for key in places
    )
    word = members_of(
        word_file(p("Words &x;") + body, related=[(key, "image", place) for key, place in places.items()])
    )
    word["word/document.xml"] = (
        f'<!DOCTYPE d [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'.encode() + word["word/document.xml"]
    )
    for name, data in {
        "a.html": html.encode(),
        "a.tex": latex.encode(),
        "a.epub": zipped(book),
        "a.docx": zipped(word),
    }.items():
        text = desk.imported(name, data)["text"]
        assert ("Words" in text, "SECRET" in text, text.count("/api/v1/images/")) == (
            True,
            False,
            name == "a.epub",
        )
    assert asked == []


def test_without_pandoc_text_comes_in_and_a_paste_keeps_its_words(desk, monkeypatch):
    def missing():
        raise Unavailable("Install pandoc 3.")

    monkeypatch.setattr(pandoc, "program", missing)
    assert desk.imported("a.md", b"*Words*")["text"] == "*Words*"
    assert desk.upload("a.docx", word_file(p("Words"))).json()["detail"] == "Install pandoc 3."
    pasted = desk.post(f"{desk.path}/markdown", html="<h1>One</h1><p><b>Two</b> *three*<br>four</p>")
    assert pasted["text"] == "One\n\nTwo \\*three\\*  \nfour"
    assert "Install pandoc 3." in pasted["warnings"][0]
