"""Personas and the review panel."""

import json
import re
import threading

import pytest

from cocreate.documents.models import Version
from tests.scripted_model import answers, calls, fails, says, text_of

TEXT = "Bread is easy. Anyone can be rich by Friday. Buy flour."
RICH = "Anyone can be rich by Friday."
STEPS = "Backe das Brot bei 230 Grad.\n\nKnete dann den Teig sehr lange.\n\nWiege zuletzt das Mehl ab."
GERMAN = f"# Brot\n\nOma sagte: „Das geht’s\u00a0schon“ – und lachte.\n\n{STEPS}\n\nEs schmeckt sehr gut, sehr. Versehrt."


def verdict(score, *findings):
    keys = ("quote", "problem", "severity", "fix")
    return answers(
        score=score, summary=f"A {score}.", findings=[dict(zip(keys, each, strict=True)) for each in findings]
    )


def finds(*findings, score=5, summary="Uneven."):
    return answers(score=score, summary=summary, findings=findings)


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


@pytest.mark.parametrize(("guided", "parts"), [(True, 3), (False, 2)])
def test_a_long_document_is_read_whole_in_parts_that_fit(project, model, configure, guided, parts):
    configure(cocreate_context_window=8192 if guided else 6144, cocreate_model_needs_guidance=guided)
    document = project.add_document("长文", "\n".join(f"第{n}段{'春江花月夜' * 60}。" for n in range(12)))
    model.will(*[verdict(6)] * parts)
    project.chat(document_id=document["id"], review=["coach"])
    assert all(f"第{n}段" in "".join(map(text_of, model.requests)) for n in range(12))
    assert reports(project, document)[0]["score"] == 6
    assert f"{parts} of {parts}" in text_of(model.requests[-1])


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


def test_the_agent_deletes_a_persona_only_once_the_writer_confirms(project, model, api):
    personas = f"{project.path}/personas"
    api.ok("POST", personas, name="Mia")
    model.will(calls("manage_persona", action="delete", name="Mia"), "Please confirm.")
    [card] = project.cards("Tidy up")
    assert (card["status"], len(api.items(personas))) == ("proposed", 1)
    assert "cannot be undone" in model.requests[-1]["messages"][-1]["content"]
    project.chat(proposal_id=card["proposal_id"])
    assert api.items(personas) == []


def test_a_small_model_picks_from_the_sentences_and_its_fix_loses_the_words_that_announce_it(
    project, model, configure
):
    configure(cocreate_model_needs_guidance=True)
    quoting = 'The sign changed: "Sold out."'
    document = project.add_document("Pitch", f"{RICH}\n\n{quoting}")
    announced = (RICH, "Untrue.", "serious", "The sentence should be revised to: 'It won't make you rich.'")
    model.will(verdict(4, announced, (quoting, "Flat.", "minor", 'The sign changed: "All gone."')))
    project.chat(document_id=document["id"], review=["expert"])
    assert [each["fix"] for each in reports(project, document)[0]["findings"]] == [
        "It won't make you rich.",
        'The sign changed: "All gone."',
    ]
    listed = model.requests[0]["response_format"]["json_schema"]["schema"]["properties"]["findings"]
    assert (listed["maxItems"], listed["items"]["properties"]["quote"]["enum"]) == (2, [RICH, quoting])


def test_a_judge_reads_a_long_text_at_once_with_its_length_and_finds_as_much_as_it_deserves(project, model):
    lines = [f"Satz Nummer {number} füllt nur die Seite." for number in range(600)]
    document = project.add_document(
        "Lang", "# Anfang\n\n" + "\n\n".join(lines) + "\n\n# 結び\n\nパンを焼く。"
    )
    model.will(finds(*({"quote": line, "problem": "Leer."} for line in lines[-30:])))
    project.chat(document_id=document["id"], review=["coach"])
    [request] = model.requests
    shown = text_of(request)
    assert all(words in shown for words in (document["text"], "Words: 4208", "# 結び (words: 5)"))
    assert not any(words in json.dumps(request["response_format"]) for words in ("Satz", "maxItems"))
    assert [each["quote"] for each in reports(project, document)[0]["findings"]] == lines[-30:]


