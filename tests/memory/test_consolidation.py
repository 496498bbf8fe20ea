from datetime import timedelta

import pytest
from django.utils import timezone

from memory import tasks
from memory.models import Consolidation, MemoryChange, MemoryItem
from tests.memory.conftest import FIVE, SEVEN
from tests.scripted_model import Hold, answers, notes, relates, says

LEEDS, NIGHTS = "Readers are nurses in Leeds.", "Readers are night-shift nurses."
BOTH = "Readers are night-shift nurses in Leeds."
CONFLICT = answers(relation="conflict")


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
        ([LEEDS, NIGHTS], [answers(relation="overlap", merged=BOTH)], [BOTH]),
        ([FIVE, SEVEN], [CONFLICT, relates("changed")], [SEVEN]),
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
        ([LEEDS, NIGHTS], [answers(relation="overlap", merged="Readers are nurses.")]),
        ([FIVE, SEVEN], [answers(relation="overlap", merged="The course has 5 or 7 modules.")]),
        (
            ["Never use emoji.", "Use metric."],
            [answers(relation="overlap", merged="Never use emoji or metric.")],
        ),
        (["Cover Austria.", "Cover Australia."], [answers(relation="overlap", merged="Cover Australia.")]),
        ([LEEDS, FIVE], [CONFLICT, relates("separate")]),
    ],
)
def test_a_step_that_would_lose_something_is_not_taken(project, consolidate, before, replies):
    consolidate(before, *replies)
    assert project.memories() == before


def test_only_a_passed_date_expires_a_memory_and_a_pinned_one_stays(project, model, consolidate):
    kept = ["Be brief.", "The shop opened on 2020-03-05.", "The talk is on 2999-01-01."]
    for content in [*kept, "Proofs are due on 2020-03-04."]:
        project.remember(content)
    project.api.ok("PATCH", f"/memories/{project.remember('Call on 2020-03-06.')['id']}", pinned=True)
    MemoryItem.objects.update(stated_at=timezone.now().replace(year=2020, month=3, day=1))
    consolidate([], answers(still_matters=True), answers(still_matters=False))
    assert project.memories() == [*kept, "Call on 2020-03-06."]
    assert "Call on" not in str(model.background_requests)


def test_a_preview_changes_nothing_and_skips_what_was_pinned_since(api, project, consolidate):
    preview = consolidate([FIVE, SEVEN], CONFLICT, relates("changed"), preview=True)
    assert (preview["status"], preview["steps"][0]["result"]) == ("planned", SEVEN)
    api.ok("PATCH", f"/memories/{project.memory_items()[0]['id']}", pinned=True)
    api.ok("POST", f"/consolidations/{preview['id']}/apply")
    assert project.memories() == [FIVE, SEVEN]
    assert api.post(f"/consolidations/{preview['id']}/apply").status_code == 409


def test_paused_memory_is_not_tidied_even_by_a_job_that_was_waiting(api, project, model, tell, consolidate):
    preview, hold = consolidate([FIVE, SEVEN], CONFLICT, relates("changed"), preview=True), Hold()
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
    model.will_reflect(CONFLICT, relates("changed"))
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
