"""What members say about a passage. Viewers take part like anyone else."""

from uuid import UUID

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.utils import translation
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.rows import find, next_number
from cocreate.documents.actions import documents_of
from cocreate.documents.editing.saving import announce_document, locked
from cocreate.documents.feedback import mentions
from cocreate.documents.feedback.anchors import selected_range
from cocreate.documents.models import Comment, Document
from cocreate.errors import Conflict, Forbidden, Refusal
from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.projects.models import Membership
from cocreate.projects.roles import OWNER, role_in
from cocreate.text.plain import clean_text
from modes.models import AgentMode

Status = Comment.Status
MAX_LENGTH = 10_000
MOST_OPEN = 2000
ANSWER_JOB = "comment_answer"


def threads_on(document: Document, *, resolved: bool = False) -> QuerySet[Comment]:
    replies = Prefetch(
        "replies", Comment.objects.select_related("user", "mode", "suggestion").order_by("number")
    )
    threads = document.comments.filter(thread=None, resolved=resolved)
    return threads.select_related("user").prefetch_related(replies)


def find_comment(user: User, comment_id: UUID) -> Comment:
    return find(Comment.objects.filter(document__in=documents_of(user).filter(binned=False)), pk=comment_id)


@transaction.atomic
def add_comment(
    *, user: User, document: Document, text: str, start: int, end: int, revision: int | None = None, site: str
) -> Comment:
    """`site` is the studio's address, for the link in a mail."""
    current = locked(document)
    start, end = selected_range(current, start, end, revision=revision)
    quote = clean_text(current.text[start:end], what=_("The passage"), limit=MAX_LENGTH)
    if not quote.strip():
        raise Refusal(_("Select the passage that the comment is about."))
    return _add(current, user, text, site, start=start, end=end, quote=quote)


@transaction.atomic
def reply(*, user: User, comment: Comment, text: str, site: str) -> Comment:
    """It opens a resolved thread again, or nobody would see it."""
    thread = set_resolved(comment=comment, resolved=False)
    return _add(thread.document, user, text, site, thread=thread)


def _add(document: Document, user: User, text: str, site: str, **place: object) -> Comment:
    text = clean_text(text, what=_("The comment"), limit=MAX_LENGTH).strip()
    if not text:
        raise Refusal(_("%(what)s is empty.") % {"what": _("The comment")})
    if document.comments.filter(resolved=False, by_guest=False).count() >= MOST_OPEN:
        message = _("This document has %(most)d open comments, which is the limit. Resolve some first.")
        raise Refusal(message % {"most": MOST_OPEN})
    number = next_number(document.comments.all(), "number")
    announce_document(document, "comment")
    comment = document.comments.create(number=number, user=user, text=text, **place)
    if "@" in text or "＠" in text:
        _call_on_those_named(comment, site)
    return comment


def _call_on_those_named(comment: Comment, site: str) -> None:
    """A member comes before a mode of the same name."""
    members = mentions.members_by_name(comment.document)
    taken = {name.lower() for name in members}
    modes = {name: mode for name, mode in mentions.modes_by_name().items() if name.lower() not in taken}
    names: dict[str, AgentMode | Membership] = {**modes, **members}
    for number, named in enumerate(mentions.named_in(comment.text, names), comment.number + 1):
        if isinstance(named, AgentMode):
            about = {"number": number, "thread": comment.opening, "user": comment.user, "mode": named}
            _queue_answer(comment.document.comments.create(status=Status.WAITING, **about))
        elif named.user_id != comment.user_id:
            mentions.notify(member=named, comment=comment, site=site)


def _queue_answer(answer: Comment) -> None:
    about = {"comment_id": str(answer.pk), "language": translation.get_language()}
    queue.enqueue(kind=ANSWER_JOB, lane=f"comments {answer.user_id}", arguments=about)


@transaction.atomic
def retry_answer(*, user: User, comment: Comment) -> Comment:
    if comment.user_id != user.pk:
        raise Forbidden(_("Only the member who asked can have the agent try again."))
    if not Comment.objects.filter(pk=comment.pk, status=Status.FAILED).update(status=Status.WAITING, note=""):
        raise Conflict(_("Only an answer that failed can be tried again."))
    _queue_answer(comment)
    announce_document(comment.document, "comment")
    return find(Comment.objects.all(), pk=comment.pk)


def update_answer(comment_id: UUID, **fields: object) -> None:
    """Of the agent's, for as long as it is awaited."""
    if Comment.objects.filter(pk=comment_id, status=Status.WAITING).update(**fields):
        for document in Document.objects.filter(comments=comment_id).defer("text"):
            announce_document(document, "comment")


def fail_abandoned_answer(job: Job, **signal: object) -> None:
    """A job that was killed in its last attempt could not say so itself."""
    if job.kind == ANSWER_JOB and Job.objects.filter(pk=job.pk, status=Job.Status.FAILED).exists():
        with translation.override(job.arguments["language"]):
            note = _("The server stopped before this reply was finished.")
        update_answer(UUID(job.arguments["comment_id"]), status=Status.FAILED, note=note)


@transaction.atomic
def set_resolved(*, comment: Comment, resolved: bool) -> Comment:
    """The whole thread that the comment is in. Gives its first comment."""
    current = locked(comment.document)
    thread = find(current.comments.all(), pk=comment.thread_id or comment.pk)
    thread.resolved = resolved
    thread.save(update_fields=["resolved"])
    thread.replies.update(resolved=resolved)
    announce_document(current, "comment")
    return thread


@transaction.atomic
def delete_comment(*, user: User, comment: Comment) -> None:
    """With its replies."""
    current = locked(comment.document)
    is_own = comment.user_id == user.pk and not comment.replies.exclude(user=user).exists()
    if not is_own and role_in(user, current.project_id) != OWNER:
        raise Forbidden(_("Only an owner can delete what others wrote. You can resolve it instead."))
    comment.delete()
    announce_document(current, "comment")
