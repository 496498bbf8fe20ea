"""A book of 300 chapters and 600,000 words. `BOOK` names a plain text to make it from."""

import json
import os
import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from textwrap import fill

import psutil

from tests.bench.big_jobs import WORDS, autosaver
from tests.bench.rows import browser_of, settle
from tests.bench.timing import seconds_of
from tests.bench.workload import PARAGRAPH, studio_requests
from tests.scripted_model import ScriptedModel, calls

CHAPTERS, WORDS_IN_EACH = 300, 2000
# It is in every chapter ten times.
NAME = "Marlowe"
REPEATS = 5


def _paragraphs():
    if path := os.environ.get("BOOK"):
        found = (each.split() for each in re.split(r"\n\s*\n", Path(path).read_text("utf-8")))
        return [words for words in found if len(words) > 12]
    chance = random.Random(0)
    return [f"The {' '.join(chance.choices(WORDS, k=chance.randint(10, 90)))}.".split() for _ in range(2000)]


def chapters():
    """As plain text, hard-wrapped."""
    paragraphs = cycle(_paragraphs())
    for number in range(1, CHAPTERS + 1):
        own = []
        while sum(map(len, own)) < WORDS_IN_EACH - 30:
            own.append(next(paragraphs))
        lines = [" ".join(words) for words in own]
        for at in range(10):
            lines[at % len(lines)] = f"{NAME} looked up. {lines[at % len(lines)]}"
        yield f"Chapter {number}\n\n" + "".join(f"{fill(line, 72)}\n\n" for line in lines)


class Meter:
    """The time that a request takes, and the processor time that the server spends on it."""

    def __init__(self, studio):
        self.studio, self.figures = studio, {}
        self.save = autosaver(studio.api.project(), PARAGRAPH * 14)
        self.warm_up()

    def warm_up(self):
        """After each start of the server."""
        self.server = psutil.Process(self.studio.server.process.pid)
        self.save()

    def _once(self, work):
        settle(self.studio)
        began = sum(self.server.cpu_times()[:2])
        return seconds_of(work), sum(self.server.cpu_times()[:2]) - began

    def time(self, name, work, repeats=REPEATS):
        times = zip(*(self._once(work) for _ in range(repeats)), strict=True)
        self.figures[name] = "{:.0f} ms, processor {:.0f} ms".format(*(1000 * median(each) for each in times))

    def time_beside_a_writer(self, name, work):
        """Whose saves are in the processor time too."""
        with ThreadPoolExecutor() as threads:
            running, saves = threads.submit(self.time, name, work, 1), []
            while not (saves and running.done()):
                saves.append(seconds_of(self.save))
                time.sleep(0.1)
            running.result()
        self.figures[name] += f", another's slowest save {1000 * max(saves):.0f} ms"


def _imported(project, name, texts, **fields):
    file = {"file": (f"{name}.txt", "".join(texts))}
    return (
        project.api.post(f"{project.path}/documents/import", files=file, data=fields)
        .raise_for_status()
        .json()["id"]
    )


def _turns(studio, meter, short, long):
    """Times the agent's renaming, and gives the sizes of prompts."""
    sizes = {}
    with closing(ScriptedModel()) as model:
        for window in ("8192", "128000"):
            studio.stop()
            studio.serve(OPENAI_BASE_URL=model.url, COCREATE_CONTEXT_WINDOW=window)
            for name, project in {"15 chapters": short, "300 chapters": long}.items():
                model.will("In the first chapter.")
                document = project.api.items(f"{project.path}/documents?limit=1")[0]
                project.chat(f"Where do we first meet {NAME}?", document_id=document["id"])
                sizes[f"{name}, window {window}"] = len(json.dumps(model.requests[-1]["messages"]))
                settle(studio)
        meter.warm_up()
        model.will(calls("replace_text", find=NAME, replace="Vane"), "Done.", "Are you sure?")
        meter.time_beside_a_writer("the agent renames", partial(long.chat, "Call him Vane."))
        message = [each for each in long.api.items(f"{long.path}/messages") if each["role"] == "user"][-1]
        again = partial(long.api.ok, "POST", f"/messages/{message['id']}/resend", stream=False)
        meter.time_beside_a_writer("send that message again", again)
        settle(studio)
    studio.stop()
    studio.serve()
    return sizes


def book(studio, peer):
    api, texts, meter = studio.api, list(chapters()), Meter(studio)
    project, short = api.project(), api.project()

    def split(document_id):
        api.ok("POST", f"/documents/{document_id}/split", keep_text=True, tidy=True)

    def replace(find, new, **options):
        done.append(
            api.ok("POST", f"{project.path}/replace", find=find, replace=new, whole_word=True, **options)
        )

    with browser_of(studio) as browser:

        def load(*paths):
            return lambda: [browser.get(path).raise_for_status() for path in paths]

        split(_imported(short, "Short", texts[:15]))
        meter.time_beside_a_writer(
            "import 300 chapters", partial(_imported, project, "Book", texts, tidy=True)
        )
        half = _imported(api.project(), "Half", texts[:150])
        meter.time("offer to split 150 chapters", load(f"/documents/{half}/plan"))
        meter.time_beside_a_writer("split 150 chapters", partial(split, half))

        meter.time("manuscript view, the first time", load(f"{project.path}/manuscript"), 1)
        meter.time("manuscript view", load(f"{project.path}/manuscript"))
        manuscript = api.ok("GET", f"{project.path}/manuscript")
        ids = [each["id"] for each in manuscript["chapters"]]
        meter.time("open the studio", load(*studio_requests(project.id, ids[0])))
        # A chapter that was never opened has no live state to change.
        for each in ids:
            api.ok("GET", f"/documents/{each}/live")
        meter.time("open a chapter", load(*(f"/api/v1/documents/{ids[200]}{end}" for end in ("", "/live"))))
        for query in (NAME, "the", "looked up at the stars"):
            meter.time(f"search for {query}", load(f"{project.path}/passages?q={query}"))

    places = cycle([CHAPTERS, 0])
    meter.time("move a chapter", lambda: api.ok("PATCH", f"/documents/{ids[0]}", index=next(places)), 4)
    done = []
    for find, new in [(NAME, "Vane"), ("the", "that")]:
        meter.time(f"preview for {find}", partial(replace, find, new, preview=True))
        meter.time_beside_a_writer(f"replace {find}, {done[-1]['count']} times", partial(replace, find, new))
        undo = partial(api.ok, "POST", f"/replacements/{done[-1]['id']}/undo")
        meter.time_beside_a_writer(f"undo that for {find}", undo)
    prompts = _turns(studio, meter, short, project)
    meter.warm_up()
    join = partial(api.ok, "POST", f"/documents/{ids[0]}/join", document_ids=ids[1:150])
    meter.time_beside_a_writer("join 150 chapters", join)
    size = {"chapters": len(ids), "words": manuscript["words"]}
    return size | meter.figures | {"characters in a turn's messages": prompts}


ROWS = {"book": book}
