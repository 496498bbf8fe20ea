"""The three that are compared, each as a function that asks once and gives the pieces of the answer."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from tests.clients import until
from tests.cluster.services import free_port
from tests.processes import ROOT, Installation, Server

PEER = Path(__file__).parent / "peer"
STOCK = """from cocreate.projects.models import Project
from tests.bench.stock import stock
for pk, size in %r.items():
    project = Project.objects.get(pk=pk)
    stock(project, project.memberships.get().user, **size)"""


def _asker(address, body, piece, headers=None):
    async def ask(client, message):
        async with client.stream("POST", address, json=body(message), headers=headers) as response:
            response.raise_for_status()
            async for line in response.aiter_lines():
                if line.startswith(("data: {", "data: [{")) and (text := piece(json.loads(line[6:]))):
                    yield text

    return ask


def _messages(message):
    return {"messages": [{"role": "user", "content": message}]}


def floor(model_url):
    return _asker(
        f"{model_url}/chat/completions",
        lambda message: {**_messages(message), "max_tokens": 1000, "stream": True},
        lambda chunk: chunk["choices"][0]["delta"].get("content"),
        {"Authorization": "Bearer none"},
    )


def cocreate(project, **fields):
    return _asker(
        f"{project.api.site}/api/v1{project.path}/chat",
        lambda message: {"message": message, **fields},
        lambda event: event["type"] == "token" and event["text"],
        {"Authorization": project.api.headers["Authorization"]},
    )


def _model_variables(model_url):
    return {"OPENAI_BASE_URL": model_url, "OPENAI_API_KEY": "none", "NO_PROXY": "127.0.0.1"}


def bare_graph(model_url):
    """The peer's graph with no server around it."""
    os.environ |= _model_variables(model_url)
    from tests.bench.peer.graph import graph

    async def ask(client, message):
        async for chunk, _ in graph.astream(_messages(message), stream_mode="messages"):
            if chunk.text:
                yield chunk.text

    return ask


@contextmanager
def peer(model_url, folder, program):
    port, folder = free_port(), shutil.copytree(PEER, folder / "peer")
    command = [program, "dev", "--port", str(port), "--no-browser", "--no-reload"]
    quiet = {
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "LANGSMITH_TRACING": "false",
        "LANGGRAPH_NO_VERSION_CHECK": "true",
    }
    process = subprocess.Popen(
        # With its default of one job, streams would wait for each other.
        [*command, "--n-jobs-per-worker", "50"],
        cwd=folder,
        env=os.environ | quiet | _model_variables(model_url),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

    def answers():
        assert process.poll() is None, "The peer did not start."
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/ok", trust_env=False).is_success

    try:
        until(answers, 180)
        yield _asker(
            f"http://127.0.0.1:{port}/runs/stream",
            lambda message: {
                "assistant_id": "chat",
                "input": _messages(message),
                "stream_mode": "messages-tuple",
            },
            lambda event: isinstance(event, list) and event[0]["content"],
        )
    finally:
        os.killpg(process.pid, signal.SIGKILL)


class Studio(ExitStack):
    """A Cocreate with its default settings, but for the per-user limits, and its model."""

    def __init__(self, folder):
        super().__init__()
        model = Server([sys.executable, "-m", "tests.bench.paced_model"], os.environ, ROOT).ready()
        self.callback(model.kill)
        self.model_url = model.url
        self.installation = self.enter_context(Installation(folder))
        self.installation.env |= {
            "COCREATE_MODEL": "openai:scripted",
            "OPENAI_BASE_URL": model.url,
            "COCREATE_RATE_LIMITS": "off",
            # A hosted model's, which holds all of the usual project's memories and turns.
            "COCREATE_CONTEXT_WINDOW": "128000",
        }
        self.server = self.installation.serve()
        self.api = self.installation.api(self.server, timeout=120)

    def stop(self):
        self.server.interrupt()

    def serve(self, **variables):
        self.server = self.installation.serve(
            "--port", str(self.api.base_url.port), "--no-browser", **variables
        )

    def shell(self, code):
        result = self.installation.run("shell", "-v0", "-c", code)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def stocked(self, *sizes):
        projects = [self.api.project() for _ in sizes]
        self.shell(STOCK % {project.id: size for project, size in zip(projects, sizes, strict=True)})
        return projects
