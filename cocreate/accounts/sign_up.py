"""Who may make an account."""

from collections.abc import Callable
from datetime import timedelta
from importlib import import_module
from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext as _

from cocreate.accounts.first_run import is_first_run
from cocreate.accounts.models import User
from cocreate.accounts.rate_limits import Allowance, client_address
from cocreate.errors import Forbidden

# The session's key for the secret of the invitation that a visitor has opened.
INVITATION = "invitation"


def _invitations() -> Any:
    return import_module(settings.INVITATIONS)


def _is_open(*, by_oidc: bool) -> bool:
    return settings.CONFIG.cocreate_sign_up in ("open", by_oidc and "oidc") and not is_first_run()


def may_sign_up(request: HttpRequest, *, by_oidc: bool = False) -> bool:
    return _is_open(by_oidc=by_oidc) or _invitations().admits_newcomer(request.session.get(INVITATION, ""))


@transaction.atomic
def sign_up(request: HttpRequest, save: Callable[[], User], *, by_oidc: bool = False) -> User:
    if not may_sign_up(request, by_oidc=by_oidc):
        raise Forbidden(_("Sign-up is closed. Ask the studio's owner for an invitation."))
    if not by_oidc:
        Allowance(f"sign-up {client_address(request)}", 30, timedelta(hours=1)).spend(
            _("Too many accounts have been made from this address.")
        )
    user = save()
    # Used up in the same transaction, so that one link cannot make two accounts.
    secret = request.session.pop(INVITATION, "")
    if not _is_open(by_oidc=by_oidc) or _invitations().invitation_for(secret):
        _invitations().accept(user=user, secret=secret)
    return user
