"""The draft check, and the passages that a changed memory leaves behind."""

import pytest

from memory import outdated_documents
from tests.memory.conftest import FIVE, SEVEN, history, question
from tests.scripted_model import answers

RULE, OLD, NEW = "Never use exclamation marks.", "Welcome aboard!", "Welcome aboard."


def breach(quote, fix, memory=1, problem="It breaks the rule."):
    return {"memory": memory, "quote": quote, "problem": problem, "fix": fix}


BREACH = answers(breaches=[breach(OLD, NEW)])


@pytest.fixture
def check(project, model):
    def check(document, *replies):
        model.will_reflect(*replies)
        project.api.ok("POST", f"/documents/{document['id']}/check")
        return project.suggestions(document)

    return check


def test_a_breach_cites_its_memory_and_once_rejected_is_not_raised_again(api, project, check):
    memory, document = project.remember(RULE), project.add_document("Post", f"# {OLD}\n\nSit down, {OLD}")
    assert check(document, BREACH) == [(OLD, NEW)]
    (suggestion,) = project.page(document)["suggestions"]
    assert (suggestion["memory_id"], suggestion["reason"]) == (memory["id"], f"Memory: {RULE}")
    api.ok("POST", f"/suggestions/{suggestion['id']}/reject")
    assert check(document, BREACH, answers(breaches=[breach("aboard!", "aboard.")])) == []
    assert check(document) == []


@pytest.mark.parametrize("unsound", [breach("Not in the text!", NEW), breach(OLD, NEW, memory=2)])
def test_a_breach_that_does_not_stand_up_makes_no_suggestion(project, check, unsound):
    project.remember(RULE)
    assert check(project.add_document("Post", OLD), answers(breaches=[unsound])) == []


def test_one_call_reads_the_whole_and_a_breach_may_be_a_phrase_or_several_paragraphs(project, model, check):
    project.remember("Die Leser werden geduzt.")
    lines = [f"Schritt {number}: Rühren Sie." for number in range(8)]
    document = project.add_document(
        "Rezept", "\n\n".join([*lines, "Nehmen Sie ein Sieb.", "私はあなたです。"])
    )
    found = [
        breach("\n\n".join(lines[:2]), "Rühr zweimal."),
        *(breach(line[8:], f"{line[8]}: Rühr.") for line in lines[2:]),
        breach("Nehmen Sie", "Nimm"),
        breach("あなた", "君"),
    ]
    assert check(document, answers(breaches=found)) == [(each["quote"], each["fix"]) for each in found]
    assert len(model.background_requests) == 1


def test_a_name_is_mended_wherever_it_stands_as_a_word(project, check):
    project.remember("She is called Nora.")
    document = project.add_document("Story", "Mara ran. He saw Mara fall in Maraca, and called Mara.")
    assert check(document, answers(breaches=[breach("Mara", "Nora")])) == [("Mara", "Nora")] * 3


def test_a_rule_about_length_is_checked_and_leaves_a_remark_that_changes_nothing(api, project, model, check):
    project.remember("Posts have at most 5 words.")
    document = project.add_document("Post", f"{OLD}\n\nThis goes on for far too long.")
    for count in ("9", "nine"):
        found = answers(breaches=[breach("", None, problem=f"It has {count} words."), breach(OLD, NEW)])
        assert check(document, found) == [(OLD, OLD), (OLD, NEW)]
    assert "Words: 9" in question(model.background_requests[0])
    assert (
        project.page(document)["suggestions"][0]["reason"]
        == "It has nine words. Memory: Posts have at most 5 words."
    )
    assert check(document, BREACH) == [(OLD, NEW)]
    assert check(document, found) == [(OLD, NEW), (OLD, OLD)]
    api.ok("POST", f"/documents/{document['id']}/suggestions/accept")
    assert project.page(document)["text"].startswith(NEW)


@pytest.mark.parametrize(("switch", "expected"), [(None, [(OLD, NEW)]), (False, [])])
def test_what_the_agent_writes_is_checked_unless_switched_off(api, project, model, switch, expected):
    project.remember(RULE)
    api.ok("PATCH", f"{project.path}/memory-settings", check_drafts=switch)
    model.will(OLD, "Done.")
    model.will_reflect(BREACH)
    (document,) = project.chat(next="generateArtifact")["documents"]
    assert project.suggestions(document) == expected


