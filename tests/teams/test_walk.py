"""Every page, route, tool and socket message, as a visitor, an outsider and a viewer.

What is new is held to the strictest rule, or fails for want of an id or an entry here.
"""

import inspect
import json
import re

import pytest
from django.contrib import admin
from django.urls import get_resolver, reverse
from websockets.exceptions import InvalidStatus

from agents.consumer import ProjectConsumer
from agents.protocol.api import api as protocol
from agents.tools.toolset import TOOLS
from cocreate.accounts.models import User
from cocreate.asgi import sockets
from cocreate.projects.models import Membership
from tests.clients import ProjectApi, read_to, received
from tests.scripted_model import calls
from tests.teams.conftest import member
from tests.teams.stock import everything, page_path, pages, routes, stock

PUBLIC_PAGES = {
    # It takes only a token. tests/mcp/test_server.py walks its tools.
    "^mcp/?$",
    *(
        "health",
        "ready",
        "metrics",
        "strings.js",
        "language",
        "diagram",
        "^api/",
        "first-run",
        "sign-in",
        "sign-up",
        "join/<slug:secret>",
    ),
    r"^(?:assistants|threads|runs|store)\b",
    # tests/links/test_links.py tries these with a secret that does not work.
    *("shared/<slug:secret>", "shared/<slug:secret>/images/<uuid:image_id>"),
    *("shared/<slug:secret>/contributions", "shared/<slug:secret>/contributions/<uuid:contribution_id>"),
    *("reset", "reset/<str:uidb64>/<str:token>"),
    *("sign-in/<slug:provider_id>", "sign-in/<slug:provider_id>/callback"),
}
STAFF_PAGES = re.compile(r"admin/|settings/(mcp|search|model(?!/status|/if-needed))")
# These name nothing, and work on what is the caller's own.
OWN_PAGES = {"", "inbox", "sample", "actions", "modes", "modes/switch", "sign-out", "settings/tokens"}
OWN_PAGES |= {
    "settings/account",
    "settings/account/delete",
    "settings/model/status",
    "settings/model/if-needed",
}
OWN_ROUTES = {"account", "actions", "join", "memories", "models", "modes", "profiles", "projects"}
OWN_ROUTES |= {"notifications", "templates", "tokens"}
# Hidden from other members too.
PERSONAL = re.compile(
    r"(action|conversation|draft|message|mode|notification|profile|proposal|run|template|upload|token)_id"
)
OWNERS_READ = {"GET /documents/{document_id}/links", "GET /projects/{project_id}/invitations"}
VIEWERS_WRITE = {
    "PATCH /comments/{comment_id}",
    "PATCH /projects/{project_id}/memory-settings",
    "POST /comments/{comment_id}/replies",
    "POST /documents/{document_id}/comments",
    "POST /documents/{document_id}/suggestions",
    "POST /projects/{project_id}/chat",
    "POST /projects/{project_id}/conversations",
    "POST /projects/{project_id}/markdown",
    "POST /projects/{project_id}/template",
}
# With the arguments of a call that would work for an editor.
READING_TOOLS = {
    "read_field": {"name": "Private"},
    "read_mode_history": {"mode_name": "assistant"},
    "search_fields": {"query": "text"},
}
CHANGING_TOOLS = {
    "advance_to_phase": {"name": "Private"},
    "edit_field": {"name": "Private", "edits": [{"find": "text", "replace": "x"}]},
    "generate_field_content": {"name": "New", "instruction": "x"},
    "manage_memory": {"action": "forget", "content": "Private"},
    "manage_persona": {"action": "delete", "name": "Private"},
    "manage_skill": {"action": "apply", "title": "Private", "name": "Private"},
    "manage_structure": {"action": "bin", "name": "Private"},
    "modify_field": {"name": "Private", "instruction": "x"},
    "read_url": {"url": "not an address"},
    "replace_text": {"find": "text", "replace": "x"},
    "run_evaluation": {"name": "Private"},
    "run_research": {"query": "x"},
}
LATER = {"assistant_id": "agent", "input": {"messages": ["Private"]}, "after_seconds": 3600}
BOOKKEEPING = ["accounts.RateLimitCounter", "accounts.User", "sessions.Session", "conversations.Conversation"]


