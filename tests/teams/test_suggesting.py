from uuid import uuid4

import pytest

from cocreate.documents.feedback.anchors import PositionMap
from cocreate.projects.models import Project
from cocreate.text.diff import changes
from memory.proposals.edit_pairs import pairs_of
from tests.scripted_model import text_of
from tests.teams.test_comments import TEXT


def suggest(project, document, old, new, **fields):
    body = {"start": document["text"].index(old), "old": old, "new": new, **fields}
    return project.api.ok("POST", f"/documents/{document['id']}/suggestions", **body)


def test_a_viewer_suggests_while_others_type_and_an_editor_decides(project, viewer, editor):
    document = project.add_document("Essay", TEXT)
    path = f"/documents/{document['id']}/suggestions"
    made = suggest(viewer, document, "far", "a mi", id=str(uuid4()))
    project.save(document, f"Dawn. {TEXT}")
    assert suggest(viewer, document, "far", "a mile", id=made["id"])["id"] == made["id"]
    suggest(viewer, document, "", "很", start=11, before="The tide was ", after="changed since")
    withdrawn = suggest(viewer, document, " Gulls cried.", "")
    assert "Only its author" in editor.api.refusal("DELETE", f"/suggestions/{withdrawn['id']}")
    assert "Only its author" in editor.api.refusal("POST", path, id=made["id"], start=0, old="", new="x")
    viewer.api.ok("DELETE", f"/suggestions/{withdrawn['id']}")

    page = project.save(document, f"Dawn. {TEXT}".replace("out far", "out"))
    shown = [(each["author"], each["by_person"], each["own"], each["old"]) for each in page["suggestions"]]
    assert shown == [("vi", True, False, "")] * 2
    assert "You are a viewer" in viewer.api.refusal("POST", f"{path}/accept")
    assert (
        editor.api.ok("POST", f"{path}/accept")["text"]
        == "Dawn. 🌊 The tide was 很low. We walked outa mile. Gulls cried."
    )
    assert viewer.api.ok("GET", f"/suggestions/{made['id']}")["status"] == "accepted"

    for bad, reason in [
        ({"id": made["id"]}, "no longer open"),
        ({"old": "absent"}, "has changed"),
        ({"start": 999}, "not within"),
        ({"old": "x"}, "same as the old"),
    ]:
        assert reason in viewer.api.refusal("POST", path, **{"start": 0, "old": "", "new": "x", **bad})


@pytest.mark.parametrize(
    ("marked", "text", "expected"),
    [
        ("One [two] three.", "Zero. One two three.", "Zero. One [two] three."),
        ("One [two] three.", "One twos three.", "One [two]s three."),
        ("One [two too] three.", "One too three.", "One [too] three."),
        ("One [two] three.", "One three.", "One []three."),
        ("One tw[]o three.", "One twosome three.", "One tw[]osome three."),
        ("One[] two.", "One more two.", "One[] more two."),
        ("One [two] three.", "", "[]"),
    ],
)
def test_where_a_persons_suggestion_is_after_an_edit(marked, text, expected):
    before, start, end = marked.replace("[", "").replace("]", ""), marked.index("["), marked.index("]") - 1
    start, end = PositionMap(before, text, changes(before, text)).place_of_proposal(start, end)
    assert f"{text[:start]}[{text[start:end]}]{text[end:]}" == expected


def test_the_agent_does_not_take_a_persons_suggestion_for_its_own(project, viewer, model, writer):
    document = project.add_document("Essay", TEXT)
    project.api.ok("POST", f"/suggestions/{suggest(viewer, document, 'far', 'Rejected')['id']}/reject")
    suggest(viewer, document, "low", "Waiting")
    model.will('{"findings": [], "summary": "Fine."}')
    project.chat(document_id=document["id"], suggest=True)
    assert not any(word in text_of(model.requests[-1]) for word in ("Rejected", "Waiting"))
    assert "Rejected" not in str(pairs_of(writer, Project.objects.get()))


def test_a_suggestion_that_changed_after_it_was_read_is_not_accepted(project, viewer):
    document = project.add_document("Essay", TEXT)
    read = suggest(viewer, document, "far", "a mile")["id"]
    one, every = f"/suggestions/{read}/accept", f"/documents/{document['id']}/suggestions/accept"
    suggest(viewer, document, "far", "a mile, you fool", id=read)
    assert "changed or added" in project.api.refusal("POST", one, seen={read: ["far", "a mile"]})
    suggest(viewer, document, "far", "a mile", id=read)
    suggest(viewer, document, " Gulls cried.", "")
    assert "changed or added" in project.api.refusal("POST", every, seen={read: ["far", "a mile"]})
    assert project.api.ok("POST", one, seen={read: ["far", "a mile"]})["text"] == TEXT.replace(
        "far", "a mile"
    )
