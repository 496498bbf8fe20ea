"""Fetches programs and fonts from conda-forge into the data folder, the first time that they are needed."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from filelock import FileLock, Timeout

from cocreate.documents.converters.child_process import python_command, python_path

CHANNEL = "conda-forge"
MAX_SECONDS = 1800


class Package(NamedTuple):
    name: str
    versions: str

    @property
    def folder(self) -> Path:
        return _home() / self.name


class Progress(NamedTuple):
    """In bytes. `total` is 0 until the size is known."""

    name: str
    done: int
    total: int


class DownloadError(Exception):
    pass


def fetch(package: Package) -> None:
    """Returns when the package's folder is whole, whichever request or process has fetched it."""
    work = _home() / "partial"
    try:
        _home().mkdir(exist_ok=True)
        with FileLock(_home() / "download.lock"):
            if package.folder.exists():
                return
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir()
            try:
                _download(package, work)
                (work / "package").rename(package.folder)
            finally:
                shutil.rmtree(work, ignore_errors=True)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise DownloadError(getattr(error, "strerror", None) or "timeout") from error


def progress() -> Progress | None:
    """Of the download that any process has under way."""
    with suppress(OSError, ValueError):
        reported = Progress(*json.loads((_home() / "partial" / "progress.json").read_bytes()))
        # A process that was killed has left its report, but not its lock.
        try:
            with FileLock(_home() / "download.lock", blocking=False):
                return None
        except Timeout:
            return reported
    return None


def _home() -> Path:
    return Path(settings.DATA_DIR, "programs")


def _download(package: Package, work: Path) -> None:
    """In a child, because the channel's index takes hundreds of megabytes, which the server would keep."""
    command = [*python_command(f"{__package__}.download_worker"), CHANNEL, *package, str(work)]
    finished = subprocess.run(
        command, capture_output=True, env=os.environ | python_path(), timeout=MAX_SECONDS, check=False
    )
    if finished.returncode:
        lines = finished.stderr.decode(errors="replace").strip().splitlines()
        raise DownloadError(lines[-1][:200] if lines else finished.returncode)
