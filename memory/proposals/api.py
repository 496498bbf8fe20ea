"""Routes and the dialog for memories that come from another product."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from ninja import Field, Router, Schema

from cocreate.projects.actions import find_project
from cocreate.projects.roles import EDITOR
from cocreate.web.http import SignedInRequest
from memory.actions import ACTIVE, FORGOTTEN
from memory.proposals import from_conversations, pasted_list
from memory.proposals.pasted_list import settle_proposals

router = Router(tags=["memory jobs"])


class ListIn(Schema):
    text: str


class ProposalsIn(Schema):
    ids: list[UUID] | None = Field(
        None, description="By default, all of the project's proposals that you see."
    )


class SettledOut(Schema):
    count: int


class ReadingOut(from_conversations.Progress):
    estimate: from_conversations.Estimate


@router.post("/projects/{project_id}/memories/from-list", response={201: pasted_list.Proposed})
def propose_from_list(request: SignedInRequest, project_id: UUID, body: ListIn) -> pasted_list.Proposed:
    """Another product's memories, one to a line, or the text of Claude's memories.json. They become proposals."""
    project = find_project(request.user, project_id, role=EDITOR)
    return pasted_list.propose_list(user=request.user, project=project, text=body.text)


@router.post("/projects/{project_id}/memories/approve", response=SettledOut)
def approve_proposals(request: SignedInRequest, project_id: UUID, body: ProposalsIn) -> SettledOut:
    return _settle(request, project_id, body, ACTIVE)


@router.post("/projects/{project_id}/memories/dismiss", response=SettledOut)
def dismiss_proposals(request: SignedInRequest, project_id: UUID, body: ProposalsIn) -> SettledOut:
    return _settle(request, project_id, body, FORGOTTEN)


def _settle(request: SignedInRequest, project_id: UUID, body: ProposalsIn, status: str) -> SettledOut:
    project = find_project(request.user, project_id, role=EDITOR)
    return SettledOut(count=settle_proposals(user=request.user, project=project, ids=body.ids, status=status))


@router.get("/projects/{project_id}/memories/from-conversations", response=ReadingOut)
def get_reading(request: SignedInRequest, project_id: UUID) -> ReadingOut:
    """How far your imported conversations have been read for memories, and what the rest would cost."""
    project = find_project(request.user, project_id)
    progress = from_conversations.progress_of(user=request.user, project=project)
    return ReadingOut(
        **progress.model_dump(),
        estimate=from_conversations.estimate_reading(user=request.user, project=project),
    )


@router.post(
    "/projects/{project_id}/memories/from-conversations", response={202: from_conversations.Progress}
)
def start_reading(request: SignedInRequest, project_id: UUID) -> from_conversations.Progress:
    """Reads your own imported messages that have not been read, and yields memories with the status `proposed`."""
    project = find_project(request.user, project_id, role=EDITOR)
    from_conversations.start_reading(user=request.user, project=project)
    return from_conversations.progress_of(user=request.user, project=project)


@router.delete("/projects/{project_id}/memories/from-conversations", response={204: None})
def stop_reading(request: SignedInRequest, project_id: UUID) -> None:
    from_conversations.stop_reading(
        user=request.user, project=find_project(request.user, project_id, role=EDITOR)
    )


def dialog(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    progress = from_conversations.progress_of(user=request.user, project=project)
    estimate = (
        None
        if progress.status == "running"
        else from_conversations.estimate_reading(user=request.user, project=project)
    )
    return render(
        request, "memory/moving_in.html", {"project": project, "progress": progress, "estimate": estimate}
    )
