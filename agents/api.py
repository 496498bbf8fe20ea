import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from functools import partial
from typing import Any
from uuid import UUID

from channels.db import aclose_old_connections
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from ninja import Router, Schema
from ninja.pagination import paginate

from agents import runner
from agents.turns.attempts import attempts_at, choose_attempt, remove_turn, resend
from agents.turns.chat_input import ChatIn, ResendIn
from agents.turns.retry import reopen_turn
from agents.turns.start import start_turn
from cocreate.conversations.actions import find_own_message
from cocreate.conversations.api import MessageOut
from cocreate.conversations.models import Message, Run
from cocreate.conversations.run_events import follow
from cocreate.conversations.runs import find_run
from cocreate.db.threads import in_db
from cocreate.documents.api import DocumentOut
from cocreate.documents.models import Document
from cocreate.documents.planning.briefs import with_sources
from cocreate.llm import usage
from cocreate.projects.api import UsageOut
from cocreate.server.events import Event, to_json
from cocreate.web.http import STREAM_HEADERS, SignedInRequest

router = Router(tags=["chat"])

STREAM = {"responses": {200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}}}


class RunOut(Schema):
    run_id: UUID
    status: Run.Status
    reply: str
    documents: list[DocumentOut]
    error: str | None
    usage: UsageOut


class RetryIn(Schema):
    stream: bool = True


@router.post("/projects/{project_id}/chat", response=RunOut, openapi_extra=STREAM)
async def chat(request: SignedInRequest, project_id: UUID, body: ChatIn) -> Any:
    """Take a turn. The answer is server-sent events or, with `stream: false`, the run's result."""
    start = partial(start_turn, user=request.user, project_id=project_id, body=body)
    return await _take_turn(start, stream=body.stream)


@router.post("/runs/{run_id}/retry", response=RunOut, openapi_extra=STREAM)
async def retry_run(request: SignedInRequest, run_id: UUID, body: RetryIn | None = None) -> Any:
    """Answer the message of a failed or stopped run again, in a new run."""
    return await _take_turn(
        lambda: (reopen_turn(user=request.user, run_id=run_id), True), stream=body.stream if body else True
    )


@router.post("/messages/{message_id}/resend", response=RunOut, openapi_extra=STREAM)
async def resend_message(request: SignedInRequest, message_id: UUID, body: ResendIn) -> Any:
    """Regenerate the reply to one of your messages or, with `message`, edit that and send it again.

    The old attempt is set aside, with the turns after it and what they wrote and remembered.
    """
    return await _take_turn(
        lambda: (
            resend(
                user=request.user,
                message_id=message_id,
                text=body.message,
                as_suggestions=body.as_suggestions,
            ),
            True,
        ),
        stream=body.stream,
    )


@router.get("/messages/{message_id}/attempts", response=list[MessageOut])
@paginate
def list_attempts(request: SignedInRequest, message_id: UUID) -> QuerySet[Message]:
    """One of your messages and those that were sent in the same place, oldest first."""
    return attempts_at(find_own_message(request.user, message_id))


@router.post("/messages/{message_id}/choose", response={204: None})
def choose_message(request: SignedInRequest, message_id: UUID) -> None:
    """Go back to this attempt, with the turns that followed it and what they wrote and remembered."""
    choose_attempt(user=request.user, message_id=message_id)


@router.delete("/messages/{message_id}", response={204: None})
def remove_message(request: SignedInRequest, message_id: UUID) -> None:
    """Remove one of your messages, with its answers and what was remembered from it.

    If it failed in place of an attempt that was answered, that attempt comes back.
    """
    remove_turn(user=request.user, message_id=message_id)


@router.get("/runs/{run_id}", response=RunOut)
def get_run(request: SignedInRequest, run_id: UUID) -> dict[str, Any]:
    return _result(find_run(request.user, run_id))


@router.get("/runs/{run_id}/events", openapi_extra=STREAM)
async def run_events(request: SignedInRequest, run_id: UUID) -> Any:
    """Rejoin a run: a snapshot of its output so far, then its further events."""
    run = await in_db(find_run, request.user, run_id)
    return await _answer(run, follow(run.pk), stream=True)


@router.post("/runs/{run_id}/cancel", response=RunOut)
async def cancel_run(request: SignedInRequest, run_id: UUID) -> dict[str, Any]:
    run = await in_db(find_run, request.user, run_id)
    await runner.stop(run)
    return await in_db(_result, run)


def _result(run: Run) -> dict[str, Any]:
    run.refresh_from_db()
    replies = run.output.filter(role=Message.Role.ASSISTANT).exclude(content="")
    return {
        "run_id": run.pk,
        "status": run.status,
        "reply": "\n\n".join(reply.content for reply in replies),
        "documents": list(with_sources(Document.objects.filter(versions__run_id=run.pk).distinct())),
        "error": run.error or None,
        "usage": usage.totals(run_id=run.pk)._asdict(),
    }


async def _take_turn(start: Callable[[], tuple[Run, bool]], *, stream: bool) -> Any:
    """`start` saves the run, and tells whether it is new."""

    async def begin() -> tuple[Run, AsyncGenerator[Event, None]]:
        run, is_new = await in_db(start)
        return run, runner.launch(run) if is_new else follow(run.pk)

    # Shielded, or a client that hangs up just now would leave a saved run that nothing runs.
    return await _answer(*await asyncio.shield(begin()), stream=stream)


async def _answer(run: Run, events: AsyncGenerator[Event, None], *, stream: bool) -> Any:
    await aclose_old_connections()
    if stream:
        return StreamingHttpResponse(
            _frames(events), content_type="text/event-stream", headers=STREAM_HEADERS
        )
    async with aclosing(events):
        async for _ in events:
            pass
    return await in_db(_result, run)


async def _frames(events: AsyncGenerator[Event, None]) -> AsyncIterator[str]:
    async with aclosing(events):
        async for event in events:
            yield f"data: {to_json(event)}\n\n"
