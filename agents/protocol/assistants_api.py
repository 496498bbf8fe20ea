from typing import Any, Literal
from uuid import UUID

from django.http import HttpResponse
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from ninja import Query, Router

from agents.protocol import assistants
from agents.protocol.assistants import GRAPHS, assistant_named, assistants_of, find_assistant, record_of
from agents.protocol.inputs import INPUTS
from agents.protocol.schemas import Body, Config, Json, Metadata, Page, contains, selected, unsupported
from cocreate.web.http import SignedInRequest

router = Router()
# The nodes of a graph that run another.
SUBGRAPHS = {"agent": {"webSearch": "web_search"}}


class Changes(Body):
    graph_id: str | None = None
    name: str | None = None
    description: str | None = None
    config: Config = {}
    context: Config = {}
    metadata: Metadata = {}

    def given(self) -> Json:
        """`context` is another name for the config's `configurable`."""
        config = self.config
        if self.context:
            config = {**config, "configurable": {**config.get("configurable", {}), **self.context}}
        return {**self.model_dump(include={"graph_id", "name", "description", "metadata"}), "config": config}


class AssistantIn(Changes):
    graph_id: str
    assistant_id: UUID | None = None
    if_exists: Literal["raise", "do_nothing"] = "raise"


class Listing(Page):
    graph_id: str | None = None
    name: str = ""
    sort_by: Literal["assistant_id", "graph_id", "name", "created_at", "updated_at"] = "created_at"
    sort_order: Literal["asc", "desc"] = "desc"


class Search(Listing):
    metadata: Json = {}
    select: list[str] = []

    def matches(self, request: SignedInRequest) -> list[Json]:
        found = [
            record
            for record in map(record_of, assistants_of(request.user))
            if self.graph_id in (None, record["graph_id"])
            and self.name.casefold() in record["name"].casefold()
            and contains(record["metadata"], self.metadata)
        ]
        return sorted(found, key=lambda record: record[self.sort_by], reverse=self.sort_order == "desc")


class VersionIn(Body):
    version: int


@router.post("/assistants")
def create_assistant(request: SignedInRequest, body: AssistantIn) -> Json:
    fields = {**body.given(), "name": body.name or _("Untitled")}
    reuse = body.if_exists == "do_nothing"
    return record_of(
        assistants.create_assistant(user=request.user, assistant_id=body.assistant_id, reuse=reuse, **fields)
    )


@router.get("/assistants")
def list_assistants(request: SignedInRequest, response: HttpResponse, listing: Query[Listing]) -> list[Json]:
    return search_assistants(request, response, Search(**dict(listing)))


@router.post("/assistants/search")
def search_assistants(request: SignedInRequest, response: HttpResponse, body: Search) -> list[Json]:
    found = body.matches(request)
    body.count_in(response, len(found))
    return [selected(record, body.select) for record in body.of(found)]


@router.post("/assistants/count")
def count_assistants(request: SignedInRequest, response: HttpResponse, body: Search) -> Any:
    response.content = str(len(body.matches(request)))
    return response


@router.get("/assistants/{assistant_id}")
def get_assistant(request: SignedInRequest, assistant_id: UUID) -> Json:
    return record_of(find_assistant(request.user, assistant_id))


@router.patch("/assistants/{assistant_id}")
def update_assistant(request: SignedInRequest, assistant_id: UUID, body: Changes) -> Json:
    assistant = find_assistant(request.user, assistant_id)
    return record_of(assistants.update_assistant(user=request.user, assistant=assistant, **body.given()))


@router.delete("/assistants/{assistant_id}", response={204: None})
def delete_assistant(request: SignedInRequest, assistant_id: UUID, delete_threads: bool = False) -> None:
    assistant = find_assistant(request.user, assistant_id)
    if delete_threads:
        raise unsupported("delete_threads")
    assistants.delete_assistant(user=request.user, assistant=assistant)


@router.post("/assistants/{assistant_id}/versions")
def list_versions(request: SignedInRequest, assistant_id: UUID, body: Search) -> list[Json]:
    versions = assistants.versions_of(find_assistant(request.user, assistant_id))
    return body.of([each for each in reversed(versions) if contains(each["metadata"], body.metadata)])


@router.post("/assistants/{assistant_id}/latest")
def choose_version(request: SignedInRequest, assistant_id: UUID, body: VersionIn) -> Json:
    assistant = find_assistant(request.user, assistant_id)
    return record_of(assistants.choose_version(user=request.user, assistant=assistant, version=body.version))


@router.get("/assistants/{assistant_id}/graph")
def get_graph(request: SignedInRequest, assistant_id: str) -> Json:
    graph = import_string(GRAPHS[assistant_named(request.user, assistant_id).graph_id])
    drawn: Json = graph.get_graph().to_json()
    return drawn


@router.get("/assistants/{assistant_id}/schemas")
def get_schemas(request: SignedInRequest, assistant_id: str) -> Json:
    return _schemas(assistant_named(request.user, assistant_id).graph_id)


@router.get("/assistants/{assistant_id}/subgraphs")
def get_subgraphs(request: SignedInRequest, assistant_id: str, recurse: bool = False) -> Json:
    """No subgraph has any of its own, so `recurse` finds no more."""
    graph_id = assistant_named(request.user, assistant_id).graph_id
    return {node: _schemas(inner) for node, inner in SUBGRAPHS.get(graph_id, {}).items()}


@router.get("/assistants/{assistant_id}/subgraphs/{namespace}")
def get_subgraph(request: SignedInRequest, assistant_id: str, namespace: str, recurse: bool = False) -> Json:
    return {node: found for node, found in get_subgraphs(request, assistant_id).items() if node == namespace}


def _schemas(graph_id: str) -> Json:
    others = dict.fromkeys(["output_schema", "state_schema", "config_schema", "context_schema"])
    return {"graph_id": graph_id, "input_schema": INPUTS[graph_id].model_json_schema(), **others}
