"""An editor without a browser: it types into a Yjs text and speaks the live socket."""

import json
import secrets
from base64 import b64decode, b64encode
from contextlib import ExitStack

from pycrdt import Doc, Text, merge_updates
from websockets.sync.client import connect


def live_socket(project, headers=None, **options):
    headers = {"Authorization": project.api.headers["Authorization"]} if headers is None else headers
    address = f"{project.api.site.replace('http', 'ws')}/ws{project.path}/live"
    return connect(address, additional_headers=headers, proxy=None, max_queue=None, **options)


class Typist(ExitStack):
    def __init__(self, project, document):
        super().__init__()
        self.project, self.path = project, f"/documents/{document['id']}/live"
        self.document_id, self.socket, self.unsent, self.events = document["id"], None, [], []
        self.doc = Doc(client_id=secrets.randbits(32))
        self.shared = self.doc.get("text", type=Text)
        self.epoch = self.revision = None
        self.fetch()

    def __enter__(self):
        self.socket = self.enter_context(live_socket(self.project, open_timeout=60))
        return self

    @property
    def text(self):
        return str(self.shared)

    def fetch(self):
        state = self.project.api.get(self.path).raise_for_status().json()
        assert self.epoch in (None, state["epoch"])
        self.epoch, self.revision = state["epoch"], state["revision"]
        self.doc.apply_update(b64decode(state["state"]))
        return self.text

    def edit(self, start, end, new=""):
        """In code points. It is not sent yet."""
        text = self.text
        first, last = len(text[:start].encode()), len(text[:end].encode())
        subscription = self.doc.observe(lambda event: self.unsent.append(event.update))
        with self.doc.transaction():
            if first < last:
                del self.shared[first:last]
            if new:
                self.shared.insert(first, new)
        self.doc.unobserve(subscription)

    def body(self, update=None, **fields):
        update = merge_updates(*self.unsent) if update is None else update
        return {"epoch": self.epoch, "update": b64encode(update).decode(), **fields}

    def post(self, update=None, **fields):
        message = {"type": "update", "document_id": self.document_id, **self.body(update, **fields)}
        self.socket.send(json.dumps(message))

    def offer(self, update=None, **fields):
        """Gives the socket's answer, whichever it is."""
        self.post(update, **fields)
        while (event := self.hear())["type"] not in ("stored", "error"):
            pass
        return event

    def send(self):
        answer = self.offer() if self.socket else self.project.api.ok("POST", self.path, **self.body())
        assert "revision" in answer, answer
        self.unsent = []
        return answer

    def type(self, at, new):
        self.edit(at, at, new)
        return self.send()

    def hear(self):
        self.events.append(event := json.loads(self.socket.recv(60)))
        if event["type"] == "update" and event["document_id"] == self.document_id and event["update"]:
            self.doc.apply_update(b64decode(event["update"]))
        return event

    def hears(self, text):
        """From the socket alone."""
        while self.text != text:
            self.hear()
