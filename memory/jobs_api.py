"""Routes for memory's background jobs: draft checks, proposals and consolidation."""

import asyncio
from contextlib import suppress
from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.db.rows import find
from cocreate.db.threads import in_db
from cocreate.documents.actions import find_document
from cocreate.jobs.models import Job
from cocreate.projects.actions import find_project, projects_of
from cocreate.projects.roles import EDITOR, require_role
from cocreate.web.http import SignedInRequest
from memory import consolidation, job_queue, project_settings
from memory.actions import find_memory, memories_of
from memory.api import ChangeOut
from memory.models import Consolidation
from memory.outdated_documents import Passages, is_being_searched, outdated_passages
from memory.proposals import habits, style_guide

router = Router(tags=["memory jobs"])

SEARCH_SECONDS = 60


class JobOut(Schema):
    id: int
    kind: str
    status: Job.Status
    error: str


class GuideIn(Schema):
    guide: str


class ConsolidationIn(Schema):
    preview: bool = False


class StepOut(Schema):
    kind: Literal["merge", "settle", "expire"]
    memories: dict[str, str]
    result: str


class ConsolidationOut(Schema):
    id: UUID
    status: Consolidation.Status
    steps: list[StepOut]
    changes: list[ChangeOut]
    created_at: datetime


class OutdatedOut(Schema):
    document_id: UUID = Field(alias="document.pk")
    name: str = Field(alias="document.name")
    sentences: list[str]


def _consolidations(request: SignedInRequest) -> QuerySet[Consolidation]:
    return Consolidation.objects.filter(project__in=projects_of(request.user))


@router.get("/projects/{project_id}/memory-jobs", response=list[JobOut])
@paginate
def list_jobs(request: SignedInRequest, project_id: UUID) -> QuerySet[Job]:
    """Without other members', the newest first. A route that answers 202 gives one of these."""
    return job_queue.jobs_for(request.user, find_project(request.user, project_id).pk).reverse()


@router.post("/documents/{document_id}/check", response={202: JobOut})
def check_document(request: SignedInRequest, document_id: UUID) -> Job:
    """The draft check. Each breach of a memory becomes a suggestion."""
    document = find_document(request.user, document_id, role=EDITOR)
    project_settings.require_unpaused(document.project)
    return job_queue.queue_check(document, user=request.user, asked=True)


@router.get("/memories/{memory_id}/outdated", response=list[OutdatedOut])
@paginate
async def list_outdated(request: SignedInRequest, memory_id: UUID) -> list[Passages]:
    """The documents that still say what this memory said before it changed. It waits a minute for their search."""
    memory = await in_db(find_memory, request.user, memory_id)
    with suppress(TimeoutError):
        async with asyncio.timeout(SEARCH_SECONDS):
            while await in_db(is_being_searched, memory):  # noqa: ASYNC110 (another process may run the job)
                await asyncio.sleep(0.2)
    return (await in_db(outdated_passages, [memory.pk])).get(memory.pk, [])


@router.post("/memories/{memory_id}/update-documents", response={202: JobOut})
def update_documents(request: SignedInRequest, memory_id: UUID) -> Job:
    """Make suggestions in each of the outdated documents."""
    memory = find(memories_of(request.user).exclude(project=None), pk=memory_id)
    assert memory.project
    require_role(request.user, memory.project.pk, EDITOR)
    project_settings.require_unpaused(memory.project)
    return job_queue.queue_job(
        memory.project.pk, "document_update", user_id=request.user.pk, memory_id=memory.pk
    )


@router.post("/projects/{project_id}/memories/from-guide", response={202: JobOut})
def propose_from_guide(request: SignedInRequest, project_id: UUID, body: GuideIn) -> Job:
    """Yields memories with the status `proposed`."""
    return style_guide.ask_from_guide(
        user=request.user, project=find_project(request.user, project_id, role=EDITOR), guide=body.guide
    )


@router.post("/projects/{project_id}/memories/from-edits", response={202: JobOut})
def propose_from_edits(request: SignedInRequest, project_id: UUID) -> Job:
    """The same, from how you have reworded the agent's text, and which suggestions you rejected."""
    return habits.ask_from_edits(
        user=request.user, project=find_project(request.user, project_id, role=EDITOR)
    )


@router.get("/projects/{project_id}/consolidations", response=list[ConsolidationOut])
@paginate
def list_consolidations(request: SignedInRequest, project_id: UUID) -> QuerySet[Consolidation]:
    return find_project(request.user, project_id).consolidations.prefetch_related("changes")


@router.post("/projects/{project_id}/consolidations", response={202: ConsolidationOut})
def start_consolidation(request: SignedInRequest, project_id: UUID, body: ConsolidationIn) -> Consolidation:
    return consolidation.start(
        find_project(request.user, project_id, role=EDITOR), preview=body.preview, asked_by=request.user
    )


@router.get("/consolidations/{consolidation_id}", response=ConsolidationOut)
def get_consolidation(request: SignedInRequest, consolidation_id: UUID) -> Consolidation:
    return find(_consolidations(request), pk=consolidation_id)


@router.post("/consolidations/{consolidation_id}/apply", response=ConsolidationOut)
def apply_consolidation(request: SignedInRequest, consolidation_id: UUID) -> Consolidation:
    previewed = find(_consolidations(request), pk=consolidation_id)
    require_role(request.user, previewed.project_id, EDITOR)
    consolidation.apply(previewed)
    return previewed
