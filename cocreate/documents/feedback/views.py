"""A document's comments, and the inbox of those that name a member."""

from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render

from cocreate.db.rows import find
from cocreate.documents.actions import find_document
from cocreate.documents.feedback.comments import threads_on
from cocreate.documents.feedback.mentions import inbox_of, mark_read, members_by_name, shared_modes
from cocreate.projects.roles import OWNER
from cocreate.web.http import SignedInRequest

MOST_SHOWN = 30


def comment_list(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    document = find_document(request.user, document_id)
    others = members_by_name(document)
    own = others.pop(request.user.username, None)
    context = {
        "threads": threads_on(document),
        "resolved": threads_on(document, resolved=True).order_by("-number")[:100],
        "is_owner": own and own.role == OWNER,
        "names": sorted(others),
        "modes": shared_modes(),
    }
    return render(request, "documents/comments.html", context)


def inbox(request: SignedInRequest) -> HttpResponse:
    if request.method == "POST":
        mark_read(user=request.user)
    own = inbox_of(request.user)
    context = {
        "notifications": own.order_by("read", "-created_at")[:MOST_SHOWN],
        "unread": own.filter(read=False).count,
    }
    return render(request, "documents/inbox.html", context)


def open_notification(request: SignedInRequest, notification_id: UUID) -> HttpResponse:
    notification = find(inbox_of(request.user), pk=notification_id)
    mark_read(user=request.user, only=notification)
    comment, document = notification.comment, notification.subject.document
    place = {"comment": comment.opening.pk} if comment else {"suggestion": notification.subject.pk}
    query = urlencode({"document": document.pk, **place})
    return redirect(f"{document.project.get_absolute_url()}?{query}")
