import asyncio

import pytest
from langchain_core.messages import HumanMessage, SystemMessage

from cocreate.llm import calls, chat_model
from cocreate.llm.model_choice import model_named
from cocreate.llm.providers import PROVIDERS
from tests.providers.server import KEY, Server

QUESTION = [SystemMessage("Be brief."), HumanMessage("Open my outline.")]


@pytest.fixture
def serve(configure):
    """Starts a dialect's server, and sets its model up through the provider's usual variables."""
    servers = []

    def start(dialect):
        servers.append(server := Server(dialect()))
        address = PROVIDERS[dialect.provider].address_variables[0].lower()
        configure(
            cocreate_model=f"{dialect.provider}:{dialect.name}",
            cocreate_context_window=16_000,
            cocreate_model_sees=True,
            **{address: server.url, f"{dialect.variable}_api_key": KEY},
        )
        server.model = model_named("")
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
    # A later server may get the same port.
    chat_model._learned.clear()
    assert not [complaint for server in servers for complaint in server.complaints]


@pytest.fixture(scope="module")
def run():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def ask(run):
    return lambda model, messages=QUESTION, **more: run(calls.ask(model, calls.Request(messages, **more)))
