"""A client cannot destroy the studio's work."""

import pytest
from django.db import connection

from cocreate.documents.models import Version
from tests.protocol.conftest import artifact, ask, said, texts
from tests.scripted_model import text_of

FIRST = "Rye is dense.\n\nOats are mild.\n\nSpelt is sweet."


@pytest.fixture
def document(sdk, thread, project):
    sdk.threads.update_state(thread, {"artifact": artifact(FIRST)})
    return project.documents()["Post"]


def history(document):
    return list(Version.objects.filter(document=document["id"]).values_list("text", flat=True))


def test_edits_on_both_sides_are_merged_again_and_again(sdk, thread, project, document):
    project.save(document, FIRST.replace("dense", "dark"))
    sdk.threads.update_state(thread, {"artifact": artifact(FIRST.replace("sweet", "nutty"))})
    assert project.texts()["Post"] == "Rye is dark.\n\nOats are mild.\n\nSpelt is nutty."
    sdk.threads.update_state(thread, {"artifact": artifact(FIRST.replace("sweet", "old"))})
    assert project.texts()["Post"] == "Rye is dark.\n\nOats are mild.\n\nSpelt is old."


def test_a_stale_artifact_undoes_nothing(sdk, thread, project, document, model):
    project.save(document, newer := f"{FIRST}\n\nBarley is new.")
    model.will("Yes.")
    values = sdk.runs.wait(thread, "agent", input=ask(artifact=artifact(FIRST)))
    assert (texts(values), "Barley is new." in text_of(model.requests[0])) == ([FIRST, newer], True)


def test_in_a_conflict_the_studios_text_stays_and_the_clients_is_a_version(sdk, thread, project, document):
    project.save(document, studios := FIRST.replace("dense", "dark"))
    sdk.threads.update_state(thread, {"artifact": artifact(clients := FIRST.replace("dense", "sour"))})
    assert (project.texts()["Post"], clients in history(document)) == (studios, True)


def test_a_shorter_list_of_versions_removes_none(sdk, thread, project, document):
    for text in ("Second.", "Third."):
        project.save(document, text)
        seen = texts(sdk.threads.get(thread)["values"])
    assert seen == [FIRST, "Second.", "Third."]
    sdk.threads.update_state(thread, {"artifact": artifact("Something else.")})
    assert {*seen, "Something else."} <= set(history(document))


def test_a_client_that_read_the_state_merges_from_what_it_read(sdk, thread, project, document):
    project.save(document, second := FIRST.replace("dense", "dark"))
    seen = sdk.threads.get(thread)["values"]["artifact"]
    project.save(document, second.replace("mild", "soft"))
    seen["contents"][-1]["fullMarkdown"] = second.replace("sweet", "nutty")
    sdk.threads.update_state(thread, {"artifact": seen})
    assert project.texts()["Post"] == "Rye is dark.\n\nOats are soft.\n\nSpelt is nutty."


def test_looking_at_an_older_version_changes_no_document(sdk, thread, project, document):
    project.save(document, "Second.")
    sdk.threads.update_state(thread, {"artifact": artifact(FIRST, "Second.", current=1)})
    assert sdk.threads.get(thread)["values"]["artifact"] == artifact(FIRST, "Second.", current=1)
    assert project.texts() == {"Post": "Second."}


def test_deleting_a_thread_keeps_its_document(sdk, thread, project, document):
    sdk.threads.delete(thread)
    assert (sdk.threads.search(), project.texts()) == ([], {"Post": FIRST})


def test_an_added_entry_does_not_swallow_the_studios_autosave(sdk, thread, project, document):
    project.save(document, studios := FIRST.replace("dense", "dark"), autosave=True)
    sdk.threads.update_state(thread, {"artifact": artifact(FIRST, clients := FIRST.replace("dense", "sour"))})
    assert (project.texts()["Post"], clients in history(document)) == (studios, True)


