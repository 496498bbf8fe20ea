"""Changing who is in a project, and in which role."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.conversations import runs
from cocreate.conversations.models import Message, Run
from cocreate.db.rows import find
from cocreate.errors import Conflict
from cocreate.jobs.models import Job
from cocreate.projects.actions import choose_profile, lock_project, projects_of
from cocreate.projects.models import Membership, Project
from cocreate.projects.roles import OWNER, VIEWER, Role, require_role
from cocreate.server.events import announce, project_group
from memory.jobs import jobs_of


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
        end_work(member)
        _withdraw_profile(member)
    announce_members(member.project_id)
    return member


@transaction.atomic
def remove_member(member: Membership) -> None:
    """What they wrote stays. Their conversations are kept, out of reach, in case they come back."""
    _give_up_ownership(member)
    end_work(member)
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


def end_work(member: Membership) -> None:
    """A run that has ended can write nothing more, whichever server it is on."""
    own = member.project.conversations.filter(user=member.user_id)
    for run in runs.active_runs().filter(conversation__in=own):
        runs.request_stop(run)
        runs.end_run(run, status=Run.Status.INTERRUPTED, snapshot=run.snapshot, seq=run.seq)
    Message.objects.filter(conversation__in=own, awaits_reflection=True).update(awaits_reflection=False)
    waiting = jobs_of(member.project_id).filter(status__in=[Job.Status.QUEUED, Job.Status.PAUSED])
    waiting.filter(arguments__user_id=str(member.user_id)).delete()
