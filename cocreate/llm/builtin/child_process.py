"""A child process that cannot outlive its parent: `Child` is the parent's handle, `Parent` the child's.

The order goes down the child's standard input, where `ps` cannot see a key, and events come back as JSON
lines. The pipe then stays open. The system closes it however the parent dies, and the child exits on that.
"""

import importlib
import json
import os
import subprocess
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from cocreate.llm.builtin.failure import Cause, Failure

LOG_NAME = "model.log"
LOG_LIMIT = 5_000_000
ENVIRONMENT = {
    # Spinning threads ruin generation whenever anything else wants a core.
    "OMP_WAIT_POLICY": "PASSIVE",
    # Xet transfers cannot be resumed from a partial file.
    "HF_HUB_DISABLE_XET": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}
# Outside the terminal's process group, so Ctrl-C reaches only the server, which may still need the model.
CREATION_FLAGS = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
WATCHDOG = """
import contextlib, os, sys
try:
    os.read(0, 1)
finally:
    with contextlib.suppress(OSError):
        os.kill(int(sys.argv[1]), 9)
"""


class Child:
    def __init__(
        self, task: Literal["download_process", "server_process"], order: dict[str, Any], folder: Path
    ) -> None:
        self.log = folder / LOG_NAME
        overgrown = self.log.exists() and self.log.stat().st_size > LOG_LIMIT
        with self.log.open("wb" if overgrown else "ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, task],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                env={**os.environ, **ENVIRONMENT, "PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,
                creationflags=CREATION_FLAGS,
            )
        assert self.process.stdin
        # A child that is already dead is reported by events().
        with suppress(OSError):
            self.process.stdin.write(json.dumps({**order, "folder": str(folder)}).encode() + b"\n")

    def events(self) -> Iterator[dict[str, Any]]:
        """Ends when the child has finished its task, and raises Failure if it ended any other way."""
        assert self.process.stdout
        for line in self.process.stdout:
            # A line can be cut short by a kill, or come from a start-up hook that prints.
            if not (line.startswith(b"{") and line.endswith(b"\n")):
                continue
            event = json.loads(line)
            if "cause" in event:
                raise Failure(Cause(event["cause"]), event["detail"])
            yield event
        if self.process.wait() != 0:
            raise Failure(Cause.CRASHED, self.log)

    def kill(self) -> None:
        """Safe from any thread. Nothing needs a gentler end: files get their names only when whole."""
        self.process.kill()
        self.process.wait()

    def close(self) -> None:
        """For the thread that reads the events."""
        with self.process:
            self.process.kill()


class Parent:
    def __init__(self) -> None:
        # Both pipes move off the standard descriptors. Native code prints to the one, and on Windows
        # a pending read of the other blocks the loading of libraries.
        self.orders = os.fdopen(os.dup(0), "rb", buffering=0)
        self.events = os.fdopen(os.dup(1), "wb", buffering=0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.order: dict[str, Any] = json.loads(self.orders.readline())
        threading.Thread(target=self.exit_with_parent, daemon=True).start()

    def exit_with_parent(self) -> None:
        try:
            self.orders.read()
        finally:
            os._exit(1)

    @contextmanager
    def watched_from_outside(self) -> Iterator[None]:
        """For native code that holds the interpreter lock, and so stalls exit_with_parent()."""
        command = [sys.executable, "-I", "-S", "-c", WATCHDOG, str(os.getpid())]
        with subprocess.Popen(command, stdin=self.orders) as watchdog:
            try:
                yield
            finally:
                watchdog.kill()

    def send(self, **event: object) -> None:
        self.events.write(json.dumps(event).encode() + b"\n")

    def report(self, state: str, done: int, total: int) -> None:
        self.send(state=state, done=done, total=total)


def main(task: str) -> None:
    # Connected first: the task's imports take seconds, and the parent may die during them.
    parent = Parent()
    try:
        importlib.import_module(f"{__package__}.{task}").run(parent)
    except Failure as failure:
        traceback.print_exc()
        parent.send(cause=failure.cause, detail=failure.detail)
    except ImportError as error:
        traceback.print_exc()
        parent.send(cause=Cause.MISSING_LIBRARY, detail=str(error))


if __name__ == "__main__":
    main(sys.argv[1])
