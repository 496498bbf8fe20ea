"""Starts `manage.py` by forking a process that has imported the slow libraries, and nothing of Cocreate.

A server then starts in a third of the time. It is still a process of its own, with its own environment,
signals and exit.
"""

import gc
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# None of them may read Django's settings or install Twisted's reactor while it is imported.
LIBRARIES = [
    "celery.app.base",
    "celery.worker",
    "django.core.management",
    "django.db.migrations.executor",
    "django.forms",
    "django.template",
    "langchain_openai",
    "langgraph.graph",
    "langsmith.client",
    "markdown_it",
    "openai.resources.chat",
    "psycopg",
    "pydantic_settings",
    "redis",
    "twisted.web.http",
]


class Fork:
    """As much of `subprocess.Popen` as the tests use. `stdout` and `stderr` are file descriptors."""

    def __init__(self, arguments, env, folder, stdout, stderr):
        self.arguments, self.returncode = [*map(str, arguments)], None
        ours, theirs = socket.socketpair()
        with ours, theirs:
            socket.send_fds(_parent()[0], [b"."], [theirs.fileno(), stdout, stderr])
            ours.sendall(json.dumps([self.arguments, env, str(folder)]).encode() + b"\n")
            self.reports = ours.makefile("rb", buffering=0)
        self.pid = int(self.reports.readline())

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self.reports], [], [], timeout)[0]:
            with self.reports:
                self.returncode = int(self.reports.readline())
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.arguments, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def start(arguments, env, folder):
    """Its `stdout` has what it prints, errors included."""
    reading, writing = os.pipe()
    process = Fork(arguments, env, folder, writing, writing)
    os.close(writing)
    process.stdout = os.fdopen(reading)
    return process


def run(arguments, env, folder, timeout):
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        process = Fork(arguments, env, folder, stdout.fileno(), stderr.fileno())
        try:
            process.wait(timeout)
        finally:
            process.kill()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout.read(), stderr.read())


@cache
def _parent():
    """The socket to the process that forks, and that process. It ends when this one does."""
    ours, theirs = socket.socketpair()
    env = {name: value for name, value in os.environ.items() if not name.startswith("DJANGO")}
    with theirs:
        # Its children keep the objects `sys.stdout` and `sys.stderr`, which must not take themselves for files.
        pipes = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return ours, subprocess.Popen([sys.executable, "-m", __name__], env=env, cwd=ROOT, **pipes)


def _fork_on_request():
    """Returns only in a new process, with the file descriptors that were sent for it."""
    signal.signal(signal.SIGCHLD, lambda *_: os.waitpid(-1, os.WNOHANG))
    with socket.socket(fileno=os.dup(0)) as requests:
        while descriptors := socket.recv_fds(requests, 1, 3)[1]:
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return descriptors
            for each in descriptors:
                os.close(each)
    os._exit(0)


def _become_command(channel, stdout, stderr):
    with socket.socket(fileno=channel) as test, test.makefile() as request:
        arguments, env, folder = json.loads(request.readline())
        # Only a parent learns how a process ended, so one stays behind to tell the test.
        if pid := os.fork():
            os.close(stdout)
            os.close(stderr)
            test.sendall(b"%d\n" % pid)
            test.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            os._exit(0)
    for source, target in [(os.open(os.devnull, os.O_RDONLY), 0), (stdout, 1), (stderr, 2)]:
        os.dup2(source, target)
        os.close(source)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = arguments
    gc.enable()
    runpy.run_path(str(ROOT / "manage.py"), run_name="__main__")


if __name__ == "__main__":
    gc.disable()
    for library in LIBRARIES:
        import_module(library)
    gc.freeze()
    _become_command(*_fork_on_request())
