"""Word, PDF, EPUB and ODT: what each holds, and what a document cannot make their tools do."""

import re
import socket
from io import BytesIO
from itertools import pairwise
from unittest.mock import Mock
from zipfile import ZIP_STORED, ZipFile

import docx
import pypdfium2
import pytest
from lxml import etree

from cocreate.documents.converters import downloads, typst
from cocreate.documents.converters.child_process import TooMuchMemory
from cocreate.documents.exporting import diagrams
from tests.files.conftest import SAMPLES, picture
from tests.files.word_files import zipped

CHAPTER = r"""# The well

It ran **dry**[^1] at $x^2$, for $5 and $10. It cost $\{2, 4\}$.

$$a = b \tag{7}$$

---

7. Seven

- [x] Dig

| Day | Jobs |
| --- | --- |
| Monday | Weed<br>Water |

![A buoy](%s)

[^1]: Parish ledger.

[^2]: Nothing refers to this.
"""


def unzipped(response):
    assert response.status_code == 200, response.text
    with ZipFile(BytesIO(response.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def found(xml, name):
    return ["".join(each.itertext()).strip() for each in etree.fromstring(xml).iter(f"{{*}}{name}")]


def pages(response):
    assert response.status_code == 200, response.text
    pdf = pypdfium2.PdfDocument(response.content)
    return [page.get_textpage().get_text_bounded() for page in pdf], [
        round(each) for each in pdf[0].get_size()
    ]


def change(desk, **settings):
    return desk.client.patch(f"{desk.path}/export-settings", settings, content_type="application/json")


@pytest.fixture
def book(desk):
    first = desk.write(CHAPTER % desk.image())
    desk.write("**注意：**这是潮水。[^1]\n\n[^1]: 另一个注。", "第二章")
    assert change(desk, author="A. Writer", paper="letter").json()["author"] == "A. Writer"
    assert desk.upload("cover.jpg", picture("JPEG", (60, 90)), route="cover").json()["cover_id"]
    return first


def test_word_has_its_own_footnotes_equations_and_page_numbers_and_no_compatibility_mode(desk, book):
    parts = unzipped(response := desk.export_all("docx"))
    assert found(parts["word/footnotes.xml"], "footnote")[2:] == ["Parish ledger.", "另一个注。"]
    formulas = [re.sub(r"\s", "", each) for each in found(parts["word/document.xml"], "oMath")]
    assert formulas == ["x2", "{2,4}", "a=b(7)"]
    assert b'w:name="compatibilityMode"' in parts["word/settings.xml"]
    assert b'w:val="15"' in parts["word/settings.xml"]
    assert b"PAGE" in parts["word/footer1.xml"]
    assert picture() in parts.values()
    file = docx.Document(BytesIO(response.content))
    texts = [each.text for each in file.paragraphs if each.text]
    assert texts[:5] == ["Harbour", "A. Writer", "Contents", "The well\t", "第二章\t"]
    bookmarks = file.element.xpath("//w:bookmarkStart/@w:name")
    assert file.element.xpath("//w:fldSimple/@w:instr") == [rf"PAGEREF {each} \h" for each in bookmarks]
    assert {"☒ Dig", "[^2]: Nothing refers to this."} < set(texts)
    assert "for $5 and $10" in "".join(texts)
    assert file.tables[0].cell(1, 1).text == "Weed\nWater"
    assert [each.text for each in file.paragraphs if each.paragraph_format.page_break_before] == [
        *("Harbour", "Contents", "The well", "第二章")
    ]
    assert (file.sections[-1].page_width.inches, file.core_properties.title) == (8.5, "Harbour")
    assert file.core_properties.created.year > 1970


def test_a_pdf_is_a_book_with_a_cover_contents_and_numbered_pages(desk, book):
    (cover, title, contents, first, second), size = pages(desk.export_all("pdf"))
    assert (cover, title.split(), size) == ("", ["Harbour", "A.", "Writer"], [612, 792])
    assert re.sub(r"[.\s]", "", contents) == "ContentsThewell1第二章2"
    assert all(words in first for words in ("for $5 and $10", "Parish ledger.", "7. Seven", "(7)"))
    assert not re.search(r"\\|\^2(?!])", first)
    assert re.sub(r"\s", "", second) == "第二章注意：这是潮水。22另一个注。2"


def test_an_epub_lists_each_of_its_files_and_its_links_lead_somewhere(desk, book):
    parts = unzipped(response := desk.export_all("epub"))
    first = ZipFile(BytesIO(response.content)).infolist()[0]
    assert (first.filename, first.compress_type) == ("mimetype", ZIP_STORED)
    package = etree.fromstring(parts["EPUB/content.opf"])
    items = {each.get("properties"): f"EPUB/{each.get('href')}" for each in package.iter("{*}item")}
    listed = {f"EPUB/{each.get('href')}" for each in package.iter("{*}item")}
    assert listed == {name for name in parts if name.startswith("EPUB/")} - {"EPUB/content.opf"}
    assert parts[items["cover-image"]] == picture("JPEG", (60, 90))
    assert found(parts["EPUB/content.opf"], "creator") == ["A. Writer"]
    assert b"1970" not in b"".join(re.findall(rb">\d{4}-", parts["EPUB/content.opf"]))
    links = etree.fromstring(parts[items["nav"]]).find(".//{*}nav").iter("{*}a")
    targets = [each.get("href").split("#") for each in links]
    assert [f'id="{anchor}"'.encode() in parts[f"EPUB/{name}"] for name, anchor in targets] == [True, True]
    assert found(parts[items["mathml"]], "aside") == ["1. Parish ledger."]
    assert picture() in parts.values()


def test_an_odt_has_footnotes_formulas_and_contents(desk, book):
    parts = unzipped(desk.export_all("odt"))
    content = etree.fromstring(parts["content.xml"])
    assert found(parts["content.xml"], "note-body") == ["Parish ledger.", "另一个注。"]
    assert len(found(parts["content.xml"], "object")) == 3

    def values(tag, name):
        attributes = (each for element in content.iter(f"{{*}}{tag}") for each in element.items())
        return [value for key, value in attributes if key.endswith(name)]

    assert values("bookmark-ref", "ref-name") == values("bookmark-start", "name") == ["the-well", "第二章"]
    assert values("list-item", "start-value") == ["7"]
    assert picture() in parts.values()
    assert b'page-width="8.5in"' in parts["styles.xml"]


def test_html_has_footnotes_and_formulas_without_a_script(desk, book):
    page = etree.HTML(desk.export_all("html").text)
    assert [each.findtext("h1") for each in page.xpath("//body/section")] == ["Harbour", "The well", "第二章"]
    notes = [page.xpath(f"string(//*[@id='{each[1:]}'])") for each in page.xpath("//a[sup]/@href")]
    assert [each.split("↩")[0] for each in notes] == ["Parish ledger.", "另一个注。"]
    assert (len(page.xpath("//math")), page.xpath("//script")) == (3, [])
    assert page.xpath("//img/@src")[0].startswith("data:image/png")


def test_one_bad_character_picture_or_link_does_not_fail_a_pdf(desk):
    png = picture()
    flawed = (png[:-16] + b"0000" + png[-12:], png[:-4], picture(exif=b"garbage!!!"))
    parts = [
        "Café a\U0010fffd é\u1ac0 $x\U0010fffd$",
        *(f"![]({desk.image(each)})" for each in flawed),
        f"[Far](https://example.com/{'a' * 9000})",
        "> " * 60 + "Deep",
    ]
    response = desk.export(desk.write("\n\n".join(parts)), "pdf")
    assert pages(response)[0][0].split() == [
        *("Café", "a[U+10FFFD]", "é[U+1AC0]", "x[U+10FFFD]", "Far", "Deep", "1")
    ]
    assert [each.type for each in pypdfium2.PdfDocument(response.content)[0].get_objects()].count(3) == 3


def test_a_text_for_which_there_is_no_font_is_refused_and_not_drawn_as_boxes(desk):
    document = desk.write("\U0010fffd" * 30)
    response = desk.client.get(f"/api/v1/documents/{document}/export?format=pdf")
    assert "No font on the server has these characters: U+10FFFD" in response.json()["detail"]


def test_a_diagram_fetches_its_font_and_without_one_stays_as_its_source(desk, monkeypatch):
    def offline(font):
        asked.append(font.name)
        raise downloads.DownloadError("offline")

    asked = []
    monkeypatch.setattr(downloads, "fetch", offline)
    # Only the rarest of fonts have this Chinese character.
    document = desk.write("```mermaid\ngraph LR\n  \U0002a6d5\n```\n\n```mermaid\ngraph LR\n  a\n```")
    page = desk.export(document, "html").text
    assert "No font on the server has these characters: \U0002a6d5" in page
    assert (asked, page.count("<img")) == (["font-ttf-noto-cjk"], 1)
    monkeypatch.setattr(diagrams, "draw", Mock(side_effect=TooMuchMemory))
    assert desk.export(document, "html").text.count("too much memory") == 2


def test_a_picture_gets_the_fetched_chinese_font_with_a_glyph_fewer(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    (folder := typst.CJK_FONT.folder / "fonts").mkdir(parents=True)
    whole, shortened = (
        b"loca" + bytes(8) + (4 * places).to_bytes(4) + b"glyphs" for places in (65536, 65535)
    )
    (folder / "NotoSansCJKsc-VF.ttf").write_bytes(whole)
    assert typst.chinese_font_for_pictures() == {"NotoSansCJKsc-VF.ttf": shortened}


def test_nothing_runs_off_the_page_or_over_the_next_column(desk):
    head = "|".join(f"Measurement{each}" for each in "ABCDEFGHIJKL")
    document = desk.write(
        f"{'0f' * 80}\n\n```js\n{'a.b(1).' * 30}\n```\n\n$${'x+' * 80}1$$\n\n{head}\n{'-|' * 12}\n\n"
        f"- One\n  - Two\n\n    ![]({desk.image(picture(size=(900, 90)))})"
    )
    text = pypdfium2.PdfDocument(desk.export(document, "pdf").content)[0].get_textpage()
    letters = [(text.get_text_range(at, 1), text.get_charbox(at)) for at in range(text.count_chars())]
    boxes = [box for letter, box in letters if letter.strip()]
    assert all(left > 65 and right < 530 for left, _, right, _ in boxes)
    assert not [a for a, b in pairwise(boxes) if abs(a[1] - b[1]) < 3 and a[0] - 100 < b[0] < a[0]]
    file = docx.Document(BytesIO(desk.export(document, "docx").content))
    assert file.inline_shapes[0].width.inches == pytest.approx(6.3 - 1, abs=0.01)
    assert file.tables[0].cell(0, 0).paragraphs[0].style.name == "Small Table Heading"


def test_a_formula_that_the_page_draws_is_an_equation_in_word(desk):
    formulas = {
        r"\R^n": "Rn",
        r"{a \over b} x_{\rm max}": "abxmax",
        r"\textcolor{red}{a} \ket{0}": "a0",
        r"a \\ b \tag{*}": "ab(*)",
        r"\begin{dcases} 1 & \text{if $n$} \end{dcases}": "1ifn",
        r"\newcommand{\R}{r}\R": "r",
    }
    parts = unzipped(desk.export(desk.write("\n\n".join(f"$${each}$$" for each in formulas)), "docx"))
    equations = [re.sub(r"\s", "", each) for each in found(parts["word/document.xml"], "oMath")]
    assert equations == list(formulas.values())


@pytest.mark.parametrize("format", ["docx", "odt", "epub", "pdf", "html"])
def test_a_document_cannot_read_a_file_fetch_an_address_or_run_code(desk, tmp_path, format):
    (secret := tmp_path / "secret.txt").write_text("TOPSECRET")
    sum_of = "#(1111*3)"
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.png"
        code = f'"]) #read("{secret}") {sum_of} </w:t></text:p><script>go()</script> $title$'
        formulas = [
            rf"\input{{{secret}}}",
            rf'\text{{\textbackslash" {sum_of} \textbackslash"}}',
            r'\text{\textbackslash" std.eval(\textbackslash"1111*3\textbackslash") \textbackslash"}',
            rf"\phantom{{\text{{{sum_of}}}}}\Big(\text{{]{sum_of}}}",
        ]
        desk.write(
            f"# {code}\n\n{code}\n\n```{{=typst}}\n{sum_of}\n```\n\n`<w:br/>`{{=openxml}}\n\n"
            f'![a]({address}) ![b](<{secret}>) ![c](<{SAMPLES / "buoy.png"}>) <img src="{address}">\n\n'
            + "\n\n".join(f"${each}$" for each in formulas),
        )
        desk.client.patch(desk.path, {"name": code[:200]}, content_type="application/json")
        change(desk, author=f"![]({address}) {sum_of}")
        response = desk.export_all(format)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    if format == "pdf":
        text = "".join(pages(response)[0])
    elif format == "html":
        text = "".join(etree.HTML(response.text).find("body").itertext())
        assert "<script" not in response.text
    else:
        parts = unzipped(response)
        assert not any(name.endswith(".png") for name in parts)
        texts = (parts[name] for name in parts if name.endswith((".xml", ".xhtml")))
        text = "".join("".join(etree.fromstring(each).itertext()) for each in texts)
    assert ("TOPSECRET" in text, "3333" in text) == (False, False)
    assert all(
        each in re.sub(r"\s", "", text) for each in ("<script>go()</script>", "<w:br/>{=openxml}", sum_of)
    )


def test_word_files_take_the_projects_template_but_not_its_text(desk):
    template = docx.Document()
    template.add_paragraph("Old text")
    template.styles["Heading 1"].font.name = "Garamond"
    template.sections[0].header.paragraphs[0].text = "Harbour Press"
    template.sections[0].page_width = docx.shared.Inches(6)
    template.save(saved := BytesIO())
    for other in (picture(), zipped({"word/document.xml": "<a/>", "word/styles.xml": "<a/>"})):
        assert (
            "is not a Word document" in desk.upload("a.docx", other, route="word-template").json()["detail"]
        )
    taken = desk.upload("press.docx", saved.getvalue(), route="word-template")
    assert taken.json()["word_template_name"] == "press.docx"

    document = desk.write("# Dawn\n\nEarly.[^1]\n\n> Late.\n\n1. One\n\n[^1]: Note.")
    file = docx.Document(BytesIO(desk.export(document, "docx").content))
    assert [each.text for each in file.paragraphs] == ["Dawn", "Early.", "Late.", "One"]
    assert [each.style.name for each in file.paragraphs] == [
        "Heading 1",
        "First Paragraph",
        "Block Text",
        "Compact",
    ]
    assert file.paragraphs[0].style.font.name == "Garamond"
    assert (file.sections[0].header.paragraphs[0].text, file.sections[0].page_width.inches) == (
        "Harbour Press",
        6,
    )
    assert file.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']/@w:val") == ["15"]

    desk.client.delete(f"{desk.path}/word-template")
    assert desk.client.get(f"{desk.path}/export-settings").json()["word_template_name"] == ""
    assert "as a code" in change(desk, language="French").json()["detail"]


def test_markdown_comes_with_its_pictures_when_asked(desk):
    text = f"![A buoy]({desk.image()})"
    plain, pictured = desk.write("No picture.", "Plain"), desk.write(text)
    assert desk.export(pictured, "md").text == text
    assert desk.client.get(f"/api/v1/documents/{plain}/export?images=true").text == "No picture."
    for path, name in ((f"/api/v1/documents/{pictured}", "Essay.md"), (desk.path, "Harbour.md")):
        parts = unzipped(desk.client.get(f"{path}/export?images=true"))
        assert parts[re.search(r"!\[A buoy]\((.+)\)", parts[name].decode())[1]] == picture()


@pytest.mark.parametrize(
    "opening",
    ["Monday: rain again.\nThe roof leaked.", "Anna: The roof leaked.", "note: rain.\nThe roof leaked."],
)
def test_prose_between_two_rules_is_not_front_matter(desk, opening):
    assert "roof leaked" in desk.export(desk.write(f"---\n{opening}\n---\n\nIt cleared."), "html").text
