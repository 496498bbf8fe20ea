"""A project's members and their roles, and invitation links."""

import secrets
from datetime import timedelta
from ipaddress import ip_address
from urllib.parse import urlsplit
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.accounts.tokens import digest_of
from cocreate.db.rows import find
from cocreate.errors import Conflict, NotFound
from cocreate.projects.actions import choose_profile, lock_project, projects_of
from cocreate.projects.models import Invitation, Membership, Project
from cocreate.projects.roles import OWNER, VIEWER, Role, require_role, role_in
from cocreate.server.events import announce, project_group
from cocreate.web.http import public_address

# Sent with `member`, in the transaction that removes them or makes them a viewer, so that their runs and jobs end.
edit_access_lost = Signal()
# Sent with `member`, in the transaction after which they are no owner, so that their links for guests end.
ownership_lost = Signal()


def members_of(project: Project) -> QuerySet[Membership]:
    return project.memberships.select_related("user").order_by("created_at")


def find_member(user: User, member_id: UUID, *, to_leave: bool = False) -> Membership:
    """One whom the user may change. With `to_leave`, that includes themselves."""
    member = find(Membership.objects.filter(project__in=projects_of(user, with_bin=True)), pk=member_id)
    if not (to_leave and member.user_id == user.pk):
        require_role(user, member.project_id, OWNER)
    return member


def announce_members(project_id: UUID) -> None:
    """A socket checks its user's membership on each event, so this also closes those that have lost it."""
    announce(project_group(project_id), {"type": "members"})


@transaction.atomic
def set_role(*, member: Membership, role: Role) -> Membership:
    if role != OWNER:
        _give_up_ownership(member)
    Membership.objects.filter(pk=member.pk).update(role=role)
    member.role = role
    if role == VIEWER:
        edit_access_lost.send(Membership, member=member)
        _withdraw_profile(member)
    announce_members(member.project_id)
    return member


@transaction.atomic
def remove_member(member: Membership) -> None:
    """What they wrote stays. Their conversations are kept, out of reach, in case they come back."""
    _give_up_ownership(member)
    edit_access_lost.send(Membership, member=member)
    _withdraw_profile(member)
    member.delete()
    announce_members(member.project_id)


def _withdraw_profile(member: Membership) -> None:
    """They can still edit it, and it goes into every member's prompts."""
    project = member.project
    if project.creator_profile and project.creator_profile.user_id == member.user_id:
        choose_profile(project=project, profile=None)


def is_last_owner(member: Membership) -> bool:
    owners = Membership.objects.filter(project=member.project_id, role=OWNER)
    return list(owners.values_list("pk", flat=True)) == [member.pk]


def _give_up_ownership(member: Membership) -> None:
    lock_project(member.project_id)
    if is_last_owner(member):
        message = _("“%(name)s” would have no owner. Make another member an owner first.")
        raise Conflict(message % {"name": member.project.name})
    member.project.invitations.filter(inviter=member.user_id).delete()
    ownership_lost.send(Membership, member=member)


INVITATION_LIFETIME = timedelta(days=7)


def open_invitations() -> QuerySet[Invitation]:
    valid = Invitation.objects.filter(expires_at__gt=timezone.now(), inviter__is_active=True)
    return valid.exclude(project__status=Project.Status.BINNED)


@transaction.atomic
def invite(*, user: User, project: Project, role: Role) -> tuple[Invitation, str]:
    """Gives the link's secret, which cannot be had again."""
    lock_project(project.pk)
    require_role(user, project.pk, OWNER)
    project.invitations.filter(expires_at__lte=timezone.now()).delete()
    secret = secrets.token_urlsafe(24)
    fields = {"role": role, "digest": digest_of(secret), "expires_at": timezone.now() + INVITATION_LIFETIME}
    announce_members(project.pk)
    return project.invitations.create(inviter=user, **fields), secret


def invitation_link(secret: str, *, site: str) -> str:
    return public_address(reverse("join", args=[secret]), otherwise=site)


def is_for_this_machine_only(link: str) -> bool:
    host = urlsplit(link).hostname or ""
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"


def revoke_invitation(*, user: User, invitation_id: UUID) -> None:
    invitation = find(Invitation.objects.filter(project__in=projects_of(user)), pk=invitation_id)
    require_role(user, invitation.project_id, OWNER)
    invitation.delete()
    announce_members(invitation.project_id)


def invitation_for(secret: str) -> Invitation | None:
    return open_invitations().select_related("project", "inviter").filter(digest=digest_of(secret)).first()


def allows_sign_up(secret: str) -> bool:
    """Only staff's do. Otherwise any user could make accounts, each with limits of its own."""
    invitation = invitation_for(secret)
    return invitation is not None and invitation.inviter.is_staff


@transaction.atomic
def accept_invitation(*, user: User, secret: str) -> Project:
    """A member keeps their role, and the link stays unused."""
    if invitation := invitation_for(secret):
        project = invitation.project
        lock_project(project.pk)
        if role_in(user, project.pk):
            return project
        if Invitation.objects.filter(pk=invitation.pk).delete()[0]:
            project.memberships.create(user=user, role=invitation.role)
            announce_members(project.pk)
            return project
    raise NotFound(_("This invitation has been used or withdrawn, or has expired. Ask for a new one."))
