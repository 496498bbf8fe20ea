import asyncio
import json
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any, Literal
from uuid import UUID

from channels.db import aclose_old_connections
from django.http import HttpResponse, JsonResponse, StreamingHttpResponse
from django.utils.translation import gettext as _
from ninja import Query, Router

from agents import runner
from agents.protocol import run_queue, runs
from agents.protocol.models import ThreadRun
from agents.protocol.schemas import MODES, Json, Page, RunIn
from agents.protocol.stream_events import frames_in
from agents.protocol.threads import find_thread
from cocreate.conversations.models import Run
from cocreate.conversations.run_events import follow
from cocreate.db.rows import find
from cocreate.db.threads import in_db
from cocreate.errors import NotFound, Refusal
from cocreate.server.events import Event
from cocreate.token_limits import require_writing
from cocreate.web.http import STREAM_HEADERS, SignedInRequest

router = Router()

Events = AsyncGenerator[Event, None]


class Listing(Page):
    status: Run.Status | None = None


def _find(request: SignedInRequest, thread_id: str, run_id: UUID) -> ThreadRun:
    return find(runs.runs_of(find_thread(request.user, thread_id)), pk=run_id)


def _address(run: ThreadRun) -> str:
    return f"/threads/{run.thread_id}/runs/{run.pk}"


async def _start(
    request: SignedInRequest, thread_id: str, body: RunIn, *, followed: bool
) -> tuple[ThreadRun, Events]:
    async def start() -> tuple[ThreadRun, Events]:
        run = await in_db(run_queue.accept, request.user, thread_id, body)
        events = follow(run.studio_run_id, translated=True)
        try:
            await run_queue.adopt_waiting(run.thread_id)
            if followed:
                # Its snapshot comes once the subscription holds, so that no frame can be missed.
                await anext(events)
        finally:
            run_queue.launch(run)
        return run, events

    # Shielded, or a client that hangs up just now would leave a saved run that nothing runs.
    return await asyncio.shield(start())


async def _rejoin(
    request: SignedInRequest, thread_id: str, run_id: UUID, *, cancels: bool
) -> tuple[ThreadRun, Events]:
    if cancels:
        require_writing()
    run = await in_db(_find, request, thread_id, run_id)
    await run_queue.adopt_waiting(run.thread_id)
    return run, follow(run.studio_run_id, translated=True)


async def _respond(run: ThreadRun, pieces: AsyncGenerator[str, None], *, route: str, cancels: bool) -> Any:
    """With `cancels`, the run is stopped if the client hangs up."""

    async def body() -> AsyncIterator[str]:
        is_whole = False
        try:
            async with aclosing(pieces):
                async for piece in pieces:
                    yield piece
            is_whole = True
        finally:
            if cancels and not is_whole:
                runner.in_background(run_queue.cancel(run, action="interrupt", wait=False))

    await aclose_old_connections()
    headers = {"Content-Location": _address(run), "Location": f"{_address(run)}/{route}", **STREAM_HEADERS}
    kind = "text/event-stream; charset=utf-8" if route == "stream" else "application/json"
    return StreamingHttpResponse(body(), content_type=kind, headers=headers)


async def _result(run: ThreadRun, events: Events) -> AsyncGenerator[str, None]:
    output = None
    async with aclosing(events):
        async for event in events:
            output = event.get("output", output)
            if event["type"] == "quiet":
                yield "\n"
    yield json.dumps(output or await in_db(run_queue.result_of, run))


@router.post("/threads/{thread_id}/runs")
async def create_run(request: SignedInRequest, thread_id: str, body: RunIn) -> Any:
    run = (await _start(request, thread_id, body, followed=False))[0]
    return JsonResponse(runs.record_of(run), headers={"Content-Location": _address(run)})


@router.post("/threads/{thread_id}/runs/stream")
async def stream_run(request: SignedInRequest, thread_id: str, body: RunIn) -> Any:
    run, events = await _start(request, thread_id, body, followed=True)
    frames = frames_in(events, run, after=0)
    return await _respond(run, frames, route="stream", cancels=body.on_disconnect == "cancel")


