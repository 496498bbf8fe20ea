import pytest
from django.core.management import call_command

from cocreate.projects.models import Phase, Project
from memory import preselection
from memory.models import MemoryChange, MemoryItem, Recall
from tests.bench.stock import add_memories
from tests.memory.conftest import FIVE, SEVEN, history, question, system
from tests.scripted_model import Hold, answers, calls, fails, notes, says, text_of


def given(project, result):
    return [each["content"] for each in project.api.items(f"/runs/{result['run_id']}/memories?limit=999")]


def test_undo_takes_back_a_correction_with_its_source_and_only_once(api, project, corrected):
    undo = f"/memory-changes/{history(project, corrected)[-1]['id']}/undo"
    api.ok("POST", undo)
    assert [(each["content"], each["quote"], each["source_mode"]) for each in project.memory_items()] == [
        (FIVE, "", None)
    ]
    assert api.post(undo).status_code == 409


def test_undo_does_not_overwrite_a_later_edit(api, project, corrected):
    change = history(project, corrected)[-1]
    api.ok("PATCH", f"/memories/{corrected['id']}", content="Six.")
    assert "has changed since" in api.post(f"/memory-changes/{change['id']}/undo").text
    assert (project.memories(), history(project, corrected)[1]["undone"]) == (["Six."], False)


def test_a_forgotten_memory_is_restored_or_erased_for_good(api, project, corrected):
    path = f"/memories/{corrected['id']}"
    assert api.post(f"{path}/erase").status_code == 409
    api.ok("DELETE", path)
    api.ok("PATCH", path, status="active")
    assert project.memories() == [SEVEN]
    api.ok("DELETE", path)
    api.ok("POST", f"{path}/erase")
    assert (api.get(path).status_code, MemoryChange.objects.count()) == (404, 0)


def test_a_reply_shows_its_memories_as_they_stood_without_storing_ids(api, project, tell):
    changed, dropped = project.remember(FIVE), project.remember("Be brief.")
    api.ok("POST", "/memories", content="My name is Vale.")
    api.project("Other").remember("Elsewhere.")
    first = tell("Hi?")
    api.ok("PATCH", f"/memories/{changed['id']}", content=SEVEN)
    api.ok("DELETE", f"/memories/{dropped['id']}")
    second = tell("Hi?")
    assert given(project, first) == [FIVE, "Be brief.", "My name is Vale."]
    assert given(project, second) == [SEVEN, "My name is Vale."]
    assert list(Recall.objects.values_list("chosen", flat=True)) == [None, None]


def test_the_list_searches_and_filters(api, project, tell):
    document = project.add_document("Syllabus")
    project.remember("Keep the Syllabus at 100%.")
    phase = Phase.objects.create(project_id=project.id, name="Design")
    Project.objects.update(current_phase=phase)
    tell("读者是退休教师。", notes("读者是教师。"), mode="critic")
    syllabus, readers = project.memories()
    for query, found in {
        "q=退休": readers,
        "q=keep 100%25": syllabus,
        "source_mode=critic": readers,
        f"phase_id={phase.pk}": readers,
        f"document_id={document['id']}": syllabus,
    }.items():
        assert [each["content"] for each in api.items(f"{project.path}/memories?{query}")] == [found]


@pytest.mark.parametrize(("switch", "elsewhere"), [("paused", False), ("conversation_paused", True)])
def test_paused_memory_is_neither_read_nor_written(api, project, model, tell, switch, elsewhere):
    project.remember(FIVE)
    api.ok("PATCH", f"{project.path}/memory-settings?mode=critic", **{switch: True})
    model.will(calls("manage_memory", action="remember", content="Be brief."))
    result = tell("Remember to be brief.", mode="critic")
    tell("Hi?")
    assert (FIVE in text_of(model.requests[0]), FIVE in text_of(model.requests[-1])) == (False, elsewhere)
    assert "Remember to" not in text_of(model.requests[-1])
    api.ok("PATCH", f"{project.path}/memory-settings?mode=critic", **{switch: False})
    assert (project.memories(), given(project, result)) == ([FIVE], [])
    assert "Remember to" not in str(model.background_requests)


