from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.db.rows import find_optional
from cocreate.projects import phases
from cocreate.projects.actions import find_project
from cocreate.projects.models import Phase
from cocreate.projects.roles import EDITOR
from cocreate.web.http import SignedInRequest

router = Router(tags=["phases"])


class PhaseIn(Schema):
    name: str
    guidance: str | None = Field(None, description="How the agent is to work while this phase is current.")
    index: int | None = Field(None, ge=0, description="Its place among the phases.")


class PhaseChanges(Schema):
    name: str | None = None
    guidance: str | None = None
    index: int | None = Field(None, ge=0)
    binned: bool | None = None


class AdvanceIn(Schema):
    phase_id: UUID | None = Field(None, description="By default, the next phase.")


class PhaseOut(Schema):
    id: UUID
    name: str
    guidance: str
    binned: bool


@router.get("/projects/{project_id}/phases", response=list[PhaseOut])
@paginate
def list_phases(request: SignedInRequest, project_id: UUID, binned: bool = False) -> QuerySet[Phase]:
    return find_project(request.user, project_id).phases.filter(binned=binned)


@router.post("/projects/{project_id}/phases", response={201: PhaseOut})
def add_phase(request: SignedInRequest, project_id: UUID, body: PhaseIn) -> Phase:
    return phases.add_phase(project=find_project(request.user, project_id, role=EDITOR), **body.model_dump())


@router.post("/projects/{project_id}/advance", response=PhaseOut)
def advance(request: SignedInRequest, project_id: UUID, body: AdvanceIn | None = None) -> Phase:
    """Make a phase the current one."""
    project = find_project(request.user, project_id, role=EDITOR)
    to = find_optional(phases.phases_in(project), body.phase_id if body else None)
    return phases.advance(project=project, to=to)


@router.patch("/phases/{phase_id}", response=PhaseOut)
def update_phase(request: SignedInRequest, phase_id: UUID, body: PhaseChanges) -> Phase:
    """Rename, move, change the guidance, or restore from the bin."""
    return phases.update_phase(phase=phases.find_phase(request.user, phase_id), **body.model_dump())


@router.delete("/phases/{phase_id}", response={204: None})
def bin_phase(request: SignedInRequest, phase_id: UUID) -> None:
    """Its documents stay, in no phase, and return to it if it is restored."""
    phases.update_phase(phase=phases.find_phase(request.user, phase_id), binned=True)
