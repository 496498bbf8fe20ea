import json

import pytest

from memory.import_export import pasted_statements
from tests.clients import until
from tests.moving_in.exports import DAY, MARCH, bring, chatgpt
from tests.scripted_model import Hold, answers, change, changes, says, text_of

BRITISH, AMERICAN = "Use British spelling.", "Use American spelling."
KEY = "sk-" + "a1b2c3d4" * 4


def route(project):
    return f"{project.path}/memories/from-conversations"


def finished(project):
    return until(lambda: (now := project.api.ok("GET", route(project)))["status"] != "running" and now)


def read(project):
    project.api.ok("POST", route(project))
    return finished(project)


def proposals(project):
    return {each["content"]: each for each in project.api.items(f"{project.path}/memories?status=proposed")}


@pytest.fixture
def one_at_a_time(monkeypatch):
    monkeypatch.setattr("memory.proposals.imported_messages.LONGEST_PART", 40)


def test_memories_are_proposed_from_the_writers_own_words_and_the_later_win(
    project, editor, model, one_at_a_time
):
    bring(
        project,
        [
            chatgpt("new", "American spelling from now on. Emojis are fine again.", start=MARCH + DAY),
            chatgpt(
                "old",
                f"I write British English. No emojis. Be formal.\nMy key is {KEY}",
                "You love semicolons.",
            ),
        ],
    )
    project.remember("Be casual.")
    estimate = project.api.ok("GET", route(project))["estimate"]
    assert estimate["messages"] == 2 and estimate["paid"] and estimate["tokens"] > 500
    assert editor.api.ok("GET", route(editor))["estimate"]["messages"] == 0 and not model.background_requests
    model.will_reflect(
        changes(
            change("add", BRITISH, quote="I write British English", message=1),
            change("add", "No emojis.", quote="No emojis", message=1),
            change("add", "Loves semicolons.", quote="You love semicolons", message=1),
            change("add", f"The key is {KEY}.", quote="Be formal", message=1),
            change("replace", "Be formal.", "Be casual.", quote="Be formal", message=1),
        ),
        changes(
            change("replace", AMERICAN, BRITISH, quote="American spelling from now on", message=1),
            change("forget", "Emojis are fine.", "No emojis.", quote="Emojis are fine again", message=1),
        ),
    )
    progress = read(project)
    assert (progress["status"], progress["done"], progress["proposed"]) == ("done", 2, 1)
    sent = "".join(map(text_of, model.background_requests))
    assert "semicolons" not in sent and KEY not in sent
    assert list(proposals(project)) == [AMERICAN] and project.memories() == ["Be casual."]
    assert not proposals(editor)
    project.api.ok("PATCH", f"/memories/{proposals(project)[AMERICAN]['id']}", status="active")
    assert editor.memories() == ["Be casual.", AMERICAN]
    assert "have not been read yet" in project.api.refusal("POST", route(project))


def test_stop_keeps_what_was_proposed_and_the_next_reading_goes_on(project, model, one_at_a_time):
    bring(project, [chatgpt("a", "British, please.", "Yes.", "I teach sailing.")])
    hold, late = Hold(), json.dumps({"changes": [change("add", "Dropped.", quote="I teach", message=1)]})
    model.will_reflect(changes(change("add", BRITISH, quote="British", message=1)), says(hold, late))
    project.api.ok("POST", route(project))
    hold.wait()
    assert project.api.ok("GET", route(project))["done"] == 1
    assert project.api.post(route(project)).status_code == 409
    project.api.ok("DELETE", route(project))
    hold.release()
    assert (finished(project)["status"], finished(project)["estimate"]["messages"]) == ("stopped", 1)
    model.will_reflect(changes(change("add", "Teaches sailing.", quote="I teach sailing", message=1)))
    assert read(project)["total"] == 1
    assert set(proposals(project)) == {BRITISH, "Teaches sailing."}


def test_a_small_model_reads_each_message_as_reflection_would(project, model, configure):
    configure(cocreate_small_model="openai:tiny", cocreate_small_model_needs_guidance=True)
    bring(project, [chatgpt("a", BRITISH, "Yes.")])
    model.will_reflect(answers(kind="rule", notes=[BRITISH]))
    assert read(project)["proposed"] == 1 and list(proposals(project)) == [BRITISH]


@pytest.mark.parametrize(
    "pasted",
    [
        "Here they are:\n\n```\n[2025-03-14] - Teaches sailing\n[date unknown] - Lives in Cork.\n```\n\nThat is all.",
        "1.\u00a0[2025-03-14].\u00a0Teaches sailing\n\n2. [2025-04-02]. Lives in Cork.",
        "- [March 14, 2025] — Teaches sailing\r\n- [2025年4月2日] Lives in Cork.",
        json.dumps(
            [
                {
                    "conversations_memory": "**Work context**\n\nTeaches sailing",
                    "project_memories": {"p": "Lives in Cork."},
                }
            ]
        ),
        json.dumps(
            {
                "memory_files": [
                    {"content": "---\nname: a\n---\n# Me\n- [stated] Teaches sailing\n- Lives in Cork."}
                ]
            }
        ),
    ],
)
def test_each_products_list_gives_its_statements(pasted):
    assert pasted_statements(pasted) == ["Teaches sailing", "Lives in Cork."]


def test_a_pasted_list_is_proposed_without_secrets_or_twins(project, editor):
    project.remember("Lives in Cork.")
    text = f"[2025-03-14] - Lives in Cork.\n[2025-03-15] - Key: {KEY}\n- [Chapter 1] - No adverbs."
    for proposed, known in ((1, 1), (0, 2)):
        answer = project.api.ok("POST", f"{project.path}/memories/from-list", text=text)
        assert answer == {"proposed": proposed, "known": known, "secrets": 1}
    assert list(proposals(project)) == ["[Chapter 1] - No adverbs."] and not proposals(editor)
    assert "holds 0 memories" in project.api.refusal("POST", f"{project.path}/memories/from-list", text=" ")


def test_proposals_are_approved_or_dismissed_all_at_once(project, editor):
    for member, text in ((project, "One.\nTwo.\nThree.\nFour."), (editor, "Theirs.")):
        member.api.ok("POST", f"{project.path}/memories/from-list", text=text)
    ids = [proposals(project)["Two."]["id"], proposals(editor)["Theirs."]["id"]]
    assert project.api.ok("POST", f"{project.path}/memories/dismiss", ids=ids) == {"count": 1}
    assert project.api.post(f"{project.path}/memories/approve", json={}).json() == {"count": 3}
    assert editor.memories() == ["One.", "Three.", "Four."] and list(proposals(editor)) == ["Theirs."]
