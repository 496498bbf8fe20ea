"""Making, finding and ending links."""

from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.rows import find
from cocreate.documents.actions import documents_of
from cocreate.documents.editing.saving import locked
from cocreate.documents.models import Document
from cocreate.errors import Forbidden, Refusal
from cocreate.links.models import Link, LinkSettings
from cocreate.projects.models import Membership, Project
from cocreate.projects.roles import OWNER, require_role

MOST_LINKS = 100


def links_are_allowed() -> bool:
    return not LinkSettings.objects.filter(allowed=False).exists()


def links_of(user: User, document: Document) -> QuerySet[Link]:
    """Their addresses let people in, so only owners see them."""
    require_role(user, document.project_id, OWNER)
    return document.links.select_related("maker__user")


def working_links() -> QuerySet[Link]:
    if not links_are_allowed():
        return Link.objects.none()
    return Link.objects.filter(
        Q(expires_at=None) | Q(expires_at__gt=timezone.now()),
        document__binned=False,
        maker__role=OWNER,
        maker__user__is_active=True,
    ).exclude(document__project__status=Project.Status.BINNED)


def open_link(secret: str) -> Link:
    """Without the document's text, which is long and has usually been rendered already."""
    return find(working_links().select_related("document").defer("document__text"), secret=secret)


@transaction.atomic
def make_link(*, user: User, document: Document, role: str, expires_at: datetime | None = None) -> Link:
    existing = links_of(user, locked(document))
    if not links_are_allowed():
        raise Forbidden(_("Staff have turned links for guests off in this studio."))
    if expires_at and timezone.is_naive(expires_at):
        expires_at = timezone.make_aware(expires_at)
    if expires_at and expires_at <= timezone.now():
        raise Refusal(_("The link would have expired already. Choose a later time."))
    if existing.count() >= MOST_LINKS:
        message = _("This document has %(most)d links, which is the limit. End one first.")
        raise Refusal(message % {"most": MOST_LINKS})
    maker = find(Membership.objects.filter(project=document.project_id), user=user)
    return document.links.create(maker=maker, role=role, expires_at=expires_at)


def end_link(*, user: User, link_id: UUID) -> None:
    """What its guests wrote stays."""
    link = find(Link.objects.filter(document__in=documents_of(user)), pk=link_id)
    require_role(user, link.document.project_id, OWNER)
    link.delete()


def end_members_links(member: Membership, **signal: object) -> None:
    Link.objects.filter(maker=member).delete()
