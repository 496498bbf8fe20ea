"""The server as the official Python SDK sees it."""

import httpx
import pytest
from langgraph_sdk import get_sync_client

from agents import runner
from cocreate.accounts.tokens import create_token
from cocreate.conversations.models import Run
from tests.clients import until


@pytest.fixture
def key_of(site, model):
    yield lambda user: create_token(user=user, name="client")[1]
    model.closing.set()
    Run.objects.filter(status="pending").update(status="interrupted")
    until(lambda: not Run.objects.filter(status="running").exists())
    started = Run.objects.exclude(lease_until=None)
    until(lambda: not started.filter(pk__in=list(runner.runners)).exists())


@pytest.fixture
def sdk_of(site, key_of):
    return lambda user: get_sync_client(url=site, api_key=key_of(user))


@pytest.fixture
def sdk(sdk_of, writer):
    with sdk_of(writer) as sdk:
        yield sdk


@pytest.fixture
def http(sdk):
    """For what the SDK would hide."""
    return sdk.http.client


@pytest.fixture
def thread(sdk, project):
    return sdk.threads.create(metadata={"project_id": project.id})["thread_id"]


def ask(text="Hello", **input):
    return {"messages": [{"role": "user", "content": text}], **input}


def said(values, key="messages"):
    return [each["content"] for each in values[key]]


def artifact(*texts, current=None, title="Post"):
    contents = [
        {"index": index, "type": "text", "title": title, "fullMarkdown": text}
        for index, text in enumerate(texts, 1)
    ]
    return {"currentIndex": current or len(texts), "contents": contents}


def texts(values):
    return [each.get("fullMarkdown", each.get("code")) for each in values["artifact"]["contents"]]


def refusal(call, *args, **kwargs):
    with pytest.raises(httpx.HTTPStatusError) as raised:
        call(*args, **kwargs)
    response = raised.value.response
    return response.status_code, response.json()["detail"]
