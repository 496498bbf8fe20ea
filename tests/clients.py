"""The product as a program sees it: through its REST API and its socket."""

import json
import os
import time
from contextlib import contextmanager

import httpx
import pytest
from websockets.sync.client import connect


def until(check, seconds=30):
    """The first true result of `check`."""
    deadline, pause = time.monotonic() + seconds, 0.015
    while True:
        began = time.monotonic()
        if result := check():
            return result
        assert began < deadline, "it never happened"
        # Checking takes the processor from what is waited for.
        pause = min(max(1.3 * pause, 2 * (time.monotonic() - began)), 0.2)
        time.sleep(pause)


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


class Api(httpx.Client):
    def __init__(self, site, token, timeout=30):
        headers = {"Authorization": f"Bearer {token}"}
        super().__init__(
            base_url=f"{site}/api/v1", headers=headers, timeout=timeout, trust_env=False, verify=False
        )
        self.site = site

    def ok(self, method, path, **body):
        response = self.request(method, path, json=body if method != "GET" else None)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def items(self, path):
        return self.ok("GET", path)["items"]

    def refusal(self, method, path, **body):
        response = self.request(method, path, json=body)
        assert response.is_client_error, response.text
        return response.json()["detail"]

    def project(self, name="Newsletter", **fields):
        return ProjectApi(self, self.ok("POST", "/projects", name=name, **fields)["id"])


class ProjectApi:
    def __init__(self, api, id):
        self.api, self.id, self.path = api, id, f"/projects/{id}"

    def add_document(self, name, text="", **fields):
        return self.api.ok("POST", f"{self.path}/documents", name=name, text=text, **fields)

    def texts(self):
        return {document["name"]: document["text"] for document in self.api.items(f"{self.path}/documents")}

    def documents(self):
        return {document["name"]: document for document in self.api.items(f"{self.path}/documents")}

    def phases(self):
        return {phase["name"]: phase["id"] for phase in self.api.items(f"{self.path}/phases")}

    def attach(self, name, data, **query):
        response = self.api.post(f"{self.path}/attachments", files={"file": (name, data)}, params=query)
        assert response.is_success, response.text
        return response.json()

    def conversation(self, mode="assistant"):
        return next(
            each for each in self.api.items(f"{self.path}/conversations?mode={mode}") if each["current"]
        )

    def cards(self, message="", **fields):
        """The tool events of a turn that succeeds."""
        events = self.events(message, **fields)
        assert events[-1]["status"] == "success", events
        return [event for event in events if event["type"] == "tool"]

    def page(self, document):
        return self.api.ok("GET", f"/documents/{document['id']}")

    def save(self, document, text, **fields):
        return self.api.ok(
            "PUT",
            f"/documents/{document['id']}",
            text=text,
            base_revision=self.page(document)["revision"],
            **fields,
        )

    def versions(self, document):
        return self.api.items(f"/documents/{document['id']}/versions")

    def chat(self, message="", **fields):
        return self.api.ok("POST", f"{self.path}/chat", message=message, stream=False, **fields)

    @contextmanager
    def stream(self, message="", **fields):
        with self.api.stream("POST", f"{self.path}/chat", json={"message": message, **fields}) as response:
            assert response.status_code == 200, response.read()
            yield events_of(response)

    def events(self, message="", **fields):
        with self.stream(message, **fields) as events:
            return list(events)

    def messages(self, mode="assistant"):
        return [
            (each["role"], each["content"]) for each in self.api.items(f"{self.path}/messages?mode={mode}")
        ]

    def remember(self, content):
        return self.api.ok("POST", f"{self.path}/memories", content=content)

    def memory_items(self, seconds=30):
        """Once reflection has caught up."""
        until(lambda: not self.api.ok("GET", f"{self.path}/memories")["pending"], seconds)
        return self.api.items(f"{self.path}/memories")

    def memories(self, seconds=30):
        return [memory["content"] for memory in self.memory_items(seconds)]

    def settle(self):
        """Waits for all of memory's jobs."""
        jobs = f"{self.path}/memory-jobs"
        until(lambda: not {job["status"] for job in self.api.items(jobs)} & {"queued", "running"})

    def suggestions(self, document):
        self.settle()
        return [(each["old"], each["new"]) for each in self.page(document)["suggestions"]]

    def socket(self, headers=None, **options):
        headers = {"Authorization": self.api.headers["Authorization"]} if headers is None else headers
        address = f"{self.api.site.replace('http', 'ws')}/ws{self.path}"
        return connect(address, additional_headers=headers, proxy=None, **options)


def events_of(response):
    return (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))


def received(socket):
    while True:
        yield json.loads(socket.recv(30))


def read_to(events, kind):
    """The events up to and including the first of a type."""
    read = []
    for event in events:
        read.append(event)
        if event["type"] == kind:
            return read
    raise AssertionError(f"no {kind} among {read}")


def joined(events, kind="token"):
    return "".join(event["text"] for event in events if event["type"] == kind)


def rebuilt(events):
    """The reply that a client shows after these events."""
    text = ""
    for event in events:
        if event["type"] == "snapshot":
            text = "".join(message["text"] for message in event["messages"])
        elif event["type"] == "token":
            text += event["text"]
    return text
