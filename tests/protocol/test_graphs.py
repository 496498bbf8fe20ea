"""The other four graphs, each run alone by name."""

import pytest

from tests.protocol.conftest import ask, refusal, said
from tests.research.conftest import internet  # noqa: F401
from tests.scripted_model import notes, text_of


def on_new_thread(sdk, graph, input, **configurable):
    return sdk.runs.wait(
        sdk.threads.create()["thread_id"], graph, input=input, config={"configurable": configurable}
    )


def test_thread_title_names_the_thread_that_it_is_given(sdk, thread, model):
    model.titles.replies.extend(["Rye bread", "Oats"])
    values = on_new_thread(sdk, "thread_title", ask("On rye"), open_canvas_thread_id=thread)
    assert values["title"] == sdk.threads.get(thread)["metadata"]["thread_title"] == "Rye bread"
    assert sdk.runs.wait(None, "thread_title", input=ask("On oats"))["title"] == "Oats"
    absent = {"configurable": {"open_canvas_thread_id": "0" * 32}}
    assert refusal(sdk.runs.wait, None, "thread_title", input=ask(), config=absent)[0] == 404


def test_the_summarizer_folds_the_models_messages_and_leaves_the_writers(sdk, thread, model):
    model.will("One.", "Two.", "Three.")
    first = sdk.runs.wait(thread, "agent", input=ask("On rye"))["messages"]
    sdk.runs.wait(thread, "agent", input=ask("On oats"))
    on_new_thread(sdk, "summarizer", {"messages": first, "threadId": thread})
    values = sdk.runs.wait(thread, "agent", input=ask("On spelt"))
    assert said(values, "_messages") == ["The minutes.", "On oats", "Two.", "On spelt", "Three."]
    assert (len(values["messages"]), "On rye" in text_of(model.requests[-1])) == (6, False)
    assert values["_messages"][0]["additional_kwargs"] == {"__oc_summarized_message": True}
    assert "The minutes." in said(sdk.runs.wait(None, "summarizer", input=ask()), "_messages")[0]


@pytest.mark.usefixtures("internet")
def test_web_search_tells_its_steps_and_results(sdk, model):
    model.will("search", "flour prices")
    parts = sdk.runs.stream(None, "web_search", input=ask("What does flour cost?"), stream_mode="updates")
    updates = {node: update for part in list(parts)[1:] for node, update in part.data.items()}
    assert list(updates) == ["classifyMessage", "queryGenerator", "search"]
    assert updates["search"]["webSearchResults"][0]["pageContent"] == "Flour costs 2 euros."


def test_web_search_with_no_engine_is_an_error(sdk):
    last = list(sdk.runs.stream(None, "web_search", input={"query": "rye"}))[-1]
    assert (last.event, "search" in last.data["message"]) == ("error", True)


def test_reflection_fills_the_assistants_memory_and_reads_no_message_twice(sdk, model):
    assistant = sdk.assistants.create("agent")["assistant_id"]
    model.will_reflect(notes("Never use emojis."))
    input = {"messages": [{"role": "user", "content": "Never use emojis.", "id": "m1"}]}
    values = on_new_thread(sdk, "reflection", input, open_canvas_assistant_id=assistant)
    stored = sdk.store.get_item(["memories", assistant], "reflection")["value"]
    assert values["reflections"] == stored == {"styleRules": [], "content": ["Never use emojis."]}
    asked = len(model.background_requests)
    again = on_new_thread(sdk, "reflection", input, open_canvas_assistant_id=assistant)
    assert (again["reflections"], len(model.background_requests)) == (stored, asked)
