"""The job table's rules. The test's transaction never commits, so no worker sees these rows."""

from datetime import timedelta

import pytest
from django.utils import timezone

from cocreate.jobs import queue
from cocreate.jobs.models import Job

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def no_worker(monkeypatch, settings):
    monkeypatch.setattr(queue, "dispatch", lambda **only: None)
    settings.JOB_RETRY_SECONDS = [60, 60]


def add(lane="a", **fields):
    return queue.enqueue(kind="test", lane=lane, arguments={}, **fields).pk


def test_a_lane_runs_one_job_at_a_time_in_order_and_lanes_are_independent():
    first, second, other = add(), add(), add("b")
    assert queue.claim(second) is None
    job = queue.claim(first)
    assert (queue.claim(first), queue.claim(second)) == (None, None)
    assert queue.claim(other)
    queue.finish_attempt(job, None)
    assert queue.claim(second)


def test_a_job_that_waits_for_another_attempt_lets_the_next_go():
    first, second = add(), add()
    queue.finish_attempt(queue.claim(first), ValueError("no"))
    assert [job.pk for job in queue.ready()] == [second]


def test_a_held_job_falls_due_when_it_is_released():
    job = add(due_at=timezone.now() + timedelta(minutes=1))
    assert queue.claim(job) is None
    queue.release(job)
    assert queue.claim(job)


def test_a_lapsed_job_is_taken_over_and_its_old_worker_is_ignored(settings):
    settings.JOB_RETRY_SECONDS = [0, 0]
    lost = queue.claim(add())
    queue.reclaim(lapsed_by=timezone.now())
    assert queue.claim(lost.pk) is None
    queue.reclaim(lapsed_by=timezone.now() + queue.LEASE)
    assert queue.claim(lost.pk).attempts == 2
    queue.finish_attempt(lost, None)
    assert (queue.renew(lost), Job.objects.get().status) == (False, "running")
