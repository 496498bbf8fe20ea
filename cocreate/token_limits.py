"""What the API token behind the present request, socket, run or job is limited to.

It is a context variable, and not part of the user, so that it also holds where a user is loaded again from a row.
"""

from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.utils.translation import gettext as _

from cocreate.errors import Forbidden


@dataclass(frozen=True)
class Limits:
    project_id: UUID | None = None
    read_only: bool = False
    expires_at: datetime | None = None


UNLIMITED = Limits()
limits: ContextVar[Limits] = ContextVar("token_limits", default=UNLIMITED)


def only_project() -> UUID | None:
    """The one project that is within reach, if there is such a limit."""
    return limits.get().project_id


def reaches(project_id: UUID | str | None) -> bool:
    """None stands for what belongs to the whole account."""
    return (only := only_project()) is None or str(only) == str(project_id)


def require_whole_account() -> None:
    if only_project():
        raise Forbidden(_("This token is limited to one project, and that belongs to the whole account."))


def require_valid_at(moment: datetime) -> None:
    if (expiry := limits.get().expires_at) and expiry <= moment:
        raise Forbidden(_("This token expires before that would start."))


def require_writing() -> None:
    if limits.get().read_only:
        raise Forbidden(_("This token can only read."))
