from datetime import UTC, datetime

import pytest

from cocreate.conversations.models import Message
from cocreate.jobs.models import Job
from memory.models import MemoryItem
from tests.clients import until
from tests.memory.conftest import FIVE, SEVEN, history, question, system
from tests.scripted_model import Hold, answers, calls, fails, notes, relates, says, text_of


def test_a_memory_keeps_its_source_and_reaches_every_mode(project, model, tell):
    project.add_document("Syllabus")
    tell(
        "Thanks. The syllabus stays short.",
        notes("The Syllabus stays short."),
        mode="reader",
    )
    (memory,) = project.memory_items()
    assert (memory["source_mode"], memory["quote"], memory["related_blocks"]) == (
        "reader",
        "The syllabus stays short.",
        ["Syllabus"],
    )
    for mode in project.api.items("/modes"):
        tell("Hi", mode=mode["name"])
        assert (
            "The Syllabus stays short. (told to reader; about: Syllabus)"
            in model.requests[-1]["messages"][0]["content"]
        )


@pytest.mark.parametrize(
    ("relation", "expected"), [("changed", [SEVEN]), ("same", [SEVEN]), ("separate", [FIVE, SEVEN])]
)
def test_another_number_is_never_taken_for_a_duplicate(project, tell, relation, expected):
    first = project.remember(FIVE)
    tell(SEVEN, notes(SEVEN), relates(relation))
    assert project.memories() == expected
    assert MemoryItem.objects.get(pk=first["id"]).changes.first().content == FIVE


def test_the_same_words_again_need_no_second_call(project, model, tell):
    project.remember(FIVE)
    tell(FIVE, notes(FIVE))
    assert (project.memories(), len(model.background_requests)) == ([FIVE], 1)


def test_one_endpoint_serves_chat_and_memory_and_the_small_model_does_the_background(
    project, model, configure, tell
):
    configure(cocreate_small_model="openai:tiny")
    tell(FIVE, notes(FIVE))
    assert project.memories() == [FIVE]
    assert (model.requests[0]["model"], model.background_requests[0]["model"]) == ("scripted", "tiny")


def test_what_was_just_said_holds_in_another_mode_before_reflection_ends(project, model, tell):
    hold = Hold()
    tell("No jargon.", says(hold, *notes().pieces))
    hold.wait()
    assert project.api.ok("GET", f"{project.path}/memories")["pending"] == 1
    tell("Review it.", mode="critic")
    assert "to assistant: No jargon." in text_of(model.requests[1])
    hold.release()


def test_a_failed_turn_is_still_reflected_on(project, model):
    model.will(fails(500))
    model.will_reflect(notes(FIVE))
    project.chat(FIVE)
    assert project.memories() == [FIVE]


def test_a_server_that_rejects_json_schemas_still_yields_memories(project, model, tell):
    def no_schemas(request):
        return fails(400, "response_format is unavailable") if "response_format" in request else notes(FIVE)

    tell(FIVE, no_schemas, no_schemas)
    assert project.memories() == [FIVE]
    assert not any("tool_choice" in request for request in model.background_requests)


def test_fenced_json_parses(project, tell):
    tell(FIVE, says("Here it is:\n```json\n", *notes(FIVE).pieces, "\n```"))
    assert project.memories() == [FIVE]


@pytest.mark.parametrize(
    "garbage", ["I cannot do that.", '{"notes": 3}', says(*notes("The course.").pieces, finish=None)]
)
def test_garbage_changes_nothing_and_is_retried(project, tell, garbage):
    tell(FIVE, garbage, notes(FIVE))
    assert project.memories() == [FIVE]
    assert Job.objects.get(kind="reflection").attempts == 2


def test_a_job_that_keeps_failing_gives_up_and_does_not_block_the_next(project, tell):
    tell("First.", "x", "x", "x")
    project.memories()
    tell(FIVE, notes(FIVE))
    assert project.memories() == [FIVE]
    assert list(Job.objects.filter(kind="reflection").values_list("status", "attempts")) == [
        ("failed", 3),
        ("done", 1),
    ]


def test_a_refused_key_pauses_reflection_visibly_until_the_model_answers_again(
    project, model, client, writer
):
    model.will(fails(401), "Hello.")
    model.will_reflect(fails(401), notes(FIVE))
    project.chat(FIVE)
    until(lambda: Job.objects.get(kind="reflection").status == "paused")
    client.force_login(writer)
    assert "Remembering is paused" in client.get(f"{project.path}/memories").text
    project.chat("Hi?")
    assert project.memories() == [FIVE]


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


