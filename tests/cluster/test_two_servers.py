"""Two servers and two workers, each a process with a data folder of its own, on PostgreSQL and Redis."""

import signal
import ssl
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from langgraph_sdk import get_sync_client

from tests.clients import Api, ProjectApi, events_of, joined, read_to, rebuilt, received, until
from tests.cluster.proxy import Nginx
from tests.coediting.typist import Typist
from tests.mcp.test_server import talk
from tests.processes import ROOT, Installation
from tests.scripted_model import Hold, ScriptedModel, notes, says

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(600)]


@dataclass
class Cluster:
    model: ScriptedModel
    servers: list
    workers: list
    installation: Installation
    token: str


@pytest.fixture(scope="module")
def cluster(services, tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("cluster"), ScriptedModel()
    with Installation(folder) as installation:
        installation.use(model)
        installation.forks = True
        installation.env |= services.new_studio() | {
            "COCREATE_FILES_DIR": str(folder / "shared"),
            "COCREATE_RATE_LIMITS": "off",
        }
        # They start together on an empty database, and all of them migrate.
        processes = [
            installation.start(*arguments, COCREATE_DATA_DIR=str(folder / str(number)))
            for number, arguments in enumerate(2 * [("--port", "0", "--no-browser")] + 2 * [("worker",)])
        ]
        for process in processes:
            process.ready()
        token = installation.run("token", "ada", "--create").stdout.strip()
        yield Cluster(model, processes[:2], processes[2:], installation, token)
    model.close()
    assert not model.complaints


@pytest.fixture
def here(cluster):
    """A new project, through the first server."""
    with Api(cluster.servers[0].url, cluster.token, timeout=90) as api:
        yield (project := api.project())
        # Or its reflection would take the answer that the next test queues.
        project.memories(90)


@pytest.fixture
def there(cluster, here):
    """The same project, through the second."""
    with Api(cluster.servers[1].url, cluster.token, timeout=90) as api:
        yield ProjectApi(api, here.id)


def test_a_run_is_watched_rejoined_and_stopped_from_the_other_server(cluster, here, there):
    cluster.model.will(says("One", first := Hold(), " two", second := Hold(), " three"))
    with there.socket() as socket, here.stream("Count.") as events:
        run_id = read_to(events, "token")[0]["run_id"]
        watched = read_to(received(socket), "snapshot")
        assert there.api.post(f"{there.path}/chat", json={"message": "Me too."}).status_code == 409
        first.release()
        while rebuilt(watched) != "One two":
            watched.append(next(received(socket)))
        with there.api.stream("GET", f"/runs/{run_id}/events") as response:
            rejoined = events_of(response)
            opening = next(rejoined)
            stopped = there.api.ok("POST", f"/runs/{run_id}/cancel")
            assert rebuilt([opening, *rejoined]) == "One two"
        assert (stopped["status"], stopped["reply"]) == ("interrupted", "One two")
        assert list(events)[-1]["status"] == read_to(received(socket), "done")[-1]["status"] == "interrupted"
    assert second.aborted.wait(10)


def test_a_langgraph_run_is_joined_from_the_other_server(cluster, here):
    one, other = (get_sync_client(url=server.url, api_key=cluster.token) for server in cluster.servers)
    cluster.model.will(says("One", hold := Hold(), " two"))
    thread = one.threads.create(metadata={"project_id": here.id})["thread_id"]
    run = one.runs.create(thread, "agent", input={"messages": [{"role": "user", "content": "Thanks."}]})
    hold.wait()
    assert other.threads.get(thread)["status"] == "busy"
    hold.release()
    assert other.runs.join(thread, run["run_id"])["messages"][-1]["content"] == "One two"


def test_a_worker_reflects_once_and_both_servers_hear_of_it(cluster, here, there):
    cluster.model.will("Noted.")
    cluster.model.will_reflect(notes("Write briefly."))
    with here.socket() as one, there.socket() as other:
        here.chat("Be brief.")
        assert there.memories(90) == ["Write briefly."]
        for socket in (one, other):
            assert next(each["content"] for each in received(socket) if "content" in each) == "Write briefly."
    assert sum("Be brief." in str(request) for request in cluster.model.background_requests) == 1


def test_an_mcp_client_needs_no_session_and_its_change_shows_on_the_other_server(here, there):
    call = {"name": "remember", "arguments": {"project": here.id, "content": "Write briefly."}}
    with there.socket() as socket:
        # As if a proxy had sent the client's `initialize` to the other server.
        here.api.post(
            f"{here.api.site}/mcp", json={"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}
        )
        assert read_to(received(socket), "mcp")[-1]["subject"] == "Write briefly."


def test_an_image_sent_to_one_server_is_served_by_the_other(here, there):
    picture = (ROOT / "tests/files/samples/buoy.png").read_bytes()
    address = here.api.post(f"{here.path}/images", files={"file": ("buoy.png", picture)}).json()["url"]
    assert there.api.get(there.api.site + address).content == picture


def test_of_changes_that_race_across_servers_one_wins(here, there):
    document = here.add_document("Draft", "Base")

    def race(method, path, body):
        def send(number):
            return (here, there)[number % 2].api.request(method, path, json=body(number)).status_code

        with ThreadPoolExecutor(8) as threads:
            return sorted(threads.map(send, range(8)))

    base = {"base_revision": document["revision"]}
    assert race("PUT", f"/documents/{document['id']}", lambda n: {"text": f"{n}", **base}) == [
        200,
        *7 * [409],
    ]
    assert max(race("POST", f"{here.path}/memories", lambda n: {"content": "Use British spelling."})) < 300
    assert max(race("POST", f"{here.path}/documents", lambda n: {"name": "Twin", "text": ""})) < 500
    assert (len(here.versions(document)), here.memories()) == (2, ["Use British spelling."])
    assert sorted(there.texts()) == ["Draft", "Twin"]


def test_two_servers_seed_a_document_once_and_relay_what_is_typed_at_the_same_time(here, there):
    document = here.add_document("Draft", "Once.")

    def write(typist, letter):
        for _ in range(20):
            typist.type(0, letter)

    with ThreadPoolExecutor(2) as threads:
        one, other = threads.map(lambda project: Typist(project, document), (here, there))
        with one, other:
            list(threads.map(write, (one, other), "潮😀"))
            text = there.save(document, here.page(document)["text"] + " End.")["text"]
            one.hears(text), other.hears(text)
    assert sorted(text) == sorted("潮😀" * 20 + "Once. End.")


def test_more_streams_than_the_pool_has_connections_all_finish(cluster, here):
    holds = [Hold() for _ in range(18)]
    projects = [here.api.project(f"Project {number}") for number in range(len(holds))]
    cluster.model.will(*(says("Half", hold, " and half") for hold in holds))
    with ThreadPoolExecutor(len(holds)) as threads:
        streams = threads.map(lambda project: project.events("Thanks."), projects)
        for hold in holds:
            hold.wait()
        assert here.texts() == {}
        for hold in holds:
            hold.release()
        assert {(rebuilt(events), events[-1]["status"]) for events in streams} == {
            ("Half and half", "success")
        }
    for project in projects:
        project.settle()


def test_while_redis_is_down_writing_goes_on_and_afterwards_tabs_and_jobs_catch_up(
    cluster, services, here, there
):
    cluster.model.will("Still here.")
    cluster.model.will_reflect(notes("Write briefly."))
    with there.socket() as socket:
        services.redis.kill()
        try:
            assert here.api.get(f"{here.api.site}/ready").json() == {"status": "degraded", "redis": "down"}
            document = here.add_document("Draft")
            assert joined(here.events("Be brief.")) == "Still here."
        finally:
            services.redis.start()
        read_to(received(socket), "resync")
        revision = here.save(document, "Text")["revision"]
        assert any(event.get("revision") == revision for event in received(socket))
    assert there.memories(60) == ["Write briefly."]


def test_a_run_outlasts_a_restart_of_postgresql_while_the_servers_say_that_they_are_not_ready(
    cluster, services, here
):
    cluster.model.will(says("One", hold := Hold(), " two"))
    with here.stream("Thanks.") as stream:
        events = read_to(stream, "token")
        services.postgres.kill()
        try:
            probes = [here.api.get(f"{here.api.site}/{path}").status_code for path in ("health", "ready")]
        finally:
            services.postgres.start()
        until(lambda: here.api.get(here.path).is_success)
        hold.release()
        events += stream
    assert (probes, rebuilt(events), events[-1]["status"]) == ([200, 503], "One two", "success")
    assert here.messages()[-1] == ("assistant", "One two")


def test_behind_nginx_streams_and_sockets_are_not_held_back(cluster, here, tmp_path):
    nginx = Nginx(tmp_path, [server.url for server in cluster.servers])
    nginx.start()
    try:
        project = ProjectApi(Api(nginx.url, cluster.token), here.id)
        cluster.model.will(says("One", hold := Hold(), " two"))
        trust = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
        with project.socket(ssl=trust, origin=nginx.url) as socket, project.stream("Thanks.") as stream:
            events = read_to(stream, "token")
            watched = read_to(received(socket), "snapshot")
            hold.release()
            assert (
                rebuilt([*events, *stream])
                == rebuilt(watched + read_to(received(socket), "done"))
                == "One two"
            )
        assert here.id in talk((nginx.url, cluster.token), ("list_projects", {}))[0]
    finally:
        nginx.kill()


def test_a_stopped_worker_hands_its_job_to_another(cluster, here):
    cluster.model.will("Noted.")
    cluster.model.will_reflect(says(hold := Hold()), notes("Write briefly."))
    here.chat("Be brief.")
    hold.wait()
    holder = next(each for each in cluster.workers if each.calls(cluster.model.server.server_port))
    holder.interrupt(signal.SIGTERM)
    assert holder.process.returncode == 0
    assert here.memories(90) == ["Write briefly."]
