"""A web site and both search engines on loopback, and a network that leads nowhere else."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from agents.research.models import SearchSettings


def allow_loopback():
    SearchSettings.change(allowed="127.0.0.1")


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    type: str = "text/html"
    headers: dict = field(default_factory=dict)
    # Seconds before each byte of the body.
    drip: float = 0
    # Whether the body repeats for as long as the client reads.
    endless: bool = False


def as_json(value, status=200):
    return Reply(json.dumps(value), status, "application/json")


def redirect(to, **options):
    return Reply(status=302, headers={"Location": to}, **options)


class Web(ThreadingHTTPServer):
    """`pages` maps a path to HTML or a Reply, and may override "/search", which otherwise serves `results`.

    Each of `requests` has a method, path, query, headers (in lower case) and json.
    """

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.pages, self.results, self.requests = {}, [], []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def reply_to(self, request):
        if request["path"] in self.pages:
            page = self.pages[request["path"]]
            return page if isinstance(page, Reply) else Reply(page)
        if request["path"] != "/search":
            return Reply("Not found", 404)
        return self.exa(request) if request["method"] == "POST" else self.searxng(request)

    def exa(self, request):
        if not request["headers"].get("x-api-key"):
            return as_json({"requestId": "1", "error": "Invalid API key", "tag": "INVALID_API_KEY"}, 401)
        with_text = request["json"].get("contents", {}).get("text")
        results = [
            {"id": result["url"], "author": None, **result, "text": result["text"] if with_text else None}
            for result in self.results[: request["json"].get("numResults", 10)]
        ]
        return as_json({"requestId": "1", "results": results, "costDollars": {"total": 0.005}})

    def searxng(self, request):
        if request["query"].get("format") != "json":
            return Reply("<html><body>Results</body></html>")
        results = [{"engine": "wikipedia", "publishedDate": None, **result} for result in self.results]
        for result in results:
            result["content"] = result.pop("text")
        return as_json({"query": request["query"]["q"], "results": results, "unresponsive_engines": []})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        target, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = {
            "method": self.command,
            "path": target.path,
            "query": dict(parse_qsl(target.query)),
            "headers": {name.lower(): value for name, value in self.headers.items()},
            "json": json.loads(sent or "null"),
        }
        self.server.requests.append(request)
        with suppress(OSError):
            self.send(self.server.reply_to(request))

    do_POST = do_GET

    def send(self, reply):
        self.send_response(reply.status)
        for name, value in {"Content-Type": reply.type, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        for part in [bytes([byte]) for byte in body] if reply.drip else [body]:
            self.server.closing.wait(reply.drip)
            self.wfile.write(part)
        while reply.endless and not self.server.closing.is_set():
            self.wfile.write(body)

    def log_message(self, *args):
        pass


class Network:
    """Resolves only `names`, and lands every connection on `web`, so that even a broken guard reaches nothing else.

    `dialled` lists the addresses that were asked for. Those in `dead` refuse.
    """

    def __init__(self, web, monkeypatch):
        self.web, self.names, self.dead, self.dialled = web, {}, set(), []
        connect, resolve = socket.socket.connect, socket.getaddrinfo

        def dial(sock, address):
            self.dialled.append(address[0])
            if address[0] in self.dead or sock.family != socket.AF_INET:
                raise ConnectionRefusedError
            connect(sock, self.web.server_address)

        def look_up(host, port, *args, **options):
            name = host.decode() if isinstance(host, bytes) else host
            return [
                answer
                for address in self.names.get(name, [name])
                for answer in resolve(address, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
            ]

        monkeypatch.setattr(socket.socket, "connect", dial)
        monkeypatch.setattr(socket, "getaddrinfo", look_up)
        # Any variable here keeps urllib from asking the system for its proxies.
        monkeypatch.setenv("no_proxy", "unused.test")
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.delenv(name, raising=False)
            monkeypatch.delenv(name.upper(), raising=False)
