"""A server on loopback that says what a test has queued, in one provider's dialect."""

import base64
import json
import select
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-very-secret"
READ, WRITTEN = 31, 17
TOOL = "open_document"
SIGNATURE = base64.b64encode(b"signed by the model").decode()


def sse(data, event=""):
    return (f"event: {event}\n" if event else "") + f"data: {json.dumps(data)}\n\n"


def schemas_in(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from schemas_in(inner)


def halves(arguments):
    text = json.dumps(arguments)
    return text[:5], text[5:]


@dataclass
class Says:
    text: tuple = ()
    thought: tuple = ()
    # The arguments of each call of the tool `open_document`.
    calls: tuple = ()
    # stop, length, filter, error (in the stream), cut (the stream just ends) or hang.
    finish: str = "stop"


@dataclass
class Refuses:
    status: int
    body: object
    retry_after: str = ""


class Server(ThreadingHTTPServer):
    def __init__(self, dialect):
        super().__init__(("127.0.0.1", 0), Handler)
        self.dialect = dialect
        self.replies, self.requests, self.complaints, self.detoured = deque(), [], [], []
        self.hung_up = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}{dialect.root}"
        threading.Thread(target=self.serve_forever, args=[0.002], daemon=True).start()

    def will(self, *replies):
        """A string names one of the dialect's errors."""
        self.replies.extend(Refuses(*self.dialect.errors[r]) if isinstance(r, str) else r for r in replies)

    def answer(self, path, headers, request):
        if refusal := getattr(self.dialect, "detours", {}).get(path):
            self.detoured.append(path)
            return Refuses(*refusal)
        self.requests.append(request)
        try:
            assert path == self.dialect.path, path
            assert headers.get(self.dialect.key_header, "").removeprefix("Bearer ") == KEY
            return self.dialect.check(request) or self.replies.popleft()
        except (AssertionError, LookupError) as error:
            self.complaints.append((error, request))
            return Refuses(400, {"error": {"message": repr(error)}})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.answer(self.path, self.headers, request)
        if isinstance(reply, Refuses):
            self.start(reply.status, "application/json", reply.retry_after)
            self.wfile.write(json.dumps(reply.body).encode())
            return
        self.start(200, self.server.dialect.content_type)
        for line in self.server.dialect.start(reply, request):
            self.wfile.write(line.encode())
        if reply.finish == "hang":
            if select.select([self.connection], [], [], 10)[0]:
                self.server.hung_up.set()
        elif reply.finish != "cut":
            self.wfile.write("".join(self.server.dialect.end(reply, request)).encode())

    def start(self, status, content_type, retry_after=""):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.end_headers()

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *args):
        pass