def shared():
    """What a viewer must not change."""
    apps = (
        "documents.",
        "links.",
        "projects.",
        "memory.Memory",
        "memory.Project",
        "memory.Cons",
        "research.",
        "review.",
        "story.",
    )
    tables = everything(
        but=["documents.Comment", "documents.Notification", "documents.Draft", "documents.Attachment"]
    )
    tables["documents.Suggestion"] = [row for row in tables["documents.Suggestion"] if not row["by_person"]]
    return {label: rows for label, rows in tables.items() if label.startswith(apps)}


@pytest.fixture
def ids(project, model):
    return stock(project, model)


def test_the_walk(ids, project, viewer, api_of, model, client, refused):
    outsider = User.objects.create_user("outsider")
    stranger, visitor = api_of(outsider), api_of(outsider)
    del visitor.headers["Authorization"]
    run = project.api.post(f"{project.api.site}/threads/{ids['conversation_id']}/runs", json=LATER).json()
    before = everything(but=BOOKKEEPING)
    walk_protocol(
        {**ids, **run, "assistant_id": ids["mode_id"], "namespace": "webSearch"},
        visitor,
        stranger,
        viewer.api,
        refused,
    )
    walk_routes(ids, visitor, stranger, viewer.api, refused)
    walk_pages(ids, client, outsider, User.objects.get(username="vi"))
    walk_socket(ids, visitor, stranger, viewer)
    assert everything(but=BOOKKEEPING) == before
    project.api.post(f"{project.api.site}/threads/{run['thread_id']}/runs/{run['run_id']}/cancel")
    before = shared()
    walk_tools(viewer, stranger, model)
    assert shared() == before


def walk_routes(ids, visitor, stranger, viewer, refused):
    wrong = []

    def expect(who, status):
        response = who.request(**request) if status == 200 else refused(who, **request)
        if response.status_code != status:
            wrong.append((route, status, response.status_code, response.text[:100]))

    for route, request in routes(ids):
        expect(visitor, 401)
        if "{" not in route:
            assert route.split("/")[1] in OWN_ROUTES, route
            assert not route.startswith("GET") or b"Private" not in stranger.request(**request).content, route
            continue
        expect(stranger, 404)
        if PERSONAL.search(route):
            expect(viewer, 404)
        elif route not in VIEWERS_WRITE:
            expect(viewer, 200 if route.startswith("GET") and route not in OWNERS_READ else 403)
    assert not wrong


def walk_protocol(ids, visitor, stranger, viewer, refused):
    """A thread or an assistant is one user's. test_protocol.py has what a viewer does with their own."""
    for route, request in routes({**ids, "checkpoint_id": "any", "rest": "any"}, protocol):
        request["url"] = visitor.site + request["url"]
        request["json"] = {**LATER, "values": {}, "version": 1}
        assert refused(visitor, **request).status_code == (
            200 if route in ("GET /ok", "GET /info") else 401
        ), route
        for other in (stranger, viewer):
            if "_id}" in route:
                assert refused(other, **request).status_code == 404, route
            elif re.search("^GET|search|count|namespaces", route):
                assert "Private" not in other.request(**{**request, "json": {}}).text, route


