import json
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import call_command

from agents.evaluation.cases import read_cases
from agents.evaluation.ifeval import CHECKS
from cocreate.accounts.models import User
from cocreate.errors import StartupError
from cocreate.projects.models import Project
from tests.memory.conftest import FIVE, SEVEN, system
from tests.scripted_model import Hold, changes, fails, notes, replaces, says, text_of

CHANGE = {
    "lang": "en",
    "kind": "change",
    "existing": [FIVE],
    "user": SEVEN,
    "expect": "supersede",
    "target": 0,
}


@pytest.fixture
def evaluate(site, tmp_path, settings):
    settings.DATA_DIR = tmp_path

    def evaluate(*cases, **options):
        path, out = tmp_path / "cases.jsonl", StringIO()
        path.write_text("\r\n\r\n".join(map(json.dumps, cases)), "utf-16")
        call_command("eval_memory", path, stdout=out, stderr=StringIO(), **options)
        return {line.split("  ")[0]: line.split("  ", 1)[-1].split() for line in out.getvalue().splitlines()}

    return evaluate


def test_it_scores_the_end_state_resumes_and_leaves_nothing_behind(evaluate, model):
    cases = [{**CHANGE, "id": "a"}, {**CHANGE, "id": "b", "kind": "other", "expect": "add"}]
    model.will_reflect(replaces(FIVE, SEVEN))
    evaluate(*cases, sample=1)
    model.will_reflect(*[fails(400, "Down.")] * 6)
    with pytest.raises(StartupError, match="again to resume"):
        evaluate(*cases)
    model.will_reflect(replaces(FIVE, SEVEN))
    rows = evaluate(*cases)
    assert (rows["change"], rows["other"], rows["language: en"]) == (list("1100"), list("1010"), list("2110"))
    assert (User.objects.count(), Project.objects.count(), len(model.background_requests)) == (0, 0, 8)


def test_talks_are_scored_by_their_patterns_and_run_side_by_side(evaluate, model):
    turns = [{"user": "How many?", "assistant": "Five."}, {"user": "Make it 7.", "assistant": "Done."}]
    talk = {
        "lang": "de",
        "existing": [FIVE],
        "turns": turns,
        "want": ["COURSE.*7"],
        "gone": [0],
        "never": [],
        "most": 1,
    }
    variants = {
        "right": {},
        "never": {"never": ["7"]},
        "most": {"most": 0},
        "want": {"want": ["8"]},
        "lost": {"gone": []},
    }
    hold = Hold()

    def answer(request):
        if len(model.background_requests) == len(variants):
            hold.release()
        return replaces(FIVE, SEVEN) if "Five." in text_of(request) else says(hold, *changes().pieces)

    model.will_reflect(*[answer] * 10)
    rows = evaluate(*({**talk, **each, "id": kind, "kind": kind} for kind, each in variants.items()))
    assert ["".join(rows[kind]) for kind in variants] == ["1100", "1000", "1000", "1000", "1010"]


def test_a_conversation_is_played_without_its_labels(evaluate, model):
    said = [{"role": "user", "content": "I love jazz.", "share_memory": True}]
    case = {
        "id": "m",
        "existing": [],
        "conversation": said,
        "expect": "add",
        "operation_details": {"item": "Jazz"},
    }
    model.will_reflect(notes("The writer loves jazz."))
    assert evaluate(case)["add"] == list("1100")
    assert "Jazz" not in text_of(model.background_requests[0])


@pytest.mark.slow
def test_obedience_compares_memory_with_the_request_and_with_neither(installation, model):
    rule = "Never use commas"
    derived = {
        "instruction_id": "punctuation:no_comma",
        "kwargs": {},
        "standing_preference": rule,
        "later_task": "Write.",
    }
    path = installation.folder / "cases.jsonl"
    path.write_text(json.dumps({"key": 1, "derived": derived}))
    model.will_reflect(notes(rule))
    model.will(*[lambda request: "One two." if rule in system(request) else "One, two."] * 6)
    installation.use(model)
    assert installation.run("eval_memory", str(path)).stdout.splitlines()[-1].split() == ["all", *"1100"]


def test_a_life_counts_contradictions_junk_and_gaps(evaluate, model):
    turns = [
        {"user": FIVE, "topic": "modules"},
        {"user": SEVEN, "topic": "modules", "changes": True},
        {"user": "It rained."},
        {"user": "Be brief.", "topic": "length"},
    ]
    model.will_reflect(notes(FIVE), notes(SEVEN), notes("It rained."))
    assert evaluate({"id": "l", "turns": turns})["life"] == list("413111")
    (life,) = read_cases(Path(__file__).with_name("life.jsonl"), sample=None, seed=1)
    assert (len(life.turns), sum(turn.changes for turn in life.turns)) == (60, 15)


def test_a_bad_case_is_named_by_its_line(evaluate):
    with pytest.raises(StartupError, match=r"line 3 is not a case: .*target"):
        evaluate({**CHANGE, "id": "a"}, {**CHANGE, "id": "b", "target": 4})
    with pytest.raises(StartupError, match=r"The case l cannot be played: There is no mode “poet”"):
        evaluate({"id": "l", "turns": [{"user": FIVE, "mode": "poet"}]})


@pytest.mark.parametrize(
    ("rule", "arguments", "good", "bad"),
    [
        ("change_case:english_capital", {}, "HI 2.", "Hi"),
        ("change_case:english_lowercase", {}, "hi 2.", "Hi"),
        ("detectable_content:postscript", {"postscript_marker": "P.P.S"}, "Hi\nP.P.S. x", "Hi\nP.S. x"),
        ("detectable_format:number_bullet_lists", {"num_bullets": 2}, "**A**\n- a\n* b", "- a"),
        ("detectable_format:title", {}, "<<A>>", "<< >>"),
        ("keywords:existence", {"keywords": ["a", "cat"]}, "A Cat", "A dog"),
        ("keywords:forbidden_words", {"forbidden_words": ["cat"]}, "Cattle", "Cat."),
        (
            "length_constraints:number_sentences",
            {"relation": "less than", "num_sentences": 2},
            "Go.",
            "Go on. Sit.",
        ),
        ("length_constraints:number_words", {"relation": "at least", "num_words": 2}, "Go on", "Go"),
        ("startend:end_checker", {"end_phrase": "Bye."}, "Hi. Bye.", "Bye. Hi."),
        ("startend:quotation", {}, '"Hi"', '"Hi" there'),
    ],
)
def test_each_rule_can_pass_and_fail(rule, arguments, good, bad):
    assert (CHECKS[rule](good, **arguments), CHECKS[rule](bad, **arguments)) == (True, False)
