"""The guest's page with its requests, and the owner's window."""

import secrets
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from hashlib import sha256
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.utils.cache import get_conditional_response
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from pydantic import ValidationError

from cocreate.accounts.rate_limits import SAFE_METHODS, client_address
from cocreate.db.rows import not_found
from cocreate.documents.actions import find_document
from cocreate.documents.citations.references import cited_labels
from cocreate.documents.files.images import bytes_of, own_image
from cocreate.documents.models import Image
from cocreate.errors import NotFound, Refusal
from cocreate.links import actions, guests
from cocreate.links.models import Link
from cocreate.links.picture_metadata import without_metadata
from cocreate.links.rendering import IMAGE, page_of
from cocreate.projects.members import is_for_this_machine_only
from cocreate.projects.roles import OWNER, role_in
from cocreate.text.plain import describe_errors
from cocreate.web.http import SignedInRequest, public_address

GUEST_COOKIE = "cocreate_guest"
HEADERS = {
    "Cache-Control": "private, no-store",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex, nofollow, noarchive",
}


def for_guests(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Gives the view the link of the secret in its address. A login counts for nothing here.

    It needs no CSRF token, since another site can send neither JSON nor DELETE.
    """

    @login_not_required
    @csrf_exempt
    @wraps(view)
    def serve(request: HttpRequest, secret: str, **ids: Any) -> HttpResponse:
        try:
            response = view(request, _open(secret), **ids)
        except Refusal as refusal:
            if request.method in SAFE_METHODS:
                response = render(request, "links/gone.html", status=refusal.status)
            else:
                response = JsonResponse({"detail": str(refusal)}, status=refusal.status)
            if "retry_after" in refusal.extra:
                response["Retry-After"] = refusal.extra["retry_after"]
        for name, value in HEADERS.items():
            response.setdefault(name, value)
        return response

    return serve


def _open(secret: str) -> Link:
    try:
        return actions.open_link(secret)
    except NotFound:
        raise NotFound(_("This link does not work any more. Ask whoever sent it for a new one.")) from None


def _guest(request: HttpRequest) -> str:
    """Who they are is a cookie of this one link, which the first answer sets."""
    cookie = request.COOKIES.setdefault(GUEST_COOKIE, secrets.token_urlsafe())
    return sha256(cookie.encode(errors="replace")).hexdigest()


def _render_with_own(
    request: HttpRequest, link: Link, template: str, context: dict[str, Any]
) -> HttpResponse:
    page = context.get("page") or page_of(link.document)
    own = [(each, guests.passage_of(each, page)) for each in guests.contributions_of(link, _guest(request))]
    response = render(request, template, {**context, "link": link, "page": page, "own": own})
    response.set_cookie(
        GUEST_COOKIE,
        request.COOKIES[GUEST_COOKIE],
        max_age=timedelta(days=365),
        path=link.path,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


@for_guests
@require_safe
def shared(request: HttpRequest, link: Link) -> HttpResponse:
    # The studio's own switch is a form, which is refused from a page that sends no referrer.
    if (language := request.GET.get("language", "")) in dict(settings.LANGUAGES):
        response = redirect(link.path)
        response.set_cookie(settings.LANGUAGE_COOKIE_NAME, language, max_age=settings.LANGUAGE_COOKIE_AGE)
        return response
    page = page_of(link.document)
    context = {
        "name": link.document.name,
        "page": page,
        "html": SafeString(page.html.replace(IMAGE, f'<img src="{link.path}/images/')),
        "cited": cited_labels(link.document.project, " ".join(page.citations)) if page.citations else [],
    }
    if link.role == Link.Role.COMMENT:
        return _render_with_own(request, link, "links/commenting.html", context)
    return render(request, "links/page.html", context)


@for_guests
@require_safe
def image(request: HttpRequest, link: Link, image_id: UUID) -> HttpResponse:
    is_shown = str(image_id) in page_of(link.document).images
    found = own_image(link.document.project, f"/api/v1/images/{image_id}") if is_shown else None
    if not found:
        raise not_found(Image)
    # The browser asks each time, so that it ends with the link.
    headers = {"Cache-Control": "private, no-cache", "ETag": f'"{image_id}"'}
    if get_conditional_response(request, etag=headers["ETag"]):
        return HttpResponse(status=304, headers=headers)
    return HttpResponse(without_metadata(bytes_of(found)), content_type=found.content_type, headers=headers)


@for_guests
@require_POST
def contribute(request: HttpRequest, link: Link) -> HttpResponse:
    """Like `withdraw`, it answers with the guest's list as it now is."""
    guests.count_request(link, client_address(request))
    body = request.body if request.content_type == "application/json" else ""
    try:
        sent = guests.ContributionIn.model_validate_json(body)
    except ValidationError as error:
        raise Refusal(describe_errors(error.errors())) from None
    guests.contribute(link=link, guest=_guest(request), sent=sent)
    return _render_with_own(request, link, "links/own.html", {})


@for_guests
@require_http_methods(["DELETE"])
def withdraw(request: HttpRequest, link: Link, contribution_id: UUID) -> HttpResponse:
    guests.count_request(link, client_address(request))
    guests.withdraw(link=link, guest=_guest(request), contribution_id=contribution_id)
    return _render_with_own(request, link, "links/own.html", {})


@require_safe
def window(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    document = find_document(request.user, document_id)
    is_owner = role_in(request.user, document.project_id) == OWNER
    site = public_address("", otherwise=request.build_absolute_uri("/"))
    periods = [(1, _("For a day")), (7, _("For a week")), (30, _("For 30 days"))]
    context = {
        "document": document,
        "is_owner": is_owner,
        "allowed": actions.links_are_allowed(),
        "links": actions.links_of(request.user, document).reverse() if is_owner else [],
        "working": set(actions.working_links().filter(document=document).values_list("pk", flat=True)),
        "roles": Link.Role.choices,
        "periods": [((timezone.now() + timedelta(days)).isoformat(), label) for days, label in periods],
        "site": site,
        "is_local": is_for_this_machine_only(site),
    }
    return render(request, "links/window.html", context)


urlpatterns = [
    path("documents/<uuid:document_id>/links", window),
    path("shared/<slug:secret>", shared, name="shared"),
    path("shared/<slug:secret>/images/<uuid:image_id>", image),
    path("shared/<slug:secret>/contributions", contribute),
    path("shared/<slug:secret>/contributions/<uuid:contribution_id>", withdraw),
]
