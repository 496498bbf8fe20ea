"""Open Canvas's client, as `js/` models it on the official JS SDK, and what the server has to match it."""

import json
import shutil
import subprocess
from contextlib import contextmanager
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

    @property
    def project(self):
        return ProjectApi(self.api, self.do("stored")["metadata"]["project_id"])

    @property
    def document(self):
        return self.project.documents()[current(self.screen["artifact"])["title"]]

    def versions(self):
        """The studio's, oldest first."""
        return [each["text"] for each in reversed(self.project.versions(self.document))]

    def assert_stored(self, *, every_version=True, error=""):
        """The screen equals the thread's values and the studio's records, and saving it changes nothing."""
        assert [error in each for each in self.screen["errors"]] == [True] * bool(error), self.screen["errors"]
        until(lambda: self.do("stored")["status"] != "busy")
        values = self.do("stored")["values"]
        self._assert_messages(values["messages"])
        if not (artifact := self.screen["artifact"]):
            assert values["artifact"] is None
            return
        entry, document, versions = current(artifact), self.document, self.versions()
        assert entry == current(values["artifact"])
        assert (document["text"], document["kind"] == "code") == (text_in(entry), entry["type"] == "code")
        assert entry.get("language") in (None, document["language"])
        if every_version:
            assert (artifact, self.texts) == (values["artifact"], versions)
        self.do("save")
        assert (self.do("stored")["values"], self.versions()) == (values, versions)

    def _assert_messages(self, stored):
        assert len(self.screen["messages"]) == len(stored), (self.screen["messages"], stored)
        for drawn, kept in zip(self.screen["messages"], stored, strict=True):
            assert drawn == {name: kept[name] for name in drawn}
        project = self.project
        rows = self.api.items(f"{project.path}/messages?mode={self.do('stored')['metadata']['mode']}")
        # The studio also shows a button's label as a message.
        in_studio = iter(each["content"] for each in rows)
        assert all(text in in_studio for text in self.said if text)
        replies = [each["content"] for each in rows if each["role"] == "assistant" and each["content"]]
        assert replies == [each["content"] for each in self.screen["messages"] if "id" in each]
