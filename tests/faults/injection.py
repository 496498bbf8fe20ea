"""The faults. Each returns when it has struck and whatever it killed has been started again."""

import shutil
import socket
import time
from contextlib import suppress

import httpx

from tests.clients import until
from tests.faults.model import GARBAGE
from tests.faults.studio import DISK_SIZE, resize
from tests.scripted_model import Hold


def kill_server(studio, random):
    index = random.randrange(len(studio.servers))
    studio.servers[index].kill()
    studio.servers[index] = studio.wait_for(studio.start_server(studio.ports[index]))


def kill_worker(studio, random):
    """While one of them is in the middle of a job."""
    studio.model.spoil("reflection", [hold := Hold()])
    assert hold.reached.wait(300), "no reflection reached the model"
    holders = [each for each in studio.workers if each.calls(studio.model.server.server_port)]
    index = studio.workers.index(random.choice(holders or studio.workers))
    studio.workers[index].kill()
    studio.workers[index] = studio.wait_for(studio.start_worker())


def _restart(service, random):
    service.kill()
    time.sleep(random.uniform(0, 2))
    service.start()


def restart_redis(studio, random):
    _restart(studio.services.redis, random)


def restart_postgresql(studio, random):
    _restart(studio.services.postgres, random)


def fill_disk(studio, random):
    """Until a save has been refused. Both databases first use up the room that they hold already."""
    api = studio.apis()[0]
    path = f"/projects/{until(lambda: _created(api, '/projects', name='Ballast'), 120)['id']}/documents"

    def is_refused():
        resize(studio.disk, shutil.disk_usage(studio.disk).used)
        return not _created(api, path, name=random.randbytes(8).hex(), text=random.randbytes(100_000).hex())

    until(is_refused, 120)
    time.sleep(random.uniform(0.5, 2))
    assert resize(studio.disk, DISK_SIZE)
    # With no room for its log, PostgreSQL stops.
    if postgres := studio.services and studio.services.postgres:
        until(lambda: not postgres.is_running or postgres.answers(), 120)
        if not postgres.is_running:
            postgres.start()


def _created(api, path, **body):
    with suppress(httpx.TransportError):
        response = api.post(path, json=body)
        assert not response.is_client_error, response.text
        return response.is_success and response.json()


def _spoil(studio, random, ending):
    call = random.choice(["turn", "turn", "reflection"])
    assert studio.model.spoil(call, ending).wait(300), "no call reached the model"


def stall_model(studio, random):
    _spoil(studio, random, [Hold()])


def drop_model(studio, random):
    _spoil(studio, random, [])


def garble_model(studio, random):
    _spoil(studio, random, ["\0\ud800", random.choice(GARBAGE)])


def stop_reading(studio, random):
    """One client asks for more than the buffers hold, and another starts a turn. Neither ever reads."""
    api = random.choice(studio.apis())
    for path, body in [
        (f"/documents/{studio.tome}/versions", ""),
        (f"{studio.deaf.path}/chat", '{"message": "m9x9"}'),
    ]:
        client = studio.enter_context(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        client.connect(("127.0.0.1", api.base_url.port))
        client.sendall(
            f"{'POST' if body else 'GET'} /api/v1{path} HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: Bearer {studio.token}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        client.settimeout(120)
        client.recv(1, socket.MSG_PEEK)


ANYWHERE = [kill_server, fill_disk, stall_model, drop_model, garble_model, stop_reading]
IN_A_CLUSTER = [*ANYWHERE, kill_worker, restart_redis, restart_postgresql]
