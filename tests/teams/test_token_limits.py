"""Tokens that are limited to one project, to reading, or in time."""

import json
import re
from datetime import timedelta
from io import StringIO
from uuid import uuid4

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from agents.protocol.api import api as protocol
from agents.protocol.models import ThreadRun
from cocreate.accounts import token_routes
from cocreate.accounts.models import ApiToken
from cocreate.api import api as rest
from cocreate.projects import sockets
from tests.clients import Api, ProjectApi, read_to, received
from tests.conftest import PASSWORD
from tests.scripted_model import answers, calls, replaces, text_of
from tests.teams.stock import everything, routes, stock

BOOKKEEPING = [
    "accounts.RateLimitCounter",
    "conversations.Conversation",
    "protocol.Thread",
    "protocol.StoreItem",
]
LATER = {"assistant_id": "agent", "input": {"messages": ["Private"]}, "after_seconds": 3600}
# What lets someone in, or could outlast a token.
DOORS = re.compile(r"/tokens|/invitations| /join|/links|/members/|^(?!GET).* /account")


def limited(api, **limits):
    return Api(api.site, api.ok("POST", "/tokens", name="Limited", **limits)["token"])


def tomorrow():
    return (timezone.now() + timedelta(days=1)).isoformat()


def live_socket(api, project):
    address = f"{api.site.replace('http', 'ws')}/ws{project.path}/live"
    return connect(address, additional_headers={"Authorization": api.headers["Authorization"]}, proxy=None)


def all_routes(site, ids):
    """Each with its name, its name in the tables, and a request."""
    # test_walk.py is the one that fails for want of an id.
    ids = {name: uuid4() for each in rest.urls[0] for name in each.pattern.converters} | ids
    for route, request in routes(ids):
        yield route, re.sub(r"{\w+}", "*", route).replace(" ", " /api/v1"), request
    for route, request in routes({**ids, "checkpoint_id": "any", "rest": "any"}, protocol):
        if route not in ("GET /ok", "GET /info"):
            request |= {"url": site + request["url"], "json": {**LATER, "values": {}, "version": 1}}
            yield route, re.sub(r"{\w+}", "*", route), request


def test_every_route_holds_each_limit(project, api, model, refused):
    ids = stock(project, model)
    ids["reference_id"] = project.api.items(f"{project.path}/references")[0]["id"]
    run = api.post(f"{api.site}/threads/{ids['conversation_id']}/runs", json=LATER).json()
    ids |= {"thread_id": run["thread_id"], "assistant_id": ids["mode_id"], "namespace": "webSearch"}
    elsewhere = limited(api, project_id=api.project("Elsewhere").id)
    reader, expiring = limited(api, read_only=True), limited(api, expires_at=tomorrow())
    listed = token_routes.PROJECT_ROUTES | token_routes.ACCOUNT_ROUTES
    walked = list(all_routes(api.site, ids))
    assert set(listed) <= {name for _, name, _ in walked}
    assert not [route for route, name, _ in walked if name in listed and DOORS.search(route)]

    before, wrong = everything(but=BOOKKEEPING), []
    for route, name, request in walked:
        if name not in listed:
            expected = [(elsewhere, {403}), (reader, {403}), (expiring, {403})]
        else:
            expected = [(reader, {403} if listed[name] else {200, 400, 404, 422})]
            if name in token_routes.ACCOUNT_ROUTES:
                expected.append((elsewhere, {403}))
            elif "{" in route or not listed[name]:
                expected.append((elsewhere, {404} if "{" in route else {200, 400}))
        for who, statuses in expected:
            response = who.request(**request) if 200 in statuses else refused(who, **request)
            if response.status_code not in statuses or (who is elsewhere and b"Private" in response.content):
                wrong.append((route, statuses, response.status_code, response.text[:100]))
    for way in ("join", "stream"):
        path = f"{api.site}/threads/{run['thread_id']}/runs/{run['run_id']}/{way}?cancel_on_disconnect=true"
        with reader.stream("GET", path) as response:
            assert response.status_code == 403
    beyond = {**LATER, "after_seconds": 2 * 24 * 3600}
    assert "expires before" in expiring.post(f"{api.site}/threads/{run['thread_id']}/runs", json=beyond).text
    assert not wrong
    assert everything(but=BOOKKEEPING) == before
    api.post(f"{api.site}/threads/{run['thread_id']}/runs/{run['run_id']}/cancel")


def test_a_route_that_is_not_listed_is_closed(project, api, monkeypatch):
    own = limited(api, project_id=project.id)
    assert [each["id"] for each in own.items("/projects")] == [project.id]
    monkeypatch.delitem(token_routes.PROJECT_ROUTES, "GET /api/v1/projects")
    assert "A limited token cannot" in own.refusal("GET", "/projects")
    assert api.items("/projects")


