"""A larger project takes no more queries, and a longer text only that much more work. `make bench` has the times."""

import cProfile
import gc
import pstats
import weakref
from unittest.mock import Mock

import pytest
from django.core.handlers.asgi import ASGIHandler
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.graph.execution import first_state
from agents.prompting.assembly import prompt_for
from agents.turns.attempts import choose_attempt, resend
from agents.turns.chat_input import ChatIn
from agents.turns.snapshot import memories_for
from agents.turns.start import start_turn
from cocreate.conversations.actions import add_messages, model_of
from cocreate.conversations.history import load_history
from cocreate.conversations.models import Message, Run
from cocreate.documents.planning.briefs import plan_document
from cocreate.llm import tokens
from cocreate.projects.actions import create_project
from cocreate.server import launcher
from tests.bench.stock import stock, stock_book
from tests.bench.workload import LONG_MESSAGES, PARAGRAPH, studio_requests


def open_the_studio(client, writer, project, document):
    for path in studio_requests(project.pk, document.pk):
        assert client.get(path).status_code == 200


def save(client, writer, project, document):
    body = {"text": f"{document.text} More.", "base_revision": document.revision}
    assert client.put(f"/api/v1/documents/{document.pk}", body, "application/json").status_code == 200


def make_a_prompt(client, writer, project, document):
    run, _ = start_turn(
        user=writer, project_id=project.pk, body=ChatIn(message="Hi", document_id=document.pk)
    )
    model = model_of(run.conversation)
    conversation = run.conversation
    memories = memories_for(conversation).foremost
    state = first_state(
        conversation, run.request, model, history=load_history(conversation), memories=memories
    )
    assert "about: Chapter 1" in prompt_for(conversation, model, state).messages[0].text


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


def test_turns_that_only_talked_are_set_aside_and_brought_back_without_queries_for_each(writer, model):
    counts = []
    for turns in (3, 30):
        project = create_project(user=writer, name="Novel")
        run, _ = start_turn(user=writer, project_id=project.pk, body=ChatIn(message="Hi"))
        add_messages(run.conversation_id, [Message(role=role) for role in ["user", "assistant"] * turns])
        with CaptureQueriesContext(connection) as queries:
            Run.objects.update(status=Run.Status.SUCCESS)
            resend(user=writer, message_id=run.message_id, text="Hello")
            Run.objects.update(status=Run.Status.SUCCESS)
            choose_attempt(user=writer, message_id=run.message_id)
        assert run.conversation.messages.standing().count() == 1 + 2 * turns
        counts.append(len(queries))
    assert counts[0] == counts[1]


def a_book(writer, paragraphs):
    """With a comment and a suggestion for each paragraph."""
    text = "".join(f"Part {number}. {PARAGRAPH}\n\n" for number in range(paragraphs))
    project = create_project(user=writer, name="Novel")
    sizes = {"comments": paragraphs, "suggestions": paragraphs, "versions": 3}
    return stock_book(project, writer, text=text, draft=text.replace("tide", "water"), **sizes)


def put(client, book, text, **fields):
    body = {"text": text, "base_revision": 1, **fields}
    assert client.put(f"/api/v1/documents/{book.pk}", body, "application/json").status_code == 200


def post(client, path, **body):
    assert client.post(f"/api/v1{path}", body, "application/json").status_code in (200, 201)


def rewrite(client, book):
    put(client, book, book.text.replace("boats", "barges"))


def merge_two_rewrites(client, book):
    put(client, book, "Nothing is left." * 20_000)
    put(client, book, book.text.replace("boats", "barges"), base_text=book.text, keep="mine")


def undo_under_a_rewrite(client, book):
    rewrite(client, book)
    first = book.versions.first()
    put(client, book, book.text.replace("boats", "ships"), base_revision=2)
    post(client, f"/versions/{first.pk}/undo")


def accept_all(client, book):
    post(client, f"/documents/{book.pk}/suggestions/accept")


def keep_the_draft(client, book):
    rewrite(client, book)
    post(client, f"/drafts/{book.drafts.get().pk}/keep")


