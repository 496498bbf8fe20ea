"""Tokens, ownership, secrets and CORS."""

import json

import httpx
import pytest
from django.core import serializers
from django.test import Client

from agents.protocol.models import Assistant, Thread, ThreadRun
from cocreate.accounts.models import User
from cocreate.conversations.models import Message, Run
from tests.protocol.conftest import ask, refusal


def test_what_is_someone_elses_cannot_be_named_in_a_body(site, sdk, sdk_of, thread, project, model):
    model.will("Hi.")
    sdk.runs.wait(thread, "agent", input=ask())
    sdk.store.put_item(["mine"], "k", {"n": 1})
    assistant = sdk.assistants.create("agent")["assistant_id"]
    with (
        sdk_of(User.objects.create_user("outsider")) as other,
        httpx.Client(base_url=site, trust_env=False) as visitor,
    ):
        assert visitor.get("/threads", headers={"x-api-key": "cc_wrong"}).status_code == 401
        assert (other.threads.search(), other.store.get_item(["mine"], "k")) == ([], None)
        for call in (
            lambda: other.threads.get(f"{project.id}:assistant"),
            lambda: other.threads.create(metadata={"project_id": project.id}),
            lambda: other.threads.create(thread_id=thread, if_exists="do_nothing"),
            lambda: other.runs.wait(thread, "agent", input=ask(), if_not_exists="create"),
            lambda: other.runs.wait(None, assistant, input=ask()),
            lambda: other.runs.wait(None, "summarizer", input={"threadId": thread}),
            lambda: other.store.get_item(["memories", project.id], "reflection"),
            lambda: other.store.put_item(["context_documents"], assistant, {"documents": []}),
        ):
            assert refusal(call)[0] == 404


def test_logins_and_keys_are_neither_stored_nor_echoed(sdk, http, model):
    azure = {
        "provider": "azure_openai",
        "azureConfig": {"azureOpenAIApiKey": "SECRET", "azureOpenAIApiVersion": "1"},
    }
    login = {"supabase_session": {"access_token": "SECRET"}, "supabase_user_id": "SECRET"}
    config = {"configurable": {**login, "modelConfig": azure, "apiKey": "SECRET", "tone": "dry"}}
    assistant = sdk.assistants.create("agent", config=config)
    thread = sdk.threads.create(metadata={"supabase_user_id": "u1", "modelConfig": azure})
    model.will("Hi.")
    arguments = {"input": ask(), "config": config, "stream_mode": ["events", "values"]}
    parts = list(sdk.runs.stream(thread["thread_id"], assistant["assistant_id"], **arguments))
    runs = sdk.runs.list(thread["thread_id"])
    rows = [row for table in (Assistant, Thread, ThreadRun, Run, Message) for row in table.objects.all()]
    assert "SECRET" not in json.dumps([assistant, thread, parts, runs]) + serializers.serialize("json", rows)
    assert (runs[0]["status"], runs[0]["kwargs"]["config"]["configurable"]["tone"]) == ("success", "dry")
    assert len(sdk.threads.search(metadata={"supabase_user_id": "u1"})) == 1


@pytest.mark.parametrize(
    "body", [b"{x", b"[]", b'{"metadata": {"a": NaN}}', b'{"metadata": {"a": "\\u0000"}}', b"[" * 5000]
)
def test_a_body_that_cannot_be_stored_is_refused(http, body):
    response = http.post("/threads", content=body)
    assert (response.status_code, type(response.json()["detail"])) == (422, str)


def test_an_unknown_route_or_method_gets_json(http):
    assert http.get("/threads/a/b/c").json() == {"detail": "Not supported: GET /threads/a/b/c."}
    assert http.put("/threads").json()["detail"].startswith("This route takes")


@pytest.mark.django_db
def test_cors_is_off_by_default():
    asking = {"Origin": "http://localhost:3000", "Access-Control-Request-Method": "POST"}
    assert "Access-Control-Allow-Origin" not in Client().options("/threads", headers=asking)


@pytest.mark.slow
def test_cors_opens_only_these_routes_to_the_origins_that_are_set(migrated):
    server = migrated.serve(COCREATE_CORS_ORIGINS="http://localhost:3000/, https://canvas.test")

    def allowed(path, origin):
        asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        return httpx.options(server.url + path, headers=asking, trust_env=False).headers.get(
            "Access-Control-Allow-Origin"
        )

    assert allowed("/threads/search", "http://localhost:3000") == "http://localhost:3000"
    assert (
        allowed("/threads", "http://localhost:3001"),
        allowed("/api/v1/projects", "https://canvas.test"),
    ) == (None, None)
