from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.projects.actions import find_project
from cocreate.projects.api import ProjectOut
from cocreate.projects.models import Membership, Project
from cocreate.projects.roles import OWNER
from cocreate.teams import invitations, members
from cocreate.teams.models import Invitation
from cocreate.web.http import SignedInRequest

router = Router(tags=["members"])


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


@router.get("/projects/{project_id}/members", response=list[MemberOut])
@paginate
def list_members(request: SignedInRequest, project_id: UUID) -> QuerySet[Membership]:
    return members.members_of(find_project(request.user, project_id))


@router.patch("/members/{member_id}", response=MemberOut)
def set_role(request: SignedInRequest, member_id: UUID, body: RoleIn) -> Membership:
    return members.set_role(member=members.find_member(request.user, member_id), role=body.role)


@router.delete("/members/{member_id}", response={204: None})
def remove_member(request: SignedInRequest, member_id: UUID) -> None:
    """An owner removes anyone, and anyone can leave. Their sockets and runs end."""
    members.remove_member(members.find_member(request.user, member_id, to_leave=True))


@router.get("/projects/{project_id}/invitations", response=list[InvitationOut])
@paginate
def list_invitations(request: SignedInRequest, project_id: UUID) -> QuerySet[Invitation]:
    return invitations.open_invitations().filter(project=find_project(request.user, project_id, role=OWNER))


@router.post("/projects/{project_id}/invitations", response={201: NewInvitationOut})
def invite(request: SignedInRequest, project_id: UUID, body: RoleIn) -> dict[str, Any]:
    """A link for one person, for seven days. It is in this answer only."""
    project = find_project(request.user, project_id)
    made, secret = invitations.invite(user=request.user, project=project, role=body.role)
    url = invitations.link_of(secret, site=request.build_absolute_uri("/"))
    return {"id": made.pk, "role": made.role, "expires_at": made.expires_at, "url": url, "secret": secret}


@router.delete("/invitations/{invitation_id}", response={204: None})
def revoke_invitation(request: SignedInRequest, invitation_id: UUID) -> None:
    invitations.revoke(user=request.user, invitation_id=invitation_id)


@router.post("/join", response=ProjectOut)
def join(request: SignedInRequest, body: JoinIn) -> Project:
    """Accept an invitation."""
    return invitations.accept(user=request.user, secret=body.secret)
