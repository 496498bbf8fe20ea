"""Splitting a text into chapters, joining them again, and splitting a changed outline."""

import re

import pytest
from bs4 import BeautifulSoup

from cocreate.documents.planning.outline_parser import Part, same_parts
from tests.coediting.typist import Typist
from tests.manuscript.test_chapter_detection import BODY, PROSE, book
from tests.scripted_model import calls


def words(*texts):
    return re.findall(r"\w+", " ".join(texts))


def split(project, document, **fields):
    return project.api.ok("POST", f"/documents/{document['id']}/split", keep_text=True, **fields)


def mark(project, document, kind, passage, **fields):
    start = document["text"].index(passage)
    place = {"start": start, "end": start + len(passage)}
    return project.api.ok("POST", f"/documents/{document['id']}/{kind}", **place, **fields)


def suggest(project, model, document, find, replace):
    model.will(
        calls("edit_field", name=document["name"], edits=[{"find": find, "replace": replace}]), "Done."
    )
    project.chat("Any ideas?")


def feedback(project, document):
    page = project.page(document)
    return [page["text"][each["start"] : each["end"]] for each in page["comments"] + page["suggestions"]]


def test_a_plain_book_becomes_chapters_that_keep_every_word_once(project, api):
    text = "TIDES\n\nBy A. Reed\n\n\n" + book("Chapter 1. Mud", "Chapter 2. Sea", "Chapter 3. Home")
    file = {"file": ("tides.txt", text.replace("\n", "\r\n"))}
    source = api.post(f"{project.path}/documents/import", files=file).json()
    project.add_document("Notes")
    listed = api.items(f"/documents/{source['id']}/parts?keep_text=true")
    assert (listed[0]["name"], listed[0]["words"]) == ("Chapter 1. Mud", 222)
    typist = Typist(project, source)

    made = split(project, source, tidy=True)
    assert list(project.texts()) == ["tides", "Chapter 1. Mud", "Chapter 2. Sea", "Chapter 3. Home", "Notes"]
    assert [each["name"] for each in made] == [each["name"] for each in listed]
    assert words(*project.texts().values()) == words(text)
    assert made[1]["text"] == f"# Chapter 2. Sea\n\n{PROSE.strip()}\n\n“Yes,” she said.\n\n{PROSE.strip()}\n"
    assert typist.fetch() == "TIDES\n\nBy A. Reed\n"
    assert project.versions(source)[1]["text"] == text
    assert project.versions(made[1])[0]["reason"] == "Split from “tides”"
    assert "No chapters" in api.refusal("POST", f"/documents/{source['id']}/split", keep_text=True)


def test_a_text_that_no_document_can_hold_is_imported_as_its_chapters(project, api, monkeypatch):
    def send(text):
        return api.post(f"{project.path}/documents/import", files={"file": ("tides.txt", text)}).json()

    for module in ("importing.actions", "importing.conversion", "chapters.actions"):
        monkeypatch.setattr(f"cocreate.documents.{module}.MAX_LENGTH", 2000)
    assert "“tides.txt” has 2088 characters" in send(PROSE * 4)["detail"]
    assert "“Chapter 2” has" in send(book("Chapter 1", "Chapter 2") + PROSE * 4)["detail"]
    answer = send(text := book("Chapter 1", "Chapter 2", "Chapter 3"))
    assert "each of its 3 chapters" in answer["warnings"][0]
    assert [each["name"] for each in answer["documents"]] == ["Chapter 1", "Chapter 2", "Chapter 3"]
    assert "\n".join(project.texts().values()) + "\n" == text


