"""Selections, built-in actions and custom actions."""

from uuid import uuid4

import pytest

from agents.graph.graph import generate_path
from cocreate.conversations.requests import BuiltInAction, ContinueDraft, CustomAction, parse_request
from tests.scripted_model import calls, fails, text_of

RANGE = {"start": 0, "end": 3}
ROUTES = [
    ({"language": "french"}, "rewriteArtifactTheme"),
    ({"artifactLength": "short"}, "rewriteArtifactTheme"),
    ({"readingLevel": "pirate"}, "rewriteArtifactTheme"),
    ({"regenerateWithEmojis": True}, "rewriteArtifactTheme"),
    ({"addComments": True}, "rewriteCodeArtifactTheme"),
    ({"addLogs": True}, "rewriteCodeArtifactTheme"),
    ({"fixBugs": True}, "rewriteCodeArtifactTheme"),
    ({"portLanguage": "rust"}, "rewriteCodeArtifactTheme"),
    ({"customQuickActionId": "id"}, "customAction"),
    ({"highlightedCode": RANGE}, "updateArtifact"),
    ({"highlightedText": RANGE}, "updateHighlightedText"),
    ({"next": "generateArtifact"}, "generateArtifact"),
    ({"next": "rewriteArtifact"}, "rewriteArtifact"),
    ({}, "replyToGeneralInput"),
]


@pytest.mark.parametrize("row", range(len(ROUTES)))
def test_each_row_of_the_routing_table_wins_over_those_below_it(row):
    below = {key: value for state, _ in ROUTES[:row:-1] for key, value in state.items()}
    state, node = ROUTES[row]
    assert generate_path(state) == generate_path({**below, **state}) == {"next": node}


def nodes(events, kind):
    return {event["node"] for event in events if event["type"] == kind}


@pytest.mark.parametrize(
    ("kind", "action", "node", "asked"),
    [
        ("markdown", {"language": "mandarin"}, "rewriteArtifactTheme", "into Simplified Chinese"),
        ("markdown", {"language": "Swahili"}, "rewriteArtifactTheme", "into Swahili"),
        *[("markdown", {"artifactLength": each}, "rewriteArtifactTheme", "about") for each in ("shortest", "short", "long", "longest")],
        *[("markdown", {"readingLevel": each}, "rewriteArtifactTheme", "ell it") for each in ("pirate", "child", "teenager")],
        *[("markdown", {"readingLevel": each}, "rewriteArtifactTheme", "Pitch it") for each in ("college", "phd")],
        ("markdown", {"regenerateWithEmojis": True}, "rewriteArtifactTheme", "emojis"),
        ("markdown", {"message": "Bolder", "selection": RANGE}, "updateHighlightedText", "Bolder"),
        ("code", {"message": "Rename it", "selection": RANGE}, "updateArtifact", "Rename it"),
        ("code", {"addComments": True}, "rewriteCodeArtifactTheme", "Add comments that"),
        ("code", {"addLogs": True}, "rewriteCodeArtifactTheme", "log statements"),
        ("code", {"fixBugs": True}, "rewriteCodeArtifactTheme", "Fix its bugs"),
        ("code", {"portLanguage": "cpp"}, "rewriteCodeArtifactTheme", "idiomatic C++"),
    ],
)  # fmt: skip
def test_an_action_writes_in_its_node_and_does_not_survive_into_the_next_turn(
    project, model, kind, action, node, asked
):
    document = project.add_document("Doc", "Old", kind=kind)
    model.will("New", "Done.", "Just talk.")
    assert nodes(project.events(document_id=document["id"], **action), "draft") == {node}
    assert asked in text_of(model.requests[0])
    events = project.events("Thanks", document_id=document["id"])
    assert (nodes(events, "token"), nodes(events, "draft")) == ({"replyToGeneralInput"}, set())
    assert project.texts() == {"Doc": "New"}


