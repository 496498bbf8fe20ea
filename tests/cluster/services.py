"""A real PostgreSQL and a real Redis on loopback, with their data in a folder of their own."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil

from tests.clients import missing, until

# PostgreSQL refuses to run as root.
AS_POSTGRES = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    """Debian keeps the servers' programs off a user's PATH."""
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    return shutil.which(name, path=os.pathsep.join(folders)) or missing(name)


class Service:
    options = {}
    crash_signal = signal.SIGKILL

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None

    def start(self):
        with tempfile.TemporaryFile() as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdout=log, stderr=log, **self.options
            )
            until(lambda: not self.is_running or self.answers(), 90)
            log.seek(0)
            assert self.is_running, log.read().decode()

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @property
    def is_running(self):
        return self.process.poll() is None

    def kill(self):
        if self.is_running:
            family = psutil.Process(self.process.pid).children()
            self.process.send_signal(self.crash_signal)
            self.process.wait()
            psutil.wait_procs(family, 10)


class Redis(Service):
    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


class Postgres(Service):
    options = AS_POSTGRES
    # Its immediate shutdown: no checkpoint, so the next start recovers from the log.
    crash_signal = signal.SIGQUIT

    def __init__(self, folder, durable):
        super().__init__(folder)
        self.durable, self.password = durable, secrets.token_hex(8)
        (folder / "password").write_text(self.password)
        if AS_POSTGRES:
            shutil.chown(folder, **AS_POSTGRES)
        initdb = [program("initdb"), "data", "--username=cocreate", "--pwfile=password", "--auth=password"]
        initdb += ["--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run(initdb, cwd=folder, check=True, capture_output=True, **self.options)

    def command(self):
        listen = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [program("postgres"), "-D", "data", *listen, "-c", f"fsync={self.durable}"]

    def url(self, name):
        return f"postgresql://cocreate:{self.password}@127.0.0.1:{self.port}/{name}"

    def answers(self):
        return subprocess.run([program("pg_isready"), "-q", "-d", self.url("postgres")]).returncode == 0

    def create(self, name):
        subprocess.run([program("createdb"), "--maintenance-db", self.url("postgres"), name], check=True)


class Services:
    def __init__(self, parent=None, durable=False):
        # Not pytest's folder, which the user "postgres" cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="cocreate-services-", dir=parent))
        self.redis, self.postgres = Redis(self.folder), Postgres(self.folder, durable)
        self.redis.start()
        self.postgres.start()
        self.studios = 0

    def environment(self, name="postgres"):
        return {
            "DATABASE_URL": self.postgres.url(name),
            "REDIS_URL": f"redis://127.0.0.1:{self.redis.port}/{self.studios}",
            "COCREATE_SECRET_KEY": f"a key for tests, and nothing else; it has the usual length {self.studios}",
        }

    def new_studio(self):
        """The environment of a cluster whose database is empty."""
        self.studios += 1
        self.postgres.create(name := f"studio{self.studios}")
        return self.environment(name)

    def close(self):
        self.redis.kill()
        self.postgres.kill()
        shutil.rmtree(self.folder)
