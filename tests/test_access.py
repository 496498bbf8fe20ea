"""Login and ownership, on every page, route and socket."""

import json
import re

import httpx
import pytest
from django.contrib.sessions.models import Session
from django.urls import URLResolver, get_resolver
from websockets.exceptions import ConnectionClosed, InvalidStatus

from agents.research.models import Source
from cocreate.accounts.models import User
from cocreate.api import api as ninja
from cocreate.conversations.models import Run
from cocreate.documents.models import Image, Version
from memory.models import Consolidation, MemoryChange
from tests.clients import received
from tests.conftest import PASSWORD
from tests.scripted_model import calls

PUBLIC = {
    "health",
    "ready",
    "metrics",
    "strings.js",
    "first-run",
    "sign-in",
    "^api/",
    r"^(?:assistants|threads|runs|store)\b",
}
BODY = {
    "name": "x",
    "text": "x",
    "content": "x",
    "base_revision": 1,
    "html": "x",
    "guide": "x",
    "index": 0,
    "project_id": None,
}


@pytest.fixture
def outsider(site):
    return User.objects.create_user("outsider")


@pytest.fixture
def ids(api, project, model):
    document = project.add_document("Private", "text")
    model.will(calls("edit_field", name="Private", edits=[{"find": "text", "replace": "x"}]), "Hello.", " ")
    run_id = project.chat("Hi")["run_id"]
    project.chat(document_id=document["id"], next="rewriteArtifact")
    run = Run.objects.get(pk=run_id)
    report = Version.objects.get().reports.create(score=5, verdicts=[])
    source = {"project_id": project.id, "number": 1}
    return {
        "key": "coach",
        "conversation_id": str(run.conversation_id),
        "proposal_id": str(run.proposals.create(arguments={}).pk),
        "finding_id": str(report.findings.create(rank=1, severity=1, remarks=[]).pk),
        "source_id": str(Source.objects.create(**source).pk),
        "attachment_id": project.attach("notes.txt", "Private.")["id"],
        "phase_id": api.ok("POST", f"{project.path}/phases", name="First")["id"],
        "persona_id": api.ok("POST", f"{project.path}/personas", name="Mia")["id"],
        "profile_id": api.ok("POST", "/profiles", name="Mine")["id"],
        "template_id": api.ok("POST", f"{project.path}/template")["id"],
        "verdict": "accept",
        "suggestion_id": project.page(document)["suggestions"][0]["id"],
        "draft_id": project.page(document)["drafts"][0],
        "action_id": api.ok("POST", "/actions", title="Mine", prompt="x")["id"],
        "image_id": str(Image.objects.create(project_id=project.id).pk),
        "project_id": project.id,
        "document_id": document["id"],
        "version_id": project.versions(document)[0]["id"],
        "run_id": run_id,
        "message_id": api.items(f"{project.path}/messages")[0]["id"],
        "memory_id": project.remember("Private.")["id"],
        "change_id": str(MemoryChange.objects.get().pk),
        "consolidation_id": str(Consolidation.objects.create(project_id=project.id).pk),
        "mode_id": api.ok("POST", "/modes", name="mine")["id"],
        "token_id": api.items("/tokens")[0]["id"],
    }


def pages(patterns):
    for pattern in patterns:
        if not isinstance(pattern, URLResolver):
            yield str(pattern.pattern)
        elif not pattern.namespace:
            yield from pages(pattern.url_patterns)


def test_every_route_refuses_a_visitor_and_hides_from_an_outsider(site, ids, api_of, outsider):
    stranger, visitor = api_of(outsider), api_of(outsider)
    del visitor.headers["Authorization"]
    for template, methods in ninja.get_openapi_schema()["paths"].items():
        path = template.removeprefix("/api/v1").format(**ids)
        body = {"message": "x"} if path.endswith("/chat") else BODY
        for method in methods:
            assert visitor.request(method, path, json=body).status_code == 401, (method, template)
            if "{" in template:
                assert stranger.request(method, path, json=body).status_code == 404, (method, template)
    assert (stranger.items("/projects"), len(stranger.items("/modes"))) == ([], 5)


def test_every_page_needs_a_login_and_hides_from_an_outsider(ids, client, outsider):
    paths = {
        route: "/" + re.sub(r"<\w+:(\w+)>", lambda found: ids[found[1]], route)
        for route in set(pages(get_resolver().url_patterns)) - PUBLIC
    }
    for path in paths.values():
        assert re.match("/sign-in|/admin/login", client.get(path).url), path
    client.force_login(outsider)
    for route, path in paths.items():
        if "<" in route:
            assert {client.get(path).status_code, client.post(path).status_code} - {405} == {404}, path
    assert client.get("/admin/prompt-preview/").status_code == 302


def test_a_browsers_login_needs_its_csrf_token_and_a_revoked_token_is_refused(site, api, client, writer):
    client.force_login(writer)
    with httpx.Client(
        base_url=site, cookies={"cocreate_session": client.session.session_key}, trust_env=False
    ) as browser:
        assert browser.get("/api/v1/projects").status_code == 200
        assert browser.post("/api/v1/projects", json={"name": "x"}).status_code == 403
    client.post(f"/settings/tokens/{api.items('/tokens')[0]['id']}/revoke")
    assert api.get("/projects").status_code == 401


def test_a_token_is_shown_once(client, writer):
    client.force_login(writer)
    secret = client.post("/settings/tokens", {"name": "Script"}).context["secret"]
    assert secret not in client.get("/settings/tokens").text + str(writer.tokens.values())
    client.logout()
    assert client.get("/api/v1/modes", headers={"Authorization": f"Bearer {secret}"}).status_code == 200


def test_the_socket_checks_login_membership_and_origin(site, project, client, writer, api_of, outsider):
    client.force_login(writer)
    cookie = {"Cookie": f"cocreate_session={client.session.session_key}"}
    refused = [({}, site), ({"Authorization": api_of(outsider).headers["Authorization"]}, None)]
    for headers, origin in [*refused, (cookie, "http://127.0.0.1:1"), (cookie, "null")]:
        with pytest.raises(InvalidStatus), project.socket(headers, origin=origin):
            pass
    with project.socket(cookie, origin=site) as socket:
        Session.objects.all().delete()
        socket.send(json.dumps({"type": "chat", "message": "Hi"}))
        with pytest.raises(ConnectionClosed, match="4401"):
            next(received(socket))
    assert project.messages() == []


OWNER = {"username": "first", "password1": PASSWORD, "password2": PASSWORD}


@pytest.mark.django_db
@pytest.mark.parametrize(
    "afar", [{"REMOTE_ADDR": "192.0.2.7"}, {"HTTP_X_FORWARDED_FOR": "192.0.2.7"}, {"HTTP_HOST": "testserver"}]
)
def test_only_someone_at_the_machine_becomes_the_owner_and_only_once(client, afar):
    here = {"HTTP_HOST": "127.0.0.1:8000"}
    assert client.post("/first-run", OWNER, **{**here, **afar}).status_code == 403
    assert client.post("/first-run", OWNER, follow=True, **here).request["PATH_INFO"] == "/settings/model"
    client.logout()
    client.post("/first-run", {**OWNER, "username": "second"}, **here)
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]


def test_the_api_docs_load_nothing_from_another_host(api):
    assert not re.findall(r'(?:src|href)="(?:https?:)?//', api.get("/docs").text)
    assert "/api/v1/projects/{project_id}/chat" in api.get("/openapi.json").json()["paths"]
    assert api.get("/nothing").json()["detail"].startswith("No such route")
