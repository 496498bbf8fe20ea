"""“Update it”, for a document whose brief or sources are too long for the prompt."""

import pytest

from tests.scripted_model import text_of
from tests.test_context import fits

OUTLINE = "".join(f"## Week {n}\n\nWe meet in room {n}. {'Bring flour. ' * 15}\n\n" for n in range(100))
MOVED = OUTLINE.replace("room 50.", "the garden.")


@pytest.fixture
def outline(project, configure):
    configure(cocreate_context_window=8192)
    return project.add_document("Outline", OUTLINE)


@pytest.fixture
def letter(project, outline):
    return project.add_document("Letter", "Come to room 50.", builds_on=[outline["id"]])


def update(project, model, document):
    """The prompt, the card, and whether the document is still marked."""
    asked = len(model.requests)
    assert project.page(document)["out_of_date"]
    model.will(f"Come to room {asked}.", "Done.")
    [card] = project.cards(document_id=document["id"], update=True)
    assert fits(model.requests[asked])
    return text_of(model.requests[asked]), card["text"], project.page(document)["out_of_date"]


def test_a_change_in_the_middle_of_a_long_source_is_shown(project, model, outline, letter):
    project.save(outline, OUTLINE.replace("room 50.", "the hall."))
    project.save(outline, MOVED)
    task, card, is_marked = update(project, model, letter)
    assert '<was under="Week 50">\nWe meet in room 50.' in task
    assert ("<now>\nWe meet in the garden." in task, "the hall" in task) == (True, False)
    assert (card, is_marked) == ("Rewrote “Letter”", False)


def test_an_update_that_ends_as_suggestions_clears_the_mark(project, model, outline, letter):
    project.save(outline, MOVED)
    model.will("Come to the garden.")
    project.chat(document_id=letter["id"], update=True, as_suggestions=True)
    page = project.page(letter)
    assert (page["text"], len(page["suggestions"]), page["out_of_date"]) == (letter["text"], 1, False)


def test_the_mark_comes_back_when_an_update_is_set_aside_or_undone(project, model, api, outline, letter):
    project.save(outline, MOVED)
    model.will("Come to the garden.", "Done.", "Come outside.", "Done.")
    [card] = project.cards(document_id=letter["id"], update=True)
    first = api.items(f"{project.path}/messages")[0]["id"]
    api.ok("POST", f"/messages/{first}/resend", stream=False)
    assert "<now>\nWe meet in the garden." in text_of(model.requests[2])
    api.ok("POST", f"/messages/{first}/choose")
    page = project.page(letter)
    assert (page["text"], page["out_of_date"]) == ("Come to the garden.", False)
    api.ok("POST", f"/versions/{card['version_id']}/undo")
    page = project.page(letter)
    assert (page["text"], page["out_of_date"]) == (letter["text"], True)


def test_an_autosave_keeps_the_text_that_a_document_was_written_from(project, model, api, outline, letter):
    project.save(outline, MOVED, autosave=True)
    api.ok("POST", f"/documents/{letter['id']}/up-to-date")
    project.save(outline, MOVED.replace("garden", "garage"), autosave=True)
    task, _, is_marked = update(project, model, letter)
    assert ("the garden" in task, "the garage" in task, is_marked) == (True, True, False)


def test_the_mark_stays_for_changes_that_do_not_fit(project, model, api, outline, letter):
    fees = project.add_document("Fees", "Ten euros.")
    api.ok("PATCH", f"/documents/{letter['id']}", builds_on=[outline["id"], fees["id"]])
    project.save(fees, "Twelve euros.")
    project.save(outline, OUTLINE.replace("room", "hall"))
    task, card, is_marked = update(project, model, letter)
    assert ("Twelve euros." in task, is_marked) == (True, True)
    assert "could not be shown all that changed in “Outline”," in card
    project.save(outline, OUTLINE)
    assert not project.page(letter)["out_of_date"]


def test_the_end_of_a_long_brief_is_shown_and_a_binned_source_is_not_passed_over(
    project, model, api, outline, letter
):
    path, brief = f"/documents/{letter['id']}", "Be warm.\n" * 400
    api.ok("PATCH", path, brief=brief)
    api.ok("PATCH", path, brief=f"{brief}Name the price.")
    project.save(outline, MOVED)
    api.ok("DELETE", f"/documents/{outline['id']}")
    task, _, is_marked = update(project, model, letter)
    assert ("Name the price." in task, is_marked) == (True, False)
    api.ok("PATCH", f"/documents/{outline['id']}", binned=False)
    assert project.page(letter)["out_of_date"]


def test_a_small_model_is_shown_the_change_with_each_part(project, model, configure, outline, letter):
    configure(cocreate_model_needs_guidance=True)
    project.save(letter, "Come to room 50.\n" * 600)
    project.save(outline, MOVED)
    model.will(*["Come to the garden.\n" * 150] * 9)
    project.chat(document_id=letter["id"], update=True)
    parts = [task for task in map(text_of, model.requests) if "<passage>" in task]
    assert len(parts) > 1
    assert all("We meet in the garden." in task for task in parts)
