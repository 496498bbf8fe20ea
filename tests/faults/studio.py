"""A running studio, on one machine or as a cluster, whose data is on a small disk of its own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.clients import Api, missing
from tests.cluster.services import Services, free_port
from tests.faults.model import FaultyModel
from tests.processes import Installation

DISK_SIZE = 2 * 1024**3


def resize(disk, size):
    """Fails if more than `size` is in use by then."""
    return subprocess.run(["mount", "-o", f"remount,size={size}", disk], capture_output=True).returncode == 0


@contextmanager
def small_disk():
    folder = Path(tempfile.mkdtemp(prefix="cocreate-disk-"))
    try:
        mount = ["mount", "-t", "tmpfs", "-o", f"size={DISK_SIZE},mode=755", "tmpfs", folder]
        if os.geteuid() != 0 or subprocess.run(mount).returncode:
            missing("A disk to fill (mounting one takes root)")
        try:
            yield folder
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)
    finally:
        shutil.rmtree(folder)


class Studio(ExitStack):
    # Seconds between a writer's steps.
    pause = 0.2

    def open(self, *, cluster, quick):
        self.disk, self.model = self.enter_context(small_disk()), FaultyModel()
        self.callback(self.model.close)
        self.installation = Installation(self.disk)
        self.installation.use(self.model)
        self.installation.forks = quick
        self.installation.env |= {
            "COCREATE_MODEL_TIMEOUT": "2" if quick else "5",
            "COCREATE_RATE_LIMITS": "off",
            "COCREATE_LOG_FORMAT": "json",
        }
        self.services = Services(self.disk, durable=True) if cluster else None
        if self.services:
            self.callback(self.services.close)
            self.installation.env |= self.services.new_studio()
        self.enter_context(self.installation)
        self.flags = ["--settings", "tests.faults.quick_settings"] if quick else []
        self.ports = [free_port() for _ in range(2 if cluster else 1)]
        self.servers = [self.start_server(port) for port in self.ports]
        self.workers = [self.start_worker() for _ in range(2 if cluster else 0)]
        for process in self.servers + self.workers:
            process.ready()
        self.token = self.installation.run("token", "ada", "--create").stdout.strip()

    def start_server(self, port):
        return self.installation.start("serve", "--port", str(port), "--no-browser", *self.flags)

    def start_worker(self):
        return self.installation.start("worker", *self.flags)

    def wait_for(self, process):
        """The writers ease off meanwhile, or on two cores they would starve it."""
        self.pause = 10
        process.ready()
        self.pause = Studio.pause
        return process

    def apis(self):
        """A client for each server. A server keeps its port across restarts."""
        return [self.enter_context(Api(f"http://127.0.0.1:{port}", self.token, 90)) for port in self.ports]
