from uuid import UUID

from csp.decorators import csp_update
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.csrf import ensure_csrf_cookie

from agents import actions
from cocreate.db.rows import find
from cocreate.documents.models import LANGUAGES, Attachment
from cocreate.llm.selection import available_models
from cocreate.projects.actions import find_project
from cocreate.web.http import SignedInRequest
from cocreate.web.template_tags import icon_names
from modes.actions import modes_of
from modes.presets import DEFAULT_MODE


# The editor loads an image from another host if the writer clicks on it.
@csp_update({"img-src": ["https:", "http:"]})  # type: ignore[arg-type]
@ensure_csrf_cookie
def studio(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    member = find(project.memberships.all(), user=request.user)
    context = {
        "project": project,
        "member": member,
        "role": member.role,
        "modes": modes_of(request.user),
        "default_mode": DEFAULT_MODE,
        "languages": LANGUAGES,
        "actions": actions,
    }
    return render(request, "studio/studio.html", context)


def mode_switch(request: SignedInRequest) -> HttpResponse:
    return render(
        request, "modes/switch.html", {"modes": modes_of(request.user), "default_mode": DEFAULT_MODE}
    )


def mode_editor(request: SignedInRequest) -> HttpResponse:
    """The last entry is the form for a new one."""
    files = Prefetch("reference_files", Attachment.objects.defer("text"), to_attr="files")
    context = {
        "modes": [*modes_of(request.user).prefetch_related(files), None],
        "models": list(map(str, available_models())),
        "usual": _("The studio's model"),
        "icons": icon_names(),
    }
    return render(request, "modes/editor.html", context)