def test_a_word_file_is_split_as_it_is_imported_and_keeps_its_comments(project, api):
    source = api.project().add_document("Book", "A tale.\n\n# One\n\nEbb.\n\n# Two\n\nFlood.")
    mark(project, source, "comments", "Flood", text="Which?")
    file = {
        "file": ("Tides.docx", api.get(f"/documents/{source['id']}/export?format=docx&marks=true").content)
    }
    made = api.post(f"{project.path}/documents/import", files=file, data={"split": True}).json()["documents"]
    assert [(each["name"], feedback(project, each)) for each in made] == [
        ("Tides", []),
        ("One", []),
        ("Two", ["Flood"]),
    ]


def test_a_chapter_that_is_not_chosen_stays_with_the_one_before(project, api):
    source = project.add_document("Three", text := book("# One", "# Two", "# Three"))
    path = f"/documents/{source['id']}/split"
    assert "no chapter named “Four”" in api.refusal("POST", path, keep_text=True, parts=[{"name": "Four"}])
    assert "other than the first" in api.refusal("POST", path, keep_text=True, parts=[{"name": "One"}])
    first, third = split(project, source, parts=[{"name": "One"}, {"name": "Three"}])
    assert (first["id"], first["name"], third["name"]) == (source["id"], "One", "Three")
    assert f"{first['text']}\n{third['text']}\n" == text


def test_comments_suggestions_and_footnotes_go_with_their_text_and_come_back(project, api, model):
    long_line = "and the keeper of the light, who had not slept for three nights, saw the\nwhite sail first."
    text = book("Chapter 1\n\nEbb.[^1] See [the map].", f"Chapter 2\n\nFlood,[^b] [the map],\n\n{long_line}")
    notes = ["[^1]: Low water.", "[^b]: High water.\n\n    Twice a day.", "[the map]: https://example.org/"]
    source = project.add_document("Book", text + "\n\n".join(notes))
    thread = mark(project, source, "comments", "Chapter 2", text="A better title?")
    api.ok("POST", f"/comments/{thread['id']}/replies", text="Yes.")
    mark(project, source, "comments", "Low water", text="Source?")
    suggest(project, model, source, "the\nwhite sail", "the\nred sail")

    one, two = split(project, source, tidy=True)
    assert one["text"].endswith(f"came.\n\n{notes[0]}\n\n{notes[2]}\n")
    assert two["text"].endswith(f"came.\n\n{notes[1]}\n\n{notes[2]}\n")
    assert (feedback(project, one), feedback(project, two)) == (
        ["Low water"],
        ["Chapter 2", "the white sail"],
    )
    assert api.items(f"/documents/{two['id']}/comments")[0]["replies"][0]["text"] == "Yes."

    whole = api.ok("POST", f"/documents/{one['id']}/join", document_ids=[two["id"]], name="Book")
    assert sorted(words(whole["text"])) == sorted(words(source["text"])) and list(project.texts()) == ["Book"]
    assert feedback(project, whole) == ["Low water", "Chapter 2", "the white sail"]
    api.ok("POST", f"/documents/{whole['id']}/suggestions/accept")
    assert "saw the red sail first" in project.texts()["Book"]


def undo(project, document):
    return f"/versions/{project.versions(document)[0]['id']}/undo"


def test_a_split_keeps_the_text_as_it_is_unless_asked_to_tidy(project):
    text = book("Chapter 1", "CHAPTER 2")
    made = split(project, project.add_document("Book", f"By A. Reed\n\n{text}"))
    assert "\n".join(each["text"] for each in made).strip() == text.strip()
    exported = BeautifulSoup(project.api.get(f"{project.path}/export?format=html").text, "html.parser")
    assert [each.name for each in exported(["h1", "p"], string="Chapter 1")] == ["h1"]


