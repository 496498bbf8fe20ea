"""Models and servers that misbehave."""

import pytest

from tests.clients import joined, read_to
from tests.scripted_model import Hold, calls, fails, notes, says, text_of


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (fails(500), "server failed"),
        (fails(401, "Bad key."), "API key"),
        (fails(429, "No credit.", "insufficient_quota"), "out of credit"),
        (fails(429), "limiting requests"),
        (says("Half a te", finish="length"), "output limit"),
        (says("Half a te", finish=None), "broke off"),
        (says("Half a te", Hold()), "silent for 0.5 seconds"),
    ],
)
def test_a_failed_rewrite_names_the_cause_loses_nothing_and_can_be_retried(
    project, model, configure, reply, cause
):
    document = project.add_document("Essay", "My words.")
    configure(cocreate_model_timeout=0.5 if "silent" in cause else None)
    model.will(reply)
    *_, error, done = project.events("Tighten it", document_id=document["id"], next="rewriteArtifact")
    assert (cause in error["message"], done["status"]) == (True, "error"), error
    assert project.messages() == [("user", "Tighten it")]
    assert [version["text"] for version in project.versions(document)] == ["My words."]

    configure(cocreate_model_timeout=None)
    model.will("Tight.", "Done.")
    assert project.api.ok("POST", f"/runs/{done['run_id']}/retry", stream=False)["status"] == "success"
    assert project.texts() == {"Essay": "Tight."}
    assert [role for role, _ in project.messages()].count("user") == 1


def test_after_a_failure_the_next_message_works_and_roles_alternate(project, model):
    model.will(fails(500), "Here.")
    project.chat("First")
    assert project.chat("Second")["reply"] == "Here."
    assert [message["role"] for message in model.requests[1]["messages"]] == ["system", "user"]
    assert "First" in text_of(model.requests[1])


def test_retry_after_a_failed_followup_does_not_write_again(project, model):
    document = project.add_document("Essay")
    model.will("Text.", fails(500), fails(500), "It is there.")
    run_id = project.chat(document_id=document["id"], next="generateArtifact")["run_id"]
    for _ in range(2):
        result = project.api.ok("POST", f"/runs/{run_id}/retry", stream=False)
        run_id = result["run_id"]
    assert (result["reply"], len(project.versions(document))) == ("It is there.", 1)


def test_stop_aborts_the_request_and_leaves_no_tool_call_unanswered(project, model):
    document = project.add_document("Essay", "My words.")
    hold = Hold()
    model.will(calls("modify_field", name="Essay", instruction="Shorter"), says("New", hold))
    with project.stream("Shorten") as events:
        run_id = read_to(events, "draft")[0]["run_id"]
        hold.wait()
        assert project.api.ok("POST", f"/runs/{run_id}/cancel")["status"] == "interrupted"
        assert list(events)[-1]["status"] == "interrupted"
    assert hold.aborted.wait(10)
    assert len(project.versions(document)) == 1
    model.will("Yes.")
    assert project.chat("Still there?")["reply"] == "Yes."


def test_a_cut_off_tool_call_is_not_carried_out(project, model):
    project.add_document("Essay", "My words.")
    call = calls("edit_field", name="Essay", edits=[{"find": "My", "replace": "Ha"}])
    call.finish = "length"
    model.will(call)
    assert "output limit" in project.chat("Edit")["error"]
    assert project.texts() == {"Essay": "My words."}


def test_a_cut_off_reply_stays_as_partial_until_it_is_retried(project, model):
    model.will(says("The start", finish="length"), "Whole.")
    run_id = project.chat("Tell me")["run_id"]
    assert project.api.items(f"{project.path}/messages")[1]["partial"]
    project.api.ok("POST", f"/runs/{run_id}/retry", stream=False)
    assert project.messages() == [("user", "Tell me"), ("assistant", "Whole.")]
    assert project.api.post(f"/runs/{run_id}/retry").status_code == 409


