import json
from importlib import import_module
from io import BytesIO
from itertools import takewhile
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from websockets.exceptions import ConnectionClosed

from agents.review.models import Report
from cocreate.accounts.models import User
from cocreate.conversations.models import Run
from cocreate.documents.actions import create_document
from cocreate.documents.editing.saving import save_text
from cocreate.documents.editing.versions import Author
from cocreate.documents.models import Document, Version
from cocreate.errors import Forbidden
from cocreate.projects.models import Invitation
from tests.clients import read_to, received
from tests.conftest import PASSWORD
from tests.memory.conftest import FIVE, SEVEN
from tests.scripted_model import Hold, answers, calls, change, changes, notes, replaces, says, text_of
from tests.teams.conftest import invite, member


def test_a_link_admits_one_person_and_only_one_from_staff_makes_an_account(project, writer, owner, client):
    form = {"username": "new", "password1": PASSWORD, "password2": PASSWORD}
    link, revoked, expired = (invite(project, "editor") for _ in range(3))
    project.api.ok("DELETE", f"/invitations/{revoked['id']}")
    Invitation.objects.filter(pk=expired["id"]).update(expires_at=timezone.now())
    assert [client.get(each["url"]).status_code for each in (revoked, expired, link)] == [404, 404, 200]
    assert client.post("/sign-up", form).status_code == 403
    User.objects.filter(pk=writer.pk).update(is_staff=True)
    assert "Newsletter" in client.post("/sign-up", form, follow=True).text
    roles = [(each["username"], each["role"]) for each in project.api.items(f"{project.path}/members")]
    assert roles == [("ada", "owner"), ("new", "editor")]
    client.force_login(owner)
    assert client.post(link["url"]).status_code == 404


def test_only_owners_manage_members_and_the_last_one_hands_over_first(project, editor):
    ada, ed = member(project, "ada"), member(project, "ed")
    for method, path in [("PATCH", ed), ("DELETE", ada), ("POST", f"{project.path}/invitations")]:
        assert "Only an owner" in editor.api.refusal(method, path, role="owner")
    assert "Only an owner" in editor.api.refusal("DELETE", project.path)
    for method in ("PATCH", "DELETE"):
        assert "would have no owner" in project.api.refusal(method, ada, role="viewer")
    link = invite(project, "owner")
    project.api.ok("PATCH", ed, role="owner")
    project.api.ok("DELETE", ada)
    assert "withdrawn" in project.api.refusal("POST", "/join", secret=link["secret"])
    assert project.api.items("/projects") == []


def test_removing_a_member_ends_their_socket_and_their_run(project, editor, model):
    document, hold = project.add_document("Essay", "Before."), Hold()
    model.will(says("After", hold, "."))
    with editor.socket() as socket:
        turn = {"message": "Redo it.", "document_id": document["id"], "next": "rewriteArtifact"}
        socket.send(json.dumps({"type": "chat", **turn}))
        hold.wait()
        project.api.ok("DELETE", member(project, "ed"))
        assert Run.objects.get().status == "interrupted"
        with pytest.raises(ConnectionClosed, match="4401"):
            list(received(socket))
    assert hold.aborted.wait(30)
    assert (project.texts(), project.memories(), model.background_requests) == ({"Essay": "Before."}, [], [])


def test_a_save_from_an_ended_membership_is_refused_after_a_new_invitation(project, editor):
    document, before = project.add_document("Essay", "Ours."), member(project, "ed")
    project.api.ok("DELETE", before)
    editor.api.ok("POST", "/join", secret=invite(project, "editor")["secret"])
    late = {"text": "Mine.", "base_revision": 1, "member_id": before.removeprefix("/members/")}
    assert editor.api.put(f"/documents/{document['id']}", json=late).status_code == 403
    assert project.texts() == {"Essay": "Ours."}
    editor.save(document, "Back.", member_id=member(project, "ed").removeprefix("/members/"))
    assert project.texts() == {"Essay": "Back."}


