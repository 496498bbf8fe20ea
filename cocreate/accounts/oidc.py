"""Signing in through an OpenID Connect provider. django-allauth speaks the protocol, and shows none of its pages."""

import logging
from functools import partial
from typing import Any, NoReturn

from allauth.account.adapter import DefaultAccountAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from cocreate.accounts.models import User
from cocreate.accounts.sign_up import INVITATION, sign_up
from cocreate.errors import Conflict, Forbidden, Refusal

logger = logging.getLogger(__name__)
PROVIDER_ID = "oidc"


def provider_name() -> str:
    """Empty if there is no provider."""
    return settings.CONFIG.cocreate_oidc_name if settings.CONFIG.cocreate_oidc_issuer else ""


def _failed(cause: object) -> Refusal:
    logger.warning("OpenID Connect failed: %s", cause)
    return Refusal(
        _("Signing in with %(name)s did not work. Try again; the server's log has the details.")
        % {"name": provider_name()}
    )


class AccountAdapter(DefaultAccountAdapter):
    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """Signing in needs no announcement."""


class SocialAccountAdapter(DefaultSocialAccountAdapter):
    """An identity is never matched to an account by name or email address, which its holder may choose."""

    def list_apps(self, request: HttpRequest, provider: Any = None, client_id: Any = None) -> list[SocialApp]:
        config = settings.CONFIG
        app = SocialApp(
            provider="openid_connect",
            provider_id=PROVIDER_ID,
            name=provider_name(),
            client_id=config.cocreate_oidc_client_id,
            secret=config.cocreate_oidc_client_secret,
            settings={"server_url": str(config.cocreate_oidc_issuer).rstrip("/"), "oauth_pkce_enabled": True},
        )
        return [app] if provider_name() else []

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        if not sociallogin.is_existing:
            return
        if not sociallogin.user.is_active:
            raise Forbidden(_("This account is inactive."))
        if sociallogin.state.get("process") == "connect" and sociallogin.user != request.user:
            raise Conflict(_("That identity already belongs to another account here."))

    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> User:
        if INVITATION in request.session:
            # Its page would say that it has been used.
            sociallogin.state.pop("next", None)
        return sign_up(request, partial(super().save_user, request, sociallogin, form), by_oidc=True)

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return reverse("account")

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, **more: Any
    ) -> NoReturn:
        raise _failed(exception or error)


def _call_view(name: str, request: HttpRequest, provider_id: str) -> HttpResponse:
    if not provider_name() or provider_id != PROVIDER_ID:
        raise Http404
    # Slow to import, and most studios have no provider.
    from cocreate.accounts import oidc_views

    try:
        response: HttpResponse = getattr(oidc_views, name)(request, provider_id)
    except (Refusal, OSError, KeyError) as error:
        messages.error(request, str(error if isinstance(error, Refusal) else _failed(error)))
        return redirect("account" if request.user.is_authenticated else "login")
    return response


@login_not_required
@require_POST
def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _call_view("login", request, provider_id)


@login_not_required
def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _call_view("callback", request, provider_id)
