"""Checking, changing and resetting a password, and sending the mail for a reset."""

from typing import Any
from urllib.parse import unquote

from django.conf import settings
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.core.mail.backends import smtp
from django.urls import reverse
from django.utils.encoding import force_bytes
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.accounts.rate_limits import password_attempt
from cocreate.errors import Forbidden, Refusal
from cocreate.text.plain import clean_text, join_sentences
from cocreate.web.http import SignedInRequest, public_address


def _clean(password: str) -> str:
    clean_text(password, what=_("The password"), limit=1000)
    return password


def confirm_password(request: SignedInRequest, password: str) -> None:
    """An account that was made by OpenID Connect or on the command line has none to ask for."""
    if request.user.has_usable_password():
        with password_attempt(request, request.user.username):
            if not request.user.check_password(_clean(password)):
                raise Forbidden(_("That is not your current password."))


def change_password(request: SignedInRequest, *, current: str, new: str) -> None:
    """Every other browser is signed out, and every other token ends."""
    user = request.user
    if not user.has_usable_password():
        # Or a stolen token could be turned into a login that outlasts it.
        raise Forbidden(_("This account has no password. The studio's owner can give you a link to set one."))
    confirm_password(request, current)
    try:
        validate_password(_clean(new), user)
    except ValidationError as error:
        raise Refusal(join_sentences(*error.messages)) from error
    user.set_password(new)
    user.save(update_fields=["password"])
    if request.session.session_key:
        update_session_auth_hash(request, user)


def change_email(request: SignedInRequest, *, password: str, email: str) -> None:
    """Whoever reads that mail can reset the password, so this asks for it."""
    confirm_password(request, password)
    try:
        request.user.email = User._meta.get_field("email").clean(
            clean_text(email.strip(), what=_("Email address"), limit=254), request.user
        )
    except ValidationError as error:
        raise Refusal(join_sentences(*error.messages)) from error
    request.user.save(update_fields=["email"])


def reset_link(user: User, *, site: str) -> str:
    """It works once, and not after the user has signed in."""
    parts = [urlsafe_base64_encode(force_bytes(user.pk)), default_token_generator.make_token(user)]
    return public_address(reverse("password_reset_confirm", args=parts), otherwise=site)


SMTP_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}


class MailBackend(smtp.EmailBackend):
    """Sends through COCREATE_SMTP_URL."""

    def __init__(self, **options: Any) -> None:
        url = settings.CONFIG.cocreate_smtp_url
        assert url
        super().__init__(
            host=url.host,
            port=url.port or SMTP_PORTS[url.scheme],
            username=unquote(url.username or ""),
            password=unquote(url.password or ""),
            use_tls=url.scheme == "smtp+tls",
            use_ssl=url.scheme == "smtps",
            timeout=10,
            **options,
        )
