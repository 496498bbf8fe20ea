"""Memories that are proposed from what a writer keeps doing with the agent's text."""

from datetime import timedelta

import pytest

from memory.proposals import habits
from tests.clients import received
from tests.coediting.typist import Typist
from tests.memory.conftest import question, system
from tests.scripted_model import Hold, answers, calls, says
from tests.teams.conftest import editor, join, member  # noqa: F401

DRAFT = "We're glad you came. It's warm here. It opens at eight. You'll like it."
EDITED = "We are glad you came. It is warm here. It opens at nine. You will like it."
RULE = "Do not use contractions."
CONTRACTIONS = [
    "We're glad you came. → We are glad you came.",
    "It's warm here. → It is warm here.",
    "You'll like it. → You will like it.",
]


def finds(rule=RULE, pairs=(1, 2, 4), **more):
    return answers(habits=[{"pairs": pairs, "rule": rule, "same_as": 0, "replaces": 0, **more}])


def proposed(project):
    project.settle()
    return project.api.items(f"{project.path}/memories?status=proposed")


@pytest.fixture
def draft(project, model):
    def draft(text=DRAFT):
        model.will(text, "Done.")
        (document,) = project.chat(next="generateArtifact")["documents"]
        project.settle()
        return document

    return draft


@pytest.fixture
def sweep(project, model, monkeypatch):
    """Gives what the model was asked."""
    monkeypatch.setattr(habits, "QUIET", timedelta(0))

    def sweep(*replies):
        project.settle()
        asked = len(model.background_requests)
        model.will_reflect(*replies)
        habits.sweep()
        project.settle()
        return [question(request) for request in model.background_requests[asked:]]

    return sweep


def test_a_repeated_edit_is_proposed_unasked_and_holds_once_approved(api, project, model, draft, sweep, tell):
    old = project.remember("Use contractions.")
    project.save(draft(), EDITED)
    with project.socket() as socket:
        (asked,) = sweep(finds(replaces=1))
        assert next(each for each in received(socket) if each.get("outcome") == "habits")["count"] == 1
    assert "1. [in force] Use contractions." in asked
    (proposal,) = proposed(project)
    assert (proposal["quote"].splitlines(), proposal["contradicts_id"]) == (CONTRACTIONS, old["id"])
    tell("Hi?")
    assert RULE not in system(model.requests[-1])
    api.ok("PATCH", f"/memories/{proposal['id']}", status="active")
    assert project.memories() == [RULE]


def test_what_two_typed_together_is_nobodys_habit(project, editor, draft, sweep):  # noqa: F811
    document = draft()
    with Typist(project, document) as ada, Typist(editor, document) as ed:
        # Each joins in, which starts a version, and the edits then go into the one that they share.
        for typist in (ed, ada):
            typist.type(len(DRAFT), " ")
            project.page(document)
        for old, new in [("'ll", " will"), ("'s", " is"), ("'re", " are")]:
            ed.edit(ed.text.index(old), ed.text.index(old) + len(old), new)
        ed.send()
    assert project.versions(document)[0]["usernames"] == ["ada", "ed"]
    assert sweep() == []


@pytest.mark.parametrize(
    ("text", "edited", "lines"),
    [
        (
            "Du bist da. Setz dich hin.\n\nWir freuen uns riesig! Bis bald.",
            "Sie sind da. Setzen Sie sich hin.\n\nBis bald. Neu hier.",
            ["Du bist da. → Sie sind da.", "Setz dich hin. → Setzen Sie sich hin.", "Wir freuen uns riesig!"],
        ),
        (
            "今日は晴れです。店は静かです。パンは温かいです。",
            "今日は晴れだ。店は静かだ。パンは温かい。",
            [
                "今日は晴れです。 → 今日は晴れだ。",
                "店は静かです。 → 店は静かだ。",
                "パンは温かいです。 → パンは温かい。",
            ],
        ),
    ],
    ids=["German", "Japanese"],
)
def test_pairs_are_whole_sentences_in_any_language(project, draft, sweep, text, edited, lines):
    project.save(draft(text), edited)
    sweep(finds("Eine Regel.", pairs=[1, 2, 3]))
    quoted = proposed(project)[0]["quote"].splitlines()
    assert quoted[:2] == lines[:2] and quoted[2].startswith(lines[2])


def test_the_model_is_asked_only_when_the_writer_has_paused_after_enough_new_pairs(
    project, draft, sweep, monkeypatch
):
    document = draft()
    project.save(document, DRAFT.replace("'re", " are").replace("'s", " is"))
    assert sweep() == []
    project.save(document, EDITED)
    with monkeypatch.context() as still_typing:
        still_typing.setattr(habits, "QUIET", timedelta(minutes=1))
        assert sweep() == []
    assert len(sweep()) == 1
    project.save(document, f"{EDITED} One. Two. Three.\n\nFour.")
    assert sweep() == []


