"""A file's tracked changes and comments, and its trip to an editor and back."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.turns.snapshot import has_untrusted_feedback
from cocreate.documents.feedback import own_suggestions
from cocreate.documents.models import Document, Image
from tests.files.conftest import sample
from tests.files.word_files import (
    added,
    comment,
    commented,
    edited,
    levels,
    members_of,
    p,
    r,
    signed,
    struck,
    table,
    word_file,
    zipped,
)


class Page:
    """One document, as its writer sees it."""

    def __init__(self, desk, document_id):
        self.desk, self.id, self.path = desk, document_id, f"/api/v1/documents/{document_id}"

    def get(self, route=""):
        return self.desk.client.get(self.path + route).json()

    @property
    def text(self):
        return Document.objects.values_list("text", flat=True).get(pk=self.id)

    @property
    def suggestions(self):
        return [(each["author"], each["old"], each["new"]) for each in self.get("/suggestions")["items"]]

    @property
    def threads(self):
        text = self.text
        return [
            (
                text[each["start"] : each["end"]],
                *(f"{one['author']}: {one['text']}" for one in (each, *each["replies"])),
            )
            for each in self.get("/comments")["items"]
        ]

    def type(self, old, new):
        now = self.get()
        body = {"text": now["text"].replace(old, new), "base_revision": now["revision"]}
        assert self.desk.client.put(self.path, body, content_type="application/json").status_code == 200

    def word_file(self, **options):
        return self.desk.client.get(f"{self.path}/export", {"format": "docx", **options}).content

    def send(self, data, name="back.docx"):
        return self.desk.client.post(f"{self.path}/import", {"file": SimpleUploadedFile(name, data)})

    def take_back(self, data, name="back.docx"):
        before, response = self.text, self.send(data, name)
        assert response.status_code == 200, response.text
        assert self.text == before
        return response.json()

    def settle_all(self, how="accept"):
        self.desk.post(f"{self.path}/suggestions/{how}")
        return self.text


def written(desk, text):
    return Page(desk, desk.write(text))


def counts(result):
    return result["suggestions_added"], result["comments_added"]


NEW_END = f"<w:rPr><w:ins {signed()}/></w:rPr>"
MARKED = word_file(
    p(
        "The ",
        struck("quick"),
        added("slow"),
        " fox ",
        commented(1, commented(2, r("jumps"))),
        added(" high", "Bo"),
        ".",
    )
    + p(added("All new."), properties=NEW_END)
    + p("Part", style="Heading1")
    + p(
        "A ",
        r("loud", f"<w:b/><w:rPrChange {signed()}><w:rPr/></w:rPrChange>"),
        " bark",
        added('<w:r><w:footnoteReference w:id="7"/></w:r>'),
    )
    + table(
        ["Boat", "Crew"],
        [f"<w:trPr><w:del {signed('Bo')}/></w:trPr>", p(struck("Gull", "Bo")), p(struck("2", "Bo"))],
        ["Heron", "4"],
    ),
    footnotes=f'<w:footnote w:id="7">{p(added("Twice."))}</w:footnote>',
    comments=comment(1, "@critic Leaps?") + comment(2, "Yes.", "Bo"),
    commentsExtended='<w15:commentEx w15:paraId="A2" w15:paraIdParent="A1"/>',
)
BEFORE = "The quick fox jumps.\n\n# Part\n\nA loud bark\n\n| Boat | Crew |\n| --- | --- |\n| Gull | 2 |\n| Heron | 4 |\n"
AFTER = (
    "The slow fox jumps high.\n\nAll new.\n\n# Part\n\nA **loud** bark[^1]\n\n"
    "| Boat | Crew |\n| --- | --- |\n| Heron | 4 |\n\n[^1]: Twice.\n"
)


def test_a_new_document_keeps_tracked_changes_and_comments_as_text_from_outside(desk, writer):
    page = Page(desk, desk.imported("a.docx", MARKED)["id"])
    assert page.text == BEFORE
    assert page.suggestions == [
        ("Ida", "quick", "slow"),
        ("Bo", "", " high"),
        ("Ida", "", "All new.\n\n"),
        ("Ida", "loud", "**loud**"),
        ("Ida", "", "[^1]"),
        ("Bo", "| Gull | 2 |\n", ""),
        ("Ida", "", "\n[^1]: Twice.\n"),
    ]
    assert page.threads == [("jumps", "Ida: @critic Leaps?", "Bo: Yes.")]
    assert has_untrusted_feedback(writer, Document.objects.get().project)
    assert counts(page.take_back(MARKED)) == (0, 0)
    assert page.settle_all() == AFTER
    assert counts(page.take_back(MARKED)) == (0, 0)


def test_a_footnote_is_accepted_together_with_its_reference(desk):
    page = Page(desk, desk.imported("a.docx", MARKED)["id"])
    desk.post(f"/api/v1/suggestions/{page.get('/suggestions')['items'][-1]['id']}/accept")
    assert page.text == BEFORE.replace("bark", "bark[^1]") + "\n[^1]: Twice.\n"


def test_an_attachment_gets_the_text_with_the_changes_accepted(desk):
    attachment = desk.imported("a.docx", MARKED, route="attachments")
    assert Document.objects.count() == 0
    assert desk.client.get(f"/api/v1/attachments/{attachment['id']}").json()["text"].strip() == AFTER.strip()


def test_more_changes_than_a_document_can_hold_are_joined(desk, monkeypatch):
    monkeypatch.setattr(own_suggestions, "MOST_OPEN", 3)
    document = desk.imported("a.docx", MARKED)
    page = Page(desk, document["id"])
    assert (len(page.suggestions), page.settle_all()) == (3, AFTER)
    assert "were joined" in document["warnings"][0]


DRAFT = """---
title: Harbour
---
The Harbour
===========

