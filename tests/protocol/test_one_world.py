"""Threads are conversations, and assistants are modes."""

from cocreate.conversations.models import Message
from tests.protocol.conftest import artifact, ask, refusal, said, texts
from tests.scripted_model import calls, text_of


def test_an_assistant_is_a_mode_with_a_home_of_its_own(sdk, api, model):
    config = {"configurable": {"systemPrompt": "Speak as a sailor."}}
    sailor, other = (
        sdk.assistants.create("agent", name=name, config=config)["assistant_id"]
        for name in ("Sailor", "Cook")
    )
    model.will("Aye.", "Aye.", "Yes.")
    for assistant in (sailor, sailor, other):
        sdk.runs.wait(sdk.threads.create()["thread_id"], assistant, input=ask())
    assert "Speak as a sailor." in text_of(model.requests[0])
    assert sorted(each["name"] for each in api.items("/projects")) == ["Cook", "Sailor"]

    api.ok("PATCH", f"/modes/{sailor}", system_prompt="Speak as a pilot.")
    assert sdk.assistants.get(sailor)["config"]["configurable"]["systemPrompt"] == "Speak as a pilot."
    sdk.assistants.delete(sailor)
    assert (sailor in str(api.items("/modes")), len(api.items("/projects"))) == (False, 2)


def test_an_assistant_has_versions_a_graph_and_schemas(sdk, http):
    made = sdk.assistants.create("agent", name="One", config={"configurable": {"systemPrompt": "First."}})
    id = made["assistant_id"]
    sdk.assistants.update(id, name="Two", config={"configurable": {"systemPrompt": "Second."}})
    assert [each["name"] for each in sdk.assistants.get_versions(id)] == ["Two", "One"]
    back = sdk.assistants.set_latest(id, 1)
    assert (back["name"], back["version"], back["context"]) == ("One", 1, {"systemPrompt": "First."})
    assert "generateArtifact" in [node["id"] for node in sdk.assistants.get_graph(id)["nodes"]]
    assert "highlightedCode" in sdk.assistants.get_schemas(id)["input_schema"]["properties"]
    inner = {"webSearch": sdk.assistants.get_schemas("web_search")}
    assert (
        sdk.assistants.get_subgraphs(id, recurse=True)
        == sdk.assistants.get_subgraphs(id, "webSearch")
        == inner
    )
    assert sdk.assistants.get_subgraphs(id, "tools") == sdk.assistants.get_subgraphs("summarizer") == {}
    assert len(http.get("/assistants?limit=50").json()) == sdk.assistants.count() == 1 + 5 + 5
    assert refusal(sdk.assistants.create, "absent")[0] == 404
    assert refusal(sdk.assistants.create, "agent", assistant_id=id)[0] == 409


def test_a_project_and_a_mode_reach_the_studios_conversation(sdk, http, project, model):
    document = project.add_document("Post", "Rye.")
    model.will("Too short.", "Still.")
    project.chat("Well?", mode="critic", document_id=document["id"])
    values = sdk.runs.wait(f"{project.id}:critic", "agent", input=ask("And now?"))
    assert (
        said(values)
        == [text for role, text in project.messages("critic")]
        == ["Well?", "Too short.", "And now?", "Still."]
    )
    assert (texts(values), "Rye." in text_of(model.requests[-1])) == (["Rye."], True)
    assert [each["thread_id"] for each in http.get("/threads").json()] == [
        project.conversation("critic")["id"]
    ]


def test_metadata_names_the_project_and_the_mode_and_the_title_is_the_conversations(sdk, project, model):
    thread = sdk.threads.create(metadata={"project_id": project.id, "mode": "reader"})["thread_id"]
    model.will("Read.")
    sdk.runs.wait(thread, "agent", input=ask())
    sdk.threads.update(thread, metadata={"thread_title": "Mine"})
    conversation = project.conversation("reader")
    assert (conversation["id"], conversation["title"]) == (thread, "Mine")
    assert refusal(sdk.threads.update, thread, metadata={"mode": "critic"})[0] == 409
    assert refusal(sdk.threads.create, metadata={"mode": "absent"})[0] == 404


