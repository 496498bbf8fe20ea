"""Suggestions and comments in a Word file."""

from io import BytesIO
from zipfile import ZipFile

import pytest
from lxml import etree

from cocreate.documents.models import Document, Suggestion
from cocreate.text.diff import Change, splice

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
W15 = "{http://schemas.microsoft.com/office/word/2012/wordml}"


def export(desk, document, **query):
    response = desk.client.get(f"/api/v1/documents/{document}/export", {"format": "docx", **query})
    assert response.status_code == 200, response.text
    return ZipFile(BytesIO(response.content))


def part(file, name="document"):
    return etree.fromstring(file.read(f"word/{name}.xml"))


def suggest(desk, document, text, old, new, after="", **fields):
    start = text.index(after + old) + len(after)
    desk.post(f"/api/v1/documents/{document}/suggestions", start=start, old=old, new=new, **fields)
    return Change(start, start + len(old), new)


def comment(desk, document, text, passage, words):
    start = text.index(passage)
    return desk.post(
        f"/api/v1/documents/{document}/comments", start=start, end=start + len(passage), text=words
    )["id"]


def changes(file):
    found = part(file).iter(W + "ins", W + "del")
    return [(each.tag.removeprefix(W), "".join(each.itertext())) for each in found]


def settled(file, dropping):
    """The paragraphs, with each character's look, that Word shows when it has dropped `ins` or `del`."""
    body, notes = part(file), {each.get(W + "id"): each for each in part(file, "footnotes")}
    links = etree.fromstring(file.read("word/_rels/document.xml.rels"))
    targets = {each.get("Id"): each.get("Target") for each in links}

    def paragraphs(root):
        shown, line = [], []
        for row in list(root.iter(W + "tr")):
            if row.find(f"{W}trPr/{W}{dropping}") is not None:
                row.getparent().remove(row)
        for paragraph in root.iter(W + "p"):
            for each in paragraph.iter("{*}t", W + "delText", W + "br", W + "footnoteReference", W + "pBdr"):
                above = {parent.tag: parent for parent in each.iterancestors()}
                if W + dropping in above or each.tag == W + "pBdr":
                    continue
                look = [etree.QName(mark).localname for mark in each.getparent().iterfind(f"{W}rPr/*")]
                link = above.get(W + "hyperlink", {})
                look = {*look, *(targets.get(value) for value in link.values())} - {"rFonts"}
                if each.tag == W + "footnoteReference":
                    line.append(paragraphs(notes[each.get(W + "id")]))
                else:
                    line += [(character, look) for character in each.text or "\n"]
            if paragraph.find(f"{W}pPr/{W}rPr/{W}{dropping}") is None:
                style = paragraph.find(f"{W}pPr/{W}pStyle")
                name = "" if style is None else style.get(W + "val")
                is_listed = paragraph.find(f"{W}pPr/{W}numPr") is not None
                shown.append(
                    (name if name.startswith(("Head", "Source", "Block", "Scene")) else is_listed, line)
                )
                line = []
        return [each for each in [*shown, (False, line)] if each[1] or each[0] == "SceneBreak"]

    return paragraphs(body)


TEXT = """---
title: Tides
---
# The harbour

The tide came **before dawn** & 𠮷 late \\*really\\*.[^1] See [the table](https://example.com/a) or $x^2$.

One sentence. Another sentence.

A short one.

And its neighbour.

A paragraph to cut.

- Lamp
- Rope

| Boat | Crew |
| --- | --- |
| 海燕 | 6 |
| Gull | 2 |

```
depth = 2
```

## 清晨

**注意：**这是潮水。

[^1]: Parish ledger.
"""
SUGGESTIONS = [
    ("harbour", "port"),
    ("before dawn", "at dusk"),
    ("late", "*late*"),
    ("example.com/a", "example.com/b"),
    ("x^2", "y^3"),
    (" ", "\n\n", "One sentence."),
    ("\n\n", " ", "A short one."),
    ("A paragraph to cut.\n\n", ""),
    ("", "\n- Oil", "- Lamp"),
    ("6", "七"),
    ("| Gull | 2 |\n", ""),
    ("= 2", "= 3\nwidth = 4"),
    ("## 清晨", "---\n\n### 清晨"),
    ("", "[^2]\n\n[^2]: A new note.", "这是潮水。"),
    ("Parish", "Harbour"),
]


