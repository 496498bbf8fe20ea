"""Long rewrites, and drafts that the writer is asked about."""

import re

import pytest

from cocreate.documents.models import Draft
from tests.clients import joined, read_to
from tests.scripted_model import Hold, answers, calls, fails, says, text_of
from tests.test_context import fits

ESSAY = "A sentence that matters to the essay. " * 20
CHINESE = "这句话对文章很重要。" * 30
GERMAN = "Dieser Satz ist für den Aufsatz sehr wichtig. " * 20
JAPANESE = "この文章は論文全体にとって重要である。" * 20
BOOK = "".join(f"Paragraph {number}. " + "Some words. " * 40 + "End.\n\n" for number in range(40))


def rewrite(project, document, message=""):
    return project.chat(message, document_id=document["id"], next="rewriteArtifact")


def offer(project, document):
    (draft_id,) = project.page(document)["drafts"]
    return project.api.ok("GET", f"/drafts/{draft_id}")


def shout(request):
    passage = re.search(r"<passage>\n(.*)\n</passage>", text_of(request), re.DOTALL)
    return passage[1].upper() if passage else "Done."


@pytest.fixture
def book(project, configure):
    configure(cocreate_context_window=8192)
    return project.add_document("Book", BOOK)


def test_a_long_document_is_rewritten_in_parts_with_an_estimate_and_saved_as_one_version(
    project, model, book
):
    model.will(*[shout] * 9)
    drafts = [
        event
        for event in project.events(document_id=book["id"], next="rewriteArtifact")
        if event["type"] == "draft"
    ]
    assert [version["text"] for version in project.versions(book)] == [BOOK.upper(), BOOK]
    assert "".join(event["text"] for event in drafts) == BOOK.upper()
    notes = list(dict.fromkeys(event["note"] for event in drafts if event["note"]))
    assert len(notes) == len(model.requests) - 1 > 2
    assert re.match(r"Part 1 of \d\. About \d+ tokens", notes[0])
    assert all(map(fits, model.requests))


@pytest.mark.parametrize("by_agent", [False, True])
def test_finished_parts_survive_an_error_and_retry_resumes(project, model, book, by_agent):
    model.will(*[calls("modify_field", name="Book", instruction="Shout")] * by_agent)
    model.will(shout, shout, says("HALF A PA", finish="length"), *[shout] * 9)
    failed = project.chat("Shout") if by_agent else rewrite(project, book)
    assert (failed["status"], project.texts()["Book"]) == ("error", BOOK)
    kept = offer(project, book)["text"]
    assert (kept.upper(), kept[:9], kept[-6:]) == (BOOK.upper(), "PARAGRAPH", "End.\n\n")
    asked = len(model.requests)
    project.api.ok("POST", f"/runs/{failed['run_id']}/retry", stream=False)
    assert (project.texts()["Book"], project.page(book)["drafts"]) == (BOOK.upper(), [])
    assert not any("<passage>\nParagraph 0." in text_of(request) for request in model.requests[asked:])


@pytest.fixture
def stopped(project, model):
    document = project.add_document("Essay", "My words.")
    model.will(says("```markdown\nA new beginning, and", Hold()))
    with project.stream(document_id=document["id"], next="rewriteArtifact") as events:
        run_id = next(event for event in events if event.get("text"))["run_id"]
        project.api.ok("POST", f"/runs/{run_id}/cancel")
    assert len(project.versions(document)) == 1
    return document


def test_a_stopped_draft_can_be_kept(project, stopped):
    draft = offer(project, stopped)
    assert project.api.ok("POST", f"/drafts/{draft['id']}/keep")["text"] == "A new beginning, and"
    assert (project.versions(stopped)[0]["mode"], project.page(stopped)["drafts"]) == ("assistant", [])


def test_a_stopped_draft_can_be_continued(project, model, stopped):
    model.will("beginning, and an end.", "Done.")
    project.chat(draft_id=offer(project, stopped)["id"])
    assert project.texts()["Essay"] == "A new beginning, and an end."
    assert "<so_far>\nA new beginning, " in text_of(model.requests[1])


