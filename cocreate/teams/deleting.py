"""Deleting an account. What others rely on stays, without the name."""

from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.first_run import require_another_owner
from cocreate.accounts.models import User
from cocreate.accounts.passwords import confirm_password
from cocreate.documents.models import Version
from cocreate.errors import Conflict, Refusal
from cocreate.jobs.models import Job
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Membership, Project
from cocreate.teams.members import announce_members, end_work, is_last_owner, remove_member
from cocreate.web import SignedInRequest
from memory.models import MemoryChange
from memory.queue import jobs_of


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
    for project in projects_lost_with(users):
        delete_project(project)
    for user in users:
        _delete_account(user)


def _delete_account(user: User) -> None:
    require_another_owner(user)
    members = list(user.memberships.select_related("project").order_by("project"))
    if needed := [f"“{member.project.name}”" for member in members if is_last_owner(member)]:
        message = _("First make another member an owner of %(names)s, or remove the other members.")
        raise Conflict(message % {"names": ", ".join(needed)})
    for member in members:
        remove_member(member)
    _delete_private_words(user)
    user.delete()


@transaction.atomic
def delete_project(project: Project) -> None:
    """For good, with its jobs and its files."""
    for member in project.memberships.all():
        end_work(member)
    jobs_of(project.pk).delete()
    for image in project.images.all():
        transaction.on_commit(partial(image.file.storage.delete, image.file.name or ""), robust=True)
    announce_members(project.pk)
    project.delete()


def _delete_private_words(user: User) -> None:
    """Those in rows that outlive the user."""
    user.memories.filter(project=None).delete()
    user.memories.update(quote="")
    MemoryChange.objects.filter(owner=user, project=None).delete()
    MemoryChange.objects.filter(owner=user).update(quote="")
    Version.objects.filter(Q(mode__isnull=False) | Q(run_id__isnull=False), user=user).update(reason="")
    Job.objects.filter(arguments__user_id=str(user.pk)).delete()
