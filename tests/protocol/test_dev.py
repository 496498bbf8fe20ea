"""`langgraph.json`, without the package that reads it."""

import importlib
import json
import sys

import pytest

from agents.protocol.assistants import GRAPHS
from cocreate.errors import StartupError
from tests.processes import ROOT, Installation
from tests.protocol.conftest import ask
from tests.research.conftest import RESULTS
from tests.research.servers import Web
from tests.scripted_model import calls, notes, text_of

RULE = "Always use British spelling."
LISTING = ROOT / "langgraph.json"


@pytest.mark.slow
def test_each_listed_graph_runs_on_a_scratch_project(tmp_path, scripted):
    runs = [
        ("reflection", ask(RULE), {}),
        ("agent", ask("Write about rye"), {}),
        ("agent", {"artifactLength": "long"}, {"interrupt_before": ["rewriteArtifactTheme"]}),
        ("agent", None, {}),
        ("thread_title", ask(), {}),
        ("summarizer", ask(), {}),
        ("web_search", ask("Is rye dense?"), {}),
    ]
    assert {name for name, *_ in runs} == json.loads(LISTING.read_text())["graphs"].keys() == GRAPHS.keys()
    scripted.will_reflect(notes(RULE))
    scripted.will(calls("generate_field_content", name="Post", instruction="Write"), "Rye is dark.", "Here.")
    scripted.will("Rye is dark and sour.", "Longer now.", "search", "rye")
    script = Installation(tmp_path, [sys.executable, "-m", "tests.protocol.listed_graphs", str(LISTING)])
    script.use(scripted)
    (tmp_path / ".env").write_text("DATABASE_URL=the user's own\nREDIS_URL=the user's own\n")
    with Web() as web:
        web.results = RESULTS
        done = script.run(json.dumps(runs), PYTHONPATH=str(ROOT), SEARXNG_URL=web.url)
    assert done.returncode == 0, done.stderr

    reflected, written, paused, resumed, titled, summed, searched = map(json.loads, done.stdout.splitlines())
    assert list(reflected) == ["read", "judge", "store"]
    assert RULE in scripted.requests[0]["messages"][0]["content"]
    assert list(written)[:3] == ["generatePath", "replyToGeneralInput", "generateArtifact"]
    assert list(paused) == ["generatePath", "__interrupt__"]
    assert "Rye is dark." in text_of(scripted.requests[3])
    assert "Longer now." in resumed["generateFollowup"]
    assert "A title" in titled["title"]
    assert "The minutes." in summed["summarize"]
    assert "Rye is dense." in searched["search"]
    assert sorted(each.name for each in tmp_path.iterdir()) == [".env", ".langgraph_api"]


def test_it_refuses_a_process_that_has_its_data_folder_already():
    with pytest.raises(StartupError, match="a process of its own"):
        importlib.import_module("agents.protocol.dev")