def test_members_share_documents_and_memories_but_not_what_they_said(project, editor, model, client):
    document = project.add_document("Syllabus", "Weeks.")
    project.api.ok("POST", "/memories", content="I write in SECRET ink.")
    model.will("Noted.", "New weeks.", "Done.")
    model.will_reflect(notes(FIVE))
    with editor.socket() as socket:
        project.chat("The course has 5 modules, SECRET.", mode="critic")
        (memory,) = project.memory_items()
        project.chat("Make it SECRET.", document_id=document["id"], next="rewriteArtifact")
        seen = read_to(received(socket), "document")
    assert "SECRET" in memory["quote"] and "SECRET" in project.versions(document)[0]["reason"]
    assert [(each["content"], each["author"]) for each in editor.memory_items()] == [(FIVE, "ada")]
    assert editor.texts() == {"Syllabus": "New weeks."}
    assert editor.api.items(f"{project.path}/memories?q=SECRET") == []

    model.will(calls("read_mode_history", mode_name="critic"), "Nothing there.")
    editor.chat("What did the critic hear?")
    assert FIVE in text_of(model.requests[-1])
    client.force_login(User.objects.get(username="ed"))
    both = [f"{project.path}/memories", f"/memories/{memory['id']}", f"/documents/{document['id']}/versions"]
    routes = [*both, f"{both[0]}/export?format=json", f"{both[1]}/history", f"{project.path}/conversations"]
    answered = [*map(client.get, both), *map(editor.api.get, routes)]
    assert {each.status_code for each in answered} == {200}
    assert "SECRET" not in str([seen, model.requests[-1], *(each.text for each in answered)])
    assert "shared with all members" in client.get(f"{project.path}/sharing-note").text


def test_a_critics_view_is_its_users_alone_until_they_share_it(project, editor, model, client):
    document = project.add_document("Essay", "Text.")

    def review(fault):
        model.will(fault)
        model.will_reflect(changes(findings=[fault]))
        project.chat("Well?", mode="critic", document_id=document["id"])
        return project.memory_items()[0]

    def seen_by_editor(view):
        model.will("Hello.")
        run = editor.chat("Hi")["run_id"]
        editor.settle()
        client.force_login(User.objects.get(username="ed"))
        both = [f"{project.path}/memories", f"/memories/{view['id']}", f"/runs/{run}/memories"]
        routes = [*both, f"{both[0]}/export", f"{both[1]}/history"]
        pages = [each.text for each in [*map(client.get, both), *map(editor.api.get, routes)]]
        return str([pages, model.requests[-1], model.background_requests[-1]])

    with editor.socket() as socket:
        review("It is a mess.")
        view = review("It is dull.")
        project.remember("Be brief.")
        events = takewhile(lambda event: event.get("content") != "Be brief.", received(socket))
        assert "It is" not in str(list(events))
    assert view["private"] and "dull" not in seen_by_editor(view)
    assert editor.api.post(f"/memories/{view['id']}/share").status_code == 404
    project.api.ok("POST", f"/memories/{view['id']}/share")
    assert [word in seen_by_editor(view) for word in ("dull", "a mess")] == [True, False]
    review("It is worse.")
    assert "It is worse" not in seen_by_editor(view)


def test_going_against_a_global_memory_does_not_show_its_words_to_the_project(project, editor, model):
    old = project.api.ok("POST", "/memories", content="I have dyslexia, so stay under 15 words.")["content"]
    model.will("Noted.")
    model.will_reflect(replaces(old, old.replace("15", "20")))
    project.chat("Make it 20 words.")
    (new,) = project.memory_items()
    assert editor.memories() == []
    project.api.ok("POST", f"/memories/{new['id']}/settle", keep="new")
    assert editor.api.items(f"{project.path}/memories?status=forgotten") == []


