"""The manual's code blocks and commands, taken from its pages."""

import json
import os
import re
import shutil
import subprocess
from io import StringIO
from itertools import pairwise, product

import docx
import httpx
import pytest
from django.core.management import call_command

from cocreate.accounts.models import User
from cocreate.accounts.tokens import create_token
from cocreate.errors import StartupError
from cocreate.operations import doctor
from cocreate.operations.service_checks import sole_server
from tests.clients import Api, missing
from tests.docs.command_lines import check, cocreate, commands_in, settings_in
from tests.docs.pages import BLOCKS, block, spans
from tests.processes import ROOT
from tests.protocol.conftest import key_of  # noqa: F401
from tests.scripted_model import calls, says, text_of

ADDRESS = "http://127.0.0.1:8000"
COMMAND = re.compile(r"(cocreate|make|docker|kubectl|curl|pip|pytest|python manage\.py) ")
covered = set()


def examples(*places):
    """Gives a test the text of each block, named by its page and its opening."""
    blocks = [block(*place) for place in places]
    covered.update(blocks)
    return pytest.mark.parametrize(
        "example", [each.text for each in blocks], ids=[each.page for each in blocks]
    )


def shell(script, **variables):
    shutil.which("curl") or missing("curl")
    env = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(["sh", "-ec", script], env=env, check=True, capture_output=True, text=True).stdout


def run(line, **placeholders):
    """A `cocreate` command in this process. Gives what it printed."""
    ((_, *words),) = commands_in(line)
    call_command(
        *(placeholders.get(word, word) for word in words), stdout=(out := StringIO()), stderr=StringIO()
    )
    return out.getvalue().strip()


def span(page, opening):
    return next(each for each in spans(page) if each.startswith(opening))


def test_every_block_has_a_test():
    assert [each for each in BLOCKS if each not in covered] == []


@examples(("README.md", "TOKEN="))
def test_a_token_from_the_command_line_takes_a_turn_with_curl(example, site, writer, model):
    token = run(span("README.md", "cocreate token"), USERNAME=writer.username)
    model.will(says("Warm ", "regards."))
    printed = shell(example.replace("cc_your_token", token).replace(ADDRESS, site))
    assert json.loads(printed)["reply"] == "Warm regards."


@examples(("docs/api.md", "import json"))
def test_the_rest_api_from_python(example, site, writer, model, monkeypatch, capsys):
    monkeypatch.setenv("COCREATE_TOKEN", create_token(user=writer, name="docs")[1])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    model.will("Rye is dark and kind.", "Done.", says("Too ", "short."))
    exec(example.replace(ADDRESS, site), {})
    assert capsys.readouterr().out == "2\nRye is dark and kind.\nToo short."
    assert "Use British spelling." in text_of(model.requests[0])


@examples(("docs/langgraph.md", "import os"))
def test_the_langgraph_sdk(example, site, key_of, writer, model, monkeypatch, capsys):  # noqa: F811
    monkeypatch.setenv("COCREATE_TOKEN", key_of(writer))
    model.will("Dark loaf, long winter.")
    exec(example.replace(ADDRESS, site), {})
    assert capsys.readouterr().out == "Dark loaf, long winter. None\n"


