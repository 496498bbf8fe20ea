"""What Open Canvas draws from a run's events alone is what the server stored."""

import re

import pytest

from cocreate.conversations.models import Message
from tests.clients import until
from tests.protocol.conftest import said
from tests.protocol.tabs import Tab, node_process
from tests.research.conftest import internet  # noqa: F401
from tests.scripted_model import calls, notes, says, text_of
from tests.test_drafts import BOOK, ESSAY, GERMAN, SAID, marked, shout

POST = '# Rye 🍞\n\nRye is "dense", and keeps well.\n\n* Sour\n* Dark\n\nBake it slowly.\n'
WARMER = POST.replace("keeps well", "keeps for a happy week")
CODE = '# 🍞🥖 prices\ndef total(items):\n    print("sum\\n")\n    return sum(items)\n'
RULE = "Always use British spelling."

both_sdks = pytest.mark.parametrize("sdk_name", ["sdk-locked", "sdk-current"])


@pytest.fixture(scope="module")
def node():
    with node_process() as process:
        yield process


@pytest.fixture
def sdk_name():
    return "sdk-locked"


@pytest.fixture
def model_name():
    return "gpt-4o-mini"


@pytest.fixture
def tab(node, site, api, key_of, writer, sdk_name, model_name):
    return Tab(node, api, sdk=sdk_name, url=site, key=key_of(writer), modelName=model_name)


def streams(text, finish="stop"):
    """In pieces that cut through words, fences and escapes."""
    return says(*re.findall(r".{1,5}", text, re.DOTALL), finish=finish)


def writes(name, text, **fields):
    return calls("generate_field_content", name=name, instruction="Write it", **fields), streams(text)


def rewrites(name, text):
    return calls("modify_field", name=name, instruction="Change it"), streams(text)


def edits(name, find, replace):
    return calls("edit_field", name=name, edits=[{"find": find, "replace": replace}], apply=True)


def highlight(block, words, page=POST):
    return {"fullMarkdown": page, "markdownBlock": block, "selectedText": words}


def grew(tab):
    """Whether the text was drawn as it was written, and nothing was drawn that had to be taken back."""
    *earlier, last = tab.screen["frames"]
    return len(earlier) > 2 and all(last.startswith(each) for each in earlier)


@pytest.fixture
def post(tab):
    tab.do("startWith", type="text", title="Post", fullMarkdown=POST)


@pytest.fixture
def code(tab):
    tab.do("startWith", type="code", title="Prices", language="python", code=CODE)


def a_new_markdown_document(tab, model):
    model.will(*writes("Post", POST), streams("Here it is."))
    model.will_reflect(notes(RULE))
    model.titles.replies.append("Rye bread")
    tab.run(asked := f"Write about rye. {RULE}")
    assert (tab.texts, tab.said, grew(tab)) == ([POST], [asked, "Here it is."], True)


def a_reflection_and_a_title(tab, model):
    assert tab.project.memories() == [RULE]
    assert tab.do("reflections") == {"styleRules": [], "content": [RULE]}
    until(lambda: tab.do("titles") == ["Rye bread"])
    assert tab.project.conversation(tab.place["mode"])["title"] == "Rye bread"


def a_markdown_highlight(tab, model):
    model.will(streams("keeps for a happy week"), "Warmer now.")
    tab.run("Warmer", highlightedText=highlight('Rye is "dense", and keeps well.\n', "keeps well"))
    assert tab.texts == [POST, WARMER]
    assert all(each.endswith("Bake it slowly.\n") for each in tab.screen["frames"])


def a_small_edit(tab, model):
    model.will(edits("Post", "slowly", "gently"), "Changed.")
    tab.run("Say gently")
    assert tab.texts[2:] == [WARMER.replace("slowly", "gently")]