def test_an_action_on_the_second_of_two_identical_paragraphs_changes_only_that(project, model):
    paragraph = "😀 The very same 𠮷 words."
    text = f"{paragraph}\n\n{paragraph}  \n\n<kbd>End</kbd>\n"
    document = project.add_document("Doc", text)
    model.will("\n<passage>\nShort.\n</passage>\n", "Done.")
    selection = {"start": len(paragraph) + 1, "end": text.index("<kbd>"), "revision": 1}
    project.chat(document_id=document["id"], selection=selection, artifactLength="short")
    assert project.texts()["Doc"] == f"{paragraph}\n\nShort.  \n\n<kbd>End</kbd>\n"


@pytest.mark.parametrize(
    ("text", "cursor", "written", "result"),
    [
        ("One. Three.", 4, "Two.", "One. Two. Three."),
        ("一。三。", 2, "二。", "一。二。三。"),
        ("Intro.", 6, "# Next", "Intro.\n\n# Next"),
        ("# Title", 0, "First.", "First.\n\n# Title"),
        ("One.\n\nThree.", 5, "Two.", "One.\n\nTwo.\n\nThree."),
        ("- a\n", 4, "- b", "- a\n- b"),
    ],
)
def test_write_here_continues_at_the_cursor(project, model, text, cursor, written, result):
    document = project.add_document("Doc", text)
    model.will(written, "Done.")
    project.chat(document_id=document["id"], selection={"start": cursor, "end": cursor})
    assert project.texts()["Doc"] == result


def test_a_selection_is_found_again_on_retry_and_refused_when_stale_or_outside(project, model):
    document = project.add_document("Doc", "Keep. Change. " + "Keep. " * 10)
    selection = {"start": 6, "end": 13, "revision": 1}
    model.will(fails(500), "Changed.", "Done.")
    run_id = project.chat("Past tense", document_id=document["id"], selection=selection)["run_id"]
    project.save(document, "Typed. " + document["text"])
    project.api.ok("POST", f"/runs/{run_id}/retry", stream=False)
    assert project.texts()["Doc"] == "Typed. Keep. Changed. " + "Keep. " * 10
    for bad, status in [(selection, 409), ({"start": 5, "end": 999}, 422)]:
        body = {"message": "x", "document_id": document["id"], "selection": bad}
        assert project.api.post(f"{project.path}/chat", json=body).status_code == status


@pytest.mark.parametrize(
    ("kind", "action", "name", "language"),
    [
        ("markdown", {"language": "french"}, "Doc (French)", ""),
        ("code", {"portLanguage": "Rust"}, "Doc (Rust)", "rust"),
    ],
)
def test_a_translation_or_port_can_be_a_new_document_that_builds_on_its_source(
    project, model, kind, action, name, language
):
    source = project.add_document("Doc", "Source text", kind=kind, language="python")
    model.will(fails(500), "Result", "Done.")
    run_id = project.chat(document_id=source["id"], as_new_document=True, **action)["run_id"]
    (made,) = project.api.ok("POST", f"/runs/{run_id}/retry", stream=False)["documents"]
    assert project.texts() == {"Doc": "Source text", name: "Result"}
    assert (project.page(made)["builds_on"], made["language"]) == ([source["id"]], language)
    assert "Source text" in text_of(model.requests[1])


def test_a_port_in_place_changes_the_documents_language(project, model):
    document = project.add_document("Doc", "x = 1", kind="code", language="python")
    model.will("let x = 1;", "Done.")
    assert project.chat(document_id=document["id"], portLanguage="rust")["documents"][0]["language"] == "rust"
    assert (
        project.api.ok("POST", f"/versions/{project.versions(document)[0]['id']}/undo")["language"]
        == "python"
    )