@pytest.mark.parametrize(
    ("change", "expected"), [({"content": "Six."}, ["Six."]), ({"status": "forgotten"}, [])]
)
def test_reflection_does_not_undo_what_the_user_did_meanwhile(project, tell, change, expected):
    memory, hold = project.remember(FIVE), Hold()
    tell(SEVEN, notes(SEVEN), says(hold, *relates("changed").pieces))
    hold.wait()
    project.api.ok("PATCH", f"/memories/{memory['id']}", **change)
    hold.release()
    assert project.memories() == expected


def test_global_memories_hold_in_all_their_owners_projects_and_others_do_not(api, project, model, tell):
    api.ok("POST", "/memories", content="My pen name is Vale.")
    api.project("Other").remember("Only there.")
    forgotten = project.remember("No longer true.")
    api.ok("DELETE", f"/memories/{forgotten['id']}")
    tell("Hi")
    prompt = text_of(model.requests[0])
    assert ("Vale" in prompt, "Only there" in prompt, "No longer" in prompt) == (True, False, False)
    assert [memory["content"] for memory in api.items("/memories")] == ["My pen name is Vale."]


def test_a_correction_that_the_agent_stored_itself_retires_the_old_memory(project, model):
    project.remember(FIVE)
    model.will(calls("manage_memory", action="remember", content=SEVEN), "Kept.")
    model.will_reflect(notes(SEVEN), relates("changed"))
    project.chat(SEVEN)
    (memory,) = project.memory_items()
    assert [each["content"] for each in history(project, memory)] == [FIVE, SEVEN]


def test_a_quoted_passage_is_not_taken_for_the_users_word(project, model, tell):
    tell("> Never trust a cat.\n\nExplain that.")
    project.memories()
    assert question(model.background_requests[0]) == "Explain that."


def test_a_paraphrase_that_shares_no_word_is_already_known(project, tell):
    for content in (FIVE, "Avoid jargon."):
        project.remember(content)
    words = "No specialist terminology."
    tell(words, notes(words), answers(closest="Avoid jargon."), relates("same"))
    assert project.memories() == [FIVE, "Avoid jargon."]


def test_a_replacement_that_a_second_question_doubts_loses_nothing(project, tell):
    project.remember(FIVE)
    words = "A module lasts 2 hours."
    tell(words, notes(words), relates("changed"), answers(old="count", new="length", relation="separate"))
    assert project.memories() == [FIVE, words]


def test_a_correction_replaces_the_old_memory_and_keeps_it_as_history(project, tell):
    tell("Readers are students.", notes("Readers are students."))
    tell(
        "Scrap that, they are now teachers.",
        notes("They are teachers."),
        relates("changed"),
        relates("changed"),
        mode="critic",
    )
    (memory,) = project.memory_items()
    assert [(each["action"], each["content"], each["quote"]) for each in history(project, memory)] == [
        ("added", "Readers are students.", "Readers are students."),
        ("replaced", "They are teachers.", "Scrap that, they are now teachers."),
    ]


@pytest.mark.parametrize(
    ("note", "left"),
    [
        ("The rule about footnotes no longer applies.", []),
        ("The old rule no longer applies.", ["Put sources in footnotes."]),
        ("Never use footnotes.", ["Never use footnotes."]),
    ],
)
def test_a_retraction_forgets_the_memory_that_it_names(project, tell, note, left):
    project.remember("Put sources in footnotes.")
    tell(note, notes(note), relates("dropped"), relates("dropped"))
    assert project.memories() == left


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


def test_a_critics_finding_is_its_view_of_that_document_until_its_next_review(project, model, tell):
    project.add_document("Syllabus", "Text.")
    for fault in ("The opening is far too slow.", "The ending makes no promise."):
        review = f"Thank you for sending this over, I have read it twice and with care. {fault}"
        found = answers(findings=[fault, "The writer hates openings."])
        tell("What of the Syllabus?", found, reply=review, mode="critic")
        (view,) = project.memory_items()
        assert (view["content"], view["quote"]) == (f"Critic · Syllabus: {fault}", fault)
    assert (view["is_view"], view["source_mode"], view["related_blocks"]) == (True, "critic", ["Syllabus"])
    tell("What of the Syllabus?", reply=review)
    assert "not the writer's wish" in system(model.requests[-1])
    assert (project.memory_items(), len(model.background_requests)) == ([view], 2)


