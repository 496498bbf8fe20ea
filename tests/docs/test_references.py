"""What the manual links to and names is there."""

import posixpath
import re
import subprocess
import uuid
from itertools import pairwise
from urllib.parse import unquote

import pytest
from django.urls import resolve

from agents.turns.chat_input import ChatIn
from cocreate.api import api
from cocreate.config.environment import Config
from tests.docs.pages import PAGES, inline, spans
from tests.processes import ROOT


def section(page, heading):
    return (ROOT / page).read_text("utf-8").partition(f"# {heading}\n")[2].partition("\n#")[0]


def anchors(page):
    """As GitHub makes them."""
    titles = (title.content for token, title in pairwise(PAGES[page]) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def address(route):
    return "/api/v1" + re.sub(r"{\w+}", str(uuid.uuid4()), route).partition("?")[0]


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_resolve(page):
    for link in inline(page, "link_open", "image"):
        target = link.attrGet("href") or link.attrGet("src")
        if not target.startswith("https://"):
            path, _, anchor = unquote(target).partition("#")
            path = posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) if path else page
            assert (ROOT / path).exists(), target
            assert not anchor or anchor in anchors(path), target


def test_the_readme_lists_every_page():
    linked = {link.attrGet("href") for link in inline("README.md", "link_open")}
    assert set(PAGES) - linked == {"README.md"}


def test_the_files_and_settings_that_are_named_exist():
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    folders = {path.partition("/")[0] for path in tracked if "/" in path}
    paths = {
        each.rstrip("/")
        for each in spans()
        if re.fullmatch(r"[\w./-]+\.(py|yaml|toml)", each) or ("/" in each and each.split("/")[0] in folders)
    }
    assert {path for path in paths if not any(f"/{path}/" in f"/{file}/" for file in tracked)} == set()
    named = {name.lower() for each in spans() for name in re.findall(r"COCREATE_[A-Z\d_]+", each)}
    # The examples' own variable.
    assert named - set(Config.model_fields) == {"cocreate_token"}


def test_the_table_of_a_turns_members_is_whole():
    names = " ".join(re.findall(r"(?m)^\| (.*?) \|", section("docs/api.md", "Take a turn")))
    assert {*re.findall(r"`(\w+)`", names), "stream"} == set(ChatIn.model_fields)


def test_the_tables_of_routes_are_true_and_whole():
    listed, whole = set(), ""
    for route in re.findall(
        r"`(?:[A-Z]+ )?(…?/.*?)`",
        section("docs/api.md", "Routes")
        + section("docs/importing.md", "Import from a program")
        + section("docs/files.md", "Import and export from a program"),
    ):
        if route.startswith("…"):
            # It goes on from the last whole route, or takes the place of that one's last part.
            meanings = [whole + route[1:], whole.rpartition("/")[0] + route[1:]]
        elif route.startswith("/api/"):
            continue
        else:
            meanings = [whole := route]
        matches = [match for each in meanings if (match := resolve(address(each))).url_name]
        assert matches, route
        listed.add(matches[0].route.removeprefix("api/v1/"))
    assert {str(each.pattern) for each in api.urls[0]} - listed == {"", "docs", "openapi.json"}


def test_a_route_takes_the_method_that_it_is_named_with(client, db):
    routes = [each.split() for each in spans() if re.fullmatch(r"(GET|POST|PUT|PATCH|DELETE) /\S+", each)]
    assert {client.generic(method, address(route)).status_code for method, route in routes} == {401}
