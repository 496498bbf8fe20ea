import base64
import re
from io import BytesIO
from urllib.parse import quote
from zipfile import ZipFile

import docx
import PIL.Image
import pytest
from bs4 import BeautifulSoup

from cocreate.web.template_tags import markdown
from tests.files.conftest import SAMPLES, Desk, picture

ESSAY = """# The harbour

The tide came **before *dawn***, ~~late~~. See [the table](https://example.com/tides) or `tides`.

## 清晨

**注意：**这是

- Lamp
  1. Oil
  2. Wick
- Rope

> No promises.

| Boat | Crew |
| --- | --- |
| 海燕 | 6 |

```
def depth():
    return 2
```

![A buoy](%s)
"""


def page_of(response):
    return BeautifulSoup(response.text, "lxml")


def word_file(response):
    return docx.Document(BytesIO(response.content))


@pytest.fixture
def essay(desk):
    return desk.write(ESSAY % desk.image())


def test_a_docx_imports_as_the_text_that_it_was_made_from(desk, essay):
    text = desk.imported("again.docx", desk.export(essay, "docx").content)["text"]
    assert re.sub(r"/api/v1/images/[\w-]+", "%s", text) == ESSAY


def test_each_numbered_list_in_a_docx_counts_from_its_own_start(desk):
    file = word_file(desk.export(desk.write("1. a\n\nText\n\n7. b"), "docx"))
    numbering = file.part.numbering_part.element
    uses = [numbering.num_having_numId(int(each)) for each in file.element.xpath("//w:numId/@w:val")]
    path = "w:abstractNum[@w:abstractNumId=%d]/w:lvl[1]/w:start/@w:val"
    assert [numbering.xpath(path % use.abstractNumId.val) for use in uses] == [["1"], ["7"]]


@pytest.mark.parametrize("mark", ["  ", "> "], ids=["list", "quotation"])
def test_text_that_is_nested_very_deep_is_exported_whole(desk, mark):
    words = [f"level{depth}." for depth in range(120)]
    lines = (f"{mark * depth}- {word}" for depth, word in enumerate(words))
    text = "\n".join(lines) + "\n\nThe end."
    document = desk.write(text)
    paragraphs = word_file(desk.export(document, "docx")).paragraphs
    pages = [page_of(desk.export(document, format)).text for format in ("html", "rich")]
    for shown in ("\n".join(each.text for each in paragraphs), markdown(text), *pages):
        assert re.findall(r"level\d+\.|The end", shown) == [*words, "The end"]
    assert all((each.paragraph_format.left_indent or 0) <= docx.shared.Inches(3) for each in paragraphs)


def test_pictures_in_a_docx_fit_the_page_and_stand_upright(desk):
    turned = PIL.Image.Exif()
    turned[274] = 6
    images = [picture("WEBP", (3000, 1500)), picture("JPEG", (40, 20), exif=turned), picture("GIF")]
    file = word_file(desk.export(desk.write("".join(f"![]({desk.image(each)})" for each in images)), "docx"))
    assert [(round(shape.width.mm), round(shape.height.mm)) for shape in file.inline_shapes] == [
        (160, 80),
        (5, 11),
        (8, 5),
    ]


@pytest.mark.parametrize(
    "text", ["", "#\n\n-\n\n>\n\n[]()\n\n|a|\n|-|\n\n|b|\n|-|\n\n---", "a\x0b\x1b\uffff", "- " * 12 + "a"]
)
def test_odd_documents_export(desk, text):
    document = desk.write(text)
    for format in ("docx", "html", "md"):
        desk.export(document, format)
        assert desk.export_all(format).status_code == 200


def test_html_needs_no_other_file_and_print_shows_the_same_page_in_a_frame(desk, essay):
    download, printed = desk.export(essay, "html"), desk.export(essay, "print")
    page = page_of(download)
    assert page.img["src"] == f"data:image/png;base64,{base64.b64encode(picture()).decode()}"
    assert (page.title.text, page.td.text, page.select("strong")[-1].text) == ("Essay", "海燕", "注意：")
    assert "@media print" in page.style.text
    assert printed.content == download.content
    assert download["Content-Disposition"] == 'attachment; filename="Essay.html"'
    assert (printed["Content-Disposition"].split(";")[0], printed["X-Frame-Options"]) == (
        "inline",
        "SAMEORIGIN",
    )
    assert printed["Content-Security-Policy"].startswith("default-src 'none'")


def test_rich_text_has_inline_styles_only(desk, essay):
    response = desk.export(essay, "rich")
    page = page_of(response)
    assert response.text.startswith("<section style=")
    assert not page("style")
    assert all(tag.get("style") for tag in page(["h1", "p", "td", "pre", "blockquote", "a", "img"]))
    assert page.img["src"].startswith("data:image/png")


