"""A project's memory jobs, which run one at a time, in order."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, TextField, UUIDField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Replace

from cocreate.accounts.models import User
from cocreate.conversations.models import Message
from cocreate.documents.models import Document
from cocreate.jobs.models import Job
from cocreate.jobs.queue import enqueue
from cocreate.projects.models import Membership
from cocreate.server.events import announce, project_group, user_group
from cocreate.token_limits import only_project

KIND = "reflection"
LANE = "memory:"
UNDER_WAY = [Job.Status.QUEUED, Job.Status.RUNNING]


def queue_reflection(message: Message, *, due_at: datetime | None) -> Job:
    if not message.awaits_reflection:
        message.awaits_reflection = True
        message.save(update_fields=["awaits_reflection"])
    lane = f"{LANE}{message.conversation.project_id}"
    return enqueue(kind=KIND, lane=lane, arguments={"message_id": str(message.pk)}, due_at=due_at)


def queue_job(project_id: UUID, kind: str, /, **arguments: object) -> Job:
    """Asked for twice before it starts, it runs once."""
    texts = {name: str(value) for name, value in arguments.items()}
    alike = jobs_of(project_id).filter(kind=kind, arguments=texts, only_project_id=only_project())
    waiting = alike.filter(status=Job.Status.QUEUED).first()
    job = waiting or enqueue(kind=kind, lane=f"{LANE}{project_id}", arguments=texts)
    announce_attempt(job)
    return job


def queue_check(document: Document, *, user: User, asked: bool) -> Job:
    """One that was `asked` for reports even when it finds nothing."""
    arguments = {"user_id": user.pk, "document_id": document.pk, "asked": "yes" if asked else ""}
    return queue_job(document.project_id, "draft_check", **arguments)


def jobs_of(project_id: UUID) -> QuerySet[Job]:
    return Job.objects.filter(lane=f"{LANE}{project_id}")


def jobs_for(user: User, project_id: UUID) -> QuerySet[Job]:
    """Those on the user's own messages and requests, and the tidying that nobody asked for."""
    # SQLite stores a UUID without its hyphens, and PostgreSQL reads one either way.
    digits = Replace(KT("arguments__message_id"), Value("-"), Value(""), output_field=TextField())
    jobs = jobs_of(project_id).alias(message_id=Cast(digits, UUIDField()))
    said = Message.objects.filter(pk=OuterRef("message_id"), conversation__user=user)
    return jobs.filter(Exists(said) | Q(arguments__user_id=str(user.pk)) | Q(arguments__user_id=""))


def reflections(project_id: UUID) -> QuerySet[Job]:
    return jobs_of(project_id).filter(kind=KIND)


def pending(project_id: UUID) -> int:
    return reflections(project_id).filter(status__in=UNDER_WAY).count()


def announce_attempt(job: Job, **signal: Any) -> None:
    if job.lane.startswith(LANE):
        project_id = UUID(job.lane.removeprefix(LANE))
        event = {"type": "memory", "memory_id": None, "pending": pending(project_id)}
        announce(project_group(project_id), event)


def announce_outcome(user_id: UUID, outcome: str, count: int, **more: object) -> None:
    event = {"type": "memory", "memory_id": None, "outcome": outcome, "count": count, **more}
    announce(user_group(user_id), event)


def announce_failure(job: Job, **signal: Any) -> None:
    """Someone is waiting for a job that they asked for."""
    if not (job.lane.startswith(LANE) and (user_id := job.arguments.get("user_id"))):
        return
    if ended := Job.objects.filter(pk=job.pk, status__in=[Job.Status.FAILED, Job.Status.PAUSED]).first():
        announce(user_group(user_id), {"type": "memory", "memory_id": None, "error": ended.error})


def cancel_members_jobs(member: Membership, **signal: Any) -> None:
    said = Message.objects.filter(conversation__project=member.project_id, conversation__user=member.user_id)
    said.filter(awaits_reflection=True).update(awaits_reflection=False)
    waiting = jobs_of(member.project_id).filter(status__in=[Job.Status.QUEUED, Job.Status.PAUSED])
    waiting.filter(arguments__user_id=str(member.user_id)).delete()
