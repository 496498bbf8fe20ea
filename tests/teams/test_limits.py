from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.utils import timezone

from cocreate.accounts.models import RateLimitCounter
from cocreate.llm.models import ModelProfile, Usage
from tests.clients import until
from tests.scripted_model import Hold, calls, says


def test_changes_sent_at_once_stop_at_the_users_limit(api, api_of, owner, configure):
    configure(cocreate_changes_per_minute=5)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: api.post("/projects", json={"name": "x"}), range(12)))
    refused = [each for each in answers if each.status_code == 429]
    assert len(refused) == 7
    assert 0 < int(refused[0].headers["Retry-After"]) <= 61
    assert len(api.items("/projects")) == 5
    api_of(owner).project()
    RateLimitCounter.objects.update(until=timezone.now())
    api.project()


def test_turns_are_limited_unless_limits_are_off(api, project, model, configure):
    configure(cocreate_turns_per_minute=1)
    model.will("One.", "Two.")
    project.chat("First")
    assert "messages in a minute" in api.refusal("POST", f"{project.path}/chat", message="Second")
    assert len(project.messages()) == 2
    configure(cocreate_rate_limits="off")
    assert project.chat("Second")["reply"] == "Two."


def test_only_so_many_replies_run_at_once(api, project, model, configure):
    configure(cocreate_runs_at_once=1)
    model.will(says("One", hold := Hold(), "."), "Two.")
    with project.stream("First") as events:
        next(events)
        assert "under way" in api.refusal("POST", f"{project.path}/chat", message="Second", mode="critic")
        hold.release()
        list(events)
    assert project.chat("Second", mode="critic")["reply"] == "Two."


def test_spent_tokens_stop_the_run_its_background_work_and_the_next_turn(api, project, model, configure):
    configure(cocreate_daily_tokens=1)
    model.will(calls("search_fields", query="x"))
    assert "tokens for one user" in project.chat("Always write briefly.")["error"]
    until(lambda: [job["status"] for job in api.items(f"{project.path}/memory-jobs")] == ["paused"])
    assert Usage.objects.count() == 1
    assert api.post(f"{project.path}/chat", json={"message": "More"}).status_code == 429
    Usage.objects.update(created_at=timezone.now() - timedelta(hours=25))
    model.will("Again.")
    assert project.chat("More")["reply"] == "Again."


def test_only_staff_set_a_models_address(api, project, client, writer, model):
    client.force_login(writer)
    form = {"name": "x", "base_url": model.url, "window": 8192, "output_limit": 512}
    for path in ("/settings/model", "/settings/model/test"):
        assert "Only staff" in client.post(f"{path}?provider=compatible", form, follow=True).text
    assert "not set up" in api.refusal(
        "POST", f"{project.path}/conversations", model=f"compatible:{model.url}"
    )
    assert not ModelProfile.objects.exists()
    assert not model.requests
