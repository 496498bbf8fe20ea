"""Personas, and the review panel."""

import json
import threading

import pytest

from tests.scripted_model import answers, calls, fails, says, text_of

TEXT = "Bread is easy. Anyone can be rich by Friday. Buy flour."
RICH = "Anyone can be rich by Friday."


def verdict(score, *findings):
    keys = ("quote", "problem", "severity", "fix")
    return answers(
        score=score, summary=f"A {score}.", findings=[dict(zip(keys, each, strict=True)) for each in findings]
    )


def panel(model, **by_words):
    """Each answers only once all have been asked, so a panel that reads in turn would never finish."""
    everyone = threading.Barrier(len(by_words), timeout=20)

    def reply(request):
        everyone.wait()
        return next(
            answer for words, answer in by_words.items() if words in request["messages"][-1]["content"]
        )

    model.will(*[reply] * len(by_words))


@pytest.fixture
def document(project):
    return project.add_document("Pitch", TEXT)


def reports(project, document):
    return project.api.items(f"/documents/{document['id']}/reports")


def test_the_panel_reads_in_parallel_and_one_failure_does_not_sink_the_report(project, model, document):
    project.remember("Never promise income.")
    panel(
        model,
        coach=verdict(6, ("Bread is easy.", "Flat opening.", "serious", "Bread is easy.")),
        editor=verdict(
            7, (RICH, "Hype.", "moderate", "It can pay."), ("Cake is hard.", "Invented.", "serious", "x")
        ),
        expert=verdict(2, (RICH, "False.", "serious", "Some bakers earn a little.")),
        busy=says("I would rather not."),
        sell=fails(500),
    )
    [card] = project.cards(document_id=document["id"], review=[])
    [report] = reports(project, document)
    assert (card["report_id"], report["score"], report["misquoted"]) == (report["id"], 5, 1)
    assert [(each["key"], each["score"], bool(each["error"])) for each in report["verdicts"]] == [
        ("coach", 6, False),
        ("editor", 7, False),
        ("expert", 2, False),
        ("consumer", None, True),
        ("sales", None, True),
    ]
    first, second = report["findings"]
    assert (first["quote"], first["fix"], [each["judge"] for each in first["remarks"]]) == (
        RICH,
        "Some bakers earn a little.",
        ["Expert", "Editor"],
    )
    assert "Never promise income." in text_of(model.requests[0])

    suggestion = project.api.ok("POST", f"/findings/{first['id']}/suggest")
    assert "other words" in project.api.refusal("POST", f"/findings/{second['id']}/suggest")
    assert (
        project.api.ok("POST", f"/suggestions/{suggestion['id']}/accept")["text"]
        == "Bread is easy. Some bakers earn a little. Buy flour."
    )
    assert "not in the document" in project.api.refusal("POST", f"/findings/{first['id']}/suggest")


def test_a_finding_on_a_repeated_sentence_is_suggested_at_each_place(project, model, api):
    document = project.add_document("Pitch", "Buy it. Rest. Buy it. We say, Buy it.")
    model.will(verdict(5, ("Buy it.", "Pushy.", "minor", "Try it.")))
    project.chat(document_id=document["id"], review=["coach"])
    api.ok("POST", f"/findings/{reports(project, document)[0]['findings'][0]['id']}/suggest")
    assert [each["start"] for each in project.page(document)["suggestions"]] == [0, 14]


@pytest.mark.parametrize("name", ["a\x00", "a\ud800"], ids=["null", "surrogate"])
def test_a_judges_name_that_cannot_be_stored_is_refused(project, document, api, name):
    turn = {"document_id": document["id"], "review": [name], "stream": False}
    for path, body in {"chat": turn, "judges": {"name": name, "prompt": "Judge."}}.items():
        response = api.post(f"{project.path}/{path}", content=json.dumps(body))
        assert (response.is_client_error, "cannot be stored" in response.text) == (True, True)