def test_a_suggested_port_is_accepted_whole_and_then_changes_the_language(project, model):
    document = project.add_document("Doc", "x = 1\n\n\ny = 2", kind="code", language="python")
    path, ported = f"/documents/{document['id']}/suggestions", "let x = 1;\n\n\ny = 2;"
    for verdict, outcome in [("reject", (document["text"], "python")), ("accept", (ported, "rust"))]:
        model.will(ported)
        (card,) = project.cards(document_id=document["id"], portLanguage="rust", as_suggestions=True)
        assert card["text"] == "Left 1 suggestion on “Doc”"
        first, _second = project.api.items(path)
        page = project.api.ok("POST", f"/suggestions/{first['id']}/{verdict}")
        assert (page["text"], page["language"], page["suggestions"]) == (*outcome, [])


@pytest.mark.parametrize("off", [None, "include_memories", "include_history", "include_preamble"])
def test_each_switch_of_a_custom_action_leaves_out_its_part(project, model, off):
    action = project.api.ok("POST", "/actions", title="List", prompt="Make a $list.")
    project.api.ok("PATCH", f"/actions/{action['id']}", **({off: False} if off else {}))
    project.remember("No jargon.")
    document = project.add_document("Doc", "Old")
    model.will("An earlier reply.", "New", "Done.")
    project.chat("Hi")
    assert nodes(project.events(document_id=document["id"], customQuickActionId=action["id"]), "draft") == {
        "customAction"
    }
    parts = {
        "include_memories": "No jargon.",
        "include_history": "An earlier reply.",
        "include_preamble": "saved actions",
    }
    prompt = text_of(model.requests[1])
    assert [switch for switch, words in parts.items() if words not in prompt] == ([off] if off else [])
    assert "Make a $list." in prompt


def test_the_admin_makes_a_custom_action_and_only_its_owner_can_run_it(project, client, owner, api_of):
    client.force_login(owner)
    client.post("/admin/modes/quickaction/add/", {"owner": owner.pk, "title": "Tidy", "prompt": "Tidy it."})
    (action,) = api_of(owner).items("/actions")
    body = {"document_id": project.add_document("Doc", "Old")["id"], "customQuickActionId": action["id"]}
    assert project.api.post(f"{project.path}/chat", json=body).status_code == 404


def test_a_rewrite_sees_the_conversation(project, model):
    document = project.add_document("Doc", "Old")
    model.will("1. Cut it. 2. Open with the storm.", "Storm.", "Done.")
    project.chat("Any ideas?")
    project.chat("Apply your second suggestion", document_id=document["id"], next="rewriteArtifact")
    assert "2. Open with the storm." in text_of(model.requests[1])


def test_the_agent_saves_what_was_just_done_as_an_action_and_applies_it(project, model, api):
    document = project.add_document("Notes", "Buy flour and salt.")
    saving = {"action": "save", "title": "Checklist", "prompt": "Turn it into a checklist."}
    model.will(calls("manage_skill", **saving), calls("manage_skill", **saving), "Saved.")
    assert [card["status"] for card in project.cards("Save that")] == ["success", "error"]
    assert [each["prompt"] for each in api.items("/actions")] == ["Turn it into a checklist."]
    model.will(
        calls("manage_skill", action="list"),
        calls("manage_skill", action="apply", title="checklist"),
        "- Flour\n- Salt",
        "Done.",
    )
    assert project.cards("Use my checklist", document_id=document["id"])[1]["node"] == "customAction"
    assert "Turn it into a checklist." in model.requests[-2]["messages"][-1]["content"]
    assert project.texts() == {"Notes": "- Flour\n- Salt"}


def test_an_action_comes_before_a_draft_to_continue():
    fields = {"draft_id": str(uuid4()), "next": "rewriteArtifact"}
    assert isinstance(parse_request(fields), ContinueDraft)
    assert isinstance(parse_request({**fields, "language": "french"}), BuiltInAction)
    assert isinstance(parse_request({**fields, "customQuickActionId": str(uuid4())}), CustomAction)
