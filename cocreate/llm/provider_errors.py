"""Turns the exception of any provider's SDK into a ModelError that names the cause."""

import os
import re
import time
from typing import Any

import httpx
import httpx2
from django.utils.http import parse_http_date_safe
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from cocreate.llm.chat_model import Model
from cocreate.llm.errors import Fault, ModelError, bad_call, filtered
from cocreate.text.plain import join_sentences

PROXY_VARIABLES = ("https_proxy", "http_proxy", "all_proxy")
# Where the status and the server's words are: in most SDKs, in Google's, and in Ollama's.
ANSWER_ATTRIBUTES = (("status_code", "body"), ("code", "details"), ("status_code", "error"))
GEMINI_DELAY = re.compile(r"retryDelay\W+(\d+(\.\d+)?)s")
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


def proxy_variables(model: Model) -> str:
    names = [name for name, value in os.environ.items() if value and name.lower() in PROXY_VARIABLES]
    return "" if model.is_local else ", ".join(sorted(names))


def to_model_error(error: Exception, model: Model, *, with_tools: bool) -> ModelError:
    # LangChain wraps the SDK's exception, which wraps that of httpx.
    causes: list[BaseException] = [error]
    while (deeper := causes[-1].__cause__ or causes[-1].__context__) and deeper not in causes:
        causes.append(deeper)
    for cause in causes:
        for status_name, body_name in ANSWER_ATTRIBUTES:
            status, body = getattr(cause, status_name, None), getattr(cause, body_name, None)
            status = status if isinstance(status, int) and status >= 400 else None
            if body is not None and (status or body):
                return _from_response(
                    status, body, model=model, with_tools=with_tools, wait=_wait(causes, body)
                )
        if isinstance(cause, httpx.TransportError | httpx2.TransportError):
            return _connection_failed(cause, causes[-1], model)
    message = _("The answer from %(address)s broke off or is not in the expected format (%(cause)s).")
    return ModelError(message % {"address": model.base_url, "cause": type(error).__name__})


def _connection_failed(error: BaseException, root: BaseException, model: Model) -> ModelError:
    # httpx quotes a header that it cannot send.
    quotes_key = isinstance(error, httpx.LocalProtocolError | httpx2.LocalProtocolError)
    message = _("The connection to %(address)s failed (%(cause)s).")
    message %= {"address": model.base_url, "cause": ("" if quotes_key else str(root)) or type(root).__name__}
    if proxies := proxy_variables(model):
        message = join_sentences(message, _("Check the proxy in %(names)s.") % {"names": proxies})
    # Nobody there usually means a wrong address or a server that is off, which is better said at once.
    dropped = type(error).__name__ in ("ReadError", "WriteError", "RemoteProtocolError")
    return ModelError(message, retry_after=0 if dropped else None)


def _wait(causes: list[BaseException], body: Any) -> float:
    """The seconds that the server asked us to wait."""
    for cause in causes:
        value = getattr(getattr(cause, "response", None), "headers", {}).get("retry-after", "")
        if re.fullmatch(r"\d+(\.\d+)?", value):
            return float(value)
        if moment := parse_http_date_safe(value):
            return max(moment - time.time(), 0)
    return float(found[1]) if (found := GEMINI_DELAY.search(str(body))) else 0


def _from_response(
    status: int | None, body: Any, *, model: Model, with_tools: bool, wait: float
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
