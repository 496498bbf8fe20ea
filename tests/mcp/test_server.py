"""Cocreate as an MCP server, through the official client."""

import asyncio
import json
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from django.db import connection
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from agents.mcp.server_tools import SERVED
from cocreate.accounts.models import User
from cocreate.server.address import server_lock
from tests.clients import read_to, received
from tests.processes import ROOT, one_line
from tests.teams.conftest import invite
from tests.teams.stock import everything

# With the arguments of a call that would work for an editor.
CALLS = {
    "recall": {},
    "search": {"query": "Private"},
    "read_document": {"document": "Notes"},
    "suggest_edits": {"document": "Notes", "edits": [{"find": "Private", "replace": "x"}]},
    "remember": {"content": "New."},
    "forget": {"content": "Private"},
    "create_document": {"name": "New", "text": "x"},
}


def token(api, **limits):
    return api.ok("POST", "/tokens", name="Claude", **limits)["token"]


def talk(server, *calls, mode="auto"):
    """The text of each call's result, and last the tools. `server` is a command, or a site and a token."""

    async def session(transport):
        async with Client(transport, mode=mode) as client:
            assert "recall" in client.instructions
            results = [await client.call_tool(name, arguments) for name, arguments in calls]
            texts = [("Error: " if each.is_error else "") + each.content[0].text for each in results]
            return [*texts, [each.name for each in (await client.list_tools()).tools]]

    async def over_http(site, secret):
        headers = {"Authorization": f"Bearer {secret}"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=30) as http:
            return await session(streamable_http_client(f"{site}/mcp", http_client=http))

    # The browser's tests leave an event loop running in this thread.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(
            asyncio.run, over_http(*server) if isinstance(server, tuple) else session(server)
        ).result()


def command(*arguments, **env):
    return StdioServerParameters(
        command=sys.executable, args=[str(ROOT / "manage.py"), "mcp", *arguments], env=env
    )


@pytest.mark.parametrize(("way", "mode"), [("http", "auto"), ("http", "legacy"), ("stdio", "auto")])
def test_the_official_client_recalls_in_one_project_and_is_refused_in_another(
    way, mode, project, api, tmp_path
):
    other = api.project("Diary")
    project.remember("不用感叹号。")
    other.remember("Private")
    api.ok("POST", "/memories", content="Use British spelling.")
    secret = token(api, project_id=project.id)
    (tmp_path / "address").write_text(f"{api.site}/")
    server = (
        (api.site, secret)
        if way == "http"
        else command(COCREATE_TOKEN=secret, COCREATE_DATA_DIR=str(tmp_path))
    )
    with server_lock(tmp_path), project.socket() as socket:
        listed, by_name, by_id, *refused, everywhere, added, tools = talk(
            server,
            ("list_projects", {}),
            *(("recall", {"project": each}) for each in ("newsletter", project.id, "Diary", other.id)),
            ("forget", {"project": "Newsletter", "content": "Use British spelling."}),
            ("remember", {"project": "Newsletter", "content": "Keep it short."}),
            mode=mode,
        )
        assert read_to(received(socket), "mcp")[-1]["via"] == "Claude"
    assert project.id in listed and "Diary" not in listed
    assert by_name == by_id and "- 不用感叹号。" in by_name
    assert "British" not in by_name and "are left out" in by_name
    assert [each.startswith("Error: There is no project") for each in refused] == [True, True]
    assert everywhere.startswith("Error: Nothing was forgotten.") and "British" not in everywhere
    assert (added, tools) == ("Remembered: Keep it short.", list(SERVED))


