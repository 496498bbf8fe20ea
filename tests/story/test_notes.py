import re
from decimal import Decimal

from cocreate.jobs.models import Job
from cocreate.jobs.queue import dispatch
from cocreate.jobs.tasks import job_runner
from cocreate.projects.models import Project
from cocreate.story.queries import notes_mentioning
from tests.clients import until
from tests.scripted_model import Hold, answers, calls, fails, says, text_of
from tests.story.conftest import editor, material, stage_of

ANN = "It was raining at the harbour when they first met. Ann Reed has grey\neyes, he thought, and walked on."
TOM = "Nobody in the village could remember a colder spring than that one. Tom has red hair like his father."
FILLER = "\n\n".join(
    f"Wave {number} broke on the sand and drew back into the dark again." for number in range(400)
)


def test_a_paid_model_reads_nothing_until_it_is_asked(story, project, configure, no_wait):
    configure(cocreate_model="openai:gpt-4o")
    project.add_document("One", f"{ANN}\n\n{FILLER}")
    assert not story.sweep()
    cost = story.state()["reading_cost"]
    assert cost["paid"] and cost["input_tokens"] > len(FILLER) / 4 and Decimal(cost["cost"]) > 0
    configure(cocreate_model="openai:scripted")
    assert story.state()["reading_cost"]["paid"] and story.state()["reading_cost"]["cost"] is None

    assert [stage_of(each) for each in story.run(automatic=True)] == ["read", "read", "synopses"]
    assert (story.facts(), story.synopses()) == ([("Ann Reed", "grey eyes")], ["Summary of One."])
    assert not story.state()["needs_reading"] and not project.memories()
    # Neither another book nor another model was agreed to.
    more = project.add_document("Two", FILLER.replace("Wave", "Surf") * 4)
    assert not story.sweep()
    project.save(more, TOM)
    configure(cocreate_model="openai:gpt-4o")
    assert not story.sweep()
    configure(cocreate_model="openai:scripted")
    assert story.sweep() and ("Tom", "red hair") in story.facts()


def test_a_free_model_reads_a_long_project_once_the_typing_has_ended(story, project, free_model, settings):
    document = project.add_document("One", f"{ANN}\n\n{FILLER}")
    assert not story.sweep()
    settings.STORY_QUIET_SECONDS = 0
    assert story.sweep() and not story.sweep()

    project.save(document, f"{ANN}\n\n{FILLER}\n\n{TOM}")
    (read, _names) = story.sweep()
    assert TOM in material(read) and "Wave 300 " not in material(read) and "Summary of One." in material(read)
    assert story.facts() == [("Ann Reed", "grey eyes"), ("Tom", "red hair")]

    story.api.ok("PATCH", story.path, automatic=False)
    project.save(document, f"{FILLER}\n\n{TOM} Bo has blue eyes.")
    assert story.facts() == [("Tom", "red hair")] and not story.sweep()
    story.api.ok("DELETE", story.path)
    assert not (story.facts() or story.synopses() or story.sweep())


def test_a_fact_needs_its_quotation_in_the_text(story, project, model):
    text = "林夏说：“我今年二十三岁。”"
    project.add_document("一", text)
    facts = ["二十三岁｜我今年二十三岁", "住在上海 | 她住在上海", "没有引文"]
    model.story.replies.append(
        answers(subjects=[{"names": ["林夏", "小夏"], "facts": facts}], synopsis="她自报年龄。")
    )
    story.run()
    (note,) = story.notes()
    assert text[note["start"] :].startswith(note["quote"]) and note["quote"] == "我今年二十三岁"
    assert notes_mentioning(Project.objects.get(), "小夏") == ["林夏, 小夏"]


def test_facts_move_with_their_passages_and_are_not_read_again(story, project):
    whole = project.add_document("Whole", f"{ANN}\n\n{TOM}")
    story.run()
    ids = [each["id"] for each in story.notes()]
    project.save(whole, ANN)
    part = project.add_document("Part", f"# Part\n\n{TOM}")
    assert [stage_of(each) for each in story.run()] == ["synopses"]
    assert [(each["id"], each["document_id"]) for each in story.notes()] == [
        (ids[0], whole["id"]),
        (ids[1], part["id"]),
    ]
    project.save(whole, f"{ANN}\n\n{TOM}")
    story.api.ok("DELETE", f"/documents/{part['id']}")
    assert [stage_of(each) for each in story.run()] == ["synopses"]
    assert [(each["id"], each["document_id"]) for each in story.notes()] == [(id, whole["id"]) for id in ids]


