import base64
import re
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pypdfium2
import pytest

from cocreate.documents.models import Document, Image
from tests.files.conftest import converted, picture, sample
from tests.files.word_files import p, word_file, zipped

ENGLISH = "# Café notes\n\nShe said “déjà vu” — and the naïve señor agreed.\n"
SIMPLIFIED = "# 初稿𠮷\n\n潮水在天亮之前就涨上来了，码头上没有一个人睡着。\n"
TRADITIONAL = "# 初稿\n\n潮水在天亮之前就漲上來了，碼頭上沒有一個人睡著。\n"
OPENING = (
    "The tide came in **before dawn**, and the boats *rose with it*. Nobody on the quay had slept, because the "
    "storm had been promised for a week and had still not come. See the [tide table](https://example.com/tides)"
)
CHINESE = (
    "潮水在天亮之前就涨上来了，码头上没有一个人睡着，因为大家等了整整一个星期的那场风暴直到现在还是没有来。"
)


def swollen_docx():
    output = BytesIO(sample("pandoc.docx"))
    with ZipFile(output, "a", ZIP_DEFLATED) as archive:
        archive.writestr("word/media/padding.bin", bytes(17 * 1024 * 1024))
    return output.getvalue()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SIMPLIFIED, "utf-8"),
        (SIMPLIFIED, "utf-8-sig"),
        (SIMPLIFIED, "utf-16"),
        (SIMPLIFIED, "gb18030"),
        (TRADITIONAL, "big5"),
        (ENGLISH, "cp1252"),
    ],
    ids=range(6),
)
@pytest.mark.parametrize(("name", "line_end"), [("a.md", "\n"), ("a.TXT", "\r\n"), ("a.Markdown", "\r")])
def test_any_usual_encoding_line_end_or_extension_gives_the_same_text(text, encoding, name, line_end):
    assert converted(name, text.replace("\n", line_end).encode(encoding)) == text


@pytest.mark.parametrize("name", ["a.md", "a.TXT", "a.Markdown"])
def test_each_extension_of_prose_gives_the_same_document(desk, name):
    document = desk.imported(name, SIMPLIFIED.encode("gb18030"))
    assert (document["name"], document["kind"], document["text"]) == ("a", "markdown", SIMPLIFIED)


def test_markdown_comes_back_with_the_same_bytes(desk):
    data = "---\ntitle: x\n---\n<kbd>K</kbd>  \n\n|a|b|\n|-|-|\n* 一\n\t+ two\n\n\nno last line end".encode()
    assert desk.export(desk.imported("a.md", data)["id"], "md").content == data


@pytest.mark.parametrize("name", ["pandoc.docx", "libreoffice.docx", "pandoc.html", "libreoffice.html"])
def test_files_from_other_programs_keep_their_structure_and_images(desk, name):
    text = desk.imported(name, sample(name))["text"]
    assert text.startswith(f"# The harbour\n\n{OPENING}")
    for part in (
        "\n\n## What to bring\n\n- A lamp\n- Rope\n  - Ten metres\n  - Tarred\n\n1. Wake the crew\n2. Cast off\n",
        "\n\n> The sea keeps no promises.\n\n| Boat | Crew |\n| --- | --- |\n| Heron | 4 |\n| 海燕 | 6 |\n\n```",
        "\ndef depth(tide):\n    return tide * 2\n```\n",
        f"\n\n## 港口的清晨\n\n**注意：** {CHINESE}\n",
        "Counted from the lighthouse.\n",
    ):
        assert part in text
    [address] = re.findall(r"!\[.*?\]\((.+?)\)", text)
    assert desk.client.get(address).getvalue().startswith(b"\x89PNG")


def test_scripts_do_not_count_as_nesting_and_a_mention_of_one_starts_none():
    script = f"<script>{'if(a<b&&c>d)e();' * 1500}</script>"
    html = f'<!-- <script> --><p title="<script>">One.</p>{script}<p>Two.</p>'
    assert converted("a.html", html.encode()) == "One.\n\nTwo.\n"


def test_a_pdfs_wrapped_lines_become_paragraphs():
    paragraphs = converted("a.pdf", sample("libreoffice.pdf")).split("\n\n")
    assert paragraphs[0] == "The harbour"
    assert "had slept, because the storm" in paragraphs[1]
    assert {"What to bring", "- A lamp", "2. Cast off", "港口的清晨", f"注意： {CHINESE}"} <= set(paragraphs)


