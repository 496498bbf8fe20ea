"""Logins, tokens and the first run. teams/test_walk.py tries every page and route."""

import json
import re

import httpx
import pytest
from django.contrib.sessions.models import Session
from websockets.exceptions import ConnectionClosed, InvalidStatus

from cocreate.accounts.models import User
from cocreate.api import api as rest_api
from tests.clients import received
from tests.conftest import PASSWORD


@pytest.fixture
def outsider(site):
    return User.objects.create_user("outsider")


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


def test_each_operation_has_an_id_of_its_own_that_names_no_module():
    paths = rest_api.get_openapi_schema()["paths"]
    ids = [operation["operationId"] for methods in paths.values() for operation in methods.values()]
    assert len(ids) == len(set(ids))
    assert paths["/api/v1/projects"]["get"]["operationId"] == "list_projects"


def test_no_name_in_the_schema_stands_for_two_enumerations():
    schemas = rest_api.get_openapi_schema()["components"]["schemas"]

    def values(schema, field):
        return set(schemas[schemas[schema]["properties"][field]["$ref"].rpartition("/")[2]]["enum"])

    assert "binned" in values("ProjectOut", "status") and "stale" in values("SuggestionOut", "status")
    assert "viewer" in values("RoleIn", "role") and "assistant" in values("MessageOut", "role")