def test_corrections_survive_an_edit_and_a_rebuild(story, project):
    document = project.add_document("One", f"{ANN}\n\n{TOM}\n\nBo has blue eyes.")
    story.run()
    ann, tom, _bo = story.notes()
    story.api.ok("PATCH", f"/notes/{ann['id']}", text="grey-green eyes", pinned=True)
    story.api.ok("DELETE", f"/notes/{tom['id']}")
    story.api.ok("PATCH", f"/subjects/{ann['subject_id']}", names=["Annie", "Ann Reed"])
    story.api.ok("PUT", f"/documents/{document['id']}/synopsis", synopsis="Mine.")
    project.save(document, f"At last! {ANN}\n\n{TOM}\n\nBo has blue eyes.")
    for again in (False, True):
        assert story.run(again=again)
        assert story.facts() == [("Annie", "grey-green eyes"), ("Bo", "blue eyes")]
        assert story.synopses() == ["Mine."]


def test_one_subject_has_several_names_and_the_writer_can_part_them(story, project):
    project.add_document("One", f"{ANN} Ann Reed has dark hair.")
    project.add_document("Two", "Ann has white hair.")
    story.run()
    (subject,) = story.api.items(f"{story.path}/subjects")
    assert subject["names"] == ["Ann Reed", "Ann"]
    story.api.ok("PATCH", f"/subjects/{subject['id']}", names=["Ann Reed"])
    story.run(again=True)
    assert [name for name, _text in story.facts()] == ["Ann Reed", "Ann Reed", "Ann"]
    story.api.ok("PATCH", f"/subjects/{subject['id']}", names=["Ann Reed", "ann"])
    assert {name for name, _text in story.facts()} == {"Ann Reed"}
    assert "1 to 20 names" in story.api.refusal("PATCH", f"/subjects/{subject['id']}", names=[" "])


def test_one_bad_answer_loses_no_other_and_a_refused_key_ends_the_work(story, project, model):
    project.add_document("One", ANN)
    project.add_document("Two", TOM)
    model.story.usual = lambda request: "No." if "Ann" in material(request) else editor(request)
    story.api.ok("POST", f"{story.path}/read")
    assert "left undone" in story.settle()["error"] and story.facts() == [("Tom", "red hair")]
    model.story.usual = lambda request: fails(401, "Wrong key")
    story.api.ok("POST", f"{story.path}/read")
    assert "key" in story.settle()["error"]
    model.story.usual = editor
    assert "Tom" not in material(story.run()[0]).partition("<document")[2] and len(story.facts()) == 2


def test_a_reading_gives_way_to_a_reply_on_a_local_model_and_can_be_stopped(
    story, project, model, free_model
):
    project.add_document("One", ANN)
    first, reply, second = Hold(), Hold(), Hold()
    model.story.replies.extend([says(first), says(second)])
    story.api.ok("POST", f"{story.path}/read", automatic=True)
    first.wait()
    assert (story.state()["stage"], story.state()["total"]) == ("reading", 1)
    model.will(says(reply, "Hello."))
    with project.stream("Hello") as events:
        until(first.aborted.is_set)
        reply.release()
        list(events)
    second.wait()
    state = story.api.ok("POST", f"{story.path}/stop")
    assert not (state["task"] or state["automatic"]) and until(second.aborted.is_set)


def test_a_reading_goes_on_after_a_restart_but_not_on_a_model_that_was_not_agreed_to(
    story, project, model, configure
):
    project.add_document("One", ANN)
    project.add_document("Two", TOM)
    holds = [Hold(), Hold()]
    waiting = iter(holds)
    model.story.usual = lambda request: says(next(waiting)) if "Tom" in material(request) else editor(request)

    def restart(hold):
        hold.wait()
        for attempt in list(job_runner._running):
            attempt.cancel()
        until(lambda: Job.objects.filter(status="queued").exists())
        dispatch()

    story.api.ok("POST", f"{story.path}/read")
    until(story.facts)
    restart(holds[0])
    holds[1].wait()
    configure(cocreate_model="openai:gpt-4o")
    restart(holds[1])
    assert "model has changed" in story.settle()["error"]
    assert len(model.story.requests) == 3 and story.facts() == [("Ann Reed", "grey eyes")]


def test_a_small_model_picks_its_quotations(story, project, model, configure):
    configure(cocreate_model_needs_guidance=True, cocreate_context_window=8192)
    project.add_document("One", "Ann Reed has grey\neyes. Reed is tall.")
    rows = [("Ann Reed has grey eyes.", "Ann Reed", "grey eyes"), ("Reed is tall.", "Reed", "tall")]
    facts = [{"quote": quote, "about": name, "kind": "person", "fact": fact} for quote, name, fact in rows]
    model.story.replies.append(answers(facts=facts, synopsis="Ann."))
    (request,) = story.run()
    form = request["response_format"]["json_schema"]["schema"]["properties"]["facts"]["items"]
    assert form["properties"]["quote"]["enum"] == [quote for quote, _name, _fact in rows]
    assert (story.facts(), story.synopses()) == ([("Ann Reed", "grey eyes"), ("Ann Reed", "tall")], ["Ann."])


