"""Deleting an account. What others rely on stays, without the name."""

from functools import partial

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.accounts.passwords import confirm_password
from cocreate.documents.models import Version
from cocreate.errors import Conflict, Refusal
from cocreate.jobs.models import Job
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Membership
from cocreate.teams.members import announce_members, end_work, is_last_owner, remove_member
from cocreate.web import SignedInRequest
from memory.models import MemoryChange
from memory.queue import jobs_of


def delete_own_account(request: SignedInRequest, *, username: str, password: str) -> None:
    if username != request.user.username:
        raise Refusal(_("Type your username to confirm that the account is to be deleted."))
    confirm_password(request, password)
    delete_account(request.user)


@transaction.atomic
def delete_account(user: User) -> None:
    if list(User.objects.select_for_update(no_key=True).filter(is_superuser=True, is_active=True)) == [user]:
        raise Conflict(_("The studio would have no owner. Make another user a superuser first."))
    members = list(user.memberships.select_related("project").order_by("project"))
    for member in members:
        lock_project(member.project_id)
    shared = [member for member in members if member.project.memberships.count() > 1]
    if needed := [f"“{member.project.name}”" for member in shared if is_last_owner(member)]:
        message = _("First make another member an owner of %(names)s, or remove the other members.")
        raise Conflict(message % {"names": ", ".join(needed)})
    for member in members:
        if member in shared:
            remove_member(member)
        else:
            _delete_project(member)
    _delete_private_words(user)
    user.delete()


def _delete_project(member: Membership) -> None:
    project = member.project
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