def test_another_assistant_answers_in_the_same_thread(sdk, thread, model):
    sailor = sdk.assistants.create("agent", config={"configurable": {"systemPrompt": "Speak as a sailor."}})
    model.will("Hi.", "Aye.", "Hi.")
    for assistant in ("agent", sailor["assistant_id"], "agent"):
        sdk.runs.wait(thread, assistant, input=ask())
    assert ["as a sailor" in text_of(request) for request in model.requests] == [False, True, False]


def test_a_messages_id_and_flags_come_back_and_its_files_are_attached(sdk, thread, model, project):
    file = {"name": "notes.txt", "type": "text", "data": "Spelt is sweet."}
    extras = {"__oc_hide_from_ui": True, "documents": [file]}
    model.will("Seen.")
    message = {
        "role": "user",
        "content": [{"type": "text", "text": "Look"}],
        "id": "m1",
        "additional_kwargs": extras,
    }
    first = sdk.runs.wait(thread, "agent", input={"messages": [message], "_messages": [message]})["messages"][
        0
    ]
    assert (first["id"], first["content"], first["additional_kwargs"]) == (
        "m1",
        "Look",
        {"__oc_hide_from_ui": True},
    )
    assert "Spelt is sweet." in text_of(model.requests[0])
    listed = f"{project.path}/attachments"
    assert [each["name"] for each in project.api.items(f"{listed}?conversation_id={thread}")] == ["notes.txt"]
    assert project.api.items(listed) == []

    copy = sdk.threads.copy(thread)["thread_id"]
    sdk.threads.delete(thread)
    model.will("Sweet.")
    sdk.runs.wait(copy, "agent", input=ask())
    assert "Spelt is sweet." in text_of(model.requests[1])


def test_history_shows_the_thread_as_it_was_and_only_the_newest_state_goes_on(sdk, thread, model):
    model.will(
        "One.",
        calls("edit_field", name="Post", edits=[{"find": "Old", "replace": "New"}], apply=True),
        "Two.",
    )
    sdk.runs.wait(thread, "agent", input=ask("a", artifact=artifact("Old")))
    sdk.runs.wait(thread, "agent", input=ask("b"))
    newest, *older = sdk.threads.get_history(thread)
    assert [said(each["values"]) for each in older] == [["a", "One.", "b"], ["a", "One."], ["a"]]
    assert (texts(newest["values"]), texts(older[1]["values"])) == (["Old", "New"], ["Old"])
    assert sdk.threads.get_state(thread, checkpoint=older[1]["checkpoint"]) == older[1]
    assert sdk.threads.get_history(thread, before=older[1]["checkpoint"]) == older[2:]
    assert (
        "Time travel"
        in refusal(sdk.threads.update_state, thread, ask(), checkpoint=older[0]["checkpoint"])[1]
    )
    model.will("Three.")
    assert (
        said(sdk.runs.wait(thread, "agent", input=ask("c"), checkpoint=newest["checkpoint"]))[-1] == "Three."
    )


def test_a_checkpoint_keeps_its_id_after_later_turns(sdk, thread, model):
    model.will("One.", "Two.")
    sdk.runs.wait(thread, "agent", input=ask("a"))
    checkpoint = sdk.threads.get_state(thread)["checkpoint"]
    sdk.runs.wait(thread, "agent", input=ask("b"))
    assert said(sdk.threads.get_state(thread, checkpoint=checkpoint)["values"]) == ["a", "One."]


def test_a_copy_has_the_messages_and_a_new_thread_takes_no_state(sdk, http, thread, model):
    model.will("Hi.")
    values = sdk.runs.wait(thread, "agent", input=ask(artifact=artifact("Rye.")))
    assert http.post(f"/threads/{thread}/copy").json()["values"] == values
    assert refusal(sdk.threads.update_state, sdk.threads.create()["thread_id"], ask())[0] == 400


def test_a_copy_keeps_a_paused_turn_off_the_record(sdk, http, thread, model):
    model.will("Get well.")
    sdk.runs.wait(thread, "agent", input=ask())
    Message.objects.filter(role="user").update(off_record=True)
    http.post(f"/threads/{thread}/copy")
    assert (Message.objects.count(), Message.objects.on_record().count()) == (4, 0)