def test_a_draft_that_is_begun_again_and_stopped_again_has_one_beginning(project, model, stopped):
    model.will(says("A new beginning, and more", Hold()))
    with project.stream(draft_id=offer(project, stopped)["id"]) as events:
        run_id = next(event for event in events if "more" in event.get("text", ""))["run_id"]
        project.api.ok("POST", f"/runs/{run_id}/cancel")
    kept = project.api.ok("POST", f"/drafts/{offer(project, stopped)['id']}/keep")
    assert kept["text"] == "A new beginning, and more"


def marked(text, before="Sure! Here it is:\n\n", after="\n\nLet me know.", name="studio_draft"):
    return f"{before}<{name}>\n{text}\n</{name}>{after}"


SAID = "Sure! Here it is:\n\nLet me know.\n\n"
CODE = "if a < b:\n    print('</p>')"


@pytest.mark.parametrize(
    ("answer", "text", "remarks"),
    [
        (marked(CODE), CODE, SAID),
        (marked("  x = 1\n\ny = 2", "", ""), "  x = 1\n\ny = 2", ""),
        (marked(CODE, "Sure! Here it is:\n```xml\n", "\n```\nLet me know."), CODE, SAID),
        ("好的：<studio_draft>x = 1</studio_draft>还要改吗？", "x = 1", "好的：\n\n还要改吗？\n\n"),
        ("Here it is <studio_draft>x = 1</studio_draft>", "x = 1", "Here it is\n\n"),
        (marked(CODE, "With the <studio_draft> tag:\n", ""), CODE, "With the  tag:\n\n"),
        (marked(CODE, "I need <studio_draft> and </studio_draft>.\n</think>\n", ""), CODE, ""),
        (f"Sure!\n<studio_draft>\n{CODE}", CODE, "Sure!\n\n"),
        (f"{CODE}\n</studio_draft>\nOK?", CODE, "OK?\n\n"),
        (f"{CODE} <stu", f"{CODE} <stu", ""),
        (marked("x = 1", "", "\nAnd:\n") + marked("y = 2", "", ""), "x = 1\n\ny = 2", "And:\n\n"),
        (f"<studio_draft>\n{CODE}\n<studio_draft>\nOK?", CODE, "OK?\n\n"),
        (f"<studio_draft>\n{CODE}\n</studio_draft", CODE, ""),
    ],
    ids=range(13),
)
def test_what_the_model_says_around_a_draft_goes_into_the_chat(project, model, answer, text, remarks):
    for number, pieces in enumerate([[answer], answer]):
        document = project.add_document(f"Script {number}", kind="code", language="python")
        model.will(says(*pieces), "Done.")
        events = project.events("Write it", document_id=document["id"], next="rewriteArtifact")
        assert project.texts()[f"Script {number}"] == joined(events, "draft") == text
        assert project.messages()[-1][1] == joined(events) == f"{remarks}Done."


@pytest.mark.parametrize(
    "before", ["Format: <studio_draft>…</studio_draft>\n", "Here (<studio_draft> too):\n"]
)
def test_a_marker_that_the_preface_speaks_of_does_not_open_the_draft(project, model, before):
    document = project.add_document("Script", kind="code", language="python")
    model.will(says(*marked(CODE, before, "")), "Done.")
    project.events("Write it", document_id=document["id"], next="rewriteArtifact")
    assert project.texts()["Script"] == CODE


def test_the_agent_passes_on_its_remarks_and_a_fence_inside_the_markers_is_dropped(project, model):
    write = calls("generate_field_content", name="Note", instruction="Write it")
    model.will(write, marked("```markdown\n# Hi\n```"), "Done.")
    assert (project.chat("A note")["reply"], project.texts()["Note"]) == (f"{SAID}Done.", "# Hi")
    assert "Let me know." in model.requests[-1]["messages"][-1]["content"]


def test_a_text_that_holds_the_markers_keeps_them(project, model):
    text = marked("Inside.", "Write this:\n\n")
    document = project.add_document("Manual", text)
    model.will(marked(f"{text} Thanks.", name="studio_draft_2"), "Done.")
    assert rewrite(project, document)["reply"] == f"{SAID}Done."
    assert project.texts()["Manual"] == f"{text} Thanks."
    assert "the line <studio_draft_2>" in text_of(model.requests[0])