def walk_pages(ids, client, outsider, viewer):
    assert set(get_resolver().namespace_dict) == {"api", "protocol", "admin"}
    paths = {pattern: page_path(pattern, ids) for pattern in set(pages()) - PUBLIC_PAGES}
    for model in admin.site._registry:
        path = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        paths[path[1:]] = path
    for path in paths.values():
        for response in (client.get(path), client.post(path)):
            assert re.match("/sign-in|/admin/login", response.url), path
    for user in (outsider, viewer):
        client.force_login(user)
        for pattern, path in paths.items():
            response = client.get(path)
            assert "default-src 'none'" in response["Content-Security-Policy"], path
            if pattern in OWN_PAGES:
                assert user == viewer or "Private" not in response.text, path
                continue
            statuses = {response.status_code, client.post(path, {"role": "owner", "name": "x"}).status_code}
            if STAFF_PAGES.match(pattern):
                assert statuses <= {302, 403, 405}, path
            elif user == outsider or PERSONAL.search(pattern):
                assert statuses - {405} == {404}, path
            else:
                assert response.status_code in (200, 405), path


def walk_socket(ids, visitor, stranger, viewer):
    assert [str(each.pattern) for each in sockets] == [
        "ws/projects/<uuid:project_id>",
        # tests/coediting/test_refusals.py walks this one.
        "ws/projects/<uuid:project_id>/live",
        "",
    ]
    for headers in ({}, None):
        with pytest.raises(InvalidStatus), ProjectApi(stranger, viewer.id).socket(headers):
            pass
    document = {"document_id": ids["document_id"]}
    work = [
        {"next": "generateArtifact"},
        {"message": "x", "webSearchEnabled": True},
        {**document, "message": "x", "selection": {"start": 0, "end": 4}},
        *({**document, name: True} for name in ("suggest", "update", "regenerateWithEmojis")),
        {**document, "next": "rewriteArtifact"},
        {**document, "review": []},
    ]
    others = [
        *({"type": "chat", "message": "x", name: ids[name]} for name in ("conversation_id", "draft_id")),
        *({"type": name, "run_id": ids["run_id"]} for name in ("retry", "cancel")),
        {"type": "chat", "proposal_id": ids["proposal_id"]},
        {"type": "resend", "message_id": ids["message_id"]},
    ]
    assert {each["type"] for each in others} == set(
        re.findall(r'case "(\w+)"', inspect.getsource(ProjectConsumer))
    )
    with viewer.socket() as socket:
        for status, messages in ((403, work), (404, others)):
            for message in messages:
                socket.send(json.dumps({"type": "chat", **message}))
                assert read_to(received(socket), "error")[-1]["status"] == status, message


def walk_tools(viewer, stranger, model):
    assert {*READING_TOOLS, *CHANGING_TOOLS} == set(TOOLS)

    def call(project, tools):
        first, *more = tools.items()
        model.will(calls(first[0], *(calls(name, **each) for name, each in more), **first[1]), "Done.")
        project.chat("Remember and forget. The course has 5 modules.")
        results = [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"]
        return dict(zip(tools, results, strict=True))

    asked = len(model.background_requests)
    for name, result in call(viewer, READING_TOOLS | CHANGING_TOOLS).items():
        assert ("You are a viewer" if name in CHANGING_TOOLS else "<") in result, name
    viewer.settle()
    assert len(model.background_requests) == asked
    elsewhere = stranger.project("Elsewhere")
    found = call(elsewhere, READING_TOOLS)
    elsewhere.settle()
    assert found["read_field"].startswith("Error") and "text Private" not in str(found)
    stranger.ok("POST", "/account/delete", username="outsider")


def test_a_writer_who_became_a_viewer_changes_nothing_through_what_is_their_own(ids, project, editor, model):
    project.api.ok("PATCH", member(project, "ed"), role="owner")
    project.api.ok("PATCH", member(project, "ada"), role="viewer")
    before = shared()
    leaving = ("DELETE /members", "DELETE /tokens", "DELETE /profiles")
    for route, request in sorted(routes(ids), key=lambda each: each[0].startswith("DELETE")):
        if "{" in route and not route.startswith(("GET", *leaving)):
            model.will("Fine.")
            assert project.api.request(**request).status_code < 500, route
    assert Membership.objects.filter(role="viewer").exists() and shared() == before
