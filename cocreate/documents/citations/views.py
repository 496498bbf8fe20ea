"""The window of a project's references, and the list from which the editor names and completes citations."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from cocreate.documents.citations.references import find_reference, is_key, labels_of, unknown_keys
from cocreate.documents.citations.styles import Name, style_of
from cocreate.documents.citations.works import Work, date_as_text, name_as_text
from cocreate.documents.editing.saving import save_typing
from cocreate.projects.actions import find_project
from cocreate.web.http import SignedInRequest

MOST_SHOWN = 100
TYPES = {
    "article-journal": _("Journal article"),
    "book": _("Book"),
    "chapter": _("Chapter of a book"),
    "paper-conference": _("Conference paper"),
    "thesis": _("Thesis"),
    "report": _("Report"),
    "article-newspaper": _("Newspaper article"),
    "webpage": _("Web page"),
    "document": _("Other"),
}
# Each field of the form, and whether it takes a whole row.
FIELDS = [
    ("container-title", _("Journal, book or site"), True),
    ("issued", _("Year or date"), False),
    ("page", _("Pages"), False),
    ("volume", _("Volume"), False),
    ("issue", _("Issue"), False),
    ("publisher", _("Publisher"), False),
    ("publisher-place", _("Place"), False),
    ("edition", _("Edition"), False),
    ("DOI", "DOI", False),
    ("URL", _("Address"), True),
]


def reference_labels(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    return JsonResponse(labels_of(find_project(request.user, project_id).references.all()), safe=False)


def reference_window(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    save_typing(project.pk)
    style = style_of(project)
    names = {name: style.uploaded_title if name == Name.UPLOADED else name.label for name in Name}
    context = {
        "project": project,
        "style": style,
        "styles": {name: each for name, each in names.items() if each},
        "unknown": unknown_keys(project)[:20],
    }
    return render(request, "citations/window.html", context | _list(request, project_id))


def reference_list(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    return render(request, "citations/list.html", _list(request, project_id))


def _list(request: SignedInRequest, project_id: UUID) -> dict[str, Any]:
    wanted = request.GET.get("q", "").strip().casefold()
    references = find_project(request.user, project_id).references.all()
    found = [each for each in references if wanted in f"{each.key} {each.summary}".casefold()]
    return {"references": found[:MOST_SHOWN], "more": max(len(found) - MOST_SHOWN, 0), "wanted": wanted}


def new_reference_form(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project, key = find_project(request.user, project_id), request.GET.get("key", "")
    context = {
        "project_id": project.pk,
        "key": key if is_key(key) else "",
        **_form({"type": "article-journal"}),
    }
    return render(request, "citations/form.html", context)


def reference_form(request: SignedInRequest, reference_id: UUID) -> HttpResponse:
    reference = find_reference(request.user, reference_id)
    context = {"project_id": reference.project_id, "reference": reference, **_form(reference.work)}
    return render(request, "citations/form.html", context)


def _form(work: Work) -> dict[str, Any]:
    values = work | {"issued": date_as_text(work.get("issued", {}))}
    values |= {role: "\n".join(map(name_as_text, work.get(role, []))) for role in ("author", "editor")}
    return {
        "values": values,
        "types": {**TYPES, work["type"]: TYPES.get(work["type"], work["type"])},
        "fields": [(name, label, is_wide, values.get(name, "")) for name, label, is_wide in FIELDS],
    }