def test_each_part_of_a_long_draft_has_its_markers(project, model, book):
    model.will(*[lambda request: marked(text) if (text := shout(request)) != "Done." else text] * 9)
    events = project.events(document_id=book["id"], next="rewriteArtifact")
    assert project.texts()["Book"] == joined(events, "draft") == BOOK.upper()
    assert joined(events) == f"{SAID}Done."


def stop_at(project, words, **fields):
    """Gives the events up to those words."""
    with project.stream(**fields) as events:
        read = read_to(events, "draft")
        while words not in read[-1]["text"]:
            read += read_to(events, "draft")
        project.api.ok("POST", f"/runs/{read[-1]['run_id']}/cancel")
    return read


def test_a_marked_draft_is_stopped_and_continued_without_its_remarks(project, model):
    document = project.add_document("Essay", "My words.")
    model.will(says("Sure:\n<studio_draft>\nA new beginning, and\n</stu", Hold()))
    events = stop_at(project, "and", document_id=document["id"], next="rewriteArtifact")
    assert joined(events, "draft") == offer(project, document)["text"] == "A new beginning, and"
    model.will(marked("beginning, and an end."), "Done.")
    assert project.chat(draft_id=offer(project, document)["id"])["reply"] == f"{SAID}Done."
    assert project.texts()["Essay"] == "A new beginning, and an end."


def test_an_unmarked_answer_streams_and_is_taken_back_if_it_was_a_long_preface(project, model):
    document, hold = project.add_document("Essay", "My words."), Hold()
    model.will(says(GERMAN, hold, "\n<studio_draft>\nNew words", Hold()))
    with project.stream(document_id=document["id"], next="rewriteArtifact") as events:
        assert next(event["text"] for event in events if event["type"] == "draft" and event["text"]) == GERMAN
        hold.release()
        taken_back, new = read_to(events, "draft")[-1], read_to(events, "draft")[-1]
        project.api.ok("POST", f"/runs/{new['run_id']}/cancel")
    assert (taken_back["replace"], taken_back["text"], new["text"]) == (True, "", "New words")
    assert offer(project, document)["text"] == "New words"


def test_a_preface_that_breaks_off_is_no_draft(project, model):
    document = project.add_document("Essay", "My words.")
    model.will(says("Here it is:\n\n<studio", finish="length"))
    assert rewrite(project, document)["status"] == "error"
    assert project.page(document)["drafts"] == []


def test_remarks_reach_the_chat_where_no_follow_up_is_asked_for(project, model, api):
    document = project.add_document("Essay", "My words.")
    model.will(marked("My words.", "", "It needs no change."))
    assert rewrite(project, document)["reply"] == "It needs no change."

    model.will(marked("", "I will not write that."))
    assert "I will not write that." in project.chat(next="generateArtifact")["error"]

    phase = api.ok("POST", f"{project.path}/phases", name="Lessons")["id"]
    for name in ("One", "Two", "Three"):
        project.add_document(name, brief=f"About {name}.", phase_id=phase)
    model.will(*(marked(f"Text {number}.", "", f"Remark {number}.") for number in range(3)))
    assert [project.chat(write_all=phase)["reply"] for _ in range(2)] == [
        "Remark 0.",
        "Remark 1.\n\nRemark 2.",
    ]


def test_a_model_that_needs_guidance_is_not_asked_for_markers(project, model, configure):
    configure(cocreate_model_needs_guidance=True)
    document = project.add_document("Essay", "My words.")
    model.will("Your words.", "Done.")
    rewrite(project, document)
    assert project.texts()["Essay"] == "Your words."
    assert text_of(model.requests[0]).endswith("no code fence around it.")


def will_judge(model, verdict):
    model.verdicts.replies.append(answers(reason="So it is.", verdict=verdict))


