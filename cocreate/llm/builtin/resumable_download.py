"""Downloads files from the hub so that a later process can carry on where this one was killed.

`hf_hub_download` writes to a name of its own each time and so always starts over. `http_get`, the layer
beneath it, takes an offset, and still brings the hub's tokens, mirrors, proxies and retries.
"""

import errno
import hashlib
import io
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
from huggingface_hub.errors import (
    HfHubHTTPError,
    HFValidationError,
    OfflineModeIsEnabled,
    RemoteEntryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from cocreate.llm.builtin.failure import Cause, Failure
from cocreate.llm.builtin.model_files import HubFile

# The stock 10 MB would leave the progress bar still for many seconds on a slow line.
constants.DOWNLOAD_CHUNK_SIZE = 256 * 1024


@dataclass(frozen=True)
class Transfer:
    file: HubFile
    url: str
    target: Path
    size: int | None
    etag: str

    @property
    def partial(self) -> Path:
        """Named after the version, so that bytes of a file since replaced are not continued."""
        version = hashlib.sha256(self.etag.encode()).hexdigest()[:12]
        return self.target.with_name(f"{self.target.name}.{version}.part")

    @property
    def received(self) -> int:
        return self.partial.stat().st_size if self.partial.exists() else 0


class ReportingFile(io.BufferedWriter):
    def __init__(self, path: Path, report: Callable[[int], None]) -> None:
        super().__init__(io.FileIO(path, "ab"))
        self.report = report

    def write(self, data: Any, /) -> int:
        written = super().write(data)
        self.flush()
        self.report(self.tell())
        return written


def download(files: list[HubFile], folder: Path, report: Callable[[int, int], None], spare: int = 0) -> None:
    """Brings the missing `files` into `folder`, provided that `spare` bytes will still be free afterwards."""
    present = [file for file in files if file.path(folder).exists()]
    transfers = [look_up(file, folder) for file in files if file not in present]
    done = sum(file.path(folder).stat().st_size for file in present)
    total = done + sum(transfer.size or 0 for transfer in transfers)
    remaining = total - done - sum(transfer.received for transfer in transfers)
    if shutil.disk_usage(folder).free < remaining + spare:
        raise OSError(errno.ENOSPC, f"{remaining + spare} bytes are needed")

    def report_overall(received: int) -> None:
        report(done + received, total)

    for transfer in transfers:
        receive(transfer, report_overall)
        done += transfer.size or 0


def look_up(file: HubFile, folder: Path) -> Transfer:
    with hub_errors(file):
        url = hf_hub_url(file.repository, file.name, revision=file.revision)
        metadata = get_hf_file_metadata(url)
    if metadata.commit_hash is None:
        # Something other than a hub answered, such as a hotel's sign-in page.
        raise Failure(Cause.NO_NETWORK)
    return Transfer(file, url, file.path(folder), metadata.size, metadata.etag or "")


def receive(transfer: Transfer, report: Callable[[int], None]) -> None:
    target, partial = transfer.target, transfer.partial
    target.parent.mkdir(parents=True, exist_ok=True)
    for leftover in target.parent.glob(f"{target.name}.*.part"):
        if leftover != partial or transfer.received > (transfer.size or 0):
            leftover.unlink()
    report(transfer.received)
    with ReportingFile(partial, report) as file, hub_errors(transfer.file):
        # The hub's own address, not the one it redirects to, whose signature can expire between retries.
        http_get(
            transfer.url,
            file,
            resume_size=transfer.received,
            expected_size=transfer.size,
            headers=build_hf_headers(),
        )
        os.fsync(file.fileno())
    if not is_intact(partial, transfer.etag):
        partial.unlink()
        raise Failure(Cause.DAMAGED_DOWNLOAD, transfer.file)
    partial.replace(target)


def is_intact(path: Path, etag: str) -> bool:
    # Only a large file's tag is its SHA-256.
    if not re.fullmatch("[0-9a-f]{64}", etag):
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == etag


@contextmanager
def hub_errors(file: HubFile) -> Iterator[None]:
    try:
        yield
    except (RemoteEntryNotFoundError, RevisionNotFoundError, HFValidationError) as error:
        raise Failure(Cause.NOT_ON_HUB, file) from error
    except HfHubHTTPError as error:
        code = error.response.status_code
        if code >= 500 or code in (408, 429):
            raise Failure(Cause.HUB_BUSY, code) from error
        raise Failure(Cause.NOT_ON_HUB if code == 404 else Cause.HUB_REFUSED, file) from error
    except (httpx2.HTTPError, OfflineModeIsEnabled) as error:
        raise Failure(Cause.NO_NETWORK) from error
