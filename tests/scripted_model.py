"""An OpenAI-compatible server on loopback that says what a test has queued.

It is as strict as the strictest real servers, so every test also checks that its requests are well formed.
"""

import json
import re
import select
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, pairwise

call_ids = count()


class Hold:
    """A place in a reply where the model falls silent until the test lets it go on."""

    def __init__(self):
        self.reached, self.released, self.aborted = threading.Event(), threading.Event(), threading.Event()

    def wait(self):
        assert self.reached.wait(30), "the model never got this far"

    def release(self):
        self.released.set()


@dataclass
class Reply:
    # Text, a raw delta, bytes for the wire, or a Hold.
    pieces: list = field(default_factory=list)
    finish: str | None = "stop"
    status: int = 200
    error: dict | None = None


def says(*pieces, finish="stop"):
    return Reply(list(pieces), finish)


def calls(tool, /, *more, **arguments):
    """A tool call, streamed in two pieces. `more` are further calls of the same reply."""
    text = json.dumps(arguments)
    pieces = [
        {
            "tool_calls": [
                {
                    "index": 0,
                    "id": f"call_{next(call_ids)}",
                    "function": {"name": tool, "arguments": text[:5]},
                }
            ]
        },
        {"tool_calls": [{"index": 0, "function": {"arguments": text[5:]}}]},
    ]
    for index, other in enumerate(more, 1):
        pieces += [{"tool_calls": [{**piece["tool_calls"][0], "index": index}]} for piece in other.pieces]
    return Reply(pieces, "tool_calls")


def fails(status, message="Something broke.", code=None):
    return Reply(status=status, error={"message": message, "code": code})


def answers(**fields):
    return says(json.dumps(fields, ensure_ascii=False))


def change(op, text="", old="", *, quote="$MESSAGE", **more):
    """One of reflection's changes. By default it quotes the whole message. `old` is the text of its target."""
    return {"op": op, "target": f"$NUMBER of {old}$" if old else 0, "text": text, "quote": quote, **more}


def changes(*each, **more):
    return answers(changes=each, **more)


def notes(*memories):
    """Reflection adds these."""
    return changes(*(change("add", text) for text in memories))


def replaces(old, new):
    return changes(change("replace", new, old))


def filled(piece, request):
    """With the message that `change` quotes, and the number under which its target was shown."""
    if not isinstance(piece, str) or "$" not in piece:
        return piece
    asked = request["messages"][-1]["content"]

    def number(found):
        text = re.escape(json.loads(f'"{found[1]}"'))
        shown = re.search(rf"(?m)^(\d+)\. {text}( \[.*)?$", asked)
        return shown[1] if shown else "0"

    message = asked.partition("<newest_message>\n")[2].partition("\n</newest_message>")[0]
    piece = re.sub(r'"\$NUMBER of (.*?)\$"', number, piece)
    return piece.replace('"$MESSAGE"', json.dumps(message[:200], ensure_ascii=False))


def nothing(request):
    """To any of memory's questions, plain or guided: nothing to keep, to merge or to mend."""
    first = request["messages"][-1]["content"].partition("\n- ")[2].partition("\n")[0]
    lists = "changes notes findings breaches needed steps passages rules secrets habits"
    guided = {"kind": "chat", "relation": "separate", "note": "right", "closest": first}
    return answers(new_task=False, **guided, **dict.fromkeys(lists.split(), ()))


def text_of(request):
    contents = (message.get("content") or "" for message in request["messages"])
    return "\n".join(each if isinstance(each, str) else each[0]["text"] for each in contents)


def malformed(request):
    messages = request["messages"]
    roles = [message["role"] for message in messages]
    if "system" in roles[1:]:
        return "a system message that is not first"
    if roles[-1] == "assistant" or roles[roles[0] == "system"] != "user":
        return "the conversation starts or ends with the wrong role"
    if any(a == b != "tool" or (a, b) == ("tool", "user") for a, b in pairwise(roles)):
        return f"roles do not alternate: {roles}"
    asked = [call["id"] for message in messages for call in message.get("tool_calls", [])]
    if asked != [message["tool_call_id"] for message in messages if message["role"] == "tool"]:
        return "tool calls and results do not match"
    if not request.get("max_tokens"):
        return "no output cap"
    return None