@pytest.mark.parametrize(
    "secret",
    [
        "My PIN is 4821",
        "Mein Kennwort lautet Tanne77x",
        "暗証番号は4821",
        "I log in with correct-horse-battery",
    ],
)
def test_a_secret_is_refused_by_hand_too_if_the_model_takes_it_for_one(api, project, model, secret):
    memory = project.remember("Be brief.")
    model.screenings.replies.extend([answers(secrets=[1])] * 4 + [answers(secrets=[2])])
    for method, path in [
        ("POST", f"{project.path}/memories"),
        ("POST", "/memories"),
        ("PATCH", f"/memories/{memory['id']}"),
    ]:
        assert "never keeps" in api.refusal(method, path, content=secret)
    item = {"namespace": ["memories", project.id], "key": "reflection", "value": {"content": [secret]}}
    assert "never keeps" in api.put(f"{api.site}/store/items", json=item).text
    listed = f"- Use metric.\n- It is set in 1987.\n- {secret}"
    assert "Memory 3 of" in api.post(f"{project.path}/memories/import", files={"file": ("m.md", listed)}).text
    assert (project.memories(), len(model.screenings.requests)) == (["Be brief."], 5)


def test_a_storys_password_is_kept_and_a_key_is_refused_whatever_the_model_says(api, project, model):
    model.screenings.replies.extend([answers(secrets=[]), fails(400), fails(400)])
    story = ["The speakeasy's password is swordfish1920.", "The vault's PIN is 4821."]
    assert [project.remember(each)["content"] for each in story] == story
    assert "never keeps" in api.refusal("POST", "/memories", content="Use sk-abcdefghijklmnop1234")


@pytest.fixture
def many(project, writer):
    """Three hundred memories, of which the first is pinned."""
    row = Project.objects.get()
    add_memories(row, writer, [f"Rule {number}." for number in range(300)])
    row.memories.filter(content="Rule 0.").update(pinned=True)


def test_300_memories_all_go_and_past_that_the_small_model_picks(project, model, tell, many, client, writer):
    assert len(given(project, tell("Hi?"))) == 300
    project.settle()
    assert len(model.background_requests) == 1
    project.remember("Rule 300.")
    chosen = given(project, tell("Which colour?", answers(needed=[1, 999])))
    assert "Task: Which colour?" in question(model.background_requests[1])
    assert {f"Rule {number}." for number in range(301)} - set(chosen) == {"Rule 2."}
    assert "Rule 2." not in system(model.requests[-1])
    client.force_login(writer)
    assert [str(each) for each in client.get(f"{project.path}/memories").context["left_out"]] == ["Rule 2."]


def test_an_old_memory_goes_if_it_is_picked_unless_it_changes_meanwhile(
    api, project, model, tell, many, writer
):
    add_memories(Project.objects.get(), writer, [f"Rule {number}." for number in range(300, 320)])
    second = MemoryItem.objects.get(content="Rule 2.")

    def pick(request):
        api.ok("PATCH", f"/memories/{second.pk}", content="Rule two.")
        return answers(needed=[1, 2])

    assert given(project, tell("Which colour?", pick))[:3] == ["Rule 0.", "Rule 1.", "Rule 22."]
    prompt = system(model.requests[-1])
    assert ("Rule 1." in prompt, "Rule two." in prompt) == (True, False)