def test_a_split_and_a_join_are_each_undone_in_one_step(project, api, model):
    text = book("Chapter 1\n\nEbb[^1] came.", "Chapter 2\n\nFlood[^1] came.") + "[^1]: Low water."
    source = project.add_document("Book", text, word_goal=900)
    project.add_document("Notes", "Tides.")
    mark(project, source, "comments", "Flood", text="Which?")
    suggest(project, model, source, "Ebb", "Neap")
    one, two = split(project, source, tidy=True)
    chapters, undo_split = project.texts(), undo(project, one)
    mark(project, two, "comments", "Low water", text="Source?")

    api.ok("POST", f"/documents/{one['id']}/join", document_ids=[two["id"]], name="Whole")
    assert "“Whole” has been edited since" in api.refusal("POST", undo_split)
    api.ok("POST", undo(project, one))
    assert list(project.texts().items()) == list(chapters.items())
    assert (feedback(project, one), feedback(project, two)) == (["Low water", "Ebb"], ["Flood"])

    project.save(two, two["text"] + "\nMore.")
    assert "“Chapter 2” has been edited since" in api.refusal("POST", undo_split)
    project.save(project.documents()["Chapter 2"], two["text"])
    assert api.ok("POST", undo_split)["word_goal"] == 900
    assert list(project.texts().items()) == [("Book", text), ("Notes", "Tides.")]
    assert feedback(project, one) == ["Flood", "Low water", "Ebb"]
    assert "already undone" in api.refusal("POST", undo_split)


def test_the_board_offers_to_undo_a_split_only_while_its_texts_are_unchanged(project, client, writer):
    client.force_login(writer)
    _one, two = split(project, project.add_document("Book", "# One\n\nEbb.\n\n# Two\n\n涨潮 😀"))
    for added, is_offered in [("", True), (" More.", False), ("\n", False), ("", True)]:
        project.save(project.documents()["Two"], two["text"] + added)
        assert ("undo-regrouping" in client.get(f"{project.path}/manuscript").text) == is_offered


def test_a_comment_after_a_footnote_that_two_chapters_share_stays_in_its_chapter(project):
    source = project.add_document("Book", "# One\n\nEbb.[^1]\n\n[^1]: Low.\n\nSlack.\n\n# Two\n\nFlood.[^1]")
    mark(project, source, "comments", "Slack", text="Why?")
    assert [feedback(project, each) for each in split(project, source)] == [["Slack"], []]


def test_a_suggestion_across_two_chapters_stops_the_split(project, api, model):
    source = project.add_document("Book", text := "# One\n\nEbb.\n\n# Two\n\nFlood.")
    suggest(project, model, source, "Ebb.\n\n# Two", "Ebb, and")
    assert "Accept or reject it first" in api.refusal(
        "POST", f"/documents/{source['id']}/split", keep_text=True
    )
    assert project.texts() == {"Book": text}


def test_joining_keeps_footnotes_and_links_of_the_same_name_apart(project, api):
    one = project.add_document("One", "Ebb[^1] [map][m].\n\n[^1]: Low.\n\n[m]: /ebb")
    two = project.add_document("Two", "Flood[^1] [m] `[^1]`.\n\n[^1]: High.\n\n[m]: /flood")
    path, other = f"/documents/{one['id']}/join", api.project().add_document("Other")
    assert "two different" in api.refusal("POST", path, document_ids=[one["id"]])
    assert "No such document" in api.refusal("POST", path, document_ids=[other["id"]])
    joined = api.ok("POST", path, document_ids=[two["id"]])["text"]
    assert joined == f"{one['text']}\n\nFlood[^2] [m][3] `[^1]`.\n\n[^2]: High.\n\n[3]: /flood\n"
    assert api.items(f"{project.path}/documents?binned=true")[0]["text"] == two["text"]


def test_the_studio_offers_what_suits_the_text(project, api, client, writer):
    def page(document, part):
        return BeautifulSoup(client.get(f"/documents/{document['id']}/{part}").text, "html.parser").text

    client.force_login(writer)
    novel = project.add_document("Novel", book("Chapter 1", "Chapter 2", body="\n\n".join([BODY] * 25)))
    outline, story = (
        project.add_document("Plan", "# One\nEbb.\n# Two\nFlood."),
        project.add_document("Story", BODY),
    )
    assert "This text has 2 chapters" in page(novel, "plan") and "Make the chapters" in page(novel, "split")
    assert "chapters" not in page(outline, "plan") and "Make the documents" in page(outline, "split")
    assert "Join the lines" in page(story, "plan")
    assert api.ok("POST", f"/documents/{story['id']}/unwrap")["text"].startswith(PROSE.strip())
    assert "Join the lines" not in page(story, "plan")