def _an_action(tab, model, text, *, asks, **keys):
    texts, messages = tab.texts, tab.said
    model.will(streams(text), "Done.")
    tab.run(**keys)
    assert asks in text_of(model.requests[-2])
    assert (tab.texts, tab.said, grew(tab)) == ([*texts, text], [*messages, "Done."], True)


def a_change_of_length(tab, model):
    _an_action(tab, model, f"{WARMER}\nThen wait a day.\n", asks="half as long again", artifactLength="long")


def a_custom_action(tab, model):
    switches = {"includeReflections": True, "includePrefix": True, "includeRecentHistory": False}
    id = "3b0c9a52-6f1e-4d87-a2c5-91e4d7f08b36"
    tab.do("addAction", id=id, title="Warm up", prompt="Make it glow.", **switches)
    assert [each["title"] for each in tab.api.items("/actions")] == ["Warm up"]
    _an_action(tab, model, f"{WARMER}\nIt glows.\n", asks="Make it glow.", customQuickActionId=id)


def a_translation(tab, model):
    text = "# 黑麦 🍞\n\n黑麦面包很紧实，也耐放。\n\n* 酸\n* 黑\n\n慢慢烤，它会发光。\n"
    _an_action(tab, model, text, asks="Simplified Chinese", language="mandarin")


@both_sdks
def test_the_life_of_a_markdown_document_and_moving_between_its_versions(tab, model):
    for step in (
        a_new_markdown_document,
        a_reflection_and_a_title,
        a_markdown_highlight,
        a_small_edit,
        a_change_of_length,
        a_custom_action,
        a_translation,
    ):
        step(tab, model)
        tab.assert_stored()

    texts = tab.texts
    tab.do("turnTo", index=1)
    tab.do("save")
    assert (tab.do("stored")["values"]["artifact"], tab.versions()) == (tab.screen["artifact"], texts)
    _an_action(tab, model, simpler := POST.replace("dense", "heavy"), asks="keeps well", readingLevel="child")
    # The studio records the going back as a version, which is no entry of the client's.
    assert tab.versions() == [*texts, POST, simpler]
    assert tab.do("stored")["values"]["artifact"] == tab.screen["artifact"]
    tab.assert_stored(every_version=False)


@both_sdks
def test_a_new_code_document_and_a_highlight_after_emoji(tab, model):
    model.will(*writes("Prices", CODE, kind="code", language="python"), "Here it is.")
    tab.run("Add up prices")
    entry = {"index": 1, "type": "code", "title": "Prices", "language": "python", "code": CODE}
    assert (tab.screen["artifact"]["contents"], grew(tab)) == ([entry], True)
    tab.assert_stored()

    model.will(streams(marked("round(sum(items), 2)", "", "")), "Rounded.")
    tab.do("runOnCode", passage="sum(items)", say="Round it")
    assert "<passage>\nsum(items)\n</passage>" in text_of(model.requests[-2])
    assert tab.texts == [CODE, CODE.replace("sum(items)", "round(sum(items), 2)")]
    assert CODE.replace("sum(items)", "round") in tab.screen["frames"]
    tab.assert_stored()


@both_sdks
@pytest.mark.usefixtures("internet")
def test_a_web_search(tab, model, api):
    model.will("search", "flour price", *writes("Flour", "Flour is cheap [1]."), "See the note.")
    tab.run("A note on flour prices", webSearchEnabled=True)
    found = tab.screen["messages"][1]["additional_kwargs"]["webSearchResults"]
    urls = [each["url"] for each in api.items(f"{tab.project.path}/sources")]
    assert (
        [each["metadata"]["url"] for each in found]
        == urls
        == ["https://mill.test/a_(b)", "https://rye.test/"]
    )
    assert tab.texts[0].startswith("Flour is cheap [1].\n\n## Sources")
    tab.assert_stored()


