"""Turns through the REST API: speaking, writing and the tools."""

import pytest

from tests.clients import joined
from tests.scripted_model import calls, notes, says, text_of

MODES = ["assistant", "strategist", "critic", "reader", "creative"]


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def test_a_reply_streams_in_numbered_events_from_a_single_call(project, model):
    model.will(says("Hello ", "there."))
    events = project.events("Hi")
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert (events[0]["type"], events[-1]["type"], events[-1]["status"]) == ("run", "done", "success")
    assert joined(events) == "Hello there."
    assert {event["node"] for event in events if event["type"] == "token"} == {"replyToGeneralInput"}
    assert events[1]["message_id"] == project.api.items(f"{project.path}/messages")[1]["id"]
    assert len(model.requests) == 1


def test_each_mode_has_its_own_identity_and_conversation_and_the_same_tools(project, model):
    for mode in MODES:
        model.will(f"Reply of {mode}")
        project.chat(f"To {mode}", **({} if mode == "assistant" else {"mode": mode}))
    for mode, request in zip(MODES, model.requests, strict=True):
        assert project.messages(mode) == [("user", f"To {mode}"), ("assistant", f"Reply of {mode}")]
        system = request["messages"][0]["content"].lower()
        assert [each for each in MODES if f"you are the {each}" in system] == [mode]
        assert request["tools"] == model.requests[0]["tools"]


def test_the_critic_knows_what_the_assistant_was_told(project, model):
    model.will("Noted.", "It shouts.")
    model.will_reflect(notes("Never use exclamation marks."))
    project.chat("No exclamation marks, please.")
    assert project.memories() == ["Never use exclamation marks."]
    project.chat("Review it.", mode="critic")
    system, question = model.requests[1]["messages"]
    assert "- Never use exclamation marks. (told to assistant)" in system["content"]
    assert "please" not in question["content"]


def test_the_agent_writes_a_document_as_a_draft_and_then_a_version(project, model):
    model.will(
        calls("generate_field_content", name="Welcome", instruction="A greeting"),
        says("# Hi\n\n", "Come in."),
    )
    model.will("Written.")
    events = project.events("Write a welcome")
    assert joined(events, "draft") == "# Hi\n\nCome in."
    assert {event["node"] for event in events if event["type"] == "draft"} == {"generateArtifact"}
    assert [event["text"] for event in events if event["type"] == "tool"] == ["Wrote “Welcome”"]
    assert joined(events) == "Written."
    (document,) = project.api.items(f"{project.path}/documents")
    assert [(v["text"], v["mode"], v["reason"]) for v in project.versions(document)] == [
        ("# Hi\n\nCome in.", "assistant", "A greeting")
    ]
    assert "tools" not in model.requests[1]
    assert "Come in." in text_of(model.requests[2])


@pytest.mark.parametrize(("text", "next"), [("", "generateArtifact"), ("Old words.", "rewriteArtifact")])
def test_a_button_writes_with_the_mode_and_the_memory_and_then_follows_up(project, model, text, next):
    project.remember("Use British spelling.")
    document = project.add_document("Note", text)
    model.will("Colour.", "Done.", "Yes.")
    result = project.chat(document_id=document["id"], next=next, mode="creative")
    assert (result["reply"], result["documents"][0]["text"]) == ("Done.", "Colour.")
    writing, followup = model.requests
    assert all(words in text_of(writing) for words in ("Use British spelling.", "You are the Creative", text))
    assert followup["max_tokens"] == 250

    assert project.chat("Is it good?", mode="creative")["documents"] == []
    assert "tools" in model.requests[2]


def test_an_edit_lands_on_the_open_document_and_not_the_newest(project, model):
    older = project.add_document("Older", "Body.")
    project.add_document("Newest", "Body.")
    model.will(
        calls("edit_field", edits=[{"find": "Body.", "replace": "# Title\n\nBody."}], apply=True), "Added."
    )
    project.chat("Add a title", document_id=older["id"])
    assert project.texts() == {"Older": "# Title\n\nBody.", "Newest": "Body."}
    assert '"Older" (OPEN' in text_of(model.requests[0])
    assert '<document name="Newest"' not in text_of(model.requests[0])


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (calls("read_field", name="Outlin"), "The nearest are: Outline"),
        (calls("read_field", name="Outline", page=9), "are 1 to 1"),
        (calls("edit_field", name="Outline", edits=[{"find": "two", "replace": "2"}, {"find": "six", "replace": ""}]), "“six” is not in"),
        (calls("edit_field", name="Outline", edits=[{"find": "one", "replace": "1"}]), "more than once"),
        (calls("edit_field", name="Outline"), "edits: Field required"),
        (calls("generate_field_content", name="outline", instruction="x"), "already has text"),
        (calls("modify_field", name="Nothing", instruction="x"), "no document named"),
        (calls("read_mode_history", mode_name="poet"), "The modes are: assistant"),
        (calls("manage_memory", action="forget", content="x"), "Nothing was forgotten"),
        (calls("launch"), "There is no tool launch"),
    ],
)  # fmt: skip
def test_a_wrong_call_goes_back_to_the_model_and_changes_nothing(project, model, call, told):
    project.add_document("Outline", "one two one")
    model.will(call, "Sorry.")
    assert project.chat("Go")["status"] == "success"
    assert told in results(model.requests[1])[0]
    assert project.texts() == {"Outline": "one two one"}