def test_each_change_shows_with_the_tokens_name_and_can_be_undone(project, api, client, writer):
    document = project.add_document("Rye", "Rye is dark. Rye is dense.")
    api.ok("POST", "/memories", content="Use British spelling.")
    old, here = project.remember("Be formal."), {"project": "Newsletter"}
    edits = {**here, "document": "rye", "edits": [{"find": "dark", "replace": "black", "reason": "Bolder"}]}
    with project.socket() as socket:
        recalled, *_, again, found, read, _ = talk(
            (api.site, token(api)),
            ("recall", here),
            ("remember", {**here, "content": "Be casual."}),
            ("forget", {**here, "content": "be formal."}),
            ("create_document", {**here, "name": "Spelt", "text": "Spelt is old."}),
            ("suggest_edits", edits),
            ("suggest_edits", edits),
            ("search", {**here, "query": "old"}),
            ("read_document", {**here, "document": "Rye"}),
        )
        events = [read_to(received(socket), "mcp")[-1] for _ in range(4)]
    assert "- Use British spelling. (all projects)\n- Be formal." in recalled and "left out" not in recalled
    assert "already" in again and 'name="Spelt"' in found and "Rye is dark. Rye is dense." in read
    assert [(each["content"], each["via"]) for each in project.memory_items()] == [("Be casual.", "Claude")]
    assert api.items(f"/memories/{old['id']}/history")[-1]["via"] == "Claude"
    assert project.versions(project.documents()["Spelt"])[0]["reason"] == "Claude (MCP)"
    (suggestion,) = project.page(document)["suggestions"]
    assert (suggestion["author"], suggestion["reason"], suggestion["own"]) == (
        "Claude (ada)",
        "Bolder",
        False,
    )
    client.force_login(writer)
    assert "/undo" in client.get(f"/memories/{project.memory_items()[0]['id']}").text

    for event in events:
        api.ok(*event["undo"][0].split())
    assert (project.memories(), project.suggestions(document)) == (["Be formal."], [])
    assert project.texts() == {"Rye": "Rye is dark. Rye is dense."}


def test_an_outsider_a_viewer_and_a_reading_token_get_no_further_than_in_the_studio(project, api, api_of):
    assert {*CALLS, "list_projects"} == set(SERVED)
    project.add_document("Notes", "Private")
    project.remember("Private")
    outsider, viewer = (api_of(User.objects.create_user(name)) for name in ("outsider", "vi"))
    viewer.ok("POST", "/join", secret=invite(project, "viewer")["secret"])
    tokens = [token(outsider), token(viewer), token(api, read_only=True)]
    calls = [(name, {"project": project.id, **arguments}) for name, arguments in CALLS.items()]
    aside = ["accounts.RateLimitCounter", "documents.Suggestion"]
    before = everything(but=aside)
    stranger, member, reader = (talk((api.site, each), *calls) for each in tokens)
    assert all(each.startswith("Error: There is no project") for each in stranger[:-1])
    assert all("Private" in each for each in member[:3] + reader[:3])
    assert ["You are a viewer" in each for each in member[3:-1]] == [False, True, True, True]
    assert reader[3:] == [*["Error: This token can only read."] * 4, ["list_projects", *list(CALLS)[:3]]]
    assert everything(but=aside) == before

    assert api.get(f"{api.site}/mcp").status_code == 405
    assert api.post(f"{api.site}/mcp", headers={"Host": "other.example"}, json={}).status_code == 400
    assert api.post(f"{api.site}/mcp", headers={"Authorization": ""}, json={}).status_code == 401
    with pytest.RaisesGroup(pytest.RaisesExc(MCPError, match="API token"), flatten_subgroups=True):
        talk((api.site, "cc_wrong"))


