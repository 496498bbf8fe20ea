"""Citations, bibliographies and diagrams in exported files."""

import io
from pathlib import Path
from zipfile import ZipFile

import docx
import pypdfium2
import pytest
from bs4 import BeautifulSoup
from PIL import Image

from cocreate.documents.citations import styles
from tests.citations.conftest import import_sample, references, send

TEXT = "# Tides\n\nThey rise [@doe2020, p. 12] and fall [@张三2019]. Ask [@nobody].\n"
DIAGRAMS = "\n```mermaid\nflowchart LR\n  A[涨潮] --> B\n```\n\n```mermaid\nflowchart LR\n  A --> [\n```\n"
STYLES = {
    "apa": (
        "rise (Doe & Müller, 2020, p. 12) and",
        "References",
        "Doe, J., & Müller, J. (2020). Tides and the Moon.",
    ),
    "chicago": (
        "rise (Doe and Müller 2020, 12) and",
        "References",
        "Doe, Jane, and Jörg Müller. 2020. “Tides",
    ),
    "chicago-notes": (
        "rise1 and fall.2 Ask",
        "Bibliography",
        "Doe, Jane, and Jörg Müller. “Tides and the Moon.”",
    ),
    "mla": ("rise (Doe and Müller 12) and", "Works Cited", "Coastal Letters, vol. 3, no. 2, 2020, pp. 10–20"),
    "gb-t-7714": (
        "rise[1]12 and fall[2].",
        "References",
        "[2] 张三, 李四. 潮汐学[M]. 北京: 海洋出版社, 2019.",
    ),
    "gb-t-7714-author-date": ("(张三 等, 2019)", "References", "张三, 李四, 2019. 潮汐学[M]."),
}


@pytest.fixture
def essay(project):
    import_sample(project, "endnote.ris")
    return project.add_document("Essay", TEXT)


def export(project, document, format):
    return project.api.get(f"/documents/{document['id']}/export?format={format}").raise_for_status().content


def words_of(markup):
    return " ".join(BeautifulSoup(markup, "html.parser").text.split())


# Each takes pandoc up to a second, to read the style.
@pytest.mark.parametrize(
    "style",
    [each if each in ("mla", "gb-t-7714") else pytest.param(each, marks=pytest.mark.slow) for each in STYLES],
)
def test_citations_and_the_bibliography_are_set_in_the_chosen_style(project, essay, style):
    project.api.ok("PUT", f"{project.path}/citation-style", name=style)
    text = words_of(export(project, essay, "html"))
    for expected in (*STYLES[style], "Ask [@nobody]."):
        assert expected in text


@pytest.mark.parametrize(
    "format",
    ["docx", *(pytest.param(each, marks=pytest.mark.slow) for each in ("odt", "epub", "pdf", "html"))],
)
def test_each_format_has_the_bibliography_and_the_diagrams(project, essay, format):
    project.api.ok("PUT", f"{project.path}/citation-style", name="mla")
    project.save(essay, TEXT + DIAGRAMS)
    data = export(project, essay, format)
    if format == "pdf":
        page = pypdfium2.PdfDocument(data)[0]
        text, pictures = (
            page.get_textpage().get_text_bounded(),
            [each for each in page.get_objects() if each.type == 3],
        )
    elif format == "html":
        text, pictures = words_of(data), BeautifulSoup(data, "html.parser")("img")
    else:
        parts = {name: ZipFile(io.BytesIO(data)).read(name) for name in ZipFile(io.BytesIO(data)).namelist()}
        text = words_of(
            "".join(part.decode().partition("?>")[2] for name, part in parts.items() if name.endswith("ml"))
        )
        pictures = [part for name, part in parts.items() if name.endswith(".png") and "humbnail" not in name]
        assert Image.open(io.BytesIO(pictures[0])).width > 600
    assert len(pictures) == 1 and "涨潮" not in text
    for expected in ("(Doe and Müller 12)", "Works Cited", "潮汐学", "A --> [", "Unterminated node label"):
        assert expected in text


def test_references_that_change_while_an_editor_has_the_file_are_not_the_editors_changes(project, essay):
    project.api.ok("PUT", f"{project.path}/citation-style", name="mla")
    file = docx.Document(io.BytesIO(export(project, essay, "docx")))
    for run in file.paragraphs[1].runs:
        run.text = run.text.replace("fall", "ebb")
    file.save(edited := io.BytesIO())
    project.api.ok("PUT", f"{project.path}/citation-style", name="gb-t-7714")
    project.api.ok("PATCH", f"/references/{references(project)['doe2020']['id']}", author="Roe, Jo")
    project.api.ok("POST", f"{project.path}/references", key="nobody", title="Found")
    project.api.post(f"/documents/{essay['id']}/import", files={"file": ("a.docx", edited.getvalue())})
    page = project.page(essay)
    assert [(each["old"], each["new"]) for each in page["suggestions"]] == [("fall", "ebb")]
    assert not page["comments"]


def test_an_uploaded_style_is_used_under_the_writers_own_heading(project, essay):
    csl = Path(styles.__file__).with_name("csl").joinpath("gb-t-7714.csl").read_text("utf-8")
    assert project.api.put(f"{project.path}/citation-style", json={"name": "uploaded"}).status_code == 422
    chosen = send(
        project,
        csl.replace('prefix="[" suffix="]"', 'prefix="«" suffix="»"').encode("utf-16"),
        "a.csl",
        "citation-style",
    )
    assert chosen.json()["name"] == "uploaded" and "GB/T 7714" in chosen.json()["uploaded_title"]
    many = {
        "title": "Odd",
        "author": "A, B; C, D; E, F; G, H",
        "type": "no such",
        "URL": "javascript:a()",
        "issued": "soon",
    }
    project.api.ok("POST", f"{project.path}/references", key="odd", **many)
    project.save(essay, "See [@odd, ch. 2].\n\n## Read on")
    page = export(project, essay, "html")
    assert "«1, ch. 2»" in words_of(page)
    assert "Read on «1» A B, C D, E F, et al. Odd" in words_of(page) and b'href="javascript' not in page


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (
            "<info><link rel='independent-parent' href='http://127.0.0.1:1/apa'/></info>",
            "only points to another style",
        ),
        ("<info/><citation/>", "is not a citation style"),
        ("<info>", "is not a citation style"),
    ],
)
def test_a_style_that_would_fail_is_refused(project, content, reason):
    csl = f"<style xmlns='http://purl.org/net/xbiblio/csl' version='1.0' class='in-text'>{content}</style>"
    assert reason in send(project, csl, "a.csl", "citation-style").json()["detail"]
    assert project.api.ok("GET", f"{project.path}/citation-style")["name"] == "apa"
