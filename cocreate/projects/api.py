from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Field, Router, Schema

from cocreate.db.rows import find_optional
from cocreate.llm import usage
from cocreate.projects import actions
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, OWNER
from cocreate.web.http import SignedInRequest

router = Router(tags=["projects"])


class ProjectChanges(Schema):
    name: str | None = None
    status: Project.Status | None = None
    creator_profile_id: UUID | None = Field(None, description="One of your profiles, or null for none.")


class ProjectOut(Schema):
    id: UUID
    name: str
    status: Project.Status
    current_phase_id: UUID | None
    creator_profile_id: UUID | None
    created_at: datetime


class UsageOut(Schema):
    input_tokens: int
    output_tokens: int
    estimated: bool = Field(description="A model's server gave no count for some of the calls.")
    cost: float | None = Field(
        description="In US dollars at list prices, for the calls whose price was known."
    )
    unpriced_calls: int


@router.get("/projects/{project_id}", response=ProjectOut)
def get_project(request: SignedInRequest, project_id: UUID) -> Project:
    return actions.find_project(request.user, project_id)


@router.patch("/projects/{project_id}", response=ProjectOut)
def update_project(request: SignedInRequest, project_id: UUID, body: ProjectChanges) -> Project:
    """An owner renames, archives and restores. An editor too can choose the creator profile."""
    role = OWNER if body.name is not None or body.status else EDITOR
    project = actions.find_project(request.user, project_id, with_bin=True, role=role)
    if "creator_profile_id" in body.model_fields_set:
        profile = find_optional(request.user.creator_profiles.all(), body.creator_profile_id)
        actions.choose_profile(project=project, profile=profile)
    return actions.update_project(project=project, name=body.name, status=body.status)


@router.delete("/projects/{project_id}", response={204: None})
def bin_project(request: SignedInRequest, project_id: UUID) -> None:
    actions.update_project(
        project=actions.find_project(request.user, project_id, role=OWNER), status=Project.Status.BINNED
    )


@router.get("/projects/{project_id}/usage", response=UsageOut)
def get_usage(request: SignedInRequest, project_id: UUID) -> dict[str, Any]:
    """The tokens of all model calls for the project, background work included."""
    return usage.totals(project_id=actions.find_project(request.user, project_id).pk)._asdict()
