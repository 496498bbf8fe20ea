"""The measurements. Each takes the studio and the peer, and gives its figures by name."""

import json
import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, pairwise
from statistics import median, quantiles

import httpx
import psutil

from tests.bench.contenders import bare_graph, cocreate, floor
from tests.bench.timing import at_once, first_token, seconds_of
from tests.bench.workload import PARAGRAPH, TENFOLD, USUAL, studio_requests
from tests.scripted_model import ScriptedModel, calls

REPEATS = 15
SIGN_IN = """from django.test import Client
from cocreate.accounts.models import User
(client := Client()).force_login(User.objects.get(username="ada"))
print(client.session.session_key)"""


def _database(studio):
    return closing(sqlite3.connect(studio.installation.folder / "data" / "cocreate.sqlite3"))


def settle(studio):
    """A writer reads a reply for longer than its background jobs take."""
    with _database(studio) as database:
        while database.execute("SELECT 1 FROM jobs_job WHERE status IN ('queued', 'running')").fetchone():
            time.sleep(0.05)


def _medians(studio, measures):
    """In milliseconds. They take turns, so that a slow spell of the machine strikes all alike."""
    times = {name: [] for name in measures}
    for _ in range(2 + REPEATS):
        for name, measure in measures.items():
            times[name].append(measure())
            settle(studio)
    return {name: round(1000 * median(each[2:]), 1) for name, each in times.items()}


def _first_document(project):
    return project.api.items(f"{project.path}/documents?limit=1")[0]


def _on_a_document(project):
    return cocreate(project, document_id=_first_document(project)["id"])


def first(studio, peer):
    usual, unfolded = studio.stocked(USUAL, USUAL | {"turns": 197 - REPEATS})
    askers = {
        "floor": floor(studio.model_url),
        "bare graph": bare_graph(studio.model_url),
        "peer": peer,
        "Cocreate": _on_a_document(usual),
        "Cocreate, just before a summary": _on_a_document(unfolded),
        "Cocreate, new project": cocreate(studio.api.project()),
    }
    times = _medians(studio, {name: lambda ask=ask: first_token(ask) for name, ask in askers.items()})
    bare = times.pop("floor")
    return {"floor, ms": bare, "added, ms": {name: round(each - bare, 1) for name, each in times.items()}}


def streams(studio, peer):
    groups = {
        "floor": [floor(studio.model_url)] * 50,
        "peer": [peer] * 50,
        "Cocreate": [cocreate(studio.api.project()) for _ in range(50)],
    }
    ends = {name: [] for name in groups}
    for _ in range(4):
        for name, askers in groups.items():
            timings = at_once(askers, tokens=200)
            assert all(each.whole for each in timings), name
            ends[name].append(1000 * quantiles([each.last for each in timings], n=20)[-1])
            settle(studio)
    times = {name: round(median(each[1:])) for name, each in ends.items()}
    bare = times.pop("floor")
    return {"floor, ms": bare, "added, ms": {name: each - bare for name, each in times.items()}}


def browser_of(studio):
    cookies = {"cocreate_session": studio.shell(SIGN_IN)}
    return httpx.Client(base_url=studio.api.site, cookies=cookies, timeout=120, trust_env=False)


def hundred(studio, peer):
    projects, pages = [studio.api.project() for _ in range(100)], []
    with browser_of(studio) as browser, ThreadPoolExecutor() as threads:
        browser.get(projects[0].path)
        streaming = threads.submit(at_once, list(map(cocreate, projects)), tokens=200)
        while not streaming.done():
            pages.append(seconds_of(lambda: browser.get(projects[0].path).raise_for_status()))
            time.sleep(0.5)
    settle(studio)
    return {
        "whole and in order": sum(each.whole for each in streaming.result()),
        "last token, s": round(max(each.last for each in streaming.result()), 1),
        "studio page, s": {"median": round(median(pages), 2), "slowest": round(max(pages), 2)},
    }