def test_the_agent_splits_a_written_text_and_another_attempt_takes_that_back(project, api, model):
    project.add_document("Novel", text := book("Chapter 1", "Chapter 2", body=f"{BODY}\n\n{BODY}"))
    rename = calls("replace_text", find="Chapter 2", replace="Chapter Two")
    model.will(calls("manage_structure", action="split", name="Novel"), rename, "Done.", "Are you sure?")
    project.chat("Split it")
    chapters = project.texts()
    assert list(chapters) == ["Chapter 1", "Chapter 2"]
    assert words(*chapters.values()) == words(text.replace("Chapter 2", "Chapter Two"))
    assert "has become the first of them" in str(model.requests[1]["messages"])

    asked = api.items(f"{project.path}/messages")[0]
    api.ok("POST", f"/messages/{asked['id']}/resend", stream=False)
    assert project.texts() == {"Novel": text}
    api.ok("POST", f"/messages/{asked['id']}/choose")
    assert project.texts() == chapters


@pytest.mark.slow
def test_300_chapters(project, api):
    text = book(*(f"Chapter {number}" for number in range(1, 301)))
    first, *others = split(project, project.add_document("Book", text))
    assert [each["name"] for each in others] == [f"Chapter {number}" for number in range(2, 301)]
    joined = api.ok("POST", f"/documents/{first['id']}/join", document_ids=[each["id"] for each in others])
    assert words(joined["text"]) == words(text)


@pytest.mark.parametrize("titles", [["", "", ""], [": Flour", ": Salt", ": Water"]])
def test_an_inserted_lesson_gets_a_document_in_its_place_and_makes_no_twins(project, api, titles):
    def plan(*lessons):
        briefs = ["Which to buy.", "How much of it.", "Warm or cold."]
        return "\n".join(f"## Lesson {n}{titles[each]}\n{briefs[each]}" for n, each in enumerate(lessons, 1))

    outline = project.add_document("Outline", plan(0, 2))
    path = f"/documents/{outline['id']}/split"
    project.save(api.ok("POST", path)[1], "All about water.")
    project.save(outline, plan(0, 1, 2))
    api.ok("POST", path)
    assert [(name, each["brief"], each["text"]) for name, each in project.documents().items()][1:] == [
        (f"Lesson 1{titles[0]}", "Which to buy.", ""),
        (f"Lesson 2{titles[1]}", "How much of it.", ""),
        (f"Lesson 3{titles[2]}", "Warm or cold.", "All about water."),
    ]


@pytest.mark.parametrize(
    ("before", "after", "pairs"),
    [
        (["1. Flour|Which to buy"], ["1. Salt|How much", "2. Grain|Which to buy"], {0: 1}),
        (["1. Flour|Which kind to buy"], ["1. Salt|How much", "2. Good flour|Which kind to get"], {0: 1}),
        (
            ["Quiz|On flour", "Quiz 2|On water"],
            ["Quiz|On salt", "Quiz 2|On flour", "Quiz 3|On water"],
            {0: 1, 1: 2},
        ),
        (["第一课|和面的方法"], ["第一课|认识工具", "第二课|和面的方法与技巧"], {0: 1}),
        (["Lesson 1|Flour"], ["Lesson 1|Grain"], {0: 0}),
        (["1. Flour|Which to buy"], ["1. Salt|How much"], {}),
    ],
)
def test_a_part_is_known_by_what_it_is(before, after, pairs):
    assert same_parts(*([Part(*each.split("|")) for each in side] for side in (before, after))) == pairs