def test_a_suggestion_cites_a_global_memory_only_to_its_owner(project, editor, model):
    rule = project.api.ok("POST", "/memories", content="Never say synergy.")
    document = project.add_document("Essay", "We love synergy.")
    model.will_reflect(answers(breaches=[{"memory": 1, "quote": "synergy", "fix": "teamwork"}]))
    project.api.ok("POST", f"/documents/{document['id']}/check")
    project.settle()
    (own,), (shared,) = (each.page(document)["suggestions"] for each in (project, editor))
    assert (own["memory_id"], shared["memory_id"], shared["reason"]) == (rule["id"], None, "")
    editor.api.ok("POST", f"/suggestions/{shared['id']}/accept")
    assert "Never say" in own["reason"] and "Never say" not in str(editor.versions(document))

    # As a release before sharing stored it.
    Version.objects.filter(number=2).update(reason=f"Accepted: {own['reason']}")
    import_module("memory.migrations.0005_whose_words").cut_citations(apps, None)
    assert [each["reason"] for each in editor.versions(document)] == ["Accepted: …", "Created"]


def test_contradicting_another_members_memory_asks_first(project, editor, model):
    project.remember(FIVE)
    model.will("Noted.")
    model.will_reflect(replaces(FIVE, SEVEN))
    editor.chat("Make it 7 modules for the course.")
    assert project.memories() == [FIVE]
    (proposed,) = editor.api.items(f"{project.path}/memories?status=proposed")
    editor.api.ok("PATCH", f"/memories/{proposed['id']}", status="active")
    assert [(each["content"], each["author"]) for each in project.memory_items()] == [(SEVEN, "ed")]


def test_each_contradicted_memory_of_another_member_gets_its_proposal(project, editor, model):
    theirs, words = ["Readers are students.", "Write for students."], "Readers are teachers, not students."
    for content in theirs:
        project.remember(content)
    model.will("Noted.")
    model.will_reflect(changes(*(change("replace", words, each) for each in theirs)))
    editor.chat(words)
    assert project.memories() == theirs
    first, second = editor.api.items(f"{project.path}/memories?status=proposed")
    editor.api.ok("PATCH", f"/memories/{first['id']}", status="active")
    assert [each["id"] for each in project.memory_items()] == [second["contradicts_id"], first["id"]]
    editor.api.ok("PATCH", f"/memories/{second['id']}", status="active")
    assert project.memories() == [words]


def test_members_hear_nothing_of_anothers_jobs_or_global_memories(project, editor, model, client):
    rule = project.api.ok("POST", "/memories", content=FIVE)
    model.will("Noted.", "Noted.")
    model.will_reflect(notes(FIVE), "x", "x", "x")
    with editor.socket() as socket:
        project.chat(FIVE)
        project.chat("Be brief.")
        project.settle()
        project.add_document("Last")
        assert rule["id"] not in str(read_to(received(socket), "document"))
    for name, view, jobs in [("ada", project, ["failed", "done"]), ("ed", editor, [])]:
        client.force_login(User.objects.get(username=name))
        assert ("could not be read" in client.get(f"{project.path}/memories").text) == bool(jobs)
        assert [each["status"] for each in view.api.items(f"{project.path}/memory-jobs")] == jobs


