"""The real server, worker and database in this process, with a scripted model."""

import gc
import queue
import threading
from unittest import mock

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.utils import translation
from tenacity import retry, stop_after_attempt

from cocreate.accounts.models import User
from cocreate.accounts.tokens import create_token
from cocreate.config.environment import Config
from cocreate.conversations.runs import active_runs
from cocreate.jobs.models import Job
from tests.clients import Api, until
from tests.processes import Installation
from tests.scripted_model import ScriptedModel

PASSWORD = "a quiet harbour"
CONSTANT_TABLES = {"auth_permission", "django_content_type"}


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """After each test, the rows of a new database are put back. Making them anew would take half of its time."""
    with django_db_blocker.unblock():
        tables = [table for table in apps.get_models() if table._meta.db_table not in CONSTANT_TABLES]
        rows = {table: list(table._base_manager.all()) for table in tables}

    def put_back(*_):
        with transaction.atomic():
            for table, each in rows.items():
                table._base_manager.bulk_create(each)

    # On PostgreSQL, emptying the tables can deadlock with a test's last request.
    # It is patched on the class, because under Playwright's event loop a test has another connection.
    operations = type(connection.ops)
    flush = retry(stop=stop_after_attempt(3), reraise=True)(operations.execute_sql_flush)

    def sql_flush(style, connection, **options):
        names = connection.introspection.django_table_names(only_existing=True, include_views=False)
        return connection.ops.sql_flush(style, list(set(names) - CONSTANT_TABLES), **options)

    with (
        mock.patch("django.core.management.commands.flush.sql_flush", sql_flush),
        mock.patch("django.core.management.commands.flush.emit_post_migrate_signal", put_back),
        mock.patch.object(operations, "execute_sql_flush", flush),
    ):
        yield


@pytest.fixture(scope="session")
def server(django_db_setup, django_db_blocker):
    from agents import runner
    from cocreate.asgi import application
    from cocreate.celery import app
    from cocreate.jobs.worker import worker_and_beat
    from cocreate.server.launcher import WebServer

    # Beat would reach for the database between tests, so tests of the sweeps call them.
    app.conf.beat_schedule.clear()
    runner.load_graph()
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
        settings.CONFIG = Config(**{**settings.CONFIG.model_dump(), **variables})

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
    if connection.vendor == "sqlite":
        (installation.folder / "data").mkdir(mode=0o700)
        connection.cursor().execute("VACUUM INTO %s", [str(installation.folder / "data/cocreate.sqlite3")])
    return installation
