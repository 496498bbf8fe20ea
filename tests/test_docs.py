"""The manual's examples, as they stand."""

import re

from agents.chat_input import ChatIn
from cocreate.accounts.tokens import create_token
from tests.processes import ROOT
from tests.scripted_model import says, text_of

API = (ROOT / "docs/api.md").read_text("utf-8")


def test_the_apis_example_runs(site, writer, model, monkeypatch, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", API, re.DOTALL)
    monkeypatch.setenv("COCREATE_TOKEN", create_token(user=writer, name="docs")[1])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    model.will("Rye is dark and kind.", "Done.", says("Too ", "short."))
    exec(example.replace("http://127.0.0.1:8000", site), {})
    assert capsys.readouterr().out == "2\nRye is dark and kind.\nToo short."
    assert "Use British spelling." in text_of(model.requests[0])


def test_the_table_of_a_turns_members_is_whole():
    table = API.partition("### A turn")[2].partition("\n## ")[0]
    names = " ".join(re.findall(r"(?m)^\| (.*?) \|", table))
    assert {*re.findall(r"`(\w+)`", names), "stream"} == set(ChatIn.model_fields)
