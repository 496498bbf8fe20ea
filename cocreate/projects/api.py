"""The routes for a project, its phases, its personas and its members."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.db.rows import find_optional
from cocreate.llm import usage
from cocreate.projects import actions, members, phases
from cocreate.projects.actions import find_project
from cocreate.projects.models import Invitation, Membership, Persona, Phase, Project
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


phases_router = Router(tags=["phases"])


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


@phases_router.get("/projects/{project_id}/phases", response=list[PhaseOut])
@paginate
def list_phases(request: SignedInRequest, project_id: UUID, binned: bool = False) -> QuerySet[Phase]:
    return find_project(request.user, project_id).phases.filter(binned=binned)


@phases_router.post("/projects/{project_id}/phases", response={201: PhaseOut})
def add_phase(request: SignedInRequest, project_id: UUID, body: PhaseIn) -> Phase:
    return phases.add_phase(project=find_project(request.user, project_id, role=EDITOR), **body.model_dump())


@phases_router.post("/projects/{project_id}/advance", response=PhaseOut)
def advance_phase(request: SignedInRequest, project_id: UUID, body: AdvanceIn | None = None) -> Phase:
    """Make a phase the current one."""
    project = find_project(request.user, project_id, role=EDITOR)
    to = find_optional(phases.phases_in(project), body.phase_id if body else None)
    return phases.advance(project=project, to=to)


@phases_router.patch("/phases/{phase_id}", response=PhaseOut)
def update_phase(request: SignedInRequest, phase_id: UUID, body: PhaseChanges) -> Phase:
    """Rename, move, change the guidance, or restore from the bin."""
    return phases.update_phase(phase=phases.find_phase(request.user, phase_id), **body.model_dump())


@phases_router.delete("/phases/{phase_id}", response={204: None})
def bin_phase(request: SignedInRequest, phase_id: UUID) -> None:
    """Its documents stay, in no phase, and return to it if it is restored."""
    phases.update_phase(phase=phases.find_phase(request.user, phase_id), binned=True)


personas_router = Router(tags=["personas"])


class PersonaChanges(Schema):
    name: str | None = None
    background: str | None = None
    needs: str | None = None
    objections: str | None = None


class PersonaIn(PersonaChanges):
    name: str


class PersonaOut(PersonaIn):
    id: UUID


@personas_router.get("/projects/{project_id}/personas", response=list[PersonaOut])
@paginate
def list_personas(request: SignedInRequest, project_id: UUID) -> QuerySet[Persona]:
    """A conversation plays the one that its `persona_id` names."""
    return find_project(request.user, project_id).personas.all()


@personas_router.post("/projects/{project_id}/personas", response={201: PersonaOut})
def create_persona(request: SignedInRequest, project_id: UUID, body: PersonaIn) -> Persona:
    return actions.save_persona(
        Persona(project=find_project(request.user, project_id, role=EDITOR)), **body.model_dump()
    )


@personas_router.patch("/personas/{persona_id}", response=PersonaOut)
def update_persona(request: SignedInRequest, persona_id: UUID, body: PersonaChanges) -> Persona:
    return actions.save_persona(actions.find_persona(request.user, persona_id), **body.model_dump())


@personas_router.delete("/personas/{persona_id}", response={204: None})
def delete_persona(request: SignedInRequest, persona_id: UUID) -> None:
    actions.delete_persona(actions.find_persona(request.user, persona_id))


members_router = Router(tags=["members"])


class RoleIn(Schema):
    role: Membership.Role


class MemberOut(RoleIn):
    id: UUID
    user_id: UUID
    username: str = Field(alias="user.username")


class InvitationOut(RoleIn):
    id: UUID
    expires_at: datetime


class NewInvitationOut(InvitationOut):
    url: str
    secret: str


class JoinIn(Schema):
    secret: str = Field(pattern=r"^[\w-]{1,100}$", description="The last part of an invitation's link.")


@members_router.get("/projects/{project_id}/members", response=list[MemberOut])
@paginate
def list_members(request: SignedInRequest, project_id: UUID) -> QuerySet[Membership]:
    return members.members_of(find_project(request.user, project_id))


@members_router.patch("/members/{member_id}", response=MemberOut)
def set_role(request: SignedInRequest, member_id: UUID, body: RoleIn) -> Membership:
    return members.set_role(member=members.find_member(request.user, member_id), role=body.role)


@members_router.delete("/members/{member_id}", response={204: None})
def remove_member(request: SignedInRequest, member_id: UUID) -> None:
    """An owner removes anyone, and anyone can leave. Their sockets and runs end."""
    members.remove_member(members.find_member(request.user, member_id, to_leave=True))


@members_router.get("/projects/{project_id}/invitations", response=list[InvitationOut])
@paginate
def list_invitations(request: SignedInRequest, project_id: UUID) -> QuerySet[Invitation]:
    return members.open_invitations().filter(project=find_project(request.user, project_id, role=OWNER))


@members_router.post("/projects/{project_id}/invitations", response={201: NewInvitationOut})
def create_invitation(request: SignedInRequest, project_id: UUID, body: RoleIn) -> dict[str, Any]:
    """A link for one person, for seven days. It is in this answer only."""
    project = find_project(request.user, project_id)
    made, secret = members.invite(user=request.user, project=project, role=body.role)
    url = members.invitation_link(secret, site=request.build_absolute_uri("/"))
    return {"id": made.pk, "role": made.role, "expires_at": made.expires_at, "url": url, "secret": secret}


@members_router.delete("/invitations/{invitation_id}", response={204: None})
def revoke_invitation(request: SignedInRequest, invitation_id: UUID) -> None:
    members.revoke_invitation(user=request.user, invitation_id=invitation_id)


@members_router.post("/join", response=ProjectOut)
def accept_invitation(request: SignedInRequest, body: JoinIn) -> Project:
    """Accept an invitation."""
    return members.accept_invitation(user=request.user, secret=body.secret)