def test_reports_stay_with_their_versions(project, model, document):
    project.save(document, "First try.", autosave=True)
    model.will(verdict(4), calls("run_evaluation", panel=["Coach"]), verdict(8), "It has improved.")
    project.chat(document_id=document["id"], review=["coach"])
    project.save(document, "First try. Better.", autosave=True)
    project.chat("Score it again", document_id=document["id"])
    assert [(each["version_number"], each["score"]) for each in reports(project, document)] == [
        (3, 8),
        (2, 4),
    ]
    assert "Score: 8.0 of 10" in model.requests[-1]["messages"][-1]["content"]


def test_if_every_judge_fails_there_is_an_error_and_no_report(project, model, document, api):
    model.will(fails(401), verdict(5))
    failed = project.chat(document_id=document["id"], review=["sales"])
    assert "API key" in failed["error"]
    assert reports(project, document) == []
    api.ok("POST", f"/runs/{failed['run_id']}/retry", stream=False)
    assert len(reports(project, document)) == 1
    assert "no text to review" in api.refusal(
        "POST", f"{project.path}/chat", document_id=project.add_document("Empty")["id"], review=[]
    )


def test_judges_are_edited_added_and_reset_and_personas_sit_with_them(project, model, document, api):
    judges = f"{project.path}/judges"
    standard = api.items(judges)
    api.ok("PATCH", f"{judges}/editor", prompt="You hate adverbs.")
    lawyer = api.ok("POST", judges, name="Lawyer", prompt="You fear lawsuits.")
    persona = api.ok("POST", f"{project.path}/personas", name="Mia", objections="No oven.")
    panel(model, adverbs=verdict(3), lawsuits=verdict(4), oven=verdict(8))
    project.chat(document_id=document["id"], review=["editor", lawyer["key"], persona["id"]])
    assert [(each["name"], each["score"]) for each in reports(project, document)[0]["verdicts"]] == [
        ("Editor", 3),
        ("Lawyer", 4),
        ("Mia", 8),
    ]
    assert api.items(f"{api.project().path}/judges") == standard
    for key in ("editor", lawyer["key"]):
        api.ok("DELETE", f"{judges}/{key}")
    assert api.items(judges) == standard


def test_a_long_document_is_read_whole_in_parts_that_fit(project, model, configure):
    configure(cocreate_context_window=8192)
    document = project.add_document("长文", "\n".join(f"第{n}段{'春江花月夜' * 60}。" for n in range(12)))
    model.will(*[verdict(6)] * 3)
    project.chat(document_id=document["id"], review=["coach"])
    assert all(f"第{n}段" in "".join(map(text_of, model.requests)) for n in range(12))
    assert reports(project, document)[0]["score"] == 6


def test_the_reader_plays_the_chosen_persona_or_is_shown_the_audience(project, model, api):
    project.add_document(
        "Audience", "Nurses on night shifts, who bake to unwind. " * 4 + "They own no scales."
    )
    model.will(
        "I am a nurse.",
        calls("manage_persona", action="save", name="Mia", background="A nurse.", needs="Speed."),
        calls("manage_persona", action="save", name="mia", objections="No oven."),
        calls("manage_persona", action="choose", name="Mia"),
        "Done.",
        "I am Mia.",
    )
    project.chat("Who are you?", mode="reader")
    assert "They own no scales." in text_of(model.requests[0])
    project.chat("Make a persona")
    [persona] = api.items(f"{project.path}/personas")
    assert project.conversation("reader")["persona_id"] == persona["id"]
    project.chat("And now?", mode="reader")
    assert (
        "Name: Mia\nBackground: A nurse.\nNeeds: Speed.\nObjections: No oven."
        in model.requests[-1]["messages"][0]["content"]
    )


def test_a_fix_loses_the_words_that_announce_it(project, model):
    quoting = 'The sign changed: "Sold out."'
    document = project.add_document("Pitch", f"{RICH}\n\n{quoting}")
    announced = (RICH, "Untrue.", "serious", "The sentence should be revised to: 'It won't make you rich.'")
    model.will(verdict(4, announced, (quoting, "Flat.", "minor", 'The sign changed: "All gone."')))
    project.chat(document_id=document["id"], review=["expert"])
    assert [each["fix"] for each in reports(project, document)[0]["findings"]] == [
        "It won't make you rich.",
        'The sign changed: "All gone."',
    ]
