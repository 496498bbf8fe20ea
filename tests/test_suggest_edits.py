"""Suggest edits."""

import pytest

from tests.clients import joined
from tests.scripted_model import Hold, answers, says, text_of
from tests.test_review import GERMAN, TEXT, finds


def test_suggest_edits_marks_what_has_a_fix_and_tells_the_rest(project, model):
    document = project.add_document("Brot", GERMAN)
    found = finds(
        {"quote": "sehr", "before": "Es schmeckt", "problem": "Blass.", "fix": "herrlich"},
        {"quote": "Backe das", "until": "Mehl ab.", "problem": "Verkehrt.", "fix": "Wiege, knete, backe."},
        {"quote": "230 Grad", "problem": "Zu heiß.", "fix": "200 Grad"},
        {"quote": "", "problem": "Das Gehen fehlt."},
        {"quote": "und lachte", "problem": "Worüber?"},
        {"quote": "Opa", "problem": "Wer ist das?", "fix": "Mein Opa"},
        {"quote": "# Brot", "problem": "Zu knapp.", "fix": "# Omas Brot"},
    )
    model.will(says(hold := Hold(), *found.pieces), "Sie stehen im Text.")
    with project.stream(document_id=document["id"], suggest=True) as events:
        hold.wait()
        project.save(document, GERMAN.replace("# Brot", "# Ein sehr gutes Rezept"))
        hold.release()
        reply = joined(events)
    assert GERMAN in text_of(model.requests[0]) and "Words: 31" in text_of(model.requests[0])
    told = ("Uneven.", "Zu heiß.", "200 Grad", "Das Gehen fehlt.", "Worüber?", "Wer ist das?", "Omas Brot")
    assert all(words in reply and words in str(project.messages()) for words in told)
    assert "Blass." not in reply
    text = project.api.ok("POST", f"/documents/{document['id']}/suggestions/accept")["text"]
    assert text.endswith("lachte.\n\nWiege, knete, backe.\n\nEs schmeckt herrlich gut, sehr. Versehrt.")


def test_suggest_edits_stays_within_the_selection(project, model):
    document = project.add_document("パン", "おいしい。焼く。おいしい。")
    model.will(finds({"quote": "おいしい", "problem": "曖昧。", "fix": "香ばしい"}), "どうぞ。")
    project.chat(document_id=document["id"], suggest=True, selection={"start": 8, "end": 13})
    assert [(each["start"], each["new"]) for each in project.page(document)["suggestions"]] == [
        (8, "香ばしい")
    ]


@pytest.mark.parametrize(
    ("guided", "answer", "reply"),
    [
        (False, finds(summary="It is ready."), "It is ready."),
        (True, answers(edits=[]), "The model proposed no change to “Pitch”."),
    ],
)
def test_a_text_that_deserves_no_edit_is_no_error(project, model, configure, guided, answer, reply):
    document = project.add_document("Pitch", TEXT)
    configure(cocreate_model_needs_guidance=guided)
    model.will(answer)
    result = project.chat(document_id=document["id"], suggest=True)
    assert (result["status"], result["reply"]) == ("success", reply)
