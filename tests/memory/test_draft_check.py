import pytest

from tests.memory.conftest import SEVEN, question
from tests.scripted_model import answers

RULE, OLD, NEW = "Never use exclamation marks.", "Welcome aboard!", "Welcome aboard."
BREACH = answers(breaches=[{"note": RULE, "sentence": OLD}])
MENDED = answers(keeps_to_it=False, sentence=NEW)


@pytest.fixture
def check(project, model):
    def check(document, *replies):
        model.will_reflect(*replies)
        project.api.ok("POST", f"/documents/{document['id']}/check")
        return project.suggestions(document)

    return check


def test_a_breach_cites_its_memory_and_once_rejected_is_not_raised_again(api, project, check):
    memory, document = project.remember(RULE), project.add_document("Post", f"# {OLD}\n\nSit down, {OLD}")
    assert check(document, BREACH, MENDED) == [(OLD, NEW)]
    (suggestion,) = project.page(document)["suggestions"]
    assert (suggestion["memory_id"], suggestion["reason"]) == (memory["id"], f"Memory: {RULE}")
    api.ok("POST", f"/suggestions/{suggestion['id']}/reject")
    assert check(document, BREACH, MENDED) == []


@pytest.mark.parametrize(
    "replies",
    [
        [BREACH, answers(keeps_to_it=True, sentence=NEW)],
        [BREACH, answers(keeps_to_it=False, sentence="")],
        [answers(breaches=[{"note": RULE, "sentence": "Not in the text!"}]), MENDED],
        [answers(breaches=[{"note": "Be brief.", "sentence": OLD}]), MENDED],
    ],
)
def test_a_breach_that_does_not_stand_up_makes_no_suggestion(project, check, replies):
    project.remember(RULE)
    assert check(project.add_document("Post", OLD), *replies) == []


@pytest.mark.parametrize(("switch", "expected"), [(None, [(OLD, NEW)]), (False, [])])
def test_what_the_agent_writes_is_checked_unless_switched_off(api, project, model, switch, expected):
    project.remember(RULE)
    api.ok("PATCH", f"{project.path}/memory-settings", check_drafts=switch)
    model.will(OLD, "Done.")
    model.will_reflect(BREACH, MENDED)
    (document,) = project.chat(next="generateArtifact")["documents"]
    assert project.suggestions(document) == expected


def test_the_switch_is_off_by_default_on_the_built_in_model(api, project, configure):
    configure(cocreate_small_model="builtin")
    assert api.ok("GET", f"{project.path}/memory-settings")["check_drafts"] is False


def test_a_changed_decision_shows_the_documents_that_lag_and_updates_them(api, project, model, corrected):
    plan = project.add_document("Plan", "We meet at 5. There are five modules.\n\nThere are five modules.")
    flyer = project.add_document("Flyer", "Only 5 modules to go.")
    project.add_document("Other", "Seven modules, in 6 weeks.")
    path = f"/memories/{corrected['id']}"
    assert [(each["name"], each["sentences"]) for each in api.items(f"{path}/outdated")] == [
        ("Plan", ["There are five modules."]),
        ("Flyer", ["Only 5 modules to go."]),
    ]
    model.will_reflect(
        *(answers(keeps_to_it=False, sentence=each) for each in ("There are seven.", "Only 7."))
    )
    api.ok("POST", f"{path}/update-documents")
    assert project.suggestions(plan) == [("There are five modules.", "There are seven.")] * 2
    assert project.suggestions(flyer) == [("Only 5 modules to go.", "Only 7.")]
    assert SEVEN in question(model.background_requests[-1])
    assert api.items(f"{path}/outdated") == []
    api.ok("DELETE", path)
    assert project.suggestions(flyer) == []
