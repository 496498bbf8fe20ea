"""Drafting a phase's empty documents."""

import pytest

from tests.clients import read_to
from tests.scripted_model import Hold, answers, fails, says, text_of

FLOUR = "# Flour\n\nBuy strong flour. It costs more.\n\nStore it dry. Mice like it."


@pytest.fixture
def phase(project, api):
    """Three lessons, of which the one listed first builds on the last."""
    outline = project.add_document("Outline", "Flour, water, then the loaf.")
    phase = api.ok("POST", f"{project.path}/phases", name="Lessons")["id"]
    loaf, _, water = (
        project.add_document(name, brief=f"About {name}.", builds_on=[outline["id"]])
        for name in ("Loaf", "Flour", "Water")
    )
    api.ok("PATCH", f"/documents/{loaf['id']}", builds_on=[outline["id"], water["id"]])
    return phase


def test_it_pauses_after_the_first_then_writes_the_rest_in_dependency_order(project, model, phase, api):
    model.will(FLOUR, "Noted.", "Weigh the water.", "Bake it.")
    assert [each["name"] for each in project.chat(write_all=phase)["documents"]] == ["Flour"]
    project.chat("Keep the others shorter.")
    events = project.events(write_all=phase, document_id=project.documents()["Flour"]["id"])
    assert project.texts() == {
        "Loaf": "Bake it.",
        "Flour": FLOUR,
        "Water": "Weigh the water.",
        "Outline": "Flour, water, then the loaf.",
    }
    assert list(dict.fromkeys(each["note"] for each in events if each["type"] == "draft")) == [
        "Writing document 2 of 3.",
        "Writing document 3 of 3.",
    ]
    water, loaf = map(text_of, model.requests[2:])
    for words in (
        "Flour, water, then the loaf.",
        "About Water.",
        "Keep the others shorter.",
        "Flour / Buy strong flour. / Store it dry.",
    ):
        assert words in water
    assert "Mice like it" not in water + loaf
    assert '<document name="Water">\nWeigh the water.' in loaf
    assert "no empty documents" in api.refusal("POST", f"{project.path}/chat", write_all=phase)


def test_a_document_follows_its_own_phase_whichever_is_current(project, model, phase, api):
    api.ok("PATCH", f"/phases/{phase}", guidance="End with an exercise.")
    design = api.ok("POST", f"{project.path}/phases", name="Design", guidance="Offer to split it.")
    api.ok("POST", f"{project.path}/advance", phase_id=design["id"])
    model.will(FLOUR)
    project.chat(write_all=phase)
    assert "End with an exercise." in text_of(model.requests[0])
    assert "Offer to split it." not in text_of(model.requests[0])


def test_stop_keeps_what_is_written_and_resume_goes_on_from_there(project, model, phase, api):
    model.will(FLOUR, says("Weigh the water first, ", Hold()))
    project.chat(write_all=phase)
    with project.stream(write_all=phase) as events:
        while "Weigh" not in (last := read_to(events, "draft")[-1])["text"]:
            pass
        api.ok("POST", f"/runs/{last['run_id']}/cancel")
    assert project.texts()["Water"] == ""
    model.will("then warm it.", fails(400))
    failed = api.ok("POST", f"/runs/{last['run_id']}/retry", stream=False)
    assert (failed["status"], project.texts()["Water"]) == ("error", "Weigh the water first, then warm it.")
    model.will("Bake it.")
    api.ok("POST", f"/runs/{failed['run_id']}/retry", stream=False)
    assert project.texts()["Loaf"] == "Bake it."


def test_a_draft_that_is_held_back_ends_the_batch(project, model, phase):
    model.will("<context>Today</context>")
    model.verdicts.replies.append(answers(verdict="echo"))
    assert [card["status"] for card in project.cards(write_all=phase)] == ["offered"]


def test_the_assistant_writes_whichever_mode_is_selected(project, model, phase):
    model.will(FLOUR)
    project.chat(write_all=phase, mode="critic")
    assert "You are the Assistant" in text_of(model.requests[0])
    assert (project.messages("critic"), project.versions(project.documents()["Flour"])[0]["mode"]) == (
        [],
        "assistant",
    )


@pytest.mark.parametrize("guided", [False, True])
@pytest.mark.parametrize(
    ("interface", "outline"),
    [("zh-hans", "Flour, water."), ("en", "面粉和水。"), ("en", "Mehl für Brötchen.")],
)
def test_a_button_writes_in_the_projects_language(
    project, model, phase, api, configure, guided, interface, outline
):
    configure(cocreate_model_needs_guidance=guided)
    project.save(project.documents()["Outline"], outline)
    api.headers["Accept-Language"] = interface
    model.will(FLOUR, "Weigh it.", "Done.")
    project.chat(write_all=phase)
    project.chat(document_id=project.documents()["Water"]["id"], next="generateArtifact")
    for task in map(text_of, model.requests[:2]):
        assert ("language of this project" in task, "language of my request" in task) == (True, False)
        assert ("请用中文" in task) == (guided and outline == "面粉和水。")
