"""The real server, worker and database in this process, with a scripted model."""

import asyncio
import gc
import os
import queue
import ssl
import threading
from importlib import import_module
from unittest import mock

import certifi
import pytest
from django.db import connection
from django.utils import translation
from pydantic import BaseModel
from servestatic.middleware import ServeStaticMiddleware

from agents import runner
from cocreate.accounts.models import User
from cocreate.accounts.tokens import create_token
from cocreate.config.environment import Config
from cocreate.conversations.runs import active_runs
from cocreate.jobs.models import Job
from tests import database
from tests.clients import Api, until
from tests.processes import Installation
from tests.scripted_model import ScriptedModel

PASSWORD = "a quiet harbour"


def pytest_configure(config):
    """Keeps each worker to one core. Its threads take turns anyway, and lose time at each move between cores."""
    if hasattr(config, "workerinput") and hasattr(os, "sched_setaffinity"):
        cores, worker = sorted(os.sched_getaffinity(0)), config.workerinput
        # With cores to spare, its browser and servers are better off with all of them.
        if worker["workercount"] % len(cores) == 0:
            os.sched_setaffinity(0, {cores[int(worker["workerid"].removeprefix("gw")) % len(cores)]})


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        reset = database.reset_to_present_rows()
    with reset:
        yield


@pytest.fixture(scope="session", autouse=True)
def no_public_authorities():
    """Each new HTTP client would read all of their certificates, and no test calls a public host."""
    paths, load = ssl.get_default_verify_paths(), ssl.SSLContext.load_verify_locations
    public = {certifi.where(), paths.cafile, paths.openssl_cafile} - {None}

    def load_others(context, cafile=None, capath=None, cadata=None):
        if cafile not in public:
            load(context, cafile, capath, cadata)

    with mock.patch.object(ssl.SSLContext, "load_verify_locations", load_others):
        yield


@pytest.fixture(scope="session", autouse=True)
def static_files_listed_once():
    """Each of Django's test clients loads the middleware, which would look at every static file again."""
    files, add = {}, ServeStaticMiddleware.add_files_from_finders

    def add_known(middleware):
        middleware.files = files
        if not files:
            add(middleware)

    with mock.patch.object(ServeStaticMiddleware, "add_files_from_finders", add_known):
        yield


@pytest.fixture(scope="session")
def server(django_db_setup, django_db_blocker):
    from cocreate.asgi import application
    from cocreate.celery import app
    from cocreate.jobs.worker import worker_and_beat
    from cocreate.server.launcher import WebServer

    # Beat would reach for the database between tests, so tests of the sweeps call them.
    app.conf.beat_schedule.clear()
    runner.load_graph()
    for module in ("cocreate.urls", "cocreate.llm.adapters.chat_completions"):
        import_module(module)
    # Or every full collection would walk the libraries' objects again.
    gc.freeze()
    ports = queue.Queue()
    web = WebServer(application, "127.0.0.1", 0, on_ready=ports.put, before_stop=runner.stop_all)
    thread = threading.Thread(target=web.run, daemon=True)
    with django_db_blocker.unblock(), worker_and_beat():
        thread.start()
        yield f"http://127.0.0.1:{ports.get(timeout=30)}"
        web.stop()
        thread.join(10)


@pytest.fixture(autouse=True)
def english():
    """Django's test client leaves its last request's language active."""
    translation.deactivate()


@pytest.fixture
def configure(settings):
    """Change settings as the environment would."""

    def change(**variables):
        # Every value is given, so the slow search of the environment would find nothing new.
        BaseModel.__init__(config := Config.__new__(Config), **{**settings.CONFIG.model_dump(), **variables})
        settings.CONFIG = config

    return change


@pytest.fixture
def scripted():
    model = ScriptedModel()
    yield model
    model.close()
    assert not model.complaints


@pytest.fixture
def model(scripted, configure):
    configure(cocreate_model="openai:scripted", openai_base_url=scripted.url, cocreate_context_window=32_000)
    return scripted


@pytest.fixture
def site(server, transactional_db, model):
    yield server
    model.closing.set()
    until(
        lambda: (
            not active_runs().exists() and not Job.objects.filter(status__in=["queued", "running"]).exists()
        )
    )
    # One whose run was put off would sleep on into later tests.
    for each in list(runner.runners.values()):
        asyncio.run_coroutine_threadsafe(each.stop(), each.task.get_loop()).result(30)


@pytest.fixture
def writer(db):
    return User.objects.create_user("ada", password=PASSWORD)


@pytest.fixture
def owner(db):
    return User.objects.create_superuser("owner", password=PASSWORD)


@pytest.fixture
def api_of(site):
    return lambda user: Api(site, create_token(user=user, name="tests")[1])


@pytest.fixture
def api(api_of, writer):
    with api_of(writer) as api:
        yield api


@pytest.fixture
def project(api):
    return api.project()


@pytest.fixture
def installation(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation


@pytest.fixture
def migrated(installation, transactional_db):
    """An installation that starts from a copy of the tests' database, which saves it most of its first start."""
    installation.forks = True
    if connection.vendor == "sqlite":
        (installation.folder / "data").mkdir(mode=0o700)
        connection.cursor().execute("VACUUM INTO %s", [str(installation.folder / "data/cocreate.sqlite3")])
    return installation
