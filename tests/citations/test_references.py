"""A project's references, from files, sources and attachments, and by hand."""

import json

import pytest

from agents.research.pages import Page
from agents.research.sources import keep_sources
from cocreate.documents.citations.references import references_by_key
from cocreate.projects.models import Project
from tests.citations.conftest import SAMPLES, import_sample, references, send

ARTICLE = {
    "type": "article-journal",
    "title": "Tides and the Moon",
    "container-title": "Coastal Letters",
    "author": [{"family": "Doe", "given": "Jane"}, {"family": "Müller", "given": "Jörg"}],
    **{"volume": "3", "issue": "2", "page": "10-20", "DOI": "10.1000/tides"},
}
BOOK = {
    "type": "book",
    "title": "潮汐学",
    "author": [{"literal": "张三"}, {"literal": "李四"}],
    **{"publisher": "海洋出版社", "publisher-place": "北京", "issued": {"date-parts": [[2019]]}},
}


def test_each_programs_file_gives_the_same_works_and_none_makes_twins(project):
    first, *others = ["zotero.bib", *(each.name for each in sorted(SAMPLES.iterdir()))]
    assert import_sample(project, first)["added"] == ["doe_tides_2020", "zhang_2019"]
    for name in others:
        assert import_sample(project, name)["added"] == [], name
        article, book = references(project).values()
        assert article["work"].items() >= ARTICLE.items() and book["work"] == BOOK, name
        assert (article["label"], book["label"]) == ("Doe & Müller 2020", "张三 & 李四 2019")
        assert "Users" not in json.dumps(article)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_file_as_windows_saves_it_gets_keys_from_author_and_year(project, encoding):
    text = (SAMPLES / "endnote.ris").read_text("utf-8").replace("\n", "\r\n")
    assert send(project, text.encode(encoding)).json()["added"] == ["doe2020", "张三2019"]
    assert references(project)["张三2019"]["work"] == BOOK


def test_bibtex_without_keys_or_with_a_bare_percent_sign_is_read(project):
    text = "@article{\nauthor = {张三,李四 and 欧阳,明月},\ntitle = {增长5%的原因},\nyear = {2020},\n}\n@misc{a b,\nyear = 1}"
    result = send(project, text).json()
    assert result["warnings"] == ["1 entry has no title, and was left out."]
    work = references(project)["张三2020"]["work"]
    assert (work["title"], [each["literal"] for each in work["author"]]) == (
        "增长5%的原因",
        ["张三", "李四", "欧阳明月"],
    )


def test_a_list_that_was_copied_from_a_chat_is_read(project):
    send(project, '```json\n[{"id": "a", "title": "A", "volume": 3.0}]\n```')
    send(project, "```bibtex\n@book{b, title={B}, author={Doe, Jo\xa0and\xa0Roe, Al}}\n```")
    a, b = references(project).values()
    assert (a["work"]["volume"], b["label"]) == ("3", "Doe & Roe")


def test_a_correction_outlasts_importing_again_and_the_key_stays(project):
    import_sample(project, "endnote.ris")
    path = f"/references/{references(project)['张三2019']['id']}"
    project.api.ok(
        "PATCH", path, title="Tides", author="Jan van Dam\n{Sea Board}", issued="2021-03", publisher=""
    )
    result = import_sample(project, "endnote.ris")
    assert (result["added"], result["updated"], result["unchanged"]) == ([], [], ["doe2020", "张三2019"])
    corrected = references(project)["张三2019"]
    assert corrected["label"] == "Dam & Sea Board 2021" and "publisher" not in corrected["work"]
    project.api.ok("DELETE", path)
    assert list(references(project)) == ["doe2020"]


def test_another_work_under_a_key_that_is_taken_gets_its_own_and_says_so(project):
    project.api.ok("POST", f"{project.path}/references", title="Bread", author="Doe, Jo", issued=2020)
    other = json.dumps(
        {"id": "doe2020", "title": "Butter", "author": {"odd": 1}, "issued": {"date-parts": [[]]}}
    )
    assert send(project, other).json()["warnings"] == [
        "Cite “Butter” as [@doe2020b], and not as the file's doe2020."
    ]
    assert send(project, other).json()["unchanged"] == ["doe2020b"]
    for key, status in (("doe2020", 409), ("two words", 422)):
        assert (
            project.api.post(f"{project.path}/references", json={"title": "A", "key": key}).status_code
            == status
        )


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("@book{a,\ntitle={A}\nyear=1}", "line 3"),
        ('[{"title": }]', "line 1 column 12"),
        ("Dear Jo,", "has no references"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(project, text, reason):
    response = send(project, text)
    assert response.status_code == 422 and reason in response.json()["detail"]


def test_sources_and_shared_attachments_can_be_cited_and_private_ones_stay_unknown(project):
    row = Project.objects.get(pk=project.id)
    pages = [
        Page(f"https://example.org/{name}", name, "Text", "Jo Roe", "2021-02-03") for name in ("One", "Two")
    ]
    one, two = keep_sources(row, pages)
    keep_sources(row, pages)
    report = project.attach("Annual report.txt", "Figures")
    conversation = project.api.ok("POST", f"{project.path}/conversations", mode="assistant")
    diary = project.attach("Diary.txt", "Secret", conversation_id=conversation["id"])
    found = references_by_key(row, ["roe2021", "roe2021b", "annual", "diary"])
    assert set(found) == set(references(project)) == {"roe2021", "roe2021b", "annual"}
    assert (found["roe2021b"].source, found["annual"].attachment.text) == (two, "Figures")
    project.api.ok("POST", f"/attachments/{diary['id']}/share")
    project.add_document("Essay", "As shown [@roe2021].")
    for path in (f"/sources/{one.pk}", f"/sources/{two.pk}", f"/attachments/{report['id']}"):
        project.api.ok("DELETE", path)
    assert set(references(project)) == {"roe2021", "diary"}


def test_a_cited_file_that_is_attached_again_keeps_its_key(project):
    first = project.attach("Report.txt", "Old")
    project.add_document("Essay", "As shown [@report].")
    project.api.ok("DELETE", f"/attachments/{first['id']}")
    second = project.attach("Report.txt", "New")
    assert {key: each["attachment_id"] for key, each in references(project).items()} == {
        "report": second["id"]
    }
