"""The studio's fragments about documents."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString

from cocreate.documents.actions import find_document
from cocreate.documents.editing.drafts import offered, outcome
from cocreate.documents.editing.history import find_version
from cocreate.documents.models import Document
from cocreate.text.commonmark import TooManyParts
from cocreate.text.diff import Segment, segments
from cocreate.text.formatted_diff import compare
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
            html, shows_changes = compare(old, new, changes_only=changes_only)
            hidden = [] if shows_changes or old == new else _shortened(segments(old, new))
            return {"formatted": SafeString(html), "segments": hidden}
    return {"segments": _shortened(segments(old, new)) if changes_only else segments(old, new)}


def _shortened(changes: list[Segment]) -> list[Segment]:
    return [
        Segment(kind, f"{text[:60]} … {text[-60:]}" if kind == "same" and len(text) > 150 else text)
        for kind, text in changes
    ]
