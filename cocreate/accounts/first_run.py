"""Making the owner's account, and keeping one."""

from ipaddress import ip_address

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.http.request import split_domain_port
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.errors import Conflict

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