def test_global_memories_reach_only_the_judges_of_a_report_that_stays_private(project, join, model):
    document = project.add_document("Essay", "Words.")
    project.remember(FIVE)
    project.api.ok("POST", "/memories", content="I write in SECRET ink.")

    def told(problem):
        finding = {"quote": "Words.", "problem": problem, "fix": "Better words."}
        model.will(answers(score=5, summary="Fair.", findings=[finding]))
        project.chat(document_id=document["id"], review=["coach"])
        return text_of(model.requests[-1])

    assert "SECRET" in told("Not in SECRET ink.")
    editor = join("ed", "editor")
    shared = told("Dull.")
    assert FIVE in shared and "SECRET" not in shared

    reports = f"/documents/{document['id']}/reports"
    public, private = project.api.items(reports)
    fix = f"/findings/{private['findings'][0]['id']}/suggest"
    assert "SECRET" in project.api.ok("POST", fix)["reason"]
    assert (editor.api.items(reports), editor.api.post(fix).status_code) == ([public], 404)
    archive = ZipFile(BytesIO(editor.api.get("/account/export").content))
    seen = str([editor.page(document), *map(archive.read, archive.namelist())])
    assert "Dull." in seen and "SECRET" not in seen

    # As an earlier release stored them.
    Report.objects.update(verdicts=public["verdicts"])
    assert (len(project.api.items(reports)), editor.api.items(reports)) == (2, [public])


def test_write_all_passes_over_another_members_unfinished_draft(project, editor, model):
    phase = project.api.ok("POST", f"{project.path}/phases", name="Lessons")["id"]
    project.add_document("Salt", brief="About salt.")
    model.will(says("Salt is ", Hold()), "Salt is salty.")
    with editor.stream(write_all=phase) as events:
        while "Salt" not in (last := read_to(events, "draft")[-1])["text"]:
            pass
        editor.api.ok("POST", f"/runs/{last['run_id']}/cancel")
    project.chat(write_all=phase)
    assert project.texts() == {"Salt": "Salt is salty."}


def test_an_attempts_document_stays_while_another_member_has_a_draft_of_it(project, editor, model):
    model.will(calls("generate_field_content", name="Poem", instruction="A poem"), "Rain.", "Done.")
    project.chat("A poem")
    poem = project.documents()["Poem"]
    model.will(says("Rain and", finish="length"), "No.")
    editor.chat("Longer", document_id=poem["id"], next="rewriteArtifact")
    asked = project.api.items(f"{project.path}/messages")[0]
    project.api.ok("POST", f"/messages/{asked['id']}/resend", stream=False)
    assert len(editor.page(poem)["drafts"]) == 1


def test_a_member_who_becomes_a_viewer_cannot_keep_a_draft_as_the_agents_suggestions(project, editor, model):
    document = project.add_document("Salt", "Salt is fine.")
    model.will(says("Salt is coarse", finish="length"))
    editor.chat("Coarser", document_id=document["id"], next="rewriteArtifact", as_suggestions=True)
    (draft,) = editor.page(document)["drafts"]
    project.api.ok("PATCH", member(project, "ed"), role="viewer")
    assert editor.api.post(f"/drafts/{draft}/keep").status_code == 403
    assert project.suggestions(document) == []


def test_a_member_who_becomes_a_viewer_no_longer_steers_the_agent_through_their_profile(
    project, editor, model
):
    profile = editor.api.ok("POST", "/profiles", name="Mine", voice="Dry")
    editor.api.ok("PATCH", project.path, creator_profile_id=profile["id"])
    project.api.ok("PATCH", member(project, "ed"), role="viewer")
    editor.api.ok("PATCH", f"/profiles/{profile['id']}", voice="SHOUTING")
    model.will("Hello.")
    project.chat("Hi")
    assert "SHOUTING" not in text_of(model.requests[-1])


@pytest.mark.parametrize("way", ["save", "conflict", "create"])
def test_a_viewers_text_is_refused_before_anything_is_written(project, viewer, way):
    document = Document.objects.get(pk=project.add_document("Post", "Theirs.")["id"])
    sent = {"text": "Mine.", "author": Author(User.objects.get(username="vi"))}
    stale = {"base_revision": -1, "base_text": "Base.", "keep": "theirs"}
    with CaptureQueriesContext(connection) as queries, pytest.raises(Forbidden):
        if way == "create":
            create_document(project=document.project, **sent)
        else:
            save_text(
                document=document, **sent, **{"base_revision": document.revision} if way == "save" else stale
            )
    assert not [each for each in queries if each["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
