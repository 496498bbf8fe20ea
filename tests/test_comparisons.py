"""A version as the studio shows it: formatted, with its changes."""

import pytest
from bs4 import BeautifulSoup
from django.test import Client

from tests.scripted_model import says

IMAGE = "/api/v1/images/0a"
TABLE = "| a | b |\n|---|---|\n| 1 | 2 |\n"


@pytest.fixture
def compared(project, writer):
    (client := Client()).force_login(writer)

    def compare(old, new, **fields):
        document = project.add_document(f"Doc {len(project.documents())}", old, **fields)
        project.save(document, new)
        page = client.get(f"/versions/{project.versions(document)[0]['id']}").text
        return BeautifulSoup(page, "html.parser").select_one(".diff")

    return compare


def texts(page, selector):
    return [each.text for each in page.select(selector)]


def test_each_kind_of_change_shows_in_the_formatted_text(compared):
    for old, new, expected in [
        ("# Rye\n\nA **red** fox.", "# Rye\n\nA **grey** fox.", {"h1": ["Rye"], "ins strong": ["grey"]}),
        ("A red fox.", "A *red* fox.", {"del": ["red"], "ins em": ["red"], "del em": []}),
        ("**注意：**这是猫。", "**注意：**这是狗。", {"strong": ["注意："], "del": ["猫"], "ins": ["狗"]}),
        ("See [it](/a).", "See [it](/b).", {"del": ["it /a"], "ins": ["it /b"]}),
        ("[it][1]\n\n[1]: /a", "[it][1]\n\n[1]: /b", {"del": ["it /a"], "ins": ["it /b"]}),
        ("---\nday: 1\n---\nRye", "---\nday: 2\n---\nRye", {"pre ins": ["2"], "hr, h2": [], "p": ["Rye"]}),
        ("Rye", "## Rye", {"p del": ["Rye"], "h2 ins": ["Rye"]}),
        ("- one\n- two cats", "- new\n- one\n- two rats", {"li ins": ["new", "rats"], "li del": ["cats"]}),
        ("One. Two.", "One.\nTwo.", {"ins": ["¶\n"]}),
        (TABLE, TABLE.replace("2", "x<br>y \\| z"), {"td": ["1", "2x\ny | z"], "td del": ["2"]}),
        (TABLE, TABLE + "| | |", {"tr[data-change=added]": [""], "del": []}),
        (TABLE, TABLE.replace("-|\n", ":|\n"), {"[data-change=format]": ["b", "2"]}),
        ("```\na = 1\n```", "```\na = 2\n```", {"pre del": ["1"], "pre ins": ["2"]}),
        ("A", f"A ![]({IMAGE})", {f"ins img[src='{IMAGE}']": [""]}),
        ("A *b*", "A _b_", {"em": ["b"], ".source ins": ["_", "_"]}),
    ]:
        page = compared(old, new)
        assert {selector: texts(page, selector) for selector in expected} == expected, page


def test_a_version_runs_no_html_and_loads_no_image_from_elsewhere(compared):
    page = compared(
        "A", '<b>x</b> <br> [l](javascript:f()) ![<i>](http://127.0.0.1:1/a.png)\n\n```"><u>\n```'
    )
    assert not page.select("b, br, a, i, u, img")
    assert texts(page, "ins") == ["<b>x</b> <br> [l](javascript:f()) <i> http://127.0.0.1:1/a.png", ""]


def test_code_and_a_text_with_too_many_marks_are_compared_as_source(compared):
    assert texts(compared("# a *b*", "# a *c*", kind="code"), "h1, em, ins") == ["c"]
    assert texts(compared("[" * 200_001, "[" * 200_001 + " end"), "p, ins") == [" end"]


def test_a_draft_on_offer_shows_only_the_paragraphs_that_it_would_change(project, writer, model):
    around = "Same.\n\n" * 5
    document = project.add_document("Doc", f"{around}An **old** one.\n\n{around}")
    model.will(says("new", finish="length"))
    selection = {"start": len(around) + 5, "end": len(around) + 8, "revision": document["revision"]}
    project.chat("Vary it", document_id=document["id"], selection=selection)
    (client := Client()).force_login(writer)
    page = BeautifulSoup(client.get(f"/documents/{document['id']}/offer").text, "html.parser")
    assert texts(page, ".diff p") == ["⋯", "An oldnew one.", "⋯"]
    assert texts(page, "ins strong") == ["new"]