def test_a_bad_call_names_its_cause_and_changes_nothing(project, api):
    project.add_document("Rye", "Rye is dark. Rye is dense.")
    project.remember("Do not use emoji.")
    twins, paused = [api.project("Twin") for _ in "12"], api.project("Paused")
    paused.remember("Private")
    api.ok("PATCH", f"{paused.path}/memory-settings", paused=True)
    here, edits = (
        {"project": "Newsletter"},
        [{"find": "dark", "replace": "x"}, {"find": "Rye", "replace": "x"}],
    )
    cases = [
        ("recall", {}, "project: Field required"),
        ("recall", {"project": "Twin"}, twins[0].id),
        ("recall", {"project": "Paused"}, "paused memory"),
        ("remember", {"project": "Paused", "content": "x"}, "Memory is paused"),
        ("remember", {**here, "content": "a\0b"}, "U+0000"),
        ("remember", {**here, "content": "My card is 4111 1111 1111 1111."}, "never keeps"),
        ("forget", {**here, "content": "Use emoji."}, "The nearest: Do not use emoji."),
        ("read_document", {**here, "document": "Ry"}, "The nearest are: Rye"),
        ("read_document", {**here, "document": "Rye", "page": 2}, "1 to 1"),
        ("create_document", {**here, "name": "rye", "text": "x"}, "already has a document"),
        ("suggest_edits", {**here, "document": "Rye", "edits": edits}, "more than once"),
        ("rewrite", {}, "There is no tool"),
    ]
    secret = token(api)
    before = everything(but=["accounts.RateLimitCounter"])
    for (*_, cause), result in zip(
        cases, talk((api.site, secret), *(each[:2] for each in cases)), strict=False
    ):
        assert cause in result
    assert everything(but=["accounts.RateLimitCounter"]) == before


def test_the_settings_page_makes_a_limited_token_and_fills_it_into_the_snippets(
    project, client, writer, configure
):
    client.force_login(writer)
    chosen = {"name": "Cursor", "project": project.id, "read_only": "yes", "days": "7"}
    page = client.post("/settings/tokens", chosen, HTTP_HOST="localhost:8001").context
    made = writer.tokens.last()
    assert (str(made.project_id), made.read_only, (made.expires_at - made.created_at).days) == (
        project.id,
        True,
        6,
    )
    desktop, code, cursor, vs_code = (each.text for each in page["snippets"])
    over_http = {"url": "http://localhost:8001/mcp", "headers": {"Authorization": f"Bearer {page['secret']}"}}
    assert json.loads(cursor) == {"mcpServers": {"cocreate": over_http}}
    assert json.loads(vs_code) == {"servers": {"cocreate": {"type": "http", **over_http}}}
    assert shlex.split(code)[-3:] == [over_http["url"], "--header", f"Authorization: Bearer {page['secret']}"]
    assert json.loads(desktop)["mcpServers"]["cocreate"]["env"]["COCREATE_TOKEN"] == page["secret"]

    configure(cocreate_public_url="https://studio.example")
    desktop = json.loads(client.get("/settings/tokens").context["snippets"][0].text)["mcpServers"]["cocreate"]
    assert desktop["args"] == ["mcp", "--url", "https://studio.example/mcp"]


@pytest.mark.slow
def test_the_command_works_while_the_studio_is_stopped_and_says_what_it_lacks(project, api, request, site):
    if connection.vendor != "sqlite":
        pytest.skip("It reads a copy of SQLite's file.")
    project.remember("Keep it short.")
    secret, migrated = token(api), request.getfixturevalue("migrated")
    here = {"project": "Newsletter"}
    calls = ("remember", {**here, "content": "Be casual."}), ("recall", here)
    stopped = command(COCREATE_TOKEN=secret, COCREATE_DATA_DIR=migrated.env["COCREATE_DATA_DIR"])
    # Another program listens where this studio last did.
    (migrated.folder / "data/address").write_text(f"{site}/")
    assert "- Keep it short.\n- Be casual." in talk(stopped, *calls, mode="legacy")[1]
    assert project.memories() == ["Keep it short."]
    assert "Be casual." in talk(command("--url", site, COCREATE_TOKEN=secret), *calls, mode="legacy")[1]
    migrated.forks = False
    assert "Set COCREATE_TOKEN" in one_line(migrated.run("mcp"))
