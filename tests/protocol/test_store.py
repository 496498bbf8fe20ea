import base64

import pytest

from tests.protocol.conftest import artifact, ask, refusal
from tests.scripted_model import text_of


def value(sdk, namespace, key):
    return (sdk.store.get_item(namespace, key) or {}).get("value")


def test_plain_items_are_found_by_prefix_and_filter(sdk, http):
    for namespace, n in [(["memories", "user-1"], 1), (["memories", "user-2"], 2), (["other"], 3)]:
        sdk.store.put_item(namespace, "reflection", {"n": n, "deep": {"odd": n % 2}})

    def found(prefix, **filter):
        return sorted(each["value"]["n"] for each in sdk.store.search_items(prefix, filter=filter)["items"])

    assert (found(["memories"]), found([], n={"$gte": 2}), found([], deep={"odd": 1})) == (
        [1, 2],
        [2, 3],
        [1, 3],
    )
    assert sdk.store.list_namespaces(max_depth=1)["namespaces"] == [["memories"], ["other"]]
    assert sdk.store.list_namespaces(suffix=["user-2"])["namespaces"] == [["memories", "user-2"]]
    assert refusal(sdk.store.search_items, [], query="rye") == (422, "Not supported: query.")
    assert http.put("/store/items", json={"namespace": ["a.b"], "key": "k", "value": {}}).status_code == 422
    assert http.get("/store/items?namespace=a").status_code == 400


def test_a_write_forgets_restorably_and_never_what_is_pinned_or_global(sdk, api, project):
    _, pinned, lost = map(
        project.remember, ["Use British spelling.", "The hero is Mia.", "It is set in Leeds."]
    )
    api.ok("PATCH", f"/memories/{pinned['id']}", pinned=True)
    api.ok("POST", "/memories", content="I am a baker.")
    address = ["memories", project.id], "reflection"
    sdk.store.put_item(*address, {"styleRules": ["Use British spelling.", "No emojis."], "content": []})
    assert value(sdk, *address) == {
        "styleRules": ["Use British spelling.", "No emojis."],
        "content": ["The hero is Mia.", "I am a baker."],
    }
    sdk.store.delete_item(*address)
    api.ok("PATCH", f"/memories/{lost['id']}", status="active")
    assert value(sdk, *address)["content"] == ["The hero is Mia.", "It is set in Leeds.", "I am a baker."]
    assert refusal(sdk.store.put_item, *address, {"content": "text"})[0] == 422


def test_an_assistants_memories_reach_its_prompt(sdk, model):
    assistant = sdk.assistants.create("agent")["assistant_id"]
    assert value(sdk, ["memories", assistant], "reflection") is None
    sdk.store.put_item(["memories", assistant], "reflection", {"styleRules": ["No emojis."], "content": []})
    model.will("Hi.")
    sdk.runs.wait(None, assistant, input=ask())
    assert "No emojis." in text_of(model.requests[0])
    assert sdk.store.list_namespaces(prefix=["memories"])["namespaces"] == [["memories", assistant]]


def test_custom_actions_are_the_studios_and_a_write_changes_only_what_the_client_changed(
    sdk, api, thread, model
):
    address = ["custom_actions", "anyone"], "actions"
    flags = {"includeReflections": False, "includePrefix": True, "includeRecentHistory": False}
    actions = {id: {"id": id, "title": id, "prompt": f"Make it {id}.", **flags} for id in ("loud", "soft")}
    sdk.store.put_item(*address, actions)
    assert value(sdk, *address) == actions
    api.ok("POST", "/actions", title="Mine", prompt="From the studio.")
    api.ok("PATCH", f"/actions/{api.items('/actions')[1]['id']}", prompt="Make it LOUD.")
    sdk.store.put_item(*address, {"loud": actions["loud"]})
    assert {each["title"]: each["prompt"] for each in api.items("/actions")} == {
        "Mine": "From the studio.",
        "loud": "Make it LOUD.",
    }
    model.will("RYE.", "Done.")
    sdk.runs.wait(thread, "agent", input={"artifact": artifact("Rye."), "customQuickActionId": "loud"})
    assert "Make it LOUD." in text_of(model.requests[0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_context_documents_are_the_modes_reference_files(sdk, api, model, encoding):
    assistant = sdk.assistants.create("agent")["assistant_id"]
    text = "黑麦面包的口感很扎实，适合配奶酪和果酱一起吃。"
    sent = {
        "name": "guide.txt",
        "type": "text/plain",
        "data": base64.b64encode(text.encode(encoding)).decode(),
    }
    address, files = (["context_documents"], assistant), f"/modes/{assistant}/files"
    sdk.store.put_item(*address, {"documents": [sent]})
    assert value(sdk, *address) == {"documents": [{"name": "guide.txt", "type": "text", "data": text}]}
    model.will("Hi.")
    sdk.runs.wait(None, assistant, input=ask())
    assert text in text_of(model.requests[0])

    assert api.post(files, files={"file": ("studio.txt", "Mine.")}).is_success
    sdk.store.put_item(*address, {"documents": [sent, {"name": "more", "type": "text", "data": "More."}]})
    assert [each["name"] for each in api.items(files)] == ["guide.txt", "studio.txt", "more"]
    status, detail = refusal(sdk.store.put_item, *address, {"documents": [{**sent, "data": "not base64!"}]})
    assert (status, "base64" in detail, len(api.items(files))) == (422, True, 3)
    sdk.store.delete_item(*address)
    assert [each["name"] for each in api.items(files)] == ["studio.txt"]
