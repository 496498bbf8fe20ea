"""Failures whose message is meant for the person who caused them."""

from typing import Any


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
