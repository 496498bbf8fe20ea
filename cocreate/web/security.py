"""What browsers are told to allow, and HTTPS behind a proxy."""

from typing import Any

from csp.constants import NONCE, NONE, SELF
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin

from cocreate.config.environment import Config

PROTOCOL = "HTTP_X_FORWARDED_PROTO"


def content_policy(config: Config) -> dict[str, Any]:
    # A browser holds the redirect after a form to form-action too, and a provider may sign in on any host.
    provider = [f"{config.cocreate_oidc_issuer.scheme}:"] if config.cocreate_oidc_issuer else []
    return {
        "default-src": [NONE],
        "script-src": [SELF],
        # The editor adds a style sheet of its own.
        "style-src": [SELF, NONCE],
        "img-src": [SELF, "data:"],
        "font-src": [SELF],
        "connect-src": [SELF],
        "frame-src": [SELF],
        "form-action": [SELF, *provider],
        "frame-ancestors": [NONE],
        "base-uri": [NONE],
        "object-src": [NONE],
    }


class UnknownProtocolMiddleware(MiddlewareMixin):
    """Spares a request the redirect to HTTPS unless a proxy says that it came without.

    Probes reach the server directly, and behind a proxy that does not say, the redirect would never end.
    """

    def process_request(self, request: HttpRequest) -> None:
        if PROTOCOL not in request.META:
            request.META |= {PROTOCOL: "https", "cocreate.protocol_assumed": True}

    def process_view(self, request: HttpRequest, *view: Any) -> None:
        # Before the check of a form's origin, which would otherwise refuse http://localhost.
        if request.META.pop("cocreate.protocol_assumed", False):
            del request.META[PROTOCOL]
