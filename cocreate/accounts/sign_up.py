"""Who may make an account."""

from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext as _

from cocreate.accounts.first_run import is_first_run
from cocreate.accounts.limits import client_address
from cocreate.accounts.models import User
from cocreate.accounts.tallies import Allowance
from cocreate.errors import Forbidden


def may_sign_up(request: HttpRequest, *, by_oidc: bool = False) -> bool:
    return settings.CONFIG.cocreate_sign_up in ("open", by_oidc and "oidc") and not is_first_run()


@transaction.atomic
def sign_up(request: HttpRequest, save: Callable[[], User], *, by_oidc: bool = False) -> User:
    if not may_sign_up(request, by_oidc=by_oidc):
        raise Forbidden(_("Sign-up is closed. Ask the studio's owner for an invitation."))
    if not by_oidc:
        Allowance(f"sign-up {client_address(request)}", 30, timedelta(hours=1)).spend(
            _("Too many accounts have been made from this address.")
        )
    return save()
