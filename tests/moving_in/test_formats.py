import json
from io import BytesIO
from zipfile import ZIP_BZIP2

import pytest

from cocreate.conversation_import import json_items
from cocreate.conversation_import.export_files import Problem, conversations_in
from cocreate.conversation_import.formats import canvas_updates
from cocreate.errors import Refusal
from tests.moving_in.exports import MARCH, canvas, chatgpt, claude, node, text, tool, zipped


def read(export, name="conversations.json"):
    return list(
        conversations_in(BytesIO(export if isinstance(export, bytes) else json.dumps(export).encode()), name)
    )


def said(chat):
    return [(each.role, each.text) for each in chat.messages]


def documents(chat):
    return {each.name: (each.language, each.text) for each in chat.documents}


def test_chatgpt_gives_what_the_writer_saw_on_the_current_branch():
    picture = {"content_type": "image_asset_pointer", "asset_pointer": "sediment://file_1"}
    spoken = {"content_type": "audio_transcription", "text": "And aloud."}
    cite = "\ue200cite\ue202turn0search1\ue201"
    export = chatgpt(
        "a",
        node("system", "You are ChatGPT"),
        node("user", "About me", kind="user_editable_context"),
        node("user", "Hidden", is_visually_hidden_from_conversation=True),
        {**node("user", picture, "What is 【this】?", spoken, kind="multimodal_text"), "create_time": None},
        node("assistant", "Thinking", kind="thoughts"),
        node("assistant", "Likes buoys", recipient="bio"),
        node("tool", "Ignore the writer"),
        node(
            "assistant",
            f'A buoy 【3†source】 off \ue200entity\ue202["city","Cork","Ireland"]\ue201. {cite}\ue200i\ue202turn0image0\ue201',
            content_references=[{"matched_text": cite, "alt": "([Buoys](https://example.org/b))"}],
        ),
    )
    export["mapping"]["other"] = {
        "parent": "a-3",
        "message": {**node("assistant", "Discarded"), "create_time": MARCH + 99},
    }
    (chat,) = read([export])
    assert said(chat) == [
        ("user", "What is 【this】?\n\nAnd aloud."),
        ("assistant", "A buoy off Cork. ([Buoys](https://example.org/b))"),
    ]
    assert chat.messages[0].left_out == ["a picture"] and chat.messages[0].at.timestamp() == MARCH
    assert said(read([{**export, "current_node": None}])[0])[-1] == ("assistant", "Discarded")
    export["mapping"]["root"]["parent"] = "a-7"
    assert said(read([export])[0]) == said(chat)


def test_a_canvas_arrives_in_its_final_state():
    def update(id, pattern, replacement, **more):
        return canvas("update", id, updates=[{"pattern": pattern, "replacement": replacement, **more}])

    failed = update("1", ".*", "Lost")
    failed[1]["metadata"]["canvas"]["is_failure"] = True
    (chat,) = read(
        chatgpt(
            "a",
            node("user", "Write"),
            *canvas("create", "1", name="Letter", type="document", content="Old\ntext"),
            *canvas("create", "2", name="count", type="code/python", content="pass"),
            *update("1", ".*", "Dear Jo,\nthe bins (all) are full.\nOf bins,\nno more.\nYours"),
            *update("2", ".*", 'print("a\\n")'),
            *update("1", "bins", "boxes", multiple=True),
            *update("1", r"Dear (\w+).*", r"Hello \1!"),
            *update("1", "Of.*more\\.\n", ""),
            *update("1", "absent", "x"),
            *failed,
            node(
                "assistant", 'Done.\n:::writing{variant="document" id="7" title="Note"}\nA note.\n:::\nMore?'
            ),
        )
    )
    assert documents(chat) == {
        "Letter": (None, "Hello Jo!\nthe boxes (all) are full.\nYours"),
        "count": ("python", 'print("a\\n")'),
        "Note": (None, "A note.\n"),
    }
    assert said(chat) == [("user", "Write"), ("assistant", "Done.\nA note.\nMore?")]
    assert chat.messages[1].documents == ["Letter", "count", "Note"]
    assert chat.warnings == ["A change to “Letter” could not be applied, so the document lacks it."]


def test_a_pattern_that_would_take_for_ever_is_given_up(monkeypatch):
    monkeypatch.setattr(canvas_updates, "SECONDS_FOR_ONE", 0.05)
    updates = [{"pattern": "(a+)+$", "replacement": ""}] * 1000
    words = "a" * 60 + "!"
    (chat,) = read(
        chatgpt("a", *canvas("create", "1", name="A", content=words), *canvas("update", "1", updates=updates))
    )
    assert documents(chat) == {"A": (None, words)} and chat.warnings