@pytest.mark.parametrize(
    "words", ["In the Letter, use a formal tone.", "For this document use a formal tone."]
)
def test_a_decision_about_one_document_binds_only_that_one(project, model, tell, words):
    project.remember("Use a casual tone.")
    letter, post = project.add_document("Letter", "Hi."), project.add_document("Post", "Hi.")
    tell(words, notes("Use a formal tone."), document_id=letter["id"])
    assert project.memories() == ["Use a casual tone.", "Use a formal tone."]
    for document, bound in [(letter, True), (post, False)]:
        model.will("Hello.", "Done.")
        project.chat(document_id=document["id"], next="rewriteArtifact")
        assert ("formal tone" in system(model.requests[-2])) == bound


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


def test_a_pinned_memory_is_not_overwritten_and_the_clash_shows(project, tell, client, writer):
    pinned = project.api.ok("PATCH", f"/memories/{project.remember(FIVE)['id']}", pinned=True)
    tell(SEVEN, notes(SEVEN), relates("changed"))
    assert [(each["content"], each["contradicts_id"]) for each in project.memory_items()] == [
        (FIVE, None),
        (SEVEN, pinned["id"]),
    ]
    client.force_login(writer)
    assert "This goes against" in client.get(f"{project.path}/thread").text


def test_a_projects_own_memory_wins_over_a_global_one_there_alone(api, project, model, tell):
    api.ok("POST", "/memories", content=FIVE)
    tell(SEVEN, notes(SEVEN), relates("changed"))
    assert project.memories() == [SEVEN]
    tell("Hi?")
    model.will("Hello.")
    api.project("Other").chat("Hi?")
    assert [(FIVE in system(each), SEVEN in system(each)) for each in model.requests[1:]] == [
        (False, True),
        (True, False),
    ]


def test_a_rule_for_all_writing_is_proposed_as_global_and_moves_either_way(api, project, tell):
    tell("In everything I write, avoid jargon.", notes("Avoid jargon."))
    (memory,) = project.memory_items()
    assert (memory["suggest_global"], api.items("/memories")) == (True, [])
    api.ok("POST", f"/memories/{memory['id']}/move", project_id=None)
    assert (project.memories(), len(api.items("/memories"))) == ([], 1)
    api.ok("POST", f"/memories/{memory['id']}/move", project_id=project.id)
    assert (project.memories(), api.items("/memories")) == (["Avoid jargon."], [])


@pytest.mark.parametrize("erased", [False, True])
def test_a_late_job_does_not_bring_back_what_was_forgotten(api, project, tell, erased):
    memory, hold = project.remember(FIVE), Hold()
    tell(FIVE, says(hold, *notes(FIVE).pieces))
    hold.wait()
    api.ok("DELETE", f"/memories/{memory['id']}")
    if erased:
        api.ok("POST", f"/memories/{memory['id']}/erase")
    hold.release()
    assert project.memories() == []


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


def test_the_same_rule_for_one_document_and_for_all_do_not_swallow_each_other(project, tell):
    project.add_document("Letter")
    for words in ["In the Letter, be formal.", "Always be formal.", "In the Letter, be formal."]:
        tell(words, notes("Be formal."))
        project.memories()
    assert [each["binds_only"] for each in project.memory_items()] == [True, False]


def test_a_correction_of_one_part_keeps_the_rest(project, tell):
    project.remember("The course has 5 modules and costs $40.")
    whole = "The course has 7 modules and costs $40."
    tell(SEVEN, notes(SEVEN), *[relates("changed")] * 2, answers(keeps_to_it=False, sentence=whole))
    assert project.memories() == [whole]


def test_a_correction_retires_each_memory_that_it_contradicts(project, tell):
    for content in ("Readers are students.", "Write for students."):
        project.remember(content)
    words = "Readers are teachers, not students."
    tell(words, notes(words), *[relates("changed")] * 3)
    assert project.memories() == [words]


def test_a_pin_during_reflection_keeps_both(project, tell):
    memory, hold = project.remember(FIVE), Hold()
    tell(SEVEN, notes(SEVEN), says(hold, *relates("changed").pieces))
    hold.wait()
    project.api.ok("PATCH", f"/memories/{memory['id']}", pinned=True)
    hold.release()
    assert project.memories() == [FIVE, SEVEN]


def test_a_note_in_the_wrong_language_is_not_lost_amid_other_sentences(project, tell):
    wrong = notes("The brand is called Qinghe.")
    tell("先写开头。品牌叫青禾。", wrong, notes(kind="task"), wrong)
    assert project.memories() == ["品牌叫青禾。"]
