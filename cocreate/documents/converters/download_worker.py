"""The child process of `downloads.py`. It installs one package, and reports how far it is in a file."""

import asyncio
import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import rattler

INDEX_SECONDS = 120


class Reporter(rattler.InstallerReporter):
    def __init__(self, name: str, work: Path) -> None:
        self.name, self.work, self.total = name, work, 0
        self.received: list[int] = []
        self.report()

    def on_download_start(self, cache_entry: int) -> int:
        self.received.append(0)
        return len(self.received) - 1

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        before, self.received[download_idx] = self.received[download_idx], progress
        if before >> 18 != progress >> 18:
            self.report()

    def report(self) -> None:
        # Windows refuses to replace a file that is being read. The next report will do.
        with suppress(OSError):
            (self.work / "next.json").write_text(json.dumps([self.name, sum(self.received), self.total]))
            (self.work / "next.json").replace(self.work / "progress.json")


async def install(channel: str, name: str, versions: str, work: Path) -> None:
    # The protocol's other methods do nothing, as they should.
    reporter = Reporter(name, work)  # type: ignore[abstract]
    solving = rattler.solve(
        [channel],
        [f"{name} {versions}"],
        gateway=rattler.Gateway(cache_dir=work / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    # Behind a firewall that drops packets, no error would come.
    records = await asyncio.wait_for(solving, INDEX_SECONDS)
    reporter.total = sum(record.size or 0 for record in records)
    reporter.report()
    await rattler.install(
        records,
        work / "package",
        cache_dir=work / "cache",
        execute_link_scripts=False,
        show_progress=False,
        reporter=reporter,
    )


if __name__ == "__main__":
    try:
        asyncio.run(install(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4])))
    except Exception as error:
        # A proxy's address can hold a password, and every member may see this.
        reason = re.sub(r"//[^/\s]*@", "//", " ".join(str(error).split()))
        print(reason or type(error).__name__, file=sys.stderr, flush=True)
        os._exit(1)
    # The library's threads can crash an interpreter that is shutting down.
    os._exit(0)
