"""Finds and runs pandoc."""

import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from django.utils.translation import gettext as _

from cocreate.documents.converters import child_process, downloads
from cocreate.documents.converters.child_process import TooMuchMemory, run_capped
from cocreate.errors import Refusal, Unavailable

PACKAGE = downloads.Package("pandoc", ">=3.7,<4")
HEAP_EXHAUSTED = 251


class PandocError(Refusal):
    """pandoc could not make sense of its input. `reason` is what it said."""

    def __init__(self, reason: str) -> None:
        super().__init__(_("pandoc could not convert this: %(reason)s") % {"reason": reason})
        self.reason = reason


def run(args: list[str], data: bytes, files: Mapping[str, bytes] | None = None) -> bytes:
    """What pandoc writes for the input `data`. Options such as `--csl` may name one of `files`."""
    # Its own limit makes it collect garbage harder, where ours would only end it.
    heap = ["+RTS", f"-M{child_process.MAX_MEGABYTES * 3 // 4}m", "-RTS"]
    # The data folder is the empty one in which it starts, or the account's own templates would apply.
    command = [program(), *heap, "--sandbox", "--data-dir=.", "--quiet", "--eol=lf", *args]
    # It would print one of its data files into a file named "-".
    command += [] if "--print-default-data-file" in args else ["--output=-"]
    finished = run_capped(command, data, files)
    if finished.status == HEAP_EXHAUSTED:
        raise TooMuchMemory
    if finished.status:
        reason = re.sub(r"(?m)^\[WARNING\].*", "", finished.errors)
        raise PandocError(" ".join(reason.split())[:300] or str(finished.status))
    return finished.output


def program() -> str:
    """The path of pandoc, which is downloaded first if this machine has none."""
    if not installed():
        try:
            downloads.fetch(PACKAGE)
        except downloads.DownloadError as failure:
            message = _(
                "This needs pandoc, which could not be downloaded (%(reason)s). Install pandoc 3.7 or newer on the server, from pandoc.org, and try again. Markdown and plain text work without it."
            )
            raise Unavailable(message % {"reason": failure}) from failure
    return installed() or ""


def installed() -> str | None:
    if (found := shutil.which("pandoc")) and _is_usable(found):
        return found
    places = (PACKAGE.folder / "bin", PACKAGE.folder / "Library" / "bin", PACKAGE.folder / "Scripts")
    return next(filter(None, (shutil.which("pandoc", path=place) for place in places)), None)


@cache
def _is_usable(path: str) -> bool:
    """In the sandbox, some releases silently drop pictures, and some distributions' builds cannot write Word."""
    with suppress(OSError):
        if re.match(rb"\S+ 3\.", run_capped([path, "--version"], b"").output):
            picture = b"![](data:image/gif;base64,R0lGODlhAQABAAAAADs=)"
            return (
                b"word/media/" in run_capped([path, "--sandbox", "--to=docx", "--output=-"], picture).output
            )
    return False
