"""Faults under load. `make faults` runs the full round; with QUICK set, each fault strikes once."""

import json
import os
import time
from collections import Counter
from random import Random

import pytest

from tests.clients import ProjectApi, until
from tests.faults import audit, injection
from tests.faults.studio import Studio
from tests.faults.writers import Writer

QUICK = bool(os.environ.get("QUICK"))
SEED = int(os.environ.get("SEED", "1"))
MINUTES = float(os.environ.get("MINUTES", "100"))
WRITERS = 4
RETRY = "from cocreate.jobs import queue; queue.retry(queue.Job.objects.all())"

pytestmark = [pytest.mark.faults, pytest.mark.timeout(900 if QUICK else 7200)]


def schedule(kinds, total, random):
    """Every kind strikes before any strikes again."""
    return [kind for _ in range(total) for kind in random.sample(kinds, len(kinds))][:total]


@pytest.mark.parametrize(
    ("cluster", "kinds", "usually"),
    [(True, injection.IN_A_CLUSTER, 200), (False, injection.ANYWHERE, 60)],
    ids=["cluster", "one_machine"],
)
def test_nothing_acknowledged_is_lost_and_nothing_is_doubled_or_stuck(cluster, kinds, usually):
    random, began = Random(SEED), time.monotonic()
    faults = schedule(kinds, len(kinds) if QUICK else int(os.environ.get("FAULTS", usually)), random)
    with Studio() as studio:
        studio.open(cluster=cluster, quick=QUICK)
        api = studio.apis()[0]
        studio.deaf = api.project()
        tome = studio.deaf.add_document("Tome")
        studio.tome = tome["id"]
        for letter in "一二":
            studio.deaf.save(tome, letter * 600_000)
        together = api.project("Together")
        studio.shared = together, together.add_document("Shared")
        writers = [Writer(studio, number, SEED) for number in range(WRITERS)]
        for writer in writers:
            writer.start()
            studio.callback(writer.stopping.set)

        def steps():
            for writer in writers:
                if writer.error:
                    raise writer.error
            return sum(writer.steps for writer in writers)

        struck = Counter()
        for number, fault in enumerate(faults, 1):
            if time.monotonic() > began + 60 * MINUTES:
                break
            until(lambda goal=steps() + WRITERS: steps() >= goal, 300)  # noqa: B008
            time.sleep(random.uniform(0, 0.5))
            print(f"{time.monotonic() - began:5.0f} s  {number:3}  {fault.__name__}", flush=True)
            fault(studio, Random(f"{SEED} {number}"))
            struck[fault.__name__] += 1
        for writer in writers:
            writer.stopping.set()
        until(lambda: steps() and not any(writer.is_alive() for writer in writers), 400)
        steps()

        ledgers = [ledger for writer in writers for ledger in writer.ledgers]
        projects = [ProjectApi(api, ledger.project_id) for ledger in ledgers]
        jobs = sum(map(audit.jobs, projects), Counter())
        if jobs["failed"]:
            # Three faults struck the same job. This is the admin's Retry.
            assert studio.installation.run("shell", "-c", RETRY).returncode == 0
        assert sum(map(audit.jobs, projects), Counter()).keys() == {"done"}
        problems = [problem for ledger in ledgers for problem in audit.audit(api, ledger)]
        problems += audit.shared_document(*studio.shared, ledgers)
        turns = [turn for ledger in ledgers for turn in ledger.turns]
        report = {
            "seed": SEED,
            "faults": struck,
            "saves": sum(len(ledger.saves) for ledger in ledgers),
            "typed": sum(len(ledger.typed) for ledger in ledgers),
            "images": sum(len(ledger.images) for ledger in ledgers),
            "turns": Counter(turn.status for turn in turns),
            "memories": sum(turn.message.startswith("Always") for turn in turns),
            "jobs": jobs,
            "problems": problems,
        }
        print(json.dumps(report, indent=1), flush=True)
        assert not problems
        assert report["saves"] and report["typed"] and report["memories"] and report["turns"]["success"]
        for project, ledger in zip(projects, ledgers, strict=True):
            audit.require_free(project, {turn.mode for turn in ledger.turns})
        audit.require_free(studio.deaf, ["assistant"])
        assert all(process.process.poll() is None for process in studio.servers + studio.workers)
        log = [line for process in studio.installation.servers for line in process.log]
        assert [line for line in log if audit.MARK.search(line) or studio.token in line] == []
        print(f"Done in {time.monotonic() - began:.0f} s")
        assert struck.total() == len(faults), "Nothing was lost, but time ran out."
