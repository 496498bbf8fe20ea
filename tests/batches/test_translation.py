import json
import re

import pytest

from agents.translation.paragraphs import aligned, changes_by_paragraph, differences
from cocreate.story.models import Story
from cocreate.text.diff import splice
from tests.batches.conftest import ended, estimated, run, settle, start, within
from tests.scripted_model import Hold, answers, says, text_of

ENGLISH = [
    "# The Grimpen Mire",
    "Holmes rose late that morning.",
    "He looked at the stick for a long while.",
    "It was a fine piece of wood, with a silver band just under its head.",
    "The visitor came back at noon, and brought his spaniel.",
    "Nobody spoke of the hound.",
]
# The translator has joined two paragraphs, and corrected "bâton" to "canne".
FRENCH = [
    "# Le bourbier de Grimpen",
    "Holmes se leva tard ce matin-là. Il regarda longuement la canne.",
    "C'était un beau morceau de bois, avec une bague d'argent sous le pommeau.",
    "Le visiteur revint à midi, et amena son épagneul.",
    "Personne ne parla du chien.",
]


def text(paragraphs):
    return "\n\n".join(paragraphs)


@pytest.fixture
def pair(project):
    original, french = project.add_document("One", text(ENGLISH)), project.add_document("Un", text(FRENCH))
    project.api.ok(
        "PUT", f"/documents/{french['id']}/translation", original_id=original["id"], language="French"
    )
    return original, french


def is_outdated(project, document):
    return project.api.ok("GET", f"/documents/{document['id']}/translation")["is_outdated"]


def test_paragraphs_are_matched_where_the_translator_has_joined_or_split_them():
    assert aligned(ENGLISH, FRENCH) == [(0, 1), (1, 2), (1, 2), (2, 3), (3, 4), (4, 5)]
    assert aligned(FRENCH, ENGLISH) == [(0, 1), (1, 3), (3, 4), (4, 5), (5, 6)]


def test_a_paragraph_that_is_wrapped_anew_has_not_changed():
    assert not differences(ENGLISH, [each.replace(" ", "\n", 2) for each in ENGLISH])


@pytest.mark.parametrize(
    "order", ["1234", "0124", "0123", "012", "N01234", "01234N", "0N4", "10234", "12340", "40123", "N"]
)
@pytest.mark.parametrize("gap", ["\n\n", "\n"])
def test_the_suggestions_together_give_the_wanted_text(order, gap):
    before = gap.join(FRENCH) + "\n"
    wanted = gap.join("Nouveau." if each == "N" else FRENCH[int(each)] for each in order) + "\n"
    assert splice(before, [change for change, _group in changes_by_paragraph(before, wanted)]) == wanted


def test_only_what_changed_is_offered_and_only_when_asked(project, model, pair):
    original, french = pair
    assert "No paragraph has changed" in project.api.refusal(
        "POST", f"{project.path}/batches", kind="translation"
    )
    now = [ENGLISH[0], ENGLISH[5], ENGLISH[1].replace("late", "early"), ENGLISH[2], ENGLISH[4], "Rain fell."]
    project.save(original, text(now))
    batch = estimated(project, kind="translation")
    assert is_outdated(project, french) and not model.requests

    edits = [
        {"action": "move", "paragraph": 5, "after": 1},
        {"action": "replace", "paragraph": 2, "text": FRENCH[1].replace("tard", "tôt")},
        {"action": "remove", "paragraph": 3},
        {"action": "insert", "after": 4, "text": "La pluie tombait."},
    ]
    model.will(answers(edits=edits))
    batch = ended(project, start(project, batch))
    [request] = model.requests
    shown = [within(tag, request) for tag in ("was", "now", "added", "removed", "moved_here")]
    assert shown == [ENGLISH[1], now[2], "Rain fell.", ENGLISH[3], ENGLISH[5]]
    assert project.texts()["Un"] == text(FRENCH) and not is_outdated(project, french)
    settle(project, batch)
    expected = [FRENCH[0], FRENCH[4], FRENCH[1].replace("tard", "tôt"), FRENCH[3], "La pluie tombait."]
    assert project.texts()["Un"] == text(expected)


def test_both_ends_of_a_move_are_settled_together(project, model, pair):
    original, french = pair
    project.save(original, text([ENGLISH[0], ENGLISH[5], *ENGLISH[1:5]]))
    model.will(answers(edits=[{"action": "move", "paragraph": 5, "after": 1}]))
    run(project, kind="translation")
    first, _second = project.page(french)["suggestions"]
    project.api.ok("POST", f"/suggestions/{first['id']}/accept")
    assert project.texts()["Un"] == text([FRENCH[0], FRENCH[4], *FRENCH[1:4]])


