"""Why a model call failed, in words for the writer."""

from enum import StrEnum
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _


class Fault(StrEnum):
    SETUP = "setup"  # Nothing works until someone mends the settings or the account.
    FILTERED = "filtered"
    TOO_LONG = "too_long"
    CUT_OFF = "cut_off"
    GARBLED = "garbled"
    REJECTED = "rejected"
    TRANSIENT = "transient"


class ModelError(Exception):
    def __init__(self, message: str, fault: Fault = Fault.TRANSIENT) -> None:
        super().__init__(message)
        self.fault = fault


FILTER_SIGNS = (
    "content_filter",
    "content_policy",
    "content management policy",
    "data_inspection_failed",
    "datainspectionfailed",
    "content exists risk",
    "inappropriate content",
    "flagged",
)
OVERFLOW_SIGNS = ("context_length", "context length", "context_size", "context window", "prompt is too long")
QUOTA_SIGNS = ("insufficient_quota", "insufficient balance", "arrearage")


def filtered() -> ModelError:
    return ModelError(
        _(
            "The provider's content filter refused this conversation. Remove the message, or choose another model."
        ),
        Fault.FILTERED,
    )


def from_answer(status: int | None, body: Any, *, model_name: str, key: str) -> ModelError:
    """From a server's error answer. An error inside a stream has no status."""
    everything = str(body).lower()
    said = (
        str(body.get("message") or body.get("detail") or body) if isinstance(body, dict) else str(body or "")
    )
    said = (
        "" if said.lstrip().startswith("<") else Truncator(said.replace(key, "…") if key else said).chars(300)
    )

    def error(cause: str, fault: Fault) -> ModelError:
        return ModelError(f"{cause} {_('It said: %(text)s') % {'text': said}}" if said else cause, fault)

    if any(sign in everything for sign in FILTER_SIGNS):
        return filtered()
    if status == 402 or any(sign in everything for sign in QUOTA_SIGNS):
        return error(_("The account at the model's provider is out of credit."), Fault.SETUP)
    if status in (401, 403):
        return error(
            _("The model's server refused the API key.")
            if key
            else _("The model's server wants an API key."),
            Fault.SETUP,
        )
    if status == 404:
        cause = _("The server has no model “%(name)s”, or the address is wrong (most end in /v1).")
        return error(cause % {"name": model_name}, Fault.SETUP)
    if status == 429:
        return error(_("The model's server is limiting requests. Wait a moment."), Fault.TRANSIENT)
    if any(sign in everything for sign in OVERFLOW_SIGNS):
        cause = _(
            "The request did not fit the model's context window, which may be smaller than its settings say."
        )
        return error(cause, Fault.TOO_LONG)
    if status is not None and status < 500:
        return error(
            _("The model's server rejected the request (HTTP %(status)d).") % {"status": status},
            Fault.REJECTED,
        )
    return error(_("The model's server failed."), Fault.TRANSIENT)
