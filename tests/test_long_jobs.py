"""One person's big job holds nobody else up. These count the work in write transactions; `make bench` times it."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from django.db import connection, connections

from cocreate.documents import diff
from cocreate.documents.models import Document
from cocreate.documents.saving import save_text
from cocreate.documents.versions import Author
from tests.scripted_model import Hold, says

TEXT = "Rye is dense.\n\nOats are mild.\n\nSpelt is sweet."
REWRITTEN = "Rye is very dark.\n\nOats are mild.\n\nSpelt is nutty."


@pytest.fixture
def document(project):
    document = project.add_document("Post", TEXT)
    start = TEXT.index("Oats")
    project.api.ok(
        "POST", f"/documents/{document['id']}/comments", text="Are they?", start=start, end=start + 4
    )
    return document


def commented(page):
    return [page["text"][each["start"] : each["end"]] for each in page["comments"]]


@pytest.fixture
def before_comparing(monkeypatch):
    """Is called, on the server's thread, whenever two texts are about to be compared."""
    hook, compare = Mock(), diff._differing

    def watched(*texts):
        hook(in_transaction=connection.in_atomic_block)
        return compare(*texts)

    monkeypatch.setattr(diff, "_differing", watched)
    return hook


def save(project, document, model):
    project.save(document, REWRITTEN)


def merge(project, document, model):
    project.save(document, TEXT.replace("sweet", "nutty"))
    stale = {"text": TEXT.replace("dense", "very dark"), "base_revision": 1, "base_text": TEXT}
    project.api.ok("PUT", f"/documents/{document['id']}", **stale)


def restore(project, document, model):
    project.save(document, REWRITTEN)
    project.save(document, TEXT)
    project.api.ok("POST", f"/versions/{project.versions(document)[1]['id']}/restore")


def undo(project, document, model):
    project.save(document, REWRITTEN.replace("nutty", "sweet"))
    project.save(document, f"Title\n\n{REWRITTEN.replace('nutty', 'sweet')}")
    project.save(document, f"Title\n\n{REWRITTEN}")
    project.api.ok("POST", f"/versions/{project.versions(document)[1]['id']}/undo")


def finish_a_draft(project, document, model):
    model.will(says(hold := Hold(), TEXT.replace("dense", "very dark")), "Done.")
    with project.stream("Darker.", document_id=document["id"], next="rewriteArtifact") as events:
        hold.wait()
        project.save(document, TEXT.replace("sweet", "nutty"))
        hold.release()
        assert list(events)[-1]["status"] == "success"


def keep_a_draft(project, document, model):
    model.will(says(REWRITTEN, finish="length"))
    project.chat("Darker.", document_id=document["id"], next="rewriteArtifact")
    project.api.ok("POST", f"/drafts/{project.page(document)['drafts'][0]}/keep")


def regenerate(project, document, model):
    model.will(TEXT.replace("dense", "heavy"), "Done.", REWRITTEN, "Done.")
    project.chat("Darker.", document_id=document["id"], next="rewriteArtifact")
    asked = project.api.items(f"{project.path}/messages?mode=assistant")[0]
    project.api.ok("POST", f"/messages/{asked['id']}/resend", stream=False)


def send_an_artifact(project, document, model):
    model.will("Yes.")
    project.chat("Good?", document_id=document["id"])
    entry = {"index": 1, "type": "text", "title": "Post", "fullMarkdown": REWRITTEN}
    address = f"{project.api.site}/threads/{project.conversation()['id']}/state"
    project.api.ok("POST", address, values={"artifact": {"currentIndex": 1, "contents": [entry]}})


@pytest.mark.parametrize(
    "change", [save, merge, restore, undo, finish_a_draft, keep_a_draft, regenerate, send_an_artifact]
)
def test_no_texts_are_compared_while_the_database_is_held(project, document, model, before_comparing, change):
    change(project, document, model)
    page = project.page(document)
    assert (page["text"], commented(page)) == (REWRITTEN, ["Oats"])
    assert {call.kwargs["in_transaction"] for call in before_comparing.call_args_list} == {False}


@pytest.mark.parametrize("keys", [1, 1000], ids=["once", "without end"])
def test_what_another_saves_during_a_long_merge_is_kept(project, document, writer, before_comparing, keys):
    typed = []

    def type_a_key():
        current, author = Document.objects.get(pk=document["id"]), Author(writer)
        save_text(document=current, text=f"{current.text}!", base_revision=current.revision, author=author)
        connections.close_all()

    def interrupt(in_transaction):
        if not in_transaction and len(typed) < keys:
            before_comparing.side_effect = None
            with ThreadPoolExecutor() as other:
                typed.append(other.submit(type_a_key).result())
            before_comparing.side_effect = interrupt

    project.save(document, f"{TEXT}\n\nEnd")
    before_comparing.side_effect = interrupt
    mine = f"Title\n\n{TEXT}"
    page = project.api.ok("PUT", f"/documents/{document['id']}", text=mine, base_revision=1, base_text=TEXT)
    assert 0 < len(typed) < 100
    assert (page["text"], commented(page)) == (f"{mine}\n\nEnd{'!' * len(typed)}", ["Oats"])
