"""Roles and limits hold for LangGraph clients too."""

import json
from io import BytesIO
from zipfile import ZipFile

from agents.protocol.models import ThreadRun
from tests.clients import until
from tests.protocol.conftest import artifact, ask
from tests.scripted_model import Hold, says
from tests.teams.conftest import member
from tests.teams.test_walk import shared


def send(project, route, method="POST", **body):
    return project.api.request(method, project.api.site + route, json=body)


def test_a_viewer_talks_but_changes_no_document_memory_or_file(project, viewer, model):
    document = project.add_document("Post", "Text.")
    project.remember("Keep it short.")
    model.will("Hello.", "Again.")
    viewer.chat("Hi", document_id=document["id"])
    thread = f"/threads/{project.id}:assistant"
    assert send(viewer, f"{thread}/state", values={"artifact": artifact("Text.")}).is_success
    send(viewer, f"{thread}/state", "GET")
    before = shared()

    for changed in (artifact("Text.", title="Mine"), artifact("Other."), artifact("Text.", "New.")):
        assert send(viewer, f"{thread}/state", values={"artifact": changed}).status_code == 403
    file = {"documents": [{"name": "a.txt", "type": "text", "data": "x"}]}
    for graph, input in [
        ("agent", ask(artifact=artifact("Other."))),
        ("agent", ask(next="generateArtifact")),
        ("agent", {"artifactLength": "short"}),
        ("agent", {"messages": [{"role": "user", "content": "x", "additional_kwargs": file}]}),
        ("reflection", ask("Never use commas.")),
    ]:
        answer = send(viewer, f"{thread}/runs/wait", assistant_id=graph, input=input).json()
        assert "You are a viewer" in answer["__error__"]["message"], input
    memories = {"namespace": ["memories", project.id], "key": "reflection"}
    assert send(viewer, "/store/items", "PUT", **memories, value={"content": []}).status_code == 403
    assert send(viewer, "/store/items", "DELETE", **memories).status_code == 403
    files = {"namespace": ["context_documents"], "key": viewer.api.items("/modes")[0]["id"]}
    assert send(viewer, "/store/items", "PUT", **files, value=file).status_code == 403

    answer = send(viewer, f"{thread}/runs/wait", assistant_id="agent", input=ask("Never use commas."))
    assert answer.json()["messages"][-1]["content"] == "Again."
    project.settle()
    assert (shared(), model.background_requests) == (before, [])
    assert project.api.items(f"{project.path}/attachments") == []


def test_an_editors_client_forgets_only_its_own_and_its_run_ends_with_the_membership(
    project, editor, model, configure
):
    project.remember("Keep it short.")
    memories = {"namespace": ["memories", project.id], "key": "reflection"}
    send(editor, "/store/items", "PUT", **memories, value={"content": ["No emojis."]})
    assert project.memories() == ["Keep it short.", "No emojis."]

    configure(cocreate_runs_at_once=1, cocreate_turns_per_minute=1)
    hold, runs = Hold(), f"/threads/{project.id}:assistant/runs"
    model.titles.replies.append(says(hold, "A title"))
    assert send(editor, runs, assistant_id="thread_title", input=ask()).is_success
    hold.wait()
    refused = send(editor, "/runs", assistant_id="agent", input=ask())
    assert (refused.status_code, "in a minute" in refused.text) == (429, True)
    configure(cocreate_turns_per_minute=9)
    assert "under way" in send(editor, "/runs", assistant_id="summarizer", input=ask()).text
    project.api.ok("DELETE", member(project, "ed"))
    assert hold.aborted.wait(30)
    until(lambda: ThreadRun.objects.get().studio_run.status == "interrupted")
    assert send(editor, runs, "GET").status_code == 404


def test_an_accounts_export_tells_how_a_clients_run_ended(project, model):
    model.will(says(""))
    send(project, f"/threads/{project.id}:assistant/runs/wait", assistant_id="agent", input=ask())
    archive = ZipFile(BytesIO(project.api.get("/account/export").content))
    run = json.loads(archive.read("data/threadrun.jsonl"))
    assert (run["status"], run["error_type"], "empty answer" in run["error"]) == ("error", "ModelError", True)
