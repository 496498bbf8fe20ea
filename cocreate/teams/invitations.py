"""Invitation links."""

import secrets
from datetime import timedelta
from ipaddress import ip_address
from urllib.parse import urlsplit
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.accounts.tokens import digest_of
from cocreate.db.rows import find
from cocreate.errors import NotFound
from cocreate.projects.actions import lock_project, projects_of
from cocreate.projects.models import Project
from cocreate.projects.roles import OWNER, Role, require_role, role_in
from cocreate.teams.members import announce_members
from cocreate.teams.models import Invitation
from cocreate.web.http import public_address

LIFE = timedelta(days=7)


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
    fields = {"role": role, "digest": digest_of(secret), "expires_at": timezone.now() + LIFE}
    announce_members(project.pk)
    return project.invitations.create(inviter=user, **fields), secret


def link_of(secret: str, *, site: str) -> str:
    return public_address(reverse("join", args=[secret]), otherwise=site)


def is_for_this_machine_only(link: str) -> bool:
    host = urlsplit(link).hostname or ""
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"


def revoke(*, user: User, invitation_id: UUID) -> None:
    invitation = find(Invitation.objects.filter(project__in=projects_of(user)), pk=invitation_id)
    require_role(user, invitation.project_id, OWNER)
    invitation.delete()
    announce_members(invitation.project_id)


def invitation_for(secret: str) -> Invitation | None:
    return open_invitations().select_related("project", "inviter").filter(digest=digest_of(secret)).first()


def admits_newcomer(secret: str) -> bool:
    """Only staff's do. Otherwise any user could make accounts, each with limits of its own."""
    invitation = invitation_for(secret)
    return invitation is not None and invitation.inviter.is_staff


@transaction.atomic
def accept(*, user: User, secret: str) -> Project:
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