def test_the_switch_is_off_by_default_on_the_built_in_model(api, project, configure):
    configure(cocreate_small_model="builtin")
    assert api.ok("GET", f"{project.path}/memory-settings")["check_drafts"] is False


def stale(*quotes):
    return answers(passages=[{"memory": 1, "paragraph": number, "quote": quote} for number, quote in quotes])


def lagging(project, memory):
    return [
        (each["name"], each["sentences"]) for each in project.api.items(f"/memories/{memory['id']}/outdated")
    ]


def test_a_changed_decision_shows_the_documents_that_lag_and_updates_them(api, project, model):
    memory = api.ok("PATCH", f"/memories/{project.remember(FIVE)['id']}", pinned=True)
    plan = project.add_document("Plan", "We meet at 5.\n\nA module for each finger of one hand.")
    flyer = project.add_document("Flyer", "Nur fünf Einheiten.")
    model.searches.replies.append(
        stale((2, "A module for each finger of one hand."), (3, "Nur fünf Einheiten."), (1, "Invented."))
    )
    api.ok("PATCH", f"/memories/{memory['id']}", content=SEVEN)
    assert lagging(project, memory) == [
        ("Plan", ["A module for each finger of one hand."]),
        ("Flyer", ["Nur fünf Einheiten."]),
    ]
    assert [f"Now: {SEVEN}\n   Before: {FIVE}" in question(each) for each in model.searches.requests] == [
        True
    ]

    project.save(plan, "We meet at 5.\n\nSeven modules.")
    assert lagging(project, memory) == [("Flyer", ["Nur fünf Einheiten."])]
    model.will_reflect(answers(breaches=[]), answers(breaches=[breach("fünf", "sieben")]))
    api.ok("POST", f"/memories/{memory['id']}/update-documents")
    assert (project.suggestions(flyer), lagging(project, memory)) == ([("fünf", "sieben")], [])
    api.ok("DELETE", f"/memories/{memory['id']}")
    assert project.suggestions(flyer) == []


def test_a_rule_for_one_document_is_also_looked_for_in_those_that_speak_of_it(api, project, model):
    project.add_document("Article", "Text.")
    project.add_document("Intent", "The article has 350 words.")
    memory = project.remember("The Article has 350 words.")
    model.searches.replies.append(stale((2, "The article has 350 words.")))
    api.ok("PATCH", f"/memories/{memory['id']}", content="The Article has 250 words.", binds_only=True)
    assert lagging(project, memory) == [("Intent", ["The article has 350 words."])]
    assert "250 words. [only for: Article]" in question(model.searches.requests[0])


def test_undo_looks_for_the_passages_that_followed_the_change(api, project, model, corrected, client, writer):
    project.add_document("Plan", "There are seven.")
    model.searches.replies.append(stale((1, "There are seven.")))
    api.ok("POST", f"/memory-changes/{history(project, corrected)[-1]['id']}/undo")
    assert lagging(project, corrected) == [("Plan", ["There are seven."])]
    assert f"Now: {FIVE}\n   Before: {SEVEN}" in question(model.searches.requests[0])
    client.force_login(writer)
    for page in ("thread", "memories"):
        assert "Still saying the old thing" in client.get(f"{project.path}/{page}").text


def test_of_a_long_project_the_likeliest_passages_are_read_and_the_writer_is_told(
    api, project, model, client, writer, monkeypatch
):
    monkeypatch.setattr(outdated_documents, "MOST_READ", 200)
    project.add_document(
        "Book", "\n\n".join(["It has 5 modules.", *(f"Filler {each}x." for each in range(300))])
    )
    memory = api.ok("PATCH", f"/memories/{project.remember(FIVE)['id']}", content=SEVEN)
    assert lagging(project, memory) == []
    (asked,) = map(question, model.searches.requests)
    assert "It has 5 modules." in asked and len(asked) < 1000
    client.force_login(writer)
    assert "only its likeliest passages" in client.get(f"{project.path}/memories").text
