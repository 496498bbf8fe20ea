import re
import struct
from io import BytesIO
from unicodedata import normalize

import pytest

from cocreate.documents.files import zips
from cocreate.errors import Refusal
from tests.moving_in.exports import bring, send, zipped
from tests.teams.stock import PICTURE

ID = " 1a2b3c4d5e6f708192a3b4c5d6e7f809"


def unzip(project, files):
    return bring(
        project, files if isinstance(files, bytes) else zipped(files), "notes.zip", route="documents/import"
    )


def shown(project):
    """Each text, with PICTURE in place of an address that gives the picture."""

    def checked(found):
        assert project.api.get(found[1]).content == PICTURE
        return "PICTURE"

    return {name: re.sub(r"/api/v1(/images/[\w-]+)", checked, text) for name, text in project.texts().items()}


def test_an_obsidian_vault_arrives_in_order_with_its_pictures(project):
    code = "`![[buoy.png]]`\n\n```\n![](buoy.png)\n```\n[[Chapter 3]] ![](https://example.org/a.png)"
    answer = unzip(
        project,
        {
            "Vault/Chapter 10.md": "![[Buoy.PNG|300]] ![[my buoy (1).png|At sea]] ![[lost.png]] ![[Chapter 2]]",
            "Vault/Chapter 2.md": '![a](<attachments/my buoy (1).png> "T") ![](attachments/my%20buoy%20(1).png)\r\n',
            "Vault/Notes/Chapter 2.md": f'<img src="../attachments/buoy.png"> ![b][1]\n\n[1]: ../attachments/buoy.png\n{code}',
            "Vault/第十章.md": "十",
            "Vault/第二章.md": "第二章的正文，写的是海边的小镇。".encode("gbk"),
            "Vault/broken.md": b"\x00\x01\x02",
            "Vault/attachments/buoy.png": PICTURE,
            "Vault/attachments/my buoy (1).png": PICTURE,
            "Vault/attachments/unused.png": PICTURE,
            "Vault/paper.pdf": "x",
            "Vault/.obsidian/app.json": "{}",
            "Vault/.trash/Old.md": "x",
            "__MACOSX/Vault/._Chapter 2.md": "x",
        },
    )
    assert list(shown(project).items()) == [
        ("Chapter 2", '![a](PICTURE "T") ![](PICTURE)\n'),
        ("Chapter 10", "![](PICTURE) ![At sea](PICTURE) ![[lost.png]] [Chapter 2](Chapter%202.md)"),
        ("Chapter 2 2", f"![](PICTURE) ![b][1]\n\n[1]: PICTURE\n{code}"),
        ("第二章", "第二章的正文，写的是海边的小镇。"),
        ("第十章", "十"),
    ]
    assert answer["name"] == "Chapter 2" and [each["name"] for each in answer["documents"]] == list(
        project.texts()
    )
    causes = ["broken.md", "lost.png", "embeds “Chapter 2”", "unused.png", "paper.pdf"]
    assert all(cause in warning for cause, warning in zip(causes, answer["warnings"], strict=True))


def test_notions_zip_of_zips_loses_its_ids(project):
    part = {
        f"Book{ID}/Part one{ID}.md": "# Part one",
        f"Book{ID}/海.png": PICTURE,
        f"Book{ID}.md": f"![海.png](Book%20{ID[1:]}/%25E6%25B5%25B7.png)",
    }
    assert unzip(project, {"Export-Part-1.zip": zipped(part)})["warnings"] == []
    assert list(shown(project).items()) == [("Book", "![海.png](PICTURE)"), ("Part one", "# Part one")]