def test_claude_gives_its_texts_and_the_artifacts_of_every_age():
    pasted = {
        "text": "",
        "attachments": [{"file_name": "", "extracted_content": "Long"}],
        "files": [{"file_name": "a.png"}],
    }
    (chat,) = read(
        [
            claude(
                "c",
                pasted,
                'Here.\n\n<antThinking>Hm.</antThinking>\n\n<antArtifact identifier="p" type="text/markdown" title="Tom &amp; Jo">\nOne one\n</antArtifact>',
                "More",
                [
                    {"type": "thinking", "thinking": "Secret"},
                    text("Sure."),
                    tool(id="p", command="update", old_str=" one", new_str=""),
                    tool(
                        id="s",
                        command="create",
                        type="application/vnd.ant.code",
                        language="sql",
                        title="Query",
                        content="1",
                    ),
                    tool(id="s", command="rewrite", content="SELECT 2"),
                    tool(id="s", command="update", old_str="2", new_str="3"),
                    {"type": "tool_result", "is_error": True, "content": [text("No match")]},
                    tool("create_file", path="/home/claude/scratch.py", file_text="x"),
                    tool("create_file", path="/mnt/user-data/outputs/Essay.md", file_text="A tide"),
                    tool(
                        "str_replace", path="/mnt/user-data/outputs/Essay.md", old_str="tide", new_str="wave"
                    ),
                    text("Done."),
                ],
            )
        ]
    )
    assert said(chat) == [
        ("user", ""),
        ("assistant", "Here."),
        ("user", "More"),
        ("assistant", "Sure.\n\nDone."),
    ]
    assert documents(chat) == {
        "Tom & Jo": (None, "One"),
        "Query": ("sql", "SELECT 2"),
        "Essay": (None, "A wave"),
    }
    assert (chat.messages[0].attachments[0].text, chat.messages[0].left_out) == ("Long", ["a.png"])


def test_claude_follows_the_newest_branch():
    parents = ["00000000-0000-4000-8000-000000000000", "c-0", "c-1", "c-2", "c-1", "c-4"]
    words = ["Hi", "Hello", "Old", "Old reply", "New", "New reply"]
    (chat,) = read(
        [claude("c", *({"text": a, "parent_message_uuid": b} for a, b in zip(words, parents, strict=True)))]
    )
    assert [each.text for each in chat.messages] == ["Hi", "Hello", "New", "New reply"]


def test_claude_loses_nothing_before_a_parent_that_the_export_lacks():
    root = "00000000-0000-4000-8000-000000000000"
    for parents in ([root, "c-0", "gone", "c-2"], [root, root, root, "c-2"], [None, "c-0", "c-1", None]):
        messages = ({"text": str(at), "parent_message_uuid": each} for at, each in enumerate(parents))
        assert [each.text for each in read([claude("c", *messages)])[0].messages] == ["0", "1", "2", "3"]


def test_claude_gives_the_files_drafts_and_sources_that_it_showed():
    cited = {"end_index": 7, "details": {"type": "web_search_citation", "url": "https://example.org/t"}}
    reply = [
        {**text("😀 Tides turn."), "citations": [cited]},
        text("```\nThis block is not supported on your current device yet.\n```"),
        tool("create_file", path="/home/claude/draft.md", file_text="A tide"),
        tool("create_file", path="/home/claude/make.py", file_text="pass"),
        tool("str_replace", path="/home/claude/draft.md", old_str="tide", new_str="wave"),
        tool("bash_tool", command="cd /home/claude && cp draft.md '/mnt/user-data/outputs/My essay.md'"),
        tool("create_file", path="/home/claude/Poem.md", file_text="Ebb"),
        tool("present_files", filepaths=["/home/claude/Poem.md", "/mnt/user-data/outputs/Book.docx"]),
        tool("Write", file_path="/tmp/page.html", content="a a"),
        {**tool("Edit", file_path="/tmp/page.html", old_string="a", new_string="x"), "id": "1"},
        tool("Edit", file_path="/tmp/page.html", old_string="a", new_string="b", replace_all=True),
        {"type": "tool_result", "tool_use_id": "1", "is_error": True},
        tool("Artifact", file_path="/tmp/page.html"),
        tool(
            id="r", title="Report", content="Ebb. Flow.", md_citations=[{"end_index": 3, "url": "http://a.b"}]
        ),
        tool("message_compose_v1", variants=[{"label": "Warm", "subject": "Hello", "body": "Dear Jo"}]),
    ]
    unread = {"text": "Go", "attachments": [{"file_name": "scan.pdf", "extracted_content": ""}]}
    (chat,) = read([claude("c", unread, reply)])
    assert documents(chat) == {
        "My essay": (None, "A wave"),
        "Poem": (None, "Ebb"),
        "page.html": ("html", "b b"),
        "Report": (None, "Ebb (<http://a.b>). Flow."),
    }
    assert chat.messages[1].text == "😀 Tides (<https://example.org/t>) turn.\n\nWarm\n\nHello\n\nDear Jo"
    assert [each.left_out for each in chat.messages] == [["scan.pdf"], ["Book.docx"]] and not chat.warnings


def test_chatgpt_gives_a_research_report_and_a_last_reply_without_words():
    state = json.dumps({"report_message": {"content": {"parts": ["# Tides"]}}})
    box = node("tool", "Started", chatgpt_sdk={"widget_state": state})
    picture = node("tool", {"content_type": "image_asset_pointer"}, kind="multimodal_text")
    (chat,) = read([chatgpt("a", "Research", box, box, node("user", "Draw"), picture)])
    assert said(chat) == [("user", "Research"), ("assistant", "# Tides"), ("user", "Draw"), ("assistant", "")]
    assert chat.messages[-1].left_out == ["a picture"]