def test_several_calls_in_one_reply_run_in_order(project, model):
    write = calls("generate_field_content", name="B", instruction="Second")
    model.will(
        calls("generate_field_content", write, calls("read_field", name="A"), name="A", instruction="First")
    )
    model.will("Text A", "Text B", "Both done.")
    assert len(project.chat("Write two")["documents"]) == 2
    assert project.texts() == {"A": "Text A", "B": "Text B"}
    assert "Text A" in results(model.requests[-1])[2]


def test_another_modes_conversation_can_be_read_up_to_twenty_messages(project, model):
    for number in range(11):
        model.will(f"Finding {number}.")
        project.chat(f"Question {number}?", mode="critic")
    model.will(calls("read_mode_history", mode_name="Critic", limit=99), "I see.")
    project.chat("What did the critic say?")
    lines = results(model.requests[-1])[0].splitlines()[1:-1]
    assert (len(lines), lines[0], lines[-1]) == (20, "writer: Question 1?", "critic: Finding 10.")


def test_the_agent_remembers_and_forgets_at_the_users_word(project, model):
    project.remember("The course has 5 modules.")
    model.will(calls("manage_memory", action="remember", content="The brand is Fern."), "Kept.")
    project.chat("Remember the brand: Fern")
    model.will(calls("manage_memory", action="forget", content="The course has 7 modules."), "Which?")
    project.chat("Forget the seven modules")
    assert project.memories() == ["The course has 5 modules.", "The brand is Fern."]
    model.will(calls("manage_memory", action="forget", content="the course has 5 modules"), "Gone.")
    project.chat("Forget the modules")
    assert project.memories() == ["The brand is Fern."]


def test_at_the_step_limit_the_agent_says_what_is_left(project, model):
    project.add_document("A", "text")
    model.will(*[calls("read_field", name="A") for _ in range(10)], "Two are left.")
    assert project.chat("Read on")["reply"] == "Two are left."
    assert "tools" not in model.requests[-1]


@pytest.mark.parametrize(
    ("kind", "output", "saved"),
    [
        ("markdown", "```markdown\n# A\n\n```js\nx\n```\n```", "# A\n\n```js\nx\n```"),
        ("markdown", '<document name="Doc">\n# A\n</document>', "# A"),
        ("markdown", "```js\na\n```\ntext\n```js\nb\n```", "```js\na\n```\ntext\n```js\nb\n```"),
        (
            "markdown",
            "Use `</think>` and <think>x</think>.\r\nEnd",
            "Use `</think>` and <think>x</think>.\nEnd",
        ),
        ("markdown", "Text.\n</passage>", "Text."),
        ("code", "```python\n    x = 1\n```", "    x = 1"),
    ],
)
def test_wrapping_is_removed_from_a_draft_and_its_own_content_stays(project, model, kind, output, saved):
    document = project.add_document("Doc", kind=kind)
    model.will(output, "Done.")
    project.chat(document_id=document["id"], next="generateArtifact")
    assert project.texts() == {"Doc": saved}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"message": "  "}, 422, "empty"),
        ({"message": "a\x00b"}, 422, "U+0000"),
        ({"message": "x" * 200_001}, 422, "the limit is 200000"),
        ({"message": "Hi", "mode": "poet"}, 404, "no mode “poet”"),
        ({"message": "Hi", "document_id": "7"}, 422, "document_id"),
        ({"message": "Hi", "next": "rewriteArtifact"}, 422, "needs a document_id"),
        ({"message": "Hi", "colour": "red"}, 422, "Not supported: colour"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_names_its_cause_and_saves_nothing(project, body, status, cause):
    response = project.api.post(f"{project.path}/chat", json=body)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
    assert project.messages() == []
