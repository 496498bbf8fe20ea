"""The `cocreate` command in a process of its own."""

import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
from platformdirs import user_data_path

from tests import forking
from tests.clients import Api

ROOT = Path(__file__).resolve().parent.parent
# The built-in model is kept where the studio keeps it, so that it is downloaded once.
MODELS = Path(os.environ.get("LIVE_MODELS_DIR") or user_data_path("cocreate", appauthor=False) / "models")


def one_line(result):
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), result.stderr
    return result.stderr


class Installation:
    # Quicker, for tests that are not about the start itself. It holds for `manage.py` only.
    forks = False

    def __init__(self, folder, command=(sys.executable, str(ROOT / "manage.py"))):
        self.folder, self.command, self.servers = folder, list(command), []
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith(("DJANGO", "PYTHONPATH"))
        }
        self.env["COCREATE_DATA_DIR"] = str(folder / "data")

    def use(self, model):
        self.env |= {"COCREATE_MODEL": "openai:scripted", "OPENAI_BASE_URL": model.url}
        self.env["COCREATE_CONTEXT_WINDOW"] = "8192"

    def run(self, *arguments, **env):
        if self.forks:
            return forking.run(arguments, self.env | env, self.folder, timeout=180)
        options = {
            "env": self.env | env,
            "cwd": self.folder,
            "capture_output": True,
            "text": True,
            "timeout": 180,
        }
        return subprocess.run([*self.command, *arguments], **options)

    def serve(self, *arguments, **env):
        arguments = arguments or ("--port", "0", "--no-browser")
        return self.start(*arguments, **env).ready()

    def start(self, *arguments, **env):
        """A server or a worker, which is not ready yet."""
        command, start = (arguments, forking.start) if self.forks else ([*self.command, *arguments], spawn)
        self.servers.append(Server(command, self.env | env, self.folder, start))
        return self.servers[-1]

    def api(self, server, timeout=30):
        return Api(server.url, self.run("token", "ada", "--create").stdout.strip(), timeout)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for server in self.servers:
            server.kill()


def spawn(command, env, folder):
    return subprocess.Popen(
        command, env=env, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


class Server:
    def __init__(self, command, env, folder, start=spawn):
        self.process = start(command, env, folder)
        self.output, self.log = "", []
        # A full pipe would freeze the process.
        self.reader = threading.Thread(target=lambda: self.log.extend(self.process.stdout), daemon=True)

    def ready(self):
        for line in self.process.stdout:
            self.output += line
            if found := re.search(r"is running (at (http://\S+)/)?", line):
                self.url = found[2]
                self.reader.start()
                return self
        raise AssertionError(f"The server did not start:\n{self.output}")

    def interrupt(self, stop_signal=signal.SIGINT):
        """Ctrl-C. Gives what the server printed since it was ready."""
        self.process.send_signal(stop_signal)
        self.process.wait(30)
        self.reader.join(30)
        return "".join(self.log)

    def calls(self, port):
        """Whether it has a connection to this port."""
        return any(
            each.raddr and each.raddr.port == port
            for each in psutil.Process(self.process.pid).net_connections()
        )

    def kill(self):
        self.process.kill()
        self.process.wait()