def test_memories_are_picked_again_only_for_a_new_task_or_after_many_changes(
    api, project, model, tell, many, writer
):
    add_memories(Project.objects.get(), writer, [f"Rule {number}." for number in range(300, 400)])

    def picks():
        project.settle()
        return sum("Task: " in question(each) for each in model.background_requests)

    assert "Rule 1." in given(project, tell("Which colour?", answers(needed=[1])))
    project.settle()
    api.ok("PATCH", f"/memories/{MemoryItem.objects.get(content='Rule 2.').pk}", content="Be warm.")
    chosen = given(project, tell("Thanks. And 7?", answers(new_task=False)))
    assert ({"Rule 1.", "Be warm.", "Rule 7."} <= set(chosen), "Rule 50." in chosen, picks()) == (
        True,
        False,
        1,
    )
    chosen = given(project, tell("Now the prices.", answers(new_task=True), answers(needed=[50])))
    assert ("Rule 1." in chosen, "Rule 50." in chosen, picks()) == (False, True, 2)
    add_memories(Project.objects.get(), writer, [f"Rule {number}." for number in range(400, 470)])
    tell("Now the prices.")
    assert picks() == 3


def test_a_failed_pick_is_tried_once_more(project, model, tell, many):
    project.remember("Rule 300.")
    for _ in range(3):
        tell("Which colour?", lambda request: "Garbage." if "Task: " in question(request) else notes())
        project.settle()
    assert sum("Task: " in question(each) for each in model.background_requests) == 2


def test_the_pinned_all_go_however_many_they_are(project, tell, writer):
    add_memories(Project.objects.get(), writer, [f"Rule {number}." for number in range(305)], pinned=True)
    assert len(given(project, tell("Hi?"))) == 305


@pytest.mark.parametrize("answer", [fails(500), "Garbage.", says(Hold())])
def test_a_failed_or_slow_preselection_gives_the_pinned_and_the_newest(
    project, tell, many, configure, monkeypatch, answer
):
    configure(cocreate_context_window=4800)
    monkeypatch.setattr(preselection, "SECONDS", 0.5)
    first, *rest = given(project, tell("Hi?", answer))
    assert first == "Rule 0."
    assert 100 < len(rest) < 299
    assert rest == [f"Rule {number}." for number in range(300 - len(rest), 300)]


@pytest.mark.slow
def test_earlier_history_gains_its_project_and_steps_of_its_own(project, corrected):
    call_command("migrate", "memory", "0001_initial", verbosity=0)
    call_command("migrate", verbosity=0)
    first, second = MemoryChange.objects.all()
    assert (first.action, str(first.project_id), second.content) == ("added", project.id, SEVEN)
    assert first.step != second.step


def test_undoing_a_move_confines_a_memory_again(api, project):
    project.add_document("Letter")
    memory = api.ok("PATCH", f"/memories/{project.remember('The Letter is formal.')['id']}", binds_only=True)
    assert api.ok("POST", f"/memories/{memory['id']}/move", project_id=None)["binds_only"] is False
    api.ok("POST", f"/memory-changes/{history(project, memory)[-1]['id']}/undo")
    assert [(each["binds_only"], each["related_blocks"]) for each in project.memory_items()] == [
        (True, ["Letter"])
    ]


def test_the_admins_pages_open_and_refuse_a_secret(project, model, corrected, client, owner, writer):
    model.screenings.replies.append(answers(secrets=[1]))
    client.force_login(owner)
    item = f"memoryitem/{corrected['id']}/change/"
    for page in ["memoryitem/", item, "memorychange/", "consolidation/add/", "projectmemory/add/"]:
        assert client.get(f"/admin/memory/{page}").status_code == 200, page
    form = {"owner": writer.pk, "project": project.id, "status": "active"}
    form |= {"changes-TOTAL_FORMS": 0, "changes-INITIAL_FORMS": 0}
    assert (
        "never keeps"
        in client.post(f"/admin/memory/{item}", {**form, "content": "My PIN is 4821"}, follow=True).text
    )
    client.post(f"/admin/memory/{item}", {**form, "content": "Six."})
    assert [each["content"] for each in history(project, corrected)] == [FIVE, SEVEN, "Six."]
    client.post("/admin/memory/projectmemory/add/", {"project": project.id, "paused": "on"})
    assert project.api.ok("GET", f"{project.path}/memory-settings")["paused"] is True
