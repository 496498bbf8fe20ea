"""Failures whose message is meant for the person who caused them."""

import errno
from typing import Any

from django.db import DataError, InterfaceError, OperationalError
from django.utils.translation import gettext as _


class StartupError(Exception):
    """The command cannot start. The message is one line."""


class Refusal(Exception):
    """A change that was not made. `extra` joins `detail` in the API's answer."""

    status = 422

    def __init__(self, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.extra = extra


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooMany(Refusal):
    """With `retry_after`, in seconds, where that is known."""

    status = 429


# What a restart, a dropped connection, a deadlock or a full disk raises.
DATABASE_OUT = (OperationalError, InterfaceError)


class Unavailable(Refusal):
    """The same request may succeed in a moment."""

    status = 503


class DiskFull(Refusal):
    status = 507


def cause_code(error: BaseException) -> str:
    """The system's, SQLite's or PostgreSQL's name for a failure. It quotes no data."""
    if isinstance(error, OSError):
        return errno.errorcode.get(error.errno or 0, "")
    driver = error.__cause__
    return getattr(driver, "sqlite_errorname", None) or getattr(driver, "sqlstate", None) or ""


def explained(error: BaseException) -> Refusal | None:
    """None for a failure of any other kind."""
    if cause_code(error) in ("ENOSPC", "EDQUOT", "SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100"):
        return DiskFull(_("The server's disk is full, so this was not saved. Tell the studio's owner."))
    if isinstance(error, DATABASE_OUT):
        return Unavailable(_("The database is out of reach. Try again in a moment."))
    # SQLite looks such a value up and finds nothing. PostgreSQL's driver will not send it.
    if isinstance(error, DataError) and "NUL" in str(error):
        return Refusal(_("Text cannot hold the character U+0000."))
    return None
