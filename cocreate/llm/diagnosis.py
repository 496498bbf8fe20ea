"""From the exception of any provider's SDK to a ModelError."""

import os
import re
import time
from typing import Any

import httpx
import httpx2
from django.utils.http import parse_http_date_safe
from django.utils.translation import gettext as _

from cocreate.llm.choice import Model
from cocreate.llm.errors import ModelError, from_answer
from cocreate.text.plain import join_sentences

PROXY_VARIABLES = ("https_proxy", "http_proxy", "all_proxy")
# Where the status and the server's words are: in most SDKs, in Google's, and in Ollama's.
ANSWER_ATTRIBUTES = (("status_code", "body"), ("code", "details"), ("status_code", "error"))
GEMINI_DELAY = re.compile(r"retryDelay\W+(\d+(\.\d+)?)s")


def proxy_variables(model: Model) -> str:
    names = [name for name, value in os.environ.items() if value and name.lower() in PROXY_VARIABLES]
    return "" if model.is_local else ", ".join(sorted(names))


def explain(error: Exception, model: Model, *, with_tools: bool) -> ModelError:
    # LangChain wraps the SDK's exception, which wraps that of httpx.
    causes: list[BaseException] = [error]
    while (deeper := causes[-1].__cause__ or causes[-1].__context__) and deeper not in causes:
        causes.append(deeper)
    for cause in causes:
        for status_name, body_name in ANSWER_ATTRIBUTES:
            status, body = getattr(cause, status_name, None), getattr(cause, body_name, None)
            status = status if isinstance(status, int) and status >= 400 else None
            if body is not None and (status or body):
                return from_answer(status, body, model=model, with_tools=with_tools, wait=_wait(causes, body))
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
