from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from cocreate.accounts.limits import SAFE_METHODS, count_change
from cocreate.errors import TooMany
from cocreate.web import API_NAMESPACES


class SignInMiddleware(LoginRequiredMiddleware):
    """Every page needs a login unless it says otherwise. The APIs do their own check, for tokens."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponseBase | None:
        if request.resolver_match and request.resolver_match.namespace in API_NAMESPACES:
            return None
        response = super().process_view(request, *view)
        if response and "HX-Request" in request.headers:
            # A redirect would put the sign-in page inside a panel.
            return HttpResponse(status=401)
        if request.method not in SAFE_METHODS and request.user.is_authenticated:
            try:
                count_change(request.user)
            except TooMany as refusal:
                return HttpResponse(str(refusal), content_type="text/plain; charset=utf-8", status=429)
        return response
