import pytest
from django.utils import timezone

from cocreate.jobs import queue
from cocreate.jobs.models import Job
from tests.clients import until
from tests.coediting.typist import Typist
from tests.scripted_model import Hold, answers, fails, says, text_of
from tests.teams.test_comments import TEXT, comment

REWRITES = answers(answer="No: *far* is vague.", suggestion="rewrite", new_passage="We walked a mile.")


def replies(project, document):
    """Once the agent has answered."""

    def answered():
        found = project.api.items(f"/documents/{document['id']}/comments")[0]["replies"]
        return found[-1]["status"] != "waiting" and found

    return until(answered)


@pytest.mark.parametrize("guided", [False, True])
def test_a_mode_answers_in_the_thread_from_what_all_members_see(project, editor, model, configure, guided):
    configure(cocreate_model_needs_guidance=guided)
    api, document = project.api, project.add_document("Essay", TEXT, brief="A walk at dawn.")
    project.remember("Give distances in miles.")
    api.ok("POST", "/memories", content="Secret global.")
    api.ok("POST", "/modes", name="mine", display_name="Mine", system_prompt="Secret mode.")
    profile = api.ok("POST", "/profiles", name="Me", voice="Plain.")
    sample = api.project("Diary").add_document("Diary", "Secret sample.")
    api.ok("POST", f"/profiles/{profile['id']}/samples", document_id=sample["id"])
    api.ok("PATCH", project.path, creator_profile_id=profile["id"])
    talk = api.ok("POST", f"{project.path}/conversations", mode="critic")
    project.attach("Secret.txt", b"Secret file.", conversation_id=talk["id"])

    model.will(REWRITES)
    thread = comment(editor, document, "It reads oddly.")
    api.ok("POST", f"/comments/{thread['id']}/replies", text="@critic is this fair? @mine")
    _, answer = replies(editor, document)
    assert (answer["mode"], answer["author"], answer["text"]) == ("critic", None, "No: *far* is vague.")
    page = editor.page(document)
    (made,) = page["suggestions"]
    assert (made["id"], made["mode"], made["new"]) == (answer["suggestion_id"], "critic", "We walked a mile.")
    assert page["text"] == TEXT and project.messages("critic") == []
    (shown,) = map(text_of, model.requests)
    assert all(
        each in shown for each in ("in miles", "Plain.", "A walk at dawn", "ed: It reads", "Gulls cried")
    )
    assert "Secret" not in shown
    assert api.ok("GET", f"{project.path}/usage")["output_tokens"] > 0


def test_a_failure_shows_in_the_thread_and_the_asker_tries_again(project, viewer, model, configure):
    document, hold = project.add_document("Essay", TEXT), Hold()
    model.will(*[fails(400, "No such model.")] * 2, says(hold, *REWRITES.pieces), REWRITES)
    thread = comment(viewer, document, "请＠审稿人看看")
    (failed,) = replies(viewer, document)
    assert failed["status"] == "failed" and "No such model." in failed["note"]
    retry = f"/comments/{failed['id']}/retry"
    assert "Only the member who asked" in project.api.refusal("POST", retry)
    assert viewer.api.ok("POST", retry)["status"] == "waiting"
    hold.wait()
    project.save(document, TEXT.replace("out far", "on"))
    hold.release()
    assert replies(viewer, document)[0]["text"].endswith("Proposed: We walked a mile.")

    viewer.api.ok("POST", f"/comments/{thread['id']}/replies", text="@critic and now?")
    replies(viewer, document)
    assert [(each["author"], each["old"]) for each in project.page(document)["suggestions"]] == [
        ("vi", "We walked on.")
    ]

    configure(cocreate_rate_limits=True, cocreate_daily_tokens=1)
    viewer.api.ok("POST", f"/comments/{thread['id']}/replies", text="@critic more?")
    assert "tokens for one user" in replies(viewer, document)[-1]["note"]


def test_the_mode_is_shown_the_passage_although_someone_is_typing_above_it(project, model, monkeypatch):
    document = project.add_document("Essay", TEXT)
    model.will(REWRITES)
    with monkeypatch.context() as patch:
        patch.setattr(queue, "send_job", lambda job_id: None)
        patch.setattr("cocreate.documents.live.api.announce_typing", lambda document_id: None)
        comment(project, document, "@critic is this fair?")
        Typist(project, document).type(0, "At dawn: ")
    queue.dispatch()
    # Reading the thread would save the typing.
    until(lambda: model.requests)
    assert replies(project, document)[0]["text"] == "No: *far* is vague."
    assert [each["old"] for each in project.page(document)["suggestions"]] == ["We walked out far."]


def test_an_answer_whose_workers_were_killed_fails_and_can_be_tried_again(project, model, monkeypatch):
    document = project.add_document("Essay", TEXT)
    with monkeypatch.context() as patch:
        patch.setattr(queue, "send_job", lambda job_id: None)
        comment(project, document, "@critic is this fair?")
        Job.objects.update(status=Job.Status.RUNNING, attempts=3, due_at=timezone.now())
        queue.reclaim(lapsed_by=timezone.now())
    (failed,) = replies(project, document)
    assert failed["status"] == "failed" and "stopped before" in failed["note"]
    model.will(REWRITES)
    project.api.ok("POST", f"/comments/{failed['id']}/retry")
    assert replies(project, document)[0]["status"] == "answered"