def test_rejecting_all_in_word_gives_the_text_and_accepting_all_gives_it_with_the_suggestions(desk):
    document = desk.write(TEXT)
    accepted = splice(TEXT, [suggest(desk, document, TEXT, *each) for each in SUGGESTIONS])
    file = export(desk, document, marks=True)
    assert settled(file, "ins") == settled(export(desk, document), "ins")
    assert settled(file, "del") == settled(export(desk, desk.write(accepted, "Accepted")), "del")
    assert changes(file)[:4] == [
        ("del", "harbour"),
        ("ins", "port"),
        ("del", "before dawn"),
        ("ins", "at dusk"),
    ]
    # What no suggestion touches is not struck out and typed again.
    assert not any(
        word in text for _, text in changes(file) for word in ("sentence", "Lamp", "海燕", "潮水", "depth")
    )
    marks = list(part(file).iter(W + "ins", W + "del"))
    assert len({each.get(W + "id") for each in marks}) == len(marks)
    assert {each.get(W + "author") for each in marks} == {"ada"}
    made = {f"{each.created_at:%Y-%m-%dT%H:%M:%SZ}" for each in Suggestion.objects.all()}
    assert {each.get(W + "date") for each in marks} <= made
    assert not len(part(file, "comments"))


def commented(file):
    passages, current = {}, set()
    for each in part(file).iter():
        if each.tag in (W + "commentRangeStart", W + "commentRangeEnd"):
            current ^= {each.get(W + "id")}
        for number in current if each.tag in (W + "t", W + "delText") else ():
            passages[number] = passages.get(number, "") + each.text
    return [
        (passages.get(each.get(W + "id")), each.get(W + "author"), "".join(each.itertext()))
        for each in part(file, "comments")
    ]


def test_comments_keep_their_passages_and_replies_and_nothing_private_leaves(desk, stranger):
    text = "The tide came **before dawn**, and the tide left.\n\n海燕回来了。"
    document = desk.write(text)
    thread = comment(desk, document, text, "came **before", "Too <early>?")
    desk.post(f"/api/v1/comments/{thread}/replies", text="No.")
    comment(desk, document, text, "left.\n\n海燕", "Across two.")
    done = comment(desk, document, text, "The", "Settled already.")
    desk.client.patch(f"/api/v1/comments/{done}", {"resolved": True}, content_type="application/json")
    suggest(desk, document, text, "the tide", "it", reason="Reason")
    suggest(desk, document, text, "tide left", "sea fell")
    private = {"document_id": document, "reason": "Secret", "private_to": stranger}
    Suggestion.objects.create(**private, number=8, start=text.index("回来"), old="回来", new="飞走")
    Suggestion.objects.create(**private, number=9, start=0, old="The", new="The")

    file = export(desk, document, marks=True)
    assert commented(file) == [
        ("came before", "ada", "Too <early>?"),
        ("came before", "ada", "No."),
        ("tideit left", "ada", "Suggested: “tide left” → “sea fell”"),
        ("left.海燕", "ada", "Across two."),
    ]
    numbers = [{each.get(W + "id") for each in part(file, name)} for name in ("comments", "footnotes")]
    assert not set.intersection(*numbers)
    threads = part(file, "commentsExtended")
    assert [each.get(W15 + "paraIdParent") for each in threads] == [
        None,
        threads[0].get(W15 + "paraId"),
        None,
        None,
    ]
    assert [each.get(W + "author") for each in part(file).iter(W + "ins")] == ["ada", "Agent"]
    assert not any(b"Secret" in file.read(name) or b"Settled" in file.read(name) for name in file.namelist())

    plain = export(desk, document)
    assert (changes(plain), commented(plain)) == ([], [])
    book = desk.client.get(f"{desk.path}/export", {"format": "docx", "marks": True})
    assert commented(ZipFile(BytesIO(book.content))) == commented(file)
    refused = desk.client.get(f"/api/v1/documents/{document}/export", {"format": "pdf", "marks": True})
    assert "Only a Word file" in refused.json()["detail"]


@pytest.mark.parametrize(("format", "properties"), [("docx", "docProps/custom.xml"), ("odt", "meta.xml")])
def test_a_file_names_the_version_that_it_was_made_from_which_typing_then_leaves_alone(
    desk, format, properties
):
    document = Document.objects.get(pk=desk.write("The first draft."))
    document.versions.update(sealed=False)
    xml = etree.fromstring(export(desk, document.pk, format=format).read(properties))
    found = {name: "".join(each.itertext()) for each in xml.iter() for name in each.attrib.values()}
    assert (found["cocreate-document"], found["cocreate-version"]) == (str(document.pk), "1")
    assert document.versions.get().sealed


def test_two_additions_at_one_place_are_in_the_order_in_which_the_studio_accepts_them(desk):
    document = desk.write("One.")
    for new in ("\n\nThree.", " Two."):
        suggest(desk, document, "One.", "", new, "One.")
    shown = settled(export(desk, document, marks=True), "del")
    assert ["".join(letter for letter, _look in line) for _style, line in shown] == ["One. Two.", "Three."]
