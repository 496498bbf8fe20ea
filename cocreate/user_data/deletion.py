"""Deleting an account or a project. What others rely on stays, without the name.

One short transaction puts it out of reach. Its rows then go in batches, so that others can write meanwhile.
"""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.accounts.passwords import confirm_password
from cocreate.accounts.sign_up import require_another_owner
from cocreate.conversations.models import Message
from cocreate.db.threads import in_db
from cocreate.db.transactions import deleting, in_batches
from cocreate.documents.models import Attachment, Draft, Version
from cocreate.errors import Conflict, Refusal
from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.project_templates.models import TemplateDocument
from cocreate.projects.actions import lock_project
from cocreate.projects.members import announce_members, edit_access_lost, is_last_owner, remove_member
from cocreate.projects.models import Membership, Project
from cocreate.web.http import SignedInRequest
from memory.jobs import jobs_of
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
    User.objects.filter(pk=user.pk).update(is_active=False)
    _erase_on_commit(account_id=str(user.pk))


@transaction.atomic
def delete_project(project: Project) -> None:
    """For good, with its jobs and its files."""
    for member in project.memberships.all():
        edit_access_lost.send(Membership, member=member)
    jobs_of(project.pk).delete()
    project.invitations.all().delete()
    project.memberships.all().delete()
    announce_members(project.pk)
    _erase_on_commit(project_id=str(project.pk))


def _erase_on_commit(**what: str) -> None:
    # The job takes over if this server stops halfway.
    later = timezone.now() + timedelta(minutes=1)
    job = queue.enqueue(kind="deletion", lane="deletion", arguments=what, due_at=later)
    transaction.on_commit(partial(_erase, **what))
    transaction.on_commit(job.delete)


async def finish_deletion(**what: str) -> None:
    await in_db(_erase, **what)


def _erase(*, project_id: str = "", account_id: str = "") -> None:
    if project_id and (project := Project.objects.filter(pk__in=[project_id]).first()):
        in_batches(_erasing_project(project))
    if account_id and (user := User.objects.filter(pk__in=[account_id]).first()):
        in_batches(_erasing_account(user))


def _erasing_project(project: Project) -> Iterator[object]:
    yield from deleting(project.memories.all(), at_once=100)
    yield from deleting(Message.objects.filter(conversation__project=project), at_once=100)
    for texts in (Version.objects, Draft.objects):
        yield from deleting(texts.filter(document__project=project), at_once=5)
    files = Attachment.objects.filter(Q(project=project) | Q(conversation__project=project))
    for rows in (project.documents, files, project.conversations):
        yield from deleting(rows.all(), at_once=5)
    project.delete()


def _erasing_account(user: User) -> Iterator[object]:
    """With their private words in the rows that outlive them."""
    yield from deleting(Message.objects.filter(conversation__user=user), at_once=100)
    files = Attachment.objects.filter(Q(conversation__user=user) | Q(mode__owner=user))
    for texts in (
        files,
        TemplateDocument.objects.filter(template__owner=user),
        Draft.objects.filter(user=user),
    ):
        yield from deleting(texts, at_once=5)
    yield from deleting(user.memories.filter(Q(project=None) | Q(private=True)), at_once=100)
    yield user.memories.update(quote="")
    yield MemoryChange.objects.filter(Q(project=None) | Q(private=True), owner=user).delete()
    yield MemoryChange.objects.filter(owner=user).update(quote="")
    # One at a time, since SQLite writes a changed row anew, text and all.
    for pk in list(Version.objects.filter(user=user).values_list("pk", flat=True)):
        version = Version.objects.filter(pk=pk)
        by_agent = version.filter(Q(mode__isnull=False) | Q(run_id__isnull=False))
        yield by_agent.update(user=None, reason="") or version.update(user=None)
    Job.objects.filter(arguments__user_id=str(user.pk)).delete()
    user.delete()
