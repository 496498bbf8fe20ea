import re

import pytest

from tests.clients import until


@pytest.fixture
def guided(model, configure):
    configure(cocreate_model_needs_guidance=True)


def estimated(project, **fields):
    return project.api.ok("POST", f"{project.path}/batches", **fields)


def start(project, batch):
    return project.api.ok("POST", f"/batches/{batch['id']}/start")


def ended(project, batch):
    def look():
        now = project.api.ok("GET", f"/batches/{batch['id']}")
        return now["status"] != "running" and now

    return until(look)


def run(project, **fields):
    return ended(project, start(project, estimated(project, **fields)))


def settle(project, batch, verdict="accept"):
    return project.api.ok("POST", f"/batches/{batch['id']}/suggestions/{verdict}")["count"]


def within(tag, request):
    """The text of the first such tag in the request's last message."""
    return re.search(rf"(?s)<{tag}\b[^>]*>\n(.*?)\n</{tag}>", request["messages"][-1]["content"])[1]