def test_chat_and_writing_get_the_notes_with_links_to_their_passages(story, project, model):
    one, two = project.add_document("One", ANN), project.add_document("Two", TOM)
    model.will("Hello.")
    project.chat("Hello")
    story.run()
    ann = story.notes()[0]
    link = f"[One](#passage-{ann['anchor']})"
    model.will(calls("search_fields", query="Ann"), "At the harbour.")
    project.chat("Where did Ann Reed first meet him?", document_id=two["id"])
    before, asked, answered = model.requests
    assert asked["messages"][0] == before["messages"][0] and "story_notes" not in text_of(before)
    assert f'- grey eyes: "Ann Reed has grey eyes" {link}' in material(asked)
    assert '"One": About Ann Reed.' in material(asked) and link in material(answered)

    project.save(one, f"Monday. {ANN}")
    assert story.api.ok("GET", f"{story.path}/passages/{ann['anchor']}")["start"] == ann["start"] + 8
    project.save(one, "Nothing.")
    assert "has changed" in story.api.refusal("GET", f"{story.path}/passages/{ann['anchor']}")
    model.will("They walk.", "Done.")
    project.chat(
        "Ann Reed meets Tom.", document_id=project.add_document("Three")["id"], next="generateArtifact"
    )
    assert (
        "- red hair" in text_of(model.requests[3])
        and "search_fields finds" not in text_of(model.requests[3])
        and "grey eyes" not in text_of(model.requests[3]).rpartition("<context>")[2]
    )


def test_a_little_change_in_many_documents_waits_to_be_asked_for(story, project, no_wait, monkeypatch):
    monkeypatch.setattr("cocreate.story.tasks.MOST_UNASKED", 4000)
    paragraphs = [f"{number}. {ANN}" for number in range(4)]
    whole = project.add_document("Whole", "\n\n".join(paragraphs))
    story.run(automatic=True)
    # As in a split. No passage is new, but each part needs a synopsis.
    project.save(whole, "")
    parts = [project.add_document(each[:1], each) for each in paragraphs]
    assert story.state()["reading_cost"]["input_tokens"] > 4000 and not story.synopses()
    assert not story.sweep() and story.run()
    for part in parts:
        project.save(part, part["text"].replace("harbour", "quay"))
    assert not story.sweep()


def test_a_reading_does_not_go_on_into_a_book_that_came_meanwhile(story, project, model):
    project.add_document("One", ANN)
    model.story.replies.append(says(hold := Hold(), '{"subjects": []}'))
    story.api.ok("POST", f"{story.path}/read")
    hold.wait()
    project.add_document("Book", FILLER * 5)
    hold.release()
    assert "Much text" in story.settle()["error"] and len(model.story.requests) == 1


def test_a_cost_that_was_shown_for_another_model_starts_nothing(story, project, model, configure, free_model):
    project.add_document("One", ANN)
    shown = story.state()["model"]
    configure(cocreate_model="openai:gpt-4o")
    for task in ("read", "check"):
        assert "gpt-4o" in story.api.refusal("POST", f"{story.path}/{task}?model={shown}")
    assert not story.state()["task"]


def test_the_writers_own_notes_outlive_their_passage_but_are_not_used(story, project, model):
    document = project.add_document("One", f"{ANN}\n\n{TOM}")
    story.run()
    ann, tom = story.notes()
    story.api.ok("PATCH", f"/notes/{ann['id']}", text="slate eyes")
    story.api.ok("PATCH", f"/notes/{tom['id']}", pinned=True)
    project.save(document, "Bo has blue eyes.")

    def detached():
        return [
            (each["text"], each["quote"]) for each in story.api.items(f"{story.path}/notes?detached=true")
        ]

    assert detached() == [("slate eyes", ""), ("red hair", "")] and not story.api.items(
        f"{story.path}/subjects"
    )
    story.run()
    assert detached() == [("slate eyes", ""), ("red hair", "")] and story.facts() == [("Bo", "blue eyes")]
    model.will("Hello.")
    project.chat("Ann Reed and Tom")
    assert not re.search("slate eyes|red hair", text_of(model.requests[0]))
    story.api.ok("DELETE", f"/notes/{tom['id']}")
    project.save(document, f"{ANN}\n\n{TOM}")
    story.run()
    assert story.facts() == [("Ann Reed", "slate eyes"), ("Tom", "red hair")] and not detached()


def test_a_synopsis_does_not_go_on_telling_what_was_cut(story, project, no_wait):
    document = project.add_document("One", f"{ANN}\n\n{TOM}")
    story.run()
    project.save(document, f"{TOM}\n\nBo has blue eyes.")
    story.run()
    assert story.synopses() == ["Summary of One."]
    project.save(document, f"{TOM.replace('red', 'fair')}\n\nBo has green eyes.")
    assert not story.sweep() and story.synopses() == ["Summary of One."]
    project.save(document, "Another story.")
    assert not story.sweep() and not story.synopses()
