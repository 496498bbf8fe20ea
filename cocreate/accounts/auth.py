"""Who is calling the API or the socket: the holder of a token, or a signed-in browser."""

from typing import Any

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest
from ninja.security import HttpBearer, SessionAuth

from cocreate.accounts.models import User
from cocreate.accounts.rate_limits import SAFE_METHODS, count_change
from cocreate.accounts.tokens import user_of_token


def _counted(request: HttpRequest, user: User | None) -> User | None:
    if user and request.method not in SAFE_METHODS:
        count_change(user)
    return user


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := user_of_token(token):
            request.user = user
        return _counted(request, user)


class Browser(SessionAuth):
    def __call__(self, request: HttpRequest) -> Any:
        # Ninja checks CSRF first, which would answer a missing or wrong token with 403 instead of 401.
        if request.headers.get("Authorization", "").lower().startswith("bearer"):
            return None
        return _counted(request, super().__call__(request)) if request.user.is_authenticated else None


API_AUTH = [Token(), Browser()]


def user_of_socket(headers: dict[str, str], cookies: dict[str, str]) -> User | None:
    """Read afresh on each call, because a socket can outlast its login."""
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return user_of_token(secret)
    request = HttpRequest()
    request.session = SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
    user = get_user(request)
    return user if isinstance(user, User) else None