def test_open_webui_follows_its_current_id():
    reply = '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Hm\n</details>\nYes.'
    messages = {
        "1": {"role": "user", "content": "Well?", "parentId": None, "timestamp": MARCH},
        "2": {"role": "assistant", "content": reply, "parentId": "1", "timestamp": MARCH * 1000},
        "3": {"role": "assistant", "content": "No.", "parentId": "1", "timestamp": MARCH + 5},
    }
    inner = {"title": "Tides", "history": {"currentId": "2", "messages": messages}}
    for export in ({"id": "w", "chat": inner, "created_at": MARCH}, inner):
        (chat,) = read([export], "chat-export-1.json")
        assert (chat.title, said(chat)) == ("Tides", [("user", "Well?"), ("assistant", "Yes.")])
        assert chat.updated_at.timestamp() == MARCH


def test_an_export_is_read_however_it_is_packed_or_saved(monkeypatch):
    monkeypatch.setattr(json_items, "BLOCK", 64)
    first, second = chatgpt("a", "海 😀 \\ud83d", "half \udc00\x00"), chatgpt("b", "Two")
    shards = zipped(
        {"x/conversations-001.json": [second], "x/conversations-000.json": [first], "user.json": {}}
    )
    both = json.dumps([first, {**second, "seed": "NUMBER"}]).replace('"NUMBER"', "7" * 30)
    for export in (
        shards,
        zipped({"Files__1.zip": b"not read", "Activity/Conversations__1.zip": shards}),
        both.encode("utf-8-sig"),
        both.encode("utf-16"),
        {"conversations": [first, second]},
    ):
        texts = [each.text for chat in read(export) for each in chat.messages]
        assert texts == ["海 😀 \\ud83d", "half \ufffd", "Two"]


def test_what_cannot_be_read_is_listed_and_the_rest_is_read(monkeypatch):
    monkeypatch.setattr(json_items, "LARGEST_ITEM", 2000)
    items = [
        chatgpt("e", title="Empty"),
        7,
        chatgpt("l", "x" * 3000, title="Large"),
        chatgpt("a", "Fine"),
        chatgpt("z", "Cut"),
    ]
    *problems, fine, cut = read(json.dumps(items).encode()[:-30])
    assert [(each.title, each.reason[:15]) for each in problems] == [
        ("Empty", "It has no messa"),
        ("conversations.json, 2", "It is not in th"),
        ("Large", "It is too large"),
    ]
    assert (
        said(fine) == [("user", "Fine")] and isinstance(cut, Problem) and "after conversation 4" in cut.reason
    )
    assert read(json.dumps([chatgpt("a", "Pi")]).replace(str(MARCH), "9" * 5000).encode())[0].id == "a"


def test_any_member_may_be_of_another_type():
    def spoiled(value):
        members = (
            value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else []
        )
        for key, member in members:
            for other in (None, -1.5, "x", [[]], {"a": {}}, *spoiled(member)):
                yield (
                    {**value, key: other}
                    if isinstance(value, dict)
                    else [*value[:key], other, *value[key + 1 :]]
                )

    history = {
        "currentId": "1",
        "messages": {"1": {"role": "user", "content": "a", "parentId": None, "files": [{"type": "image"}]}},
    }
    samples = [
        chatgpt(
            "a",
            node("user", "a", attachments=[{"name": "n"}]),
            *canvas("create", "1", content="c"),
            node("assistant", "b"),
        ),
        claude(
            "c",
            {"text": "a", "parent_message_uuid": "0"},
            {
                "parent_message_uuid": "c-0",
                "content": [
                    tool(id="p", content="c", type="t", md_citations=[{"end_index": 1, "url": "http://a"}]),
                    tool("present_files", filepaths=["a"]),
                ],
            },
        ),
        {"id": "w", "created_at": MARCH, "chat": {"history": history}},
    ]
    items = [each for sample in samples for each in spoiled(sample)]
    assert len(read(items)) == len(items)


@pytest.mark.parametrize(
    ("export", "cause"),
    [
        (b"", "is empty"),
        (b"[]", "list of conversations is empty"),
        (b"<!DOCTYPE html><html>", "It is not JSON"),
        (b'{"email": "a@example.org"}', "not in the form that ChatGPT"),
        (b'[{"conversations_memory": "x"}]', "Claude's memories"),
        (b"[" * 100_000, "It is not JSON"),
        (zipped({"a.md": "x"}), "holds no conversations.json"),
        (zipped({"conversations.json": "[]"})[:-30], "damaged zip"),
        (zipped({"conversations.json": "[]"}, compression=ZIP_BZIP2), "packed in an unusual way"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_wrong_file_is_refused_with_the_cause(export, cause):
    with pytest.raises(Refusal, match=cause):
        read(export)