def test_a_second_update_builds_on_suggestions_that_are_still_open(project, model, pair):
    original, french = pair
    for old, new, paragraph in (
        ("noon", "dusk", "au soir, et amena son épagneul"),
        ("spaniel", "cat", "au soir, et amena son chat"),
    ):
        project.save(original, project.texts()["One"].replace(old, new))
        model.will(
            answers(edits=[{"action": "replace", "paragraph": 4, "text": f"Le visiteur revint {paragraph}."}])
        )
        run(project, kind="translation")
    assert "[4] Le visiteur revint au soir" in text_of(model.requests[1])
    assert project.suggestions(french) == [("à midi, et amena son épagneul", "au soir, et amena son chat")]


def test_what_the_translator_types_meanwhile_stays(project, model, pair):
    (original, french), hold = pair, Hold()
    project.save(original, text(ENGLISH).replace("late", "early").replace("noon", "dusk"))
    edits = [
        {"action": "replace", "paragraph": 2, "text": FRENCH[1].replace("tard", "tôt")},
        {"action": "replace", "paragraph": 4, "text": FRENCH[3].replace("midi", "minuit")},
    ]
    model.will(says(hold, json.dumps({"edits": edits})))
    batch = start(project, estimated(project, kind="translation"))
    hold.wait()
    project.save(french, "Préface.\n\n" + text(FRENCH).replace("midi", "vêpres"))
    hold.release()
    assert ended(project, batch)["documents"][0]["left_out"] == 1
    assert project.suggestions(french) == [("tard", "tôt")] and is_outdated(project, french)


def test_the_model_gets_the_terms_and_may_ask_for_more_of_a_long_translation(project, model):
    days = range(100, 130)
    english = ["They feared the Grimpen Mire.", *(f"On day {day} it rained." for day in days)]
    french = ["Ils craignaient le grand bourbier.", *(f"Le jour {day}, il plut." for day in days)]
    original, translation = (
        project.add_document("One", text(english)),
        project.add_document("Un", text(french)),
    )
    project.api.ok(
        "PUT", f"/documents/{translation['id']}/translation", original_id=original["id"], language="French"
    )
    project.remember("In French, the hound is always le molosse.")
    story = Story.objects.get_or_create(project_id=project.id)[0]
    mire = story.subjects.create(name="Grimpen Mire", aliases=["the great bog"], kind="place")
    cut = project.add_document("Cut", "It was drained.")
    for document, fact in ((cut, "drained"), (original, "feared")):
        story.facts.create(subject=mire, document_id=document["id"], start=0, text=fact, quote=fact)
    project.api.ok("DELETE", f"/documents/{cut['id']}")
    project.save(original, text([*english, "The hound sank in the Grimpen Mire."]))
    model.will(
        answers(edits=[], not_shown=True), answers(edits=[{"action": "insert", "after": 31, "text": "Fin."}])
    )
    settle(project, run(project, kind="translation"))
    first, second = model.requests
    assert "le molosse" in text_of(first) and within("story_notes", first).endswith("the great bog: feared")
    assert french[0] in within("translated_elsewhere", first)
    assert [len(re.findall(r"(?m)^\[\d", within("translation", each))) for each in (first, second)] == [4, 31]
    assert project.texts()["Un"] == text([*french, "Fin."])


def test_a_translation_by_the_agent_is_linked_to_the_text_that_it_was_made_from(project, model):
    original, hold = project.add_document("One", "Good morning."), Hold()
    model.will(says(hold, "Bonjour."), "Done.")
    with project.stream(document_id=original["id"], language="french", as_new_document=True) as events:
        hold.wait()
        project.save(original, "Good evening.")
        hold.release()
        assert list(events)[-1]["status"] == "success"
    path = f"/documents/{project.documents()['One (French)']['id']}/translation"
    assert project.api.ok("GET", path) == {
        "original_id": original["id"],
        "language": "French",
        "is_outdated": True,
    }
    project.api.ok("DELETE", path)
    assert project.api.ok("GET", path)["original_id"] is None


def test_update_does_not_rewrite_a_translation_whole(project, pair):
    original, french = pair
    project.save(original, text(ENGLISH[:-1]))
    refusal = project.api.refusal("POST", f"{project.path}/chat", document_id=french["id"], update=True)
    assert "is a translation" in refusal


def test_a_link_in_a_circle_is_refused(project, pair):
    original, french = pair
    path = f"/documents/{original['id']}/translation"
    assert "circle" in project.api.refusal("PUT", path, original_id=french["id"], language="English")
    assert "itself" in project.api.refusal("PUT", path, original_id=original["id"], language="English")


def test_a_small_model_only_translates(project, model, guided, pair):
    original, _french = pair
    project.save(original, text([*ENGLISH[:3], ENGLISH[4].replace("noon", "dusk"), ENGLISH[5], "Rain fell."]))
    model.will(answers(translation=FRENCH[3].replace("midi", "minuit")), answers(translation="Il plut."))
    settle(project, run(project, kind="translation"))
    assert project.texts()["Un"] == text(
        [*FRENCH[:2], FRENCH[3].replace("midi", "minuit"), FRENCH[4], "Il plut."]
    )
