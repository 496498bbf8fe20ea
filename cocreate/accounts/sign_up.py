"""Making accounts: the owner's on first run, and everyone else's by sign-up."""

from collections.abc import Callable
from datetime import timedelta
from importlib import import_module
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.http.request import split_domain_port
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.accounts.rate_limits import RateLimit, client_address
from cocreate.errors import Conflict, Forbidden

# The session's key for the secret of the invitation that a visitor has opened.
INVITATION = "invitation"


def _invitations() -> Any:
    return import_module(settings.INVITATIONS)


def _is_open(*, by_oidc: bool) -> bool:
    return settings.CONFIG.cocreate_sign_up in ("open", by_oidc and "oidc") and not is_first_run()


def may_sign_up(request: HttpRequest, *, by_oidc: bool = False) -> bool:
    return _is_open(by_oidc=by_oidc) or _invitations().allows_sign_up(request.session.get(INVITATION, ""))


@transaction.atomic
def sign_up(request: HttpRequest, save: Callable[[], User], *, by_oidc: bool = False) -> User:
    if not may_sign_up(request, by_oidc=by_oidc):
        raise Forbidden(_("Sign-up is closed. Ask the studio's owner for an invitation."))
    if not by_oidc:
        RateLimit(f"sign-up {client_address(request)}", 30, timedelta(hours=1)).hit(
            _("Too many accounts have been made from this address.")
        )
    user = save()
    # Used up in the same transaction, so that one link cannot make two accounts.
    secret = request.session.pop(INVITATION, "")
    if not _is_open(by_oidc=by_oidc) or _invitations().invitation_for(secret):
        _invitations().accept_invitation(user=user, secret=secret)
    return user


PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")
OWNER_FLAGS = ("is_superuser", "is_staff", "is_active")


def is_first_run() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def is_at_this_machine(request: HttpRequest) -> bool:
    """A proxy also connects from loopback, and so does a web page whose name was rebound to it."""
    return (
        not settings.CONFIG.cocreate_public_url
        and ip_address(request.META["REMOTE_ADDR"]).is_loopback
        and split_domain_port(request.get_host())[0] in ("localhost", "127.0.0.1", "[::1]")
        and not any(header in request.headers for header in PROXY_HEADERS)
    )


@transaction.atomic
def create_owner(*, username: str, password: str) -> User:
    if not is_first_run():
        raise Conflict(_("This studio already has an owner. Sign in."))
    return User.objects.create_superuser(username, password=password)


def require_another_owner(user: User) -> None:
    """For the transaction in which the user stops being one. Without an owner, first run would open again."""
    owners = User.objects.select_for_update(no_key=True).filter(**dict.fromkeys(OWNER_FLAGS, True))
    if list(owners.order_by("pk")) == [user]:
        raise Conflict(_("The studio would have no owner. Make another user a superuser first."))
