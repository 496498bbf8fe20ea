"""Why a model call failed, in words for the writer."""

import json
import sys
from contextlib import suppress
from enum import StrEnum
from typing import Any

from django.utils.translation import gettext as _

from cocreate.llm.providers import Provider
from cocreate.text.plain import join_sentences


class Fault(StrEnum):
    SETUP = "setup"  # Nothing works until someone mends the settings or the account.
    FILTERED = "filtered"
    TOO_LONG = "too_long"
    CUT_OFF = "cut_off"
    GARBLED = "garbled"
    REJECTED = "rejected"
    NO_TOOLS = "no_tools"
    TRANSIENT = "transient"


class ModelError(Exception):
    def __init__(
        self,
        message: str,
        fault: Fault = Fault.TRANSIENT,
        *,
        retry_after: float | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.fault = fault
        # The seconds after which the same request may succeed. None if waiting will not help.
        self.retry_after = retry_after
        self.status = status


class StreamError(Exception):
    """An error within a stream that the SDK does not raise as one. Like the SDK's own, it has a `body`."""

    def __init__(self, body: Any) -> None:
        super().__init__(body)
        self.body = body
        with suppress(TypeError, ValueError):
            self.body = json.loads(body)


def filtered() -> ModelError:
    return ModelError(
        _(
            "The provider's content filter refused this conversation. Remove the message, or choose another model."
        ),
        Fault.FILTERED,
    )


def broke_off(reason: str = "") -> ModelError:
    message = _("The model's answer broke off before its end.")
    if reason:
        message = join_sentences(
            message, _("The server's reason was “%(reason)s”.") % {"reason": reason[:60]}
        )
    return ModelError(message, Fault.CUT_OFF, retry_after=0)


def bad_call() -> ModelError:
    message = _("The model made a tool call that was not valid. Try again, or ask for less at once.")
    return ModelError(message, Fault.GARBLED, retry_after=0)


def not_installed(provider: Provider) -> ModelError:
    message = _(
        "%(provider)s needs a package that is not installed. Run “%(command)s”, then restart Cocreate."
    )
    command = f'{sys.executable} -m pip install "cocreate[{provider.id}]"'
    return ModelError(message % {"provider": provider.label, "command": command}, Fault.SETUP)