def size(studio, peer):
    projects = dict(zip(("usual", "tenfold"), studio.stocked(USUAL, TENFOLD), strict=True))
    measures, edits = {}, count()
    with browser_of(studio) as browser:
        for name, project in projects.items():
            document, ask = _first_document(project), _on_a_document(project)
            paths = studio_requests(project.id, document["id"])

            def save(document=document):
                body = {"text": f"{document['text']}{next(edits)}", "base_revision": document["revision"]}
                document["revision"] = studio.api.ok("PUT", f"/documents/{document['id']}", **body)[
                    "revision"
                ]

            measures |= {
                f"first token, {name}": lambda ask=ask: first_token(ask),
                f"studio load, {name}": lambda paths=paths: seconds_of(
                    lambda: [browser.get(path).raise_for_status() for path in paths]
                ),
                f"save, {name}": lambda save=save: seconds_of(save),
            }
        return {"ms": _medians(studio, measures)}


def growth(studio, peer):
    def megabytes():
        settle(studio)
        with _database(studio) as database:
            query = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            return database.execute(query).fetchone()[0] / 1e6

    project, before, grown = studio.api.project(), megabytes(), {}
    for number in range(1, 501):
        # A third of the 3 kB is the writer's, which is kept twice: as the message, and as its run's input.
        assert len(project.chat(f"{PARAGRAPH * 3}Say 400 at 1000000")["reply"]) == 2000
        if number % 100 == 0:
            grown[number] = round(megabytes() - before, 2)
    return {"MB at the start": round(before, 2), "MB added, by turns": grown}


def _prompt(request):
    """In the order in which providers cache it."""
    return json.dumps([request["tools"], *request["messages"]])


def thirty_turns(studio, **variables):
    """The first request of each, and how many other calls came before a reply."""
    (project,) = studio.stocked({"memories": 20, "documents": 5, "turns": 0, "versions": 1})
    document, firsts, early = _first_document(project), [], 0
    with closing(ScriptedModel()) as model:
        studio.stop()
        studio.serve(OPENAI_BASE_URL=model.url, **variables)
        for number in range(30):
            if number % 3 == 2:
                edits = [{"find": "# Chapter 1", "replace": f"# Chapter 1\n\nLine {number}."}]
                model.will(calls("edit_field", name="Chapter 1", edits=edits, apply=True))
            background = len(model.background_requests)
            firsts.append(len(model.requests))

            def reply(request, background=background):
                nonlocal early
                early += len(model.background_requests) - background
                return PARAGRAPH * 2

            model.will(reply)
            result = project.chat(f"Turn {number}: {PARAGRAPH[:100]}", document_id=document["id"])
            assert result["status"] == "success"
            settle(studio)
            if number % 10 == 9:
                project.remember(f"Rule {number} holds from now on.")
    studio.stop()
    studio.serve()
    return [model.requests[index] for index in firsts], early + len(model.requests) - 40


def repeated_shares(requests):
    stable = whole = repeated = 0
    for before, prompt in pairwise(map(_prompt, requests)):
        known = len(os.path.commonprefix([before, prompt]))  # noqa: RUF071
        stable += prompt.rindex("<context>")
        repeated += min(known, prompt.rindex("<context>"))
        whole += len(prompt)
    return {"of the stable part": round(repeated / stable, 3), "of the whole": round(repeated / whole, 3)}


def prefix(studio, peer):
    requests, early = thirty_turns(studio)
    return {"calls before a reply": early, "characters repeated": repeated_shares(requests)}


def _idle_megabytes(server):
    process = psutil.Process(server.process.pid)
    # The graph and the provider's package load after the first page.
    while process.cpu_percent(1) > 10:
        pass
    return round(process.memory_info().rss / 1e6)


def start(studio, peer):
    times, memory = [], []
    for _ in range(3):
        studio.stop()
        times.append(
            seconds_of(
                lambda: (
                    studio.serve(),
                    httpx.get(studio.api.site, follow_redirects=True, trust_env=False).raise_for_status(),
                )
            )
        )
        memory.append(_idle_megabytes(studio.server))
    new = studio.installation.serve(COCREATE_DATA_DIR=str(studio.installation.folder / "new"))
    idle = {"after a restart": median(memory), "after a first start": _idle_megabytes(new)}
    new.interrupt()
    return {"first page, s": round(median(times), 1), "idle, MB": idle}


ROWS = {row.__name__: row for row in (growth, start, first, size, streams, hundred, prefix)}
