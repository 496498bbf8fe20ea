from datetime import timedelta

import pytest
from django.utils import timezone

from cocreate.projects.models import Project
from memory import tasks
from memory.models import Consolidation, MemoryChange, MemoryItem
from tests.bench.stock import add_memories
from tests.memory.conftest import FIVE, SEVEN, question
from tests.scripted_model import Hold, answers, notes, nothing, says

LEEDS, NIGHTS = "Readers are nurses in Leeds.", "Readers are night-shift nurses."
BOTH = "Readers are night-shift nurses in Leeds."


def step(kind, *memories, text=""):
    return answers(steps=[{"kind": kind, "memories": memories, "text": text}])


CONFLICT = step("settle", 2, 1)


@pytest.fixture
def consolidate(project, model):
    def consolidate(memories, *replies, preview=False):
        for content in memories:
            project.remember(content)
        model.will_reflect(*replies)
        started = project.api.ok("POST", f"{project.path}/consolidations", preview=preview)
        project.settle()
        return project.api.ok("GET", f"/consolidations/{started['id']}")

    return consolidate


@pytest.mark.parametrize(
    ("before", "replies", "after"),
    [
        ([LEEDS, NIGHTS], [step("merge", 1, 2, text=BOTH)], [BOTH]),
        ([FIVE, SEVEN], [CONFLICT], [SEVEN]),
    ],
)
def test_a_merge_or_a_settled_contradiction_can_be_undone(project, consolidate, before, replies, after):
    done = consolidate(before, *replies)
    assert project.memories() == after
    project.api.ok("POST", f"/memory-changes/{done['changes'][0]['id']}/undo")
    assert project.memories() == before
    assert consolidate([], *replies)["steps"] == []


@pytest.mark.parametrize(
    ("before", "replies"),
    [
        ([FIVE, SEVEN], [step("merge", 1, 2, text=SEVEN)]),
        ([LEEDS, NIGHTS], [step("merge", 1, 2)]),
        ([LEEDS, NIGHTS], [step("settle", 1, 3)]),
        ([LEEDS, NIGHTS], [step("settle", 1, 1)]),
        ([LEEDS, NIGHTS], [step("expire", 1, 2)]),
    ],
)
def test_a_step_that_would_lose_something_is_not_taken(project, consolidate, before, replies):
    consolidate(before, *replies)
    assert project.memories() == before


def test_a_memory_is_examined_again_after_its_last_day_and_a_pinned_one_never(project, model, consolidate):
    project.api.ok("PATCH", f"/memories/{project.remember('Call on Friday.')['id']}", pinned=True)
    due = timezone.localdate() + timedelta(days=3)
    consolidate(
        ["Be brief.", "Die Fahnen sind am Freitag fällig."],
        answers(steps=[], last_days=[{"memory": 2, "day": str(due)}]),
    )
    assert MemoryItem.objects.exclude(last_day=None).get().last_day == due
    MemoryItem.objects.exclude(last_day=None).update(last_day=due - timedelta(days=5))
    Consolidation.objects.update(created_at=timezone.now() - timedelta(days=5))
    model.will_reflect(step("expire", 2))
    tasks.sweep()
    project.settle()
    assert project.memories() == ["Call on Friday.", "Be brief."]
    assert "Examine: 2 (" in question(model.background_requests[-1])
    assert "Call on" not in str(model.background_requests)


def test_a_preview_changes_nothing_and_skips_what_was_pinned_since(api, project, consolidate):
    preview = consolidate([FIVE, SEVEN], CONFLICT, preview=True)
    assert (preview["status"], preview["steps"][0]["result"]) == ("planned", SEVEN)
    api.ok("PATCH", f"/memories/{project.memory_items()[0]['id']}", pinned=True)
    api.ok("POST", f"/consolidations/{preview['id']}/apply")
    assert project.memories() == [FIVE, SEVEN]
    assert api.post(f"/consolidations/{preview['id']}/apply").status_code == 409


def test_paused_memory_is_not_tidied_even_by_a_job_that_was_waiting(api, project, model, tell, consolidate):
    preview, hold = consolidate([FIVE, SEVEN], CONFLICT, preview=True), Hold()
    tell("Be brief.", says(hold, *notes().pieces))
    hold.wait()
    api.ok("POST", f"{project.path}/consolidations")
    api.ok("PATCH", f"{project.path}/memory-settings", paused=True)
    asked = len(model.background_requests)
    hold.release()
    project.settle()
    for path in (f"{project.path}/consolidations", f"/consolidations/{preview['id']}/apply"):
        assert "Memory is paused" in api.refusal("POST", path)
    assert (project.memories(), len(model.background_requests)) == ([FIVE, SEVEN], asked)


def test_the_admin_previews_applies_and_undoes(project, model, client, owner):
    for content in (FIVE, SEVEN):
        project.remember(content)
    model.will_reflect(CONFLICT)
    client.force_login(owner)
    page = "/admin/memory/consolidation/"
    client.post(f"{page}add/", {"project": project.id, "preview": "on"})
    project.settle()
    row = Consolidation.objects.get()
    assert f"{FIVE} + {SEVEN} → {SEVEN}" in client.get(f"{page}{row.pk}/change/").text
    client.post(page, {"action": "apply", "_selected_action": row.pk})
    assert project.memories() == [SEVEN]
    changes = f"/admin/memory/memorychange/?consolidation={row.pk}"
    (change,) = client.get(changes).context["cl"].result_list
    client.post(changes, {"action": "undo", "_selected_action": change.pk})
    assert project.memories() == [FIVE, SEVEN]
    assert client.post(f"/admin/memory/memorychange/{change.pk}/delete/", {"post": "yes"}).status_code == 403
    client.post(f"/admin/memory/memoryitem/{change.memory_id}/delete/", {"post": "yes"})
    assert not MemoryChange.objects.filter(content=FIVE).exists()


def test_growth_sets_it_off(project, tell):
    for number in range(18):
        project.remember(f"Rule {number}.")
    for content, runs in [("Be brief.", 0), ("Avoid jargon.", 1)]:
        tell(content, notes(content))
        project.settle()
        assert Consolidation.objects.filter(status="applied").count() == runs


def test_the_schedule_skips_a_project_that_has_not_changed(project):
    def after_a_day():
        Consolidation.objects.update(created_at=timezone.now() - timedelta(days=2))
        tasks.sweep()
        project.settle()
        return Consolidation.objects.count()

    project.remember(FIVE)
    assert (after_a_day(), after_a_day()) == (1, 1)
    project.remember(LEEDS)
    assert after_a_day() == 2


def test_a_backlog_of_3000_costs_a_turn_one_call_at_most_and_only_once(project, model, tell, writer):
    add_memories(Project.objects.get(), writer, [f"Rule {number}." for number in range(3000)])
    MemoryItem.objects.update(consolidated=False)

    def answer(request):
        return (
            notes(words)
            if words != "Thanks." and "<newest_message>" in question(request)
            else nothing(request)
        )

    for words, calls in [("Thanks.", 0), ("Be brief.", 1), ("Avoid jargon.", 1)]:
        tell(words, *[answer] * 5)
        project.settle()
        model.reflections.clear()
        assert sum("Examine:" in question(each) for each in model.background_requests) == calls
