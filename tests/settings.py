"""The product's settings on a scratch folder, deaf to the developer's own environment."""

import atexit
import os
import shutil
import tempfile

from cocreate.cli import collect_garbage_seldom
from cocreate.config.environment import Config
from tests.cluster.services import Services

collect_garbage_seldom()
for name in [*Config.model_fields, "langsmith_tracing", "langchain_tracing_v2"]:
    os.environ.pop(name.upper(), None)
scratch = os.environ["COCREATE_DATA_DIR"] = tempfile.mkdtemp(prefix="cocreate-tests-")
atexit.register(shutil.rmtree, scratch, ignore_errors=True)

# `make test-cluster` runs the suite on a PostgreSQL and a Redis of each pytest process's own.
services = Services() if os.environ.get("TEST_ON_CLUSTER") else None
if services:
    atexit.register(services.close)
    os.environ |= services.environment()

from cocreate.settings import *  # noqa: E402, F403
from cocreate.settings import CELERY_BROKER_TRANSPORT_OPTIONS, DATA_DIR, DATABASES, INSTALLED_APPS, OIDC_APP  # noqa: E402

if services:
    for name in services.environment():
        del os.environ[name]
else:
    # A file, because the server's threads each open a connection of their own.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
    CELERY_BROKER_TRANSPORT_OPTIONS["polling_interval"] = 0.03
# Tests name their identity provider only after the start.
INSTALLED_APPS.append(OIDC_APP)
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
JOB_RETRY_SECONDS = [0, 0]
MODEL_RETRY_SECONDS = []
# Many tests name an address that is not theirs. Those that start a server of their own turn this on.
MODEL_LOOKUP_SECONDS = 0
# The files do not change during a run, so a browser need not ask about each at every page.
SERVESTATIC_MAX_AGE = 3600