@pytest.mark.parametrize(
    "work", [rewrite, merge_two_rewrites, undo_under_a_rewrite, accept_all, keep_the_draft]
)
def test_ten_times_the_text_and_comments_take_the_same_queries_and_ten_times_the_calls(
    client, writer, configure, work
):
    configure(cocreate_rate_limits=False)
    client.force_login(writer)
    counts = []
    for paragraphs in (2, 30, 300):
        book = a_book(writer, paragraphs)
        with CaptureQueriesContext(connection) as queries, cProfile.Profile() as profile:
            work(client, book)
        counts.append((len(queries), pstats.Stats(profile).total_calls))
    _warm_up, (few_queries, few_calls), (many_queries, many_calls) = counts
    assert many_queries == few_queries
    assert many_calls < 10 * few_calls


def test_splitting_takes_no_queries_for_each_part(client, writer, configure):
    configure(cocreate_rate_limits=False)
    client.force_login(writer)
    counts = []
    for parts in (3, 30):
        book = a_book(writer, 1)
        put(client, book, "".join(f"# Chapter {number}\n\nIt rains.\n\n" for number in range(1, parts + 1)))
        with CaptureQueriesContext(connection) as queries:
            post(client, f"/documents/{book.pk}/split")
        # The answer lists each new document's sources, after the transaction.
        counts.append(sum(not each["sql"].startswith("SELECT") for each in queries))
    assert counts[0] == counts[1]


def test_versions_are_listed_without_reading_their_texts(client, writer):
    client.force_login(writer)
    book = a_book(writer, 30)
    listed = f"/api/v1/documents/{book.pk}/versions"
    with CaptureQueriesContext(connection) as queries:
        panel = client.get(f"/documents/{book.pk}/versions")
        short = client.get(f"{listed}?with_text=false").json()["items"]
    assert not [each for each in queries if '"documents_version"."text"' in each["sql"]]
    assert (panel.text.count("data-version="), len(panel.content) < len(book.text)) == (3, True)
    whole = client.get(listed).json()["items"]
    assert short == [{**each, "text": None} for each in whole]
    assert (
        client.get(f"/api/v1/versions/{short[0]['id']}").json() == whole[0] == {**short[0], "text": book.text}
    )


def test_the_server_keeps_few_of_the_long_requests_that_it_has_answered(project, monkeypatch):
    kept, create = weakref.WeakSet(), ASGIHandler.create_request

    def watched(*arguments):
        request, refusal = create(*arguments)
        kept.add(request)
        return request, refusal

    text = PARAGRAPH * 100
    document = project.add_document("Book", text)
    monkeypatch.setattr(ASGIHandler, "create_request", watched)
    monkeypatch.setattr(launcher, "BYTES_BETWEEN_COLLECTIONS", 8 * len(text))
    gc.collect()
    for key in range(1, 21):
        project.api.ok("PUT", f"/documents/{document['id']}", text=text + "x" * key, base_revision=key)
    assert len(kept) < 10


@pytest.mark.parametrize("kind", LONG_MESSAGES)
def test_a_long_line_is_split_into_its_sentences_a_window_at_a_time(kind, monkeypatch):
    splitter = Mock(wraps=tokens.get_sentence_boundaries)
    monkeypatch.setattr(tokens, "get_sentence_boundaries", splitter)
    sentences = [LONG_MESSAGES[kind] % number for number in range(1000)]
    assert tokens.sentences_of("".join(sentences)) == [each.strip() for each in sentences]
    given = [len(call.args[1]) for call in splitter.call_args_list]
    assert max(given) <= 4000 and sum(given) < 1.1 * len("".join(sentences))


def test_a_key_in_a_paragraph_too_long_to_compare_leaves_its_comments_where_they_are(project):
    document = project.add_document("Book", text := PARAGRAPH * 600)
    project.api.ok("POST", f"/documents/{document['id']}/comments", text="Which?", start=4, end=8)
    (anchor,) = project.save(document, f"{text}!")["comments"]
    assert (anchor["start"], anchor["end"]) == (4, 8)