def test_a_token_for_one_project_reads_nothing_of_the_account_through_a_turn_or_a_job(project, api, model):
    api.ok("POST", "/memories", content="Never say Private.")
    profile = api.ok("POST", "/profiles", name="Me")["id"]
    diary = api.project("Other").add_document("Diary", "Private sample.")
    api.ok("POST", f"/profiles/{profile}/samples", document_id=diary["id"])
    api.ok("PATCH", project.path, creator_profile_id=profile)
    project.remember("Keep it short.")
    essay = project.add_document("Essay", "We love synergy.")
    own = ProjectApi(limited(api, project_id=project.id), project.id)

    model.will(*["Hello."] * 3)
    runs = [who.chat("I write about rye.")["run_id"] for who in (project, own, project)]
    project.settle()
    model.will_reflect(
        answers(breaches=[]), answers(breaches=[{"memory": 1, "quote": "synergy", "fix": "work"}])
    )
    for who in (own, project):
        who.api.ok("POST", f"/documents/{essay['id']}/check")
        project.settle()
    assert [text_of(each).count("Private") for each in model.requests] == [2, 0, 2]
    assert ["Private" in text_of(each) for each in model.background_requests] == [
        True,
        False,
        True,
        False,
        True,
    ]
    given = [
        who.items(f"/runs/{run}/memories")
        for who, run in [(api, runs[0]), (own.api, runs[0]), (api, runs[1])]
    ]
    assert list(map(len, given)) == [2, 1, 1]
    assert ["Private" in str(who.page(essay)["suggestions"]) for who in (project, own)] == [True, False]


def test_a_token_for_one_project_uses_and_changes_nothing_of_the_account(project, api, model):
    everywhere = api.ok("POST", "/memories", content="Use British spelling.")
    action = api.ok("POST", "/actions", title="Private", prompt="Private")
    api.ok("POST", "/modes", name="private")
    own = ProjectApi(limited(api, project_id=project.id), project.id)
    model.will(
        calls(
            "manage_memory",
            calls("manage_skill", action="list"),
            calls("manage_skill", action="save", title="New", prompt="x"),
            action="forget",
            content="Use British spelling.",
        ),
        "I could not.",
    )
    unknown, *cards = own.cards("Forget British spelling.")
    assert unknown["text"].endswith("The nearest: –")
    assert ["limited to one project" in each["text"] for each in cards] == [True] * 2
    own.settle()
    model.will("Noted.")
    model.will_reflect(replaces("Use British spelling.", "Use American spelling."))
    project.chat("Use American spelling.")

    (rival,) = own.memory_items()
    here, other = own.remember("Keep it short."), api.project("Other")
    acting = {"document_id": own.add_document("Essay", "Text")["id"], "customQuickActionId": action["id"]}
    for method, path, body, status in [
        ("POST", f"/memories/{rival['id']}/settle", {"keep": "new"}, 403),
        ("POST", f"/memories/{here['id']}/move", {"project_id": None}, 403),
        ("POST", f"/memories/{here['id']}/move", {"project_id": other.id}, 404),
        ("GET", f"/memories/{everywhere['id']}", None, 404),
        ("DELETE", f"/memories/{everywhere['id']}", None, 404),
        ("PATCH", project.path, {"creator_profile_id": api.ok("POST", "/profiles", name="Me")["id"]}, 403),
        ("POST", f"{own.path}/chat", acting, 403),
        ("POST", f"{own.path}/chat", {"message": "Hi", "mode": "private"}, 404),
    ]:
        assert own.api.request(method, path, json=body).status_code == status, path
    assert [each["content"] for each in api.items("/memories")] == ["Use British spelling."]
    assert "private" not in own.api.refusal("POST", f"{own.path}/chat", message="Hi", mode="none")
    api.ok("POST", f"{project.path}/conversations", mode="private")
    model.will("Hello.")
    assert own.chat("Hi", mode="private")["reply"] == "Hello."


def test_a_langgraph_client_with_a_token_for_one_project_works_in_that_project(project, api, model):
    other, site = api.project("Other"), api.site
    other.remember("Private")
    api.ok("POST", "/memories", content="Use British spelling.")
    unplaced = api.ok("POST", f"{site}/threads", metadata={"note": "Private"})["thread_id"]
    api.ok("PUT", f"{site}/store/items", namespace=["notes"], key="a", value={"text": "Private"})
    own = limited(api, project_id=project.id)

    thread = own.ok("POST", f"{site}/threads")["thread_id"]
    model.will(calls("manage_memory", action="forget", content="Use British spelling."), "I could not.")
    own.ok(
        "POST", f"{site}/threads/{thread}/runs/wait", assistant_id="agent", input={"messages": ["Forget it."]}
    )
    assert project.messages()[-1] == ("assistant", "I could not.")
    assert len(api.items("/memories")) == 1
    assert [each["thread_id"] for each in own.ok("POST", f"{site}/threads/search")] == [thread]
    address = {"namespace": ["memories", "agent"], "key": "reflection"}
    own.ok("PUT", f"{site}/store/items", **address, value={"content": ["Keep it short."]})
    assert project.memories() == ["Keep it short."]
    (found,) = own.ok("POST", f"{site}/store/items/search")["items"]
    assert found["value"] == {"styleRules": [], "content": ["Keep it short."]}

    title = {"assistant_id": "thread_title", "config": {"configurable": {"open_canvas_thread_id": unplaced}}}
    for method, path, body, status in [
        ("POST", "/threads", {"metadata": {"project_id": other.id}}, 404),
        ("GET", f"/threads/{unplaced}", None, 404),
        ("GET", f"/threads/{other.id}:assistant", None, 404),
        ("POST", "/runs/wait", title, 404),
        ("GET", f"/store/items?namespace=memories.{other.id}&key=reflection", None, 404),
        ("GET", "/store/items?namespace=notes&key=a", None, 403),
        ("GET", "/store/items?namespace=custom_actions.ada&key=actions", None, 403),
        ("DELETE", "/store/items", {"namespace": ["notes"], "key": "a"}, 403),
    ]:
        assert own.request(method, site + path, json=body).status_code == status, path
    assert len(api.items("/projects")) == 2


