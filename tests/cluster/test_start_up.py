"""A cluster that is set up by halves stops, saying why."""

import pytest

from cocreate.config.environment import read_config
from cocreate.errors import StartupError
from tests.cluster.services import free_port
from tests.processes import one_line

WHOLE = {
    "DATABASE_URL": "postgresql://ada:hunter2@127.0.0.1/studio",
    "REDIS_URL": "redis://:hunter2@127.0.0.1/0",
    "COCREATE_SECRET_KEY": "secret",
}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "") for name in WHOLE),
        ("DATABASE_URL", "mysql://ada:hunter2@127.0.0.1/studio"),
        ("DATABASE_URL", "postgresql://ada:hunter2/x@127.0.0.1/studio"),
        ("REDIS_URL", "127.0.0.1:6379"),
    ],
)
def test_the_missing_or_bad_setting_is_named_and_its_password_is_not(monkeypatch, name, value):
    for each in (WHOLE | {name: value}).items():
        monkeypatch.setenv(*each)
    with pytest.raises(StartupError, match=f"^Bad setting {name}: ") as refusal:
        read_config()
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(("command", "named"), [("worker", "REDIS_URL"), ("migrate", "DATABASE_URL")])
def test_a_service_that_is_not_there_is_named_in_one_line(installation, command, named):
    nobody = {name: value.replace("127.0.0.1", f"127.0.0.1:{free_port()}") for name, value in WHOLE.items()}
    installation.forks = True
    line = one_line(installation.run(command, **nobody))
    assert named in line and "refused" in line and "hunter2" not in line


def test_a_worker_alone_says_that_it_is_not_needed(installation):
    installation.forks = True
    assert "the server runs the jobs itself" in one_line(installation.run("worker"))