@pytest.mark.parametrize(
    "answer", [finds(pairs=[1, 1, 2]), finds(pairs=[1, 2, 9]), finds("x" * 1001), finds(" ")]
)
def test_a_habit_needs_three_real_pairs_and_a_rule_that_fits(project, draft, sweep, answer):
    project.save(draft(), EDITED)
    assert len(sweep(answer)) == 1
    assert proposed(project) == []


def test_a_dismissed_habit_does_not_return(api, project, model, draft, sweep):
    project.save(draft(), EDITED)
    sweep(finds())
    api.ok("DELETE", f"/memories/{proposed(project)[0]['id']}")
    for word, answer in (
        ("red", finds("Spell words out.", [1, 2, 3], same_as=1)),
        ("blue", finds(pairs=[1, 2, 3])),
    ):
        text = f"It's {word}. We're {word}. You're {word}."
        project.save(draft(text), text.replace("'s", " is").replace("'re", " are"))
        (asked,) = sweep(answer)
        assert f"1. [dismissed] {RULE}" in asked and "glad you came" not in asked
        assert proposed(project) == []


def test_only_the_writers_own_rejections_count(api, project, model, editor, sweep, client, writer):  # noqa: F811
    document = project.add_document("Post", "Rye. Dark → dense. Good. Cheap.")
    edits = [
        {"find": each, "replace": f"It is <{each}>", "reason": "Fragment"}
        for each in ("Rye.", "Dark → dense.", "Good.", "Cheap.")
    ]
    model.will(calls("edit_field", name="Post", edits=edits), "Done.")
    project.chat("Mend it")
    *own, theirs = project.page(document)["suggestions"]
    editor.api.ok("POST", f"/suggestions/{theirs['id']}/reject")
    api.ok("POST", f"/documents/{document['id']}/suggestions/reject")
    (asked,) = sweep(finds("Keep sentence fragments.", [1, 2, 3]))
    assert "Kept: Rye.\nRejected: It is <Rye.>\nIts reason: Fragment" in asked and "Cheap" not in asked
    assert [each["quote"] for each in proposed(editor)] == [""]
    client.force_login(writer)
    assert client.get(f"{project.path}/memories").text.count("You rejected") == len(own) == 3


def test_only_the_writers_own_edits_of_the_agents_words_count(api, project, model, editor, sweep):  # noqa: F811
    document = project.add_document("Post", "I'm Ada. I'd bake. I'll go.")
    model.will(f"I'm Ada. I'd bake. I'll go.\n\n{DRAFT} That's all.", "Done.")
    project.chat("Go on", document_id=document["id"], next="rewriteArtifact")
    editor.save(document, project.page(document)["text"].replace("That's", "That is"))
    project.save(document, f"I am Ada. I would bake. I will go.\n\n{EDITED} That is all.")
    (asked,) = sweep()
    assert asked.count("Before:") == 4 and "Ada" not in asked and "That" not in asked


def test_nothing_is_learned_from_a_pause_or_for_a_viewer(api, project, editor, draft, sweep):  # noqa: F811
    document, settings = draft(), f"{project.path}/memory-settings"
    api.ok("PATCH", settings, paused=True)
    project.save(document, EDITED)
    assert sweep() == []
    assert "paused" in api.refusal("POST", f"{project.path}/memories/from-edits")
    api.ok("PATCH", settings, paused=False)
    assert sweep() == []
    editor.save(draft(), EDITED)
    api.ok("PATCH", member(project, "ed"), role="viewer")
    assert sweep() == [] == api.items(f"{project.path}/memories?status=proposed")
    assert not habits.jobs_of(project.id).filter(kind=habits.KIND).exists()


def test_a_pause_while_the_model_reads_proposes_nothing(api, project, model, draft):
    project.save(draft(), EDITED)
    model.will_reflect(says(hold := Hold(), *finds().pieces))
    api.ok("POST", f"{project.path}/memories/from-edits")
    hold.wait()
    api.ok("PATCH", f"{project.path}/memory-settings", paused=True)
    hold.release()
    assert proposed(project) == []


def test_a_writer_who_asks_gets_proposals_from_a_single_edit(api, project, model, draft):
    path, document = f"{project.path}/memories/from-edits", draft()
    assert "not reworded" in api.refusal("POST", path)
    project.save(document, DRAFT.replace("'re", " are"))
    model.will_reflect(finds(pairs=[1]))
    api.ok("POST", path)
    assert [(each["content"], each["quote"]) for each in proposed(project)] == [(RULE, CONTRACTIONS[0])]
