"""API tokens. Only a digest is stored, so a token can be shown just once."""

import hashlib
import secrets
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import ApiToken, User
from cocreate.db.prepared import prepared
from cocreate.db.rows import find
from cocreate.errors import Forbidden
from cocreate.text.plain import clean_line


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(*, user: User, name: str) -> tuple[ApiToken, str]:
    name = clean_line(name, what=_("The name"), limit=100)
    secret = f"cc_{secrets.token_urlsafe(32)}"
    return ApiToken.objects.create(user=user, name=name, digest=digest_of(secret)), secret


@transaction.atomic
def create_own_token(*, user: User, name: str) -> tuple[ApiToken, str]:
    """For a request's user. One that a new password has overtaken must not leave a token behind."""
    unchanged = User.objects.select_for_update(no_key=True).filter(pk=user.pk, password=user.password)
    in_use = _token_in_use(user)
    if not unchanged.exists() or (in_use and not user.tokens.filter(pk=in_use).exists()):
        raise Forbidden(_("Your sign-in has ended. Sign in again."))
    return create_token(user=user, name=name)


def revoke_token(*, user: User, token_id: UUID) -> None:
    find(user.tokens.all(), pk=token_id).delete()


@prepared
def _holders(digest: str) -> QuerySet[User]:
    return User.objects.filter(tokens__digest=digest, is_active=True).annotate(token_in_use=F("tokens__id"))


def user_of_token(secret: str) -> User | None:
    return next(iter(_holders(digest_of(secret))), None)


def _token_in_use(user: User) -> UUID | None:
    return getattr(user, "token_in_use", None)


def revoke_other_tokens(user: User) -> None:
    """All but the one by which `user_of_token` found this user, if it did."""
    user.tokens.exclude(pk__in=[_token_in_use(user)]).delete()


class RevokeOnPasswordChange:
    """Listed among the password validators, which Django tells of a new password whoever saves it."""

    def validate(self, password: str, user: User | None = None) -> None:
        pass

    def get_help_text(self) -> str:
        return _("A new password ends the account's API tokens.")

    def password_changed(self, password: str, user: User) -> None:
        revoke_other_tokens(user)