@both_sdks
def test_a_summary_is_for_the_model_only(tab, model, configure, api):
    configure(cocreate_context_window=8192)
    model.will("Yes.", "Yes.")
    tab.run("Hello")
    # Reflection would read the long message in many calls.
    api.ok("PATCH", f"{tab.project.path}/memory-settings", paused=True)
    tab.run(long := " ".join(["rye"] * 2700))
    until(lambda: Message.objects.filter(role="summary").exists())
    assert said(tab.do("stored")["values"], "_messages") == ["The minutes.", long, "Yes."]
    assert tab.said == ["Hello", "Yes.", long, "Yes."]
    tab.assert_stored()


def test_a_fence_or_tag_around_the_models_text_is_never_drawn(tab, model):
    model.will(*writes("Post", f"```markdown\n{POST.strip()}\n```"), "Here.")
    tab.run("Write about rye")
    assert (tab.texts, grew(tab)) == ([POST.strip()], True)
    for number, wrapping in enumerate(["<document>\n{}\n</document>", "```\n{}\n```"]):
        model.will(streams(wrapping.format(text := f"{POST}\nLoaf {number}.")), "Done.")
        tab.run(artifactLength="long")
        assert tab.texts[-1] == text
        assert all(text.startswith(each) for each in tab.screen["frames"])
    tab.assert_stored()


# The client takes this model not to stream, and so also draws what a call's end holds.
@pytest.mark.parametrize("model_name", ["o1"])
def test_a_port_to_another_language_in_a_fence(tab, model, code):
    ported = "// 🍞🥖 prices\nconst total = (items) => items.reduce((a, b) => a + b, `${0}`);\n"
    model.will(streams(f"```js\n{ported}```"), "Ported.")
    tab.run(portLanguage="javascript")
    assert [each["language"] for each in tab.screen["artifact"]["contents"]] == ["python", "javascript"]
    assert (tab.texts, grew(tab)) == ([CODE, ported], True)
    tab.assert_stored()


def test_a_long_draft_in_several_parts(tab, model, post, configure):
    configure(cocreate_context_window=8192)
    tab.do("type", text=BOOK)
    model.will(*[shout] * 9)
    tab.run(readingLevel="pirate")
    assert (tab.texts, grew(tab), len(model.requests) > 3) == ([BOOK, BOOK.upper()], True, True)
    tab.assert_stored()


def test_writing_and_then_editing_in_one_run(tab, model):
    model.will(*writes("Post", POST), edits("Post", "slowly", "gently"), "Done.")
    tab.run("Write about rye")
    assert tab.texts == [first := POST.replace("slowly", "gently")]
    tab.assert_stored(every_version=False)

    model.will(*rewrites("Post", WARMER), edits("Post", "Sour", "Tart"), "Done.")
    tab.run("Warmer")
    assert tab.texts == [first, WARMER.replace("Sour", "Tart")]
    tab.assert_stored(every_version=False)


def test_the_last_new_document_takes_the_canvas_and_the_others_are_kept(tab, model, post):
    model.will(
        *writes("Prices", CODE, kind="code", language="python"),
        *writes("Salt", "Salt is salty."),
        "Both are there.",
    )
    tab.run("Two more")
    assert tab.texts == ["Salt is salty."]
    assert tab.project.texts() == {
        "Post": POST,
        "Prices": CODE,
        "Salt": "Salt is salty.",
    }
    tab.assert_stored()


def test_a_held_draft_is_taken_off_the_canvas_and_the_writer_is_told(tab, model, post):
    tab.do("type", text=ESSAY)
    model.will(streams("I cannot help with that."))
    model.verdicts.replies.append('{"verdict": "refusal"}')
    tab.run(readingLevel="child")
    assert (tab.texts, len(tab.project.page(tab.document)["drafts"])) == ([ESSAY, ESSAY], 1)
    tab.assert_stored(every_version=False, error="It waits in the studio")


