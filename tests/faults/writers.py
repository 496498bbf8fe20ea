"""The load: writers who save, type in one shared document, chat, have a draft rewritten and upload, and note what was acknowledged."""

import json
import random
import re
import threading
import time
from dataclasses import dataclass, field
from itertools import count

import httpx
from websockets.exceptions import WebSocketException

from tests.clients import ProjectApi, events_of
from tests.coediting.typist import Typist
from tests.processes import ROOT

MODES = ["assistant", "strategist", "creative"]
PICTURE = (ROOT / "tests/files/samples/buoy.png").read_bytes()
STEPS_IN_A_PROJECT = 30
PATIENCE = 300


@dataclass
class Turn:
    mark: str
    mode: str
    message: str
    rewrites: bool
    # Empty if the writer never heard how it ended.
    status: str = ""
    shown: str = ""


@dataclass
class Ledger:
    """What the servers acknowledged in one project."""

    project_id: str
    notes: dict
    draft: dict
    saves: list = field(default_factory=list)
    turns: list = field(default_factory=list)
    images: list = field(default_factory=list)
    typed: list = field(default_factory=list)


class Unanswered(Exception):
    pass


def answered(response):
    if response.is_server_error:
        raise Unanswered(response.status_code)
    return response


class Writer(threading.Thread):
    def __init__(self, studio, number, seed):
        super().__init__(daemon=True)
        self.apis, self.number, self.random = studio.apis(), number, random.Random(f"{seed} {number}")
        self.studio, self.ledgers, self.steps, self.error = studio, [], 0, None
        self.stopping, self.typist = threading.Event(), Typist(*studio.shared)

    def run(self):
        try:
            for self.steps in count():
                if self.steps % STEPS_IN_A_PROJECT == 0:
                    self.ledgers.append(self.insist(self.new_project))
                step = self.random.choices([self.save, self.type, self.turn, self.upload], [5, 5, 5, 1])[0]
                step(self.ledgers[-1], f"m{self.number}x{self.steps}")
                rested = time.monotonic()
                while not self.stopping.wait(0.1) and time.monotonic() < rested + self.studio.pause:
                    pass
                if self.stopping.is_set():
                    return
        except BaseException as error:
            self.error = error

    def insist(self, attempt):
        """As the editor does: the same request again, to any server, until one answers."""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return attempt(self.random.choice(self.apis))
            except (Unanswered, httpx.HTTPError, WebSocketException, OSError):
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.3)

    def new_project(self, api):
        def create(path, **body):
            return answered(api.post(path, json=body)).raise_for_status().json()

        project_id = create("/projects", name="Book")["id"]
        documents = f"/projects/{project_id}/documents"
        return Ledger(
            project_id, *(create(documents, name=name, text="Start.") for name in ("Notes", "Draft"))
        )

    def save(self, ledger, mark, words=300):
        text = " ".join([mark, *(f"{self.random.getrandbits(32):x}" for _ in range(words))])
        body = {"text": text, "base_revision": ledger.notes["revision"], "save_id": f"editor:{self.steps}"}
        saved = self.insist(lambda api: answered(api.put(f"/documents/{ledger.notes['id']}", json=body)))
        ledger.notes = saved.raise_for_status().json()
        ledger.saves.append(text)

    def type(self, ledger, mark):
        """A few phrases in a row, between any two words of what this writer has seen so far."""
        typist = self.typist

        def on(api):
            typist.project = ProjectApi(api, typist.project.id)
            return typist

        def send(api):
            with on(api):
                answer = typist.offer()
                if answer["type"] == "error":
                    assert answer["status"] >= 500, answer
                    raise Unanswered

        if self.random.random() < 0.5:
            self.insist(lambda api: on(api).fetch())
        for phrase in (f"{mark}-{letter}潮😀 " for letter in "abc"):
            at = self.random.choice([0, *(space.end() for space in re.finditer(" ", typist.text))])
            typist.edit(at, at, phrase)
            self.insist(send)
            typist.unsent = []
            ledger.typed.append(phrase.strip())

    def upload(self, ledger, mark):
        path, files = f"/projects/{ledger.project_id}/images", {"file": ("buoy.png", PICTURE)}
        stored = self.insist(lambda api: answered(api.post(path, files=files)))
        ledger.images.append(stored.raise_for_status().json()["url"])

    def turn(self, ledger, mark):
        message = self.random.choice(["Always spell {} in capitals.", "What about {}?", "Redo it as {}."])
        turn = Turn(mark, self.random.choice(MODES), message.format(mark), message.startswith("Redo"))
        body = {"message": turn.message, "mode": turn.mode, "request_id": mark}
        if turn.rewrites:
            body |= {"next": "rewriteArtifact", "document_id": ledger.draft["id"]}
        way = self.random.choice([by_stream, by_socket])

        def attempt(api):
            for event in way(ProjectApi(api, ledger.project_id), body):
                if turn not in ledger.turns:
                    ledger.turns.append(turn)
                if event["type"] == "snapshot":
                    turn.shown = "".join(message["text"] for message in event["messages"])
                elif event["type"] == "token":
                    turn.shown += event["text"]
                elif event["type"] == "done":
                    turn.status = event["status"]
                    return
            # With the same request_id, the next attempt rejoins the run.
            raise Unanswered

        try:
            self.insist(attempt)
        except Busy:
            return


class Busy(Exception):
    pass


def refused(status, detail):
    assert status == 409 or status >= 500, detail
    return Busy() if status == 409 else Unanswered(status)


def by_stream(project, body):
    with project.api.stream("POST", f"{project.path}/chat", json=body) as response:
        if response.status_code != 200:
            raise refused(response.status_code, response.read())
        yield from events_of(response)


def by_socket(project, body):
    with project.socket(open_timeout=60) as socket:
        socket.send(json.dumps({"type": "chat", **body}))
        run_id = None
        while event := json.loads(socket.recv(90)):
            if event.get("request_id") == body["request_id"]:
                if event["type"] == "error":
                    raise refused(event["status"], event["message"])
                run_id = event["run_id"]
            if run_id and event.get("run_id") == run_id:
                yield event