@examples(("docs/files.md", "curl"))
def test_import_and_export_with_curl(example, project, api, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    draft = docx.Document()
    draft.add_paragraph("Rye is dark.")
    draft.save("draft.docx")
    token = api.headers["Authorization"].removeprefix("Bearer ")
    shell(example, TOKEN=token, API=f"{api.site}/api/v1", PROJECT=project.id)
    assert "Rye is dark." in [each.text for each in docx.Document("book.docx").paragraphs]


@examples(("docs/contributing.md", "def test_"))
def test_the_sample_test_passes(example, project, model):
    exec(example, {}, defined := {})
    (test,) = defined.values()
    test(project, model)


@examples(("docs/deploy.md", "export COCREATE_PUBLIC_URL"))
def test_one_machine_gets_its_owner_and_serves_where_nginx_looks(example, transactional_db, monkeypatch):
    _, migrate, create, serve = example.splitlines()
    for name, value in {"USERNAME": "ada", "EMAIL": "ada@example.org", "PASSWORD": "a quiet harbour"}.items():
        monkeypatch.setenv(f"DJANGO_SUPERUSER_{name}", value)
    assert "No migrations to apply" in run(migrate)
    run(create.replace("createsuperuser", "createsuperuser --noinput"))
    assert User.objects.get().is_superuser
    options, nginx = cocreate(*commands_in(serve)[0][1:]), (ROOT / "deploy/nginx.conf").read_text()
    assert f"server {options.host}:{options.port};" in nginx
    assert f"server_name {settings_in(example).cocreate_public_url.host};" in nginx


@examples(("docs/deploy.md", "cocreate backup"))
def test_a_backup_is_made_and_restore_reads_it_but_keeps_a_studio_with_accounts(
    example, transactional_db, writer, tmp_path
):
    backup, restore = example.replace("/srv/backups", str(tmp_path)).splitlines()
    with pytest.raises(StartupError, match="Add --replace"):
        run(restore, FILE=run(backup))


@examples(("docs/teams.md", "COCREATE_OIDC_ISSUER"))
def test_the_openid_settings_are_enough_for_sign_up(example):
    assert settings_in(f"{example}COCREATE_SIGN_UP=oidc").cocreate_oidc_client_secret


@examples(("docs/architecture.md", "flowchart"))
def test_the_diagram_has_the_graphs_nodes_and_only_its_edges(example):
    from agents.graph.graph import WRITERS, agent

    graph = agent.get_graph()
    edges = {(edge.source, edge.target) for edge in graph.edges}
    groups = {"writers": list(WRITERS), "ahead": re.search(r"ahead\[(.*?)]", example)[1].split(", ")}
    drawn = set()
    for line in re.sub(r"\[.*?]", "", example).splitlines()[1:]:
        steps = [re.findall(r"\w+", step) for step in line.split("-->")]
        for start, end in (pair for ends in pairwise(steps) for pair in product(*ends)):
            starts, ends = groups.get(start, [start]), groups.get(end, [end])
            assert edges & set(product(starts, ends)), (start, end)
            drawn.update(starts, ends)
    assert drawn == set(graph.nodes) - {"__start__", "__end__"}


@examples(
    ("README.md", "make run"),
    ("README.md", "py -m venv"),
    ("README.zh.md", "make run"),
    ("README.zh.md", "py -m venv"),
    ("docs/contributing.md", "make test"),
    ("docs/deploy.md", "export DATABASE_URL"),
    ("docs/deploy.md", "cd deploy"),
    ("docs/deploy.md", "docker build"),
    ("docs/langgraph.md", "python3 -m venv"),
    ("docs/models.md", ".venv/bin/pip"),
)
def test_a_block_that_installs_or_deploys_parses_and_names_what_exists(example):
    check(example)


def test_each_inline_command_parses_and_names_what_exists():
    commands = set(filter(COMMAND.match, spans()))
    # Such as `cocreate eval_memory` in a sentence, whose arguments a synopsis gives.
    mere_names = {each for each in commands if any(other.startswith(f"{each} ") for other in commands)}
    assert commands - mere_names
    for command in commands - mere_names:
        check(command)


def test_the_inline_commands_of_an_operator_run(site, model, monkeypatch, settings, tmp_path):
    token = run(span("docs/api.md", "cocreate token USERNAME ["), USERNAME="ada")
    with Api(site, token) as api:
        assert api.ok("GET", "/account")["username"] == "ada"
    link = run(span("docs/api.md", "cocreate reset_link"), USERNAME="ada").replace(ADDRESS, site)
    assert 'name="new_password1"' in httpx.get(link, follow_redirects=True, trust_env=False).text

    monkeypatch.setattr(doctor, "LEAST_FREE", 0)
    model.will(calls("open_document", name="Draft"))
    with sole_server():
        assert "answers and calls tools" in run(span("docs/deploy.md", "cocreate doctor"))

    settings.DATA_DIR = tmp_path
    cases = str(ROOT / span("docs/evaluation.md", "tests/memory/neighbours"))
    report = run(span("docs/evaluation.md", "cocreate eval_memory PATH"), PATH=cases, N="1")
    assert report.splitlines()[-1].split()[:2] == ["all", "1"]