def test_a_draft_that_breaks_off_leaves_the_stored_text_and_the_older_entries(tab, model, post):
    for keys in (
        {"artifactLength": "long"},
        {"say": "More", "highlightedText": highlight("* Sour\n", "Sour")},
    ):
        texts = tab.texts
        model.will(streams("Half of a sente", finish="length"))
        tab.run(**keys)
        assert "Half of a" in "".join(tab.screen["frames"])
        assert (tab.texts, tab.versions()) == ([*texts, POST], [POST])
        tab.assert_stored(every_version=False, error="output limit")


def test_code_that_breaks_off_leaves_the_stored_text(tab, model, code):
    model.will(streams("# Half of a comm", finish="length"))
    tab.run(addComments=True)
    assert (tab.texts[-1], tab.versions()) == (CODE, [CODE])
    tab.assert_stored(every_version=False, error="output limit")


def test_a_new_document_that_breaks_off_gives_the_canvas_back(tab, model, post):
    model.will(writes("Oats", "")[0], streams("Oats are so", finish="length"))
    tab.run("Now oats")
    assert (tab.texts, tab.project.texts()) == ([POST], {"Post": POST, "Oats": ""})
    tab.assert_stored(error="output limit")


def test_a_first_document_that_breaks_off_is_the_writers_once_they_work_on_it(tab, model):
    model.will(writes("Oats", "")[0], streams("Oats are so", finish="length"))
    tab.run("Write about oats")
    assert (tab.texts, tab.project.texts()) == (["Oats are so"], {"Oats": ""})
    model.will(streams("Oats are soft."), "Done.")
    tab.run(artifactLength="long")
    assert tab.texts == ["Oats are so", "Oats are soft."]
    tab.assert_stored()


def test_an_edit_in_the_studio_between_two_runs_reaches_the_canvas(tab, model, post):
    model.will("Hello.", "Yes.")
    tab.run("Hello")
    tab.project.save(tab.document, WARMER)
    tab.run("Is it good?")
    assert tab.texts == [POST, WARMER]
    tab.assert_stored()

    tab.project.save(tab.document, WARMER.replace("# Rye", "# Dark rye"))
    tab.do("type", text=(typed := WARMER.replace("Sour", "Tart")))
    model.will(streams("with care"), "Done.")
    tab.run("Reword", highlightedText=highlight("Bake it slowly.\n", "slowly", typed))
    assert tab.texts[-1] == typed.replace("# Rye", "# Dark rye").replace("slowly", "with care")
    tab.assert_stored(every_version=False)


@pytest.mark.parametrize(("block", "words"), [("Bake it slowly.\n", "slowly"), ("-   Sour\n", "Sour")])
def test_a_highlight_in_markdown_that_the_editor_has_respelled(tab, model, post, block, words):
    model.will(streams("something else"), "Done.")
    tab.run("Reword", highlightedText=highlight(block, words, POST.replace("* ", "-   ")))
    assert tab.texts == [POST, POST.replace(words, "something else")]
    tab.assert_stored()


def test_a_backslash_n_that_the_client_turns_into_a_break_stays_in_the_document(tab, model):
    model.will(*writes("Tip", tip := "End a line with `\\n`.\n\nThat is all."), "Here.", "Yes.")
    tab.run("A tip")
    assert tab.texts == [tip.replace("\\n", "\n")]
    tab.do("save")
    tab.run("Is it right?")
    assert (tab.texts[-1], tab.versions()) == (tip, [tip])
    tab.assert_stored(every_version=False)


def test_remarks_around_a_draft_are_said_and_never_drawn(tab, model, post):
    model.will(*rewrites("Post", marked(WARMER)), "Done.")
    tab.run("Warmer")
    assert (tab.texts, tab.said, grew(tab)) == ([POST, WARMER], ["Warmer", f"{SAID}Done."], True)


def test_a_preface_so_long_that_it_was_drawn_is_replaced(tab, model, post):
    model.will(*rewrites("Post", marked(WARMER, f"{GERMAN}\n")), "Done.")
    tab.run("Warmer")
    assert tab.texts == [POST, WARMER]
