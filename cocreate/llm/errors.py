"""Why a model call failed, in words for the writer."""

import json
import re
import sys
from contextlib import suppress
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from cocreate.llm.providers import Provider
from cocreate.text.plain import join_sentences

if TYPE_CHECKING:
    from cocreate.llm.choice import Model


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
OVERFLOW_SIGNS = (
    "context_length",
    "context length",
    "context_size",
    "context window",
    "prompt is too long",
    "exceeds the maximum number of tokens",
    "reduce the length",
    "range of input length",
)
QUOTA_SIGNS = (
    "insufficient balance",
    "arrearage",
    "credit balance is too low",
    "free allocated quota exceeded",
    "freetieronly",
)
REGION_SIGNS = ("unsupported_country", "location is not supported", "your region", "your country")
ALIBABA = re.compile(r"aliyun|alibabacloud")
ABOUT_THE_KEY = re.compile(r"api[ _-]?key|unauthori[sz]ed|authenticat|credential|invalid token")
MARKUP = re.compile(r"\s*<[!?a-z]", re.IGNORECASE)
# Not one tool's field, and not several calls at once.
TOOLS = r"(?<!parallel[ _])(\btools\b(?![\[.]\d)|tool[ _-](use|call(ing|s)?|choice)\b(?! ids?\b| blocks?\b)|function[ _-]call(ing|s)?\b)"
NO_TOOLS = re.compile(
    rf"(not support|n't support|unsupported|that support|unrecognized|unknown (field|parameter))[^.]{{0,40}}{TOOLS}"
    rf"|{TOOLS}[^.]{{0,25}}(not (currently )?(supported|enabled|permitted)|unsupported|requires --)",
    re.IGNORECASE,
)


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


def from_answer(
    status: int | None, body: Any, *, model: "Model", with_tools: bool, wait: float
) -> ModelError:
    """From a server's error answer. An error inside a stream has no status. `wait` is what the server asked for."""
    key = model.api_key
    if isinstance(body, dict) and body.get("error"):
        body = body["error"]
    everything = str(body).lower()
    said = (
        str(body.get("message") or body.get("detail") or body) if isinstance(body, dict) else str(body or "")
    )
    said = "" if MARKUP.match(said) else Truncator(said.replace(key, "…") if key else said).chars(300)
    # Qwen puts the status before its words, also within a stream.
    if status is None and (found := re.match(r"<([45]\d\d)>", said)):
        status = int(found[1])
    # With this code OpenAI means that the money is gone, and Alibaba that a minute's tokens are.
    throttled = "insufficient_quota" in everything and (
        model.provider.id == "qwen" or bool(ALIBABA.search(f"{model.host} {everything}"))
    )
    spent = "insufficient_quota" in everything and not throttled

    def error(cause: str, fault: Fault, retry_after: float | None = None) -> ModelError:
        message = join_sentences(cause, _("It said: %(text)s") % {"text": said}) if said else cause
        return ModelError(message, fault, retry_after=retry_after, status=status)

    # Groq's. It quotes the model's words, in which any other sign might stand.
    if "tool_use_failed" in everything:
        return bad_call()
    if any(sign in everything for sign in FILTER_SIGNS):
        return filtered()
    if status == 402 or spent or any(sign in everything for sign in QUOTA_SIGNS):
        return error(_("The account at the model's provider is out of credit."), Fault.SETUP)
    # Gemini words a minute's limit and a day's alike, and only the quota's id tells them apart.
    if status == 429 and "perday" in everything:
        return error(_("Today's quota at the model's provider is used up."), Fault.SETUP)
    if any(sign in everything for sign in REGION_SIGNS):
        return error(_("The model's provider does not serve the region that Cocreate runs in."), Fault.SETUP)
    if status == 403 and not ABOUT_THE_KEY.search(said.lower()):
        cause = _(
            "The model's server denied access. It may not serve your region, or the account may not use this model."
        )
        return error(cause, Fault.SETUP)
    if status in (401, 403) or "api_key_invalid" in everything:
        return error(
            _("The model's server refused the API key.")
            if key
            else _("The model's server wants an API key."),
            Fault.SETUP,
        )
    if with_tools and status != 429 and NO_TOOLS.search(said):
        return error(_("This model or server does not take tools."), Fault.NO_TOOLS)
    if status == 404:
        cause = (
            _("The server has no model “%(name)s”, or the address is wrong.")
            if model.provider.own_path
            else _("The server has no model “%(name)s”, or the address is wrong (most end in /v1).")
        )
        return error(cause % {"name": model.name}, Fault.SETUP)
    if status == 413 or "request too large" in everything:
        return error(_("The request is larger than the provider allows this account."), Fault.TOO_LONG)
    if status == 429 or throttled or "rate_limit_exceeded" in everything:
        return error(_("The model's server is limiting requests. Wait a moment."), Fault.TRANSIENT, wait)
    if any(sign in everything for sign in OVERFLOW_SIGNS):
        cause = _(
            "The request did not fit the model's context window, which may be smaller than its settings say."
        )
        return error(cause, Fault.TOO_LONG)
    if status is not None and status < 500 and status != 408:
        return error(
            _("The model's server rejected the request (HTTP %(status)d).") % {"status": status},
            Fault.REJECTED,
        )
    return error(_("The model's server failed."), Fault.TRANSIENT, wait)
