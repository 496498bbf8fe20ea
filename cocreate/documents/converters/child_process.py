"""Runs a converter in a process of its own, so that no file can stall the server or fill its memory."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import BoundedSemaphore
from typing import IO, NamedTuple

from django.utils.translation import gettext as _

from cocreate.documents.files.uploads import MEGABYTE
from cocreate.errors import Refusal, Unavailable

MAX_SECONDS = 60
MAX_MEGABYTES = 2048
MAX_OUTPUT_MEGABYTES = 512
# What a program needs to start and to find fonts. The server's keys are not among them.
INHERITED = (
    "PATH",
    "HOME",
    "SYSTEMROOT",
    "WINDIR",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "FONTCONFIG_FILE",
    "LD_LIBRARY_PATH",
)
_slots = BoundedSemaphore(min(4, max(2, os.cpu_count() or 1)))


class Finished(NamedTuple):
    status: int
    output: bytes
    errors: str


class TooMuchMemory(Refusal):
    def __init__(self) -> None:
        super().__init__(_("This needs too much memory to convert. Split it into smaller parts."))


def python_command(module: str) -> list[str]:
    """For a module of ours that does without Django's settings. It needs `python_path()` in its environment."""
    return [sys.executable, "-P", "-m", module]


def python_path() -> dict[str, str]:
    return {"PYTHONPATH": os.pathsep.join(str(Path(each).absolute()) for each in sys.path), "PYTHONUTF8": "1"}


def run_capped(command: Sequence[str], data: bytes, files: Mapping[str, bytes] | None = None) -> Finished:
    """`data` is its standard input. It starts in a new folder that holds only `files`."""
    with (
        _slot(),
        TemporaryDirectory(prefix="cocreate-", ignore_cleanup_errors=True) as folder,
        TemporaryFile() as source,
        TemporaryFile() as output,
        TemporaryFile() as errors,
    ):
        for name, content in (files or {}).items():
            Path(folder, name).write_bytes(content)
        source.write(data)
        source.seek(0)
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ} | python_path()
        with subprocess.Popen(
            command, stdin=source, stdout=output, stderr=errors, cwd=folder, env=environment
        ) as process:
            try:
                _watch(process, output)
            finally:
                process.kill()
        output.seek(0)
        errors.seek(0)
        return Finished(process.returncode, output.read(), errors.read(MEGABYTE).decode(errors="replace"))


@contextmanager
def _slot() -> Iterator[None]:
    if not _slots.acquire(timeout=MAX_SECONDS):
        raise Unavailable(_("The studio is busy converting other files. Try again in a moment."))
    try:
        yield
    finally:
        _slots.release()


def _watch(process: subprocess.Popen[bytes], output: IO[bytes]) -> None:
    """Memory is measured from outside, because macOS and Windows have no resource limit that caps it."""
    import psutil

    deadline = time.monotonic() + MAX_SECONDS
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(process.pid)
        if sys.platform == "linux":
            # This still holds if the server is killed.
            with suppress(psutil.AccessDenied):
                child.rlimit(psutil.RLIMIT_CPU, (4 * MAX_SECONDS, 4 * MAX_SECONDS))
        while process.poll() is None:
            # On Windows, a virtual environment's Python only launches the real one.
            family = [child, *child.children(recursive=True)] if sys.platform == "win32" else [child]
            if (
                sum(each.memory_info().rss for each in family) > MAX_MEGABYTES * MEGABYTE
                or os.fstat(output.fileno()).st_size > MAX_OUTPUT_MEGABYTES * MEGABYTE
            ):
                raise TooMuchMemory
            if time.monotonic() > deadline:
                message = _("This took more than %(limit)d seconds to convert. Split it into smaller parts.")
                raise Refusal(message % {"limit": MAX_SECONDS})
            time.sleep(0.01)
    process.wait(MAX_SECONDS)
