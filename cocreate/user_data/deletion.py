"""Deleting an account or a project. What others rely on stays, without the name.

One short transaction puts it out of reach. Its rows then go in batches, so that others can write meanwhile.
"""

from collections.abc import Iterator
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.accounts.passwords import confirm_password
from cocreate.accounts.sign_up import require_another_owner
from cocreate.db.threads import in_db
from cocreate.db.transactions import deleting, in_batches, updating
from cocreate.documents.models import Version
from cocreate.errors import Conflict, Refusal
from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.projects.actions import lock_project
from cocreate.projects.members import announce_members, edit_access_lost, is_last_owner, remove_member
from cocreate.projects.models import Membership, Project
from cocreate.web.http import SignedInRequest
from memory.job_queue import jobs_of
from memory.models import MemoryChange


def delete_own_account(request: SignedInRequest, *, username: str, password: str) -> None:
    if username != request.user.username:
        raise Refusal(_("Type your username to confirm that the account is to be deleted."))
    confirm_password(request, password)
    delete_accounts([request.user])


def projects_lost_with(users: list[User]) -> QuerySet[Project]:
    """Those that nobody else is in."""
    theirs = Membership.objects.filter(user__in=users).values("project")
    shared = Membership.objects.exclude(user__in=users).values("project")
    return Project.objects.filter(pk__in=theirs).exclude(pk__in=shared)


@transaction.atomic
def delete_accounts(users: list[User]) -> None:
    for member in Membership.objects.filter(user__in=users).order_by("project"):
        lock_project(member.project_id)
    projects = list(projects_lost_with(users))
    for project in projects:
        _close_project(project)
    for user in users:
        _close_account(user)
    _erase_on_commit(projects, users)


@transaction.atomic
def delete_projects(projects: list[Project]) -> None:
    """For good, with their jobs and their files."""
    for project in projects:
        _close_project(project)
    _erase_on_commit(projects, [])


def _close_account(user: User) -> None:
    require_another_owner(user)
    members = list(user.memberships.select_related("project").order_by("project"))
    if needed := [f"“{member.project.name}”" for member in members if is_last_owner(member)]:
        message = _("First make another member an owner of %(names)s, or remove the other members.")
        raise Conflict(message % {"names": ", ".join(needed)})
    for member in members:
        remove_member(member)
    User.objects.filter(pk=user.pk).update(is_active=False)


def _close_project(project: Project) -> None:
    for member in project.memberships.all():
        edit_access_lost.send(Membership, member=member)
    jobs_of(project.pk).exclude(status=Job.Status.DONE).delete()
    project.invitations.all().delete()
    project.memberships.all().delete()
    announce_members(project.pk)


def _erase_on_commit(projects: list[Project], users: list[User]) -> None:
    ids = {"project_ids": [str(each.pk) for each in projects], "user_ids": [str(each.pk) for each in users]}
    # The job takes over if this server stops halfway.
    later = timezone.now() + timedelta(minutes=1)
    job = queue.enqueue(kind="deletion", lane="deletion", arguments=ids, due_at=later)
    transaction.on_commit(lambda: in_batches(_erasing(**ids)))
    transaction.on_commit(job.delete)


async def finish_deletion(*, project_ids: list[str], user_ids: list[str]) -> None:
    await in_db(in_batches, _erasing(project_ids, user_ids))


def _erasing(project_ids: list[str], user_ids: list[str]) -> Iterator[object]:
    for project in Project.objects.filter(pk__in=project_ids):
        # First, or the versions would be written anew without their instructions, only to be deleted.
        yield from deleting(project.documents.all())
        yield from deleting(project.conversations.all())
        yield from deleting(jobs_of(project.pk))
        yield from deleting(Project.objects.filter(pk=project.pk))
    for user in User.objects.filter(pk__in=user_ids):
        yield from _erasing_account(user)


def _erasing_account(user: User) -> Iterator[object]:
    """With their private words in the rows that outlive them."""
    private = Q(project=None) | Q(private=True)
    for rows in (user.memories.all(), MemoryChange.objects.filter(owner=user)):
        yield from deleting(rows.filter(private))
        yield from updating(rows.exclude(quote=""), quote="")
    by_agent = Q(mode__isnull=False) | Q(run_id__isnull=False)
    # One at a time, since even reading a version's mode reads through its text.
    for pk in list(Version.objects.filter(user=user).order_by().values_list("pk", flat=True)):
        version = Version.objects.filter(pk=pk)
        yield version.filter(by_agent).update(user=None, reason="") or version.update(user=None)
    # Before the user's modes, which cannot go while a conversation has them.
    yield from deleting(user.conversations.all())
    yield from deleting(Job.objects.filter(arguments__user_id=str(user.pk)))
    yield from deleting(User.objects.filter(pk=user.pk))