@dataclass
class Errand:
    """A kind of call that gets `usual` unless the test has queued something else."""

    usual: str
    replies: deque = field(default_factory=deque)
    requests: list = field(default_factory=list)


class ScriptedModel:
    def __init__(self):
        self.replies, self.reflections = deque(), deque()
        self.requests, self.background_requests, self.complaints = [], [], []
        self.titles, self.summaries = Errand("A title"), Errand("The minutes.")
        # Asked only about a draft that shows a sign of having gone wrong.
        self.verdicts = Errand('{"verdict": "fine"}')
        self.screenings, self.searches = Errand('{"secrets": []}'), Errand('{"passages": []}')
        # Story notes are read only where a test has given this a function of the request.
        self.story = Errand(None)
        self.closing = threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.model = self
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def will(self, *replies):
        """Queue answers for the agent. A string is said; a function gets the request and gives a reply."""
        self.replies.extend(replies)

    def will_reflect(self, *replies):
        """Queue answers for background calls. With none queued, nothing is worth keeping."""
        self.reflections.extend(replies)

    def answer(self, request):
        opening = request["messages"][0]["content"]
        if opening.startswith(("You name conversations", "You take the minutes")):
            errand = self.titles if opening.startswith("You name") else self.summaries
            requests, queue, usual = errand.requests, errand.replies, errand.usual
        elif opening.startswith("You check a draft before it replaces"):
            requests, queue, usual = self.verdicts.requests, self.verdicts.replies, self.verdicts.usual
        elif "notes that the writer is about to add" in opening:
            requests, queue, usual = self.screenings.requests, self.screenings.replies, self.screenings.usual
        elif "Some of its memories have changed" in opening:
            requests, queue, usual = self.searches.requests, self.searches.replies, self.searches.usual
        elif opening.startswith("You keep the story notes"):
            requests, queue, usual = self.story.requests, self.story.replies, self.story.usual
        elif opening.startswith(("You keep the notebook", "你负责")):
            requests, queue, usual = self.background_requests, self.reflections, nothing
        else:
            requests, queue, usual = self.requests, self.replies, None
        requests.append(request)
        if problem := malformed(request) or (None if queue or usual else "an unexpected request"):
            self.complaints.append(problem)
            return fails(400, problem)
        reply = queue.popleft() if queue else usual
        reply = reply(request) if callable(reply) else reply
        return says(reply) if isinstance(reply, str) else reply

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request["key"] = self.headers["Authorization"].removeprefix("Bearer ")
        reply = (
            self.server.model.answer(request)
            if self.path == "/v1/chat/completions"
            else fails(404, "Not found")
        )
        self.send_response(reply.status)
        self.send_header("Content-Type", "application/json" if reply.error else "text/event-stream")
        self.end_headers()
        if reply.error:
            self.wfile.write(json.dumps({"error": reply.error}).encode())
            return
        self.chunk({"role": "assistant"})
        for piece in reply.pieces:
            if isinstance(piece, bytes):
                self.wfile.write(piece)
            elif not isinstance(piece, Hold):
                self.chunk({"content": filled(piece, request)} if isinstance(piece, str) else piece)
            elif not self.hold(piece):
                return
        if reply.finish:
            self.chunk({}, reply.finish)
            self.wfile.write(b"data: [DONE]\n\n")

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def hold(self, hold):
        hold.reached.set()
        while not hold.released.wait(0.01):
            if self.server.model.closing.is_set() or select.select([self.connection], [], [], 0)[0]:
                hold.aborted.set()
                return False
        return True

    def chunk(self, delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        body = {"id": "c", "object": "chat.completion.chunk", "model": "scripted", "choices": [choice]}
        self.wfile.write(f"data: {json.dumps(body)}\n\n".encode())

    def log_message(self, *args):
        pass
