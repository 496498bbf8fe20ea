import json
import re

import pytest

from tests.scripted_model import calls, says, text_of

TEXT = "😀 We met on 3 May at the old mill.\n\n这个方案非常好。"
EDITS = [
    {"find": "on 3 May at", "replace": "on 4 May at", "reason": "The date is wrong."},
    {"find": "方案非常好", "replace": "方案很好", "reason": "更简洁"},
]


@pytest.fixture
def document(project, model):
    document = project.add_document("Doc", TEXT)
    model.will(calls("edit_field", name="Doc", edits=EDITS), "Two things.")
    project.chat("Review it", mode="critic")
    return project.page(document)


def test_suggestions_leave_the_text_alone_and_show_only_the_words_that_change(document):
    assert (document["text"], document["revision"]) == (TEXT, 1)
    first, second = document["suggestions"]
    assert (TEXT[first["start"] : first["end"]], first["reason"], first["mode"]) == (
        "on 3 May at",
        "The date is wrong.",
        "critic",
    )
    changed = [
        [part["text"] for part in each["segments"] if part["kind"] != "same"] for each in (first, second)
    ]
    assert changed == [["3", "4"], ["非常", "很"]]


def test_one_is_accepted_and_one_rejected_and_the_agent_hears_of_it(project, model, document):
    first, second = document["suggestions"]
    project.api.ok("POST", f"/suggestions/{second['id']}/reject")
    page = project.api.ok("POST", f"/suggestions/{first['id']}/accept")
    assert (page["text"], page["suggestions"]) == (TEXT.replace("3", "4"), [])
    assert project.api.post(f"/suggestions/{first['id']}/accept").status_code == 409
    model.will("Fine.")
    project.chat("And now?")
    assert '"方案非常好" to "方案很好"' in text_of(model.requests[-1])


@pytest.mark.parametrize(
    ("verdict", "text"), [("accept", TEXT.replace("3", "4").replace("非常", "很")), ("reject", TEXT)]
)
def test_all_are_settled_at_once(project, document, verdict, text):
    page = project.api.ok("POST", f"/documents/{document['id']}/suggestions/{verdict}")
    assert (page["text"], page["suggestions"]) == (text, [])


def test_they_follow_the_text_and_go_stale_when_their_passage_changes(project, document):
    typed = "𠮷 A new start.\n\n" + TEXT.replace("3 May", "3 June")
    (left,) = project.save(document, typed)["suggestions"]
    assert typed[left["start"] : left["end"]] == "方案非常好"
    (stale,) = project.api.items(f"/documents/{document['id']}/suggestions?status=stale")
    assert project.api.post(f"/suggestions/{stale['id']}/accept").status_code == 409


def test_of_two_that_overlap_only_the_first_is_accepted(project, model, document):
    model.will(
        calls("edit_field", name="Doc", edits=[{"find": "May at the", "replace": "June by the"}]), "One more."
    )
    project.chat("More")
    assert (
        "on 4 May at the old"
        in project.api.ok("POST", f"/documents/{document['id']}/suggestions/accept")["text"]
    )


def test_changing_one_date_in_two_hundred_lines_leaves_the_rest_identical(project, model):
    text = "".join(f"* Line {number}:\t<b>x</b>  \n" for number in range(200))
    project.add_document("Doc", text.replace("Line 77", "3 May"))
    model.will(
        calls("edit_field", name="Doc", edits=[{"find": "3 May", "replace": "4 May"}], apply=True), "Changed."
    )
    project.chat("It was the fourth")
    assert project.texts()["Doc"] == text.replace("Line 77", "4 May")


def test_a_review_is_turned_into_suggestions_without_the_model_choosing_a_tool(project, model, configure):
    configure(cocreate_model_needs_guidance=True)
    document = project.add_document("Doc", "Fine. It was very very good. Fine. The end.")
    edits = [
        ("It was very very good.", "It shone."),
        ("Fine.", "Twice."),
        ("Invented.", "x"),
        ("The end.", "The end."),
    ]
    model.will(
        "ask",
        "The praise is empty.",
        json.dumps({"edits": [{"find": a, "replace": b, "reason": "Why"} for a, b in edits]}),
        "There.",
    )
    project.chat("Review", mode="critic")
    assert project.chat(document_id=document["id"], mode="critic", suggest=True)["reply"] == "There."
    page = project.page(document)
    assert ([each["new"] for each in page["suggestions"]], page["revision"]) == (["It shone."], 1)
    assert "The praise is empty." in text_of(model.requests[2])
    assert not any("tools" in request for request in model.requests[2:])


def test_while_the_writer_is_suggesting_so_is_the_agent(project, model):
    document = project.add_document("Doc", TEXT)
    rewritten = "😀 We met on 4 May at the new mill.\n\n这个方案很好。"
    whole = [("3 May at the old", "4 May at the new"), ("非常", "很")]
    passage = {"start": 2, "end": 8}

    def suggested(*replies, **fields):
        model.will(*replies)
        assert (
            project.chat("Do it", document_id=document["id"], as_suggestions=True, **fields)["status"]
            == "success"
        )
        return cleared()

    def cleared():
        found = project.suggestions(document)
        assert project.api.ok("POST", f"/documents/{document['id']}/suggestions/reject")["text"] == TEXT
        return found

    assert suggested("They met", selection=passage) == [("We", "They")]
    assert suggested(rewritten, next="rewriteArtifact") == whole
    assert suggested(rewritten, readingLevel="child") == whole
    assert suggested(calls("modify_field", name="Doc", instruction="Mend"), rewritten, "Done.") == whole
    assert suggested(calls("replace_text", find="old", replace="new"), "Done.") == [("old", "new")]
    assert re.search(r'Suggesting on.* 1 in "Doc"', model.requests[-1]["messages"][-1]["content"])
    assert len(suggested(calls("edit_field", name="Doc", edits=EDITS, apply=True), "Done.")) == 2
    assert "Suggesting on" in model.requests[-1]["messages"][-1]["content"]

    model.will(says("They met", finish="length"))
    project.chat("Do it", document_id=document["id"], as_suggestions=True, selection=passage)
    project.api.ok("POST", f"/drafts/{project.page(document)['drafts'][0]}/keep")
    assert cleared() == [("We", "They")]

    model.will(rewritten, "Done.", rewritten)
    project.chat("Do it", document_id=document["id"], next="rewriteArtifact")
    asked = [each for each in project.api.items(f"{project.path}/messages") if each["role"] == "user"]
    project.api.ok("POST", f"/messages/{asked[-1]['id']}/resend", as_suggestions=True, stream=False)
    assert (project.texts()["Doc"], project.suggestions(document)) == (TEXT, whole)
    assert project.api.ok("POST", f"/documents/{document['id']}/suggestions/accept")["text"] == rewritten
