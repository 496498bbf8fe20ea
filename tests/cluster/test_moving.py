"""A backup carries a studio from SQLite to PostgreSQL."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from zipfile import ZipFile

import pytest

from tests.releases.sample import SAMPLES, Sample

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(600)]


def tables(path):
    """Without what each start or backup writes afresh: the built-in modes' time, and encrypted keys."""
    afresh = {
        "tables/modes_agentmode.jsonl": {"updated_at": None},
        "tables/llm_modelprofile.jsonl": {"api_key": None},
    }
    with ZipFile(path) as archive:
        return {
            name: [json.loads(line) | afresh.get(name, {}) for line in archive.read(name).splitlines()]
            for name in archive.namelist()
            if name.startswith("tables/")
        }


def test_a_backup_made_amid_saves_moves_every_row_to_postgresql(installation, scripted, services, tmp_path):
    sample = Sample(SAMPLES[-1], installation, scripted)
    busy, done = sample.project(installation.serve()).api.project(), threading.Event()
    document = busy.add_document("Busy", "0")

    def keep_saving():
        for number in count(1):
            busy.save(document, str(number))
            if done.wait(0.02):
                return

    with ThreadPoolExecutor() as threads:
        saving = threads.submit(keep_saving)
        made = installation.run("backup", "sqlite.zip")
        done.set()
        saving.result()
    assert made.returncode == 0, made.stderr
    rows = tables(tmp_path / "sqlite.zip")
    caught = next(row for row in rows["tables/documents_document.jsonl"] if row["name"] == "Busy")
    versions = [row for row in rows["tables/documents_version.jsonl"] if row["document_id"] == caught["id"]]
    assert len(versions) == int(caught["text"]) + 1 > 1

    installation.env |= services.new_studio() | {"COCREATE_DATA_DIR": str(tmp_path / "cluster")}
    assert "everyone has to sign in again" in installation.run("restore", "sqlite.zip").stdout
    server = installation.start("--port", "0", "--no-browser")
    installation.run("backup", "postgresql.zip")
    assert tables(tmp_path / "postgresql.zip") == rows
    sample.require_whole(server.ready())
    assert "Stop the servers and workers" in installation.run("restore", "sqlite.zip", "--replace").stderr