def test_both_sockets_hold_the_limits(project, api, model):
    other = api.project("Other")
    document = other.add_document("Private", "Private")
    state = api.ok("GET", f"/documents/{document['id']}/live")
    update = {"document_id": document["id"], "epoch": state["epoch"], "update": state["state"]}
    own, reader = limited(api, project_id=project.id), limited(api, read_only=True)
    for opening in (ProjectApi(own, other.id).socket, lambda: live_socket(own, other)):
        with pytest.raises(InvalidStatus), opening():
            pass
    for socket, message, status in [
        (lambda: live_socket(own, project), {"type": "update", **update}, 404),
        (lambda: live_socket(reader, other), {"type": "update", **update}, 403),
        (ProjectApi(reader, other.id).socket, {"type": "chat", "message": "Hi"}, 403),
    ]:
        with socket() as opened:
            opened.send(json.dumps(message))
            assert read_to(received(opened), "error")[-1]["status"] == status

    with ProjectApi(own, project.id).socket() as socket:
        api.ok("POST", "/memories", content="Private")
        model.will("Hello.")
        project.chat("Hi")
        assert "Private" not in str(read_to(received(socket), "done"))


def test_a_token_that_expires_ends_its_open_sockets(project, api, monkeypatch):
    monkeypatch.setattr(sockets, "LOGIN_CHECK_SECONDS", 0.02)
    own = limited(api, expires_at=tomorrow())
    assert own.project("Another")
    with ProjectApi(own, project.id).socket() as first, live_socket(own, project) as second:
        ApiToken.objects.filter(name="Limited").update(expires_at=timezone.now())
        for socket in (first, second):
            with pytest.raises(ConnectionClosed) as closed:
                list(received(socket))
            assert closed.value.rcvd.code == 4401
    assert {own.get(path).status_code for path in ("/projects", f"{api.site}/threads")} == {401}


@pytest.mark.parametrize("ending", ["revoked", "expired", "a new password"])
def test_a_run_that_waits_ends_with_its_token(project, api, model, ending):
    own = limited(api, expires_at=tomorrow())
    thread = api.ok("POST", f"{api.site}/threads", metadata={"project_id": project.id})["thread_id"]
    runs = f"{api.site}/threads/{thread}/runs"
    ended, kept = (f"{runs}/{who.ok('POST', runs, **LATER)['run_id']}" for who in (own, api))
    token = ApiToken.objects.filter(name="Limited")
    if ending == "expired":
        token.update(expires_at=timezone.now())
        ThreadRun.objects.filter(number=1).update(due_at=timezone.now())
    elif ending == "revoked":
        api.ok("DELETE", f"/tokens/{token.get().pk}")
    else:
        api.ok("POST", "/account/password", password=PASSWORD, new_password="another quiet harbour")
    model.will("Hello.")
    api.ok("POST", f"{runs}/wait", assistant_id="agent", input={"messages": ["Hi"]})
    assert [api.ok("GET", each)["status"] for each in (ended, kept)] == ["interrupted", "pending"]
    assert project.messages() == [("user", "Hi"), ("assistant", "Hello.")]


def test_limits_are_checked_when_a_token_is_made(project, api, api_of, owner, writer):
    foreign = api_of(owner).project("Foreign")
    assert "No such project" in api.refusal("POST", "/tokens", name="x", project_id=foreign.id)
    assert "expiry" in api.refusal("POST", "/tokens", name="x", expires_at="2020-01-01T00:00Z")
    assert "readonly" in api.refusal("POST", "/tokens", name="x", readonly=True)
    with pytest.raises(CommandError, match="The projects are: Newsletter"):
        call_command("token", "ada", "--project", "Foreign")

    call_command("token", "ada", "--project", "newsletter", "--read-only", "--days", "2", stdout=StringIO())
    plain, made = api.items("/tokens")
    assert (plain["project_id"], plain["read_only"], plain["expires_at"]) == (None, False, None)
    assert (made["project_id"], made["read_only"]) == (project.id, True) and made["expires_at"] > tomorrow()
