"""Open Canvas's client, as `js/` models it on the official JS SDK, and what the server has to match it."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from tests.clients import ProjectApi, missing, until

FOLDER = Path(__file__).parent / "js"


@contextmanager
def node_process():
    if not (program := shutil.which("node")):
        missing("Node")
    if not (FOLDER / "node_modules").is_dir():
        missing("The JS SDK (make js-sdk)")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([program, FOLDER / "main.js"], **pipes) as process:
        yield process
        process.kill()


def text_in(entry):
    return entry["code" if entry["type"] == "code" else "fullMarkdown"]


def current(artifact):
    """Without its index."""
    return {**artifact["contents"][artifact["currentIndex"] - 1], "index": None}


class Tab:
    def __init__(self, process, api, **options):
        self.process, self.api = process, api
        self.do("open", **options)

    def do(self, method, **fields):
        print(json.dumps([method, fields]), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        assert "failure" not in answer, answer["failure"]
        self.screen = answer["screen"]
        return answer["result"]

    def run(self, say=None, **keys):
        self.do("run", **keys, **({"say": say} if say else {}))

    @property
    def texts(self):
        return [text_in(each) for each in self.screen["artifact"]["contents"]]

    @property
    def said(self):
        return [each["content"] for each in self.screen["messages"]]

    @cached_property
    def place(self):
        """Known from the first run on."""
        return self.do("stored")["metadata"]

    @property
    def project(self):
        return ProjectApi(self.api, self.place["project_id"])

    @property
    def document(self):
        return self.project.documents()[current(self.screen["artifact"])["title"]]

    def versions(self, document=None):
        """The studio's, oldest first."""
        return [each["text"] for each in reversed(self.project.versions(document or self.document))]

    def assert_stored(self, *, every_version=True, error=""):
        """The screen equals the thread's values and the studio's records, and saving it changes nothing."""
        errors, artifact = self.screen["errors"], self.screen["artifact"]
        assert [error in each for each in errors] == [True] * bool(error), errors
        values = until(lambda: (thread := self.do("stored"))["status"] != "busy" and thread["values"])
        self._assert_messages(values["messages"])
        if not artifact:
            assert values["artifact"] is None
            return
        entry, document = current(artifact), self.document
        assert entry == current(values["artifact"])
        assert (document["text"], document["kind"] == "code") == (text_in(entry), entry["type"] == "code")
        assert entry.get("language") in (None, document["language"])
        if every_version:
            assert (artifact, self.texts) == (values["artifact"], self.versions(document))
        self.do("save")
        assert self.do("stored")["values"] == values

    def _assert_messages(self, stored):
        messages = self.screen["messages"]
        assert len(messages) == len(stored), (messages, stored)
        assert messages == [
            {name: kept[name] for name in drawn} for drawn, kept in zip(messages, stored, strict=True)
        ]
        rows = [each for each in self.project.messages(self.place["mode"]) if each[1]]
        assert [text for role, text in rows if role == "assistant"] == [
            each["content"] for each in messages if "id" in each
        ]
        # The studio also shows a button's label as the writer's message.
        assert {("user", each["content"]) for each in messages if each["type"] == "human"} <= set(rows)
