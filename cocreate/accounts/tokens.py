"""API tokens. Only a digest is stored, so a token can be shown just once."""

import hashlib
import secrets
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from cocreate.accounts.models import ApiToken, User
from cocreate.db.prepared import prepared
from cocreate.db.rows import find, find_optional
from cocreate.errors import Forbidden, NotFound, Refusal
from cocreate.text.plain import clean_line
from cocreate.token_limits import Limits, limits

if TYPE_CHECKING:
    from cocreate.projects.models import Project

MOST_DAYS = 3650


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def projects_to_choose(user: User) -> "QuerySet[Project]":
    projects: QuerySet[Project] = import_string(settings.PROJECTS_OF)(user)
    return projects


def project_named(user: User, name: str) -> "Project":
    """By its id, or by its name in any letter case."""
    wanted, projects = " ".join(name.split()), list(projects_to_choose(user))
    found = [each for each in projects if wanted in (str(each.pk), each.name)]
    found = found or [each for each in projects if wanted.casefold() in (str(each.pk), each.name.casefold())]
    if len(found) > 1:
        message = _("Several projects are named “%(name)s”. Give one of their ids: %(ids)s.")
        raise Refusal(message % {"name": wanted, "ids": ", ".join(str(each.pk) for each in found)})
    if not found:
        message = _("There is no project “%(name)s” within reach. The projects are: %(names)s.")
        names = ", ".join(each.name for each in projects[:50]) or "–"
        raise NotFound(message % {"name": wanted[:200], "names": names})
    return found[0]


def expiry_after(days: int) -> datetime:
    if not 1 <= days <= MOST_DAYS:
        raise Refusal(_("A token can last from 1 to %(most)d days.") % {"most": MOST_DAYS})
    return timezone.now() + timedelta(days=days)


def create_token(
    *,
    user: User,
    name: str,
    project_id: UUID | None = None,
    read_only: bool = False,
    expires_at: datetime | None = None,
) -> tuple[ApiToken, str]:
    name = clean_line(name, what=_("The name"), limit=100)
    if expires_at and not timezone.now() < expires_at <= expiry_after(MOST_DAYS):
        raise Refusal(_("A token's expiry must lie in the next %(most)d days.") % {"most": MOST_DAYS})
    secret = f"cc_{secrets.token_urlsafe(32)}"
    token = ApiToken.objects.create(
        user=user,
        name=name,
        digest=digest_of(secret),
        project=find_optional(projects_to_choose(user), project_id),
        read_only=read_only,
        expires_at=expires_at,
    )
    return token, secret


@transaction.atomic
def create_own_token(*, user: User, **fields: Any) -> tuple[ApiToken, str]:
    """For a request's user. One that a new password has overtaken must not leave a token behind."""
    unchanged = User.objects.select_for_update(no_key=True).filter(pk=user.pk, password=user.password)
    in_use = token_in_use(user)
    if not unchanged.exists() or (in_use and not user.tokens.filter(pk=in_use).exists()):
        raise Forbidden(_("Your sign-in has ended. Sign in again."))
    return create_token(user=user, **fields)


def revoke_token(*, user: User, token_id: UUID) -> None:
    find(user.tokens.all(), pk=token_id).delete()


@prepared
def _holders(digest: str) -> QuerySet[User]:
    return User.objects.filter(tokens__digest=digest, is_active=True).annotate(
        token_in_use=F("tokens__id"),
        token_name=F("tokens__name"),
        token_project=F("tokens__project"),
        token_read_only=F("tokens__read_only"),
        token_expiry=F("tokens__expires_at"),
    )


def sign_in_with(secret: str) -> User | None:
    """The token's user, if it is valid. Its limits hold for the rest of this context."""
    if not (user := next(iter(_holders(digest_of(secret))), None)):
        return None
    found = vars(user)
    if found["token_expiry"] and found["token_expiry"] <= timezone.now():
        return None
    limits.set(Limits(found["token_project"], found["token_read_only"], found["token_expiry"]))
    return user


def token_name(user: User) -> str:
    """Of the token by which `sign_in_with` found this user."""
    return str(vars(user)["token_name"])


def token_in_use(user: User) -> UUID | None:
    """The id of the token by which `sign_in_with` found this user, if it did."""
    return getattr(user, "token_in_use", None)


def revoke_other_tokens(user: User) -> None:
    user.tokens.exclude(pk__in=[token_in_use(user)]).delete()


class RevokeOnPasswordChange:
    """Listed among the password validators, which Django tells of a new password whoever saves it."""

    def validate(self, password: str, user: User | None = None) -> None:
        pass

    def get_help_text(self) -> str:
        return _("A new password ends the account's API tokens.")

    def password_changed(self, password: str, user: User) -> None:
        revoke_other_tokens(user)
