"""Whom a comment names with @, and telling a member: in their inbox, and by mail."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import TypeVar

from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.mail import EmailMessage
from django.db.models import Q, QuerySet
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.accounts.rate_limits import RateLimit
from cocreate.db.threads import in_db
from cocreate.documents.models import Comment, Document, Notification, Suggestion
from cocreate.errors import TooMany
from cocreate.jobs import queue
from cocreate.projects.actions import projects_of
from cocreate.projects.models import Membership
from cocreate.server.events import announce, user_group
from cocreate.web.http import public_address
from modes.models import AgentMode

T = TypeVar("T")

MOST_MAILS_AN_HOUR = 20


def named_in(text: str, names: Mapping[str, T]) -> list[T]:
    """Chinese has no space around a name. An email address names nobody, and `@ann` is not in `@anna`."""
    any_case = {name.lower(): value for name, value in names.items()}
    choices = "|".join(map(re.escape, sorted(any_case, key=len, reverse=True)))
    word = r"[0-9A-Za-z_\u00c0-\u052f]"
    found = re.findall(f"(?<!{word})[@＠]({choices})(?![.+@-]?{word})", text, re.IGNORECASE)
    # Two members' names may differ only in case.
    values = (names.get(name) or any_case.get(name.lower()) for name in found)
    return list(dict.fromkeys(filter(None, values)))


def members_by_name(document: Document) -> dict[str, Membership]:
    members = Membership.objects.filter(project=document.project_id).select_related("user")
    return {member.user.username: member for member in members}


def shared_modes() -> QuerySet[AgentMode]:
    """A member's own modes are private, so they do not answer where others read."""
    return AgentMode.objects.filter(owner=None, archived=False)


def modes_by_name() -> dict[str, AgentMode]:
    """Members read the studio in different languages, and each may write the name that they see."""
    modes = list(shared_modes())
    names: dict[str, AgentMode] = {}
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            names |= {mode.label: mode for mode in modes}
    return names | {mode.name: mode for mode in modes}


def add_to_inbox(member: Membership, **subject: Comment | Suggestion | None) -> Notification:
    announce(user_group(member.user_id), {"type": "notification"})
    return member.notifications.create(**subject)


def notify(*, member: Membership, comment: Comment, site: str) -> None:
    notification = add_to_inbox(member, comment=comment)
    if settings.CONFIG.cocreate_smtp_url and member.user.email and _may_be_mailed(member):
        about = {
            "notification_id": str(notification.pk),
            "link": public_address(notification.get_absolute_url(), otherwise=site),
            "language": translation.get_language(),
        }
        queue.enqueue(kind="mention_mail", lane="mail", arguments=about)


def _may_be_mailed(member: Membership) -> bool:
    """Nobody has proved that the address is theirs, so comments must not be a way to flood it."""
    try:
        RateLimit(f"mentions {member.user.email.lower()}", MOST_MAILS_AN_HOUR, timedelta(hours=1)).hit("")
    except TooMany:
        return False
    return True


def inbox_of(user: User) -> QuerySet[Notification]:
    own = Notification.objects.filter(member__user=user, member__project__in=projects_of(user))
    listed = own.filter(Q(comment__document__binned=False) | Q(suggestion__document__binned=False))
    related = ["comment__user", "comment__document__project", "suggestion__document__project"]
    return listed.select_related(*related).defer("comment__document__text", "suggestion__document__text")


def mark_read(*, user: User, only: Notification | None = None) -> None:
    unread = Notification.objects.filter(member__user=user, read=False)
    if (unread.filter(pk=only.pk) if only else unread).update(read=True):
        announce(user_group(user.pk), {"type": "notification"})


async def mail_mention(notification_id: str, link: str, language: str) -> None:
    if mail := await in_db(_mail, notification_id, link, language):
        await sync_to_async(mail.send, thread_sensitive=False)()


def _mail(notification_id: str, link: str, language: str) -> EmailMessage | None:
    """None if the member has left meanwhile, or the comment is gone."""
    notification = Notification.objects.filter(pk__in=[notification_id], member__user__is_active=True).first()
    if not (comment := notification and notification.comment):
        return None
    with translation.override(language):
        names = {"name": comment.author, "document": comment.document.name}
        return EmailMessage(
            subject=" ".join((_("%(name)s mentioned you in “%(document)s”") % names).split()),
            body=render_to_string("documents/mention_mail.txt", {"comment": comment, "link": link}),
            from_email=settings.CONFIG.cocreate_mail_from,
            to=[notification.member.user.email],
        )
