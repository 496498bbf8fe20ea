"""API tokens. Only a digest is stored, so a token can be shown just once."""

import hashlib
import secrets
from uuid import UUID

from django.utils.translation import gettext as _

from cocreate.accounts.models import ApiToken, User
from cocreate.db import find
from cocreate.text import clean_line


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(*, user: User, name: str) -> tuple[ApiToken, str]:
    name = clean_line(name, what=_("The name"), limit=100)
    secret = f"cc_{secrets.token_urlsafe(32)}"
    return ApiToken.objects.create(user=user, name=name, digest=digest_of(secret)), secret


def revoke_token(*, user: User, token_id: UUID) -> None:
    find(user.tokens.all(), pk=token_id).delete()


def user_of_token(secret: str) -> User | None:
    return User.objects.filter(tokens__digest=digest_of(secret), is_active=True).first()