The tide came in _before dawn_, and the boats
rose with it.[^tide]  Nobody had slept.

[^tide]: Counted from the lighthouse.

* A lamp
* Rope
    * Tarred

|Boat|Crew|
|-|-|
|Heron|4|

~~~python
depth = tide * 2
~~~

![A buoy]({image})

It costs $5, or $x^2$. 潮水在天亮之前就涨上来了。

The end is near.
"""


@pytest.fixture
def page(desk):
    return written(desk, DRAFT.format(image=desk.image()))


@pytest.mark.parametrize("format", ["docx", "odt", "md"])
def test_a_file_that_nobody_has_edited_changes_nothing(page, format):
    data = page.word_file(format=format)
    page.type("Nobody", "No one")
    result = page.take_back(data, f"back.{format}")
    assert (counts(result), result["warnings"], Image.objects.count()) == ((0, 0), [], 1)


def edits_of(data):
    data = edited(
        data,
        ("Nobody", struck("Nobody") + added("Few")),
        ("Heron", commented(1, r("Heron"))),
        ("Tarred", "Waxed"),
        ("涨上来", struck("涨上来", "李明") + added("退下去", "李明")),
        ("near", r("near", "<w:b/>")),
    )
    data = edited(data, ("lighthouse", struck("lighthouse") + added("quay")), part="word/footnotes.xml")
    return members_of(data) | {
        "word/comments.xml": members_of(word_file("", comments=comment(1, "Which?")))["word/comments.xml"]
    }


@pytest.mark.parametrize("without", [pytest.param("nothing", marks=pytest.mark.slow), "docProps/custom.xml"])
def test_an_edited_file_comes_back_as_suggestions_while_the_writer_has_typed_on(page, without):
    data = zipped({name: data for name, data in edits_of(page.word_file()).items() if name != without})
    page.type("The tide came", "First words.\n\nThe grey tide came")
    page.type("A lamp", "Two lamps")
    today = page.text
    assert counts(page.take_back(data)) == (5, 1)
    assert page.suggestions == [
        ("Ida", "Nobody", "Few"),
        ("Ida", "lighthouse", "quay"),
        ("back.docx", "Tarred", "Waxed"),
        ("李明", "涨上来", "退下去"),
        ("back.docx", "near", "**near**"),
    ]
    assert page.threads == [("Heron", "Ida: Which?")]
    assert counts(page.take_back(data)) == (0, 0)
    for _author, old, new in page.suggestions:
        today = today.replace(old, new)
    assert page.settle_all() == today
    assert counts(page.take_back(data)) == (0, 0)


def test_a_change_to_words_that_have_gone_becomes_a_comment_and_one_already_made_is_dropped(page):
    data = edited(page.word_file(), ("near", struck("near") + added("far")), ("Nobody", "Few"))
    page.type("\nThe end is near.\n", "")
    page.type("Nobody", "Few")
    result = page.take_back(data)
    assert (page.suggestions, [thread[1] for thread in page.threads]) == (
        [],
        ["Ida: Suggested: “near” → “far”"],
    )
    assert "came in as comments" in result["warnings"][0]


def test_our_own_marks_make_no_twins_even_once_they_are_settled(desk, page):
    def place(words):
        return {"start": page.text.index(words), "end": page.text.index(words) + len(words)}

    for old, new in [
        ("boats", "**little** ships"),
        ("Rope", "Rope\n* Oil"),
        ("The end is near.", "## The end"),
    ]:
        desk.post(f"{page.path}/suggestions", start=place(old)["start"], old=old, new=new)
    thread = desk.post(f"{page.path}/comments", text="Really?", **place("slept"))
    desk.post(f"/api/v1/comments/{thread['id']}/replies", text="Really.")
    members = members_of(page.word_file(marks=True))
    assert counts(page.take_back(zipped(members))) == (0, 0)

    desk.post(f"/api/v1/suggestions/{page.get('/suggestions')['items'][0]['id']}/reject")
    page.settle_all()
    members["word/comments.xml"] = members["word/comments.xml"].replace(
        b"</w:comments>", comment(9, "No.").encode() + b"</w:comments>"
    )
    members["word/commentsExtended.xml"] = members["word/commentsExtended.xml"].replace(
        b"</w15:commentsEx>", b'<w15:commentEx w15:paraId="A9" w15:paraIdParent="1007A120"/></w15:commentsEx>'
    )
    assert counts(page.take_back(zipped(members))) == (0, 1)
    assert page.threads == [("slept", "ada: Really?", "ada: Really.", "Ida: No.")]


def test_a_footnote_that_is_rewritten_beside_a_new_one_goes_out_and_comes_back(desk):
    page = written(desk, "One.[^a] Two.\n\n[^a]: Old\n")
    for old, new in [("Two.", "Two.[^b]"), ("Old", "Changed\n\n[^b]: Added")]:
        desk.post(f"{page.path}/suggestions", start=page.text.index(old), old=old, new=new)
    data = page.word_file(marks=True)
    assert counts(page.take_back(data)) == (0, 0)
    copy = Page(desk, desk.imported("a.docx", data)["id"])
    assert copy.settle_all() == "One.[^1] Two.[^2]\n\n[^1]: Changed\n\n[^2]: Added\n"


def test_a_moved_paragraph_keeps_its_footnote_and_what_was_typed_into_it_since(desk):
    stays, notes = "It stays where it was, and is longer.[^a]\n\n", "End.\n\n[^a]: One.\n\n[^b]: Two.\n"
    page = written(desk, f"{stays}So does this.\n\nThis one moves up.[^b]\n\n{notes}")
    members = members_of(page.word_file())
    first, _second, moved, _end = re.findall(rb"(?s)<w:p>.*?</w:p>", members["word/document.xml"])
    members["word/document.xml"] = (
        members["word/document.xml"].replace(moved, b"").replace(first, moved + first)
    )
    page.type("one moves", "one now moves")
    page.take_back(zipped(members))
    assert page.settle_all() == f"This one now moves up.[^b]\n\n{stays}So does this.\n\n{notes}"


def test_a_new_paragraph_before_a_quoted_list_is_one_suggestion(desk):
    body = (
        p("Said", style="BlockText2")
        + p(added("More"), style="BlockText2", properties=NEW_END)
        + p("Item", style="Quote", number=(1, 0))
    )
    page = Page(desk, desk.imported("a.docx", word_file(body, numbering=levels(1, ("bullet", "•"))))["id"])
    assert (len(page.suggestions), page.settle_all()) == (1, "> > Said\n> >\n> > More\n>\n> - Item\n")


def test_a_new_column_is_accepted_in_all_its_rows(desk):
    page, wider = written(desk, "| A |\n| - |\n| 1 |\n"), "| A | B |\n| - | - |\n| 1 | 2 |\n"
    page.take_back(wider.encode(), "a.md")
    desk.post(f"/api/v1/suggestions/{page.get('/suggestions')['items'][0]['id']}/accept")
    assert page.text == wider


def test_a_file_that_is_no_copy_of_the_document_is_refused(desk):
    page = written(desk, "The tide came in. " * 20)
    assert (
        "too little in common"
        in page.send(b"Quite another story, told again. " * 20, "a.md").json()["detail"]
    )
    assert "Save it as .docx" in page.send(sample("libreoffice.pdf"), "a.pdf").json()["detail"]
    assert page.suggestions == []


@pytest.mark.parametrize("name", ["edited.docx", "edited.odt"])
def test_a_file_that_libreoffice_has_edited_and_saved(desk, name):
    """It is an export of this text, and all but the change to "Tarred" was tracked."""
    ending = "\nDelete me.\n\nFirst half. Second half.\n"
    page = written(desk, DRAFT.format(image=desk.image(sample("buoy.png"))) + ending)
    assert page.take_back(sample(name), name)["warnings"] == []
    assert page.suggestions == [
        ("Ida", "Nobody", "Few"),
        ("Ida", "lighthouse", "quay"),
        ("Ida", "", "\n* A compass"),
        ("Ida", "Tarred", "Waxed"),
        ("Ida", "涨上来", "退下去"),
        ("Ida", "near", "**near**"),
        ("Ida", "Delete me.\n\n", ""),
        ("Ida", " ", "\n\n"),
    ]
    assert page.threads == [("Heron", "Ida: Which heron?")]


def test_only_an_editor_can_bring_in_changes_under_other_names(desk, stranger):
    page = written(desk, "Words")
    desk.client.force_login(stranger)
    assert page.send(b"Others", "a.md").status_code == 404
    Document.objects.get().project.memberships.create(user=stranger, role="viewer")
    assert (page.send(b"Others", "a.md").status_code, page.suggestions) == (403, [])
