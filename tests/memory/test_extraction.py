"""What reflection takes from a turn, and what the agent may store by itself."""

from datetime import UTC, datetime

import pytest

from cocreate.conversations.models import Message
from tests.memory.conftest import FIVE, SEVEN, question
from tests.scripted_model import Hold, calls, notes, says


@pytest.mark.parametrize(
    ("message", "answer", "kept"),
    [
        ("Shorten this.", notes("Shorten this.", kind="task"), []),
        ("Our readers are teachers.", notes("The listeners are night-shift nurses."), []),
        ("Our readers are teachers.", notes("播客共14期。"), ["Our readers are teachers."]),
        ("Fix the second heading.", notes("The second heading is 'The Copper Kettle'."), []),
        ("Mark titles like <<this>>.", notes("Mark titles."), ["Mark titles like <<this>>."]),
        ("Is it too formal?", notes("It is too formal."), []),
        ("品牌叫青禾。", notes("The brand is called Qinghe."), ["品牌叫青禾。"]),
        ("The course has seven modules.", notes(SEVEN), [SEVEN]),
        (SEVEN, notes(FIVE), [SEVEN]),
        ("Never use emoji.", notes("Use emoji."), ["Never use emoji."]),
        ("品牌叫青禾。", notes("品牌叫青山。"), ["品牌叫青禾。"]),
        (
            "The book tour is cancelled.",
            notes("The book tour is cancelled."),
            ["The book tour is cancelled."],
        ),
        (
            'Never say "synergy" or "pivot".',
            notes('Never say "synergy".'),
            ['Never say "synergy" or "pivot".'],
        ),
        ("My blog password is hunter2x.", notes("The blog password is hunter2x."), []),
    ],
)
def test_only_what_the_user_stated_is_kept_and_in_their_language(project, tell, message, answer, kept):
    tell(message, answer)
    assert project.memories() == kept


def test_a_long_message_is_read_whole(project, model, tell):
    sentences = [f"Sentence number {number} is here." for number in range(700)]
    tell(" ".join(sentences))
    project.memories()
    assert " ".join(map(question, model.background_requests)) == " ".join(sentences)


def test_a_quoted_passage_is_not_taken_for_the_users_word(project, model, tell):
    tell("> Never trust a cat.\n\nExplain that.")
    project.memories()
    assert question(model.background_requests[0]) == "Explain that."


def test_one_fact_then_five_thanks_is_one_memory_whatever_the_model_recalls(project, model, tell):
    tell(FIVE, notes(FIVE))
    for _ in range(5):
        tell("Thanks for the reminder.", notes("There are 5 modules in the course."), reply=FIVE)
    tell("Great, thanks!")
    assert project.memories() == [FIVE]
    assert [question(each) for each in model.background_requests] == [FIVE] + ["Thanks for the reminder."] * 5


@pytest.mark.parametrize(
    ("words", "kept"), [("Go with B.", ["The title is Low Tide."]), ("I will think.", [])]
)
def test_the_agents_idea_is_kept_only_when_it_is_taken_up(project, model, tell, words, kept):
    tell("Which title?", reply="Two ideas for the title:\nA) High Water\nB) Low Tide")
    tell(words, notes("The title is Low Tide.", "The title is called High Water Rising."))
    assert project.memories() == kept


def test_tomorrow_is_the_writers_tomorrow_however_late_it_is_read(project, tell):
    hold = Hold()
    tell("先这样。", says(hold, *notes().pieces))
    hold.wait()
    tell("稿子明天交。", notes("稿子明天交。"), time_zone="Asia/Shanghai")
    # 07:00 on 2 March in Shanghai.
    Message.objects.filter(content="稿子明天交。").update(created_at=datetime(2026, 3, 1, 23, tzinfo=UTC))
    hold.release()
    assert project.memories() == ["稿子2026年3月3日交。"]
    refused = project.api.post(f"{project.path}/chat", json={"message": "Hi", "time_zone": "Mars"})
    assert "No such time zone" in refused.text


def test_the_agent_cannot_store_its_own_idea_or_a_secret_with_its_tool(project, model):
    for message, content in [
        ("Write a note to Sam.", SEVEN),
        ("Remember my password: hunter2x", "The password is hunter2x"),
    ]:
        model.will(calls("manage_memory", action="remember", content=content), "Sorry.")
        project.chat(message)
        assert question(model.requests[-1]).startswith("Error: ")
    assert project.memories() == []


def test_the_agent_cannot_forget_unasked(project, model):
    project.remember(FIVE)
    model.will(calls("manage_memory", action="forget", content=FIVE), "Sorry.")
    project.chat("Is it good?")
    assert project.memories() == [FIVE]


def test_a_note_in_the_wrong_language_is_not_lost_amid_other_sentences(project, tell):
    wrong = notes("The brand is called Qinghe.")
    tell("先写开头。品牌叫青禾。", wrong, notes(kind="task"), wrong)
    assert project.memories() == ["品牌叫青禾。"]
