"""The studio's fragments about documents, and the drawing of their diagrams."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.crypto import constant_time_compare
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import BaseModel, ValidationError

from cocreate.documents.actions import find_document
from cocreate.documents.converters.mermaid import draw
from cocreate.documents.editing.drafts import offered, outcome
from cocreate.documents.editing.history import find_version
from cocreate.documents.exporting.export_settings import settings_of
from cocreate.documents.models import Document, ExportSettings
from cocreate.errors import Forbidden, Refusal
from cocreate.projects.actions import find_project
from cocreate.text.commonmark import TooManyParts, diagram_signature
from cocreate.text.diff import Segment, segments
from cocreate.text.formatted_diff import compare
from cocreate.text.markdown_escaping import fenced
from cocreate.text.notation import FRONT_MATTER
from cocreate.web.http import SignedInRequest


def version_list(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    versions = (
        find_document(request.user, document_id)
        .versions.select_related("user", "mode")
        .prefetch_related("co_authors")
        .defer("text")
    )
    return render(
        request,
        "documents/versions.html",
        {"versions": [(each, each.reason_for(request.user)) for each in versions]},
    )


def version_view(request: SignedInRequest, version_id: UUID) -> HttpResponse:
    """A version, with its changes from the one before or from any other."""
    version = find_version(request.user, version_id)
    versions = list(
        version.document.versions.select_related("user", "mode").prefetch_related("co_authors").defer("text")
    )
    earlier = next((each for each in versions if each.number < version.number), None)
    against = next((each for each in versions if str(each.pk) == request.GET.get("against")), earlier)
    context = {
        "version": version,
        "reason": version.reason_for(request.user),
        "versions": versions,
        "earlier": earlier,
        "later": next((each for each in reversed(versions) if each.number > version.number), None),
        "against": against,
        **_comparison(version.document, against.text if against else "", version.text),
    }
    return render(request, "documents/version.html", context)


def draft_offer(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    document = find_document(request.user, document_id)
    draft = offered(document, request.user).last()
    kept = outcome(draft, document.text)[0] if draft else None
    changes = {} if kept is None else _comparison(document, document.text, kept, changes_only=True)
    return render(request, "documents/held_draft.html", {"draft": draft, **changes})


def _comparison(document: Document, old: str, new: str, *, changes_only: bool = False) -> dict[str, Any]:
    """For `comparison.html`: the formatted text, and the source where only that can show the changes."""
    if not document.is_code:
        with suppress(TooManyParts):
            html, shows_changes = compare(
                *map(_with_front_matter_as_code, (old, new)), changes_only=changes_only
            )
            hidden = [] if shows_changes or old == new else _shortened(segments(old, new))
            return {"formatted": SafeString(html), "segments": hidden}
    return {"segments": _shortened(segments(old, new)) if changes_only else segments(old, new)}


def _with_front_matter_as_code(text: str) -> str:
    return FRONT_MATTER.sub(lambda found: fenced(found[0], "") + "\n", text)


def _shortened(changes: list[Segment]) -> list[Segment]:
    return [
        Segment(kind, f"{text[:60]} … {text[-60:]}" if kind == "same" and len(text) > 150 else text)
        for kind, text in changes
    ]


class DiagramIn(BaseModel, defer_build=True):
    source: str
    signature: str = ""


# It changes nothing, and is a POST only because a source is too long for an address.
@csrf_exempt
@login_not_required
@require_POST
def diagram(request: HttpRequest) -> HttpResponse:
    """A visitor gets only a diagram that this server has put on a page."""
    try:
        body = DiagramIn.model_validate_json(request.body)
        is_signed = constant_time_compare(body.signature, diagram_signature(body.source))
        if not (is_signed or request.user.is_authenticated):
            raise Forbidden(_("Sign in to see this diagram."))
        drawing = draw([body.source])[body.source]
        if drawing.problem:
            raise Refusal(drawing.explanation)
    except ValidationError:
        return JsonResponse({"detail": _("Send the diagram's source as JSON.")}, status=400)
    except Refusal as refusal:
        return JsonResponse({"detail": str(refusal)}, status=refusal.status)
    return JsonResponse({"svg": drawing.svg, "width": drawing.width, "height": drawing.height})


def export_settings(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    context = {"project": project, "options": settings_of(project), "papers": ExportSettings.Paper.choices}
    return render(request, "files/export_settings.html", context)
