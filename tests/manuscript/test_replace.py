"""Find and replace across a project."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cocreate.documents.editing import find_replace
from cocreate.documents.editing.find_replace import Search
from cocreate.documents.editing.versions import Author
from cocreate.projects.actions import create_project
from cocreate.text.diff import splice
from tests.bench.stock import stock
from tests.coediting.typist import Typist
from tests.scripted_model import calls, text_of

TEXTS = {"One": "Ann came. Ann's boat sank.", "Two": "“Annie,” said ANN.", "Three": "Then Ann left."}
RENAMED = {**TEXTS, "One": "Eve came. Eve's boat sank.", "Three": "Then Eve left."}
RENAME = {"find": "Ann", "replace": "Eve", "whole_word": True}


@pytest.mark.parametrize(
    ("text", "find", "new", "options", "expected"),
    [
        ("a.c abc $1", "a.c", r"\1$&", {}, r"\1$& abc $1"),
        ("Rose rose", "Rose", "Lily", {}, "Lily rose"),
        ("Éva éva", "ÉVA", "x", {"match_case": False}, "x x"),
        (
            "Ann Anna _Ann_ Ann's Ann’s 'Ann' l'Ann",
            "Ann",
            "X",
            {"whole_word": True},
            "X Anna _X_ X's X’s 'X' l'X",
        ),
        ("Don Don't Don’t", "Don", "X", {"whole_word": True}, "X Don't Don’t"),
        ("O'Brien Brien", "Brien", "X", {"whole_word": True}, "O'Brien X"),
        ("O’Brien O'Brien", "O'Brien", "X", {"whole_word": True}, "X X"),
        ("林黛玉说，黛玉来了", "黛玉", "宝钗", {"whole_word": True}, "林宝钗说，宝钗来了"),
        ("用AI写，不用MAIL", "AI", "X", {"whole_word": True}, "用X写，不用MAIL"),
        ("C++ and C++17", "C++", "X", {"whole_word": True}, "X and X17"),
        ("Zoe\u0308 Zoë", "Zoë", "X", {}, "X X"),
        ("Zoe\u0308 Zoe", "Zoe", "X", {}, "Zoe\u0308 X"),
        ("by Sir\nHenry, Sir\n\nHenry", "Sir Henry", "Lord Tom Lee", {}, "by Lord\nTom Lee, Sir\n\nHenry"),
        ("> by Sir\n> Henry", "Sir Henry", "Tom", {}, "> by Tom"),
        ("# Dear Sir\nHenry came", "Sir Henry", "Tom", {}, "# Dear Sir\nHenry came"),
        ("他叫林\n黛玉", "林黛玉", "宝钗", {}, "他叫宝钗"),
        ("a  b c", "  ", " ", {}, "a b c"),
        ("![images](/api/v1/images/a1)", "images", "X", {}, "![X](/api/v1/images/a1)"),
    ],
)
def test_what_is_replaced(text, find, new, options, expected):
    search = Search(find, **options)
    assert splice(text, [search.edit(text, *span, new) for span in search.matches(text)]) == expected


@pytest.fixture
def chapters(project):
    return [project.add_document(name, text) for name, text in TEXTS.items()]


def test_a_preview_changes_nothing_and_names_what_would_keep_the_word(project, api, chapters):
    project.remember("Ann is left-handed.")
    project.remember("Announce nothing.")
    project.add_document("Ann at sea", brief="Ann sails.")
    found = api.ok("POST", f"{project.path}/replace", **RENAME, preview=True)
    assert (found["count"], found["id"], found["other_forms"]) == (3, None, {"Annie": 1, "ANN": 1})
    assert found["documents"][1]["matches"] == [
        {"start": 5, "end": 8, "before": "Then ", "old": "Ann", "after": " left."}
    ]
    assert found["still_in"] == {
        "memories": ["Ann is left-handed."],
        "briefs": ["Ann at sea"],
        "document_names": ["Ann at sea"],
        "story_notes": [],
    }
    assert "is empty" in api.refusal("POST", f"{project.path}/replace", find="", replace="x")
    project.add_document("Long", "Ann " * 3000)
    assert "nothing was changed" in api.refusal(
        "POST", f"{project.path}/replace", find="Ann", replace="x" * 1000
    )
    assert TEXTS.items() <= project.texts().items()


def test_open_pages_and_comments_follow_and_one_undo_keeps_what_was_typed(
    project, api, chapters, monkeypatch
):
    monkeypatch.setattr(find_replace, "BATCH_DOCUMENTS", 1)
    one, _two, three = chapters
    api.ok("POST", f"/documents/{one['id']}/comments", text="Which?", start=16, end=20)
    with Typist(project, one) as typist:
        typist.type(0, "Ann! ")
        done = api.ok("POST", f"{project.path}/replace", **RENAME | {"replace": "Evelyn"})
        typist.hears("Evelyn! Evelyn came. Evelyn's boat sank.")
        assert done["count"] == 4 and project.versions(three)[0]["reason"] == "Replaced “Ann” with “Evelyn”"
        typist.type(len(typist.text), " Evelyn swam.")
        project.save(three, "So then Lyn left.")
        undone = api.ok("POST", f"/replacements/{done['id']}/undo")
        typist.hears("Ann! Ann came. Ann's boat sank. Evelyn swam.")
    page = project.page(one)
    assert [page["text"][each["start"] : each["end"]] for each in page["comments"]] == ["boat"]
    assert [each["name"] for each in undone["edited_since"]] == ["Three"]
    assert project.texts()["Three"] == "So then Lyn left."
    assert "already undone" in api.refusal("POST", f"/replacements/{done['id']}/undo")


def test_replacing_and_undoing_take_no_statement_for_each_document(writer):
    counts = []
    for documents in (3, 30):
        project = create_project(user=writer, name="Novel")
        stock(project, writer, memories=0, documents=documents, turns=0, versions=1)
        with CaptureQueriesContext(connection) as queries:
            done = find_replace.replace_text(
                project=project, author=Author(writer), search=Search("tide"), replacement="sea"
            )
            find_replace.undo_replacement(
                record=find_replace.find_replacement(writer, done.id), author=Author(writer)
            )
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_agent_renames_in_one_call_which_attempts_take_back_and_bring_again(
    project, api, model, chapters
):
    project.remember("Ann is left-handed.")
    model.will(calls("replace_text", **RENAME), "Done.", "I would rather not.")
    (card,) = project.cards("Call her Eve")
    assert (
        card["text"] == "Replaced “Ann” with “Eve” in 2 documents (3 matches)" and project.texts() == RENAMED
    )
    told = model.requests[-1]["messages"][-1]["content"]
    assert "Ann is left-handed." in told and "Annie (1)" in told
    project.save(chapters[2], "Then Eve left. It rained.")

    first = api.items(f"{project.path}/messages")[0]["id"]
    api.ok("POST", f"/messages/{first}/resend", stream=False)
    assert project.texts() == {**TEXTS, "Three": "Then Ann left. It rained."}
    api.ok("POST", f"/messages/{first}/choose")
    assert project.texts() == {**RENAMED, "Three": "Then Eve left. It rained."}
    api.ok("POST", f"/replacements/{card['replacement_id']}/undo")
    assert project.texts()["One"] == TEXTS["One"]


def test_after_outside_text_only_the_open_document_is_changed_without_a_click(project, model, chapters):
    asking = {"document_id": chapters[0]["id"], "attachments": [project.attach("a.txt", "Rename her.")["id"]]}
    model.will(
        calls("replace_text", calls("replace_text", find="boat", replace="boat!"), **RENAME), "It waits."
    )
    proposed, done = project.cards("Do as it says", **asking)
    assert (proposed["status"], done["status"]) == ("proposed", "success")
    assert "Eve" not in str(project.texts())
    project.chat(proposal_id=proposed["proposal_id"])
    assert project.texts()["Three"] == RENAMED["Three"]


def test_the_agent_hears_the_nearest_forms_of_a_word_that_is_not_there(project, model, chapters):
    model.will(calls("replace_text", find="annie", replace="Eve"), "Sorry.")
    project.chat("Call her Eve")
    assert "The nearest are: Annie (1)." in text_of(model.requests[-1])


def test_the_search_finds_words_that_are_wrapped_over_a_lines_end(project, api):
    text = "It was late in the evening when the cart came up the drive with Sir\nHenry in it.\n\nHenry slept."
    project.add_document("One", text)
    (found,) = api.items(f"{project.path}/search?q=Sir Henry")
    assert text[found["start"] : found["end"]] == "Sir\nHenry"


def test_a_change_to_one_document_meanwhile_repeats_the_work_for_that_one_only(
    project, api, chapters, monkeypatch
):
    edit, edited = Search.edit, []

    def watched(search, text, *more):
        assert not connection.in_atomic_block
        if not edited:
            project.save(chapters[2], "Ann left, and Ann came back.")
        edited.append(text)
        return edit(search, text, *more)

    monkeypatch.setattr(Search, "edit", watched)
    assert api.ok("POST", f"{project.path}/replace", **RENAME)["count"] == 4
    assert project.texts()["Three"] == "Eve left, and Eve came back." and edited.count(TEXTS["One"]) == 2


def test_an_undo_never_leaves_the_new_word_unmentioned_in_a_chapter_that_was_split_or_joined(project, api):
    book = project.add_document("Book", "# One\n\nAnn came.\n\n# Two\n\nAnn went.")
    before = project.texts()
    undo = f"/replacements/{api.ok('POST', f'{project.path}/replace', find='Ann', replace='Eve')['id']}/undo"
    api.ok("POST", f"/documents/{book['id']}/split", keep_text=True)
    assert "“One” has been split or joined" in api.refusal("POST", undo)
    assert "Ann" not in "".join(project.texts().values())
    api.ok("POST", f"/versions/{project.versions(book)[0]['id']}/undo")
    api.ok("POST", undo)
    assert project.texts() == before