def test_a_scanned_page_among_others_is_marked():
    output = BytesIO()
    with (
        pypdfium2.PdfDocument(sample("libreoffice.pdf")) as pdf,
        pypdfium2.PdfDocument(picture("PDF")) as scan,
    ):
        pdf.import_pages(scan)
        pdf.save(output)
    assert converted("a.pdf", output.getvalue()).endswith("\\[Page 2 has no text\\]\n")


@pytest.mark.parametrize(
    ("file", "fields", "name", "language"),
    [
        ("main.PY", {}, "main.py", "python"),
        ("view.tsx", {}, "view.tsx", "typescript"),
        ("main.go", {}, "main.go", "other"),
        ("index.html", {"kind": "code"}, "index.html", "html"),
    ],
)
def test_source_files_become_code_documents_and_export_under_their_own_name(
    desk, file, fields, name, language
):
    document = desk.imported(file, b"<p>\tx</p>\r\n", **fields)
    assert [document[key] for key in ("name", "kind", "language", "text")] == [
        name,
        "code",
        language,
        "<p>\tx</p>\n",
    ]
    assert desk.export(document["id"], "md")["Content-Disposition"] == f'attachment; filename="{name}"'


def test_names_come_from_the_file_and_are_made_unique(desk):
    files = ["第一章.md", "第一章.txt", "Draft 1.2", " .md", "x" * 250 + ".md"]
    names = [desk.imported(name, b"Words")["name"] for name in files]
    assert names == ["第一章", "第一章 2", "Draft 1.2", "Untitled", "x" * 180]


EMBEDDED = f'<img src="data:image/png;base64,{base64.b64encode(picture()).decode()}">'
REFUSED = {
    "scan.pdf": (lambda: picture("PDF"), "may be a scan"),
    "locked.pdf": (lambda: sample("locked.pdf"), "password"),
    "cut.pdf": (lambda: sample("libreoffice.pdf")[:900], "damaged"),
    "old.doc": (lambda: sample("libreoffice.doc"), "old .doc"),
    "renamed.docx": (lambda: sample("libreoffice.doc"), "old .doc"),
    "locked.docx": (lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
    "cut.docx": (lambda: sample("pandoc.docx")[:5000], "damaged"),
    "swollen.docx": (swollen_docx, "16 MB when unpacked"),
    "letter.pages": (lambda: b"PK", "Save it as .docx"),
    "letter.rtf": (lambda: b"Dear", "damaged"),
    "locked.odt": (lambda: zipped({"META-INF/manifest.xml": "<encryption-data/>"}), "password"),
    "open.tex": (lambda: rb"\begin{itemize}\item One", "could not be read"),
    "long.docx": (lambda: word_file(p("word " * 1_600_001)), "the limit is 8000000"),
    "empty.md": (lambda: b"", "empty"),
    "blank.html": (lambda: b"<title>Only a title</title>", "empty"),
    "photo.txt": (picture, "not text"),
    "cut.txt": (lambda: "初稿".encode("utf-16")[:-1], "not text"),
    "huge.txt": (lambda: b"a" * (16 * 1024 * 1024 + 1), "larger than 16 MB"),
    "long.tex": (lambda: b"a" * 2_000_001, "the limit is 2000000"),
    "no-chapters.html": (lambda: (EMBEDDED + "a" * 2_000_001).encode(), "the limit is 2000000"),
    "deep.html": (lambda: b"<div>" * 1500 + b"Words", "nested too deeply"),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name == "no-chapters.html")) for name in REFUSED]
)
def test_a_file_that_cannot_be_imported_is_named_with_the_cause_and_leaves_nothing(desk, media, name):
    data, cause = REFUSED[name]
    response = desk.upload(name, data())
    assert response.status_code == (413 if "16 MB" in cause else 422)
    assert f"“{name}”" in response.json()["detail"]
    assert cause in response.json()["detail"]
    assert (Document.objects.count(), Image.objects.count(), media()) == (0, 0, [])


def test_a_repeated_image_is_stored_once_and_an_unreadable_one_is_marked(desk, media):
    html = f'{EMBEDDED}{EMBEDDED}<img src="data:image/svg+xml,%3Csvg/%3E">'
    text = desk.imported("a.html", html.encode())["text"]
    assert (text.count("![](/api/v1/images/"), len(media())) == (2, 1)
    assert "An image that could not be imported" in text
