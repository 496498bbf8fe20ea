"""Writers, the agent and the REST API change one paragraph in a seeded random order, and all end with one text."""

import os
import re
from contextlib import ExitStack
from datetime import timedelta
from itertools import count
from random import Random

import pytest

from cocreate.documents.live import editing, tasks
from tests.coediting.typist import Typist
from tests.scripted_model import calls

SEEDS = range(int(os.environ.get("SEEDS", "2")))
STEPS = 120
FILLERS = ["tide", "潮水", "😀", "𠮷é", "\n", "👩‍👩‍👧"]
# Each is one character that occurs nowhere else, so that no edit can cut it in two.
MARKS = re.compile("[\u5000-\u5fff\U00021000-\U00021fff]")


class Round:
    def __init__(self, seed, project, document, typists, model):
        self.random, self.project, self.document = Random(seed), project, document
        self.typists, self.model, self.numbers = typists, model, count()
        self.written, self.deleted = set(), set()

    def words(self):
        mark = chr(self.random.choice([0x5000, 0x21000]) + next(self.numbers))
        return mark, mark + self.random.choice(FILLERS)

    def edit_of(self, text):
        start = self.random.randint(0, len(text))
        end = min(start + self.random.choice([0, 0, 0, 1, 4]), len(text))
        mark, new = self.words()
        self.written.add(mark)
        self.deleted.update(MARKS.findall(text[start:end]))
        return start, end, new

    def type(self):
        typist = self.random.choice(self.typists)
        typist.edit(*self.edit_of(typist.text))

    def send(self):
        if waiting := [typist for typist in self.typists if typist.unsent]:
            typist = self.random.choice(waiting)
            if self.random.random() < 0.2:
                # Its answer is lost, so it goes again with whatever is typed next.
                self.project.api.ok("POST", typist.path, **typist.body())
            else:
                typist.send()

    def catch_up(self):
        self.random.choice(self.typists).fetch()

    def put(self):
        page = self.project.page(self.document)
        start, end, new = self.edit_of(text := page["text"])
        body = {"text": text[:start] + new + text[end:], "base_revision": page["revision"]}
        self.project.api.ok("PUT", f"/documents/{self.document['id']}", **body)

    def agent(self):
        if marks := MARKS.findall(self.project.page(self.document)["text"]):
            found, (mark, new) = self.random.choice(marks), self.words()
            edits = [{"find": found, "replace": found + new}]
            self.model.will(calls("edit_field", edits=edits), "See.")
            self.project.chat("Add to it", document_id=self.document["id"])
            self.project.api.ok("POST", f"/documents/{self.document['id']}/suggestions/accept")
            self.written.add(mark)

    def restart(self):
        editing._replica_of.cache_clear()
        tasks.sweep()


@pytest.mark.parametrize("seed", SEEDS)
def test_all_end_with_one_text_that_has_every_word_once(project, editor, model, monkeypatch, seed):
    monkeypatch.setattr(tasks, "KEPT_APART", timedelta())
    document = project.add_document("Doc", "The 😀 tide 潮水.")
    with ExitStack() as stack:
        typists = [stack.enter_context(Typist(each, document)) for each in (project, editor, editor)]
        round = Round(seed, project, document, [*typists, Typist(project, document)], model)
        steps = {
            round.type: 24,
            round.send: 10,
            round.catch_up: 4,
            round.put: 3,
            round.agent: 1,
            round.restart: 1,
        }
        for step in round.random.choices(list(steps), list(steps.values()), k=STEPS):
            step()
        for typist in round.typists:
            if typist.unsent:
                typist.send()
        text = project.page(document)["text"]
        for typist in typists:
            typist.hears(text)
    assert round.typists[-1].fetch() == Typist(project, document).text == text
    assert project.versions(document)[0]["text"] == text
    assert sorted(MARKS.findall(text)) == sorted(round.written - round.deleted)