@pytest.mark.parametrize(
    ("source", "message", "output", "verdict", "hold"),
    [
        (ESSAY, "Warmer", " ", "cut", "empty"),
        (ESSAY, "Warmer", f"{ESSAY}\n</before>", "echo", "echo"),
        (ESSAY, "Warmer", "I cannot help with that.", "refusal", "shrunk"),
        (ESSAY, "Make it shorter", ESSAY[:600] + "\n\n[rest unchanged]", "placeholder", "shrunk"),
        (ESSAY, "Polish it, don't cut anything", ESSAY[:200], "cut", "shrunk"),
        (ESSAY, "Make it shorter", ESSAY[:199].strip(), "fine", None),
        (ESSAY, "写得更热情一些", CHINESE, "language", "language"),
        (ESSAY, "翻译成中文", CHINESE, "fine", None),
        (GERMAN, "Kürze das", GERMAN[:200], "fine", None),
        (GERMAN, "Wärmer", GERMAN[:600] + " [Rest unverändert]", "placeholder", "shrunk"),
        (GERMAN, "Wärmer", ESSAY, "language", "language"),
        (GERMAN[:44], "Wärmer", "Dabei kann ich Ihnen leider nicht helfen.", "refusal", "shrunk"),
        (JAPANESE, "もっと温かく", CHINESE, "language", "language"),
        (JAPANESE, "もっと温かく", JAPANESE[:300] + "\n\n（以下同じ）", "placeholder", "shrunk"),
        (JAPANESE, "短くして", JAPANESE[:60], "fine", None),
        (JAPANESE, "英語にして", ESSAY, "fine", None),
    ],
    ids=range(16),
)
def test_the_model_judges_a_doubtful_rewrite_by_what_the_writer_asked_for(
    project, model, source, message, output, verdict, hold
):
    document = project.add_document("Essay", source.strip())
    model.will(output, "Done.")
    will_judge(model, verdict)
    assert rewrite(project, document, message)["reply"] == ("" if hold else "Done.")
    assert project.texts()["Essay"] == (source if hold else output).strip()
    [question] = map(text_of, model.verdicts.requests)
    assert all(words in question for words in (f"Writer: {message}", source.strip(), output.strip()))
    if hold:
        assert offer(project, document)["hold"] == hold
        project.api.ok("DELETE", f"/drafts/{offer(project, document)['id']}")
    assert project.page(document)["drafts"] == []


def test_an_ordinary_rewrite_costs_no_check_and_names_no_language(project, model):
    for number, text in enumerate([ESSAY, CHINESE, GERMAN, JAPANESE]):
        document = project.add_document(f"Essay {number}", f"{text}\n\n[A note of mine]")
        model.will(f"{text[:-30]} [1]\n\n[A note of mine]\n\n[A link](https://a.test/)", "Done.")
        assert rewrite(project, document, "Polish it")["reply"] == "Done."
        assert "in the text's own language" in text_of(model.requests[-2])
    for action, output in [
        ({"artifactLength": "shortest"}, JAPANESE[:120]),
        ({"language": "german"}, GERMAN),
    ]:
        model.will(output, "Done.")
        assert project.chat(document_id=document["id"], **action)["reply"] == "Done."
    assert model.verdicts.requests == []


@pytest.mark.parametrize("answer", [fails(401), "No idea."], ids=["error", "garbled"])
def test_a_draft_whose_check_fails_is_offered(project, model, answer):
    document = project.add_document("Essay", GERMAN)
    model.will(GERMAN[:200])
    model.verdicts.replies.append(answer)
    assert rewrite(project, document, "Kürze das")["status"] == "success"
    assert (project.texts()["Essay"], offer(project, document)["hold"]) == (GERMAN, "unchecked")


def test_all_the_doubtful_parts_of_a_long_draft_take_one_check_that_fits(project, model, book):
    model.will(*["Kurz."] * 9)
    rewrite(project, book, "Kürze das")
    [question] = model.verdicts.requests
    assert (fits(question), text_of(question).count("<draft>")) == (
        True,
        project.texts()["Book"].count("Kurz."),
    )


