"""Authentication for pages, the API and the socket: by API token, or by a browser's session."""

from typing import Any

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja.security import HttpBearer, SessionAuth

from cocreate.accounts.models import User
from cocreate.accounts.rate_limits import SAFE_METHODS, count_change
from cocreate.accounts.token_routes import require_open_route
from cocreate.accounts.tokens import sign_in_with
from cocreate.errors import TooMany
from cocreate.web.http import API_NAMESPACES


def _count_request(request: HttpRequest, user: User | None) -> User | None:
    if user and request.method not in SAFE_METHODS:
        count_change(user)
    return user


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := sign_in_with(token):
            request.user = user
            require_open_route(request)
        return _count_request(request, user)


class Browser(SessionAuth):
    def __call__(self, request: HttpRequest) -> Any:
        # Ninja checks CSRF first, which would answer a missing or wrong token with 403 instead of 401.
        if request.headers.get("Authorization", "").lower().startswith("bearer"):
            return None
        return _count_request(request, super().__call__(request)) if request.user.is_authenticated else None


API_AUTH = [Token(), Browser()]


def user_of_bearer(authorization: str) -> User | None:
    scheme, _, secret = authorization.partition(" ")
    return sign_in_with(secret) if scheme.lower() == "bearer" else None


def user_of_socket(headers: dict[str, str], cookies: dict[str, str]) -> User | None:
    """Read afresh on each call, because a socket can outlast its login."""
    if (authorization := headers.get("authorization", "")).lower().startswith("bearer"):
        return user_of_bearer(authorization)
    request = HttpRequest()
    request.session = SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
    user = get_user(request)
    return user if isinstance(user, User) else None


class SignInMiddleware(LoginRequiredMiddleware):
    """Every page needs a login unless it says otherwise. The APIs do their own check, for tokens."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponseBase | None:
        if request.resolver_match and request.resolver_match.namespace in API_NAMESPACES:
            return None
        response = super().process_view(request, *view)
        if response and "HX-Request" in request.headers:
            # A redirect would put the sign-in page inside a panel.
            return HttpResponse(status=401)
        if request.method not in SAFE_METHODS and request.user.is_authenticated:
            try:
                count_change(request.user)
            except TooMany as refusal:
                return HttpResponse(str(refusal), content_type="text/plain; charset=utf-8", status=429)
        return response