def test_front_matter_is_left_out_and_line_breaks_are_kept(desk):
    page = page_of(desk.export(desk.write("---\ntitle: Secret\n---\nOne\nTwo"), "html"))
    assert str(page.section) == "<section><p>One<br/>\nTwo</p>\n</section>"


def test_only_the_projects_own_images_are_embedded_and_raw_html_is_text(desk):
    local, other = SAMPLES / "buoy.png", Desk(desk.client, "Other").image()
    document = desk.write(
        f"![a]({other}) ![b](<{local}>) ![c]({local.as_uri()}) ![d](https://example.com/d.png) [e](<{local}>)\n\n"
        '[f](javascript:go()) <img src=x onerror="go()">\n\n<script>go()</script>',
        name="</title><script>go()</script>",
    )
    for response in (desk.export(document, "html"), desk.export(document, "rich"), desk.export_all("print")):
        page = page_of(response)
        assert not page(["img", "script"])
        assert [a["href"] for a in page.select("p a")] == ["https://example.com/d.png"]
    file = word_file(desk.export(document, "docx"))
    assert [link.target_ref for link in file.part.rels.values() if link.is_external] == [
        "https://example.com/d.png"
    ]
    assert not file.inline_shapes
    assert len(ZipFile(BytesIO(desk.export_all("zip").content)).namelist()) == 1


def test_an_export_that_would_embed_too_much_is_refused(desk):
    address = desk.image(picture() + bytes(8 * 1024 * 1024))
    desk.write(f"![]({address})" * 17)
    assert "Export it as a zip" in desk.export_all("html").json()["detail"]


@pytest.mark.parametrize(
    ("name", "fields", "header"),
    [
        ("第一章", {}, f"filename*=utf-8''{quote('第一章')}.md"),
        ('../a/b: "c"?', {}, 'filename="_a_b_ _c__.md"'),
        ("CON", {}, 'filename="CON_.md"'),
        ("notes.md", {}, 'filename="notes.md"'),
        ("Sorter", {"kind": "code", "language": "rust"}, 'filename="Sorter.rs"'),
    ],
)
def test_file_names_are_safe(desk, name, fields, header):
    assert (
        desk.export(desk.write("x", name, **fields), "md")["Content-Disposition"] == f"attachment; {header}"
    )


@pytest.fixture
def chosen(desk):
    first = desk.write("# Dawn\n\n## Notes\n\nEarly.", "One")
    desk.write("Not chosen.", "Two")
    return desk.write("## Notes\n\n```\nleft open", "第三章"), first


def test_chosen_documents_become_one_markdown_file_in_the_order_given(desk, chosen):
    assert desk.export_all("md", *chosen).text == (
        "**Harbour**\n\nContents\n\n- [第三章](#第三章)\n  - [Notes](#notes)\n- [Dawn](#dawn)\n  - [Notes](#notes-1)\n\n"
        "# 第三章\n\n## Notes\n\n```\nleft open\n```\n\n# Dawn\n\n## Notes\n\nEarly.\n"
    )


def test_the_contents_lead_to_the_headings(desk, chosen):
    headings = ["第三章", "Notes", "Dawn", "Notes"]
    page = page_of(desk.export_all("html", *chosen))
    assert [page.find(id=link["href"][1:]).text for link in page.nav("a")] == headings
    body = word_file(desk.export_all("docx", *chosen)).element
    path = "//w:p[w:bookmarkStart/@w:name='%s']"
    assert [body.xpath(path % anchor)[0].text for anchor in body.xpath("//w:hyperlink/@w:anchor")] == headings


def test_a_project_exports_all_but_its_bin_and_never_another_projects_document(desk, chosen):
    desk.client.delete(f"/api/v1/documents/{chosen[0]}")
    assert re.findall("^# (.+)", desk.export_all("md").text, re.MULTILINE) == ["Dawn", "Two"]
    other = Desk(desk.client, "Other")
    assert other.export_all("md", chosen[1]).status_code == 404
    assert "no documents" in other.export_all("zip").json()["detail"]


def test_a_zip_has_unique_safe_names_and_links_to_its_images(desk):
    desk.write(f"![A buoy]({desk.image()})", "a/b")
    desk.write("Second", "A:b")
    desk.write("print()", "脚本", kind="code", language="python")
    archive = ZipFile(BytesIO(desk.export_all("zip").content))
    link = archive.read("a_b.md").decode().removeprefix("![A buoy](").removesuffix(")")
    assert archive.namelist() == ["a_b.md", "A_b 2.md", "脚本.py", link]
    assert (archive.read(link), archive.read("脚本.py")) == (picture(), b"print()")