@pytest.mark.parametrize(
    "pieces",
    [
        [{"reasoning_content": "Secret plan"}, "Text."],
        [{"reasoning": "Secret plan"}, "Text."],
        ["\n<th", "ink>Secret", " plan</th", "ink>\n\nText."],
        ["<thinking>Secret plan</thinking>Text."],
        ["[THINK]Secret plan[/THINK]", "Text."],
        ["Secret plan\n", "</think>\n\nText."],
        ['Secret ```plan``` "now" </think>Text.'],
        [{"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Secret plan"}]}]}, "Text."],
    ],
)
def test_reasoning_never_reaches_a_document(project, model, pieces):
    model.will(says(*pieces), "Done.")
    project.chat("Write", next="generateArtifact")
    assert project.texts() == {"Untitled": "Text."}


def test_reasoning_goes_back_to_a_server_that_wants_it_after_a_tool_call(project, model):
    project.add_document("A", "text")
    call = calls("read_field", name="A")
    call.pieces.insert(0, {"reasoning_content": "I should read it."})

    def strict(request):
        caller = next(message for message in request["messages"] if message.get("tool_calls"))
        return (
            "Read."
            if caller.get("reasoning_content") == "I should read it."
            else fails(400, "Missing reasoning")
        )

    model.will(call, strict, strict)
    assert joined(project.events("Read A")) == "Read."
    assert project.chat("And again?")["reply"] == "Read."


@pytest.mark.parametrize("shown", [True, False])
def test_a_followup_and_a_memory_arrive_after_a_thousand_tokens_of_reasoning(
    project, model, configure, shown
):
    def thinks_first(answer):
        def reply(request):
            thought = [{"reasoning_content": "Hmm. " * 500}] if shown else []
            return (
                says(*thought, *answer.pieces)
                if request["max_tokens"] > 1050
                else says(*thought, finish="length")
            )

        return reply

    configure(cocreate_small_model="openai:small")
    model.will("Text.", *[thinks_first(says("Done."))] * 2)
    model.will_reflect(*[thinks_first(notes("Write briefly."))] * 2)
    assert project.chat("Be brief.", next="generateArtifact")["reply"] == "Done."
    assert project.memories() == ["Write briefly."]


@pytest.mark.parametrize(
    "refusal",
    [fails(400, "Input may be inappropriate.", "data_inspection_failed"), says(finish="content_filter")],
)
def test_a_filters_refusal_is_named_is_not_retried_and_the_message_can_be_removed(project, model, refusal):
    model.will(refusal, "Hello.")
    model.will_reflect(refusal)
    assert "content filter" in project.chat("Something touchy")["error"]
    project.memories()
    assert (len(model.requests), len(model.background_requests)) == (1, 1)
    project.api.ok("DELETE", f"/messages/{project.api.items(f'{project.path}/messages')[0]['id']}")
    assert project.chat("Hi")["reply"] == "Hello."
    assert "touchy" not in text_of(model.requests[1])


def test_stop_holds_while_tokens_are_pouring_in(project, model):
    document = project.add_document("Essay", "My words.")
    for _ in range(5):
        model.will(says(*["word "] * 1500, Hold()))
        with project.stream(document_id=document["id"], next="rewriteArtifact") as events:
            run_id = next(event for event in events if event.get("text"))["run_id"]
            assert project.api.ok("POST", f"/runs/{run_id}/cancel")["status"] == "interrupted"


def test_half_a_character_in_a_tool_call_does_not_break_the_conversation(project, model):
    model.will(calls("read_field", name="A\ud83d"), "Sorry.", "Fine.")
    assert [project.chat("Go")["status"] for _ in range(2)] == ["success", "success"]


def test_without_a_model_the_turn_says_so(project, configure):
    configure(cocreate_model="")
    assert "No model is chosen" in project.chat("Hi")["error"]
    assert project.messages() == [("user", "Hi")]


def test_a_loopback_model_is_reached_past_any_proxy_and_an_unusable_proxy_is_named(
    project, model, configure, monkeypatch
):
    monkeypatch.setenv("ALL_PROXY", "socks9://127.0.0.1:1")
    monkeypatch.setenv("HTTP_PROXY", model.url.removesuffix("/v1"))
    model.will("Direct.")
    assert project.chat("Hi")["reply"] == "Direct."
    project.memories()
    # The client cannot even be built, so nothing is sent to this name.
    configure(openai_base_url="http://model.invalid/v1")
    assert "ALL_PROXY" in project.chat("Hi")["error"]
