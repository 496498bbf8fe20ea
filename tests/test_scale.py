"""A larger project takes no more queries. `make bench` measures the time."""

from unittest.mock import Mock

import pytest
from django.db import connection

from agents.chat import open_turn
from agents.chat_input import ChatIn
from agents.graph.context import assemble
from agents.graph.drive import _prepare
from agents.turn import Turn
from cocreate.conversations.actions import model_of
from cocreate.documents.planning import plan_document
from cocreate.projects.actions import create_project
from memory.recall import recall
from tests.bench.stock import stock
from tests.bench.workload import studio_requests


def open_the_studio(client, writer, project, document):
    for path in studio_requests(project.pk, document.pk):
        assert client.get(path).status_code == 200


def save(client, writer, project, document):
    body = {"text": f"{document.text} More.", "base_revision": document.revision}
    assert client.put(f"/api/v1/documents/{document.pk}", body, "application/json").status_code == 200


def make_a_prompt(client, writer, project, document):
    run, _ = open_turn(user=writer, project_id=project.pk, body=ChatIn(message="Hi", document_id=document.pk))
    model = model_of(run.conversation)
    turn = Turn(
        writer, project, run.conversation.mode, model, run, None, recall(writer, project, model=model)
    )
    assert "about: Chapter 1" in assemble(turn, _prepare(turn)).messages[0].text


@pytest.mark.parametrize("work", [open_the_studio, save, make_a_prompt])
def test_the_number_of_queries_does_not_grow(client, writer, owner, model, configure, work):
    configure(cocreate_rate_limits=False)
    client.force_login(writer)
    counts = []
    for size in (3, 30):
        project = create_project(user=writer, name="Novel")
        stock(project, writer, memories=size, documents=size, turns=size, versions=size)
        first, *others = project.documents.all()
        for each in others:
            plan_document(document=each, builds_on=[first])
        queries = Mock(side_effect=lambda execute, *query: execute(*query))
        with connection.execute_wrapper(queries):
            work(client, writer, project, first)
        counts.append(queries.call_count)
    assert counts[0] == counts[1]