def test_an_artifact_goes_to_the_document_that_it_was_read_from_or_to_a_new_one(sdk, project, model):
    thread = f"{project.id}:assistant"
    model.will("Yes.", "Yes.", "Yes.")
    project.chat("Look", document_id=project.add_document("A", "Alpha.")["id"])
    seen = sdk.threads.get(thread)["values"]["artifact"]
    project.chat("Look", document_id=(second := project.add_document("B", "Beta."))["id"])
    seen["contents"][0]["fullMarkdown"] = "Alpha, edited."
    sdk.threads.update_state(thread, {"artifact": seen})
    project.chat("Look", document_id=second["id"], mode="critic")
    sdk.threads.update_state(f"{project.id}:critic", {"artifact": artifact("", title="Quick start")})
    assert project.texts() == {"A": "Alpha, edited.", "B": "Beta.", "Quick start": ""}


def test_turning_between_prose_and_code_keeps_one_document_for_each(sdk, thread, project):
    both = artifact("Prose.")
    both["contents"].append(
        {"index": 2, "type": "code", "title": "Script", "code": "x = 1", "language": "python"}
    )
    for index in (2, 1, 2, 1):
        sdk.threads.update_state(thread, {"artifact": {**both, "currentIndex": index}})
    assert project.texts() == {"Script": "x = 1", "Post": "Prose."}


def test_a_prompt_from_the_studio_outlives_a_clients_update(sdk, api):
    made = sdk.assistants.create("agent", config={"configurable": {"systemPrompt": "Old."}})
    id = made["assistant_id"]
    api.ok("PATCH", f"/modes/{id}", system_prompt="The studio's.")
    assert (
        sdk.assistants.update(id, name="Renamed", config=made["config"])["context"]["systemPrompt"]
        == "The studio's."
    )
    api.ok("PATCH", f"/modes/{id}", system_prompt="Its second.")
    sdk.assistants.update(id, config={"configurable": {"systemPrompt": "New."}})
    prompts = [each["context"]["systemPrompt"] for each in sdk.assistants.get_versions(id)]
    assert prompts[:2] == ["New.", "Its second."]


def test_a_resent_history_does_not_bring_back_a_replaced_turn(sdk, thread, project, model):
    model.will("Old reply.", "New reply.", "Third.")
    old = sdk.runs.wait(thread, "agent", input={"messages": [{"role": "user", "content": "Old", "id": "m1"}]})
    first = project.api.items(f"{project.path}/messages")[0]
    project.api.ok("POST", f"/messages/{first['id']}/resend", message="Edited", stream=False)
    values = sdk.runs.wait(thread, "agent", input={"messages": [*old["messages"], *ask("Next")["messages"]]})
    assert said(values) == ["Edited", "New reply.", "Next", "Third."]


@pytest.mark.parametrize(
    ("graph", "title"), [("agent", None), ("agent", "Renamed"), ("thread_title", None), ("reflection", None)]
)
def test_a_run_reads_no_old_versions_while_the_database_is_held(
    sdk, project, model, monkeypatch, graph, title
):
    def loaded(database, names, values):
        version = from_db(database, names, values)
        if connection.in_atomic_block and "text" in names:
            held.append(version.text)
        return version

    drafts = [f"Draft {number}." for number in range(4)]
    document = project.add_document("Post", drafts[0])
    for text in drafts[1:]:
        Version.objects.update(sealed=True)
        project.save(document, text)
    model.will("Yes.", "Still.")
    project.chat("Good?", document_id=document["id"])
    held, from_db = [], Version.from_db
    monkeypatch.setattr(Version, "from_db", loaded)
    input = ask(artifact=artifact(*drafts, title=title)) if title else ask()
    thread = f"{project.id}:assistant"
    assert "error" not in {part.event for part in sdk.runs.stream(thread, graph, input=input)}
    assert texts(sdk.threads.get_state(thread)["values"]) == drafts
    assert set(held) <= {drafts[-1]}