@router.post("/threads/{thread_id}/runs/wait")
async def wait_for_run(request: SignedInRequest, thread_id: str, body: RunIn) -> Any:
    if "stream_mode" not in body.model_fields_set:
        body.stream_mode = []
    run, events = await _start(request, thread_id, body, followed=True)
    return await _respond(run, _result(run, events), route="join", cancels=body.on_disconnect == "cancel")


@router.post("/runs")
async def create_run_alone(request: SignedInRequest, body: RunIn) -> Any:
    return await create_run(request, "", body)


@router.post("/runs/stream")
async def stream_run_alone(request: SignedInRequest, body: RunIn) -> Any:
    return await stream_run(request, "", body)


@router.post("/runs/wait")
async def wait_for_run_alone(request: SignedInRequest, body: RunIn) -> Any:
    return await wait_for_run(request, "", body)


@router.get("/threads/{thread_id}/runs")
def list_runs(request: SignedInRequest, thread_id: str, listing: Query[Listing]) -> list[Json]:
    found = runs.runs_of(find_thread(request.user, thread_id)).reverse()
    found = found.filter(studio_run__status=listing.status) if listing.status else found
    return [runs.record_of(run) for run in found[listing.offset : listing.offset + listing.limit]]


@router.get("/threads/{thread_id}/runs/{run_id}")
def get_run(request: SignedInRequest, thread_id: str, run_id: UUID) -> Json:
    return runs.record_of(_find(request, thread_id, run_id))


@router.delete("/threads/{thread_id}/runs/{run_id}", response={204: None})
def delete_run(request: SignedInRequest, thread_id: str, run_id: UUID) -> None:
    runs.delete_run(_find(request, thread_id, run_id))


@router.get("/threads/{thread_id}/runs/{run_id}/join")
async def join_run(
    request: SignedInRequest, thread_id: str, run_id: UUID, cancel_on_disconnect: bool = False
) -> Any:
    run, events = await _rejoin(request, thread_id, run_id, cancels=cancel_on_disconnect)
    return await _respond(run, _result(run, events), route="join", cancels=cancel_on_disconnect)


@router.get("/threads/{thread_id}/runs/{run_id}/stream")
async def join_stream(
    request: SignedInRequest, thread_id: str, run_id: UUID, cancel_on_disconnect: bool = False
) -> Any:
    run, events = await _rejoin(request, thread_id, run_id, cancels=cancel_on_disconnect)
    # The SDKs send a mode, a repeated parameter, or a JSON list.
    modes = re.findall(r"[\w-]+", " ".join(request.GET.getlist("stream_mode")))
    if other := set(modes) - set(run.kwargs["stream_mode"]):
        raise Refusal(_("The run was not started with the stream mode “%(name)s”.") % {"name": min(other)})
    unwanted = tuple(f"event: {name}\r" for mode, name in MODES.items() if modes and mode not in modes)
    last = re.fullmatch(r"\d+-(\d{1,9})", request.headers.get("Last-Event-ID", ""))
    after = (int(last[1]) if last else 0) if run.is_resumable else None

    async def wanted() -> AsyncGenerator[str, None]:
        async with aclosing(frames_in(events, run, after=after)) as frames:
            async for frame in frames:
                if not frame.startswith(unwanted):
                    yield frame

    return await _respond(run, wanted(), route="stream", cancels=cancel_on_disconnect)


@router.post("/threads/{thread_id}/runs/{run_id}/cancel")
async def cancel_run(
    request: SignedInRequest,
    thread_id: str,
    run_id: UUID,
    wait: bool = False,
    action: Literal["interrupt", "rollback"] = "interrupt",
) -> Any:
    if not (run := await in_db(_find, request, thread_id, run_id)).studio_run.is_active:
        raise NotFound(_("This run has ended."))
    await run_queue.cancel(run, action=action, wait=wait)
    return JsonResponse({}) if wait else HttpResponse(status=202)
