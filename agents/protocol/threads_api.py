from typing import Any, Literal
from uuid import UUID

from django.http import HttpResponse
from django.utils.translation import gettext as _
from ninja import Query, Router

from agents.protocol import run_queue, runs, state, threads
from agents.protocol.inputs import Input
from agents.protocol.models import Thread
from agents.protocol.schemas import AtCheckpoint, Body, Json, Metadata, Page, contains, parsed, selected
from agents.protocol.state import checkpoints_of, record_of
from agents.protocol.threads import find_thread
from cocreate.db.threads import in_db
from cocreate.errors import NotFound
from cocreate.web.http import SignedInRequest

router = Router()


class Changes(Body):
    refused = ("ttl", "supersteps")

    metadata: Metadata = {}


class ThreadIn(Changes):
    thread_id: str | None = None
    if_exists: Literal["raise", "do_nothing"] = "raise"


class Listing(Page):
    status: Literal["idle", "busy", "interrupted", "error"] | None = None
    sort_by: Literal["thread_id", "status", "created_at", "updated_at", "state_updated_at"] = "updated_at"
    sort_order: Literal["asc", "desc"] = "desc"


class Search(Listing):
    refused = ("extract",)

    metadata: Json = {}
    values: Json = {}
    ids: list[UUID] = []
    select: list[str] = []

    def matches(self, request: SignedInRequest) -> list[Thread]:
        found = [
            thread
            for thread in threads.threads_of(request.user)
            if contains(threads.metadata_of(thread), self.metadata)
            and (not self.ids or thread.pk in self.ids)
            and (not self.status or runs.status_of(thread)[0] == self.status)
            and (not self.values or contains(state.values_of(thread), self.values))
        ]
        keys: dict[str, Any] = {
            "thread_id": str,
            "status": lambda thread: runs.status_of(thread)[0],
            "created_at": threads.created_at,
        }
        return sorted(
            found, key=keys.get(self.sort_by, threads.updated_at), reverse=self.sort_order == "desc"
        )


class StateIn(AtCheckpoint):
    values: Json


class HistoryQuery(Page):
    before: str | None = None


class HistoryIn(Page):
    before: str | Json | None = None
    metadata: Json = {}


@router.post("/threads")
def create_thread(request: SignedInRequest, body: ThreadIn) -> Json:
    reuse = body.if_exists == "do_nothing"
    return record_of(
        threads.create_thread(
            user=request.user, thread_id=body.thread_id, metadata=body.metadata, reuse=reuse
        )
    )


@router.get("/threads")
def list_threads(request: SignedInRequest, response: HttpResponse, listing: Query[Listing]) -> list[Json]:
    return search_threads(request, response, Search(**dict(listing)))


@router.post("/threads/search")
def search_threads(request: SignedInRequest, response: HttpResponse, body: Search) -> list[Json]:
    found = body.matches(request)
    body.count_in(response, len(found))
    with_values = not body.select or "values" in body.select
    return [selected(record_of(thread, with_values=with_values), body.select) for thread in body.of(found)]


@router.post("/threads/count")
def count_threads(request: SignedInRequest, response: HttpResponse, body: Search) -> Any:
    response.content = str(len(body.matches(request)))
    return response


@router.get("/threads/{thread_id}")
def get_thread(request: SignedInRequest, thread_id: str) -> Json:
    return record_of(find_thread(request.user, thread_id))


@router.patch("/threads/{thread_id}")
def update_thread(request: SignedInRequest, thread_id: str, body: Changes) -> Json:
    return record_of(threads.update_metadata(find_thread(request.user, thread_id), body.metadata))


@router.delete("/threads/{thread_id}")
async def delete_thread(request: SignedInRequest, thread_id: str) -> Any:
    thread = await in_db(find_thread, request.user, thread_id)
    for run in await in_db(lambda: list(runs.active_runs_of(thread))):
        await run_queue.cancel(run, action="interrupt", wait=True)
    await in_db(threads.delete_thread, thread)
    return HttpResponse(status=204)


@router.post("/threads/{thread_id}/copy")
def copy_thread(request: SignedInRequest, thread_id: str) -> Json:
    return record_of(threads.copy_thread(find_thread(request.user, thread_id)))


@router.get("/threads/{thread_id}/state")
def get_state(request: SignedInRequest, thread_id: str) -> Json:
    return state.state_of(find_thread(request.user, thread_id))


@router.post("/threads/{thread_id}/state")
def update_state(request: SignedInRequest, thread_id: str, body: StateIn) -> Json:
    thread = find_thread(request.user, thread_id)
    state.refuse_time_travel(thread, body.at)
    return state.update_state(thread, parsed(Input, body.values))


@router.post("/threads/{thread_id}/state/checkpoint")
def get_state_at(request: SignedInRequest, thread_id: str, body: AtCheckpoint) -> Json:
    return get_old_state(request, thread_id, body.at) if body.at else get_state(request, thread_id)


@router.get("/threads/{thread_id}/state/{checkpoint_id}")
def get_old_state(request: SignedInRequest, thread_id: str, checkpoint_id: str) -> Json:
    return _since(find_thread(request.user, thread_id), checkpoint_id)[0].state()


def _since(thread: Thread, checkpoint_id: object) -> list[state.Checkpoint]:
    checkpoints = checkpoints_of(thread)
    for index, each in enumerate(checkpoints):
        if each.id == checkpoint_id:
            return checkpoints[index:]
    raise NotFound(_("No such %(thing)s.") % {"thing": _("checkpoint")})


@router.get("/threads/{thread_id}/history")
def get_history(request: SignedInRequest, thread_id: str, query: Query[HistoryQuery]) -> list[Json]:
    return search_history(request, thread_id, HistoryIn(**dict(query)))


@router.post("/threads/{thread_id}/history")
def search_history(request: SignedInRequest, thread_id: str, body: HistoryIn) -> list[Json]:
    thread = find_thread(request.user, thread_id)
    match body.before:
        case {"configurable": {"checkpoint_id": before}} | {"checkpoint_id": before} | str(before):
            checkpoints = _since(thread, before)[1:]
        case _:
            checkpoints = checkpoints_of(thread)
    return [each.state() for each in body.of([each for each in checkpoints if each.fits(body.metadata)])]