def test_a_finding_concerns_a_phrase_or_paragraphs_or_the_whole(project, model, api, client, writer):
    document = project.add_document("Brot", GERMAN)
    model.will(
        calls("run_evaluation", panel=["Coach"]),
        finds(
            {"quote": "sehr", "before": "den Teig", "problem": "Füllwort.", "severity": "minor", "cut": True},
            {"quote": '"Das geht\'s schon" - und', "problem": "Falsch.", "fix": "„Das geht schon“ – und"},
            {
                "quote": "Backe das",
                "until": "Mehl ab.",
                "problem": "Verkehrt.",
                "severity": "serious",
                "fix": "",
            },
            {"quote": "", "problem": "Das Gehen fehlt.", "severity": "serious", "fix": "Ergänze es."},
            {"quote": "Backe das", "until": "Salz dazu.", "problem": "Erfunden."},
            {"quote": "sehr", "problem": "Zu oft.", "severity": "minor", "fix": "recht"},
        ),
        "Gelesen.",
    )
    project.chat("Prüfe das", document_id=document["id"])
    [report] = reports(project, document)
    whole, order, saying, once, everywhere = report["findings"]
    assert [(each["quote"], each["has_fix"]) for each in report["findings"]] == [
        ("", False),
        (STEPS, False),
        ("„Das geht’s\u00a0schon“ – und", True),
        ("sehr ", True),
        ("sehr", True),
    ]
    assert (report["misquoted"], order["start"]) == (1, GERMAN.index(STEPS))
    assert whole["remarks"][0]["problem"] == "Das Gehen fehlt.\n\nErgänze es."
    told = model.requests[-1]["messages"][-1]["content"]
    assert all(words in told for words in ("Coach: Uneven.", "1. (serious) the whole text", 'Fix: "recht"'))
    client.force_login(writer)
    page = client.get(f"/documents/{document['id']}/reports").text
    assert (page.count("Ask the agent"), page.count("Suggest the fix")) == (5, 3)
    assert "Ask the agent" in api.refusal("POST", f"/findings/{whole['id']}/suggest")

    project.save(document, f"Ein sehr neuer Satz.\n\n{GERMAN}")
    for finding in (saying, once):
        api.ok("POST", f"/findings/{finding['id']}/suggest")
    text = api.ok("POST", f"/documents/{document['id']}/suggestions/accept")["text"]
    assert all(words in text for words in ("Ein sehr neuer", "„Das geht schon“ – und", "den Teig lange."))
    assert "has changed" in api.refusal("POST", f"/findings/{once['id']}/suggest")
    api.ok("POST", f"/findings/{everywhere['id']}/suggest")
    text = api.ok("POST", f"/documents/{document['id']}/suggestions/accept")["text"]
    assert text.endswith("Es schmeckt recht gut, recht. Versehrt.")


def test_judges_who_mean_the_same_passage_share_a_finding_and_no_remark_is_lost(project, model, api):
    document = project.add_document(
        "パン", "まず焼きます。次に生地をこねます。最後に「粉」を量ります。とても簡単です。"
    )
    panel(
        model,
        coach=finds(
            {"quote": "とても簡単です。", "problem": "根拠がない。", "severity": "moderate"},
            {"quote": "とても簡単です。", "problem": "結びが弱い。", "severity": "minor"},
            {"quote": "まず", "until": "簡単です。", "problem": "順序が逆。", "severity": "serious"},
            {"quote": "", "problem": "短すぎる。", "severity": "minor"},
        ),
        editor=finds(
            {"quote": "とても簡単", "problem": "陳腐。", "severity": "moderate", "fix": "一時間で完成"},
            {"quote": '"粉"', "problem": "括弧は不要。", "severity": "moderate", "fix": "粉"},
            {"quote": "", "problem": "字数が足りない。", "severity": "minor"},
        ),
    )
    project.chat(document_id=document["id"], review=["coach", "editor"])
    findings = reports(project, document)[0]["findings"]
    assert [(each["quote"], [said["problem"] for said in each["remarks"]]) for each in findings] == [
        (document["text"], ["順序が逆。"]),
        ("とても簡単", ["陳腐。", "根拠がない。"]),
        ("「粉」", ["括弧は不要。"]),
        ("", ["短すぎる。", "字数が足りない。"]),
        ("とても簡単です。", ["結びが弱い。"]),
    ]
    suggestion = api.ok("POST", f"/findings/{findings[1]['id']}/suggest")
    assert (suggestion["old"], suggestion["new"], suggestion["reason"]) == (
        "とても簡単",
        "一時間で完成",
        "陳腐。",
    )


def test_the_change_in_score_is_shown_only_against_the_same_panel(project, model, document, client, writer):
    def change_after(**by_words):
        panel(model, **by_words)
        project.chat(document_id=document["id"], review=list(by_words))
        newest = client.get(f"/documents/{document['id']}/reports").text.partition("</summary>")[0]
        return re.findall(r">([+-]\d\.\d)<", newest)

    client.force_login(writer)
    assert change_after(coach=verdict(4), editor=verdict(6)) == []
    assert change_after(expert=verdict(9)) == []
    assert change_after(coach=verdict(8), editor=fails(401)) == []
    assert change_after(editor=verdict(7), coach=verdict(6)) == ["+1.5"]
    project.api.ok("PATCH", f"{project.path}/judges/expert", prompt="You are a lenient expert.")
    assert change_after(expert=verdict(10)) == []


def test_reports_of_the_last_release_still_show(project, document, client, writer):
    version = Version.objects.get(document=document["id"])
    for score in (4, 6):
        judged = {
            "key": "coach",
            "name": "Coach",
            "score": score,
            "summary": "",
            "error": "",
            "private_to": "",
        }
        report = version.reports.create(score=score, verdicts=[judged])
    remarks = [{"judge": "Coach", "problem": "Hype."}]
    finding = report.findings.create(rank=1, severity=2, quote=RICH, fix="It can pay.", remarks=remarks)
    client.force_login(writer)
    page = client.get(f"/documents/{document['id']}/reports").text
    assert all(words in page for words in (">+2.0<", RICH, "Hype.", "Suggest the fix"))
    assert project.api.ok("POST", f"/findings/{finding.pk}/suggest")["old"] == RICH


def test_the_agent_is_told_the_word_count_and_the_suggestions_that_wait(project, model):
    document = project.add_document("Post", "It is very good.")
    edit = calls("edit_field", name="Post", edits=[{"find": "very good", "replace": "good"}])
    model.will(edit, "Left one.", answers(findings=[], summary="Fine."))
    project.chat("Any good?", document_id=document["id"])
    project.chat(document_id=document["id"], suggest=True)
    assert 'Words in "Post": 4' in text_of(model.requests[0])
    assert '- "very good" to "good"' in model.requests[-1]["messages"][-1]["content"]