def test_links_between_notes_lead_to_their_documents(project):
    project.add_document("Tides (old)")
    same = "`[[Ebb]]` [[Lost]] [[#Top]] [[1]](https://example.org/Ebb.md) [a](https://example.org/Ebb.md) [b](a.pdf)"
    files = {
        "A/Index.md": "[[Tides (old)]] [[Ebb#Low water|the ebb]] | [[B/Ebb#Low\\|x]] [[ebb#Low]] [[海 港#^b1]]",
        "A/Notion.md": f'[**Part**](../B/Part%20one%20{ID[1:]}.md "T") [![](a.png)](<Tides (old).md>)\n\n[1]: Index.md',
        "A/Same.md": same,
        "A/Tides (old).md": "",
        "A/a.png": PICTURE,
        "B/Ebb.md": "",
        f"B/Part one{ID}.md": "",
        "B/海 港.md": "",
    }
    assert unzip(project, files)["warnings"] == []
    texts, tides = shown(project), "Tides%20%28old%29%202.md"
    assert (
        texts["Index"]
        == f"[Tides (old)]({tides}) [the ebb](Ebb.md) | [x](Ebb.md) [ebb > Low](Ebb.md) [海 港](海%20港.md)"
    )
    assert texts["Notion"] == f'[**Part**](Part%20one.md "T") [![](PICTURE)]({tides})\n\n[1]: Index.md'
    assert texts["Same"] == same and "Tides (old) 2" in texts


def test_our_own_export_comes_back_as_it_was(project):
    url = project.api.post(f"{project.path}/images", files={"file": ("a.png", PICTURE)}).json()["url"]
    project.add_document("Zebra", f"![A buoy]({url})")
    project.add_document("count.py", "print('![](a.png)')", kind="code", language="python")
    project.add_document("Apple")
    other = project.api.project("Other")
    assert unzip(other, project.api.get(f"{project.path}/export?format=zip").content)["warnings"] == []
    assert list(shown(other).items()) == list(shown(project).items()) and url not in other.texts()["Zebra"]
    assert other.documents()["count.py"]["language"] == "python"


@pytest.mark.parametrize(
    ("name", "raw"),
    [
        ("第一章/海.md", "第一章/海.md".encode("gbk")),
        ("小说/喆的筆記.md", "小说\\喆的筆記.md".encode("gbk")),
        ("Café.md", normalize("NFD", "Café.md").encode()),
        ("Résumé für Jürgen.md", "Résumé für Jürgen.md".encode("cp850")),
    ],
)
def test_names_from_windows_and_macos_are_read(name, raw):
    file = BytesIO(zipped({"n" * len(raw): "x"}).replace(b"n" * len(raw), raw))
    with zips.unzipping(file, "a.zip") as members:
        assert [each.path for each in members] == [name]


def test_bombs_and_paths_that_climb_are_refused(project):
    def stating(size):
        return zipped({"a.md": "x" * 54321}).replace(struct.pack("<I", 54321), struct.pack("<I", size))

    for data, cause in [
        (stating(2**30), "would unpack to more than"),
        (zipped({"part.zip": stating(2**30)}), "would unpack to more than"),
        (stating(10), "is damaged"),
        (zipped({"a.md": "x", "../../b.md": "x"}), "leads out of its folder"),
        (zipped({"a.md": "x", "C:\\b.md": "x"}), "leads out of its folder"),
        (zipped({f"{number}.md": "" for number in range(2001)}), "more than 2000 documents"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.md": "x"})})}), "holds no Markdown"),
        (zipped({"conversations.json": "[]"}), "Import conversations"),
        (b"Not a zip", "damaged zip"),
    ]:
        response = send(project, data, "a.zip", route="documents/import")
        assert response.is_client_error and cause in response.json()["detail"], (cause, response.text)
    assert not project.texts()


def test_a_list_of_files_is_not_read_past_a_length(monkeypatch):
    monkeypatch.setattr(zips, "LARGEST_LIST", 1000)
    file = BytesIO(zipped({f"{number}.md": "" for number in range(50)}))
    with pytest.raises(Refusal, match="too many files"), zips.unzipping(file, "a.zip"):
        pass
