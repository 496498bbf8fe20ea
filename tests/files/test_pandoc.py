"""Finding, fetching and capping pandoc."""

import asyncio
import json
import shutil
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from io import BytesIO, StringIO

import pytest
from django.core.management import call_command
from filelock import FileLock

from cocreate.documents.converters import child_process, download_worker, downloads, pandoc
from cocreate.errors import Refusal


@pytest.fixture
def channel(settings, tmp_path, monkeypatch):
    """A machine without pandoc, and a folder in place of conda-forge."""
    script = f'#!/bin/sh\nexec "{shutil.which("pandoc")}" "$@"\n'.encode()
    settings.DATA_DIR = tmp_path
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(downloads, "CHANNEL", (tmp_path / "channel").as_uri())

    def publish():
        about = {"name": "pandoc", "version": "3.9", "build": "0", "build_number": 0, "subdir": "noarch"}
        paths = {"paths_version": 1, "paths": [{"_path": "bin/pandoc", "path_type": "hardlink"}]}
        files = {"bin/pandoc": script, "info/index.json": about, "info/paths.json": paths}
        (folder := tmp_path / "channel" / "noarch").mkdir(parents=True)
        with tarfile.open(package := folder / "pandoc-3.9-0.tar.bz2", "w:bz2") as archive:
            for name, content in files.items():
                data = content if isinstance(content, bytes) else json.dumps(content).encode()
                entry = tarfile.TarInfo(name)
                entry.size, entry.mode = len(data), 0o755
                archive.addfile(entry, BytesIO(data))
        record = about | {"depends": [], "sha256": sha256(package.read_bytes()).hexdigest()}
        (folder / "repodata.json").write_text(json.dumps({"packages": {package.name: record}}))

    return publish


def test_pandoc_is_fetched_once_and_until_then_the_error_says_what_to_install(desk, channel, monkeypatch):
    document = desk.write("Tides")
    assert "Tides" in desk.export(document, "md").text
    assert "Tides" in desk.export(document, "print").text
    refused = desk.client.get(f"/api/v1/documents/{document}/export?format=epub")
    assert (refused.status_code, "Install pandoc 3" in refused.json()["detail"]) == (503, True)

    channel()
    started, download = [], downloads._download
    monkeypatch.setattr(downloads, "_download", lambda *given: started.append(download(*given)))
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(pandoc.run, [["--to=plain"]] * 2, [b"*Tides*"] * 2)) == {b"Tides\n"}
    call_command("fetch_pandoc", stdout=(printed := StringIO()))
    assert (len(started), printed.getvalue()) == (1, f"{pandoc.PACKAGE.folder}/bin/pandoc\n")


def test_a_channel_that_never_answers_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(download_worker, "INDEX_SECONDS", 0.01)
    monkeypatch.setattr(download_worker.rattler, "solve", lambda *given, **options: asyncio.Event().wait())
    with ThreadPoolExecutor() as pool, pytest.raises(TimeoutError):
        pool.submit(asyncio.run, download_worker.install("channel", "pandoc", ">=3", tmp_path)).result()


def test_the_studio_sees_a_download_under_way_but_not_one_that_was_killed(desk, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    (work := tmp_path / "programs" / "partial").mkdir(parents=True)
    (work / "progress.json").write_text(json.dumps(["pandoc", 2**20, 2**22]))
    with FileLock(work.with_name("download.lock")):
        shown = desk.client.get(f"{desk.path}/converter-download").json()
    assert shown == {"text": "Downloading pandoc, once only: 1.0\xa0MB of 4.0\xa0MB", "fraction": 0.25}
    assert desk.client.get(f"{desk.path}/converter-download").json()["text"] == ""


@pytest.mark.parametrize(
    ("cap", "value", "refusal"),
    [("MAX_SECONDS", 1, "seconds to convert"), ("MAX_MEGABYTES", 40, "much memory")],
)
def test_a_child_is_ended_at_its_caps(monkeypatch, cap, value, refusal):
    monkeypatch.setattr(child_process, cap, value)
    with pytest.raises(Refusal, match=refusal):
        child_process.run_capped(
            [sys.executable, "-c", "import time; a = b'x' * 2**26; time.sleep(600)"], b""
        )


def test_pandoc_reads_no_file_and_a_child_sees_no_key(tmp_path, monkeypatch):
    (secret := tmp_path / "secret.tex").write_text("TOPSECRET")
    assert b"TOPSECRET" not in pandoc.run(["--from=latex", "--to=plain"], rf"\input{{{secret}}}".encode())
    monkeypatch.setenv("OPENAI_API_KEY", "TOPSECRET")
    printed = child_process.run_capped([sys.executable, "-c", "import os; print(os.environ)"], b"").output
    assert (b"PATH" in printed, b"TOPSECRET" in printed) == (True, False)