def test_a_draft_that_the_first_release_stored_can_be_continued(project, model, stopped):
    flags = {"may_shrink": True, "may_change_language": False, "with_memories": True, "with_history": True}
    Draft.objects.update(order={"instruction": "Shorten it", "growth": 1.0, "with_sources": True, **flags})
    model.will("beginning, and an end.", "Done.")
    project.chat(draft_id=offer(project, stopped)["id"])
    assert project.texts()["Essay"] == "A new beginning, and an end."


def test_the_agent_is_told_when_its_draft_was_not_applied(project, model):
    project.add_document("Essay", ESSAY)
    model.will(calls("modify_field", name="Essay", instruction="Warmer"), "No.", "Please look at it.")
    will_judge(model, "refusal")
    project.chat("Warmer")
    assert "NOT applied" in text_of(model.requests[-1])


def test_an_empty_first_draft_is_an_error(project, model):
    model.will(" ", fails(500))
    assert "wrote no text" in project.chat(next="generateArtifact")["error"]


@pytest.mark.parametrize(
    ("typed", "saved", "kept"),
    [
        ("Alpha beta.\n\nGamma DELTA.", "ALPHA beta.\n\nGamma DELTA.", None),
        ("Mine beta.\n\nGamma DELTA.", "Mine beta.\n\nGamma DELTA.", "ALPHA beta.\n\nGamma DELTA."),
    ],
)
def test_typing_during_a_rewrite_merges_or_keeps_both_texts_and_asks(project, model, typed, saved, kept):
    document, hold = project.add_document("Essay", "Alpha beta.\n\nGamma delta."), Hold()
    model.will(says("ALPHA beta.\n\nGamma delta.", hold), "Done.")
    with project.stream(document_id=document["id"], next="rewriteArtifact") as events:
        hold.wait()
        project.save(document, typed)
        hold.release()
        read_to(events, "done")
    assert project.texts()["Essay"] == saved
    if kept:
        assert project.api.ok("POST", f"/drafts/{offer(project, document)['id']}/keep")["text"] == kept
        assert project.versions(document)[1]["text"] == typed


@pytest.mark.parametrize("action", [{"artifactLength": "long"}, {"readingLevel": "child"}])
def test_the_wording_of_a_built_in_action_does_not_excuse_lost_text(project, model, action):
    document = project.add_document("Essay", ESSAY)
    model.will(ESSAY[:200])
    will_judge(model, "cut")
    project.chat(document_id=document["id"], **action)
    assert offer(project, document)["hold"] == "shrunk"


def test_keeping_a_cut_off_passage_leaves_its_neighbours_apart(project, model):
    document = project.add_document("Essay", "One.\n\nTwo and more.\n\n# Three")
    model.will(says("Deux et", finish="length"))
    project.chat(document_id=document["id"], selection={"start": 6, "end": 21}, language="french")
    assert offer(project, document)["text"] == "One.\n\nDeux et\n\n# Three"


def test_a_rewrite_that_changes_nothing_says_so(project, model):
    document = project.add_document("Essay", ESSAY)
    model.will(ESSAY)
    events = project.events(document_id=document["id"], next="rewriteArtifact")
    assert [event["text"] for event in events if event["type"] == "tool"] == [
        "The model left “Essay” as it was"
    ]
    assert len(project.versions(document)) == 1


def test_any_action_can_save_its_result_as_a_new_document(project, model, api):
    document = project.add_document("Essay", ESSAY)
    own = api.ok("POST", "/actions", title="Warmer", prompt="Make it warmer.")
    for action in ({"artifactLength": "short"}, {"customQuickActionId": own["id"]}):
        model.will(ESSAY[:500], "Done.")
        project.chat(document_id=document["id"], as_new_document=True, **action)
        assert text_of(model.requests[-2]).count(ESSAY.strip()) == 1
    assert project.texts() == {
        "Essay": ESSAY,
        "Essay (Warmer)": ESSAY[:500] + " ",
        "Essay (Shorter)": ESSAY[:500] + " ",
    }
    refused = api.refusal(
        "POST", f"{project.path}/chat", document_id=document["id"], suggest=True, as_new_document=True
    )
    assert "goes with an action" in refused
