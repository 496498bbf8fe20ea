"""Where a memory holds: one document, one project or all."""

import pytest

from tests.memory.conftest import FIVE, SEVEN, system
from tests.scripted_model import change, changes, replaces, text_of


def test_global_memories_hold_in_all_their_owners_projects_and_others_do_not(api, project, model, tell):
    api.ok("POST", "/memories", content="My pen name is Vale.")
    api.project("Other").remember("Only there.")
    forgotten = project.remember("No longer true.")
    api.ok("DELETE", f"/memories/{forgotten['id']}")
    tell("Hi")
    prompt = text_of(model.requests[0])
    assert ("Vale" in prompt, "Only there" in prompt, "No longer" in prompt) == (True, False, False)
    assert [memory["content"] for memory in api.items("/memories")] == ["My pen name is Vale."]


def test_a_critics_finding_is_its_view_of_that_document_until_its_next_review(project, model, tell):
    project.add_document("Syllabus", "Text.")
    for fault in ("The opening is far too slow.", "The ending makes no promise."):
        review = f"Thank you for sending this over, I have read it twice and with care. {fault}"
        found = changes(findings=[fault, "The writer hates openings."])
        tell("What of the Syllabus?", found, reply=review, mode="critic")
        (view,) = project.memory_items()
        assert (view["content"], view["quote"]) == (f"Critic · Syllabus: {fault}", fault)
    assert (view["is_view"], view["source_mode"], view["related_blocks"]) == (True, "critic", ["Syllabus"])
    tell("What of the Syllabus?", reply=review)
    assert "not the writer's wish" in system(model.requests[-1])
    assert project.memory_items() == [view]
    assert "<review>" not in text_of(model.background_requests[-1])


@pytest.mark.parametrize("old", ["", "Use a casual tone."])
def test_a_decision_about_one_document_binds_only_that_one(project, model, tell, old):
    project.remember("Use a casual tone.")
    letter, post = project.add_document("Letter", "Hi."), project.add_document("Post", "Hi.")
    formal = change("replace" if old else "add", "Use a formal tone.", old, only_for=["letter"])
    tell("For this document use a formal tone.", changes(formal), document_id=letter["id"])
    assert project.memories() == ["Use a casual tone.", "Use a formal tone."]
    for document, bound in [(letter, True), (post, False)]:
        model.will("Hello.", "Done.")
        project.chat(document_id=document["id"], next="rewriteArtifact")
        assert ("formal tone" in system(model.requests[-2])) == bound


def test_a_projects_own_memory_wins_over_a_global_one_there_alone(api, project, model, tell):
    api.ok("POST", "/memories", content=FIVE)
    tell(SEVEN, replaces(FIVE, SEVEN))
    assert project.memories() == [SEVEN]
    tell("Hi?")
    model.will("Hello.")
    api.project("Other").chat("Hi?")
    assert [(FIVE in system(each), SEVEN in system(each)) for each in model.requests[1:]] == [
        (False, True),
        (True, False),
    ]


def test_a_rule_for_all_writing_is_proposed_as_global_and_moves_either_way(api, project, tell):
    tell("In everything I write, avoid jargon.", changes(change("add", "Avoid jargon.", everywhere=True)))
    (memory,) = project.memory_items()
    assert (memory["suggest_global"], api.items("/memories")) == (True, [])
    api.ok("POST", f"/memories/{memory['id']}/move", project_id=None)
    assert (project.memories(), len(api.items("/memories"))) == ([], 1)
    api.ok("POST", f"/memories/{memory['id']}/move", project_id=project.id)
    assert (project.memories(), api.items("/memories")) == (["Avoid jargon."], [])


def test_the_same_rule_for_one_document_and_for_all_do_not_swallow_each_other(project, tell):
    project.add_document("Letter")
    for only_for in [["Letter"], [], ["Letter"]]:
        tell("Be formal.", changes(change("add", "Be formal.", only_for=only_for)))
        project.memories()
    assert [each["binds_only"] for each in project.memory_items()] == [True, False]


def test_a_rule_for_a_document_that_is_still_to_be_made_names_it(project, tell):
    tell("The Letter will be formal.", changes(change("add", "Be formal.", only_for=["Letter"])))
    assert project.memories() == ["Letter: Be formal."]


@pytest.mark.parametrize("op", ["replace", "forget"])
def test_a_change_for_one_document_leaves_the_rule_for_the_others(project, tell, op):
    for name in ("Letter", "Essay"):
        project.add_document(name)
    tell("Formal.", changes(change("add", "Be formal.", only_for=["Letter", "Essay"])))
    tell("Not the Letter.", changes(change(op, "No need to be formal.", "Be formal.", only_for=["Letter"])))
    assert [(each["content"], each["related_blocks"]) for each in project.memory_items()] == [
        ("Be formal.", ["Letter", "Essay"]),
        ("No need to be formal.", ["Letter"]),
    ]
